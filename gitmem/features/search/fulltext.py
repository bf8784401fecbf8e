"""Every line that memory ever held, in SQLite's FTS5. A cache that catches up by itself."""

from __future__ import annotations

import re
import sqlite3
import unicodedata

from gitmem.history import queries
from gitmem.record import Record
from gitmem.store.database import CachedDatabase
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.document import read_lines
from gitmem.text.formats.keys import key_of
from gitmem.text.plain import from_raw, raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.store.workspace import Store

_FILE_NAME = "search-1.sqlite"
_SHARED, _NOBODYS = "", "\n"  # owners that no session key can equal
_SCHEMA = (
    "CREATE TABLE state (seq INTEGER, oid TEXT, layout TEXT)",
    "CREATE TABLE lines (id INTEGER PRIMARY KEY, path BLOB, owner TEXT, text TEXT,"
    " present INTEGER, came INTEGER, went INTEGER, UNIQUE (path, owner, text))",
    "CREATE VIRTUAL TABLE words USING fts5 (body, content = '',"
    " tokenize = 'porter unicode61 remove_diacritics 2')",
)
# These scripts put no space between words, so each character is indexed as one.
_UNSPACED = r"([\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af])"


class Match(Record):
    path: str
    text: str
    present: bool
    came: int | None  # None while the edit is not recorded
    went: int | None


def _searchable(text: str) -> str:
    if "<!--" in text:
        text = re.sub(r"<!-- (?:id|cursor|session-key):[^>]*>", "", text)
    if text.isascii():
        return "" if text.startswith("_last_updated:") else text
    return re.sub(_UNSPACED, r" \1 ", unicodedata.normalize("NFKC", text).casefold())


def as_query(words: str) -> str:
    """Each word as a quoted phrase, so that nothing a user types is FTS5 syntax."""
    phrases = (_searchable(word).replace('"', " ").replace("\0", " ") for word in words.split())
    return " ".join(f'"{phrase}"' for phrase in phrases if any(map(str.isalnum, phrase)))


def find(
    store: Store, query: str, live: Mapping[str, bytes | None], history: bool, limit: int
) -> tuple[list[Match], int, int]:
    """The best matches, how many the caller may see in all, and how many are hidden.

    `live` holds the unrecorded edits, which are searched but never kept.
    """
    hint = "Search needs a Python whose SQLite has FTS5."
    cached = CachedDatabase(store.cache, _FILE_NAME, "The search index", hint)
    try:
        return cached.run(
            lambda: _FullText(store, cached.connection).find(query, live, history, limit)
        )
    finally:
        cached.close()


class _FullText:
    def __init__(self, store: Store, database: sqlite3.Connection) -> None:
        self._store, self._database = store, database

    def find(
        self, query: str, live: Mapping[str, bytes | None], history: bool, limit: int
    ) -> tuple[list[Match], int, int]:
        run, scope = self._database.execute, self._store.scope
        self._catch_up()
        run("BEGIN IMMEDIATE" if live else "BEGIN")
        for path, data in live.items():
            self._set_present(path, data)
        matching = (
            "FROM words JOIN lines ON lines.id = words.rowid"
            " WHERE words MATCH :query AND (:history OR present)"
        )
        visible = "(:all OR owner IN ('', coalesce(:session, '')))"
        values = {
            "query": query,
            "history": history,
            "all": scope.all_sessions,
            "session": scope.session,
        }
        total, seen = run(f"SELECT count(*), total({visible}) {matching}", values).fetchone()
        rows = run(
            f"SELECT path, text, present, came, went {matching} AND {visible}"
            f" ORDER BY present DESC, rank, came DESC LIMIT {min(limit or total, total)}",
            values,
        ).fetchall()
        run("ROLLBACK")
        matches = [
            Match(
                path=from_raw(p),
                text=text,
                present=bool(present),
                came=came,
                went=went,
            )
            for p, text, present, came, went in rows
        ]
        return matches, int(seen), total - int(seen)

    def _indexed_seq(self) -> int | None:
        """How far the index has come; None if it is of another history or layout."""
        run = self._database.execute
        if not run("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone():
            return None
        seq, oid, layout = run("SELECT * FROM state").fetchone()
        is_ours = queries.newest(self._store, seq=seq, commit=oid) is not None
        return seq if is_ours and layout == repr(self._store.layout.private_folders) else None

    def _catch_up(self) -> None:
        run = self._database.execute
        newest = queries.newest(self._store)
        if newest is None or self._indexed_seq() == newest.seq:
            return
        run("BEGIN IMMEDIATE")
        since = self._indexed_seq()
        if since is None:
            for table in ("state", "lines", "words"):
                run(f"DROP TABLE IF EXISTS {table}")
            for statement in _SCHEMA:
                run(statement)
        paths = list(queries.last_changed(self._store, since or 0))
        for number, path in enumerate(paths, 1):
            self._replay(path, since or 0, newest.seq)
            if len(paths) > 200:
                self._store.report("Indexing text", number, len(paths))
        run("DELETE FROM state")
        layout = repr(self._store.layout.private_folders)
        run("INSERT INTO state VALUES (?, ?, ?)", (newest.seq, newest.commit, layout))
        run("COMMIT")

    def _replay(self, path: str, since: int, until: int) -> None:
        blob = data = None
        lines: set[str] = set()
        for old, new, moment in queries.versions_of(self._store, path, since, until):
            if old != blob:
                data = self._store.repo.objects.blob(old)
                lines = set(read_lines(data))
            before, old_owner = lines, self._owner(path, data)
            blob, data = new, self._store.repo.objects.blob(new)
            lines, owner = set(read_lines(data)), self._owner(path, data)
            kept = before & lines if owner == old_owner else set()
            for text in lines - kept:
                self._add(path, owner, text, moment)
            self._database.executemany(
                "UPDATE lines SET went = ? WHERE path = ? AND owner = ? AND text = ?",
                [(moment, raw(path), old_owner, text) for text in before - kept],
            )
        self._set_present(path, data)  # a merge comes after both its sides, so this is the last

    def _owner(self, path: str, data: bytes | None) -> str:
        return key_of(data) or (_NOBODYS if self._store.layout.is_private(path) else _SHARED)

    def _add(self, path: str, owner: str, text: str, moment: int | None) -> None:
        body = _searchable(text)
        if path != CONFIG_PATH and any(map(str.isalnum, body)):
            insert = "INSERT OR IGNORE INTO lines VALUES (NULL, ?, ?, ?, 1, ?, NULL)"
            cursor = self._database.execute(insert, (raw(path), owner, text, moment))
            if cursor.rowcount:
                insert = "INSERT INTO words (rowid, body) VALUES (?, ?)"
                self._database.execute(insert, (cursor.lastrowid, body))

    def _set_present(self, path: str, data: bytes | None) -> None:
        owner = self._owner(path, data)
        now = {(owner, text) for text in read_lines(data)}
        query = "SELECT id, owner, text, present FROM lines WHERE path = ?"
        for row, held_by, text, present in self._database.execute(query, (raw(path),)).fetchall():
            is_present = (held_by, text) in now
            now.discard((held_by, text))
            if is_present != present:
                update = (
                    "UPDATE lines SET present = ?1, went = CASE WHEN ?1 THEN NULL ELSE went END"
                )
                self._database.execute(f"{update} WHERE id = ?2", (is_present, row))
        for _, text in sorted(now):
            self._add(path, owner, text, None)
