"""Every line that memory ever held, in SQLite's FTS5. A cache that catches up by itself."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence

from gitmem.features.search.database import Budget, prepared, update
from gitmem.features.search.words import TOKENIZER, is_plain, name_words, searchable
from gitmem.history import queries
from gitmem.history.cached import is_in_history
from gitmem.note.forms import is_prose
from gitmem.store.scope import OWNER
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.workspace import Store
from gitmem.text.document import is_binary, is_unreadable, read_lines
from gitmem.text.plain import count, raw, well_formed

Lines = dict[str, dict[str, None]]  # by audience, each line once and in order

NAME = "search-3"
_READING = 2  # of bytes as lines; an index that read them otherwise is built again
# What a file is. A data file is no prose, and a large one is read at each search in place of
# being indexed: machine logs would make the index several times their size.
NOTE, DATA, LARGE_DATA = range(3)
MAX_DATA_BYTES = 8192
UNREADABLE = "\ufffd"
_TABLES = {
    "state": "TABLE state (seq INTEGER, oid TEXT, layout TEXT, whole_to INTEGER)",
    "files": "TABLE files (id INTEGER PRIMARY KEY, path BLOB UNIQUE, kind INTEGER, seq INTEGER)",
    "lines": "TABLE lines (id INTEGER PRIMARY KEY, file INTEGER, audience TEXT, text TEXT,"
    " present INTEGER, came INTEGER, went INTEGER, plain INTEGER)",
    "words": f"VIRTUAL TABLE words USING fts5 (body, content = '', columnsize = 0, {TOKENIZER})",
    "names": f"VIRTUAL TABLE names USING fts5 (body, content = '', columnsize = 0, {TOKENIZER})",
}
_COST_OF_A_CHANGE = 2000  # in bytes of text that could be indexed in the same time
_BYTES_PER_COMMIT = 8_000_000
_LINES_PER_INSERT = 500


def catch_up(store: Store, database: sqlite3.Connection, budget: Budget) -> bool:
    """Whether the index holds all of history now."""
    newest = queries.newest(store)
    if newest is None or indexed_seq(store, database) == newest.seq:
        return True
    return update(store, NAME, database, budget, lambda: _Writer(store, database).catch_up(budget))


def indexed_seq(store: Store, database: sqlite3.Connection) -> int | None:
    """How far the index is whole; None if there is none, or it is of another history or layout."""
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'state'").fetchone():
        return None
    seq, oid, layout, whole_to = database.execute("SELECT * FROM state").fetchone()
    is_ours = is_in_history(store, seq, oid)
    return whole_to if is_ours and layout == _layout(store) else None


def _layout(store: Store) -> str:
    return repr((_READING, store.layout.private_folders))


def in_memory(store: Store, files: Mapping[str, tuple[int, Lines]]) -> sqlite3.Connection:
    """The same index of lines that are searched but never kept, by path and with its kind."""
    database = prepared(sqlite3.connect(":memory:", isolation_level=None))
    writer = _Writer(store, database)
    database.execute("BEGIN")
    writer.create()
    for path, (kind, lines) in files.items():
        file, _ = writer.file_row(path)
        database.execute("UPDATE files SET kind = ? WHERE id = ?", (kind, file))
        for audience, texts in lines.items():
            writer.insert(file, audience, list(texts), None)
    writer.index_words_after(0)
    database.execute("COMMIT")
    return database


def kind_of(path: str, data: bytes | None) -> int:
    if is_prose(path) and (path.endswith(".md") or is_prose(path, read_lines(data))):
        return NOTE
    return LARGE_DATA if data and len(data) > MAX_DATA_BYTES and not is_binary(data) else DATA


def as_indexed(line: str) -> str:
    """SQLite takes no lone surrogate, and its functions stop at a NUL."""
    return well_formed(line).replace("\0", UNREADABLE)


def lines_of(store: Store, path: str, data: bytes | None) -> Lines:
    if path == CONFIG_PATH:
        return {}
    audience = store.scope.audience_of(path, data)
    if audience != OWNER:
        return {audience: dict.fromkeys(map(as_indexed, read_lines(data)))}
    lines: Lines = {}
    for audience, line in store.scope.lines_with_audience(path, data):
        lines.setdefault(audience, {})[as_indexed(line)] = None
    return lines


def visible_lines(store: Store, path: str, data: bytes | None) -> list[str]:
    """A file's lines, with a blank for each that the caller may not see."""
    if store.scope.sees(path, data):
        return list(map(as_indexed, read_lines(data)))
    audiences = store.scope.audiences()
    found = store.scope.lines_with_audience(path, data)
    return [as_indexed(line) if audience in audiences else "" for audience, line in found]


