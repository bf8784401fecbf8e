"""A SQLite file in the cache. Deleted, damaged or unwritable, it is built again."""

from __future__ import annotations

import sqlite3

from gitmem.errors import StorageFault
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from gitmem.store.cache import Cache

    T = TypeVar("T")

_BUSY_SECONDS = 120  # another process may be building it from a long history
_BUSY_SECONDS_OF_A_TURN = 1.5
_MEMORY = ":memory:"


class CachedDatabase:
    def __init__(
        self,
        cache: Cache,
        file_name: str,
        title: str,
        hint: str,
        when_busy: Callable[[], Exception] | None = None,
    ) -> None:
        """`title` and `hint` word the error for when even memory does not help.

        With `when_busy`, that error is raised in place of a long wait for another writer.
        """
        self._title, self._hint, self._when_busy = title, hint, when_busy
        try:
            self._connect(cache.path(file_name))
        except (OSError, sqlite3.Error):
            self._connect(_MEMORY)

    def _connect(self, path: str) -> None:
        self._path = path
        seconds = _BUSY_SECONDS_OF_A_TURN if self._when_busy else _BUSY_SECONDS
        self.connection = sqlite3.connect(path, timeout=seconds, isolation_level=None)

    @property
    def is_on_disk(self) -> bool:
        return self._path != _MEMORY

    def close(self) -> None:
        self.connection.close()

    def run(self, work: Callable[[], T], fill: Callable[[], object] | None = None) -> T:
        """Do the work. If the database fails, do it again on an empty one, after `fill`.

        A damaged file is replaced. On a full or read-only disk, memory has to do.
        """
        try:
            return work()
        except sqlite3.DatabaseError as error:
            if self._when_busy and getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                raise self._when_busy() from None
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
