"""Healing what something else tore: a crash under plain git, a bad disk, a careless copy.

An object's name is the hash of its content, so rebuilding one from the live files or from
the spare copy of the last commit either gives exactly that object or changes nothing.
"""

from __future__ import annotations

import os
import re

from gitmem.errors import StorageFault
from gitmem.git import trees
from gitmem.git.objects import DamagedObject, Objects, object_id
from gitmem.git.program import cause_in
from gitmem.git.refs import MAIN
from gitmem.store import journal
from gitmem.store.scan import scan
from gitmem.store.worktree import Untracked
from gitmem.system import disk
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from contextlib import AbstractContextManager

    from gitmem.git.trees import TreeEntry
    from gitmem.store.storage import Storage

_MOST_LINES_BACK = 1000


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


def mend_objects(store: Storage, older: Mapping[str, str | None] | None = None) -> int:
    """Rewrite the damaged objects of the newest change that can be rebuilt. Needs the lock.

    `older` names more objects to try, each with its file's path if it is a blob.
    """
    spare = _Rebuilder(store.git_dir)
    live = scan(store).files
    trees.changed(spare, None, live)
    last = journal.read_intent(store, journal.LAST)
    if last:
        spare.add("commit", last.content)
        _rebuild_from_parent(store, spare, last, live)
    paths = {oid: path for path, (_, oid) in live.items()}
    objects = Objects(store.git_dir)
    for oid, path in (older or {}).items():
        if found := spare.rebuilt.get(oid) or _from_live_file(store, oid, paths.get(oid, path)):
            objects.add(*found)
    pending = [oid for oid in [store.repo.refs.read(MAIN)] if oid]
    while pending:
        oid = pending.pop()
        found = objects.find(oid)
        if found is None or object_id(*found) != oid:
            found = spare.rebuilt.get(oid) or _from_live_file(store, oid, paths.get(oid))
            if found:
                objects.add(*found)
        if found and found[0] == "commit":
            pending.append(found[1][5:45].decode())
        elif found and found[0] == "tree":
            pending += [oid for _, oid in trees.parse(found[1]).values()]
    mended = len(objects.waiting)
    objects.publish()
    return mended


def _from_live_file(store: Storage, oid: str, path: str | None) -> tuple[str, bytes] | None:
    """Notes grow at the end, so an earlier version is often the start of the live file."""
    try:
        data = store.read_masked(path) if path else None
    except Untracked:
        return None
    for _ in range(_MOST_LINES_BACK):
        if data is None:
            break
        if object_id("blob", data) == oid:
            return "blob", data
        data = data[: data.rfind(b"\n", 0, -1) + 1] if data else None
    return None


def _rebuild_from_parent(
    store: Storage, spare: _Rebuilder, last: journal.Intent, live: dict[str, TreeEntry]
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


def refuse_converted(store: Storage) -> None:
    """In a repository that git has converted, `main` only seems to be missing."""
    settings = os.fsdecode(disk.read(f"{store.git_dir}/config") or b"")
    if cause := cause_in(" ".join(re.findall(r"(?i)=\s*(reftable|sha256)\s*$", settings, re.M))):
        raise StorageFault(
            "converted-repository",
            f"The history in {store.git_dir} now {cause}, and gitmem cannot read that.",
            "Your notes are untouched. Put that folder back from a backup, or convert it back: "
            f"git --git-dir {shell_word(store.git_dir)} refs migrate --ref-format=files",
        )


def mend_main(store: Storage, locked: Callable[[], AbstractContextManager[object]]) -> str | None:
    """Bring a missing or torn `main` back. None for a repository with no change yet."""
    refuse_converted(store)
    last = journal.read_intent(store, journal.LAST)
    if last:
        with locked():
            if store.repo.refs.read(MAIN) is None:
                store.repo.refs.set(MAIN, last.commit.oid)
        return store.repo.refs.read(MAIN)
    if store.repo.refs.tags() and not os.path.lexists(store.state.path(journal.INTENT)):
        raise StorageFault(
            "no-main",
            "The branch main is missing or damaged.",
            "Your notes are untouched. Run: gitmem check --repair",
        )
    return None
