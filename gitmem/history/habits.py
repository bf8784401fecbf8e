"""The notes that are replaced as a matter of course, such as a job's status page.

Such a rewrite waits in the inbox like any change, and raises no alarm.
"""

from __future__ import annotations

from gitmem.history import queries
from gitmem.store.sight import is_always_loaded
from gitmem.text.formats.message import UNDO_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.versions import Versions
    from gitmem.store.workspace import Store

REWRITABLE = "Rewritable"  # a trailer of `inbox keep --always`, with a path
_TIMES_KEPT, _TIMES_IMPORTED, _LATEST_IMPORTED = 2, 3, 8


def date_in(path: str) -> str | None:
    """The day in a file's name, as eight digits."""
    import re

    found = re.search(r"(20\d\d)[-_.]?([01]\d)[-_.]?([0-3]\d)", path.rpartition("/")[2])
    return "".join(found.groups()) if found else None


def why_never_a_habit(store: Store, path: str) -> str | None:
    if store.layout.is_private(path):
        return "is a session's own"
    if is_always_loaded(store, path) and path != "HEARTBEAT.md":  # only a heartbeat loads that
        return "is loaded in every conversation"
    return "is a dated note" if date_in(path) else None


def is_habit(versions: Versions, path: str, is_wiped: bool) -> bool:
    """A kept deletion counts as a kept rewrite too, but not the other way round.

    Once somebody takes a change of it back, the count starts again.
    """
    store = versions.store
    if why_never_a_habit(store, path):
        return False
    taken_back = queries.newest(store, touching=path, kind=UNDO_KINDS)
    since, undone = taken_back.seq if taken_back else 0, queries.undone(store)
    always = queries.changes(store, kind="review", after=since, trailer=(REWRITABLE, path))
    if not is_wiped and any(change.seq not in undone for change in always):
        return True
    ends = {
        seq for value, seq in queries.links(store, "Resolves") if value.partition(" ")[2] == path
    }
    kept = [
        seq
        for seq in ends - undone.keys()
        if seq > since and queries.change(store, seq).kind == "review"
        if not is_wiped or _was_wiped(versions, path, seq)
    ]
    return len(kept) >= _TIMES_KEPT or (not (is_wiped or since) and _was_habit(versions, path))


def _was_wiped(versions: Versions, path: str, seq: int) -> bool:
    steps = queries.steps(versions.store, path, before=seq)
    return not any(map(str.strip, versions.lines(steps[-1].new if steps else None)))


def _was_habit(versions: Versions, path: str) -> bool:
    """Whether most of its latest versions in the imported history replaced most of its lines."""
    steps = [s for s in queries.steps(versions.store, path, kind="import") if s.old and s.new]
    replaced = 0
    for step in (latest := steps[-_LATEST_IMPORTED:]):
        old = set(filter(str.strip, versions.lines(step.old)))
        replaced += 2 * len(old.difference(versions.lines(step.new))) > len(old)
    return replaced >= _TIMES_IMPORTED and 2 * replaced > len(latest)
