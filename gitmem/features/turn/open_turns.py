"""The turns that have begun and not ended, and what each conversation's tools have done.

None of this needs an open store, since a hook comes here for every command that the agent runs.
"""

from __future__ import annotations

import os
import time

import xxhash

from gitmem.history.authors import GUEST, OUTSIDE, Chat
from gitmem.record import Record
from gitmem.store.cache import Cache
from gitmem.store.state import State, home_of
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from gitmem.transcripts.rows import Json

PREFIX = "turn-"
_LONGEST_SECONDS = 3600  # an interrupted turn never reports its end
_KEPT_SECONDS = 30 * 24 * 3600
_READ, _EARLIER, _SHELL, _AGENT = "read", "earlier", "shell", "agent "


class ToolLog:
    """What one conversation has read and run. Each line of its file is a name and a value.

    Hooks of parallel tool calls add to it at once, so a turn only appends.
    """

    def __init__(self, path: str) -> None:
        self.path = path

    @classmethod
    def of(cls, root: str, conversation: str) -> ToolLog:
        name = xxhash.xxh3_64_hexdigest(conversation.encode(errors="replace"))
        return cls(State(root).path(f"turns/{name}"))

    def _values(self) -> dict[str, str]:
        lines = (disk.read(self.path) or b"").decode(errors="replace").splitlines()
        return dict(line.partition("\t")[::2] for line in reversed(lines))

    def _add(self, name: str, value: str) -> None:
        disk.make_folders(os.path.dirname(self.path), 0o700)
        with open(self.path, "ab") as file:
            file.write(f"{name}\t{value}\n".encode(errors="replace"))

    def read(self, agent: str | None = None) -> str | None:
        """The outside text of this turn. A sub-agent may outlast the turn that started it."""
        values = self._values()
        return values.get(_READ) or values.get(f"{_AGENT}{agent}")

    def sub_agents_read(self) -> str | None:
        return next((v for name, v in self._values().items() if name.startswith(_AGENT)), None)

    def note_read(self, what: str, agent: str | None = None) -> None:
        self._add(_READ, what)
        if agent:
            self._add(f"{_AGENT}{agent}", what)

    def note_tool(
        self, tool: str, arguments: Json, agent: str | None, record_turn: Callable[[], object]
    ) -> None:
        """Before a call. What the turn wrote until it first reads outside text is recorded."""
        from gitmem.transcripts.outside_text import MCP, is_shell, read_by

        read, values = read_by(tool, arguments), self._values()
        try:
            if read and _READ not in values and _SHELL in values:
                record_turn()
        finally:
            if (is_shell(tool) or read == MCP) and _SHELL not in values:
                self._add(_SHELL, "yes")
            if read and (_READ not in values or (agent and _AGENT + agent not in values)):
                self.note_read(read, agent)

    def begin_turn(self) -> None:
        if not (values := self._values()):
            return
        kept = {name: value for name, value in values.items() if name.startswith(_AGENT)}
        if earlier := values.get(_READ) or values.get(_EARLIER):
            kept[_EARLIER] = earlier
        if not kept:
            disk.remove(self.path)
        elif kept != values:
            lines = "".join(f"{name}\t{value}\n" for name, value in kept.items())
            disk.replace(self.path, lines.encode(), durable=False)
            self._remove_old_ones()

    def _remove_old_ones(self) -> None:
        folder = os.path.dirname(self.path)
        for path in (f"{folder}/{name}" for name in disk.names_in(folder)):
            if time.time() - disk.changed_at(path) > _KEPT_SECONDS:
                disk.remove(path)

    def applied_to(self, chat: Chat) -> Chat:
        values = self._values()
        return chat.replace(
            read=chat.read or self.read(chat.sub_agent),
            read_earlier=values.get(_EARLIER),
            has_run_shell=chat.has_run_shell or _SHELL in values,
        )


def as_it_stands(chat: Chat) -> Chat:
    """With all that its tools have done by now."""
    return ToolLog(chat.tool_log).applied_to(chat) if chat.tool_log else chat


class Turn(Record):
    session: str | None
    transcript: str | None
    origin: str | None
    chat: Chat
    # Given when it begins:
    id: str | None = None
    began: float = 0
    settings: list[bytes | None] = []  # the two files

    @property
    def name(self) -> str:
        """Two conversations of one project share a session, but not a transcript."""
        which = repr((self.session, self.chat.sub_agent or self.transcript))
        return PREFIX + xxhash.xxh3_64_hexdigest(which.encode())


class OpenTurns:
    """In one folder."""

    def __init__(self, root: str) -> None:
        self._cache = Cache(f"{home_of(root)}/.gitmem/cache")

    def begin(self, turn: Turn) -> None:
        begun = turn.replace(id=os.urandom(4).hex(), began=time.time())
        self._cache.save(turn.name, PREFIX, vars(begun) | {"chat": vars(turn.chat)})

    def end(self, turn: Turn) -> None:
        self._cache.remove(turn.name)

    def named(self, name: str) -> Turn | None:
        saved = self._cache.load(name, PREFIX)
        return saved and Turn(**saved | {"chat": as_it_stands(Chat(**saved["chat"]))})

    def all(self, own: Turn | None = None, at: float | None = None) -> list[Turn]:
        """Those that ran `at` that time, oldest first. The caller's `own` counts at any."""
        found = []
        for began, name in sorted(self._begun()):
            is_running = (at or time.time()) - began <= _LONGEST_SECONDS
            if (is_running or (own and own.name == name)) and (turn := self.named(name)):
                found.append(turn)
        return found

    def in_conversation_of(self, chat: Chat) -> list[Turn]:
        return [turn for turn in self.all() if turn.chat.tool_log == chat.tool_log]

    def end_overdue(self) -> None:
        """Once all edits are recorded."""
        for began, name in self._begun():
            if time.time() - began > _LONGEST_SECONDS:
                self._cache.remove(name)

    def _begun(self) -> list[tuple[float, str]]:
        folder = self._cache.folder
        names = (name for name in disk.names_in(folder) if name.startswith(PREFIX))
        return [(disk.changed_at(f"{folder}/{name}"), name) for name in names if "." not in name]


def least_trusted(turns: Iterable[Turn]) -> Turn | None:
    """The first that is a guest's, or else the first that has read outside text."""
    by_source = {turn.chat.whose: turn for turn in reversed(list(turns))}
    return by_source.get(GUEST) or by_source.get(OUTSIDE)
