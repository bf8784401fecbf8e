"""One file on its way back: its lines, as the steps of a rollback are undone in it."""

from __future__ import annotations

from itertools import count

from gitmem.history.session_files import with_key_line
from gitmem.note.apply import apply
from gitmem.note.change import removal
from gitmem.note.diff import diff
from gitmem.note.note import Note
from gitmem.note.writing import NO_KEY
from gitmem.text.formats.keys import key_in
from gitmem.text.matching import GONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

    from gitmem.note.apply import Merged
    from gitmem.note.change import Change
    from gitmem.store.index import Step
    from gitmem.text.document import Document


class NoteDraft:
    """A line has one name however it shifts: its index in the live file, or a higher number."""

    def __init__(self, live: Document, form: str) -> None:
        self.live, self._form = live, form
        self.lines = list(live.lines)
        self.places = {index: index for index in range(len(live.lines))}  # by name
        self.source: Step | None = None  # where lines came back from
        self._unused = count(len(live.lines))

    def text_of(self, name: int) -> str:
        return self.lines[self.places[name]]

    def apply(
        self, change: Change, on_clash: str, known: Mapping[int, int], between: Iterable[Note] = ()
    ) -> tuple[Merged, dict[int, int]]:
        """Also returns each line's name by its key. A change that misplaces a line is not made.

        `known` gives a name, or GONE, for some lines of the note that the change starts with.
        """
        indexes = {index: self.places.get(name, GONE) for index, name in known.items()}
        applied = apply(change, Note(self.lines, self._form), on_clash, indexes, between)
        names = {applied.start.keys[index]: name for name, index in self.places.items()}
        if not applied.misread:
            self.lines, self.places = applied.lines, {}
            for index, key in enumerate(applied.keys):
                if key != NO_KEY:
                    self.places[names.setdefault(key, next(self._unused))] = index
        return applied, names

    def remove(self, names: Collection[int], on_clash: str) -> set[int]:
        """Returns those that stay, since other lines need them."""
        change = removal(Note(self.lines, self._form), [self.places[name] for name in names])
        self.apply(change, on_clash, {})
        return self.places.keys() & names

    def reword(self, name: int, text: str) -> None:
        if name in self.places:
            self.lines = list(self.lines)
            self.lines[self.places[name]] = text

    def restore_key_line(self, version: Document) -> None:
        """Lines that return to a session's file are read only under its key line."""
        if any(map(str.strip, self.lines)):
            self._set_first(with_key_line(self.lines, version))

    def keep_key_line(self, before: Sequence[str]) -> None:
        """Entries that were written since still need it."""
        if key_in(self.lines) is None and any(x.strip() and x not in before for x in self.lines):
            self._set_first(with_key_line(self.lines, self.live))
            if key_in(self.live.lines):
                self.places[0] = 0

    def _set_first(self, lines: list[str]) -> None:
        if lines != self.lines:
            follow = diff(Note(self.lines, self._form), Note(lines, self._form)).follow
            places = ((name, follow(index)) for name, index in self.places.items())
            self.lines, self.places = lines, {name: now for name, now in places if now != GONE}
