"""A session's entries and Key Decisions, each with its ID."""

from __future__ import annotations

from gitmem.features.sessions.notebook import Notebook
from gitmem.history.lineage import Lineage
from gitmem.history.versions import Versions
from gitmem.record import Record
from gitmem.text.formats.checkpoint import DECISIONS
from gitmem.text.formats.entries import Entry
from gitmem.text.formats.message import FROM_WAL, is_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Transaction


class Candidate(Record):
    """An entry that has its ID, and where it stands."""

    id: str
    path: str
    span: range
    entry: Entry


def candidates(
    notebook: Notebook, source: str, change: Transaction | None = None
) -> list[Candidate]:
    """A session's entries or Key Decisions, with IDs.

    One typed in by hand takes its ID from history, so `change` records it first. Without
    one, an entry that is not recorded yet has an empty ID.
    """
    store = notebook.store
    if source == FROM_WAL:
        found = notebook.entries()
    else:
        path, checkpoint = notebook.checkpoint()
        found = [
            (path or "", span, Entry(id=comments.get("id"), text=text))
            for span, text, comments in checkpoint.items(DECISIONS)
        ]
    typed = sorted({path for path, _, entry in found if not is_id(entry.id or "")})
    if change:
        change.record_edits(typed)
    versions = Versions(store).with_edits({path: store.read_masked(path) for path in typed})
    lineage = Lineage(versions)
    named: dict[str, Candidate] = {}
    for path, span, entry in found:
        entry_id = lineage.identify(path, span.start, entry.id) or ""
        candidate = Candidate(id=entry_id, path=path, span=span, entry=entry)
        named.setdefault(entry_id or f"{path}:{span.start}", candidate)
    return list(named.values())
