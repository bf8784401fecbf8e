"""`gitmem hook hermes`: Hermes's shell hooks.

Hermes keeps what a hook adds to a message, and sends it again with each later one. So the block
comes once, at a conversation's start and after a compaction, and other turns get only news.
"""

from __future__ import annotations

import os

import xxhash

from gitmem.errors import unless_indexing
from gitmem.features.machine import past
from gitmem.features.setup.other_folders import start_missing
from gitmem.features.turn import lifecycle, projects
from gitmem.features.turn.open_turns import ToolLog
from gitmem.features.turn.pinned_owner import PinnedOwner
from gitmem.git.refs import MAIN
from gitmem.hosts.hermes import chats, places, tools
from gitmem.hosts.hermes.host import owners_key
from gitmem.hosts.hermes.transcripts import open_database
from gitmem.store.cache import Cache
from gitmem.store.project import Project
from gitmem.store.scope import Caller
from gitmem.store.state import has_history, home_of
from gitmem.system import disk
from gitmem.text.plain import shell_word
from gitmem.transcripts.model import FileChange
from gitmem.transcripts.rows import as_object, as_string, load

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.hosts.hermes.database import Database
    from gitmem.store.workspace import Store

TOOL_EVENTS = ("pre_tool_call", "post_tool_call")
# `on_session_end` ends a turn; `on_session_finalize` ends the conversation.
EVENTS = ("pre_llm_call", *TOOL_EVENTS, "on_session_end", "on_session_finalize")
WRITING_TOOLS = ("memory", "write_file", "patch", "skill_manage")
# The tools that may read outside text or write unseen, as in `transcripts/outside_text.py`.
OTHER_TOOLS = "terminal|process|execute_code|web_.*|browser_.*|mcp_.*|x_search|computer_use"
OTHER_TOOLS += "|discord|feishu_.*|.*_analyze"
SECONDS = 8  # then the hook gives up by itself, so that it can say why
_COMMAND, _REPLY = "gitmem_command", "transform_llm_output"  # the plugin sends these
_OWN_REVIEW = "Review the conversation above and "  # Hermes asks itself this in the background
_SUB_AGENTS_RESULT = "[ASYNC DELEGATION "
_TURNS = "hermes-turns"


def handle(event: HookCall) -> Json | None:
    name = event.need("hook_event_name")
    is_known = name in (*EVENTS, _COMMAND, _REPLY)
    if not is_known or (name == "on_session_finalize" and not event.text("session_id")):
        return None  # or it was closed before the first message
    event.name, home = name, places.home()
    if has_history(root := places.workspace_in(home)) or past.find_past(root):
        event.root = root  # so that a failure is recorded, and a write refused
        event.about_to_write = [write.path for write in _writes(event, home, name == EVENTS[1])]
    call = _Call(event, home)
    if not (has_history(root := places.workspace_in(call.home)) or past.find_past(root)):
        return None
    event.root = root
    return event.within(SECONDS, lambda: call.answer(root))


def failed(event: HookCall, cause: str) -> Json | None:
    """Only a write is answered. The cause is also on standard error and in `status`."""
    if event.name == _COMMAND:
        return {"text": f"gitmem: {cause}"}
    refusal = event.refusal_after(cause)
    return {"action": "block", "message": refusal} if refusal else None


def _writes(event: HookCall, home: str, is_tool: bool) -> list[FileChange]:
    tool, given = event.text("tool_name"), as_object(event.fields.get("tool_input"))
    if not is_tool or tool not in WRITING_TOOLS:
        return []
    if tool == "skill_manage":
        return tools.skill_changes(f"{home}/skills", given)
    if tool != "memory":
        folder = os.environ.get("TERMINAL_CWD") or event.text("cwd") or os.devnull
        folder = os.path.join(event.text("cwd") or os.devnull, folder)
        changes = [change.from_folder(folder) for change in tools.file_changes(tool, given)]
        # A relative path follows the terminal's `cd`, which only the result shows.
        result = load(as_string(as_object(event.fields.get("extra")).get("result"))) or {}
        resolved = as_string(result.get("resolved_path"))
        return [*changes, *([FileChange(path=resolved)] if resolved else [])]
    path = f"{home}/{tools.memory_file(given)}"
    entries = tools.entries_of((disk.read(path) or b"").decode(errors="replace"))
    tools.memory_edits(given, entries)
    return [FileChange(path=path, content=tools.SEPARATOR.join(entries))]


