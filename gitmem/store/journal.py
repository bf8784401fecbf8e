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
from gitmem.record import Record
from gitmem.store import disk
from gitmem.store.commits import Commit
from gitmem.store.objects import blob_id, object_id
from gitmem.store.refs import MAIN
from gitmem.store.worktree import Untracked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitmem.store.workspace import Store

INTENT, LAST = "intent", "last"


class FileUpdate(Record):
    """One live file's part in a change. `before` and `after` are blobs; None is no file."""

    path: str
    before: str | None
    after: str | None
    read: bytes | None = None  # the live bytes that `data` was worked out from
    data: bytes | None = None
    executable: bool = False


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


def read_intent(store: Store, name: str) -> Intent | None:
    """None when there is no record or it is torn, which means that no ref has moved."""
    checksum, _, body = (disk.read(store.state_path(name)) or b"").partition(b"\n")
    if checksum.decode("latin-1") != blob_id(body):
        return None
    table, _, content = body.partition(b"\0")
    rows = [row.split(" ", 2) for row in os.fsdecode(table).split("\n") if row]
    files = [
        FileUpdate(path=path, before=before.strip("-") or None, after=after.strip("-") or None)
        for before, after, path in rows
    ]
    return Intent(content=content, files=files)


def publish(store: Store, intent: Intent, expected_main: str | None) -> Commit:
    """Carry out a change whose blobs and trees wait in `store.objects`. Needs the lock."""
    commit = intent.commit
    try:
        _prepare(store, intent, commit)
        _move_refs(store, commit, expected_main)
        _finish(store, intent, commit, interrupted=False)
    except (OSError, StorageFault) as error:
        if store.refs.read(MAIN) != commit.oid:
            _drop(store, intent, commit)
            raise
        cause = storage_fault(error) if isinstance(error, OSError) else error
        raise StorageFault(
            "unfinished",
            f"{commit.tag} is recorded, but could not be finished: {cause.message}",
            "Do not repeat it. Mend the cause, and the next gitmem command will finish it.",
        ) from error
    return commit


def recover(store: Store) -> None:
    """Finish or drop whatever the last holder of the lock left. Needs the lock."""
    if os.path.lexists(store.state_path("rewriting")):
        from gitmem.store import rewriting

        rewriting.recover(store)
    store.objects.discard()
    if not os.path.lexists(store.state_path(INTENT)):
        return
    intent = read_intent(store, INTENT)
    if intent is None:
        disk.remove(store.state_path(INTENT))
    elif store.refs.read(MAIN) == intent.commit.oid:
        disk.sync([f"{store.git_dir}/refs/heads"])  # the files must not outlive their commit
        _finish(store, intent, intent.commit, interrupted=True)
    else:
        _drop(store, intent, intent.commit)


def _staged(store: Store, commit: Commit, number: int, file: FileUpdate) -> str:
    return store.worktree.staged_path(file.path, f"{commit.oid[:12]}-{number}")


def _prepare(store: Store, intent: Intent, commit: Commit) -> None:
    """Everything that needs space on the disk happens here, before the change is real."""
    record = store.state_path(INTENT)
    disk.write(record, intent.encode())
    unsynced = [record, os.path.dirname(record)]
    for number, file in enumerate(intent.files):
        if file.data is not None:
            staged = _staged(store, commit, number, file)
            unsynced += store.worktree.stage(file.path, staged, file.data, file.executable)
    store.objects.add("commit", intent.content)
    store.objects.publish(along_with=tuple(unsynced))


def _move_refs(store: Store, commit: Commit, expected_main: str | None) -> None:
    names = [f"refs/tags/{commit.tag}", MAIN]
    disk.sync([store.refs.lock(name, commit.oid) for name in names])
    if store.refs.read(MAIN) != expected_main:
        raise StorageFault(
            "main-moved",
            "Another program moved the branch main during this change.",
            "Nothing was written. Run: gitmem check",
        )
    for name in names:
        store.refs.release(name)


