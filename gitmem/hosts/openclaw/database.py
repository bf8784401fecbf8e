"""OpenClaw's SQLite store, opened read-only beside the gateway that is writing it."""

from __future__ import annotations

import os
import sqlite3

from gitmem.hosts.openclaw.rows import FORMAT
from gitmem.hosts.openclaw.sessions_folder import family, file_segment
from gitmem.transcripts import rows, times
from gitmem.transcripts.branch import BranchTranscript, Segment
from gitmem.transcripts.database import ReadOnlyDatabase
from gitmem.transcripts.lines import unpack_row
from gitmem.transcripts.rows import Row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.hosts.openclaw.sessions_folder import SessionsFolder
    from gitmem.transcripts.branch import Warn
    from gitmem.transcripts.jsonl import FileSegment
    from gitmem.transcripts.model import Cursor

NEWEST_SCHEMA = 23


class Database(ReadOnlyDatabase):
    def __init__(self, path: str, warn: Warn) -> None:
        super().__init__(path, warn)
        self.version = next((row[0] for row in self.select("PRAGMA user_version")), 0)
        self.columns = self.columns_of("transcript_events")
        self.has_transcripts = {"session_id", "seq", "event_json"} <= self.columns
        if self.has_transcripts and self.version > NEWEST_SCHEMA:
            warn(
                f"{path} has schema {self.version}, and gitmem knows up to {NEWEST_SCHEMA};"
                " messages may be missing."
            )

    def session_of(self, key: str) -> str | None:
        found = self.first("SELECT current_session_id FROM session_nodes WHERE session_key=?", key)
        return str(found[0]) if found and found[0] else None

    def entry_of(self, key: str) -> rows.Json:
        found = self.first("SELECT entry_json FROM session_nodes WHERE session_key=?", key)
        return (rows.load(str(found[0])) if found else None) or {}

    def agent(self) -> str | None:
        """Whose store this is, if it says."""
        found = self.first("SELECT agent_id FROM schema_meta WHERE agent_id IS NOT NULL")
        return str(found[0]) if found else None

    def knows_keys(self) -> bool:
        columns = self.columns_of("session_nodes")
        return self.has_transcripts and {"session_key", "current_session_id"} <= columns

    def has_events(self, session_id: str) -> bool:
        return bool(self.first("SELECT 1 FROM transcript_events WHERE session_id=?", session_id))

    def cold_name(self, session_id: str) -> str | None:
        """The archive that holds this session's rows in place of the table."""
        if self.has_events(session_id):
            return None
        found = self.first(
            "SELECT archive_name FROM session_transcript_cold_archives WHERE session_id=?",
            session_id,
        )
        return os.path.basename(str(found[0])) if found else None

    def archives(self) -> list[tuple[str, str, str, str]]:
        """Session id, key, reason and file name of each archive, oldest first."""
        found = self.select(
            "SELECT session_id, session_key, reason, archive_name"
            " FROM session_transcript_archives ORDER BY created_at"
        )
        return [(str(a), str(b), str(c), os.path.basename(str(d))) for a, b, c, d in found]


class TableSegment(Segment):
    def __init__(self, database: Database, session_id: str, warn: Warn) -> None:
        super().__init__(session_id, warn)
        self._database = database
        found = database.first(
            "SELECT generation FROM transcript_rewrite_watermarks WHERE session_id=?", session_id
        )
        self.generation = str(found[0]) if found else None

    def holds(self, event_id: str) -> bool:
        query = "SELECT 1 FROM transcript_event_identities WHERE session_id=? AND event_id=?"
        return bool(self._database.first(query, self.session_id, event_id))

    def rows(self) -> Iterator[Row]:
        connection = self._database.connection
        assert connection is not None
        packed = "event_zstd" if "event_zstd" in self._database.columns else "NULL"
        query = f"SELECT event_json, {packed} FROM transcript_events WHERE session_id=? AND seq=?"
        try:
            # While this statement is open, every query sees one snapshot. Rows are fetched
            # singly, so that one that is too large or damaged costs only itself.
            for (seq,) in connection.execute(
                "SELECT seq FROM transcript_events WHERE session_id=? ORDER BY seq DESC",
                (self.session_id,),
            ):
                if row := self._row(connection, query, seq):
                    row.seq = row.position = seq
                    yield row
        except sqlite3.Error as error:
            self._database.fault(error)

    def _row(self, connection: sqlite3.Connection, query: str, seq: int) -> Row | None:
        try:
            event, frame = connection.execute(query, (self.session_id, seq)).fetchone() or ("", "")
            if event is None:
                event = unpack_row(frame) if isinstance(frame, bytes) else ""
        except sqlite3.DataError:
            event = None
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            event = ""
        name = os.path.basename(self._database.path)
        if event is None:
            self.warn(f"Skipped row {seq} of this conversation in {name}: it is over 32 MiB.")
            return Row("unreadable")
        record = rows.load(event.decode(errors="replace") if type(event) is bytes else str(event))
        if record is None:
            self.warn(f"Skipped row {seq} of this conversation in {name}: it is unreadable.")
            return Row("unreadable")
        return FORMAT.parse(record, f"{self.session_id}-{seq}")


