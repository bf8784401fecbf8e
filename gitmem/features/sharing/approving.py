"""Writing an approved proposal's items, and the trailers that say where they went."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.features.sessions.candidates import candidates
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing import proposals, targets, writing
from gitmem.features.sharing.shared_notes import note_of
from gitmem.note.diff import diff
from gitmem.store.pending import ProposedItem
from gitmem.text import markdown
from gitmem.text.document import is_binary
from gitmem.text.formats.message import FROM_WAL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Transaction


def write_corrections(change: Transaction, items: list[ProposedItem]) -> list[tuple[str, str]]:
    for path in dict.fromkeys(item.target for item in items):
        change.store.scope.require_sight(path, change.read(path).data)
        new = [(i, i.text.split("\n") if i.text else []) for i in items if i.target == path]
        lines = writing.with_replaced(change.store, path, change.read(path).lines, new)
        change.write_lines(path, lines)
    return [("Corrects", f"{item.entry} {item.target}") for item in items]


def write_entries(
    change: Transaction, items: list[ProposedItem], source: str
) -> list[tuple[str, str]]:
    """Move the entries from the session's file into shared memory. Returns the trailers."""
    store = change.store
    notebook = Notebook(store, store.scope.require_session(), change)
    held = {found.id: found for found in candidates(notebook, source)}
    for item in items:
        if not proposals.is_current(item, held):
            raise Refused(
                "stale-proposal",
                f"Entry {item.entry} (item {item.n}) has changed or gone since it was proposed.",
                "Nothing was written. Propose again, or leave that item out with --only.",
            )
    places: dict[str, str] = {}
    for target in dict.fromkeys(item.target for item in items):
        places |= _write_target(change, target, [item for item in items if item.target == target])
    if source == FROM_WAL:
        for path in notebook.paths:
            spans = [held[item.entry].span for item in items if held[item.entry].path == path]
            gone = {index for span in spans for index in span}
            lines = change.read(path).lines
            change.write_lines(path, [x for i, x in enumerate(lines) if i not in gone])
    return [
        *(("Source-Entry", f"{item.entry} {places[item.entry]}") for item in items),
        *(("Corrects", f"{item.entry} {item.target}") for item in items if item.replaces),
    ]


def _write_target(change: Transaction, target: str, items: list[ProposedItem]) -> dict[str, str]:
    """Returns each entry's place, as `source_entry` reads it. Line 0 means that none was added."""
    store = change.store
    document = change.read(targets.check_target(store, target))
    if is_binary(document.data):
        raise Refused("bad-target", f"{target} is not text.", "Propose again with --to PATH.")
    new = [(i, writing.restated(i.replaces, i.text)) for i in items if i.replaces]
    lines = writing.with_replaced(store, target, document.lines, new) if new else document.lines
    firsts = {item.entry: text[0] for item, text in new}
    for item in items:
        if not item.replaces:
            note = note_of(store, target, lines)
            item.is_there = writing.is_there(
                note, item.text, None if item.is_there else item.heading
            )
            if not item.is_there:
                lines, firsts[item.entry] = writing.with_added(note, item)
    change.write_lines(target, lines)
    if lines == [*document.lines, *(x for item in items for x in markdown.item_lines(item.text))]:
        return dict.fromkeys(firsts, target)
    came = diff(note_of(store, target, document.lines), note_of(store, target, lines)).inserted
    numbers: dict[str | None, int] = {lines[index]: index + 1 for index in reversed(came)}
    return {i.entry: f"{target}:{numbers.get(firsts.get(i.entry), 0)}" for i in items}
