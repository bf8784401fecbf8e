"""`search`: lines by their words, in the files and in what was removed from them."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.search import fulltext
from gitmem.history.versions import Versions
from gitmem.record import Record, Result
from gitmem.text.times import to_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


class Hit(Record):
    """`line` is None for removed text. A time is None while that edit is not recorded."""

    path: str
    line: int | None
    text: str
    added: str | None
    removed: str | None


class Hits(Result):
    hits: list[Hit]
    omitted: int
    hidden: int
    history: bool


def search(store: Store, words: str, history: bool, limit: int) -> Hits:
    query = fulltext.as_query(words)
    if not query or limit < 0:
        problem = "The limit is below 0." if query else "There is no word to search for."
        raise BadInput("bad-call", problem, "For example: gitmem search launch date")
    with store.transaction():
        versions = Versions(store).with_all_edits()
        live = {path: versions.data(step.new) for path, step in versions.live_steps.items()}
    matches, total, hidden = fulltext.find(store, query, live, history, limit)
    hits = []
    for match in matches:
        lines = versions.lines(versions.current(match.path)) if match.present else []
        hit = Hit(
            path=match.path,
            line=lines.index(match.text) + 1 if match.text in lines else None,
            text=match.text,
            added=None if match.came is None else to_second(match.came),
            removed=None if match.went is None or match.present else to_second(match.went),
        )
        hits.append(hit)
    return Hits(hits=hits, omitted=total - len(hits), hidden=hidden, history=history)
