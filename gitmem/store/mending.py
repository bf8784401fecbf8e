"""Healing what something else tore: a crash under plain git, a bad disk, a careless copy.

An object's name is the hash of its content, so rebuilding one from the live files or from
the spare copy of the last commit either gives exactly that object or changes nothing.
"""

from __future__ import annotations

import os

from gitmem.errors import StorageFault
from gitmem.store import disk, journal, trees
from gitmem.store.objects import DamagedObject, Objects, object_id
from gitmem.store.refs import MAIN
from gitmem.store.scan import scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.trees import Item
    from gitmem.store.workspace import Store


class _Rebuilder(Objects):
    """Keeps rebuilt objects in memory, so that only those that history wants are written."""

    def __init__(self, git_dir: str) -> None:
        super().__init__(git_dir)
        self.rebuilt: dict[str, tuple[str, bytes]] = {}

    def add(self, kind: str, content: bytes) -> str:
        oid = object_id(kind, content)
        self.rebuilt[oid] = (kind, content)
        return oid

    def find(self, oid: str) -> tuple[str, bytes] | None:
        return self.rebuilt.get(oid) or super().find(oid)


def mend_objects(store: Store) -> int:
    """Rewrite the damaged objects of the newest change that can be rebuilt. Needs the lock."""
    spare = _Rebuilder(store.git_dir)
    live = scan(store).files
    trees.changed(spare, None, live)
    last = journal.read_intent(store, journal.LAST)
    if last:
        spare.add("commit", last.content)
        _rebuild_from_parent(store, spare, last, live)
    paths = {oid: path for path, (_, oid) in live.items()}
    objects = Objects(store.git_dir)
    pending = [oid for oid in [store.refs.read(MAIN)] if oid]
    while pending:
        oid = pending.pop()
        found = objects.find(oid)
        if found is None or object_id(*found) != oid:
            data = store.read_masked(paths[oid]) if oid in paths else None
            found = spare.rebuilt.get(oid) or (None if data is None else ("blob", data))
            if found:
                objects.add(*found)
        if found and found[0] == "commit":
            pending.append(found[1][5:45].decode())
        elif found and found[0] == "tree":
            pending += [oid for _, oid in trees.parse(found[1]).values()]
    mended = len(objects.waiting)
    objects.publish()
    return mended


def _rebuild_from_parent(
    store: Store, spare: _Rebuilder, last: journal.Intent, live: dict[str, Item]
) -> None:
    """Make the last change again, for when the live files have moved on since."""
    changes = {
        file.path: (live.get(file.path, (trees.FILE,))[0], file.after) if file.after else None
        for file in last.files
    }
    try:
        for parent in last.commit.parents[:1]:
            trees.changed(spare, spare.read(parent)[5:45].decode(), changes)
    except DamagedObject:
        return


def mend_main(store: Store) -> str | None:
    """Bring a missing or torn `main` back. None for a repository with no change yet."""
    last = journal.read_intent(store, journal.LAST)
    if last:
        with store.locked():
            if store.refs.read(MAIN) is None:
                disk.remove(f"{store.git_dir}/{MAIN}")
                store.refs.set(MAIN, last.commit.oid)
        return store.refs.read(MAIN)
    if store.refs.tags() and not os.path.lexists(store.state_path(journal.INTENT)):
        raise StorageFault(
            "no-main",
            "The branch main is missing or damaged.",
            "Your notes are untouched. Run: gitmem check --repair",
        )
    return None
