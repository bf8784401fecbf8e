"""Holding the writer's lock. Whoever takes it first sees an interrupted change through."""

from __future__ import annotations

import os

from gitmem.errors import StorageFault
from gitmem.store import journal
from gitmem.store.transaction import BaseTransaction
from gitmem.system import disk, lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.storage import Storage
    from gitmem.store.transaction import InspectEdits


class Locked:
    """May be nested: only the outermost takes and frees the lock."""

    def __init__(self, store: Storage, seconds: float) -> None:
        self._store, self._seconds = store, seconds
        self._descriptors: list[int] = []

    def __enter__(self) -> object:
        store, seconds = self._store, self._seconds
        if not store.shared.is_locked:
            disk.make_folders(store.state.folder)
            self._descriptors = [lock.acquire(store.state.path("lock"), seconds)]
            store.shared.is_locked = True
            try:
                self._take_hosts_locks(seconds)
                self._finish_interrupted()
            except BaseException:
                self.__exit__()
                raise
        return None

    def _take_hosts_locks(self, seconds: float) -> None:
        for path in map(self._store.worktree.on_disk, self._store.layout.lock_files):
            if os.path.isdir(os.path.dirname(path)):
                try:
                    self._descriptors.append(lock.acquire(path, seconds))
                except StorageFault:
                    problem = f"The agent's host has held {path} for over {seconds:g} s."
                    raise StorageFault("busy", problem, "Nothing was written. Try again.") from None

    def _finish_interrupted(self) -> None:
        journal.recover(self._store)
        # Last, since it purges what a change may read.
        if os.path.lexists(self._store.state.path("rewriting")):
            from gitmem.store import switching

            switching.recover(self._store)

    def __exit__(self, *_: object) -> None:
        if self._descriptors:
            self._store.shared.is_locked = False
        while self._descriptors:
            os.close(self._descriptors.pop())


class InTransaction(Locked):
    def __init__(self, store: Storage, seconds: float, inspect_edits: InspectEdits) -> None:
        super().__init__(store, seconds)
        self._inspect_edits = inspect_edits

    def __enter__(self) -> BaseTransaction:
        super().__enter__()
        return BaseTransaction(self._store, self._inspect_edits)

    def _finish_interrupted(self) -> None:
        super()._finish_interrupted()
        if os.path.lexists(self._store.state.path("handover")):
            from gitmem.store import handover

            handover.settle(BaseTransaction(self._store, self._inspect_edits))
