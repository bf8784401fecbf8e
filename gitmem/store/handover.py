"""A change that waits for someone else to write its files.

OpenClaw trusts some files only while its own tools write them. A change to such a file is
kept here as pending, and committed as that change once its content has arrived. Until then,
none of its other files is touched either.
"""

from __future__ import annotations

from gitmem.errors import BadInput, Refused
from gitmem.git.commits import Draft
from gitmem.git.objects import blob_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from gitmem.store.pending import Pending, PendingFile
    from gitmem.store.storage import Storage
    from gitmem.store.transaction import BaseTransaction

STATE = "handover"
_ANY_BYTES = "latin-1"  # how bytes are kept in JSON


def begin(change: BaseTransaction, draft: Draft, handed: Collection[str]) -> str:
    """Keep the transaction's writes as pending, and return the tag that they will get."""
    import json

    store = change.store
    if earlier := waiting_for(store):
        store.warnings.append(f"This replaces an earlier hand-over of {', '.join(earlier)}.")
    change.record_edits(change.writes)
    pending: dict[str, Any] = {"id": change.id, "draft": vars(draft), "handed": {}, "others": {}}
    for path, data in change.writes.items():
        before = blob_id(change.read(path).masked)
        if path in handed:
            store.note_replaced(path, change.read(path), None, None, draft.kind)
            pending["handed"][path] = [before, _likeness(data and store.secrets.mask(data))]
        else:
            after = None if data is None else store.secrets.mask(data).decode(_ANY_BYTES)
            pending["others"][path] = [before, after]
    store.state.write(STATE, json.dumps(pending))
    return f"{draft.kind}/{change.id}"


def cancel(store: Storage) -> None:
    store.state.write(STATE, None)


def waiting_for(store: Storage) -> list[str]:
    """The files that a pending change waits for."""
    pending = read(store)
    return [file.path for file in pending.files if file.awaited] if pending else []


def read(store: Storage) -> Pending | None:
    """A damaged record counts as none: it must not stand in the way of every write."""
    if not (text := store.state.read(STATE)):
        return None
    import json

    from gitmem.store.pending import HANDOVER, Pending, PendingFile

    try:
        record = json.loads(text)
        draft = Draft(**record["draft"])
        files = [
            PendingFile(path=path, base=base, awaited=likeness)
            for path, (base, likeness) in record["handed"].items()
        ]
        for path, (base, after) in record["others"].items():
            content = None if after is None else after.encode(_ANY_BYTES)
            files.append(PendingFile(path=path, base=base, content=content, deletes=after is None))
        return Pending(
            kind=HANDOVER, id=record["id"], session=draft.session, files=files, draft=draft
        )
    except (ValueError, TypeError, KeyError, AttributeError):
        return None


def _likeness(data: bytes | None) -> str | None:
    """A model that copies a file out often changes its line ends and its last line break."""
    return blob_id(None if data is None else data.replace(b"\r\n", b"\n").rstrip(b"\n"))


def settle(change: BaseTransaction) -> None:
    """Commit the pending change if its content is there; drop it if the files moved on."""
    store = change.store
    pending = read(store)
    try:
        if pending and not _commit_if_arrived(change, pending):
            return
    except (Refused, BadInput, PermissionError) as error:
        cause = f"{error.filename} is read-only." if isinstance(error, OSError) else error.message
        store.warnings.append(f"A handed-over change was dropped: {cause} Run its command again.")
    cancel(store)


def _commit_if_arrived(change: BaseTransaction, pending: Pending) -> bool:
    """Whether it is committed now."""
    assert pending.id and pending.draft
    # The tag is there when a kill came between the commit and the end of `settle`.
    if change.store.repo.refs.read(f"refs/tags/{pending.draft.kind}/{pending.id}"):
        return True
    handed = [file for file in pending.files if file.awaited]
    missing = [file for file in handed if not _has_arrived(change, file)]
    if missing:
        return False
    for file in pending.files:
        if not file.awaited:
            _write_other(change, file)
    change.id = pending.id
    change.commit(pending.draft, outside=[file.path for file in handed])
    return True


def _has_arrived(change: BaseTransaction, file: PendingFile) -> bool:
    live = change.read(file.path).masked
    if blob_id(live) == file.base:
        return False
    if _likeness(live) != file.awaited:
        raise Refused("handover", f"{file.path} was written with other content.", "")
    return True


def _write_other(change: BaseTransaction, file: PendingFile) -> None:
    """The very bytes if the file has stood still; else the same change, made by lines."""
    from gitmem.note.apply import carry

    live = change.read(file.path)
    if live.masked == live.data and blob_id(live.data) == file.base:
        change.write(file.path, file.content)
        return
    form = change.store.layout.form_of(file.path)
    lines = carry(*file.versions(change.store.repo.objects), live.lines, form)
    if lines or not file.deletes:
        change.write_lines(file.path, lines)
    else:
        change.write(file.path, None)
