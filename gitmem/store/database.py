"""A SQLite file in the cache. Deleted, damaged or unwritable, it is built again."""

from __future__ import annotations

from gitmem.errors import StorageFault
from gitmem.lean import sqlite3
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from gitmem.store.cache import Cache

    T = TypeVar("T")

_BUSY_SECONDS = 120  # another process may be building it from a long history
_MEMORY = ":memory:"


class CachedDatabase:
    def __init__(self, cache: Cache, file_name: str, title: str, hint: str) -> None:
        """`title` and `hint` word the error for when even memory does not help."""
        self._title, self._hint = title, hint
        try:
            self._connect(cache.path(file_name))
        except (OSError, sqlite3.Error):
            self._connect(_MEMORY)

    def _connect(self, path: str) -> None:
        self._path = path
        self.connection = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)

    def close(self) -> None:
        self.connection.close()

    def run(self, work: Callable[[], T], fill: Callable[[], object] | None = None) -> T:
        """Do the work. If the database fails, do it again on an empty one, after `fill`.

        A damaged file is replaced. On a full or read-only disk, memory has to do.
        """
        try:
            return work()
        except sqlite3.DatabaseError as error:
            cause: Exception = error
        for path in (self._path, _MEMORY):
            self.close()
            try:
                if path != _MEMORY:
                    disk.remove(f"{path}-journal")
                    disk.remove(path)
                self._connect(path)
                if fill:
                    fill()
                return work()
            except (OSError, sqlite3.DatabaseError) as error:
                cause = error
        raise StorageFault("index", f"{self._title} could not be built: {cause}.", self._hint)
