"""One file on its way back: its lines, as the steps of a rollback are undone in it."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from gitmem.history.session_files import with_key_line
from gitmem.text.formats.checkpoint import Checkpoint
from gitmem.text.formats.keys import key_of
from gitmem.text.formats.session_state import single_field
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE
from gitmem.text.lines.places import Places
from gitmem.text.lines.placing import Placed, put_back
from gitmem.text.outline_blocks import is_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from gitmem.store.index import Step
    from gitmem.text.document import Document


class NoteDraft:
    """Lines are named by their index in the live file, however they shift here."""

    def __init__(self, live: Document, *, entries: bool, is_checkpoint: bool) -> None:
        self.live = live
        self.lines = list(live.lines)
        self.drops: dict[int, Step] = {}  # each with the oldest step that it came from
        self.source: Step | None = None  # where lines came back from
        self.put_back = 0
        self._entries, self._is_checkpoint = entries, is_checkpoint
        self._at = {index: index for index in range(len(live.lines))}

    def stands(self, index: int) -> bool:
        return index in self._at

    def undo(
        self, step: Step, sides: Alignment, wanted: Collection[int], drop: Collection[int]
    ) -> list[int]:
        """Take out the live lines `drop`, and bring the lines `wanted` of the step's old version.

        Returns those that found no place.
        """
        going = {self._at[index] for index in drop if index in self._at}
        now = Alignment(sides.old, self.lines)
        placing: Alignment | Places = now
        if self.lines != sides.new:
            placing = Places(now, entries=self._entries, by_names=True)
            wanted = self._missing(placing, wanted, going)
            if not (going or any(sides.old[index].strip() for index in wanted)):
                return []
        gaps = {index for index in going if not self.lines[index].strip()}
        if gaps and not going.issuperset(now.came):
            trial = put_back(placing, wanted, going - gaps, entries=self._entries)
            going -= _gaps_needed(now, gaps, trial)
        placed = put_back(placing, wanted, going, entries=self._entries)
        self.lines = placed.lines
        self._at = {i: placed.shifted[at] for i, at in self._at.items() if at in placed.shifted}
        self.put_back += sum(bool(sides.old[index].strip()) for index in placed.positions)
        if placed.positions:
            self.source = step
        return placed.unplaced

    def _missing(self, places: Places, wanted: Collection[int], going: set[int]) -> list[int]:
        """A line that is back already, under the same heading or parent, is not doubled."""
        old, new = places.sides.old, places.sides.new
        staying = [index for index in places.new_owners if index not in going]
        anywhere = Counter(old[index].rstrip() for index in places.old_owners)
        anywhere.subtract(new[index].rstrip() for index in staying)
        homes = {index: places.homes.get(owner) for index, owner in places.old_owners.items()}
        in_place = Counter((home, old[index].rstrip()) for index, home in homes.items())
        in_place.subtract((places.new_owners[index], new[index].rstrip()) for index in staying)
        taken = {self._single_value(new, index) for index in staying} - {None}
        missing = []
        for index in wanted:
            text, home = old[index].rstrip(), homes.get(index)
            if index not in homes:  # a gap
                missing.append(index)
            elif self._single_value(old, index) in taken:
                continue
            elif home is None:
                needs_its_owner = is_field(text) or places.old.unit_kind(index)
                if anywhere[text] > 0 or needs_its_owner or not places.old.is_content(index):
                    anywhere[text] -= 1
                    missing.append(index)
            elif in_place[home, text] > 0:
                in_place[home, text] -= 1
                missing.append(index)
        return missing

    def _single_value(self, lines: Sequence[str], index: int) -> str | None:
        """A session has one goal and one task, so an old one does not return beside a later."""
        if self._is_checkpoint:
            return Checkpoint(lines).single_value(index)
        return single_field(lines[index]) if key_of(self.live.data) else None

    def restore_key_line(self, version: Document) -> None:
        """Lines that return to a session's file are read only under its key line."""
        if any(map(str.strip, self.lines)):
            self._set_first(with_key_line(self.lines, version))

    def keep_key_line(self, before: Sequence[str]) -> None:
        """Entries that were written since still need it."""
        is_claimed = key_of("".join(self.lines[:1]).encode(errors="replace")) is not None
        if not is_claimed and any(line.strip() and line not in before for line in self.lines):
            self._set_first(with_key_line(self.lines, self.live))
            if key_of(self.live.data):
                self._at[0] = 0

    def _set_first(self, lines: list[str]) -> None:
        if lines != self.lines:
            shift = Alignment(self.lines, lines)
            self._at = {i: now for i, at in self._at.items() if (now := shift.follow(at)) != GONE}
            self.lines = lines


def _gaps_needed(sides: Alignment, gaps: set[int], trial: Placed) -> set[int]:
    """One blank line stays before text that the old version lacks, if it would have none."""
    lines, was_there = sides.new, set(sides.stayed)
    staying = sorted(index for index in trial.shifted if lines[index].strip())
    needed = set()
    for above, below in pairwise(staying):
        between = [index for index in range(above, below) if not lines[index].strip()]
        if between and gaps.issuperset(between) and below not in was_there:
            needed.add(between[-1])
    return needed
