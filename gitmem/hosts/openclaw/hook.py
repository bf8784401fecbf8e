"""`gitmem hook openclaw`: the events that the plugin and the hook pack send.

An event has `event`, `workspace`, `session` and what is known of the `chat`. A reply may have
`context` for the model, a `refusal` of its write, `text` and `is_error` for a tool, a command or
the owner, or `failure`.
"""

from __future__ import annotations

import os

from gitmem.errors import unless_indexing
from gitmem.features.machine import past
from gitmem.features.setup.other_folders import start_missing
from gitmem.features.turn import lifecycle, projects
from gitmem.features.turn.open_turns import as_it_stands
from gitmem.hosts.events import bad_event
from gitmem.hosts.openclaw import chat_source
from gitmem.store.project import Project
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.hosts.openclaw.chat_source import Source
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import FileChange

_FROM_THE_OWNER = ("command", "handed", "trusted")
_TO_THE_OWNER = ("news", "urgent")
EVENTS = (
    *("prompt", "turn-end", "compaction", "reset", "before-write", "after-write", "tool"),
    *("tool-use", "tool-end"),
    *_FROM_THE_OWNER,
    *_TO_THE_OWNER,
)
_BLOCK_CHARS = 4000  # paid for on every turn
_HOW_TO_LOG = "Before you reply, log any new decision, correction or constraint with"
_CANNOT_GUARD = (
    "These hooks cannot stop a write, so the guard takes each out again after its turn. "
    "Install the plugin in a terminal: gitmem install openclaw"
)
_TO_A_GUESTS_AGENT = (
    "Do not edit the owner's long-term memory or profile from this chat: "
    "OpenClaw would stop loading that file."
)


def handle(event: HookCall) -> Json:
    workspace = event.need("workspace")
    # Never a workspace further up, which would be someone else's memory.
    roots = [
        path for path in (workspace, f"{workspace}/memory") if os.path.isdir(f"{path}/.gitmem")
    ]
    places = roots[:1] or (workspace, f"{workspace}/memory")
    roots = list(filter(past.find_past, places)) or roots
    if not roots:
        return _without_history(event, workspace)
    event.root = roots[0]
    if event.need("event") not in EVENTS:
        raise bad_event("names an event that this gitmem does not know")
    event.name = event.need("event")
    if event.name == "before-write":
        event.about_to_write = [change.path for change in _intended(event)]
    source = chat_source.source_of(event)
    if event.name in _FROM_THE_OWNER:
        from gitmem.hosts.openclaw import chat

        if os.environ.get("OPENCLAW_SHELL"):  # the plugin runs in the gateway, which has no mark
            raise bad_event("comes from the agent's shell, and only the owner rules")
        return chat.answer(event, source)
    if event.name == "tool":
        return _tool(event, source)
    if event.name in ("tool-use", "tool-end"):
        return _other_tool(event, source)
    if event.name == "prompt":
        return event.run(source.caller(), _prompt, event, source, is_turn=True)
    if event.name.endswith("-write"):
        return event.run(source.caller(), _around_write, event, source)
    return unless_indexing(lambda: _unasked(event, source), {})


def _without_history(event: HookCall, workspace: str) -> Json:
    if event.text("event") == "news" and (source := chat_source.source_of(event)).is_owners_chat:
        from gitmem.hosts.openclaw.agents import MAIN, named_in

        if text := past.left_behind(workspace, f"{event.host} {named_in(source.key) or MAIN}"):
            return {"text": text}
    return {"failure": f"{workspace} has no history yet. Run: gitmem install openclaw"}


def _unasked(event: HookCall, source: Source) -> Json:
    """The events whose answer nobody waits for. A later one makes up for one that is left out."""
    if event.name in _TO_THE_OWNER:
        from gitmem.hosts.openclaw import chat_news

        return chat_news.answer(event, source)
    if event.name == "turn-end":
        event.run(source.caller(), _end_turn, source)
        return {"is_foreign": as_it_stands(source.chat).is_foreign}
    if not source.is_incognito:
        event.run(source.caller(), lifecycle.save_everything, event.name == "reset")
    return {}


def failed(event: HookCall, cause: str) -> Json:
    refusal = event.refusal_after(cause)
    return {"failure": cause, **({"refusal": refusal} if refusal else {})}


def _other_tool(event: HookCall, source: Source) -> Json:
    """Any tool that is no file tool. The plugin reports its end too if it `is_watched`."""
    from gitmem.transcripts.outside_text import MARKED, is_shell
    from gitmem.transcripts.rows import as_object

    def record_turn() -> None:
        event.run(source.caller(), lambda store: projects.record_turn(Project(store), source.chat))

    log, tool = chat_source.tool_log(event, source.key), event.text("tool") or ""
    if event.fields.get("is_marked") is True:
        log.note_read(MARKED)
    elif event.name == "tool-end":
        record_turn()
    else:
        log.note_tool(tool, as_object(event.fields.get("arguments")), None, record_turn)
    return {"is_watched": is_shell(tool) and log.applied_to(source.chat).is_foreign}


def _inherited(event: HookCall) -> str | None:
    """A turn starts with the outside text of the one that sent it, or of its own prompt."""
    from gitmem.transcripts.outside_text import MARKED

    parent = event.text("parent")
    read = chat_source.tool_log(event, parent).read() if parent else None
    return read or (MARKED if event.fields.get("is_marked") is True else None)


