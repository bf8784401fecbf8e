"""Which lines of two versions are the very same, in order.

A `Kept` trailer numbers lines as `match` leaves them over, so its answers are part of the format.
"""

from __future__ import annotations

from bisect import bisect_left

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


GONE = -1


_MAX_PAIRS = 200_000  # beyond this, repeated lines are paired in order of appearance


def match(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """For each old line, its index in `new` if it stayed in order, else GONE.

    A patience diff: lines that stand once on both sides pin down the rest.
    """
    head = common_length(old, new)
    tail = common_length(old[head:][::-1], new[head:][::-1])
    old_keys = [line.rstrip() for line in old[head : len(old) - tail]]
    new_keys = [line.rstrip() for line in new[head : len(new) - tail]]
    middle = [GONE] * len(old_keys)
    has_shared = not set(old_keys).isdisjoint(new_keys)
    pending = [(0, len(old_keys), 0, len(new_keys))] if has_shared else []
    while pending:
        a, a_end, b, b_end = pending.pop()
        if a == a_end or b == b_end:
            continue
        anchors = _anchors(old_keys, range(a, a_end), new_keys, range(b, b_end))
        for old_index, new_index in anchors:
            middle[old_index] = head + new_index
            pending.append((a, old_index, b, new_index))
            a, b = old_index + 1, new_index + 1
        if anchors:
            pending.append((a, a_end, b, b_end))
    return [*range(head), *middle, *range(len(new) - tail, len(new))]


def unmatched(
    old: Sequence[str], new: Sequence[str], in_order: list[int]
) -> tuple[list[int], list[int]]:
    """The lines of each side that are left over and not blank, given what `match` says."""
    kept = set(in_order)
    return (
        [index for index, now in enumerate(in_order) if now == GONE and old[index].strip()],
        [index for index, line in enumerate(new) if index not in kept and line.strip()],
    )


def common_length(old: Sequence[object], new: Sequence[object]) -> int:
    """The length of the common start, found by halving so that C does the comparing."""
    low, high = 0, min(len(old), len(new))
    while low < high:
        half = (low + high + 1) // 2
        low, high = (half, high) if old[low:half] == new[low:half] else (low, half - 1)
    return low


def _anchors(
    old: list[str], old_span: range, new: list[str], new_span: range
) -> list[tuple[int, int]]:
    """Pairs of equal lines, in order: unique ones, else repeated ones, else blank ones."""
    old_places, new_places = _places(old, old_span), _places(new, new_span)
    shared = [(old_places[key], new_places[key]) for key in old_places if key and key in new_places]
    if not shared:
        shared = [(old_places.get("", []), new_places.get("", []))]
    groups = [(a, b) for a, b in shared if len(a) == len(b) == 1] or shared
    if sum(len(a) * len(b) for a, b in groups) <= _MAX_PAIRS:
        pairs = [(i, j) for a, b in groups for i in a for j in b]
    else:
        pairs = [pair for a, b in groups for pair in zip(a, b, strict=False)]
    pairs.sort(key=lambda pair: (pair[0], -pair[1]))
    return [pairs[at] for at in longest_rise([new_index for _, new_index in pairs])]


def _places(keys: list[str], span: range) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for index in span:
        places.setdefault(keys[index], []).append(index)
    return places


def longest_rise(values: Sequence[Any]) -> list[int]:
    """The indexes of the longest run of values, not all neighbours, in which each is higher."""
    ends: list[Any] = []
    last_of_length: list[int] = []
    previous: list[int] = []
    for position, value in enumerate(values):
        length = bisect_left(ends, value)
        previous.append(last_of_length[length - 1] if length else GONE)
        if length == len(ends) or ends[length] != value:
            ends[length : length + 1] = [value]
            last_of_length[length : length + 1] = [position]
    chain = []
    position = last_of_length[-1] if last_of_length else GONE
    while position != GONE:
        chain.append(position)
        position = previous[position]
    return chain[::-1]
