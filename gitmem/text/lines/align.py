"""A line's identity: which line of a later version is which line of an earlier one.

The watchdog, rollback, `why` and the merge all ask here, so they cannot disagree. Line
ends, encoding and trailing blanks are no part of a line.
"""

from __future__ import annotations

from bisect import bisect_left
from functools import cached_property

from gitmem.text.lines import twins
from gitmem.text.lines.difference import Difference
from gitmem.text.lines.likeness import rewordings
from gitmem.text.lines.matching import GONE, match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Alignment:
    """Two versions side by side. Each old line stayed, moved, was reworded or was removed."""

    def __init__(
        self, old: Sequence[str], new: Sequence[str], stayed: list[int] | None = None
    ) -> None:
        self.old, self.new = old, new
        self.stayed = match(old, new) if stayed is None else stayed
        self.revalued: dict[int, int] = {}  # of `reworded`, those that are known by their place
        self._keys = old, new  # what is compared of each line
        if stayed is None and self._may_cross_records():
            self._pair_in_own_places()

    def _may_cross_records(self) -> bool:
        """Only if a line moved or got another owner, or if owners both came and went."""
        if self.new[: len(self.old)] == self.old:
            return False
        if self.left and self.moved:
            return True
        sides = (self.old, self.left), (self.new, self.came)
        return any(twins.own_other_lines(*side) for side in sides) or all(
            twins.has_owner(*side) for side in sides
        )

    def _pair_in_own_places(self) -> None:
        stayed = {i: j for i, j in enumerate(self.stayed) if j != GONE}
        if keyed := twins.in_own_places(self.old, self.new, stayed, self.moved):
            self._keys, self.revalued = (keyed.old, keyed.new), keyed.revalued
            self.stayed = match(*self._keys)
            del self.left, self.came, self.moved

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
        old, new = self._keys
        places: dict[str, list[int]] = {}
        left = {old[index].rstrip() for index in self.left}
        for index in reversed(self.came):
            if (text := new[index].rstrip()) in left:
                places.setdefault(text, []).append(index)
        places.pop("", None)
        return {i: free.pop() for i in self.left if (free := places.get(old[i].rstrip()))}

    @cached_property
    def reworded(self) -> dict[int, int]:
        known = self.moved | self.revalued
        taken = set(known.values())
        old = {i: self.old[i] for i in self.left if i not in known and self.old[i].strip()}
        new = {i: self.new[i] for i in self.came if i not in taken and self.new[i].strip()}
        if not (old and new):
            return self.revalued
        anchors, new_anchors = self._anchors
        old_places = {index: bisect_left(anchors, index) for index in old}
        new_places = {index: bisect_left(new_anchors, index) for index in new}
        nearby = {at for place in set(old_places.values()) for at in range(place - 3, place + 3)}
        context = [self.old[anchors[at]] for at in nearby if 0 <= at < len(anchors)]
        return rewordings(old, new, old_places, new_places, context) | self.revalued

    @cached_property
    def changed(self) -> dict[int, int]:
        """Those of `reworded` that lost or changed a name, a number or a clause."""
        pairs = self.reworded.items()
        return {i: j for i, j in pairs if Difference(self.old[i], self.new[j]).is_changed}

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
