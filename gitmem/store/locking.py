"""Holding the writer's lock. Whoever takes it first sees an interrupted change through."""

from __future__ import annotations

import os

from gitmem.store import journal
from gitmem.store.transaction import Transaction
from gitmem.system import disk, lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


class Locked:
    """May be nested: only the outermost takes and frees the lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._descriptor: int | None = None

    def __enter__(self) -> object:
        store = self._store
        if store.fault and store.mode != "examining":
            raise store.fault
        if not store.shared.is_locked:
            disk.make_folders(store.state.folder)
            seconds = min(store.settings.lock_seconds, store.longest_wait)
            self._descriptor = lock.acquire(store.state.path("lock"), seconds)
            store.shared.is_locked = True
            try:
                self._finish_interrupted()
            except BaseException:
                self.__exit__()
                raise
        return None

    def _finish_interrupted(self) -> None:
        journal.recover(self._store)
        # Last, since it purges what a change may read.
        if os.path.lexists(self._store.state.path("rewriting")):
            from gitmem.store import switching

            switching.recover(self._store)

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor, self._store.shared.is_locked = None, False


class InTransaction(Locked):
    def __enter__(self) -> Transaction:
        super().__enter__()
        return Transaction(self._store)

    def _finish_interrupted(self) -> None:
        super()._finish_interrupted()
        if os.path.lexists(self._store.state.path("handover")):
            from gitmem.store import handover

            handover.settle(Transaction(self._store))
