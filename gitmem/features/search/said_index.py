"""What was said in the hosts' conversations, in FTS5. A cache that catches up from its cursors."""

import os
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from gitmem.errors import BadInput, GitmemError
from gitmem.features.recover.left_out import LeftOut, is_within
from gitmem.features.search.database import Budget, OverBudget, update
from gitmem.features.search.words import TOKENIZER
from gitmem.history import conversations
from gitmem.history.project_conversations import as_found
from gitmem.record import Record
from gitmem.store.host import Host, all_hosts
from gitmem.store.scope import NOBODY
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.text.times import local_day
from gitmem.transcripts.model import Cursor, Found, Message, Transcript
from gitmem.version import VERSION

NAME = "said-1"
_SCHEMA = (
    "CREATE TABLE conversations (id INTEGER PRIMARY KEY, name TEXT UNIQUE, audience TEXT,"
    " resume TEXT, rules TEXT, stamp TEXT, last INTEGER, session_id TEXT, event_id TEXT)",
    "CREATE TABLE messages (id INTEGER PRIMARY KEY, conversation INTEGER, position INTEGER,"
    " size INTEGER, role TEXT, time TEXT, text TEXT)",
    "CREATE INDEX messages_by_conversation ON messages (conversation)",
    f"CREATE VIRTUAL TABLE words USING fts5 (body, content = '', columnsize = 0, {TOKENIZER})",
)
_COST_OF_A_MESSAGE = 200  # in bytes of text that could be indexed in the same time
_MESSAGES_PER_INSERT = 1000
_FEW_CONVERSATIONS = 20


class _Wanted(Record):
    host: Host | None
    found: Found
    spans: list[tuple[float, float]]  # of time, in which nothing is kept
    rules: str  # whatever decides which of its messages are kept, and how
    stamp: str  # differs when it may have grown


def catch_up(store: Store, database: sqlite3.Connection, budget: Budget) -> bool:
    """Whether the index now holds all that the caller may see. It raises if no host has a store."""
    listed = listed_talk(store)
    left_out = LeftOut(store)
    visible = {name: each for name, each in listed.items() if store.scope.sees_session(each[1].key)}
    sharing = Counter(found.source for _, found in visible.values())
    wanted, erased = {}, left_out.erased.suspect_until
    for name, (host, found) in visible.items():
        spans = [*left_out.spans(found.key), *([(0.0, erased)] if erased else [])]
        rules = f"{VERSION} {store.settings.allow_secrets} {left_out.erased.stamp} {spans}"
        stamp = _stamp(found, sharing[found.source])
        wanted[name] = _Wanted(host=host, found=found, spans=spans, rules=rules, stamp=stamp)
    if erased:
        store.warnings.append(
            f"What was said before the `gitmem forget` of {local_day(erased)} may "
            "hold erased text, so it is not searched."
        )
    held = _held(database)
    if held.keys() <= listed.keys() and all(
        held.get(name) == (each.rules, each.stamp) for name, each in wanted.items()
    ):
        return True
    writer = _Writer(store, database, left_out, budget)
    return update(store, NAME, database, budget, lambda: writer.catch_up(set(listed), wanted))


def exists(database: sqlite3.Connection) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = 'words'").fetchone())


def _stamp(found: Found, sharing: int) -> str:
    """A host's own time of update may lag. But a file that many share says little of each."""
    files = [found.source, f"{found.source}-wal"] if sharing <= _FEW_CONVERSATIONS else []
    states = [os.stat(file) for file in files if os.path.exists(file)]
    return repr([found.updated, *((state.st_mtime_ns, state.st_size) for state in states)])


def _held(database: sqlite3.Connection) -> dict[str, tuple[str, str]]:
    rows = (
        database.execute("SELECT name, rules, stamp FROM conversations") if exists(database) else ()
    )
    return {name: (rules, stamp) for name, rules, stamp in rows}


