"""Saying that words may have been missed, because a note is not UTF-8."""

from __future__ import annotations

from gitmem.text.document import is_unreadable
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from gitmem.store.workspace import Store


def unreadable_notes(
    store: Store, words: str, notes: Iterable[tuple[str, Sequence[str]]]
) -> list[str]:
    """One warning, or none. `notes` are paths, each with the lines that the caller may see."""
    paths = [path for path, lines in notes if any(_may_hide(line, words) for line in lines)]
    if not paths:
        return []
    name = "a session's file" if store.layout.is_private(paths[0]) else paths[0]
    more = f" and {count(len(paths) - 1, 'other file')}" if paths[1:] else ""
    return [f"Some lines of {name}{more} are not UTF-8, so these words may be missed there."]


def _may_hide(line: str, words: str) -> bool:
    """ASCII reads the same in every encoding but UTF-16."""
    return "\0" in line if words.isascii() else is_unreadable(line)
