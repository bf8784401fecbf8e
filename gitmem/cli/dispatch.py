"""From the command line to a declared command.

Importing typer takes several times as long as a write. So a well-formed call of a
per-message command is parsed here, and everything else, help and mistakes too, by typer.
"""

from __future__ import annotations

from gitmem.cli.catalog import command_named
from gitmem.cli.running import run

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.cli.declare import Command

    Call = tuple[Command, str | None, dict[str, Any]]

# The per-message commands.
QUICK = (
    *("wal", "tick", "startup", "heartbeat", "checkpoint", "recover"),
    *("verify", "snapshot", "log", "search", "hook", "inbox"),
)


def dispatch(arguments: list[str]) -> int:
    if call := quick_parse(arguments):
        return run(*call)
    from gitmem.cli.app import run_with_typer

    return run_with_typer(arguments, run)


def quick_parse(arguments: list[str]) -> Call | None:
    """The command, the folder and the values given; None for whatever typer should see."""
    directory = None
    if arguments[:1] == ["-C"] and len(arguments) > 2:
        directory, arguments = arguments[1], arguments[2:]
    if not arguments or arguments[0] not in QUICK:
        return None
    command = command_named(arguments[0])
    flags = {param.flag: param for param in command.all_params if not param.is_positional}
    values: dict[str, Any] = {}
    positionals: list[str] = []
    words = iter(arguments[1:])
    for word in words:
        if word == "--":
            positionals += words
        elif word == "-" or not word.startswith("-"):
            positionals.append(word)
        else:
            flag, equals, attached = word.partition("=")
            param = flags.get(flag)
            if param is None or (param.kind is bool and equals):
                return None
            value: Any = True if param.kind is bool else attached if equals else next(words, None)
            if value is None or (param.kind is int and not (value.isascii() and value.isdigit())):
                return None
            value = param.kind(value)
            values[param.name] = (
                [*values.get(param.name, ()), value] if param.is_repeatable else value
            )
    for param in command.params:
        if param.is_positional and positionals:
            values[param.name] = positionals if param.is_repeatable else positionals[0]
            positionals = [] if param.is_repeatable else positionals[1:]
        elif param.is_required and param.name not in values:
            return None
    return None if positionals else (command, directory, values)
