"""`gitmem hook claude-code`: Claude Code's own hook events."""

from __future__ import annotations

import os

from gitmem.errors import BadInput, StorageFault
from gitmem.features.turn import lifecycle, projects
from gitmem.store.scope import Caller
from gitmem.store.workspace import find_root
from gitmem.system import process
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.turn.lifecycle import Outcome
    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.workspace import Store

TOOL_EVENTS = ("PreToolUse", "PostToolUse")
EVENTS = ("SessionStart", *TOOL_EVENTS, "Stop", "PreCompact", "SessionEnd")
WRITING_TOOLS = ("Write", "Edit", "MultiEdit")
SECONDS = 8  # then the hook gives up by itself, so that it can say why


def handle(event: HookCall) -> Json | None:
    name = event.need("hook_event_name")
    if name not in EVENTS:
        return None
    event.name = name
    event.root = _workspace(event.need("cwd")) or _workspace(os.environ.get("CLAUDE_PROJECT_DIR"))
    work = _around_tool if name in TOOL_EVENTS else _in_conversation
    try:
        return process.within(SECONDS, lambda: work(event))
    except process.TooSlow:
        cause = f"It took over {SECONDS} s and was given up."
        raise StorageFault("slow", cause, "Run: gitmem check") from None


def failed(_: str) -> None:
    """Claude Code gets no reply; the cause is on standard error and in `status`."""


def _workspace(folder: str | None) -> str | None:
    while folder and os.path.isabs(folder) and not os.path.isdir(folder):
        folder = os.path.dirname(folder)  # a tool may be about to make it
    try:
        return find_root(folder) if folder else None
    except BadInput:
        return None


def _caller(event: HookCall) -> Caller:
    # Without a file, the session key would find a transcript of OpenClaw's.
    transcript = event.text("transcript_path") or os.devnull
    return Caller(origin="agent-autonomous", transcript=transcript)


def _in_conversation(event: HookCall) -> Json | None:
    if event.root is None:
        return None

    def work(store: Store) -> Outcome:
        store = projects.entered(store)
        if event.name == "SessionStart":
            _export(store)
            return projects.opening_context(store, event.text("source") in ("resume", "compact"))
        projects.remember_transcript(store)
        if event.name == "Stop":
            return lifecycle.end_turn(store)
        return (
            projects.close(store)
            if event.name == "SessionEnd"
            else lifecycle.save_everything(store)
        )

    outcome = event.run(_caller(event), work, is_turn=True)
    if outcome.context is None:
        return None
    from gitmem.hosts.shipped import command_line

    gitmem = command_line()
    guidance = (
        f"Before you reply, log any new decision, correction or constraint: `{gitmem} wal TEXT "
        f"--reason WHY`. Save where a task stands: `{gitmem} checkpoint --task TEXT`. Never log a "
        "secret. Only the user approves what goes into shared memory."
    )
    return _reply(event, f"{outcome.context}\n{guidance}", outcome)


def _export(store: Store) -> None:
    """Let the agent's shell commands find the session and its transcript."""
    values = {"GITMEM_SESSION": store.scope.session, "GITMEM_TRANSCRIPT": store.caller.transcript}
    if path := os.environ.get("CLAUDE_ENV_FILE"):
        with open(path, "a", encoding="utf-8", errors="surrogateescape") as file:
            file.writelines(f"export {name}={shell_word(v or '')}\n" for name, v in values.items())


def _around_tool(event: HookCall) -> Json | None:
    given = event.fields.get("tool_input")
    file = given.get("file_path") if isinstance(given, dict) else None
    if event.text("tool_name") not in WRITING_TOOLS or not isinstance(file, str) or "\0" in file:
        return None
    file = os.path.join(event.need("cwd"), file)
    # The file's own workspace, which may be the auto-memory folder and not the project.
    event.root = _workspace(os.path.dirname(file))
    if event.root is None:
        return None

    def work(store: Store) -> Outcome:
        store = projects.entered(store)
        return lifecycle.record_files(
            store, [file], event.host if event.name == "PostToolUse" else None
        )

    outcome = event.run(_caller(event), work)
    return _reply(event, _alert(event, outcome), outcome) if outcome.alerts else None


def _alert(event: HookCall, outcome: Outcome) -> str:
    mend = f"gitmem -C {shell_word(event.root or '.')} restore"
    return f"gitmem: notes were lost. {' '.join(outcome.alerts or ())} To mend that: {mend}"


def _reply(event: HookCall, context: str, outcome: Outcome) -> Json:
    reply: Json = {
        "hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}
    }
    return {**reply, "systemMessage": _alert(event, outcome)} if outcome.alerts else reply
