"""Making a change durable, and finishing or dropping one that was interrupted.

The order keeps the repository valid for plain git at every instant:

1. The intent record, the objects and each file's next content are written and synced.
2. The tag is set, and then `main`. Moving `main` is what makes the change real.
3. Each file's next content is renamed into place.

Whoever next holds the lock and finds an intent record looks at `main`. If it has not
moved, the change is dropped. If it has, the files that are still staged are swapped in.
"""

from __future__ import annotations

import os

from gitmem.errors import StorageFault, storage_fault
from gitmem.git.commits import Commit
from gitmem.git.objects import blob_id, object_id
from gitmem.git.refs import MAIN
from gitmem.record import Record
from gitmem.store import swapping
from gitmem.store.swapping import FileUpdate
from gitmem.store.worktree import Untracked
from gitmem.system import disk, spelling

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.storage import Storage

INTENT, LAST = "intent", "last"


class Intent(Record):
    """Once carried out it is kept as `last`, a spare copy of the newest commit."""

    content: bytes
    files: list[FileUpdate]

    @property
    def commit(self) -> Commit:
        return Commit(object_id("commit", self.content), self.content)

    def encode(self) -> bytes:
        rows = [f"{f.before or '-'} {f.after or '-'} {f.path}" for f in self.files]
        body = os.fsencode("\n".join(rows)) + b"\0" + self.content
        return f"{blob_id(body)}\n".encode() + body


def read_intent(store: Storage, name: str) -> Intent | None:
    """None when there is no record or it is torn, which means that no ref has moved."""
    checksum, _, body = (disk.read(store.state.path(name)) or b"").partition(b"\n")
    if checksum.decode("latin-1") != blob_id(body):
        return None
    table, _, content = body.partition(b"\0")
    rows = [row.split(" ", 2) for row in os.fsdecode(table).split("\n") if row]
    files = [
        FileUpdate(path=path, before=before.strip("-") or None, after=after.strip("-") or None)
        for before, after, path in rows
    ]
    return Intent(content=content, files=files)


def is_copied_record(store: Storage, name: str) -> bool:
    """Whether this state file is a synced drive's copy of one, which holds a commit's message."""
    is_named_so = name.startswith((INTENT, LAST)) and name not in (INTENT, LAST)
    return is_named_so and os.path.isfile(store.state.path(name)) and bool(read_intent(store, name))


def publish(store: Storage, intent: Intent, expected_main: str | None) -> Commit:
    """Carry out a change whose blobs and trees wait in `store.repo.objects`. Needs the lock."""
    commit = intent.commit
    try:
        _prepare(store, intent, commit)
        _move_refs(store, commit, expected_main)
        _finish(store, intent, commit, interrupted=False)
    except (OSError, StorageFault) as error:
        if not _is_real(store, commit):
            try:  # noqa: SIM105
                _drop(store, intent, commit)
            except (OSError, StorageFault):
                pass  # the next command drops it; the first cause is the one to report
            raise
        if commit.kind == "edit":
            raise  # it only precedes the caller's own change, which is still to be made
        cause = storage_fault(error) if isinstance(error, OSError) else error
        raise StorageFault(
            "unfinished",
            f"{commit.tag} is recorded, but could not be finished: {cause.message}",
            "Do not repeat it. Mend the cause, and the next gitmem command will finish it.",
        ) from error
    return commit


def recover(store: Storage) -> None:
    """Finish or drop whatever the last holder of the lock left. Needs the lock."""
    store.repo.objects.discard()
    if os.path.lexists(store.state.path(INTENT)):
        _recover_change(store)


def _recover_change(store: Storage) -> None:
    intent = read_intent(store, INTENT)
    if intent is None:
        disk.remove(store.state.path(INTENT))
    elif _is_real(store, intent.commit):
        disk.sync([f"{store.git_dir}/refs/heads"])  # the files must not outlive their commit
        _finish(store, intent, intent.commit, interrupted=True)
    else:
        _drop(store, intent, intent.commit)


def _staged(store: Storage, commit: Commit, number: int, file: FileUpdate) -> str:
    return store.worktree.staged_path(file.path, f"{commit.oid[:12]}-{number}")


def _prepare(store: Storage, intent: Intent, commit: Commit) -> None:
    """Everything that needs space on the disk happens here, before the change is real."""
    record = store.state.path(INTENT)
    disk.write(record, intent.encode())
    unsynced = [record, os.path.dirname(record)]
    for number, file in enumerate(intent.files):
        if file.data is not None:
            staged = _staged(store, commit, number, file)
            unsynced += store.worktree.stage(file.path, staged, file.data, file.executable)
    store.repo.objects.add("commit", intent.content)
    store.repo.objects.publish(along_with=tuple(unsynced))


def _move_refs(store: Storage, commit: Commit, expected_main: str | None) -> None:
    names = [f"refs/tags/{commit.tag}", MAIN]
    disk.sync([store.repo.refs.lock(name, commit.oid) for name in names])
    if store.repo.refs.read(MAIN) != expected_main:
        raise StorageFault(
            "main-moved",
            "Another program moved the branch main during this change.",
            "Nothing was written. Run: gitmem check",
        )
    for name in names:
        store.repo.refs.release(name)


def _drop(store: Storage, intent: Intent, commit: Commit) -> None:
    tag = f"refs/tags/{commit.tag}"
    store.repo.refs.abandon(tag, commit.oid)
    store.repo.refs.abandon(MAIN, commit.oid)
    if store.repo.refs.read(tag) == commit.oid:
        store.repo.refs.delete(tag)
    # The next change will take the folders that this one made for granted.
    folders = [f"{store.git_dir}/{name}" for name in ("objects", "refs/tags")]
    for number, file in enumerate(intent.files):
        disk.remove(_staged(store, commit, number, file))
        parts = file.path.split("/")
        folders += ["/".join([store.root, *parts[:depth]]) for depth in range(len(parts))]
    store.repo.objects.discard()
    disk.sync(folders)
    disk.remove(store.state.path(INTENT))


def _is_real(store: Storage, commit: Commit) -> bool:
    """Whether `main` holds the change. Rarely, another program has moved it on since."""
    head = store.repo.refs.read(MAIN)
    if head == commit.oid:
        return True
    if head is None or head in commit.parents:
        return False
    from gitmem.git.program import leads_to

    return leads_to(store.git_dir, head, commit.oid)


def _finish(store: Storage, intent: Intent, commit: Commit, *, interrupted: bool) -> None:
    # A deletion goes before the new file whose name the disk may take for the same.
    new = {spelling.folded(file.path) for file in intent.files if file.after}
    for number, file in sorted(
        enumerate(intent.files),
        key=lambda pair: bool(pair[1].after) or spelling.folded(pair[1].path) not in new,
    ):
        staged = _staged(store, commit, number, file)
        try:
            swapping.swap(store, file, staged, interrupted)
        except Untracked:  # it has become a link or a folder; history holds the change
            store.warnings.append(f"{file.path} is no longer tracked, so it lacks {commit.tag}.")
            swapping.discard(store, file.path, staged)
        else:
            if interrupted:
                swapping.discard(store, file.path, staged)
    os.rename(store.state.path(INTENT), store.state.path(LAST))
