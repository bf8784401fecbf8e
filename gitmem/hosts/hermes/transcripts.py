"""Hermes's conversations as transcripts. `state.db#ID` names one of them."""

from __future__ import annotations

import os

from gitmem.errors import BadInput
from gitmem.hosts.hermes.database import Conversation, Database
from gitmem.text.plain import count, shell_word
from gitmem.transcripts import times
from gitmem.transcripts.model import Cursor, FileChange, Found, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator

    from gitmem.hosts.hermes.messages import Stored
    from gitmem.transcripts.model import FileWrite, Message

_SQLITE = b"SQLite format 3\0"


class HermesTranscript(Transcript):
    """One conversation, with those that it was compacted from."""

    def __init__(self, database: Database, conversation: Conversation) -> None:
        super().__init__(f"{database.path}#{conversation.id}")
        database.warn = self.warn
        database.warn_of_newer_schema()
        self._database, self._conversation = database, conversation

    def tip(self) -> Cursor | None:
        name = self._conversation.id
        last = self._database.last_message(name)
        if last is None:
            return None
        return Cursor(session_id=name, seq=last, event_id=f"hermes-{last}")

    def events(
        self, after: Cursor | None = None, *, across_resets: bool = False
    ) -> Generator[Message | FileWrite, None, None]:
        from gitmem.hosts.hermes import messages

        self.stopped = "start"
        names = self._session_ids()
        saved = self._saved_until(after, names)
        if saved is not None and saved == self._database.last_message(names[-1]):
            self.stopped = "cursor"
            return
        for row_id, event in reversed(self._in_order(messages.read(self._database, names))):
            if saved is not None and row_id <= saved:
                break
            yield event
        if saved is not None:
            self.stopped = "cursor"

    def _session_ids(self) -> list[str]:
        names = [self._conversation.id]
        for earlier in self._database.ancestors(self._conversation):
            if earlier.end_reason != "compression":
                break
            names.insert(0, earlier.id)
        return names

    def _saved_until(self, cursor: Cursor | None, names: list[str]) -> int | None:
        """Ids only grow, so one that is still there divides the saved from the rest."""
        number = cursor.event_id.removeprefix("hermes-") if cursor else ""
        if not (number.isdecimal() and len(number) < 19):
            return None
        found = self._database.first("SELECT session_id FROM messages WHERE id=?", int(number))
        return int(number) if found and found[0] in names else None

    def _in_order(self, stored: list[Stored]) -> list[tuple[int, Message | FileWrite]]:
        from gitmem.hosts.hermes import tools
        from gitmem.transcripts.rows import Row, add_call, say

        home = os.path.dirname(os.path.abspath(self._database.path))
        entries: dict[str, list[str]] = {}  # of each file, as far as this conversation shows
        events: list[tuple[int, Message | FileWrite]] = []
        for message in stored:
            row = Row("event", f"hermes-{message.id}")
            row.time = times.iso(message.moment)
            say(row, message.role, message.text)
            for call_id, tool, arguments in message.calls:
                if tool == "memory":
                    path = f"{home}/{tools.memory_file(arguments)}"
                    edits = tools.memory_edits(arguments, entries.setdefault(path, []))
                    changes = [FileChange(path=path, edits=edits)]
                else:
                    changes = tools.file_changes(tool, arguments)
                    changes = [c.replace(path=self._placed(c.path)) for c in changes]
                add_call(row, call_id, changes)
            events += [(message.id, row.message)] if row.message else []
            events += [(message.id, write) for _, write in row.calls]
        return events

    def _placed(self, path: str) -> str:
        """A relative path is from where Hermes was started, never from its home."""
        return os.path.join(self._conversation.cwd or os.devnull, os.path.expanduser(path))


class KeyTranscript(Transcript):
    """A session's conversations, newest first. A new conversation counts as a reset."""

    def __init__(self, database: Database, conversations: list[Conversation]) -> None:
        self._database, self._conversations = database, conversations
        self._newest = HermesTranscript(database, conversations[0])
        super().__init__(self._newest.source)
        self.warnings, self.warn = self._newest.warnings, self._newest.warn

    def tip(self) -> Cursor | None:
        return self._newest.tip()

    def events(
        self, after: Cursor | None = None, *, across_resets: bool = False
    ) -> Generator[Message | FileWrite, None, None]:
        self.stopped = "start"
        for conversation in self._conversations:
            each = HermesTranscript(self._database, conversation)
            self._database.warn = self.warn
            events = each.events(after)
            if conversation is self._conversations[0] or across_resets:
                yield from events
            elif next(events, None):
                self.stopped = "reset"
                return
            if each.stopped == "cursor":
                self.stopped = "cursor"
                return


def open_database(path: str) -> tuple[Database, Transcript]:
    """With the transcript that stands for it if it cannot be read."""
    unread = Transcript(path)
    return Database(path, unread.warn), unread


def open_named(given: str, key: str | None, owners_key: str) -> Transcript | None:
    """What `--transcript` names, or None if that is no store of Hermes's."""
    path, name = os.path.expanduser(given), ""
    if not os.path.isfile(path):
        path, _, name = path.rpartition("#")
    if not _is_sqlite(path):
        return None
    database, unread = open_database(path)
    if database.failed:
        return unread
    if not database.is_hermes:
        return None
    if name and not database.conversation(name):
        hint = "`gitmem transcripts` in Hermes's home lists them."
        raise BadInput("no-transcript", f"{path} has no conversation {name[:60]!r}.", hint)
    if found := _of_key(database, name or key, owners_key):
        return found
    spoken_in = [conversation for conversation, _ in database.spoken_in()]
    if len(spoken_in) > 1:  # they may be other people's chats, so none is picked unasked
        problem = f"{path} holds {count(len(spoken_in), 'conversation')}, none of this session."
        example = shell_word(f"{path}#{spoken_in[0].id}")
        raise BadInput("no-transcript", problem, f"Name one, such as: --transcript {example}")
    return HermesTranscript(database, spoken_in[0]) if spoken_in else unread


def _is_sqlite(path: str) -> bool:
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE


def find(path: str, key: str, owners_key: str) -> Transcript:
    database, unread = open_database(path)
    if found := _of_key(database, key, owners_key):
        return found
    if database.failed:
        return unread
    hint = "`gitmem transcripts` lists those that it has."
    raise BadInput("no-transcript", f"Hermes has no conversation for {key}.", hint)


def _of_key(database: Database, key: str | None, owners_key: str) -> Transcript | None:
    """Hermes's own id for a conversation serves as a key too."""
    if named := database.conversation(key or ""):
        return HermesTranscript(database, named)
    found = [each for each, _ in database.spoken_in() if each.key(owners_key) == key]
    return KeyTranscript(database, found) if found else None


def newest(path: str) -> Transcript | None:
    database, _ = open_database(path)
    return next((HermesTranscript(database, each) for each, _ in database.spoken_in()), None)


def discover(path: str, owners_key: str) -> list[Found]:
    database, unread = open_database(path)
    found = [
        Found(
            key=conversation.key(owners_key),
            agent="hermes",
            state="live",
            source=f"{path}#{conversation.id}",
            updated=times.iso(moment),
            resume=f"hermes --resume {shell_word(conversation.id)}",
        )
        for conversation, moment in database.spoken_in()
    ]
    if database.failed:
        raise BadInput("unreadable-transcripts", unread.warnings[0], "Try again in a moment.")
    return found