def _home_with(home: str, session_id: str) -> tuple[str, Database]:
    """The home whose database knows this conversation: the given one, or one of its profiles."""
    own = home, open_database(f"{home}/{places.DATABASE}")[0]
    if not session_id or own[1].conversation(session_id):
        return own
    profiles = (f"{home}/profiles/{name}" for name in disk.names_in(f"{home}/profiles"))
    others = ((folder, open_database(f"{folder}/{places.DATABASE}")[0]) for folder in profiles)
    return next((each for each in others if each[1].conversation(session_id)), own)


class _Call:
    def __init__(self, event: HookCall, home: str) -> None:
        self.event, self.extra = event, as_object(event.fields.get("extra"))
        self._cache = Cache(f"{home_of(places.workspace_in(home))}/.gitmem/cache")
        self._turns: dict[str, list[str]] = self._cache.load(_TURNS, None) or {}
        # Only a turn's first event says where it runs, and `execute_code` names just its task.
        self._names = list(
            filter(None, [event.text("session_id"), as_string(self.extra.get("task_id"))])
        )
        known = next(
            (self._turns[name] for name in self._names if name in self._turns), ["", "", ""]
        )
        self.id = event.text("session_id") or known[0]
        self.platform = as_string(self.extra.get("platform")) or known[1] or None
        is_opening = event.name == "pre_llm_call"
        self.sender = (as_string(self.extra.get("sender_id")) if is_opening else known[2]) or None
        self.home, self.database = _home_with(home, self.id)
        self.conversation = chats.conversation_of(self.database, self.id, self.platform)
        if event.name == _COMMAND:
            self.conversation = chats.of_a_command(self.extra)
        # A gateway that serves several profiles gives every hook the default one's home.
        profile = (self.conversation.session_key or "").partition("agent:")[2].partition(":")[0]
        if (named := f"{home}/profiles/{profile}") in places.profiles_in(home):
            self.home = named
        is_timer = self.conversation.source == chats.TIMER
        self.origin = "automation" if is_timer else "agent-autonomous"

    def _note_turn(self) -> None:
        own = {name: [self.id, self.platform or "", self.sender or ""] for name in self._names}
        if self.event.name == "pre_llm_call" and self._turns | own != self._turns:
            self._cache.save(_TURNS, None, dict([*self._turns.items(), *own.items()][-200:]))

    def answer(self, root: str) -> Json | None:
        event = self.event
        if event.name == _COMMAND:
            from gitmem.hosts.hermes import chat

            return chat.answer(event, self.conversation, self.extra)
        self._note_turn()
        self.pinned, self.log = (
            PinnedOwner(root, event.host),
            ToolLog.of(root, self.conversation.id),
        )
        self.chat = chats.chat_of(self.conversation, self.sender, self.pinned).replace(
            tool_log=self.log.path,
            has_run_shell=False,
            sub_agent=self.id if self.platform == "subagent" else None,
        )
        self.writes = _writes(event, self.home, event.name in TOOL_EVENTS)
        is_owners, is_opening = self.chat.is_owners, event.name == EVENTS[0]
        caller = Caller(in_owners_chat=is_owners, has_guests=not is_owners, origin=self.origin)
        caller.in_turn = event.name in (*TOOL_EVENTS, "on_session_end", _REPLY)
        if event.name not in TOOL_EVENTS or self.writes:
            return event.run(caller, self._work, is_turn=is_opening)
        if event.name == "pre_tool_call":
            given, tool = as_object(event.fields.get("tool_input")), event.text("tool_name") or ""
            agent = self.chat.sub_agent
            self.log.note_tool(tool, given, agent, lambda: event.run(caller, self._record_turn))
        return None

    def _project(self, store: Store) -> Project:
        is_stored = self.database.conversation(self.id) is not None
        transcript = f"{self.database.path}#{self.id}" if is_stored else os.devnull
        key = self.conversation.key(owners_key(store))
        return Project(store.acting_as(session=key, transcript=transcript))

    def _record_turn(self, store: Store) -> None:
        projects.record_turn(self._project(store), self.chat)

    def _work(self, store: Store) -> Json | None:
        project = self._project(store)
        store, paths = project.own, [write.path for write in self.writes]
        elsewhere = [w for w in self.writes if project.place_of(w.path)[0] != store.root]
        match self.event.name:
            case "pre_llm_call":
                # A sub-agent, and the review after a turn, go on with what that turn has read.
                goes_on = not self._has_a_reader() and self.platform != chats.TIMER
                start_missing(project, self.event.host, None)
                projects.begin_turn(project, self.chat, self._inherited(store), goes_on=goes_on)
                context = self._context(store) if self._has_a_reader() else ""
                return {"context": context} if context else None
            case "pre_tool_call":
                refusal = lifecycle.before_write(store, self.chat, self.writes).refusal
                refusal = refusal or projects.before_write(project, self.chat, elsewhere).refusal
                return {"action": "block", "message": refusal} if refusal else None
            case "post_tool_call":
                lifecycle.after_write(store, self.chat, paths)
                projects.after_write(project, self.chat, elsewhere)
            case "transform_llm_output":
                return self._news(project) if self.chat.is_owners and self._has_a_reader() else None
            case "on_session_end":
                projects.close_turn(project, self.chat)
                if self._has_a_reader():
                    lifecycle.end_turn(store)
            case _:
                projects.close(project, self.chat)
        return None

    def _inherited(self, store: Store) -> str | None:
        """A sub-agent runs in the background, and its result comes as a message."""
        if self.chat.sub_agent:
            projects.share_outside_text(store, self.chat)
        is_result = _SUB_AGENTS_RESULT in as_string(self.extra.get("user_message"))
        return self.log.sub_agents_read() if is_result else None

    def _has_a_reader(self) -> bool:
        """Whether a person takes part in this turn, as in no timer's, subagent's or review's."""
        is_review = as_string(self.extra.get("user_message")).startswith(_OWN_REVIEW)
        return not is_review and self.platform not in (chats.TIMER, "subagent")

    def _news(self, project: Project) -> Json:
        from gitmem.hosts.chat import alerts
        from gitmem.hosts.hermes import config

        projects.record_turn(project, self.chat)
        pinned, spelling = self.pinned.news(chats.HOW_TO_NAME), chats.spelling_on(self.platform)
        # A memory provider stores the whole reply, and would give held words to the model.
        quotes = not config.section(config.read_leniently(self.home), "memory").get("provider")
        return alerts.with_reply(project.own, pinned, spelling, has_buttons=False, quotes=quotes)

    def _context(self, store: Store) -> str:
        from gitmem.features.review import unwritten
        from gitmem.features.turn import block

        # How things stood at this conversation's last turn.
        name = f"hermes-{xxhash.xxh3_64_hexdigest(self.id.encode(errors='replace'))}"
        compacted, head = self.database.compacted_rows(self.id), store.repo.refs.read(MAIN)
        last_compacted, last_head = store.cache.load(name, self.id) or (None, head)
        parts = self._opening(store) if compacted != last_compacted else []
        if last_head and last_head != head:
            from gitmem.hosts.hermes import frozen

            parts.append(unless_indexing(lambda: frozen.changes_since(store, last_head), ""))
        if self.chat.is_owners:
            parts.append(block.lines_for(store, as_string(self.extra.get("user_message"))))
            unwritten.note_request(Project(store), as_string(self.extra.get("user_message")))
        if (compacted, head) != (last_compacted, last_head) and not store.shared.is_indexing:
            store.cache.save(name, self.id, (compacted, head))
        return "\n\n".join(filter(None, parts))

    def _opening(self, store: Store) -> list[str]:
        from gitmem.hosts.shipped import command_line

        goes_on = self.database.last_message(self.id) is not None
        opening = projects.opening_context(Project(store), self.chat, goes_on, tells=False)
        gitmem = f"{command_line()} -C {shell_word(store.root)}"
        session = f"--session {shell_word(store.scope.require_session())}"
        guidance = (
            f"Where you have a terminal, log a decision, correction or constraint with `{gitmem} "
            f"wal TEXT {session}`, and where a task stands with `{gitmem} checkpoint --task TEXT "
            f"{session}`. Never log a secret. Any other gitmem command is for the user to run."
        )
        return [opening.context or "", guidance]
