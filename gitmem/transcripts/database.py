"""A host's SQLite store, opened read-only beside the program that is writing it."""

from __future__ import annotations

import os
import sqlite3

from gitmem.transcripts import lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.transcripts.branch import Warn

BUSY_SECONDS = 1.0


class ReadOnlyDatabase:
    """Queries that never raise: a table that is not there is empty, a fault is a warning."""

    def __init__(self, path: str, warn: Warn) -> None:
        self.path = path
        self.warn = warn
        self.failed = False
        self.connection: sqlite3.Connection | None = None
        quoted = os.path.abspath(path).replace("%", "%25").replace("?", "%3f").replace("#", "%23")
        try:
            # Never `immutable`: that hides whatever is still in the write-ahead log.
            self.connection = sqlite3.connect(
                f"file://{quoted}?mode=ro", uri=True, timeout=BUSY_SECONDS, check_same_thread=False
            )
            self.connection.text_factory = lambda data: data.decode(errors="replace")
            self.connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, lines.MAX_LINE_BYTES)
        except sqlite3.Error as error:
            self.fault(error)

    def __del__(self) -> None:
        if self.connection:
            self.connection.close()

    def fault(self, error: sqlite3.Error) -> None:
        self.failed = True
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            self.warn(f"{self.path} is busy, so messages may be missing; try again in a moment.")
        else:
            # The error's own text can quote a row.
            cause = getattr(error, "sqlite_errorname", type(error).__name__)
            self.warn(f"{self.path} cannot be read in full ({cause}); messages may be missing.")

    def select(self, query: str, *values: object) -> list[Any]:
        if self.connection is None or self.failed:
            return []
        try:
            return self.connection.execute(query, values).fetchall()
        except UnicodeEncodeError:
            return []  # no stored key is invalid text
        except sqlite3.Error as error:
            if not str(error).startswith("no such "):
                self.fault(error)
            return []

    def first(self, query: str, *values: object) -> Any:
        found = self.select(query + " LIMIT 1", *values)
        return found[0] if found else None

    def columns_of(self, table: str) -> set[str]:
        return {column[1] for column in self.select(f"PRAGMA table_info({table})")}
