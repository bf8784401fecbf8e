"""`tick`: count a message, and make a checkpoint when one is due."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.features.sessions.gates import Checkpointed, closed_gate, count_messages
from gitmem.store.workspace import Store


def tick(store: Store) -> Checkpointed:
    """A pause or an open breaker is no error here, since this runs on every message."""
    messages = count_messages(store, 1)
    if closed := closed_gate(store, store.scope.require_session(), messages):
        return Checkpointed(messages=messages, skipped=closed)
    from gitmem.features.sessions.checkpoint import Additions, write_checkpoint

    try:
        return write_checkpoint(store, Additions(), "sparse").replace(messages=messages)
    except Refused as refusal:
        if refusal.code in ("paused", "breaker-open"):
            return Checkpointed(messages=messages, skipped=refusal.message)
        raise
