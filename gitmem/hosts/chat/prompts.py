"""`/gitmem` as a prompt of Claude Code or Codex. The hook blocks it, and shows the reply."""

from __future__ import annotations

import os

from gitmem.system import disk, process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.scope import Caller

NAMES = ("/gitmem", "$gitmem")
SCHEDULING_TOOLS = ("CronCreate", "ScheduleWakeup", "SendMessage")
_SCHEDULE = ".claude/scheduled_tasks.json"
_PERSONS = (None, "user", "sdk")  # where the host names a prompt's `source`
NOT_TYPED = "gitmem takes this command only when the user types it. Nothing was changed."


def typed_in(prompt: object) -> str | None:
    """What follows the command's name, if the prompt is the command."""
    words = prompt.split(None, 1) if isinstance(prompt, str) else []
    return "".join(words[1:]) if words and words[0].lower() in NAMES else None


def is_scheduled_by(event: HookCall) -> bool:
    """Whether this tool call would send the command later, when it looks like a typed one."""
    given = event.fields.get("tool_input")
    values = given.values() if isinstance(given, dict) else ()
    texts = [value for value in values if isinstance(value, str)]
    if event.text("tool_name") in SCHEDULING_TOOLS:
        return any(typed_in(text) is not None for text in texts)
    return any(text.endswith(_SCHEDULE) for text in texts) and any(map(_has_command, texts))


def _has_command(schedule: str) -> bool:
    return any(f'"{name}' in schedule.lower().replace(" ", "") for name in NAMES)


def answer(event: HookCall, caller: Caller, typed: str, spelling: str, is_agents: bool) -> Json:
    """`is_agents` says that an agent's shell has started the host."""
    from gitmem.hosts.chat import command

    folders = {event.root or "", event.need("cwd")}
    schedules = (disk.read(os.path.join(folder, _SCHEDULE)) or b"" for folder in folders)
    if (
        event.text("agent_id")
        or event.text("source") not in _PERSONS
        or any(_has_command(schedule.decode(errors="replace")) for schedule in schedules)
        or is_agents
    ):
        return blocked(NOT_TYPED)
    place = command.Place(owner=caller.replace(person=process.user_name()), spelling=spelling)
    return blocked(command.answer(event, place, typed)["text"])


def blocked(text: str) -> Json:
    return {"decision": "block", "reason": text}


def in_its_words(alerts: list[str], spelling: str) -> list[str]:
    """An indented line quotes a note."""
    from gitmem.hosts.chat.chat_words import in_chat_words, spelled

    return [
        line if line.startswith(" ") else spelled(in_chat_words(line), spelling) for line in alerts
    ]
