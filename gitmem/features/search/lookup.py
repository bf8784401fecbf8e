"""Asking the index of lines, together with the files that it does not hold as they are now."""

from __future__ import annotations

from gitmem.features.search import fulltext
from gitmem.features.search.fulltext import LARGE_DATA, NOTE
from gitmem.features.search.words import folded, stem_of
from gitmem.record import Record
from gitmem.store.sight import hides_past, is_others_chat
from gitmem.text.document import read_lines, sniff
from gitmem.text.plain import from_raw, raw
from gitmem.text.vocabulary import bare_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Collection, Iterator, Mapping
    from typing import Any

    from gitmem.features.search.fulltext import Lines
    from gitmem.history.versions import Versions
    from gitmem.store.workspace import Store

_MATCHING = (
    "FROM words CROSS JOIN lines ON lines.id = words.rowid CROSS JOIN files ON files.id = file"
    " WHERE words MATCH :query"
)
_VISIBLE = (
    "((:all OR audience IN (:first, :second, :third, :fourth))"
    " AND (present OR NOT :limited OR NOT hides_past(path)))"
)
_IS_FRESH = "file IN (SELECT file FROM temp.fresh)"
_COLUMNS = "path, text, present, came, went, kind"
_MOST_LINES = 5000


class Match(Record):
    path: str
    text: str
    present: bool
    came: int | None  # None while the edit is not recorded
    went: int | None = None
    kind: int = NOTE


class Lookup:
    """`fresh` has the kind and the lines of each file that the index is not to be believed on."""

    def __init__(
        self, store: Store, kept: sqlite3.Connection, fresh: Mapping[str, tuple[int, Lines]]
    ) -> None:
        self._fresh = fresh
        self._kept = kept if fulltext.indexed_seq(store, kept) is not None else None
        self._memory = fulltext.in_memory(store, fresh) if fresh else None
        self.databases = [each for each in (self._kept, self._memory) if each]
        first, second, third, fourth = [*store.scope.audiences(), None, None, None][:4]
        self._scope = {"first": first, "second": second, "third": third, "fourth": fourth}
        self._sees_all = store.scope.all_sessions
        # Any number that hidden lines have a part in would say which words they hold.
        self._is_others_chat = is_others_chat(store)
        self._store = store
        for database in self.databases:
            database.create_function("hides_past", 1, self._hides_past)
            database.execute("CREATE TEMP TABLE IF NOT EXISTS fresh (file INTEGER PRIMARY KEY)")
        if self._kept:
            insert = "INSERT OR IGNORE INTO temp.fresh SELECT id FROM files WHERE path = ?"
            self._kept.executemany(insert, [(raw(path),) for path in fresh])

    def _hides_past(self, path: bytes) -> bool:
        return hides_past(self._store, from_raw(path))

    def close(self) -> None:
        if self._memory:
            self._memory.close()

    def _rows(self, database: sqlite3.Connection | None, sql: str, **values: Any) -> list[Any]:
        given = {"all": self._sees_all, "limited": self._is_others_chat, **self._scope, **values}
        return database.execute(sql, given).fetchall() if database else []

    # Lines that hold all the words

    def hits(self, query: str, history: bool, limit: int) -> tuple[list[Match], int, int]:
        """The best matches, how many the caller may see in all, and how many are hidden."""
        wanted = f"(present OR :history AND went) AND NOT {_IS_FRESH}"
        counts = self._rows(
            self._kept,
            f"SELECT count(*), total({_VISIBLE}) {_MATCHING} AND {wanted}",
            query=query,
            history=history,
        )
        total, seen = counts[0] if counts else (0, 0)
        rows = self._rows(
            self._kept,
            f"SELECT {_COLUMNS} {_MATCHING} AND {wanted} AND {_VISIBLE}"
            " ORDER BY present DESC, kind, length(text), came DESC LIMIT :limit",
            query=query,
            history=history,
            limit=min(limit, total) or -1,
        )
        matches = list(map(_match, rows))
        for match, is_visible in self._fresh_hits(query):
            if match.present or history:
                total, seen = total + 1, seen + is_visible
                matches += [match] if is_visible else []
        matches.sort(key=lambda match: (not match.present, match.kind, len(match.text)))
        hidden = 0 if self._is_others_chat else total - int(seen)
        return matches[: limit or None], int(seen), hidden

    def _fresh_hits(self, query: str) -> Iterator[tuple[Match, bool]]:
        select = f"SELECT {_COLUMNS}, audience, {_VISIBLE} {_MATCHING}"
        recorded = self._rows(self._kept, f"{select} AND {_IS_FRESH}", query=query)
        earlier = {(row[0], row[1], row[-2]): row for row in recorded}
        for row in self._rows(self._memory, select, query=query):
            known = earlier.pop((row[0], row[1], row[-2]), row)
            yield _match(row).replace(came=known[3]), bool(row[-1])
        for row in earlier.values():
            if row[2] or row[4]:
                is_visible = bool(row[-1]) and not self._hides_past(row[0])
                yield _match(row).replace(present=False), is_visible

    def with_unreadable_lines(self) -> list[str]:
        """The notes that may have such lines now. It reads every line that is not plain."""
        sql = (
            "SELECT DISTINCT path FROM lines CROSS JOIN files ON files.id = file"
            f" WHERE NOT plain AND present AND instr(text, :mark) AND {_VISIBLE}"
        )
        rows = (self._rows(each, sql, mark=fulltext.UNREADABLE) for each in self.databases)
        return sorted({from_raw(path) for found in rows for (path,) in found})

    # Lines that hold one term

    def size(self) -> int:
        query = "SELECT coalesce(max(id), 0) FROM lines"
        return sum(self._rows(database, query)[0][0] for database in self.databases)

    def uses(self, query: str, most: int = -1) -> int:
        """In how many lines it stands or stood. Counting may stop at `most`."""
        lines = f"{_MATCHING} AND {_VISIBLE}" if self._is_others_chat else "FROM words(:query)"
        sql = f"SELECT count(*) FROM (SELECT 1 {lines} LIMIT :most)"
        return sum(self._rows(each, sql, query=query, most=most)[0][0] for each in self.databases)

    def holding(
        self, query: str, most: int, paths: Collection[str] | None = None
    ) -> list[tuple[str, str]]:
        """The path and text of the lines that notes have now, optionally only in `paths`."""
        sql = f"SELECT path, text {_MATCHING} AND present AND kind = {NOTE} AND {_VISIBLE}"
        names = {f"p{number}": raw(path) for number, path in enumerate(paths or ())}
        if paths is not None:
            files = f"SELECT id FROM files WHERE path IN ({', '.join(f':{n}' for n in names)})"
            sql += f" AND +words.rowid IN (SELECT id FROM lines WHERE file IN ({files}))"
        sql += f" AND NOT {_IS_FRESH} ORDER BY words.rowid DESC LIMIT {most}"
        return [
            (from_raw(path), text)
            for database in self.databases
            for path, text in self._rows(database, sql, query=query, **names)
        ]

    def removed(self, query: str, most: int) -> list[Match]:
        sql = f"SELECT {_COLUMNS} {_MATCHING} AND went AND kind = {NOTE} AND {_VISIBLE}"
        rows = self._rows(self._kept, f"{sql} ORDER BY words.rowid DESC LIMIT {most}", query=query)
        return list(map(_match, rows))

    def came(self, path: str, text: str) -> int | None:
        sql = (
            "SELECT min(came) FROM files JOIN lines ON file = files.id"
            " WHERE path = :path AND text = :text"
        )
        rows = self._rows(self._kept, sql, path=raw(path), text=text)
        return rows[0][0] if rows else None

    def named(self, query: str) -> dict[str, int]:
        """The notes whose name or date holds it, each with the number of its lines."""
        sql = (
            "SELECT path, (SELECT count(*) FROM lines WHERE file = files.id) FROM names"
            f" CROSS JOIN files ON files.id = names.rowid"
            f" WHERE names MATCH :query AND kind = {NOTE}"
        )
        rows = [row for each in self.databases for row in self._rows(each, sql, query=query)]
        return {from_raw(path): lines for path, lines in rows}


