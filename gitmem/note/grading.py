"""Which paired lines only look alike: `Paid 2207 to Globex` is not `Paid 1041 to Acme`.

One name or number that changes is an update. It is another fact if little around it has stayed.
"""

from __future__ import annotations

import re
from collections import Counter
from functools import cached_property

from gitmem.note.forms import DIARY
from gitmem.note.reading import COMMENT, FENCE, TOP
from gitmem.text.difference import Difference
from gitmem.text.formats.entries import entry_id
from gitmem.text.markdown import bare

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from gitmem.note.note import Note

_STATUS_LINES = 3
_STAMP = r"^\D+:\D{1,4}\d{4}-\d\d-\d\d\D{1,3}\d\d?:\d\d"  # as in "Last checked: 2026-03-02 17:15"


class Grading:
    """Takes the units and records that were replaced out of `pairs`, unless they are `settled`."""

    def __init__(
        self, old: Note, new: Note, pairs: dict[int, int], settled: Container[int]
    ) -> None:
        self._old, self._new, self._pairs = old, new, pairs
        self.replaced_parents: dict[int, int] = {}
        self._part_replaced_units(settled)
        self._differences = {
            index: Difference(old.lines[index], new.lines[now])
            for index, now in pairs.items()
            if old.lines[index] != new.lines[now]
            and old.lines[index].rstrip() != new.lines[now].rstrip()
            and (index < old.body_start or old.is_content(index))
        }
        self.cut = {
            index
            for index, difference in self._differences.items()
            if difference.is_cut and index >= old.body_start and self._is_in_place(index)
        }
        self.look_alikes = set(filter(self._only_looks_alike, self._differences.keys() - self.cut))
        if self.look_alikes and self._is_status_report():
            self.look_alikes = set()
        for index in sorted(self.look_alikes):
            if index in old.children and index >= old.body_start and index not in settled:
                if index in pairs:
                    self.replaced_parents[index] = pairs[index]
                self._part(index)
        self._part_namesakes(settled)
        self.look_alikes.intersection_update(pairs)
        self.cut.intersection_update(pairs)

    def _part(self, parent: int) -> None:
        for index in self._old.block(parent):
            self._pairs.pop(index, None)

    def _is_in_place(self, index: int) -> bool:
        parent = self._old.parents[index]
        home = TOP if parent == TOP else self._pairs.get(parent)
        return home == self._new.parents[self._pairs[index]]

    def _part_namesakes(self, settled: Container[int]) -> None:
        """In a note that was replaced, a list, table or fence has moved only if it is whole."""
        old, pairs = self._old, self._pairs
        moved = [i for i in old.children if i in pairs and not old.level(i) and i not in settled]
        moved = [index for index in moved if not self._is_in_place(index)]
        if not (moved and self._is_replaced(TOP)):
            return
        for index in moved:
            if not all(i in self._still_said for i in old.block(index) if old.is_content(i)):
                self._part(index)

    def _part_replaced_units(self, settled: Container[int]) -> None:
        """Two code blocks are never joined: one with half of its lines replaced is another."""
        old, new, pairs = self._old, self._new, self._pairs
        starts = [i for i in old.children if i in pairs and old.kinds[i] in (FENCE, COMMENT)]
        taken = set(pairs.values()) if starts else set()
        for start in starts:
            inside = [index for index in old.children[start] if old.is_content(index)]
            now_inside = new.children.get(pairs[start], ())
            is_written_in = any(now not in taken and new.is_content(now) for now in now_inside)
            is_whole = old.is_cut_through or not new.is_cut_through
            is_most_gone = 2 * sum(index in pairs for index in inside) <= len(inside)
            if inside and is_written_in and is_whole and is_most_gone and start not in settled:
                self._part(start)

    def _only_looks_alike(self, index: int) -> bool:
        old, difference = self._old, self._differences[index]
        was, line = old.lines[index], self._new.lines[self._pairs[index]]
        if difference.is_masking or (entry_id(was) and entry_id(was) == entry_id(line)):
            return False
        if index < old.body_start:
            return self._old_shares.share(TOP) < 0.5
        if difference.is_cut:
            return True  # under another parent, it is not what remains of this line
        heading = old.heading(index)
        if self._is_replaced(TOP):
            return re.findall(r"\w+", was.casefold()) != re.findall(r"\w+", line.casefold())
        if self._is_replaced(heading):
            return bare(was) != bare(line)
        return difference.facts > 1 and self._old_shares.share(heading) == 0

    def _is_replaced(self, heading: int) -> bool:
        """Whether other text took the place of most of a section, or for TOP of the note."""
        if self._old_shares.gone(heading) < 2 or self._old_shares.share(heading) >= 0.5:
            return False
        home = TOP if heading == TOP else self._pairs.get(heading)
        return home is None or self._new_shares.share(home) <= 0.5

    def _is_status_report(self) -> bool:
        """Whether all that differs is a time stamp and a few figures."""
        old = self._old
        return (
            old.form != DIARY
            and len(self.look_alikes) <= _STATUS_LINES
            and any(re.search(_STAMP, old.lines[index]) for index in self.look_alikes)
            and all(self._differences[index].is_recounted for index in self.look_alikes)
            and all(index in self._pairs for index in old.content)
        )

    @cached_property
    def _still_said(self) -> dict[int, int]:
        changed = {index for index, difference in self._differences.items() if difference.facts}
        return {index: now for index, now in self._pairs.items() if index not in changed}

    @cached_property
    def _old_shares(self) -> _Shares:
        return _Shares(self._old, self._still_said)

    @cached_property
    def _new_shares(self) -> _Shares:
        return _Shares(self._new, set(self._still_said.values()))


class _Shares:
    """For each parent: how many lines say something under it, and how many of those are kept."""

    def __init__(self, note: Note, kept: Container[int]) -> None:
        parents = note.parents
        self._total = Counter(parents[index] for index in note.content)
        self._kept = Counter(parents[index] for index in note.content if index in kept)
        for parent in sorted(note.children.keys() - {TOP}, reverse=True):
            self._total[parents[parent]] += self._total[parent]
            self._kept[parents[parent]] += self._kept[parent]

    def gone(self, parent: int) -> int:
        return self._total[parent] - self._kept[parent]

    def share(self, parent: int) -> float:
        return self._kept[parent] / self._total[parent] if self._total[parent] else 1
