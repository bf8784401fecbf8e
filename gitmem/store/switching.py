"""Moving `main` to history that was made elsewhere, so that a kill leaves the old or the new.

1. The new history is packed in a scratch folder. Writers go on meanwhile.
2. Under the writer's lock the packs are linked in, and the state file `rewriting` is written.
3. The journal moves `main` and the live files. That makes the change real.
4. The tags follow. After an erasure every other object, log and cache is deleted.

Whoever next holds the lock and finds the state file does step 4, if `main` has moved.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil

from gitmem.errors import StorageFault
from gitmem.git import packing
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.objects import blob_id
from gitmem.git.program import leads_to, run_git
from gitmem.git.refs import MAIN, is_change_tag, packed_refs
from gitmem.store import journal
from gitmem.store.journal import Intent
from gitmem.store.layout import REPORT
from gitmem.store.swapping import FileUpdate
from gitmem.store.worktree import mixing_warnings
from gitmem.system import disk, lock
from gitmem.system.attributes import set_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from gitmem.git.commits import Commit
    from gitmem.store.storage import Storage

STATE = "rewriting"
SCRATCH_PREFIX = "draft-"
_PATIENCE_SECONDS = 600
_LOOSE_TAGS, _LOOSE_OBJECTS = 200, 500
# All that git keeps of old commits beside objects and refs.
_TRACES = ("logs", "FETCH_HEAD", "ORIG_HEAD", "COMMIT_EDITMSG", "index", "lost-found")


def set_executable(store: Storage, path: str, is_executable: bool) -> None:
    mode = os.lstat(live := store.worktree.on_disk(path)).st_mode & 0o7777
    set_mode(live, mode | (mode & 0o444) >> 2 if is_executable else mode & ~0o111)


def remove_empty_folders(store: Storage, path: str) -> None:
    if os.path.realpath(top := store.worktree.on_disk(path)) == top:
        for folder, _, _ in os.walk(top, topdown=False):
            with contextlib.suppress(OSError):
                os.rmdir(folder)


def file_update(
    store: Storage, path: str, read: bytes | None, data: bytes | None, executable: bool = False
) -> FileUpdate:
    """A live file's part in `advance` or `replace`. Needs the lock."""
    before, after = (
        None if version is None else store.secrets.mask(version) for version in (read, data)
    )
    for version in (before, after):  # the journal merges from these if someone writes meanwhile
        if version is not None:
            store.repo.objects.add("blob", version)
    store.warnings += mixing_warnings(store.layout, path, read, data)
    return FileUpdate(
        path=path,
        before=blob_id(before),
        after=blob_id(after),
        read=read,
        data=data,
        executable=executable,
    )


def advance(
    store: Storage,
    objects: DraftObjects,
    content: bytes,
    files: list[FileUpdate],
    tags: Mapping[str, str],
) -> Commit:
    """Move `main` forward to a commit, with the tags of those on the way. Needs the lock."""
    tip, old = objects.add("commit", content), store.repo.refs.read(MAIN) or ""
    needed = objects.git("rev-list", "--objects", "--no-object-names", tip, f"^{old}").split()
    if len(needed) > _LOOSE_OBJECTS:
        objects.seal(tip, old)
        link_packs(f"{objects.place}/sealed", f"{store.git_dir}/objects/pack")
    else:  # a pack for each small sync would slow every later read
        for found in filter(None, (objects.find(oid.decode()) for oid in needed)):
            store.repo.objects.add(*found)
    return _switch(store, objects, Intent(content=content, files=files), tags, purge=False)


def replace(
    store: Storage,
    objects: DraftObjects,
    content: bytes,
    files: list[FileUpdate],
    refs: Mapping[str, str],
) -> Commit:
    """Make the sealed history the only one, and `refs` the only other refs. Needs the lock."""
    link_packs(f"{objects.place}/sealed", f"{store.git_dir}/objects/pack")
    return _switch(store, objects, Intent(content=content, files=files), refs, purge=True)


def _switch(
    store: Storage, objects: DraftObjects, intent: Intent, refs: Mapping[str, str], purge: bool
) -> Commit:
    disk.replace(f"{objects.place}/next-refs", packed_refs(refs))
    disk.sync([objects.place])
    record = {"tip": intent.commit.oid, "place": os.path.basename(objects.place), "purge": purge}
    old = store.repo.refs.read(MAIN)
    store.state.write(STATE, json.dumps(record))
    try:
        commit = journal.publish(store, intent, old)
    except Exception:
        if store.repo.refs.read(MAIN) == old:
            store.state.write(STATE, None)
        raise
    recover(store)
    return commit


def recover(store: Storage) -> None:
    """Finish the switch if `main` has moved, and drop it if not. Needs the lock."""
    try:
        record = json.loads(store.state.read(STATE) or "")
        tip, place = str(record["tip"]), store.state.path(os.path.basename(record["place"]))
    except (ValueError, TypeError, KeyError):
        store.state.write(STATE, None)
        return
    main = store.repo.refs.read(MAIN)
    refs = disk.read(f"{place}/next-refs")
    if main and refs is not None and leads_to(store.git_dir, main, tip):
        if record.get("purge"):
            with _packing_paused(store):
                _purge(store, place, main, tip, refs)
        else:
            _add_refs(store, _parsed(refs))
    store.state.write(STATE, None)
    disk.sync([store.state.path("")])
    shutil.rmtree(place, ignore_errors=True)


