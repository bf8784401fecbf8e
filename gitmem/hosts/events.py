"""What the hooks of every host share: reading an event, and never failing the host."""

from __future__ import annotations

import json
import os
import sys

from gitmem.errors import BadInput, GitmemError, storage_fault
from gitmem.features.check import hook_health

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from gitmem.api import Memory
    from gitmem.record import Result
    from gitmem.store.workspace import Store

    Json = dict[str, Any]
    # A command's name, its result, and how to reword a `gitmem ...` that it suggests.
    Render = Callable[[str, Any, Callable[[str], str]], str]

_LOCK_SECONDS = 3.0  # a turn should not wait long for another command
_PATIENT = ("compaction", "reset", "handed")  # these get no second chance


class Event:
    """One call of a hook. `root` and `name` say where a failure is recorded, and as what."""

    def __init__(self, host: str, render: Render) -> None:
        self.host = host
        self.render = render
        self.fields: Json = {}
        self.root: str | None = None
        self.name = hook_health.UNREADABLE

    def text(self, field: str) -> str | None:
        value = self.fields.get(field)
        return value if isinstance(value, str) and value and "\0" not in value else None

    def need(self, field: str) -> str:
        if value := self.text(field):
            return value
        raise bad_event(f"has no {field}")

    def run(
        self, memory: Memory, work: Callable[..., Result], *args: object, is_turn: bool = False
    ) -> Any:
        """Do the work, and note that the hook is in order."""

        def noted(store: Store) -> Result:
            if self.name not in _PATIENT:
                store.longest_wait = _LOCK_SECONDS
            result = work(store, *args)
            hook_health.note_success(store, self.host, self.name, is_turn=is_turn)
            return result

        return memory._run(noted)


def bad_event(problem: str) -> BadInput:
    return BadInput("bad-event", f"The hook's input {problem}.", "Install the hooks again.")


def answer(host: str, fallback: Memory, render: Render) -> Json:
    """The reply to the event on standard input. Raises nothing."""
    event = Event(host, render)
    try:
        if host == "openclaw":
            from gitmem.hosts.openclaw.hook import handle
        elif host == "claude-code":
            from gitmem.hosts.claude_code.hook import handle
        else:
            raise unknown_host(host)
        event.fields = _read_input()
        return handle(event)
    except Exception as error:
        cause = cause_of(error)
    if host in hook_health.HOSTS and (root := event.root or _root_of(fallback)):
        hook_health.note_failure(root, host, event.name, cause)
    if sys.stderr:
        print(f"gitmem: {cause}", file=sys.stderr)
    return {"failure": cause} if host == "openclaw" else {}


def _read_input() -> Json:
    if sys.stdin is None or sys.stdin.isatty():
        raise bad_event("is missing: the host sends it as JSON on standard input")
    try:
        fields = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
    except ValueError:
        raise bad_event("is not JSON") from None
    if not isinstance(fields, dict):
        raise bad_event("is not a JSON object")
    return fields


def _root_of(memory: Memory) -> str | None:
    try:
        return memory.root
    except GitmemError:
        return None


def cause_of(error: Exception) -> str:
    """One masked line. An unforeseen error's own text is left out, since it may quote a note."""
    from gitmem.text.plain import one_line
    from gitmem.text.secrets.detect import mask

    known = storage_fault(error) if isinstance(error, OSError) else error
    if isinstance(known, GitmemError):
        return one_line(mask(f"{known.message} {known.hint}"))
    if os.environ.get("GITMEM_DEBUG"):
        import traceback

        traceback.print_exception(error)
    return f"gitmem failed ({type(error).__name__}). Run: gitmem check"


def unknown_host(host: str) -> BadInput:
    hint = f"Use one of: {', '.join(hook_health.HOSTS)}."
    return BadInput("unknown-host", f"There is no host {host[:40]!r}.", hint)
