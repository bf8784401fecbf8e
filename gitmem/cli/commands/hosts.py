"""install, uninstall, hook and mcp."""

from __future__ import annotations

from gitmem.cli import screen
from gitmem.cli.catalog import command_named
from gitmem.cli.declare import Command, argument, switch
from gitmem.store.profiles import FOLDERS
from gitmem.text.plain import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from gitmem.api import Memory
    from gitmem.cli.screen import Line
    from gitmem.hosts.installing import Plan


def render(name: str, result: Any, reword: Callable[[str], str], is_for_agent: bool) -> str:
    """What the command of that name would print, for a model or a chat."""
    from gitmem.history.approval import without_rulings

    show = command_named(name).show
    lines = []
    if show:
        for line in screen.for_an_agent(show(result)) if is_for_agent else show(result):
            parts = [line] if isinstance(line, str) else list(line)
            # Only a suggestion is styled and starts so; a note's own words stay as they are.
            if parts and isinstance(parts[-1], screen.Styled) and parts[-1].startswith("gitmem "):
                parts[-1] = reword(parts[-1])
            lines.append("".join(parts))
    notes = map(without_rulings, result.warnings) if is_for_agent else result.warnings
    return visible("\n".join([*lines, *(f"note: {text}" for text in notes)]))


def install(memory: Memory, host: str | None = None, **values: Any) -> Plan:
    from gitmem.hosts import installing

    place = installing.Place(named=memory._directory, progress=memory._caller.progress)
    if host is not None:
        return installing.install(place, host, **values)
    from gitmem.hosts.discovery import install_all

    installing.refuse_no_plugin(values.get("no_plugin", False))
    return install_all(place, values.get("dry_run", False), memory._caller.ask)


def uninstall(memory: Memory, **values: Any) -> Plan:
    from gitmem.history.approval import refuse_agents_shell
    from gitmem.hosts import installing

    if not values.get("dry_run"):
        refuse_agents_shell(memory._caller)
    return installing.uninstall(installing.Place(named=memory._directory), **values)


def hook(memory: Memory, host: str) -> int:
    from gitmem.hosts.events import answer

    reply = answer(host, memory, render)
    if reply is not None:
        screen.print_json(reply)
    return 0


def mcp(memory: Memory) -> int:
    from gitmem.hosts.mcp_server import serve

    serve(memory, render)
    return 0


def show_plan(result: Plan) -> Iterator[Line]:
    if not result.changes:
        yield f"Nothing to change for {result.host}."
        return
    for title, items in (
        ("Would guard" if result.dry_run else "Guarded", result.guards),
        ("Would do" if result.dry_run else "Done", result.changes),
        ("This would permit" if result.dry_run else "This permits", result.permissions),
    ):
        if items:
            yield screen.bold(f"{title}:")
            yield from (f"  {item}" for item in items)
    if result.dry_run:
        yield "Dry run: nothing was changed."
    else:
        yield from map(screen.hint, (result.next or "").split("\n"))


_HOST = argument("host", f"One of: {', '.join(FOLDERS)}.", is_required=True)
_DRY_RUN = switch("dry_run", "Say what would change, and change nothing.")

COMMANDS = [
    Command(
        name="install",
        call=install,
        help="Set gitmem up for the programs that run your agents.",
        example="install --dry-run",
        params=[
            argument("host", f"{_HOST.help} Default: all that are here.", "[HOST]"),
            _DRY_RUN,
            switch("no_plugin", "For an OpenClaw that takes no plugins: the hook pack."),
        ],
        show=show_plan,
    ),
    Command(
        name="uninstall",
        call=uninstall,
        help="Remove what install added. Notes and history stay.",
        example="uninstall claude-code",
        params=[_HOST, _DRY_RUN, switch("purge", "Delete the spare copies of the history too.")],
        show=show_plan,
    ),
    Command(
        name="hook",
        call=hook,
        help="Answer a host's event on standard input. Always exits 0.",
        example="hook claude-code < event.json",
        params=[_HOST],
    ),
    Command(
        name="mcp",
        call=mcp,
        help="Serve the agent's tools over MCP, for one session.",
        example="mcp --session agent:main:main",
    ),
]
