"""A turn never waits for a long history to be read. That is left to another process."""

from __future__ import annotations

from gitmem.errors import StillIndexing
from gitmem.system import lock, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.storage import Storage

MOST_CHANGES = 2000  # that a turn reads itself, in about a second
LOCK = "indexing.lock"  # a state file, which the builder holds
_BUILDER = "gitmem.history.ledger.building"


def still_indexing(store: Storage) -> StillIndexing:
    store.shared.is_indexing = True
    return StillIndexing("indexing", "History is still being indexed.", "Try again in a minute.")


def refuse_while_building(store: Storage) -> None:
    if store.shared.is_indexing or lock.is_held(store.state.path(LOCK)):
        raise still_indexing(store)


def refuse_too_many(store: Storage, changes: int) -> None:
    if changes > MOST_CHANGES:
        process.start_detached(_BUILDER, store.root)
        raise still_indexing(store)
