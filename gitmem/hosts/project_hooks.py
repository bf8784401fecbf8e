"""The hook events of Claude Code, which other coding agents send in the same form."""

from __future__ import annotations

import os

from gitmem.features.machine import past
from gitmem.features.setup.other_folders import start_missing
from gitmem.features.turn import lifecycle, project_watch, projects
from gitmem.features.turn.lifecycle import Outcome
from gitmem.features.turn.open_turns import ToolLog
from gitmem.history import project_conversations
from gitmem.history.authors import Chat
from gitmem.hosts.chat import prompts
from gitmem.store.project import Project
from gitmem.store.scope import Caller
from gitmem.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import FileChange

TOOL_EVENTS = ("PreToolUse", "PostToolUse")
EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    *TOOL_EVENTS,
    "Stop",
    "PreCompact",
    "SessionEnd",
    "SubagentStart",
    "SubagentStop",
)
# The tools that may read outside text or write unseen, as in `transcripts/outside_text.py`.
_OTHER_TOOLS = "Bash|PowerShell|Monitor|Web.*|.*[Mm]cp.*"
_OTHER_TOOLS += "|" + "|".join(prompts.SCHEDULING_TOOLS)
_FINISHED_TASK = "<task-notification>"  # starts a prompt that brings a sub-agent's result
# The agent may enter a new worktree at any time.
_OPENING_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse")
# Codex also reports each message to a sub-agent as a prompt.
_SUB_AGENTS_EVENTS = ("SubagentStart", "UserPromptSubmit", "SubagentStop")
SECONDS = 8  # then the hook gives up by itself, so that it can say why


def hook_groups(host: str, writing_tools: tuple[str, ...]) -> dict[str, Json]:
    """What an installer puts under each event."""
    from gitmem.hosts.shipped import command_line, guarding_hook

    hook = {"type": "command", "command": f"{command_line()} hook {host}", "timeout": SECONDS + 2}
    writers, guarding = "|".join(writing_tools), hook | {"command": guarding_hook(host)}
    return {name: {"hooks": [hook]} for name in EVENTS} | {
        "PreToolUse": {"matcher": f"^({writers}|{_OTHER_TOOLS})$", "hooks": [guarding]},
        "PostToolUse": {"matcher": writers, "hooks": [hook]},
    }


def failed(event: HookCall, cause: str) -> Json | None:
    """Only a write is answered. The cause is also on standard error and in `status`."""
    if prompts.typed_in(event.fields.get("prompt")) is not None:
        return prompts.blocked(f"gitmem: {cause}")
    refusal = event.refusal_after(cause)
    told = [f"A write to memory was refused, since gitmem is not working. {cause}"]
    return _reply(event, Outcome(refusal=refusal, alerts=told)) if refusal else None