def _prompt(store: Store, event: HookCall, source: Source) -> Json:
    from gitmem.features.review import unwritten
    from gitmem.hosts.openclaw import chat_news, envelopes, trust
    from gitmem.store.project import Project

    if not source.is_throwaway:
        start_missing(Project(store), event.host, None)
        projects.begin_turn(Project(store), source.chat, _inherited(event))
    chat_source.remember_address(store, event, source)
    prompt = "" if source.origin == "heartbeat" else envelopes.user_text(event.text("prompt") or "")
    if source.is_owners_chat and not (source.is_throwaway or source.is_incognito):
        unwritten.note_request(Project(store), prompt)
    outcome = lifecycle.turn_context(
        store,
        _BLOCK_CHARS,
        source.is_owners_chat,
        prompt,
        event.text("conversation"),
        is_kept=event.fields.get("keeps_context") is True,
    )
    lines = [outcome.context]
    endangered = trust.needing_the_owner(store) if source.chat.is_owners else []
    if endangered:
        lines.append(trust.warning_for_agent(store, endangered))
    if source.chat.speaker == "guest":
        lines.append(_TO_A_GUESTS_AGENT)
    if not source.is_incognito:
        lines.append(f"{_HOW_TO_LOG} {_way_to_log(source)}.")
    reply: Json = {"context": "\n".join(filter(None, lines)), "guard": store.settings.guard}
    reply["withheld"] = chat_news.trust_lines(store, endangered) if source.is_owners_chat else []
    if source.is_owners_chat and source.is_hook_pack and store.settings.guard == "all":
        reply["withheld"].append(_CANNOT_GUARD)
    return {**reply, "is_owners": source.is_owners_chat, "key": source.key}


def _way_to_log(source: Source) -> str:
    if not source.is_hook_pack:
        return "gitmem_log"
    from gitmem.hosts.shipped import command_line

    return f"`{command_line()} wal TEXT --session {shell_word(source.key)}`"


def _end_turn(store: Store, source: Source) -> None:
    projects.close_turn(Project(store), source.chat)
    if source.origin == "heartbeat":
        from gitmem.features.turn.upkeep import heartbeat

        heartbeat(store)
    elif not source.is_incognito:
        lifecycle.end_turn(store)


def _around_write(store: Store, event: HookCall, source: Source) -> Json:
    chat, intended = source.chat, _intended(event)
    if source.is_throwaway:
        store = store.acting_as(session=chat_source.flushed_key(store) or source.key)
        chat = chat_source.source_of(event, store.scope.session).chat.replace(is_guessed=True)
    project, base = Project(store), event.need("workspace")
    full = [change.from_folder(base) for change in intended if "\0" not in change.path]
    elsewhere = [change for change in full if project.place_of(change.path)[0] != store.root]
    if event.name == "after-write":
        lifecycle.after_write(store, chat, [change.path for change in intended])
        projects.after_write(project, chat, elsewhere)
        return {}
    refusal = lifecycle.before_write(store, chat, intended).refusal
    if refusal := refusal or projects.before_write(project, chat, elsewhere).refusal:
        return {"refusal": refusal}
    return _keeping_trust(store, event, intended)


def _intended(event: HookCall) -> list[FileChange]:
    from gitmem.transcripts import patches, rows
    from gitmem.transcripts.model import FileChange

    paths = event.fields.get("paths")
    if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
        raise bad_event("has no list of paths")
    tool, arguments = event.text("tool") or "", rows.as_object(event.fields.get("arguments"))
    if tool == "apply_patch":  # the Codex runtime relays it as a command
        patch = arguments.get("input") or arguments.get("command") or arguments.get("patch")
        known = patches.changes_in(rows.as_string(patch[-1] if isinstance(patch, list) else patch))
    else:
        known = rows.changes_of(tool, arguments)
    # Every path that OpenClaw names counts, also where the arguments were not understood.
    changes = [
        change.replace(path=_as_opened(change.path))
        for change in (*known, *(FileChange(path=path) for path in paths))
    ]
    cwd = event.text("cwd")  # only where it is not the workspace
    return [c.from_folder(cwd) for c in changes if "\0" not in c.path] if cwd else changes


def _as_opened(path: str) -> str:
    """OpenClaw's tools take a path with an `@` before it for the path itself."""
    return path.removeprefix("@")


def _keeping_trust(store: Store, event: HookCall, intended: list[FileChange]) -> Json:
    """The edit that would cost a file is stopped, unless the agent makes it though it was warned.

    Where the outside write was gitmem's own, the plugin may `rewrite` the file and ask again.
    """
    from gitmem.hosts.openclaw import trust

    paths = lifecycle.tracked(store, [change.path for change in intended])
    if event.fields.get("is_rewritten") is True:
        trust.note_rewritten(store)
    own = trust.written_by_gitmem(store, paths)
    if not (stopped := own or trust.unwarned(store, paths)):
        return {}
    reply: Json = {
        "refusal": f"gitmem: this call changed no file. {trust.warning_for_agent(store, stopped)}"
    }
    if own:
        from gitmem.hosts.openclaw.chat_trust import rewritable

        reply["rewrite"] = rewritable(store, own)
    return reply


def _tool(event: HookCall, source: Source) -> Json:
    from gitmem.api import memory_for
    from gitmem.hosts import tools
    from gitmem.hosts.chat.chat_words import reworded

    name = event.need("tool")
    if source.is_incognito and name in tools.WRITERS:
        return {"text": "This thread is incognito, so nothing is noted.", "is_error": True}
    # A tool may record edits on its way, and would not know whose they are.
    event.run(source.caller(), lifecycle.record_turn, source.chat)
    memory = memory_for(event.root, source.caller())
    text, is_error = tools.call(memory, name, event.fields.get("arguments"), event.render, reworded)
    return {"text": text, "is_error": is_error}
