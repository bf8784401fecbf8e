"""A write that the guard refused: having it wait in the inbox, and making it once it is kept."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.inbox.items import HELD, id_of
from gitmem.git.objects import blob_id
from gitmem.history.pending import edited_file, edits_between, held_trailers, held_writes
from gitmem.store import settings
from gitmem.store.layout import MAX_FILE_BYTES, MAX_FILE_SIZE
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.plain import raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.pending import PendingFile
    from gitmem.store.workspace import Store, Transaction


def hold(
    store: Store,
    path: str,
    content: str | bytes | None,
    trailers: Iterable[tuple[str, str | None]] = (),
) -> str | None:
    """Keep what a write would have made of a file, and return its item's ID.

    A `content` of None deletes the file. None comes back if no line would change.
    """
    data = content.encode(errors="replace") if isinstance(content, str) else content
    if data and len(data) > MAX_FILE_BYTES:
        problem = f"This write would make {path} larger than {MAX_FILE_SIZE}, so it is not held."
        raise BadInput("too-large", problem, "Write less.")
    with store.transaction() as change:
        edits = edits_between(change.read(path).lines, store.document(data).lines)
        file = edited_file(path, edits, deletes=data is None)
        if not (file.added or file.removed):
            return None
        item_id = id_of_write(file)
        if all(id_of_write(write.files[0]) != item_id for write in held_writes(store)):
            change.record_edits([path])
            draft = store.draft("proposal", f"a write to {path}", *held_trailers(file, trailers))
            change.commit(draft, allow_empty=True)
    return item_id


def id_of_write(file: PendingFile) -> str:
    """The same whenever the same write is tried."""
    unreadable = [] if file.added or file.removed else [blob_id(file.content) or ""]
    return id_of([file.path, HELD, *file.removed, "", *file.added, *unreadable])


def apply_write(change: Transaction, write: PendingFile) -> None:
    """In the file as it is by now."""
    from gitmem.note.apply import carry
    from gitmem.note.forms import is_prose

    store, live = change.store, change.read(write.path)
    before, after = write.versions(store.repo.objects)
    is_same = blob_id(live.data) == write.base and write.path != CONFIG_PATH
    if write.content is not None and (is_same or not (write.added or write.removed)):
        change.write(write.path, write.content, executable=write.is_executable)
        return
    lines = carry(before, after, live.lines, store.layout.form_of(write.path))
    if write.deletes and not (is_prose(write.path) and any(map(str.strip, lines))):
        change.write(write.path, None)
        return
    if write.path == CONFIG_PATH:  # settings that do not open would stop every command
        settings.load(raw("\n".join(lines)))
    change.write_lines(write.path, lines)
