"""Lines that one conversation added and another, running beside it, dropped.

Both conversations are told at once, since only they know whether it was meant.
"""

from __future__ import annotations

from gitmem.errors import unless_indexing
from gitmem.git import trees
from gitmem.history import project_conversations
from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.workspace import Store

_UNTOLD = "dropped-lines"
_VERSION = 2
_MOST_KEPT = 2000


class Dropped(Record):
    root: str
    path: str
    line: str


def examine(project: Store, store: Store, since: str | None) -> list[Dropped]:
    """What the caller's edit after the commit `since` dropped of other conversations' lines."""
    head = store.repo.head()
    if head is None or head.oid == since or head.kind != "edit" or not head.trailer("Turn"):
        return []
    objects, before = store.repo.objects, store.repo.commit(head.parents[0]).tree
    shrunk = [
        path
        for path, old, new in trees.differences(objects, before, head.tree)
        if old and not (objects.blob(new and new[1]) or b"").startswith(objects.read(old[1]))
    ]
    if not shrunk:
        return []
    with store.locked():
        found: list[tuple[str, str, str]] = []
        unless_indexing(lambda: found.extend(_others_lines(project, store, head.id, shrunk)), None)
        if found:
            store.cache.save(_UNTOLD, _VERSION, [*_untold(store), *found][-_MOST_KEPT:])
    return [Dropped(root=store.root, path=path, line=line) for _, path, line in found]


def _others_lines(
    project: Store, store: Store, change: str | None, paths: list[str]
) -> Iterator[tuple[str, str, str]]:
    """Each with the conversation that wrote it, and its path."""
    from gitmem.history.ledger.walk import Ledger
    from gitmem.history.versions import Versions

    ledger, own = Ledger(Versions(store)), project_conversations.id_of(project.caller.transcript)
    for path in paths:
        file = ledger.of(path)
        for key, loss in file.missing().items():
            if loss.change == change and loss.counts and (marks := file.came.get(key)):
                writer = (ledger.sources[marks[-1][0]].turn or "").partition(" ")[0]
                if writer != own and _ran_together(project, own, writer):
                    yield writer, path, file.gone[key].text


def _ran_together(project: Store, own: str, other: str) -> bool:
    ours, theirs = (project_conversations.with_id(project, name) for name in (own, other))
    return bool(ours and theirs and not 0 < theirs.ended < ours.began)


def _untold(store: Store) -> list[tuple[str, str, str]]:
    return store.cache.load(_UNTOLD, _VERSION) or []


def dropped_by_others(store: Store) -> list[Dropped]:
    """The caller's lines that are still gone. Each is given once."""
    own = project_conversations.id_of(store.caller.transcript)
    if all(writer != own for writer, _, _ in _untold(store)):
        return []
    with store.locked():
        untold = _untold(store)
        store.cache.save(_UNTOLD, _VERSION, [each for each in untold if each[0] != own])
    return [
        Dropped(root=store.root, path=path, line=line)
        for writer, path, line in untold
        if writer == own and line not in store.read(path).lines
    ]
