"""The conversations in Hermes's `state.db`."""

from __future__ import annotations

from gitmem.record import Record
from gitmem.transcripts.database import ReadOnlyDatabase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.transcripts.branch import Warn

NEWEST_SCHEMA = 22
_AT_THE_MACHINE = ("cli", "tui", "desktop", "acp")  # the sources where the owner types
_FIELDS = (
    *("id", "source", "session_key", "chat_id", "chat_type", "display_name"),
    *("user_id", "parent_session_id", "end_reason", "cwd"),
)


class Conversation(Record):
    """A row of `sessions`. Only a chat that came through the gateway has a `session_key`."""

    id: str
    source: str | None = None
    session_key: str | None = None
    chat_id: str | None = None
    chat_type: str | None = None
    display_name: str | None = None
    user_id: str | None = None
    parent_session_id: str | None = None
    end_reason: str | None = None
    cwd: str | None = None

    @property
    def is_local(self) -> bool:
        """One that began at the machine may have been handed over to the gateway."""
        return self.source in _AT_THE_MACHINE and not (self.session_key or "").startswith("agent:")

    def key(self, owners_key: str) -> str:
        """Its session in gitmem. All that the owner types at the machine is one session."""
        if self.is_local:
            return owners_key
        return self.session_key or f"hermes:{self.source}:{self.id}"


class Database(ReadOnlyDatabase):
    """Hermes adds columns from release to release, so a missing one reads as null."""

    def __init__(self, path: str, warn: Warn) -> None:
        super().__init__(path, warn)
        self._sessions = self.columns_of("sessions")
        self._messages = self.columns_of("messages")
        self.is_hermes = {"id", "source"} <= self._sessions and "session_id" in self._messages

    def warn_of_newer_schema(self) -> None:
        found = self.first("SELECT version FROM schema_version")
        if found and isinstance(found[0], int) and found[0] > NEWEST_SCHEMA:
            self.warn(
                f"{self.path} has schema {found[0]}, and gitmem knows up to {NEWEST_SCHEMA};"
                " messages may be missing."
            )

    def conversation(self, session_id: str) -> Conversation | None:
        columns = _selected(_FIELDS, self._sessions)
        found = self.first(f"SELECT {columns} FROM sessions WHERE id=?", session_id)
        return _conversation(found) if found else None

    def ancestors(self, conversation: Conversation) -> list[Conversation]:
        """Nearest first: what it was compacted from, branched from or delegated by."""
        chain = {conversation.id: conversation}
        while (parent := conversation.parent_session_id) and parent not in chain:
            if not (found := self.conversation(parent)):
                break
            chain[parent] = conversation = found
        return list(chain.values())[1:]

    def spoken_in(self) -> list[tuple[Conversation, float]]:
        """Each conversation with the time of its last message, newest first.

        A subagent's is left out, and so is one that goes on under another id.
        """
        last = "SELECT max(timestamp) FROM messages WHERE session_id=sessions.id"
        columns = _selected(_FIELDS, self._sessions)
        rows = self.select(f"SELECT {columns}, ({last}) AS last FROM sessions ORDER BY last DESC")
        found = [(_conversation(row), row[-1]) for row in rows if row[-1] is not None]
        parents = {conversation.parent_session_id for conversation, _ in found}
        return [
            (conversation, moment)
            for conversation, moment in found
            if conversation.source != "subagent"
            and not (conversation.end_reason == "compression" and conversation.id in parents)
        ]

    def messages(self, session_id: str, fields: tuple[str, ...], tool_chars: int) -> list[Any]:
        """In order, each with its content last; of a tool's output, only the beginning."""
        content = f"CASE role WHEN 'tool' THEN substr(content, 1, {tool_chars}) ELSE content END"
        columns = _selected(fields, self._messages)
        query = f"SELECT {columns}, {content} FROM messages WHERE session_id=? ORDER BY id"
        return self.select(query, session_id)

    def last_message(self, session_id: str) -> int | None:
        found = self.first("SELECT max(id) FROM messages WHERE session_id=?", session_id)
        return found[0] if found else None

    def compacted_rows(self, session_id: str) -> int:
        """It grows with each compaction."""
        query = "SELECT count(*) FROM messages WHERE session_id=? AND active=0 AND compacted=1"
        found = self.first(query, session_id)
        return found[0] if found else 0


def _selected(fields: tuple[str, ...], present: set[str]) -> str:
    return ", ".join(field if field in present else "NULL" for field in fields)


def _conversation(row: tuple[Any, ...]) -> Conversation:
    values = zip(_FIELDS, row, strict=False)
    return Conversation(**{name: str(value) for name, value in values if value is not None})