@contextlib.contextmanager
def _packing_paused(store: Storage) -> Iterator[None]:
    held = lock.acquire(store.state.path(packing.LOCK), _PATIENCE_SECONDS)
    try:
        yield
    finally:
        os.close(held)


# Refs


def _parsed(packed: bytes) -> dict[str, str]:
    return {row[41:]: row[:40] for row in os.fsdecode(packed).split("\n") if row[40:41] == " "}


def other_refs(store: Storage) -> dict[str, str]:
    """Every ref but `main`, with the object that it leads to."""
    shown = run_git(store.git_dir, "show-ref", "--dereference", check=False).stdout
    refs = {name.removesuffix("^{}"): oid for name, oid in _parsed(shown).items()}
    refs.pop(MAIN, None)
    return refs


def carried_refs(store: Storage, commits: Mapping[str, str]) -> dict[str, str]:
    """The refs as they are to be, given each commit of `main` with its successor."""
    refs = other_refs(store)
    if any(oid not in commits and is_change_tag(name) for name, oid in refs.items()):
        raise StorageFault(
            "main-moved",
            "Some changes are not on the branch main, and erasing would drop them too.",
            "Nothing was changed. Run: gitmem check --repair",
        )
    return {name: commits[oid] for name, oid in refs.items() if oid in commits}


def _add_refs(store: Storage, refs: Mapping[str, str]) -> None:
    if len(refs) > _LOOSE_TAGS:
        with _packing_paused(store):
            packed = disk.read(f"{store.git_dir}/packed-refs") or b""
            # Without the header's promises, git finds out for itself what annotated tags name.
            merged = packed_refs(_parsed(packed) | dict(refs)).replace(b" peeled fully-peeled", b"")
            disk.replace(f"{store.git_dir}/packed-refs", merged)
        return
    for name, oid in refs.items():
        store.repo.refs.abandon(name, oid)
    store.repo.refs.set_many(dict(refs))


# Objects


def link_packs(source: str, target: str) -> None:
    """An index makes its pack visible, so it goes last."""
    disk.make_folders(target)
    for suffix in (".pack", ".idx"):
        names = [name for name in disk.names_in(source) if name.endswith(suffix)]
        disk.sync(f"{source}/{name}" for name in names)
        for name in names:
            if not os.path.exists(f"{target}/{name}"):
                try:
                    os.link(f"{source}/{name}", f"{target}/{name}")
                except OSError:  # not every file system has links
                    shutil.copyfile(f"{source}/{name}", f"{target}/tmp_{name}")
                    disk.sync([f"{target}/tmp_{name}"])
                    os.rename(f"{target}/tmp_{name}", f"{target}/{name}")
        disk.sync([source, target])


def _purge(store: Storage, place: str, main: str, tip: str, refs: bytes) -> None:
    """Every step can be repeated."""
    git_dir = store.git_dir
    if main != tip:  # plain git has added to it since the interruption
        DraftObjects(git_dir, place).seal(main, tip)
    # Again, since a repack may have rolled them up with the old ones.
    link_packs(f"{place}/sealed", f"{git_dir}/objects/pack")
    store.repo.refs.set(MAIN, main)
    disk.replace(f"{git_dir}/packed-refs", refs)
    _empty(f"{git_dir}/refs/heads", {"main"})
    _empty(f"{git_dir}/refs/tags", set())
    _empty(f"{git_dir}/refs", {"heads", "tags"})
    _empty(f"{git_dir}/objects/info", set())
    _empty(f"{git_dir}/objects/pack", set(disk.names_in(f"{place}/sealed")))
    _empty(f"{git_dir}/objects", {"info", "pack"})
    _empty(git_dir, set(os.listdir(git_dir)).difference(_TRACES))
    disk.remove(f"{git_dir}/info/refs")
    store.close()
    if last := journal.read_intent(store, journal.LAST):  # its rows are hashes of the old files
        disk.replace(store.state.path(journal.LAST), last.replace(files=[]).encode())
    states = store.state.folder
    stale = {
        name
        for name in os.listdir(states)
        if name.startswith(("handover", "breaker", "tmp", SCRATCH_PREFIX))
        or journal.is_copied_record(store, name)
        or name.endswith(".tmp")
    }
    _empty(states, set(os.listdir(states)) - stale | {os.path.basename(place)})
    _empty(store.cache.folder, set())
    disk.remove(f"{store.home}/.gitmem/{REPORT}")


def _empty(folder: str, kept: set[str]) -> None:
    # In this order a pack goes after its index, which would be damage without it.
    for name in sorted(set(disk.names_in(folder)) - kept):
        path = f"{folder}/{name}"
        if os.path.isdir(path) and not os.path.islink(path):
            _empty(path, set())
            with contextlib.suppress(OSError):  # a process beside us has begun to use it again
                os.rmdir(path)
        else:
            disk.remove(path)
    disk.sync([folder])
