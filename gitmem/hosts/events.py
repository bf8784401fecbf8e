"""What the hooks of every host share: reading an event, and never failing the host."""

from __future__ import annotations

import json
import os
import sys

from gitmem.errors import BadInput, GitmemError, StorageFault, storage_fault
from gitmem.features.check import hook_health
from gitmem.opening import open_store
from gitmem.store.profiles import module_of
from gitmem.store.workspace import find_root
from gitmem.system import process
from gitmem.text.plain import one_line, well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from gitmem.api import Memory
    from gitmem.store.scope import Caller

    T = TypeVar("T")
    Json = dict[str, Any]
    # A command's name, its result, how to reword a `gitmem ...` that it suggests, and whether
    # an agent reads it.
    Render = Callable[[str, Any, Callable[[str], str], bool], str]

_LOCK_SECONDS = 3.0  # a turn should not wait long for another command
_PATIENT = ("compaction", "reset", "handed")  # these get no second chance


class HookCall:
    """One call of a hook. `root` and `name` say where a failure is recorded, and as what."""

    def __init__(self, host: str, render: Render) -> None:
        self.host = host
        self.render = render
        self.fields: Json = {}
        self.root: str | None = None
        self.name = hook_health.UNREADABLE
        self.about_to_write: list[str] = []  # the files, if the host waits to hear whether it may

    def text(self, field: str) -> str | None:
        value = self.fields.get(field)
        return value if isinstance(value, str) and value and "\0" not in value else None

    def need(self, field: str) -> str:
        if value := self.text(field):
            return value
        raise bad_event(f"has no {field}")

    def within(self, seconds: int, work: Callable[[], T]) -> T:
        """Give up before the host would, so that the owner can be told why."""
        try:
            return process.within(seconds, work)
        except process.TooSlow:
            cause = f"It took over {seconds} s and was given up."
            raise StorageFault("slow", cause, "Run: gitmem check") from None

    def run(
        self, caller: Caller, work: Callable[..., T], *args: object, is_turn: bool = False
    ) -> T:
        """Do the work in the event's workspace, and note that the hook is in order."""
        is_patient = self.name in _PATIENT
        caller = caller.replace(can_wait=is_patient, is_hook=True, in_agents_shell=False)
        with open_store(find_root(self.root), caller) as store:
            if not is_patient:
                store.longest_wait = _LOCK_SECONDS
            result = work(store, *args)
            hook_health.note_success(store, self.host, self.name, is_turn=is_turn)
        return result

    def refusal_after(self, cause: str) -> str | None:
        """For a write that the guard could not decide on."""
        from gitmem.features.turn.guard import refusal_when_broken

        files = self.about_to_write
        return refusal_when_broken(self.root, files, cause) if files else None


def bad_event(problem: str) -> BadInput:
    return BadInput("bad-event", f"The hook's input {problem}.", "Install the hooks again.")


def answer(host: str, fallback: Memory, render: Render) -> Json | None:
    """The reply to the event on standard input, or None for silence. Raises nothing.

    A host's `hook` module has `handle(event)`, and `failed(event, cause)` for when that raises.
    That history is still being indexed goes the same way, but is not recorded as a failure.
    """
    event, hook = HookCall(host, render), None
    try:
        hook = module_of(host, "hook")
        event.fields = _read_input()
        return _for_a_host(hook.handle(event))
    except Exception as error:
        cause, will_pass = cause_of(error), isinstance(error, GitmemError) and error.will_pass
    if hook and not will_pass and (root := event.root or _root_of(fallback)):
        hook_health.note_failure(root, host, event.name, cause)
    if sys.stderr:
        print(f"gitmem: {cause}", file=sys.stderr)
    return _for_a_host(hook.failed(event, cause)) if hook else None


def _for_a_host(reply: Json | None) -> Json | None:
    """A lone surrogate, from a note that is not UTF-8, would make a model's API refuse the turn."""
    cleaned: Json | None = json.loads(well_formed(json.dumps(reply, ensure_ascii=False)))
    return cleaned


def _read_input() -> Json:
    if sys.stdin is None or sys.stdin.isatty():
        raise bad_event("is missing: the host sends it as JSON on standard input")
    try:
        fields = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"), strict=False)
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
    from gitmem.text.secrets.detect import mask

    known = storage_fault(error) if isinstance(error, OSError) else error
    if isinstance(known, GitmemError):
        return one_line(mask(f"{known.message} {known.hint}"))
    if os.environ.get("GITMEM_DEBUG"):
        import traceback

        traceback.print_exception(error)
    return f"gitmem failed ({type(error).__name__}). Run: gitmem check"