class ProjectHook:
    """One call. A host subclasses this, and overrides what is particular to it."""

    def __init__(self, event: HookCall) -> None:
        self.event = event
        self.chat = Chat(host=event.host, sub_agent=event.text("agent_id"), has_run_shell=False)

    def writes(self) -> list[FileChange]:
        """What the event's tool call writes. A path may be relative to the event's `cwd`."""
        return []

    def started_in(self) -> str | None:
        """The folder in which the conversation began, if the host says."""
        return None

    def serves(self, root: str) -> bool:
        """False keeps hooks that are set for every folder out of this workspace."""
        return True

    def prepare(self, project: Store) -> None:
        """A conversation starts, or goes on after a compaction."""

    def guidance(self, project: Store) -> str:
        """What the agent is asked to do, below the block."""
        return ""

    def spelling(self) -> str | None:
        """How the owner types `/gitmem` here, if they can."""
        return None

    def is_run_by_an_agent(self) -> bool:
        return process.in_agents_shell()

    def answer(self) -> Json | None:
        name = self.event.need("hook_event_name")
        if name not in EVENTS:
            return None
        self.event.name = name
        return self.event.within(SECONDS, self._answer)

    def _answer(self) -> Json | None:
        event, cwd = self.event, self.event.need("cwd")
        is_tool = event.name in TOOL_EVENTS
        writes = [
            write.from_folder(cwd)
            for write in (self.writes() if is_tool else ())
            if "\0" not in write.path
        ]
        if event.name == "PostToolUse" and not writes:
            return None
        past.find_past(past.wiped_folder_at(cwd))
        places = [cwd, self.started_in(), *(os.path.dirname(write.path) for write in writes)]
        event.root = next(filter(None, map(projects.project_at, places)), None)
        if event.root is None or not self.serves(event.root):
            return None
        # Without a file, the session key would find some other conversation.
        transcript = event.text("transcript_path") or os.devnull
        caller = Caller(origin="agent-autonomous", transcript=transcript, in_owners_chat=True)
        caller.in_turn = is_tool or event.name.endswith("Stop")
        log = ToolLog.of(event.root, event.text("session_id") or transcript)
        typed = prompts.typed_in(event.fields.get("prompt"))
        if typed is not None and (spelling := self.spelling()):
            caller.session = event.run(caller, projects.entered, self.chat).scope.session
            return prompts.answer(event, caller, typed, spelling, self.is_run_by_an_agent())
        if event.name == "PreToolUse" and prompts.is_scheduled_by(event):
            return _reply(event, Outcome(refusal=prompts.NOT_TYPED))
        self.chat.tool_log, agent = log.path, self.chat.sub_agent
        if agent and event.name in _SUB_AGENTS_EVENTS:
            return event.run(caller, self._sub_agent)
        if event.name == "PreToolUse" and not writes:
            given, tool = event.fields.get("tool_input"), event.text("tool_name") or ""
            arguments = given if isinstance(given, dict) else {}
            log.note_tool(tool, arguments, agent, lambda: event.run(caller, self._record_turn))
            return None
        if event.name == "PreToolUse":
            event.about_to_write = [write.path for write in writes]
        outcome = event.run(caller, self._work, writes, is_turn=not is_tool)
        if outcome.alerts and (spelling := self.spelling()):
            outcome.alerts = prompts.in_its_words(outcome.alerts, spelling)
        return _reply(event, outcome)

    def _record_turn(self, store: Store) -> None:
        projects.record_turn(Project(projects.entered(store, self.chat)), self.chat)

    def _entered(self, store: Store) -> Project:
        project, host = Project(projects.entered(store, self.chat)), self.chat.host
        if self.chat.sub_agent:  # a transcript of its own holds no talk with the user
            seen = project_conversations.known(store, store.caller.transcript)
            host = seen.host if seen else f"{host} sub-agent"
        cwd, has_ended = os.path.realpath(self.event.need("cwd")), self.event.name == "SessionEnd"
        project_conversations.note(project.own, host, cwd, has_ended=has_ended)
        return project

    def _sub_agent(self, store: Store) -> None:
        """It has a turn of its own, since it may outlast the one that started it."""
        project = self._entered(store)
        projects.share_outside_text(project.own, self.chat)
        if self.event.name == "SubagentStop":
            projects.close_turn(project, self.chat)
        else:
            projects.begin_turn(project, self.chat, goes_on=True)

    def _work(self, store: Store, writes: list[FileChange]) -> Outcome:
        event, chat, project = self.event, self.chat, self._entered(store)
        cwd = os.path.realpath(event.need("cwd"))
        if event.name in _OPENING_EVENTS:
            start_missing(project, chat.host, cwd)
        match event.name:
            case "SessionStart":
                return self._start(project)
            case "UserPromptSubmit":
                return self._prompt(project)
            case "PreToolUse":
                outcome = projects.before_write(project, chat, writes)
                if outcome.refusal:  # the owner is there, and is asked at once
                    outcome.alerts = projects.news_for_owner(project, chat)
                return outcome
            case "PostToolUse":
                return projects.after_write(project, chat, writes)
            case "Stop":
                return projects.end_turn(project, chat)
            case "PreCompact":
                return lifecycle.save_everything(project.own)
            case "SessionEnd":
                return projects.close(project, chat)
        return Outcome()

    def _start(self, project: Project) -> Outcome:
        from gitmem.store.users_git import hide_sessions

        self.prepare(project.own)
        project_watch.look_everywhere(project, os.path.realpath(self.event.need("cwd")))
        hide_sessions(project.root, project.own.layout)
        return self._opening(project, self.event.text("source") in ("resume", "compact"))

    def _opening(self, project: Project, goes_on: bool) -> Outcome:
        opening = projects.opening_context(project, self.chat, goes_on)
        projects.owe_opening(project.own, project.own.shared.is_indexing)
        return opening.replace(context=f"{opening.context}\n{self.guidance(project.own)}".strip())

    def _prompt(self, project: Project) -> Outcome:
        prompt, log = self.event.text("prompt") or "", ToolLog(self.chat.tool_log or os.devnull)
        inherited = log.sub_agents_read() if prompt.lstrip().startswith(_FINISHED_TASK) else None
        turn = projects.start_turn(project, self.chat, prompt, inherited)
        if project.own.shared.is_indexing or not projects.owes_opening(project.own):
            return turn
        opening = self._opening(project, goes_on=True)
        return Outcome(
            context="\n".join(filter(None, [opening.context, turn.context])),
            alerts=[*(turn.alerts or ()), *(opening.alerts or ())],
        )


def _reply(event: HookCall, outcome: Outcome) -> Json | None:
    reply: Json = {}
    said: Json = {}
    if outcome.refusal:
        said = {"permissionDecision": "deny", "permissionDecisionReason": outcome.refusal}
    elif outcome.context:
        said = {"additionalContext": outcome.context}
    if said:
        reply["hookSpecificOutput"] = {"hookEventName": event.name, **said}
    if outcome.alerts:  # shown to the user, and not to the model
        reply["systemMessage"] = "gitmem: " + "\n".join(outcome.alerts)
    return reply or None
