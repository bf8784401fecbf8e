"""`gitmem hook hermes`: Hermes's shell hooks.

Hermes keeps what a hook adds to a message, and sends it again with each later one. So the block
comes once, at a conversation's start and after a compaction, and other turns get only news.
"""

from __future__ import annotations

import os

import xxhash

from gitmem.errors import unless_indexing
from gitmem.features.machine import past
from gitmem.features.turn import lifecycle
from gitmem.git.refs import MAIN
from gitmem.hosts.hermes import chats, places, tools
from gitmem.hosts.hermes.host import owners_key
from gitmem.hosts.hermes.transcripts import open_database
from gitmem.store.project import Project
from gitmem.store.scope import Caller
from gitmem.store.state import has_history
from gitmem.system import disk
from gitmem.text.plain import shell_word
from gitmem.transcripts.model import FileChange
from gitmem.transcripts.rows import as_object, as_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.workspace import Store

TOOL_EVENTS = ("pre_tool_call", "post_tool_call")
# `on_session_end` ends a turn; `on_session_finalize` ends the conversation.
EVENTS = ("pre_llm_call", *TOOL_EVENTS, "on_session_end", "on_session_finalize")
WRITING_TOOLS = ("memory", "write_file", "patch")
SECONDS = 8  # then the hook gives up by itself, so that it can say why
FOR_THE_OWNER = "gitmem has news that the user has not seen. Begin your reply with it, unchanged:"
_OWN_REVIEW = "Review the conversation above and "  # Hermes asks itself this in the background


def handle(event: HookCall) -> Json | None:
    name, home = event.need("hook_event_name"), places.home()
    root = places.workspace_in(home)
    if name not in EVENTS or not (has_history(root) or past.find_past(root)):
        return None
    event.name, event.root = name, root
    if name == "on_session_finalize" and not event.text("session_id"):
        return None  # it was closed before the first message
    call = _Call(event, home)
    if name in TOOL_EVENTS and not call.writes:
        return None
    is_owners = call.chat.is_owners
    caller = Caller(in_owners_chat=is_owners, has_guests=not is_owners, origin=call.origin)
    return event.within(SECONDS, lambda: event.run(caller, call.work, is_turn=name == EVENTS[0]))


def failed(_: str) -> None:
    """Hermes gets no reply; the cause is on standard error and in `status`."""


class _Call:
    def __init__(self, event: HookCall, home: str) -> None:
        self.event, self.home = event, home
        self.extra = as_object(event.fields.get("extra"))
        self.id = event.text("session_id") or ""
        self.database, _ = open_database(f"{home}/{places.DATABASE}")
        self.platform = as_string(self.extra.get("platform")) or None
        self.conversation = chats.conversation_of(self.database, self.id, self.platform)
        self.chat = chats.chat_of(self.conversation, as_string(self.extra.get("sender_id")) or None)
        is_timer = self.conversation.source == chats.TIMER
        self.origin = "automation" if is_timer else "agent-autonomous"
        self.writes = self._writes() if event.name in TOOL_EVENTS else []

    def work(self, store: Store) -> Json | None:
        is_stored = self.database.conversation(self.id) is not None
        store = store.acting_as(
            session=self.conversation.key(owners_key(store)),
            transcript=f"{self.database.path}#{self.id}" if is_stored else os.devnull,
        )
        match self.event.name:
            case "pre_llm_call":
                lifecycle.start_turn(store, self.chat)
                context = self._context(store) if self._has_a_reader() else ""
                return {"context": context} if context else None
            case "pre_tool_call":
                refusal = lifecycle.before_write(store, self.chat, self.writes).refusal
                return {"action": "block", "message": refusal} if refusal else None
            case "post_tool_call":
                lifecycle.after_write(store, self.chat, [write.path for write in self.writes])
            case "on_session_end" if self._has_a_reader():
                lifecycle.end_turn(store, self.chat)
            case "on_session_end":
                lifecycle.close_turn(store, self.chat)
            case _:
                from gitmem.features.turn import projects

                projects.close(Project(store), self.chat)
        return None

    def _has_a_reader(self) -> bool:
        """Whether a person takes part in this turn, as in no timer's, subagent's or review's."""
        is_review = as_string(self.extra.get("user_message")).startswith(_OWN_REVIEW)
        return not is_review and self.platform not in (chats.TIMER, "subagent")

    def _writes(self) -> list[FileChange]:
        tool, given = self.event.text("tool_name"), as_object(self.event.fields.get("tool_input"))
        if tool != "memory":
            folder = os.environ.get("TERMINAL_CWD") or self.event.text("cwd") or os.devnull
            folder = os.path.join(self.event.text("cwd") or os.devnull, folder)
            return [
                change.replace(path=os.path.join(folder, os.path.expanduser(change.path)))
                for change in tools.file_changes(tool or "", given)
            ]
        path = f"{self.home}/{tools.memory_file(given)}"
        entries = tools.entries_of((disk.read(path) or b"").decode(errors="replace"))
        tools.memory_edits(given, entries)
        return [FileChange(path=path, content=tools.SEPARATOR.join(entries))]

    def _context(self, store: Store) -> str:
        from gitmem.features.turn import block

        # How things stood at this conversation's last turn.
        name = f"hermes-{xxhash.xxh3_64_hexdigest(self.id.encode(errors='replace'))}"
        compacted, head = self.database.compacted_rows(self.id), store.repo.refs.read(MAIN)
        last_compacted, last_head = store.cache.load(name, self.id) or (None, head)
        if compacted != last_compacted:
            parts, news = self._opening(store)
        else:
            parts, news = [], lifecycle.news_for_owner(store, self.chat)
        if last_head and last_head != head:
            from gitmem.hosts.hermes import frozen

            parts.append(unless_indexing(lambda: frozen.changes_since(store, last_head), ""))
        if self.chat.is_owners:
            parts.append(block.lines_for(store, as_string(self.extra.get("user_message"))))
        if news:
            where = f"(In a terminal: gitmem -C {shell_word(store.root)} inbox)"
            # The indented lines quote notes. They may be a guest's, and a model reads this.
            unquoted = [line for line in news if not line.startswith(" ")]
            parts.append("\n".join([FOR_THE_OWNER, *unquoted, where]))
        if (compacted, head) != (last_compacted, last_head) and not store.shared.is_indexing:
            store.cache.save(name, self.id, (compacted, head))
        return "\n\n".join(filter(None, parts))

    def _opening(self, store: Store) -> tuple[list[str], list[str]]:
        from gitmem.features.turn import projects
        from gitmem.hosts.shipped import command_line

        goes_on = self.database.last_message(self.id) is not None
        opening = projects.opening_context(Project(store), self.chat, goes_on)
        gitmem = f"{command_line()} -C {shell_word(store.root)}"
        session = f"--session {shell_word(store.scope.require_session())}"
        guidance = (
            f"Where you have a terminal, log a decision, correction or constraint with `{gitmem} "
            f"wal TEXT {session}`, and where a task stands with `{gitmem} checkpoint --task TEXT "
            f"{session}`. Never log a secret. Any other gitmem command is for the user to run."
        )
        return [opening.context or "", guidance], opening.alerts or []
