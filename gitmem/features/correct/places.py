"""Where a wrong fact stands in one note, and what each of those lines would become."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gitmem.features.sharing.shared_notes import note_of
from gitmem.features.sharing.writing import restated
from gitmem.note.forms import is_prose
from gitmem.store.pending import ProposedItem

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.features.correct.wording import Correction
    from gitmem.note.note import Note
    from gitmem.store.workspace import Store
    from gitmem.text.document import Document

# gitmem's own words: comments, masks, and in a session's files the times and labels.
_MARKS = r"<!-- [a-z-]+:[^\n]*?-->|\[gitmem:[\w:-]+\]"
_SESSION_MARKS = r"(?m)^(?:#.*|_last_updated:.*|- \d{4}-\S+ — [^—\n]* — \w+:|- \[\d{4}-\S+\] \w+:)"


class Occurrences:
    """`items` have no numbers yet. `left` says where the words stand and cannot be touched."""

    def __init__(
        self, store: Store, path: str, document: Document, correction: Correction, new: str | None
    ) -> None:
        self._path, self._document, self._correction, self._new = path, document, correction, new
        self._lines = document.lines
        self.items: list[ProposedItem] = []
        self.left: list[str] = []
        marks = f"{_SESSION_MARKS}|{_MARKS}" if store.layout.is_private(path) else _MARKS
        blanked = re.sub(marks, lambda mark: "\0" * len(mark[0]), "\n".join(self._lines))
        self._searched = blanked.split("\n")
        exact = list(_line_spans(blanked, correction))
        taken = {index for span in exact for index in span}
        alike = [
            range(index, index + 1)
            for index, line in enumerate(self._searched)
            if index not in taken and correction.resembles(line)
        ]
        if not is_prose(path, self._lines):
            self.left = [
                f"{path}:{span.start + 1} is in a file that is not prose" for span in exact
            ]
        elif exact or alike:
            self._note: Note = note_of(store, path, self._lines)
            for span in exact:
                self._consider(span, is_lookalike=False)
            for span in alike:
                self._consider(span, is_lookalike=True)

    def _consider(self, span: range, is_lookalike: bool) -> None:
        if self._new is None:
            span = self._whole(span)
        if any(span.start < self._end_of(i) and (i.line or 0) <= span.stop for i in self.items):
            return  # it goes with a line that is listed already
        old = "\n".join(self._lines[span.start : span.stop])
        text = self._next_text(span, old, is_lookalike)
        if cause := self._obstacle(span, text):
            if not is_lookalike:
                self.left.append(f"{self._path}:{span.start + 1} {cause}")
        elif text != old:
            first = span.start
            copies = sum(
                self._lines[at : at + len(span)] == self._lines[first : span.stop]
                for at, line in enumerate(self._lines)
                if line == self._lines[first]
            )
            item = ProposedItem(n=0, entry="", target=self._path, text=text, replaces=old)
            self.items.append(item.replace(line=first + 1, copies=copies, lookalike=is_lookalike))

    @staticmethod
    def _end_of(item: ProposedItem) -> int:
        return (item.line or 0) + (item.replaces or "").count("\n")

    def _whole(self, span: range) -> range:
        """A wrapped list item goes whole. Lines of running text may each be a note of their own."""
        note = self._note
        paragraph = note.paragraph(span.start)
        is_wrapped = note.is_item(paragraph.start) and all(
            self._lines[index][:1] in " \t" for index in paragraph[1:]
        )
        return range(paragraph.start, max(paragraph.stop, span.stop)) if is_wrapped else span

    def _next_text(self, span: range, old: str, is_lookalike: bool) -> str:
        if self._new is None:
            return ""
        searched = "\n".join(self._searched[span.start : span.stop])
        in_table = self._note.unit_kind(span.start) == "table"
        if not is_lookalike:
            return self._correction.applied(old, searched, in_table)
        if text := self._correction.applied_to_lookalike(old, searched, in_table):
            return text
        is_plain = searched == old and not in_table and not self._note.level(span.start)
        return restated(old, self._new)[0] if is_plain else old

    def _obstacle(self, span: range, text: str) -> str | None:
        note = self._note
        if any(map(self._document.holds_secret, span)):
            return "holds a secret too, which history could not bring back"
        if text:
            return None
        kind, unit = note.unit_kind(span.start), note.unit(span.start)
        if kind == "table" and span.start > unit.start + 1:
            return None
        if kind == "entry" and (span.start > unit.start or span == unit):
            return None
        if kind is not None and span != unit:
            return f"is part of a {'block of code' if kind == 'fence' else kind}; give --to NEW"
        if note.block(span.start).stop > span.stop:
            return "has lines under it, which would come to mean something else; give --to NEW"
        return None


def _line_spans(text: str, correction: Correction) -> Iterator[range]:
    """The lines that hold the words. Occurrences that share a line are one."""
    span, line, position = None, 0, 0
    for match in correction.places(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        stop = line + match[0].count("\n") + 1
        if span and line >= span.stop:
            yield span
        span = range(span.start if span and line < span.stop else line, stop)
    if span:
        yield span
