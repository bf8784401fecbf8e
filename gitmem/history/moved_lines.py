"""Lines that left one file and arrived in another."""

from __future__ import annotations

from functools import cache

from gitmem.history import queries
from gitmem.history.queries import LIVE
from gitmem.note.diff import moved_between
from gitmem.note.forms import is_prose
from gitmem.store.index import Step
from gitmem.text import likeness, markdown
from gitmem.text.formats.message import OUTSIDE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.versions import Versions


Place = tuple[Step, int]  # a line of the version that a step left
_NEARBY = 3  # a hook records the two halves of a move this few edits apart


class MovedLines:
    def __init__(self, versions: Versions) -> None:
        self._versions, self._store = versions, versions.store
        self._whole_files = cache(self._find_whole_files)
        self._offers = cache(self._find_offers)

    def counterparts(self, step: Step, texts: dict[int, str], forward: bool) -> dict[int, Place]:
        """Pair lines with those that other files gained (`forward`) or lost, at the time."""
        found: dict[int, Place] = {}
        is_checkpoint = cache(self._store.layout.is_checkpoint)  # asked for each line on offer
        is_in_checkpoint = is_checkpoint(step.path)
        for seq in (step.seq, *self._nearby(step)):
            whole = self._whole_files(seq, forward).get(step.old if forward else step.new)
            is_rename = whole and whole.path != step.path and not (step.old and step.new)
            if whole and is_rename and is_checkpoint(whole.path) == is_in_checkpoint:
                return {index: (whole, index) for index in texts}  # each line is in its place
            places: list[Place] = []
            offered: dict[int, str] = {}
            for other, index, text in self._offers(seq, forward):
                if other.path != step.path and is_checkpoint(other.path) == is_in_checkpoint:
                    offered[len(places)] = text
                    places.append((other, index))
            if not offered:
                continue
            wanted = {
                index: text
                for index, text in texts.items()
                if index not in found and not markdown.is_structure(text)
            }
            # Across changes, only the very same words are evidence of a move.
            may_be_reworded = seq == step.seq and step.kind != "rollback"
            by_file: dict[str, tuple[Step, dict[int, int]]] = {}
            for index, position in likeness.moves(wanted, offered, may_be_reworded).items():
                other, there = places[position]
                by_file.setdefault(other.path, (other, {}))[1][index] = there
            for other, alike in by_file.values():
                pairs = self._by_structure(step, other, alike, forward)
                found = {i: (other, j) for i, j in pairs.items() if i in texts} | found
        return found

    def _by_structure(
        self, step: Step, other: Step, alike: dict[int, int], forward: bool
    ) -> dict[int, int]:
        """Marks and details have gone to another file only with their parents."""
        giver, taker = map(self._versions.diff_of, (step, other) if forward else (other, step))
        alike = alike if forward else {there: index for index, there in alike.items()}
        pairs = moved_between(giver, taker, alike)
        return pairs if forward else {now: index for index, now in pairs.items()}

    def _find_whole_files(self, seq: int, made: bool) -> dict[str | None, Step]:
        """By blob, the files that a change made, or else those that it deleted."""
        return {
            step.new if made else step.old: step
            for step in reversed(self._versions.steps_in(seq))
            if not (step.old if made else step.new)
        }

    def _find_offers(self, seq: int, gained: bool) -> list[tuple[Step, int, str]]:
        """The lines that the files of a change gained, or else those that they lost."""
        offers = []
        for step in self._versions.steps_in(seq):
            if (step.new if gained else step.old) and is_prose(step.path):
                sides = self._versions.diff_of(step)
                lines, indexes = (sides.new, sides.added) if gained else (sides.old, sides.removed)
                offers += [(step, index, lines[index]) for index in indexes]
        return offers

    def _nearby(self, step: Step) -> list[int]:
        """The outside edits recorded around this one, with no snapshot in between."""
        if step.kind not in OUTSIDE_KINDS:
            return []
        nearby = []
        if step.kind == "edit" and step.seq != LIVE:
            later = queries.outside_changes_beside(self._store, step.seq, _NEARBY, later=True)
            for seq, kind in [*later, (LIVE, "edit")][:_NEARBY]:
                nearby.append(seq)
                if kind == "snapshot":
                    break
        for seq, kind in queries.outside_changes_beside(
            self._store, step.seq, _NEARBY, later=False
        ):
            if kind == "snapshot":
                break
            nearby.append(seq)
        return nearby