class _Writer:
    def __init__(self, store: Store, database: sqlite3.Connection) -> None:
        self._store, self._database, self._run = store, database, database.execute
        self._bytes_read = 0

    def create(self) -> None:
        for name, definition in _TABLES.items():
            self._run(f"DROP TABLE IF EXISTS {name}")
            self._run(f"CREATE {definition}")
        self._run("CREATE INDEX lines_by_file ON lines (file)")
        self._run("INSERT INTO words (words, rank) VALUES ('hashsize', ?)", (2**25,))

    def catch_up(self, budget: Budget) -> None:
        """Commits as it goes, so that a reader has something, and a killed run is not in vain."""
        newest = queries.newest(self._store)
        assert newest is not None
        since = indexed_seq(self._store, self._database)
        budget.spend((newest.seq - (since or 0)) * _COST_OF_A_CHANGE)
        self._run("BEGIN IMMEDIATE")
        if since is None:
            self.create()
        last = self._last_line()
        layout = _layout(self._store)

        def commit(whole_to: int) -> None:
            self.index_words_after(last)
            self._run("DELETE FROM state")
            state = (newest.seq, newest.commit, layout, whole_to)
            self._run("INSERT INTO state VALUES (?, ?, ?, ?)", state)
            self._run("COMMIT")

        changed = queries.last_changed(self._store, since or 0)
        for number, path in enumerate(sorted(changed, key=lambda path: -changed[path]), 1):
            self._replay(path, newest.seq, budget)
            if len(changed) > 200:
                self._store.report("Indexing text", number, len(changed))
            if self._bytes_read > _BYTES_PER_COMMIT:
                commit(since or 0)
                self._run("BEGIN IMMEDIATE")
                last, self._bytes_read = self._last_line(), 0
        commit(newest.seq)

    def _last_line(self) -> int:
        return int(self._run("SELECT coalesce(max(id), 0) FROM lines").fetchone()[0])

    def index_words_after(self, line: int) -> None:
        body = "CASE WHEN plain THEN text ELSE searchable(text) END"  # a call to Python is not free
        select = f"SELECT id, {body} FROM lines WHERE id > ?"
        self._run(f"INSERT INTO words (rowid, body) {select}", (line,))

    def file_row(self, path: str) -> tuple[int, int]:
        """Its ID, and the last change that the index has of it."""
        if row := self._run("SELECT id, seq FROM files WHERE path = ?", (raw(path),)).fetchone():
            return row[0], row[1]
        file = self._run("INSERT INTO files VALUES (NULL, ?, ?, 0)", (raw(path), NOTE)).lastrowid
        name = searchable(name_words(raw(path).decode(errors="replace")))
        self._run("INSERT INTO names (rowid, body) VALUES (?, ?)", (file, name))
        return file or 0, 0

    def insert(self, file: int, audience: str, texts: list[str], came: int | None) -> None:
        for start in range(0, len(texts), _LINES_PER_INSERT):
            batch = texts[start : start + _LINES_PER_INSERT]
            self._run(
                "INSERT INTO lines SELECT NULL, ?, ?, column1, 1, ?, NULL, ?"
                f" FROM (VALUES {','.join(['(?)'] * len(batch))})",
                (file, audience, came, is_plain("".join(batch)), *batch),
            )

    def _replay(self, path: str, until: int, budget: Budget) -> None:
        file, since = self.file_row(path)
        known: dict[str, set[str]] = {}
        query = "SELECT audience, text FROM lines WHERE file = ?"
        if since:
            for audience, text in self._run(query, (file,)):
                known.setdefault(audience, set()).add(text)
        went: dict[tuple[str, str], int] = {}
        versions = queries.versions_of(self._store, path, since, until)
        if not versions:
            return
        blob, kind = None, NOTE
        lines: Lines = {}
        for old, new, moment in versions:
            before = lines if old == blob else self._read(path, old, budget)[1]
            blob, (kind, lines) = new, self._read(path, new, budget)
            for audience, texts in lines.items():
                seen = known.setdefault(audience, set())
                added = [text for text in texts if text not in seen] if seen else list(texts)
                self.insert(file, audience, added, moment)
                seen.update(added if len(versions) > 1 else ())
            if kind != LARGE_DATA:
                for audience, texts in before.items():
                    for text in texts.keys() - lines.get(audience, {}).keys():
                        went[audience, text] = moment
        self._run("UPDATE files SET kind = ?, seq = ? WHERE id = ?", (kind, until, file))
        if since or len(versions) > 1:  # a merge comes after both its sides, so this is the last
            self._set_present(file, lines, went)

    def _read(self, path: str, blob: str | None, budget: Budget) -> tuple[int, Lines]:
        data = self._store.repo.objects.blob(blob)
        kind = kind_of(path, data)
        if kind == LARGE_DATA:
            budget.spend(len(data or b"") // 20)
            return kind, {}
        budget.spend(len(data or b"") + _COST_OF_A_CHANGE // 4)
        self._bytes_read += len(data or b"")
        return kind, lines_of(self._store, path, data)

    def _set_present(self, file: int, lines: Lines, went: dict[tuple[str, str], int]) -> None:
        changes = []
        query = "SELECT id, audience, text, present, went FROM lines WHERE file = ?"
        for row, audience, text, present, removed_at in self._run(query, (file,)):
            is_present = text in lines.get(audience, ())
            now_removed_at = None if is_present else went.get((audience, text), removed_at)
            if (is_present, now_removed_at) != (present, removed_at):
                changes.append((is_present, now_removed_at, row))
        self._database.executemany("UPDATE lines SET present = ?, went = ? WHERE id = ?", changes)


def unreadable_notes(
    store: Store, words: str, notes: Iterable[tuple[str, Sequence[str]]]
) -> list[str]:
    """A warning that the words may have been missed, if a note is not UTF-8.

    `notes` are paths, each with the lines that the caller may see.
    """
    paths = [path for path, lines in notes if any(_may_hide(line, words) for line in lines)]
    if not paths:
        return []
    name = "a session's file" if store.layout.is_private(paths[0]) else paths[0]
    more = f" and {count(len(paths) - 1, 'other file')}" if paths[1:] else ""
    return [f"Some lines of {name}{more} are not UTF-8, so these words may be missed there."]


def _may_hide(line: str, words: str) -> bool:
    """ASCII reads the same in every encoding but UTF-16."""
    return "\0" in line if words.isascii() else is_unreadable(line)
