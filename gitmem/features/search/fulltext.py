"""Every line that memory ever held, in SQLite's FTS5. A cache that catches up by itself."""

from __future__ import annotations

import re
import sqlite3
import unicodedata

from gitmem.errors import StorageFault
from gitmem.record import Record
from gitmem.store.index import raw
from gitmem.store.settings import CONFIG_PATH
from gitmem.system import disk
from gitmem.text.document import read_lines
from gitmem.text.formats.keys import key_of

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
    for in_memory in (False, False, True):  # a damaged file is replaced; a full disk, done without
        try:
            path = ":memory:" if in_memory else store.cache.path(_FILE_NAME)
            database = sqlite3.connect(path, timeout=120, isolation_level=None)
        except (OSError, sqlite3.Error) as error:
            cause = error
            continue
        try:
            return _FullText(store, database).find(query, live, history, limit)
        except sqlite3.DatabaseError as error:
            cause = error
            if not in_memory:
                disk.remove(f"{path}-journal")
                disk.remove(path)
        finally:
            database.close()
    hint = "Search needs a Python whose SQLite has FTS5."
    raise StorageFault("index", f"The search index could not be built: {cause}.", hint)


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
                path=p.decode("utf-8", "surrogateescape"),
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
        is_ours = self._store.index.newest("seq = ? AND oid = ?", seq, oid) is not None
        return seq if is_ours and layout == repr(self._store.layout.private_folders) else None

    def _catch_up(self) -> None:
        run, index = self._database.execute, self._store.index
        newest = index.newest()
        if newest is None or self._indexed_seq() == newest.seq:
            return
        run("BEGIN IMMEDIATE")
        since = self._indexed_seq()
        if since is None:
            for table in ("state", "lines", "words"):
                run(f"DROP TABLE IF EXISTS {table}")
            for statement in _SCHEMA:
                run(statement)
        query = "SELECT DISTINCT path FROM steps WHERE seq > ? AND seq <= ?"
        paths = [path for (path,) in index.rows(query, since or 0, newest.seq)]
        for number, path in enumerate(paths, 1):
            self._replay(path.decode("utf-8", "surrogateescape"), since or 0, newest.seq)
            if len(paths) > 200:
                self._store.report("Indexing text", number, len(paths))
        run("DELETE FROM state")
        layout = repr(self._store.layout.private_folders)
        run("INSERT INTO state VALUES (?, ?, ?)", (newest.seq, newest.commit, layout))
        run("COMMIT")

    def _replay(self, path: str, since: int, until: int) -> None:
        query = (
            "SELECT old, new, time FROM steps JOIN changes USING (seq)"
            " WHERE path = ? AND seq > ? AND seq <= ? ORDER BY seq"
        )
        blob = data = None
        lines: set[str] = set()
        for old, new, moment in self._store.index.rows(query, raw(path), since, until):
            if old != blob:
                data = self._store.objects.blob(old)
                lines = set(read_lines(data))
            before, old_owner = lines, self._owner(path, data)
            blob, data = new, self._store.objects.blob(new)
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
