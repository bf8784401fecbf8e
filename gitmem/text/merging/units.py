"""Merging lines that have no outline: inside a fence or front matter, and in JSON Lines."""

from __future__ import annotations

import re
from collections import Counter

from gitmem.record import Record
from gitmem.text.lines.matching import GONE, common_length, match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

_KEY = re.compile(r"([\w-]+):(?:\s|$)")


class PlainMerge(Record):
    lines: list[str]
    has_clash: bool  # both sides replaced the same line, in different ways


def merge_plain(
    base: Sequence[str], one: Sequence[str], other: Sequence[str], *, are_records: bool = False
) -> PlainMerge:
    """What either side removed goes, and what either added stays.

    With `are_records`, a line stands by itself, so one that both sides added is kept once.
    """
    stayed = [match(base, side) for side in (one, other)]
    first, second = (_added(side, kept) for side, kept in zip((one, other), stayed, strict=True))
    known = Counter(line for run in first.values() for line in run)
    merged = PlainMerge(lines=[], has_clash=False)
    for index in range(len(base) + 1):
        ours, theirs = first.get(index, []), second.get(index, [])
        places = [kept[index] for kept in stayed] if index < len(base) else []
        is_contained = common_length(ours, theirs) == min(len(ours), len(theirs))
        if are_records:
            merged.lines += [*ours, *_not_among(theirs, known)]
        else:
            merged.lines += [*ours, *(theirs[len(ours) :] if is_contained else theirs)]
        if places == [GONE, GONE]:
            replacements = [
                _run_before(index, *side) for side in zip(stayed, (first, second), strict=True)
            ]
            merged.has_clash |= replacements[0] != replacements[1]
        elif places and GONE not in places:
            merged.lines.append(
                other[places[1]] if one[places[0]] == base[index] else one[places[0]]
            )
    return merged


def _added(lines: Sequence[str], stayed: list[int]) -> dict[int, list[str]]:
    """A side's own lines, by the number of base lines that stand before them."""
    origins = {new: old for old, new in enumerate(stayed)}
    runs: dict[int, list[str]] = {}
    gap = 0
    for index, line in enumerate(lines):
        if index in origins:
            gap = origins[index] + 1
        else:
            runs.setdefault(gap, []).append(line)
    return runs


def _run_before(index: int, stayed: list[int], runs: dict[int, list[str]]) -> list[str]:
    """What a side wrote in the place of a base line that it removed."""
    while index and stayed[index - 1] == GONE and index not in runs:
        index -= 1
    return runs.get(index, [])


def _not_among(lines: list[str], known: Counter[str]) -> Iterator[str]:
    for line in lines:
        known[line] -= 1
        if known[line] < 0:
            yield line


def merge_front_matter(
    base: Sequence[str], one: Sequence[str], other: Sequence[str]
) -> tuple[list[str], list[tuple[str, str]]]:
    """Key by key. Of two values for one key, the second stays as a comment, and both are named."""
    old, first, second = (_by_key(lines[1:-1]) for lines in (base, one, other))
    lines, both_kept = [one[0]], []
    for key in first | second:
        was, ours, theirs = (side.get(key, []) for side in (old, first, second))
        if ours == theirs or was in (ours, theirs) or not (ours and theirs):
            lines += theirs if was == ours or (not ours and was != theirs) else ours
        elif not key or (ours[0] == theirs[0] and all(map(_is_listed, ours[1:] + theirs[1:]))):
            lines += merge_plain(was, ours, theirs, are_records=True).lines
        else:
            loser, winner = sorted((ours, theirs))  # of two dates, the later one counts
            lines += [*winner, *(f"# {line}" for line in loser)]
            both_kept.append((winner[0], f"# {loser[0]}"))
    return [*lines, one[-1]], both_kept


def _is_listed(line: str) -> bool:
    return line.lstrip().startswith(("- ", "#"))


def _by_key(lines: Sequence[str]) -> dict[str, list[str]]:
    """Each key with the lines of its value. Lines before the first key have an empty one."""
    found: dict[str, list[str]] = {"": []}
    key = ""
    for line in lines:
        if named := _KEY.match(line):
            key = named[1]
        found.setdefault(key, []).append(line)
    return found