class _Writer:
    def __init__(
        self, store: Store, database: sqlite3.Connection, left_out: LeftOut, budget: Budget
    ) -> None:
        self._store, self._database, self._run = store, database, database.execute
        self._left_out, self._budget = left_out, budget

    def catch_up(self, listed: set[str], wanted: dict[str, _Wanted]) -> None:
        self._run("BEGIN IMMEDIATE")
        for statement in () if exists(self._database) else _SCHEMA:
            self._run(statement)
        held = _held(self._database)
        unwanted = [
            name
            for name, (rules, _) in held.items()
            if name not in listed or (name in wanted and wanted[name].rules != rules)
        ]
        for name in unwanted:
            (row,) = self._run("SELECT id FROM conversations WHERE name = ?", (name,)).fetchone()
            self._empty(row)
            self._run("DELETE FROM conversations WHERE id = ?", (row,))
            del held[name]
        if unwanted:  # or their words would linger in the file
            self._run("INSERT INTO words (words) VALUES ('optimize')")
        self._run("COMMIT")
        behind = [
            name for name, each in wanted.items() if held.get(name) != (each.rules, each.stamp)
        ]
        self._run("BEGIN IMMEDIATE")
        try:
            for number, name in enumerate(behind, 1):
                self._read(name, wanted[name])
                if len(behind) > _FEW_CONVERSATIONS:
                    self._store.report("Indexing conversations", number, len(behind))
                if number % _FEW_CONVERSATIONS == 0:
                    self._run("COMMIT")
                    self._run("BEGIN IMMEDIATE")
        except OverBudget:
            self._run("COMMIT")  # the newest messages are better than none
            raise
        self._run("COMMIT")

    def _read(self, name: str, wanted: _Wanted) -> None:
        found = wanted.found
        self._budget.spend(10 * _COST_OF_A_MESSAGE)
        self._run(
            "INSERT OR IGNORE INTO conversations VALUES (NULL, ?, ?, ?, ?, NULL, 0, NULL, NULL)",
            (name, found.key or NOBODY, found.resume, wanted.rules),
        )
        query = "SELECT id, last, session_id, event_id FROM conversations WHERE name = ?"
        row, last, session_id, event_id = self._run(query, (name,)).fetchone()
        try:
            transcript = _open(self._store, wanted.host, found)
        except GitmemError as error:
            self._store.warnings.append(error.message)
            return
        if transcript is None:
            self._run("UPDATE conversations SET stamp = ? WHERE id = ?", (wanted.stamp, row))
            return
        # Until the end is reached, what is kept has no cursor, and so is read again.
        self._run("UPDATE conversations SET event_id = NULL WHERE id = ?", (row,))
        tip = transcript.tip()  # first, so that what arrives meanwhile is not passed over
        if event_id:
            cursor = Cursor(session_id=session_id, event_id=event_id)
            last = self._add(row, last, transcript, cursor, wanted)
        if not event_id or transcript.stopped != "cursor" or transcript.is_rewound:
            self._empty(row)
            last = self._add(row, 0, transcript, None, wanted)
        self._store.warnings += [w for w in transcript.warnings if w not in self._store.warnings]
        if not any(" is busy" in warning for warning in transcript.warnings):
            self._run(
                "UPDATE conversations SET stamp = ?, last = ?, session_id = ?, event_id = ?"
                " WHERE id = ?",
                (wanted.stamp, last, tip and tip.session_id, tip and tip.event_id, row),
            )

    def _add(
        self, row: int, last: int, transcript: Transcript, after: Cursor | None, wanted: _Wanted
    ) -> int:
        """Index the messages after the cursor. Returns the position of the newest."""
        (before,) = self._run("SELECT coalesce(max(id), 0) FROM messages").fetchone()
        insert = "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?, ?, ?)"
        batch, count = [], 0
        try:
            for event in transcript.events(after, across_resets=True):
                if isinstance(event, Message) and self._is_kept(event, wanted):
                    self._budget.spend(len(event.text) + _COST_OF_A_MESSAGE)
                    text = self._store.secrets.mask_text(event.text)
                    batch.append((row, -count, len(text), event.role, event.time, text))
                    count += 1
                    if len(batch) == _MESSAGES_PER_INSERT:
                        self._database.executemany(insert, batch)
                        batch.clear()
        finally:
            self._database.executemany(insert, batch)
            # They come newest first, so their positions are known only now.
            shift = "UPDATE messages SET position = position + ? WHERE id > ?"
            self._run(shift, (last + count, before))
            words = "SELECT id, searchable(text) FROM messages WHERE id > ?"
            self._run(f"INSERT INTO words (rowid, body) {words}", (before,))
        return last + count

    def _is_kept(self, message: Message, wanted: _Wanted) -> bool:
        may_be_in_a_span = bool(wanted.spans) and message.time is None
        if may_be_in_a_span or is_within(message, wanted.spans):
            return False
        return not self._left_out.erased.holds(message, wanted.found.key)

    def _empty(self, row: int) -> None:
        self._run(
            "INSERT INTO words (words, rowid, body)"
            " SELECT 'delete', id, searchable(text) FROM messages WHERE conversation = ?",
            (row,),
        )
        self._run("DELETE FROM messages WHERE conversation = ?", (row,))


