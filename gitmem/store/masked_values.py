"""The lines that history has only a mask for, kept whole in this machine's state.

So a line that comes back from history comes back with its value. `features/inbox/kept_values.py`
decides how long each is kept.
"""

from __future__ import annotations

import json
import os
import time
from contextlib import suppress

from gitmem.errors import Refused, StorageFault
from gitmem.record import Record
from gitmem.system import disk, lock
from gitmem.text.document import Document, read_lines
from gitmem.text.formats.message import UNDO_KINDS
from gitmem.text.secrets import places
from gitmem.text.secrets.masking import is_masked
from gitmem.text.secrets.places import digest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Iterable

    from gitmem.store.layout import Layout
    from gitmem.store.state import State
    from gitmem.store.worktree import Worktree
    from gitmem.text.secrets.places import Place

MASKED_VALUES = "masked-values"
_LOCK = "keeping-values"  # of its own, since a scan does not hold the writer's
_LOCK_SECONDS = 5
_MOST_PLACES = 20


class Value(Record):
    """Once dropped, or if another machine has it, only its places are known."""

    file: str  # a digest of its path, or of the ID of the held write that would add it
    key: str  # a digest of the masked line
    places: list[Place]  # the latest last
    line: str | None = None
    masked: str = ""
    path: str = ""
    held: str = ""
    undone: float = 0  # when a repair took it out of its file

    def dropped(self) -> Value:
        anywhen = list(dict.fromkeys((*place[:3], "") for place in self.places))
        return Value(file=self.file, key=self.key, places=anywhen)


class MaskedValues:
    def __init__(
        self, state: State, layout: Layout, worktree: Worktree, read: Callable[[bytes], Document]
    ) -> None:
        self._state, self._layout, self._worktree, self._read = state, layout, worktree, read
        self._live: dict[str, set[str] | None] = {}

    def all(self) -> list[Value]:
        """A damaged file counts as none: the values that stand are noted again."""
        try:
            rows = json.loads(self._state.read(MASKED_VALUES) or "[]")
            return [Value(**row | {"places": list(map(tuple, row["places"]))}) for row in rows]
        except (ValueError, TypeError, KeyError):
            return []

    def _update(self, change: Callable[[list[Value]], list[Value]]) -> None:
        state = self._state
        held = lock.acquire(state.path(_LOCK), _LOCK_SECONDS)
        try:
            text = json.dumps([vars(value) for value in change(self.all())])
            if text != (state.read(MASKED_VALUES) or "[]"):
                state.write(MASKED_VALUES, text)
        finally:
            os.close(held)

    def note(self, path: str, document: Document, *, held: str = "", undone: float = 0) -> None:
        """Keep the values of one version of a file, or of what a held write would make of it."""
        file, lines = digest(held or path), document.lines
        indexes = {i for i, line in enumerate(lines) if document.holds_secret(i) or is_masked(line)}
        if self._layout.is_private(path) and document.masked == document.data:
            return  # quoted talk has masks that come and go with each checkpoint
        seen: dict[tuple[str, str | None], Value] = {}
        for index, place in places.places_of(lines, indexes).items():
            value = Value(file=file, key=digest(_uncommented(lines[index])), places=[])
            if document.holds_secret(index):
                whole, masked = _uncommented(document.unmasked[index]), lines[index].strip()
                value = value.replace(
                    line=whole, masked=masked, path=path, held=held, undone=undone
                )
            seen.setdefault((value.key, value.line), value).places.append(place)
        if seen:
            self._update(lambda values: _joined(values, file, seen))

    def note_if_possible(self, path: str, document: Document) -> None:
        """Reading a note must work on a full or read-only disk too."""
        with suppress(OSError, StorageFault):
            self.note(path, document)

    def lines_in(self, path: str) -> set[str] | None:
        """Those of a live file, or None if it cannot be read just now."""
        if path not in self._live:
            try:
                self._live[path] = set(map(_uncommented, read_lines(self._worktree.read(path))))
            except (Refused, OSError):
                self._live[path] = None
        return self._live[path]

    def stands(self, value: Value) -> bool:
        return not value.held and value.line in (self.lines_in(value.path) or ())

    def drop(self, is_unwanted: Callable[[Value], bool]) -> int:
        """Returns how many values went."""
        gone = {(v.file, v.line) for v in self.all() if v.line is not None and is_unwanted(v)}

        def without(values: list[Value]) -> list[Value]:
            left = [v for v in values if not (v.held and (v.file, v.line) in gone)]
            return _united(v.dropped() if (v.file, v.line) in gone else v for v in left)

        if gone:
            self._update(without)
            for name in self._state.names():  # left by a kill, or by a synced drive
                if name.startswith(MASKED_VALUES) and name != MASKED_VALUES:
                    disk.remove(self._state.path(name))
        return len(gone)

    def filled(self, path: str, live: Document, data: bytes, held: str = "") -> bytes:
        """`data`, which is to replace `live`, with the value behind each mask that comes back."""
        file = digest(held or path)
        self.note_if_possible(path, live)
        values, new = self.all(), self._read(data)
        keys = {value.key for value in values}
        indexes = {i for i, x in enumerate(new.lines) if is_masked(x) or new.holds_secret(i)}
        if "\0" in "".join(new.lines):  # there a mask is a row of stars
            indexes |= {
                i for i, line in enumerate(new.lines) if "*" in line and digest(line) in keys
            }
        groups: dict[str, dict[int, Place]] = {}
        for index, place in places.places_of(new.lines, indexes).items():
            groups.setdefault(digest(_uncommented(new.lines[index])), {})[index] = place
        known, renamed = self._known(values, file, path)
        lines = list(new.unmasked)
        for key, slots in groups.items():
            present = {i: _uncommented(lines[i]) for i in slots if new.holds_secret(i)}
            if key in known:
                chosen = places.assign(slots, present, known[key])
            else:
                chosen = places.assign(
                    slots, present, renamed.get(key, {}), places.UNDER_ITS_HEADING
                )
            for index in slots:
                whole = (held and present.get(index)) or chosen.get(index)
                whole = whole or _uncommented(new.lines[index])
                lines[index] = lines[index].replace(_uncommented(lines[index]), whole, 1)
        return self._still_masked(new, lines)

    def _known(self, values: list[Value], file: str, path: str) -> tuple[_Known, _Known]:
        """The values of this file, and those of files that are gone: it may have been renamed."""
        layout, known, renamed = self._layout, _Known(), _Known()
        gone = {
            other
            for other in {value.path for value in values if value.path and not value.held}
            if not self._worktree.exists(other)
            and layout.is_private(other) == layout.is_private(path)
            and (not layout.is_private(path) or other.endswith(f"/{os.path.basename(path)}"))
        }
        for value in values:
            if value.file == file or (value.path in gone and not value.held):
                own = (known if value.file == file else renamed).setdefault(value.key, {})
                own[value.line] = [*own.get(value.line, ()), *value.places]
        return known, renamed

    def _still_masked(self, new: Document, lines: list[str]) -> bytes:
        """Without its label a value may go unrecognised, and would then enter history."""
        while lines != new.unmasked:
            data = Document(new.data).rewritten(lines)
            masked = self._read(data).lines
            if masked == new.lines:
                return data
            pairs = zip(lines, new.unmasked, masked, new.lines, strict=False)
            fewer = [whole if now == was else plain for whole, plain, now, was in pairs]
            lines = new.unmasked if fewer == lines or len(fewer) != len(lines) else fewer
        return new.data or b""

    def note_change(self, path: str, live: Document, new: Document, kind: str) -> None:
        """Before a transaction replaces a file. A repair can be taken back, so its values stay."""
        self.note(path, live, undone=time.time() if kind in (*UNDO_KINDS, "distill") else 0)
        self.note(path, new)


