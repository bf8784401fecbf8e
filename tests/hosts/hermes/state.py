"""A builder of Hermes's `state.db`, with the calls of `transcript_stores.Chat`."""

import itertools
import json
import sqlite3
import time
from contextlib import closing
from pathlib import Path

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS schema_version AS SELECT 22 AS version;
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, source, user_id, session_key, chat_id, chat_type, display_name,
    parent_session_id, end_reason, cwd);
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, role, content, tool_call_id, tool_calls,
    timestamp, active DEFAULT 1, compacted DEFAULT 0);
"""
SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] A summary.\n\n--- END OF CONTEXT SUMMARY ---"
_numbers = itertools.count(1)


class HermesChat:
    def __init__(self, home, source="cli", **fields):
        self.path, self._clock = Path(home, "state.db"), 0
        self.session_id = f"20260302_{next(_numbers):06}"
        with closing(sqlite3.connect(self.path)) as database:
            database.executescript(SCHEMA)
        self._insert("sessions", id=self.session_id, source=source, **fields)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            database.row_factory = sqlite3.Row
            return [dict(row) for row in database.execute(statement, values)]

    def _insert(self, table, **row):
        marks = ",".join("?" * len(row))
        self.sql(f"INSERT INTO {table} ({','.join(row)}) VALUES ({marks})", *row.values())

    def _now(self):
        self._clock = max(time.time(), self._clock + 0.01)
        return self._clock

    def row(self, **fields):
        row = {"session_id": self.session_id, "timestamp": self._now(), **fields}
        self._insert("messages", **row)

    def user(self, text):
        self.row(role="user", content=text)

    def assistant(self, text):
        self.row(role="assistant", content=text)

    def tool(self, name, arguments, failed=False):
        function = {"name": name, "arguments": json.dumps(arguments)}
        made = {"id": f"call_{next(_numbers)}", "function": function}
        self.row(role="assistant", content="", tool_calls=json.dumps([made]))
        self.row(role="tool", content=json.dumps({"success": not failed}), tool_call_id=made["id"])

    def write(self, path, content, failed=False):
        self.tool("write_file", {"path": str(path), "content": content}, failed)

    def _active(self):
        query = "SELECT * FROM messages WHERE session_id=? AND active ORDER BY id"
        return self.sql(query, self.session_id)

    def compaction(self, first=0, last=0, merged=False, same_times=False, rotated=False):
        """Store the first rows, a summary and the last rows; in a new session if `rotated`."""
        seen = self._active()
        head, tail = seen[:first], seen[len(seen) - last :]
        if merged:
            kept = f"{tail[0]['content']}\n\n[END OF PRIOR CONTEXT — COMPACTION SUMMARY BELOW]"
            content = f"[PRIOR CONTEXT — for reference only]\n{kept}\n\n{SUMMARY}"
            tail[0] = {**tail[0], "content": content}
        else:
            tail.insert(0, {"role": "user", "content": SUMMARY})
        if rotated:
            self.sql("UPDATE sessions SET end_reason='compression' WHERE id=?", self.session_id)
            parent, self.session_id = self.session_id, f"{self.session_id}r"
            self._insert("sessions", id=self.session_id, source="cli", parent_session_id=parent)
        for row in seen * (not rotated):
            self.sql("UPDATE messages SET active=0, compacted=1 WHERE id=?", row["id"])
        copied = ("role", "content", "tool_calls", "tool_call_id", *["timestamp"] * same_times)
        now = self._now()
        for number, row in enumerate([*head, *tail]):
            kept = {name: row[name] for name in copied if name in row}
            self.row(**{"timestamp": now + number * 1e-6, **kept})

    def undo(self, rows):
        for row in self._active()[-rows:]:
            self.sql("UPDATE messages SET active=0 WHERE id=?", row["id"])
