"""A line's identity: which line of a later version is which line of an earlier one.

The watchdog, rollback, `why` and the merge all ask here, so they cannot disagree. Line
ends, encoding and trailing blanks are no part of a line.
"""

from __future__ import annotations

from bisect import bisect_left

from gitmem.lean import cached_property

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

GONE = -1
_MAX_PAIRS = 200_000  # beyond this, repeated lines are paired in order of appearance


class Alignment:
    """Two versions side by side. Each old line stayed, moved, was reworded or was removed."""

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        self.old, self.new = old, new
        self.stayed = match(old, new)

    def follow(self, index: int) -> int:
        """Where old line `index` is now, reworded or not, or GONE."""
        if self.stayed[index] != GONE:
            return self.stayed[index]
        return self.moved.get(index, self.reworded.get(index, GONE))

    def origin(self, index: int) -> int:
        """Which old line new line `index` is, reworded or not, or GONE."""
        try:
            return self.stayed.index(index)
        except ValueError:
            return next((o for o, n in (self.moved | self.reworded).items() if n == index), GONE)

    @cached_property
    def left(self) -> list[int]:
        """The old lines that a diff shows with a minus."""
        return [index for index, new in enumerate(self.stayed) if new == GONE]

    @cached_property
    def came(self) -> list[int]:
        """The new lines that a diff shows with a plus."""
        return sorted(set(range(len(self.new))).difference(self.stayed))

    @cached_property
    def moved(self) -> dict[int, int]:
        places: dict[str, list[int]] = {}
        for index in reversed(self.came):
            places.setdefault(self.new[index].rstrip(), []).append(index)
        places.pop("", None)
        return {i: free.pop() for i in self.left if (free := places.get(self.old[i].rstrip()))}

    @cached_property
    def reworded(self) -> dict[int, int]:
        taken = set(self.moved.values())
        old = {i: self.old[i] for i in self.left if i not in self.moved and self.old[i].strip()}
        new = {i: self.new[i] for i in self.came if i not in taken and self.new[i].strip()}
        if not (old and new):
            return {}
        from gitmem.text.lines.likeness import rewordings

        old_places = {index: self.place_of(index) for index in old}
        new_places = {index: self.place_of(index, in_new=True) for index in new}
        anchors = self._anchors[0]
        nearby = {at for place in old_places.values() for at in range(place - 3, place + 3)}
        context = [self.old[anchors[at]] for at in nearby if 0 <= at < len(anchors)]
        return rewordings(old, new, old_places, new_places, context)

    def place_of(self, index: int, *, in_new: bool = False) -> int:
        """Which gap between unchanged lines a line stands in, in either version."""
        return bisect_left(self._anchors[in_new], index)

    @cached_property
    def _anchors(self) -> tuple[list[int], list[int]]:
        pairs = [(o, n) for o, n in enumerate(self.stayed) if n != GONE and self.old[o].strip()]
        return [o for o, _ in pairs], [n for _, n in pairs]

    @cached_property
    def removed(self) -> list[int]:
        """The old lines with no counterpart at all."""
        return [index for index in self.left if self.follow(index) == GONE]

    @cached_property
    def added(self) -> list[int]:
        """The new lines with no counterpart at all."""
        taken = {*self.moved.values(), *self.reworded.values()}
        return [index for index in self.came if index not in taken]


def match(old: Sequence[str], new: Sequence[str]) -> list[int]:
    """For each old line, its index in `new` if it stayed in order, else GONE.

    A patience diff: lines that stand once on both sides pin down the rest.
    """
    head = common_length(old, new)
    tail = common_length(old[head:][::-1], new[head:][::-1])
    old_keys = [line.rstrip() for line in old[head : len(old) - tail]]
    new_keys = [line.rstrip() for line in new[head : len(new) - tail]]
    middle = [GONE] * len(old_keys)
    pending = [(0, len(old_keys), 0, len(new_keys))]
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
    return _longest_chain(sorted(pairs, key=lambda pair: (pair[0], -pair[1])))


def _places(keys: list[str], span: range) -> dict[str, list[int]]:
    places: dict[str, list[int]] = {}
    for index in span:
        places.setdefault(keys[index], []).append(index)
    return places


def _longest_chain(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest run of pairs in which the second number rises too."""
    ends: list[int] = []
    last_of_length: list[int] = []
    previous: list[int] = []
    for position, (_, new_index) in enumerate(pairs):
        length = bisect_left(ends, new_index)
        previous.append(last_of_length[length - 1] if length else GONE)
        if length == len(ends) or ends[length] != new_index:
            ends[length : length + 1] = [new_index]
            last_of_length[length : length + 1] = [position]
    chain = []
    position = last_of_length[-1] if last_of_length else GONE
    while position != GONE:
        chain.append(pairs[position])
        position = previous[position]
    return chain[::-1]
