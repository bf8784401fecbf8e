"""Shared memory as it is now, and the line in it that a correction contradicts."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.features.sharing.headings import is_outdated
from gitmem.note.forms import is_prose
from gitmem.note.note import Note
from gitmem.store.scan import scan
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.formats.keys import key_of
from gitmem.text.gist import gist

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.scan import Scan
    from gitmem.store.workspace import Store
    from gitmem.text.document import Document

_LEAST_IN_COMMON = 0.5  # of the old line's words


def shared_files(store: Store, found: Scan | None = None) -> Iterator[tuple[str, Document]]:
    """Those that the caller may see, the files at the top first."""
    for path in sorted((found or scan(store)).files, key=lambda path: ("/" in path, path)):
        if path != CONFIG_PATH and not store.layout.is_private(path):
            document = store.read(path)
            if not key_of(document.data) and store.scope.sees(path, document.data):
                yield path, document


def note_of(store: Store, path: str, lines: list[str]) -> Note:
    return Note(lines, store.layout.form_of(path))


def contradicted(store: Store, correction: str, only_in: str | None) -> tuple[str, int] | None:
    """The line that says most nearly the same, unless another in its file comes as near."""
    said = gist(correction)
    found: list[tuple[float, str, int]] = []
    for path, document in shared_files(store):
        if only_in not in (None, path) or not path.endswith(".md") or store.scope.is_copied(path):
            continue
        near = {}
        for index, line in enumerate(document.lines):
            held = gist(line.partition(" Reasoning: ")[0])
            common = len(said & held)
            if common >= 2 and common >= _LEAST_IN_COMMON * len(held) and held != said:
                near[index] = 2 * common / (len(said) + len(held))
        if near and is_prose(path, document.lines):
            note = note_of(store, path, document.lines)
            found += [
                (score, path, index)
                for index, score in near.items()
                if score >= _LEAST_IN_COMMON
                and _stands_alone(note, index)
                and not (is_outdated(note, index) or document.holds_secret(index))
            ]
    # A daily note records what was believed that day; the standing fact goes first.
    found.sort(key=lambda one: (store.layout.is_daily_note(one[1]), -one[0]))
    if not found or (len(found) > 1 and found[0][:2] == found[1][:2]):
        return None
    return found[0][1:]


def _stands_alone(note: Note, index: int) -> bool:
    """Whether a new statement can take this line's place and no other line's meaning changes."""
    is_whole = len(note.block(index)) == len(note.paragraph(index)) == 1
    return is_whole and note.is_content(index) and note.unit_kind(index) in (None, "entry")
