"""`gitmem hook openclaw`: the events that the plugin and the hook pack send.

An event has `event`, `workspace` and `session`. A reply may have `context` for the model,
`alerts` for the owner, `text` and `is_error` for a tool or a command, or `failure`.
"""

from __future__ import annotations

import os

from gitmem.api import Memory
from gitmem.features.turn import lifecycle
from gitmem.hosts.events import bad_event
from gitmem.hosts.openclaw.host import HOST
from gitmem.store.scope import Caller
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.turn.lifecycle import Outcome
    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.workspace import Store

EVENTS = (
    *("prompt", "turn-end", "compaction", "reset", "before-write", "after-write"),
    *("tool", "command", "handed"),
)
_BLOCK_CHARS = 4000  # paid for on every turn
_ORIGINS = {"heartbeat": "heartbeat", "cron": "automation"}
_HOW_TO_LOG = "Before you reply, log any new decision, correction or constraint with"


def handle(event: HookCall) -> Json:
    workspace = event.need("workspace")
    # Never a workspace further up, which would be someone else's memory.
    roots = [
        path for path in (workspace, f"{workspace}/memory") if os.path.isdir(f"{path}/.gitmem")
    ]
    if not roots:
        return {"failure": f"{workspace} has no history yet. Run: gitmem install openclaw"}
    event.root = roots[0]
    if event.need("event") not in EVENTS:
        raise bad_event("names an event that this gitmem does not know")
    event.name = event.need("event")
    key, trigger = event.need("session"), event.text("trigger")
    if event.name in ("command", "handed"):
        from gitmem.hosts.openclaw import chat

        return chat.command(event) if event.name == "command" else chat.handed(event)
    origin = _ORIGINS.get(trigger or "", "agent-autonomous")
    caller = Caller(session=key, origin=origin)
    if event.name == "tool":
        return _tool(event, caller, key)
    if event.name == "prompt":
        return _prompt(event, caller, key)
    if event.name.endswith("-write"):
        paths = event.fields.get("paths")
        if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
            raise bad_event("has no list of paths")
        host = event.host if event.name == "after-write" else None
        return _alerts(event.run(caller, lifecycle.record_files, paths, host))
    if _is_incognito(key):
        return {}
    if event.name != "turn-end":
        event.run(caller, lifecycle.save_everything, event.name == "reset")
    elif trigger == "heartbeat":
        from gitmem.features.turn.upkeep import heartbeat

        event.run(caller, heartbeat)
    else:
        event.run(caller, lifecycle.end_turn)
    return {}


def failed(cause: str) -> Json:
    return {"failure": cause}


def is_direct(key: str) -> bool:
    """Whether this is a one-to-one chat. A key of an unknown shape counts as a group's."""
    parts = key.lower().split(":")[2:]
    if {"group", "channel", "cron", "subagent"}.intersection(parts):
        return False
    return len(parts) == 1 or bool({"main", "direct", "dm", "dashboard"}.intersection(parts[:3]))


def _is_incognito(key: str) -> bool:
    """OpenClaw keeps such a thread off the disk, and so do we."""
    return ":incognito-" in key.lower()


def _prompt(event: HookCall, caller: Caller, key: str) -> Json:
    withheld: list[str] = []

    def gather(store: Store) -> Outcome:
        if is_direct(key):
            withheld.extend(f"{n.message} {n.hint}" for n in HOST.notices(store))
        return lifecycle.turn_context(store, _BLOCK_CHARS, is_direct(key))

    outcome = event.run(caller, gather, is_turn=True)
    how = "gitmem_log"
    if event.fields.get("has_tools") is False:  # the hook pack
        from gitmem.hosts.shipped import command_line

        how = f"`{command_line()} wal TEXT --session {shell_word(key)}`"
    context = (outcome.context or "") + ("" if _is_incognito(key) else f"\n{_HOW_TO_LOG} {how}.")
    return {
        "context": context,
        "is_direct": is_direct(key),
        "withheld": withheld,
        **_alerts(outcome),
    }


def _alerts(outcome: Outcome) -> Json:
    if outcome.alerts is None:
        return {}
    ways = "Send /gitmem restore to mend it, or /gitmem accept if that was meant."
    return {"alerts": [f"Notes were lost. {alert} {ways}" for alert in outcome.alerts]}


def _tool(event: HookCall, caller: Caller, key: str) -> Json:
    from gitmem.hosts import tools
    from gitmem.hosts.openclaw import chat

    name = event.need("tool")
    if _is_incognito(key) and name in tools.WRITERS:
        return {"text": "This thread is incognito, so nothing is noted.", "is_error": True}
    memory = Memory(event.root, session=key, origin=caller.origin)
    text, is_error = tools.call(
        memory, name, event.fields.get("arguments"), event.render, chat.reworded
    )
    event.run(caller, lambda _: lifecycle.Outcome())
    return {"text": text, "is_error": is_error}
