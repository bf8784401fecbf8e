"""How a command is declared. typer and the quick dispatcher both read this."""

from __future__ import annotations

from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

    from gitmem.cli.screen import Line


class Param(Record):
    """`name` is the library's keyword; `--dry-run` is `dry_run`."""

    name: str
    help: str
    kind: type = str  # str, int or bool
    metavar: str | None = None
    is_positional: bool = False
    is_required: bool = False
    is_repeatable: bool = False
    reads_stdin: bool = False  # "-" stands for standard input
    short: str | None = None
    convert: Callable[[Any], Any] | None = None

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")


class Command(Record):
    """`call` names a method of `Memory`, or is a function that takes one first.

    `show` turns the result into lines. A `call` that returns a number has done its own
    printing, and the number is the exit code.
    """

    name: str
    call: str | Callable[..., Any]
    help: str
    example: str
    params: list[Param] = []
    show: Callable[[Any], Iterable[Line]] | None = None
    # For a person at a terminal, after `show`: takes `Memory` and the result, gives the exit code.
    follow_up: Callable[[Any, Any], int] | None = None

    @property
    def all_params(self) -> list[Param]:
        return [*self.params, SESSION, JSON]


def argument(name: str, help: str, metavar: str | None = None, **more: Any) -> Param:
    return Param(name=name, help=help, metavar=metavar or name.upper(), is_positional=True, **more)


def option(name: str, help: str, metavar: str = "TEXT", **more: Any) -> Param:
    return Param(name=name, help=help, metavar=metavar, **more)


def switch(name: str, help: str) -> Param:
    return Param(name=name, help=help, kind=bool)


JSON = switch("json", "Print one JSON object.")
SESSION = option("session", "The session; else $GITMEM_SESSION, else the default.", "KEY")
ALL_SESSIONS = switch("all_sessions", "The owner's view: every session's files.")
ALL_FOLDERS = switch("all_folders", "Every folder on this machine, not only this project's.")
DRY_RUN = switch("dry_run", "Print the diff and change nothing.")
DELIVERY = [
    DRY_RUN,
    switch("handover", "Return MEMORY.md or USER.md for OpenClaw's own tool to write."),
    switch("direct", "Write those files even if OpenClaw may stop trusting them."),
]
