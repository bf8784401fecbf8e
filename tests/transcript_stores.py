"""Builders of synthetic transcript stores, for tests and the benchmark.

    chat = SqliteChat(tmp_path / "agents", "agent:main:main")   # or JsonlChat
    chat.user("The launch is on 14 March.")
    chat.assistant("Noted.")

`ClaudeChat(path)` writes one Claude Code file. Every call returns the new event's id and is
on disk when it returns, except inside `with chat.bulk():`. A second builder for the same key
starts a new session.
"""

import contextlib
import json
import sqlite3
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

KEY = "agent:main:main"
START = datetime(2026, 3, 2, 12, tzinfo=UTC).timestamp()

SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA user_version = 23;
CREATE TABLE IF NOT EXISTS session_nodes (
    session_key TEXT PRIMARY KEY, current_session_id TEXT, entry_json TEXT, updated_at INTEGER);
CREATE TABLE IF NOT EXISTS session_windows (
    session_id TEXT PRIMARY KEY, session_key TEXT, previous_session_id TEXT, reason TEXT);
CREATE TABLE IF NOT EXISTS transcript_events (
    session_id TEXT, seq INTEGER, event_json TEXT, event_zstd BLOB, PRIMARY KEY (session_id, seq));
CREATE TABLE IF NOT EXISTS transcript_event_identities (
    session_id TEXT, event_id TEXT, seq INTEGER, PRIMARY KEY (session_id, event_id));
CREATE INDEX IF NOT EXISTS identity_order ON transcript_event_identities (session_id, seq);
CREATE TABLE IF NOT EXISTS transcript_rewrite_watermarks (
    session_id TEXT PRIMARY KEY, generation TEXT);
CREATE TABLE IF NOT EXISTS session_transcript_archives (
    session_id TEXT, session_key TEXT, reason TEXT, archive_name TEXT, archive_blob BLOB,
    created_at INTEGER);
CREATE TABLE IF NOT EXISTS session_transcript_cold_archives (
    session_id TEXT PRIMARY KEY, generation TEXT, archive_name TEXT, archive_blob BLOB);
