"""Running one parsed command: who is calling, the call, and its output and exit code."""

from __future__ import annotations

import os
import sys

from gitmem.api import Memory
from gitmem.cli import screen
from gitmem.errors import BadInput, GitmemError, StorageFault, storage_fault
from gitmem.store.workspace import find_root
from gitmem.system import process
from gitmem.text.document import decode_leniently, is_binary
from gitmem.text.plain import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.cli.declare import Command, Param

_MAX_STDIN_BYTES = 1024 * 1024
_NOT_TEXT = ("PATH", "FILE", "DIR", "ARGS", "URL")  # these keep their exact bytes


def run(command: Command, directory: str | None, values: dict[str, Any]) -> int:
    as_json = values.pop("json", False)
    bars = screen.Progress()
    try:
        params = {param.name: param for param in command.all_params}
        values = {name: _value(params[name], value) for name, value in values.items()}
        # An agent's shell can have a terminal too, and must not pass for a person.
        is_agents = process.in_agents_shell()
        is_person = screen.has_terminal() and not is_agents
        memory = Memory(
            directory,
            session=values.pop("session", None),
            all_sessions=values.pop("all_sessions", False),
            person=process.user_name() if is_person else None,
            via="terminal" if is_person else None,
            ask=bars.ask if is_person else None,
            progress=bars.update,
        )
        memory._caller.in_agents_shell = is_agents
        try:
            if isinstance(command.call, str):
                result = getattr(memory, command.call)(**values)
            else:
                result = command.call(memory, **values)
        finally:
            bars.stop()
        if isinstance(result, int):
            return result
        if as_json:
            screen.print_json(screen.hints_for_reader(result.as_dict()))
        else:
            far = _far_workspace(directory)
            screen.print_lines(screen.aimed_at(far, command.show(result) if command.show else ()))
            notes = ([screen.yellow("note: "), screen.hint(text)] for text in result.warnings)
            screen.print_lines(screen.aimed_at(far, notes), sys.stderr)
            if command.follow_up and is_person and sys.stdout.isatty():
                return command.follow_up(memory, result)
        return int(result.has_findings())
    except GitmemError as error:
        return fail(error, as_json, directory)
    except OSError as error:
        return fail(storage_fault(error), as_json, directory)
    except Exception as error:
        if os.environ.get("GITMEM_DEBUG"):
            raise
        # The error's own text is left out, since it may quote a note or a secret.
        hint = "Run `gitmem check`. With GITMEM_DEBUG=1 set, the command shows where it failed."
        fault = StorageFault("internal", f"gitmem failed ({type(error).__name__}).", hint)
        return fail(fault, as_json, directory)


def _far_workspace(directory: str | None) -> str | None:
    """The workspace after -C, if a command without -C would not find it."""
    if directory is None:
        return None
    named = _workspace_at(directory)
    return None if named == _workspace_at(None) else named


def _workspace_at(directory: str | None) -> str | None:
    try:
        return find_root(directory)
    except (GitmemError, OSError, ValueError):
        return None


def fail(error: GitmemError, as_json: bool, directory: str | None = None) -> int:
    from gitmem.text.secrets.detect import mask

    message, hint = one_line(mask(error.message)), one_line(mask(error.hint))
    if as_json:
        fields = {"code": error.code, "message": message, "hint": hint}
        screen.print_json(screen.hints_for_reader({"error": fields}))
    # A message may list things on indented lines of their own.
    shown = "\n  ".join(map(one_line, mask(error.message).split("\n  ")))
    lines: list[screen.Line] = [[screen.red("gitmem: "), shown], screen.hint(hint)]
    screen.print_lines(screen.aimed_at(_far_workspace(directory), lines), sys.stderr)
    return error.exit_code


def _value(param: Param, value: Any) -> Any:
    if param.reads_stdin and value == "-":
        return _read_stdin()
    if param.kind is str and not any(word in (param.metavar or "") for word in _NOT_TEXT):
        value = [_as_text(item) for item in value] if param.is_repeatable else _as_text(value)
    return param.convert(value) if param.convert else value


def _as_text(argument: str) -> str:
    """Undo what a C locale did to an argument."""
    if argument.isascii() or not any("\udc80" <= c <= "\udcff" for c in argument):
        return argument
    return decode_leniently(os.fsencode(argument))


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(_MAX_STDIN_BYTES + 1) if sys.stdin else b""
    if len(data) > _MAX_STDIN_BYTES or is_binary(data):
        problem = "is not text" if is_binary(data) else "is far longer than the limit of 64 KiB"
        raise BadInput("too-large", f"Standard input {problem}.", "Give the words to keep.")
    return decode_leniently(data)