class DatabaseTranscript(BranchTranscript):
    """A key's conversation, whether its rows are in the table or in cold storage."""

    def __init__(self, database: Database, folder: SessionsFolder, key: str, session: str) -> None:
        super().__init__(database.path)
        database.warn = self.warn
        self._database = database
        self._folder = folder
        self._key = key
        self._session_id = session
        self._cold: dict[str, FileSegment] = {}
        self._current()
        for cold in self._cold.values():
            if os.path.exists(cold.path):
                self.source = cold.path

    def _current(self) -> Segment:
        self._database.failed = False  # it may have been busy only for a moment
        self._session_id = self._database.session_of(self._key) or self._session_id
        return self._stored(self._session_id)

    def _stored(self, session_id: str) -> Segment:
        name = self._database.cold_name(session_id)
        if name is None:
            return TableSegment(self._database, session_id, self.warn)
        if name not in self._cold:
            path = os.path.join(self._folder.path, "cold", name)
            generation, blob = self._database.first(
                "SELECT generation, archive_blob FROM session_transcript_cold_archives"
                " WHERE session_id=?",
                session_id,
            ) or (None, None)
            blob = blob if isinstance(blob, bytes) else None
            self._cold[name] = file_segment(path, session_id, self.warn, blob)
            self._cold[name].generation = generation
        return self._cold[name]

    def _earlier(self, after: Cursor | None) -> Iterator[Segment]:
        """Earlier windows of the key, then what an import left behind as files."""
        seen = {self._session_id}
        later = self._stored(self._session_id)
        while window := self._window(later.session_id):
            previous, reason = window
            if not previous or previous in seen or self._belongs_to_another(previous):
                break
            seen.add(previous)
            segment = self._archived(previous) or self._stored(previous)
            segment.reset_reason = reason
            if not self._was_copied(segment, later):
                yield segment
            later = segment
        listed = family(self._database.entry_of(self._key))
        for session_id in dict.fromkeys([*listed, *([after.session_id] if after else [])]):
            if session_id in seen or self._belongs_to_another(session_id):
                continue
            if archived := self._archived(session_id):
                yield archived
            elif self._window(session_id):
                yield self._stored(session_id)

    def _window(self, session_id: str) -> tuple[str | None, str | None] | None:
        window: tuple[str | None, str | None] | None = self._database.first(
            "SELECT previous_session_id, reason FROM session_windows WHERE session_id=?", session_id
        )
        return window

    def _belongs_to_another(self, session_id: str) -> bool:
        return any(
            self._database.first(
                f"SELECT 1 FROM {table} WHERE session_id=? AND session_key<>?",
                session_id,
                self._key,
            )
            for table in ("session_windows", "session_transcript_archives")
        )

    def _archived(self, session_id: str) -> Segment | None:
        if self._database.has_events(session_id) or self._database.cold_name(session_id):
            return None
        if segment := self._folder.before_reset(session_id, self.warn):
            return segment
        found = self._database.first(
            "SELECT archive_name, archive_blob FROM session_transcript_archives"
            " WHERE session_id=? AND reason='reset' ORDER BY created_at DESC",
            session_id,
        )
        if found and isinstance(found[1], bytes):
            return file_segment(str(found[0]), session_id, self.warn, found[1])
        return None

    def _was_copied(self, earlier: Segment, later: Segment) -> bool:
        """A rewind copies every event into a new window, so the old one adds nothing."""
        if isinstance(later, TableSegment):
            found = self._database.first(
                "SELECT event_id FROM transcript_event_identities"
                " WHERE session_id=? AND seq>0 ORDER BY seq",
                later.session_id,
            )
            oldest = found[0] if found else ""
        else:
            oldest = ""
            for row in later.rows():
                oldest = row.id or oldest
        return bool(oldest) and earlier.holds(oldest)


def conversations(database: Database) -> Iterator[tuple[str, str, str | None, list[str]]]:
    """Each key with its session id, its last update and the earlier ids that it lists."""
    for key, session_id, updated, entry in database.select(
        "SELECT session_key, current_session_id, updated_at, entry_json FROM session_nodes"
    ):
        yield str(key), str(session_id), times.iso(updated), family(rows.load(str(entry)) or {})