_Known = dict[str, dict[str | None, "list[Place]"]]  # by key and line


def _uncommented(line: str) -> str:
    """A field that returns beside a later value of its name returns as a comment."""
    text = line.strip()
    return text[5:-4] if text.startswith("<!-- ") and text.endswith(" -->") else text


def _joined(
    values: list[Value], file: str, seen: dict[tuple[str, str | None], Value]
) -> list[Value]:
    earlier = {(value.key, value.line) for value in values if value.file == file}
    newcomers = {
        (value.key, place[:3]): value
        for name, value in seen.items()
        if value.line is not None and name not in earlier
        for place in value.places
    }
    result = []
    for value in values:
        if value.file == file and value.line is None:  # somebody may have typed the value in
            value = _apart_from(value, newcomers)
        elif value.file == file and (value.key, value.line) not in seen:
            newer = newcomers.get((value.key, value.places[-1][:3]))  # it was changed in place
            value = newer.replace(places=value.places) if newer else value
        result.append(value)
    # A mask that stands where a known value stood is that value's, and no stranger's.
    taken = {(v.key, p[:3]) for v in result if v.file == file and v.line for p in v.places}
    result += [v if v.line else _apart_from(v.dropped(), taken) for v in seen.values()]
    return _united(value for value in result if value.places)


def _apart_from(value: Value, taken: Container[tuple[str, Place]]) -> Value:
    return value.replace(places=[p for p in value.places if (value.key, p[:3]) not in taken])


def _united(values: Iterable[Value]) -> list[Value]:
    """One for each line of a file: the last, with the places of all."""
    found: dict[tuple[str, str, str | None], Value] = {}
    for value in values:
        if earlier := found.get(name := (value.file, value.key, value.line)):
            own = set(value.places)
            older = [place for place in earlier.places if place not in own]
            older = older if value.line is None else older[-_MOST_PLACES:]
            value = value.replace(places=[*older, *value.places])
        found[name] = value
    return list(found.values())
