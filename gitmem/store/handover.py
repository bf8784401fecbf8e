"""A change that waits for someone else to write its files.

OpenClaw trusts some files only while its own tools write them. A change to such a file is
kept here as pending, and committed as that change once exactly those bytes have arrived.
"""

from __future__ import annotations

import json

from gitmem.store.commits import Draft
from gitmem.store.objects import blob_id
from gitmem.text.weave import carry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store

STATE = "handover"


def begin(change: Transaction, draft: Draft, handed: Collection[str]) -> None:
    """Keep the transaction's writes as pending, in place of any earlier hand-over."""
    store = change.store
    change.record_edits(change.writes)
    pending = {
        "draft": draft.as_dict(),
        "handed": {
            path: [blob_id(change.read(path).masked), blob_id(store.mask(data or b""))]
            for path, data in change.writes.items()
            if path in handed
        },
        "others": {
            path: [change.read(path).lines, None if data is None else store.document(data).lines]
            for path, data in change.writes.items()
            if path not in handed
        },
    }
    store.write_state(STATE, json.dumps(pending))


def waiting_for(store: Store) -> list[str]:
    """The files that a pending change waits for."""
    return list(json.loads(store.read_state(STATE) or "{}").get("handed", ()))


def settle(change: Transaction) -> None:
    """Commit the pending change if its bytes are there; drop it if the files moved on."""
    from gitmem.store.worktree import Untracked

    store = change.store
    pending = json.loads(store.read_state(STATE) or "{}")
    try:
        live = {path: blob_id(change.read(path).masked) for path in pending["handed"]}
        is_current = all(
            (store.recorded(path) or (None, None))[1] == before and live[path] in (before, after)
            for path, (before, after) in pending["handed"].items()
        )
        if is_current:
            if any(live[path] != after for path, (_, after) in pending["handed"].items()):
                return
            for path, (before, after) in pending["others"].items():
                lines = carry(before, after or [], change.read(path).lines)
                if lines or after is not None:
                    change.write_lines(path, lines)
                else:
                    change.write(path, None)
            change.commit(Draft(**pending["draft"]), outside=live)
    except Untracked:
        pass
    store.write_state(STATE, None)
