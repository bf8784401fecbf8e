"""Putting a staged file in place. Whatever someone else writes to it meanwhile is kept.

Other programs take no lock, so a file may change after gitmem read it, while a killed
change waits to be finished, or through a descriptor that was opened before the swap.
"""

from __future__ import annotations

import os
import stat
import time

from gitmem.git.objects import blob_id
from gitmem.record import Record
from gitmem.store.worktree import same_name_as, untracked
from gitmem.system import disk
from gitmem.system.lock import has_writer, is_being_written
from gitmem.text.document import is_binary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.storage import Storage

_WRITER_SECONDS = 2.0  # how long a program that has the old file open is waited for
_ROUNDS = 20


class FileUpdate(Record):
    """One live file's part in a change. `before` and `after` are blobs; None is no file."""

    path: str
    before: str | None
    after: str | None
    read: bytes | None = None  # the live bytes that `data` was worked out from
    data: bytes | None = None
    executable: bool = False


def swap(store: Storage, file: FileUpdate, staged: str, interrupted: bool) -> None:
    """The presence of `staged` says "not yet swapped in"; a deletion has no staged file."""
    target = store.worktree.on_disk(file.path)
    live = store.worktree.read(file.path)
    if live is None and (other := store.worktree.other_spelling(file.path)):
        if file.after is None:
            return  # it is gone, and what has its name now is another note
        raise untracked(file.path, same_name_as(other))
    data = disk.read(staged) if interrupted or not os.path.lexists(staged) else file.data
    is_untouched = blob_id(live) == file.before if interrupted else live == file.read
    if interrupted and file.after is not None and data is None and not is_untouched:
        disk.sync([os.path.dirname(target)])  # it was swapped in, but perhaps not yet synced
        return
    if not is_untouched and (joined := _both_appended(file.read, data, live)):
        data = joined
        _restage(store, file.path, staged, data)
    elif not is_untouched or (data is None and file.after is not None):
        after = store.repo.objects.blob(file.after) if data is None else data
        if not is_untouched:
            after = _carried(store, file.path, store.repo.objects.blob(file.before), after, live)
        data = after
        _restage(store, file.path, staged, data)
    elif interrupted and live is not None and data is not None and _mode(target) != _mode(staged):
        _restage(store, file.path, staged, data)
    if live is not None and data is not None and data.startswith(live) and is_being_written(target):
        disk.append(target, data[len(live) :])  # a new file would cut that program off
        disk.remove(staged)
        disk.sync([os.path.dirname(target)])
        return
    _put(store, file.path, staged, live, data)


def discard(store: Storage, path: str, staged: str) -> None:
    disk.remove(_spare(store, path))
    disk.remove(staged)


def _put(store: Storage, path: str, staged: str, live: bytes | None, data: bytes | None) -> None:
    """Replace `live` by `data`, then take over what was written to the old file that moment."""
    target = store.worktree.on_disk(path)
    for _ in range(_ROUNDS):
        late = _replace(store, path, None if data is None else staged)
        if late is None or late == live:
            return
        if data and data.endswith(b"\n") and live is not None and late.startswith(live):
            disk.append(target, late[len(live) :])  # ends the race with a busy appender
            return
        current = store.worktree.read(path)
        live, data = current, _carried(store, path, live, late, current or b"")
        _restage(store, path, staged, data)
    disk.remove(staged)
    store.warnings.append(f"Another program keeps rewriting {path}. Run: gitmem verify")


def _replace(store: Storage, path: str, staged: str | None) -> bytes | None:
    """Swap a file in, or delete it. Returns the old file's last content."""
    target = store.worktree.on_disk(path)
    try:
        old = open(target, "rb", buffering=0)  # noqa: SIM115
    except FileNotFoundError:
        old = None
    try:
        if staged:
            os.rename(staged, target)
        else:
            disk.remove(target)
        disk.sync([os.path.dirname(target)])
        if old is None:
            return None
        deadline = time.monotonic() + _WRITER_SECONDS
        while has_writer(old.fileno()):
            if time.monotonic() > deadline:
                store.warnings.append(
                    f"Another program has the old {path} open. It must open the file again, "
                    "or what it writes from now on is lost."
                )
                break
            time.sleep(0.002)
        return old.read()
    finally:
        if old:
            old.close()


def _mode(path: str) -> int:
    return stat.S_IMODE(os.lstat(path).st_mode)


def _both_appended(read: bytes | None, ours: bytes | None, theirs: bytes | None) -> bytes | None:
    """The usual race needs no comparing of lines, which is slow on a long file."""
    if not (read and ours and theirs and read.endswith(b"\n") and theirs.endswith(b"\n")):
        return None
    return theirs + ours[len(read) :] if ours.startswith(read) and theirs.startswith(read) else None


def _carried(
    store: Storage, path: str, before: bytes | None, after: bytes | None, live: bytes | None
) -> bytes | None:
    """`live` with the change from `before` to `after` made in it."""
    from gitmem.note.apply import carry

    if live is None:
        return after
    if is_binary(live) or is_binary(after):
        return live or after  # there are no lines to merge, and history has a copy of ours
    target, source = store.document(live), store.document(after)
    lines = carry(
        store.document(before).lines, source.lines, target.lines, store.layout.form_of(path)
    )
    return None if after is None and not lines else target.rewritten(lines, source)


def _spare(store: Storage, path: str) -> str:
    return store.worktree.staged_path(path, "merged")


def _restage(store: Storage, path: str, staged: str, data: bytes | None) -> None:
    """Replace the staged file in one step."""
    if data is not None:
        disk.sync(store.worktree.stage(path, _spare(store, path), data))
        os.rename(_spare(store, path), staged)
