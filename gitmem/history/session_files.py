"""Finding a session's file from its key. Two keys may give one name, so a path proves nothing."""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.formats.keys import file_stem, key_line, key_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.store.layout import Layout
    from gitmem.store.workspace import Store, Transaction
    from gitmem.text.document import Document


class SessionFile(Record):
    """What a file is, whatever its name: one session's notes, or its checkpoint."""

    key: str
    is_checkpoint: bool

    def folder(self, layout: Layout) -> str:
        return layout.checkpoints if self.is_checkpoint else layout.sessions


def identify(layout: Layout, path: str, version: bytes | None) -> SessionFile | None:
    """Whose file these bytes were, at `path`. None for any other file."""
    is_checkpoint = layout.is_checkpoint(path)
    key = key_of(version) if is_checkpoint or layout.is_session_file(path) else None
    return SessionFile(key=key, is_checkpoint=is_checkpoint) if key else None


def file_of(
    store: Store,
    key: str,
    folder: str,
    pending: Mapping[str, bytes | None] | None = None,
    former: str | None = None,
) -> str:
    """The session's file in `folder`, or a free name for one.

    `pending` holds the writes of a change under way. `former` is a name that the file once had.
    """
    pending = pending or {}
    paths = [path for path in store.worktree.files_of(key, folder) if path not in pending]
    paths += [
        path
        for path, data in pending.items()
        if f"{path.rpartition('/')[0]}/" == folder and key_of(data) == key
    ]
    if paths:
        return former if former in paths else paths[0]
    start = folder + file_stem(key)
    is_findable = former is not None and former.startswith((f"{start}.", f"{start}--"))
    if former and is_findable and _is_still_its_name(store, key, former, pending):
        return former
    number = 1
    while True:
        path = f"{start}{f'--{number}' if number > 1 else ''}.md"
        if _is_free(store, key, path, pending):
            return path
        number += 1


def _is_free(store: Store, key: str, path: str, pending: Mapping[str, bytes | None]) -> bool:
    if path in pending:
        return pending[path] is None
    if store.worktree.exists(path):
        return False
    # A file that was deleted by accident keeps its name, so that it can come back.
    item = store.repo.recorded(path)
    return item is None or key_of(store.repo.objects.read(item[1])) == key


def _is_still_its_name(
    store: Store, key: str, path: str, pending: Mapping[str, bytes | None]
) -> bool:
    """A file that has lost its key line belongs to the session that had it last."""
    if path in pending or not store.worktree.exists(path):
        return _is_free(store, key, path, pending)
    if store.worktree.key_of(path):
        return False
    from gitmem.history import queries

    blobs = (step.new for step in reversed(queries.steps(store, path)))
    return next(filter(None, (key_of(store.repo.objects.blob(b)) for b in blobs)), None) == key


def home_of(
    change: Transaction,
    path: str,
    version: bytes | None,
    planned: Mapping[str, bytes] | None = None,
) -> str:
    """Where text from `version`, which once stood at `path`, belongs now.

    For a shared file that is `path`. A session's file may have been deleted, renamed or relocated
    since, and another session may have its name. `planned` holds files that `change` will write.
    """
    store = change.store
    file = identify(store.layout, path, version)
    if file is None:
        return path
    folder = file.folder(store.layout)
    pending = {**change.writes, **(planned or {})}
    return file_of(store, file.key, folder, pending, folder + path.rpartition("/")[2])


def with_key_line(lines: list[str], source: Document) -> list[str]:
    """The lines under the key line of `source`, once and first. Without it nobody reads them."""
    key = key_of(source.data)
    if key is None:
        return lines
    keyed = [line for line in lines if key_of(line.encode(errors="replace")) == key]
    return [*(keyed[:1] or [key_line(key)]), *(line for line in lines if line not in keyed)]


def move_all(change: Transaction, old: str, new: str) -> int:
    """Move every file from one sessions folder to another. Returns how many there were."""
    from gitmem.store.scan import scan

    store = change.store
    paths = sorted(path for path in {*scan(store).files, *change.writes} if path.startswith(old))
    contents = {path: change.writes.get(path, change.read(path).data) for path in paths}
    for path, data in contents.items():
        stem, dot, extension = (new + path.removeprefix(old)).rpartition(".")
        target, number = stem + dot + extension, 1
        while store.worktree.exists(target) or target in change.writes:
            number += 1
            target = f"{stem}--{number}{dot}{extension}"
        change.write(target, data)
        change.write(path, None)
    return sum(data is not None for data in contents.values())