def _drop(store: Store, intent: Intent, commit: Commit) -> None:
    tag = f"refs/tags/{commit.tag}"
    store.refs.abandon(tag, commit.oid)
    store.refs.abandon(MAIN, commit.oid)
    if store.refs.read(tag) == commit.oid and not _is_ancestor(store, commit):
        store.refs.delete(tag)
        disk.sync([os.path.dirname(f"{store.git_dir}/{tag}")])
    for number, file in enumerate(intent.files):
        disk.remove(_staged(store, commit, number, file))
    store.objects.discard()
    disk.remove(store.state_path(INTENT))


def _is_ancestor(store: Store, commit: Commit) -> bool:
    """True in the rare case that the change went through and `main` has moved on since."""
    head = store.refs.read(MAIN)
    if head is None or head in commit.parents:
        return False
    from gitmem.store.git import run_git

    asked = run_git(store.git_dir, "merge-base", "--is-ancestor", commit.oid, head, check=False)
    return asked.returncode == 0


def _finish(store: Store, intent: Intent, commit: Commit, *, interrupted: bool) -> None:
    for number, file in enumerate(intent.files):
        staged = _staged(store, commit, number, file)
        try:
            _swap(store, file, staged, interrupted)
        except Untracked:  # it has become a link or a folder; history holds the change
            disk.remove(staged)
    os.rename(store.state_path(INTENT), store.state_path(LAST))


def _swap(store: Store, file: FileUpdate, staged: str, interrupted: bool) -> None:
    """Put one file in place. Whatever someone wrote to it meanwhile is kept."""
    live = store.worktree.read(file.path)
    is_staged = os.path.lexists(staged)
    is_untouched = blob_id(live) == file.before if interrupted else live == file.read
    if file.after is not None and not is_staged and not is_untouched and interrupted:
        return  # it was swapped in before the interruption
    if file.after is None and (is_untouched or live is None):
        disk.remove(f"{store.root}/{file.path}")
        disk.sync([os.path.dirname(staged)])
        return
    if not (is_untouched and is_staged):
        before, after = store.objects.blob(file.before), store.objects.blob(file.after)
        data = after if is_untouched else _carried(store, before, after, live)
        if data is None:
            disk.remove(f"{store.root}/{file.path}")
            return
        _restage(store, file.path, staged, data)
    while (late := _rename_over(store, file.path, staged, live)) is not None:
        current = store.worktree.read(file.path)
        merged = _carried(store, live, late, current) or b""
        _restage(store, file.path, staged, merged)
        live = current


def _carried(
    store: Store, before: bytes | None, after: bytes | None, live: bytes | None
) -> bytes | None:
    """`live` with the change from `before` to `after` made in it."""
    from gitmem.text.document import is_binary
    from gitmem.text.weave import carry

    if live is None:
        return after
    if is_binary(live) or is_binary(after):
        return live  # there are no lines to merge, and only history has a copy of ours
    target, source = store.document(live), store.document(after)
    lines: Sequence[str] = carry(store.document(before).lines, source.lines, target.lines)
    return None if after is None and not lines else target.rewritten(lines, source)


def _restage(store: Store, path: str, staged: str, data: bytes) -> None:
    """Replace the staged file in one step: its presence says "not yet swapped in"."""
    spare = store.worktree.staged_path(path, "merged")
    disk.sync(store.worktree.stage(path, spare, data))
    os.rename(spare, staged)


def _rename_over(store: Store, path: str, staged: str, live: bytes | None) -> bytes | None:
    """Swap a file in. Returns the old one's content if someone wrote to it at that moment."""
    target = f"{store.root}/{path}"
    try:
        old = open(target, "rb")  # noqa: SIM115
    except FileNotFoundError:
        old = None
    try:
        os.rename(staged, target)
        disk.sync([os.path.dirname(target)])
        late = old.read() if old else live
    finally:
        if old:
            old.close()
    return None if late == live else late
