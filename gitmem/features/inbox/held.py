"""Keeping a write that the guard refused, so that it waits in the inbox."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.inbox.items import HELD, id_of
from gitmem.history.pending import edited_file, held_trailers, held_writes
from gitmem.store.layout import MAX_FILE_BYTES
from gitmem.store.pending import Edit
from gitmem.text.matching import GONE, match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.pending import PendingFile
    from gitmem.store.workspace import Store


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
        problem = f"This write would make {path} larger than 2 MiB, so it is not held."
        raise BadInput("too-large", problem, "Write less.")
    with store.transaction() as change:
        written = store.document(data)
        edits = _edits_between(change.read(path).lines, written.lines)
        file = edited_file(path, edits, deletes=data is None)
        if not (file.added or file.removed):
            return None
        item_id = id_of_write(file)
        if all(id_of_write(write.files[0]) != item_id for write in held_writes(store)):
            store.masked_values.note(path, written, held=item_id)
            change.record_edits([path])
            draft = store.draft("proposal", f"a write to {path}", *held_trailers(file, trailers))
            change.commit(draft, allow_empty=True)
    return item_id


def id_of_write(file: PendingFile) -> str:
    """The same whenever the same write is tried."""
    return id_of([file.path, HELD, *file.removed, "", *file.added])


def _edits_between(before: list[str], after: list[str]) -> list[Edit]:
    edits: list[Edit] = []
    position = 0
    for index, place in [*enumerate(match(before, after)), (len(before), len(after))]:
        if place == GONE:
            edits.append(Edit(number=index + 1, sign="-", text=before[index]))
        else:
            edits += [Edit(number=index + 1, sign="+", text=line) for line in after[position:place]]
            position = place + 1
    return edits
