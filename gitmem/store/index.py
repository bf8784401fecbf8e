"""History as a SQLite database. It is a cache: deleted or damaged, it is built again.

Changes are numbered (`seq`) so that each comes after its parents.
"""

from __future__ import annotations

import sqlite3

from gitmem.git import trees
from gitmem.git.commits import parents_of
from gitmem.git.refs import MAIN
from gitmem.record import Record
from gitmem.store import indexing
from gitmem.store.database import CachedDatabase
from gitmem.text.formats.message import check_format, parse_message
from gitmem.text.plain import from_raw, raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from gitmem.git.commits import Commit
    from gitmem.store.storage import Storage

_FILE_NAME = "history-2.sqlite"
_SCHEMA = (
    "CREATE TABLE changes (seq INTEGER PRIMARY KEY, oid TEXT UNIQUE, id TEXT, kind TEXT,"
    " session TEXT, origin TEXT, approver TEXT, author TEXT, time INTEGER, message BLOB)",
    "CREATE INDEX changes_by_id ON changes (id)",
    "CREATE INDEX changes_by_kind ON changes (kind, seq, session)",
    "CREATE TABLE steps (seq INTEGER, path BLOB, old TEXT, new TEXT, other TEXT, mode TEXT,"
    " PRIMARY KEY (seq, path)) WITHOUT ROWID",
    "CREATE INDEX steps_by_path ON steps (path, seq)",
    "CREATE TABLE links (name TEXT, value BLOB, seq INTEGER)",
    "CREATE INDEX links_by_value ON links (name, value)",
)
# The trailers by which changes are looked up.
_LINKS = (
    *("Alarm", "Resolves", "Proposal", "Reverts", "Source-Entry", "Declined-Entry"),
    *("Idempotency-Key", "Gitmem-Epoch", "Forgets", "Imported-From", "Both-Kept", "Corrects"),
    *("Held", "Reopens"),
)
_ROWS_PER_BATCH = 2000


class Change(Record):
    """One commit. On one that gitmem did not make, `id` and `tag` are None."""

    seq: int
    commit: str
    id: str | None
    kind: str
    session: str | None
    origin: str | None
    approver: str | None
    author: str
    time: int
    message: str

    @property
    def tag(self) -> str | None:
        return f"{self.kind}/{self.id}" if self.id else None

    @property
    def name(self) -> str:
        return self.tag or self.commit[:12]

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    def trailers(self, name: str) -> list[str]:
        return [value for key, value in parse_message(self.message)[1] if key == name]


class Step(Record):
    """What one change did to one file. `other` is the blob in a merge's second parent."""

    seq: int
    kind: str
    path: str
    old: str | None
    new: str | None
    other: str | None
    mode: str


