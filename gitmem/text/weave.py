"""Putting lines of one version into another, each in its place. There are no conflicts."""

from __future__ import annotations

from collections import Counter

from gitmem.text.lines import GONE, Alignment
from gitmem.text.markdown import preamble_end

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
    for index, line in enumerate(sides.old if wanted else ()):
        # A line that moved away says nothing of where its neighbours belong.
        place = GONE if index in sides.moved else sides.follow(index)
        if place != GONE and (line.strip() or place == position):
            if position is None:
                inserts[place], waiting = waiting, []
            position = place + 1
        if index in wanted:
            (waiting if position is None else inserts.setdefault(position, [])).append(line)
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