# Every conversation of a workspace, in whichever host's store


def listed_talk(store: Store) -> dict[str, tuple[Host | None, Found]]:
    """The newest first, by a name that stays the same as a conversation grows.

    The host is None for a file that only the caller names. `BadInput` says that there is no store.
    """
    listed: list[tuple[Host | None, Found]] = []
    refusals = []
    for host in all_hosts():
        # A project's key is also that of OpenClaw's main chat, which has nothing to do with it.
        is_foreign = (
            store.profiles and host.name not in store.profiles and not host.owns(store.root)
        )
        try:
            if not (is_foreign and host.serves_many_chats):
                listed += [(host, found) for found in host.conversations(store)]
        except BadInput as refusal:
            refusals.append(refusal)
    key = store.scope.session
    file = conversations.named_file(store, key) if key else None
    if file and os.path.isfile(file) and all(found.source != file for _, found in listed):
        listed.append((None, as_found("", file, key)))
    if refusals and not listed:
        first = refusals[0]
        if first.code == "no-transcript-store":  # its hint names an option that search lacks
            hint = "Run this in the agent's workspace, or set agents_dir in .gitmem/local.toml."
            raise BadInput(first.code, first.message, hint)
        raise first
    store.warnings += [each.message for each in refusals if each.code != "no-transcript-store"]
    listed.sort(key=lambda each: each[1].updated or "", reverse=True)
    return {
        ascii((found.key, found.source, found.resume)): (host, found)
        for host, found in listed
        if found.state != "deleted" and ":incognito-" not in (found.key or "").lower()
    }


def _open(store: Store, host: Host | None, found: Found) -> Transcript | None:
    """None if its source is no transcript, as with an archive that only its key leads to."""
    try:
        return (host and host.read(store, found)) or conversations.open_file(found.source)
    except BadInput as error:
        if error.code in ("not-a-transcript", "no-transcript"):
            return None
        raise


# For `forget`


def all_talk(store: Store) -> Iterator[Iterator[Message]]:
    """The messages of each conversation that can be read, newest first."""
    quiet = store.acting_as()
    quiet.warnings = []

    def messages(host: Host | None, found: Found) -> Iterator[Message]:
        with suppress(GitmemError, OSError):
            transcript = _open(quiet, host, found)
            events = transcript.events(across_resets=True) if transcript else ()
            yield from (event for event in events if isinstance(event, Message))

    with suppress(GitmemError, OSError):
        yield from (messages(*each) for each in listed_talk(quiet).values())


def delete(store: Store) -> None:
    for ending in ("sqlite", "sqlite-journal"):
        disk.remove(store.cache.path(f"{NAME}.{ending}"))
