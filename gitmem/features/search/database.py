"""What the two indexes share: one writer at a time, and readers who never wait for it."""

from __future__ import annotations

import os
import sqlite3

from gitmem.errors import StorageFault
from gitmem.features.search.words import searchable
from gitmem.store.database import CachedDatabase
from gitmem.system import lock, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from gitmem.store.workspace import Store

    T = TypeVar("T")

_WRITER_SECONDS = 600.0
_BUILDER = "gitmem.features.search.building"


class OverBudget(Exception):
    """There is more to index than this caller can wait for."""


class Budget:
    """How much text a caller lets an index take in before it answers. None is no limit."""

    def __init__(self, size: int | None) -> None:
        self.remaining = size

    def spend(self, size: int) -> None:
        if self.remaining is not None:
            self.remaining -= size
            if self.remaining < 0:
                raise OverBudget


def prepared(database: sqlite3.Connection) -> sqlite3.Connection:
    database.create_function("searchable", 1, searchable, deterministic=True)
    database.execute("PRAGMA synchronous = OFF")  # a damaged index is built again
    database.execute("PRAGMA secure_delete = ON")  # what is dropped may have been erased
    database.execute("PRAGMA temp_store = MEMORY")
    database.execute("PRAGMA cache_spill = OFF")  # a spill would lock readers out until the commit
    return database


def use_index(store: Store, name: str, work: Callable[[sqlite3.Connection], T]) -> T:
    hint = "Search needs a Python whose SQLite has FTS5."
    cached = CachedDatabase(store.cache, f"{name}.sqlite", "The search index", hint)
    try:
        return cached.run(lambda: work(prepared(cached.connection)))
    finally:
        cached.close()


def update(
    store: Store, name: str, database: sqlite3.Connection, budget: Budget, work: Callable[[], None]
) -> bool:
    """Do the work as the index's one writer. False: it is left to another process."""
    held = None
    try:
        patience = _WRITER_SECONDS if budget.remaining is None else 0
        held = lock.acquire(store.cache.path(f"{name}.lock"), patience)
    except StorageFault:
        return False
    except OSError:
        pass  # nothing can be written there, so this index is in memory and ours alone
    try:
        work()
        return True
    except OverBudget:
        pass
    finally:
        database.rollback()
        if held is not None:
            os.close(held)
    if held is not None:
        caller = store.scope.session or "", store.caller.transcript or ""
        reach = "all" if store.scope.all_sessions else "own"
        process.start_detached(_BUILDER, store.root, name, reach, *caller)
    return False
