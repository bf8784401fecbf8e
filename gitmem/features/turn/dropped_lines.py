"""Lines that one conversation added and another, running beside it, dropped.

Such a line came and went, so it raises no alarm and is no item of the inbox. Both
conversations are told instead, since only they know whether it was meant.
"""

from __future__ import annotations

import time

from gitmem.git import trees
from gitmem.history import project_conversations
from gitmem.record import Record
from gitmem.text.times import DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_ADDED, _UNTOLD = "lines-by-conversation", "dropped-lines"
_VERSION = 1
_MOST_KEPT = 2000


class Dropped(Record):
    root: str
    path: str
    line: str


def examine(project: Store, store: Store, since: str | None) -> list[Dropped]:
    """What the caller's edits after the commit `since` dropped of other conversations' lines."""
    head, own = store.repo.head(), project.caller.transcript
    if head is None or head.oid == since or head.kind != "edit" or not head.trailer("Session-Key"):
        return []
    from gitmem.text.document import read_lines
    from gitmem.text.lines.align import Alignment

    dropped, now = [], time.time()
    with store.locked():
        added: dict[tuple[str, str], tuple[str | None, float]] = (
            store.cache.load(_ADDED, _VERSION) or {}
        )
        untold = _untold(store)
        objects, before = store.repo.objects, store.repo.commit(head.parents[0]).tree
        for path, *versions in trees.differences(objects, before, head.tree):
            old, new = (read_lines(objects.blob(item and item[1])) for item in versions)
            sides = Alignment(old, new)
            for line in (old[index] for index in sides.removed):
                writer, _ = added.pop((path, line), (own, 0))
                if writer != own and _ran_together(project, own, writer):
                    dropped.append(Dropped(root=store.root, path=path, line=line))
                    untold.append((writer, path, line))
            fresh = [new[index] for index in sides.came if new[index].strip()]
            added |= {(path, line): (own, now) for line in fresh if line not in old}
            untold = [each for each in untold if each[1] != path or each[2] not in fresh]
        recent = [(place, by) for place, by in added.items() if now - by[1] < DAY]
        store.cache.save(_ADDED, _VERSION, dict(recent[-_MOST_KEPT:]))
        store.cache.save(_UNTOLD, _VERSION, untold[-_MOST_KEPT:])
    return dropped


def _ran_together(project: Store, own: str | None, other: str | None) -> bool:
    ours, theirs = (project_conversations.known(project, file) for file in (own, other))
    return bool(ours and theirs and not 0 < theirs.ended < ours.began)


def _untold(store: Store) -> list[tuple[str | None, str, str]]:
    return store.cache.load(_UNTOLD, _VERSION) or []


def dropped_by_others(store: Store) -> list[Dropped]:
    """The caller's lines that are still gone. Each is given once."""
    own = store.caller.transcript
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