class Index:
    def __init__(
        self, store: Storage, can_wait: bool, report: Callable[[str, int, int], None]
    ) -> None:
        """A caller who cannot wait leaves a long history to another process."""
        self._store, self._can_wait, self._report = store, can_wait, report
        self._tip: str | None = None
        when_busy = None if can_wait else lambda: indexing.still_indexing(store)
        self._cached = CachedDatabase(
            store.cache, _FILE_NAME, "The index of history", "Run: gitmem check", when_busy
        )

    @property
    def _database(self) -> sqlite3.Connection:
        return self._cached.connection

    def close(self) -> None:
        self._cached.close()

    # Asking

    def rows(self, query: str, *values: object) -> list[Any]:
        return self._cached.run(
            lambda: self._database.execute(query, values).fetchall(), fill=self._update
        )

    def changes(self, condition: str = "1", *values: object, limit: int = -1) -> list[Change]:
        """The changes that meet an SQL condition, newest first."""
        query = f"SELECT * FROM changes WHERE {condition} ORDER BY seq DESC LIMIT {limit}"
        return [
            Change(
                seq=seq,
                commit=oid,
                id=change_id,
                kind=kind,
                session=session,
                origin=origin,
                approver=approver,
                author=author,
                time=time,
                message=from_raw(message),
            )
            for seq, oid, change_id, kind, session, origin, approver, author, time, message in (
                self.rows(query, *values)
            )
        ]

    def steps(self, condition: str, *values: object) -> list[Step]:
        """The steps that meet an SQL condition, oldest first. Give a path as `raw(path)`."""
        query = (
            "SELECT seq, kind, path, old, new, other, mode FROM steps JOIN changes USING (seq)"
            f" WHERE {condition} ORDER BY seq, path"
        )
        return [
            Step(seq=seq, kind=kind, path=from_raw(path), old=old, new=new, other=other, mode=mode)
            for seq, kind, path, old, new, other, mode in self.rows(query, *values)
        ]

    # Catching up

    def catch_up(self) -> None:
        if self._tip is not None and self._tip == self._store.repo.refs.read(MAIN):
            return
        if not self._can_wait:
            indexing.refuse_while_building(self._store)
        self._cached.run(self._update)

    def _indexed_tip(self) -> str | None:
        if not self._database.execute("PRAGMA user_version").fetchone()[0]:
            return None
        row = self._database.execute("SELECT oid FROM changes ORDER BY seq DESC LIMIT 1").fetchone()
        return row[0] if row else None

    def _update(self) -> None:
        head = self._store.repo.head()
        if head is None or head.oid != self._indexed_tip():
            self._database.execute("BEGIN IMMEDIATE")
            try:
                head = self._store.repo.head()  # another process may have indexed a newer one
                self._extend(head.oid if head else None)
                self._database.execute("COMMIT")
            finally:
                if self._database.in_transaction:
                    self._database.execute("ROLLBACK")
        self._tip = head.oid if head else None

    def _extend(self, head: str | None) -> None:
        tip = self._indexed_tip()
        new, reached = self._unindexed(head, is_empty=tip is None)
        if tip is None or tip not in reached:  # main was rewritten or moved back
            for table in ("changes", "steps", "links"):
                self._database.execute(f"DROP TABLE IF EXISTS {table}")
            for statement in (*_SCHEMA, "PRAGMA user_version = 1"):
                self._database.execute(statement)
            if tip is not None:
                new, _ = self._unindexed(head, is_empty=True)
        (last,) = self._database.execute("SELECT coalesce(max(seq), 0) FROM changes").fetchone()
        for start in range(0, len(new), _ROWS_PER_BATCH):
            self._insert(new[start : start + _ROWS_PER_BATCH], last + start + 1)
            if len(new) > _ROWS_PER_BATCH:
                done = min(start + _ROWS_PER_BATCH, len(new))
                self._report("Indexing history", done, len(new))

    def _unindexed(self, head: str | None, is_empty: bool) -> tuple[list[str], set[str]]:
        """The commits to add, parents first, and the indexed ones that they lead back to."""
        ordered: list[str] = []
        seen: set[str] = set()
        reached: set[str] = set()
        pending = [(head, False)] if head else []
        while pending:
            oid, is_expanded = pending.pop()
            if is_expanded:
                ordered.append(oid)
            elif oid not in seen:
                seen.add(oid)
                # In memory, no other process could leave it for us.
                if not self._can_wait and self._cached.is_on_disk:
                    indexing.refuse_too_many(self._store, len(seen))
                query = "SELECT 1 FROM changes WHERE oid = ?"
                if not is_empty and self._database.execute(query, (oid,)).fetchone():
                    reached.add(oid)
                else:
                    parents = parents_of(self._store.repo.objects.read(oid))
                    pending += [(oid, True), *((parent, False) for parent in reversed(parents))]
        return ordered, reached

    def _insert(self, oids: Sequence[str], first_seq: int) -> None:
        changes, steps, links = [], [], []
        previous: Commit | None = None
        for seq, oid in enumerate(oids, first_seq):
            commit = self._store.repo.commit(oid)
            check_format(commit.trailer("Gitmem-Format"))
            said = [commit.trailer(name) for name in ("Session-Key", "Origin", "Approved-By")]
            names = [v and raw(v).decode(errors="replace") for v in (*said, commit.author)]
            kind = commit.kind or "unknown"
            changes.append((seq, oid, commit.id, kind, *names, commit.time, raw(commit.message)))
            links += [(name, raw(value), seq) for name, value in commit.trailers if name in _LINKS]
            parent_trees = [
                previous.tree if previous and previous.oid == p else self._store.repo.commit(p).tree
                for p in commit.parents[:2]
            ]
            steps += [(seq, *step) for step in self._steps(commit.tree, parent_trees)]
            previous = commit
        self._database.executemany("INSERT INTO changes VALUES (?,?,?,?,?,?,?,?,?,?)", changes)
        self._database.executemany("INSERT INTO steps VALUES (?,?,?,?,?,?)", steps)
        self._database.executemany("INSERT INTO links VALUES (?,?,?)", links)

    def _steps(self, tree: str, parent_trees: Sequence[str | None]) -> list[tuple[object, ...]]:
        """A merge has a step for every file that differs from either parent."""
        sides = [
            {
                path: (was, now)
                for path, was, now in trees.differences(self._store.repo.objects, p, tree)
            }
            for p in parent_trees or [None]
        ]
        steps: list[tuple[object, ...]] = []
        for path, (was, now) in (sides[-1] | sides[0]).items():
            old = sides[0].get(path, (now,))[0]
            other = sides[1].get(path, (now,))[0] if len(sides) > 1 else None
            blobs = (item and item[1] for item in (old, now, other))
            steps.append((raw(path), *blobs, (now or was or (trees.FILE,))[0]))
        return steps
