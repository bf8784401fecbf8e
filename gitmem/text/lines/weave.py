"""Putting lines of one version into another, each in its place. There are no conflicts."""

from __future__ import annotations

from collections import Counter

from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE
from gitmem.text.markdown import heading_level, preamble_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence


def insertions(sides: Alignment, bring: Collection[int]) -> dict[int, list[str]]:
    """The lines `bring` of `sides.old`, by the line of `sides.new` that they go before.

    A line goes after the nearest line above it that is still there; failing that, before
    the nearest one below; failing that, to the top.
    """
    wanted = set(bring)
    inserts: dict[int, list[str]] = {}
    waiting: list[str] = []
    position: int | None = None
    in_moved_section = False
    fresh = set(sides.added) if wanted else set()
    for index, line in enumerate(sides.old if wanted else ()):
        place, is_heading = sides.follow(index), bool(heading_level(line))
        if is_heading:
            in_moved_section = index in sides.moved and index not in wanted
        # One line that moved away says nothing of where its neighbours belong; a section does.
        if index in sides.moved and not in_moved_section:
            place = GONE
        if place != GONE and (line.strip() or place == position):
            if position is None:
                inserts[place], waiting = waiting, []
            position = place + 1
        if index not in wanted:
            continue
        if position is None:
            waiting.append(line)
            continue
        # New lines stay under the heading that they were written under.
        start, end = position, position
        while is_heading and end in fresh and not heading_level(sides.new[end]):
            end += 1
        if end > start:
            gap = inserts.get(start, [])
            while gap and not gap[-1].strip():
                inserts.setdefault(end, []).append(gap.pop())
            position = end
        inserts.setdefault(position, []).append(line)
    if waiting:
        inserts[0 if preamble_end(waiting) else preamble_end(sides.new)] = waiting
    return inserts


def spliced(
    lines: Sequence[str], inserts: Mapping[int, list[str]], drop: Collection[int] = ()
) -> list[str]:
    result: list[str] = []
    for index, line in enumerate(lines):
        result += inserts.get(index, ())
        if index not in drop:
            result.append(line)
    return result + inserts.get(len(lines), [])


def weave(sides: Alignment, bring: Collection[int], drop: Collection[int] = ()) -> list[str]:
    """`sides.new` without the lines `drop`, and with the lines `bring` of `sides.old`."""
    return spliced(sides.new, insertions(sides, bring), set(drop))


def carry(before: Sequence[str], after: Sequence[str], current: Sequence[str]) -> list[str]:
    """Make the change from `before` to `after` in `current`, which has changed as well."""
    change, drift = Alignment(before, after), Alignment(before, current)
    drop = {drift.moved.get(index, drift.stayed[index]) for index in change.left} - {GONE}
    missing = Counter(line.rstrip() for line in after)
    missing.subtract(line.rstrip() for index, line in enumerate(current) if index not in drop)
    bring = []
    for index in change.came:
        key = after[index].rstrip()
        if missing[key] > 0 or not key:
            missing[key] -= 1
            bring.append(index)
    return weave(Alignment(after, current), bring, drop)