def large_data_files(store: Store, database: sqlite3.Connection) -> list[str]:
    if fulltext.indexed_seq(store, database) is None:
        return []
    query = f"SELECT path FROM files WHERE kind = {LARGE_DATA} ORDER BY path"
    return [from_raw(path) for (path,) in database.execute(query)]


def _match(row: Any) -> Match:
    path, text, present, came, went, kind = row[:6]
    return Match(
        path=from_raw(path), text=text, present=bool(present), came=came, went=went, kind=kind
    )


# Large data files, such as machine logs, are read at each search and never indexed.


def likely_lines(versions: Versions, paths: list[str], words: str) -> dict[str, Lines]:
    """By path, the lines that hold the start of each word. The index has the last word on them."""
    store = versions.store
    stems = sorted({stem_of(word) for word in bare_words(folded(words))}, key=len, reverse=True)
    found: dict[str, Lines] = {}
    room = _MOST_LINES
    for path in paths:
        found[path] = {}
        if room < 0 or not _may_hold(store.worktree.read(path) or b"", stems):
            continue
        data = versions.data(versions.current(path))  # masked
        for audience, texts in fulltext.lines_of(store, path, data).items():
            likely = list(texts)
            for stem in stems:
                likely = [text for text in likely if stem in text.casefold()]
            found[path][audience] = dict.fromkeys(likely[::-1][: max(room, 0)])  # a log ends newest
            room -= len(likely)
    if room < 0:
        store.warnings.append(
            f"Only {_MOST_LINES:,} lines of logs and data files were searched. Add a rarer word."
        )
    return found


def _may_hold(data: bytes, stems: list[str]) -> bool:
    if all(map(str.isascii, stems)) and sniff(data)[1] == "utf-8":
        lowered = data.lower()
        return all(stem.encode() in lowered for stem in stems)
    text = "\n".join(read_lines(data)).casefold()
    return all(stem in text for stem in stems)