"""


def dumps(record):
    return json.dumps(record, ensure_ascii=False, separators=(",", ":"))


class Chat:
    """The events that OpenClaw writes. `clock` is epoch seconds; each event adds one."""

    def __init__(self, name):
        self.clock = START
        self.tip = None
        self._name = name
        self._count = 0
        self._in_bulk = False

    def user(self, text):
        return self.event("message", message={"role": "user", "content": text})

    def assistant(self, text, thinking=None):
        blocks = [{"type": "thinking", "thinking": thinking}] if thinking else []
        blocks.append({"type": "text", "text": text})
        return self.event("message", message={"role": "assistant", "content": blocks})

    def tool(self, name, arguments, failed=False, output="ok"):
        call = {"type": "toolCall", "id": self.new_id(), "name": name, "arguments": arguments}
        self.event("message", message={"role": "assistant", "content": [call]})
        result = {"role": "toolResult", "toolCallId": call["id"], "isError": failed}
        result["content"] = [{"type": "text", "text": output}]
        return self.event("message", message=result)

    def write(self, path, content, failed=False):
        return self.tool("write", {"path": path, "content": content}, failed)

    def edit(self, path, old, new, failed=False):
        edits = [{"oldText": old, "newText": new}]
        return self.tool("edit", {"path": path, "edits": edits}, failed)

    def heartbeat(self):
        self.user("[OpenClaw heartbeat poll]")
        return self.assistant("HEARTBEAT_OK")

    def compaction(self, summary="A summary of the conversation so far."):
        return self.event("compaction", summary=summary)

    def rewind(self, event_id):
        """Abandon everything after that event."""
        self.event("leaf", targetId=event_id)
        self.tip = event_id

    def event(self, kind, **fields):
        record = {"type": kind, "id": self.new_id(), "parentId": self.tip}
        record |= {"timestamp": self.now(), **fields}
        self.raw(dumps(record), record["id"])
        self.tip = record["id"]
        return self.tip

    def raw(self, line, event_id=None):
        """Append one row as it is, whole or not."""
        self._append(line, event_id)
        if not self._in_bulk:
            self._flush()

    @contextlib.contextmanager
    def bulk(self):
        self._in_bulk = True
        try:
            yield self
        finally:
            self._in_bulk = False
            self._flush()

    def fill(self, megabytes):
        """Append about that much ordinary conversation."""
        with self.bulk():
            for turn in range(int(megabytes * 2**20 / 4200)):
                self.user(f"Question {turn}: " + "what about the garden? " * 12)
                self.assistant(f"Answer {turn}: " + "the garden is doing well. " * 138)

    def new_id(self):
        self._count += 1
        return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{self._name} {self._count}"))

    def now(self):
        self.clock += 1
        return datetime.fromtimestamp(self.clock, UTC).strftime("%Y-%m-%dT%H:%M:%S.000Z")

    def _header(self):
        self.tip = None
        header = {"type": "session", "version": 3, "id": self.session_id}
        self.raw(dumps({**header, "timestamp": self.now()}), self.session_id)


class FileChat(Chat):
    _file = None

    def _append(self, line, event_id):
        self._file = self._file or self.path.open("ab")
        self._file.write(line.encode() + b"\n")

    def _flush(self):
        if self._file:
            self._file.close()
            self._file = None


class JsonlChat(FileChat):
    """`sessions/ID.jsonl` and `sessions.json`, as OpenClaw 2026.7 keeps them."""

    def __init__(self, agents_dir, key=KEY):
        self.key = key
        self.folder = Path(agents_dir, key.split(":")[1], "sessions")
        self.folder.mkdir(parents=True, exist_ok=True)
        super().__init__(f"{key} jsonl {len(list(self.folder.iterdir()))}")
        self._family = []
        self._begin()

    def reset(self, reason="new"):
        """The store records no reason; a daily reset shows only by the night that passed."""
        self.clock += 86400 * (reason == "daily")
        self.path.rename(f"{self.path}.reset.{self.now().replace(':', '-')}")
        self._begin()

    def _begin(self):
        self.session_id = self.new_id()
        self._family.append(self.session_id)
        self.path = self.folder / f"{self.session_id}.jsonl"
        self._header()
        index_path = self.folder / "sessions.json"
        index = json.loads(index_path.read_bytes()) if index_path.exists() else {}
        index[self.key] = {
            "sessionId": self.session_id,
            "sessionFile": f"/where/it/once/was/{self.path.name}",
            "updatedAt": int(self.clock * 1000),
            "usageFamilySessionIds": self._family,
        }
        index_path.write_text(json.dumps(index))


class SqliteChat(Chat):
    """`agent/openclaw-agent.sqlite` at schema 23, with rows of 1 KiB and more in zstd."""

    def __init__(self, agents_dir, key=KEY):
        self.key = key
        self.folder = Path(agents_dir, key.split(":")[1], "sessions")
        self.path = self.folder.parent / "agent" / "openclaw-agent.sqlite"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.path)
        self.db.executescript(SCHEMA)
        (windows,) = self.db.execute("SELECT count(*) FROM session_windows").fetchone()
        super().__init__(f"{key} sqlite {windows}")
        self.compress = True
        self.session_id = None
        self.new_window()

    def __del__(self):
        with contextlib.suppress(sqlite3.Error):
            self.db.close()

    def reset(self, reason="new"):
        return self.event("reset", reason=reason)

    def new_window(self, reason=None):
        """Give the key a new, empty session."""
        previous, self.session_id, self._seq = self.session_id, self.new_id(), 0
        self._insert("session_windows", self.session_id, self.key, previous, reason)
        self._insert("session_nodes", self.key, self.session_id, "{}", int(self.clock * 1000))
        self._insert("transcript_rewrite_watermarks", self.session_id, self.new_id())
        self._header()

    def rewind(self, event_id):
        """As OpenClaw does it: a new session id, a copy of every event, then a leaf."""
        lines, tip = self._lines()[1:], self.tip
        self.new_window()
        for line in lines:
            self.raw(line, json.loads(line)["id"])
        self.tip = tip
        super().rewind(event_id)

    def trim(self, keep):
        """Keep the last events only, renumbered under a new generation."""
        records = [json.loads(line) for line in self._lines()[-keep:]]
        records[0]["parentId"] = None
        self._clear()
        self._insert("transcript_rewrite_watermarks", self.session_id, self.new_id())
        self._header()
        for record in records:
            self.raw(dumps(record), record["id"])
        self.tip = records[-1]["id"]

    def freeze(self, in_database=False):
        """Move the rows to cold storage."""
        records = [{"kind": "header", "sessionId": self.session_id, "generation": "cold"}]
        for seq, line in enumerate(self._lines()):
            records.append({"kind": "event", "row": {"seq": seq, "event_json": line}})
        records.append({"kind": "fts", "row": {"text": "An index copy.", "role": "user"}})
        path = self.folder / "cold" / f"{self.new_id()}.jsonl.zst"
        blob = self._archive([dumps(record) for record in records], None if in_database else path)
        stored = blob if in_database else None
        self._insert("session_transcript_cold_archives", self.session_id, "cold", path.name, stored)
        self._flush()
        return path

    def delete(self):
        """Remove the conversation; returns the archive that is left."""
        stamp = self.now().replace(":", "-")
        path = self.folder / f"{self.session_id}.jsonl.deleted.{stamp}.{'0' * 32}.zst"
        blob = self._archive(self._lines(), path)
        self._insert(
            "session_transcript_archives", self.session_id, self.key, "deleted", path.name, blob, 0
        )
        for table in ("session_nodes", "session_windows"):
            self.db.execute(f"DELETE FROM {table} WHERE session_key=?", (self.key,))
        self._flush()
        return path

    def _archive(self, lines, path):
        blob = zstd.compress("".join(line + "\n" for line in lines).encode())
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(blob)
        self._clear()
        return blob

    def _lines(self):
        query = (
            "SELECT event_json, event_zstd FROM transcript_events WHERE session_id=? ORDER BY seq"
        )
        rows = self.db.execute(query, (self.session_id,))
        return [text or zstd.decompress(frame).decode() for text, frame in rows]

    def _clear(self):
        for table in ("transcript_events", "transcript_event_identities"):
            self.db.execute(f"DELETE FROM {table} WHERE session_id=?", (self.session_id,))
        self._seq = 0

    def _append(self, line, event_id):
        packed = self.compress and 1024 <= len(line) <= 4 * 2**20
        content = (None, zstd.compress(line.encode())) if packed else (line, None)
        self._insert("transcript_events", self.session_id, self._seq, *content)
        if event_id:
            self._insert("transcript_event_identities", self.session_id, event_id, self._seq)
        self._seq += 1

    def _insert(self, table, *values):
        self.db.execute(f"REPLACE INTO {table} VALUES ({','.join('?' * len(values))})", values)

    def _flush(self):
        self.db.commit()


class ClaudeChat(FileChat):
    """One Claude Code transcript. It knows no resets or heartbeats."""

    def __init__(self, path):
        self.path = Path(path)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        super().__init__(self.path.name)
        self.session_id = self.path.stem
        self.raw(dumps({"type": "queue-operation", "sessionId": self.session_id}))

    def user(self, text):
        return self.event("user", message={"role": "user", "content": text})

    def assistant(self, text, thinking=None):
        reply = self.new_id()
        if thinking:
            self.block({"type": "thinking", "thinking": thinking}, reply)
        return self.block({"type": "text", "text": text}, reply)

    def block(self, block, reply):
        return self.event("assistant", message={"id": reply, "content": [block]})

    def tool(self, name, arguments, failed=False, output="ok"):
        call = {"type": "tool_use", "id": self.new_id(), "name": name, "input": arguments}
        self.block(call, self.new_id())
        return self.result(call["id"], failed, output)

    def result(self, call_id, failed=False, output="ok"):
        block = {"type": "tool_result", "tool_use_id": call_id, "is_error": failed}
        return self.user([{**block, "content": output}])

    def write(self, path, content, failed=False):
        return self.tool("Write", {"file_path": path, "content": content}, failed)

    def edit(self, path, old, new, failed=False):
        return self.tool("Edit", {"file_path": path, "old_string": old, "new_string": new}, failed)

    def compaction(self, summary="A summary of the conversation so far."):
        self.event(
            "system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=self.tip
        )
        return self.event("user", isCompactSummary=True, message={"content": summary})

    def rewind(self, event_id):
        self.tip = event_id

    def event(self, kind, **fields):
        record = {"parentUuid": self.tip, "type": kind, "uuid": self.new_id()}
        record |= {"sessionId": self.session_id, "timestamp": self.now(), **fields}
        self.raw(dumps(record))
        self.tip = record["uuid"]
        return self.tip
