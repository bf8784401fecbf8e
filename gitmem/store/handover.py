"""A change that waits for someone else to write its files.

OpenClaw trusts some files only while its own tools write them. A change to such a file is
kept here as pending, and committed as that change once its content has arrived. Until then,
none of its other files is touched either.
"""

from __future__ import annotations

from gitmem.errors import BadInput, Refused
from gitmem.git.commits import Draft
from gitmem.git.objects import blob_id
from gitmem.text.document import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store

STATE = "handover"
_ANY_BYTES = "latin-1"  # how bytes are kept in JSON
_KEYS = {"id", "draft", "handed", "others"}


def begin(change: Transaction, draft: Draft, handed: Collection[str]) -> str:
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
            pending["handed"][path] = [before, _likeness(data and store.secrets.mask(data))]
        else:
            after = None if data is None else store.secrets.mask(data).decode(_ANY_BYTES)
            pending["others"][path] = [before, after]
    store.state.write(STATE, json.dumps(pending))
    return f"{draft.kind}/{change.id}"


def cancel(store: Store) -> None:
    store.state.write(STATE, None)


def waiting_for(store: Store) -> list[str]:
    """The files that a pending change waits for."""
    return list(_pending(store).get("handed", ()))


def _pending(store: Store) -> dict[str, Any]:
    """A damaged record counts as none: it must not stand in the way of every write."""
    if not (text := store.state.read(STATE)):
        return {}
    import json

    try:
        pending = json.loads(text)
    except ValueError:
        return {}
    return pending if isinstance(pending, dict) and pending.keys() == _KEYS else {}


def _likeness(data: bytes | None) -> str | None:
    """A model that copies a file out often changes its line ends and its last line break."""
    return blob_id(None if data is None else data.replace(b"\r\n", b"\n").rstrip(b"\n"))


def settle(change: Transaction) -> None:
    """Commit the pending change if its content is there; drop it if the files moved on."""
    store = change.store
    pending = _pending(store)
    try:
        # The tag is there when a kill came between the commit and the end of this function.
        if pending and not store.repo.refs.read(
            f"refs/tags/{pending['draft']['kind']}/{pending['id']}"
        ):
            if not _have_arrived(change, pending["handed"]):
                return
            for path, (before, after) in pending["others"].items():
                _write_other(change, path, before, after)
            change.id = pending["id"]
            change.commit(Draft(**pending["draft"]), outside=pending["handed"])
    except (Refused, BadInput, PermissionError) as error:
        cause = f"{error.filename} is read-only." if isinstance(error, OSError) else error.message
        store.warnings.append(f"A handed-over change was dropped: {cause} Run its command again.")
    cancel(store)


def _have_arrived(change: Transaction, handed: dict[str, list[str | None]]) -> bool:
    have_arrived = True
    for path, (before, after) in handed.items():
        live = change.read(path).masked
        if blob_id(live) == before:
            have_arrived = False
        elif _likeness(live) != after:
            raise Refused("handover", f"{path} was written with other content.", "")
    return have_arrived


def _write_other(change: Transaction, path: str, before: str | None, after: str | None) -> None:
    """The very bytes if the file has stood still; else the same change, made by lines."""
    from gitmem.text.lines.weave import carry

    live = change.read(path)
    data = None if after is None else after.encode(_ANY_BYTES)
    if live.masked == live.data and blob_id(live.data) == before:
        change.write(path, data)
        return
    old = Document(change.store.repo.objects.read(before) if before else None)
    lines = carry(old.lines, Document(data).lines, live.lines)
    if lines or data is not None:
        change.write_lines(path, lines)
    else:
        change.write(path, None)
