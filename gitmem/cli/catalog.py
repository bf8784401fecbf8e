"""Where each command is declared."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.cli.declare import Command


# Each module in `commands/`, and the first words of the commands that it declares.
MODULES = {
    "setup": ("init", "demo", "import", "check"),
    "hosts": ("install", "uninstall", "hook", "mcp"),
    "turn": ("startup",),
    "notes": ("wal", "tick", "checkpoint"),
    "upkeep": ("heartbeat", "maintain"),
    "recover": ("recover", "transcripts"),
    "sharing": ("distill", "knowledge"),
    "review": ("review",),
    "correct": ("correct",),
    "watchdog": ("snapshot", "verify", "restore"),
    "inbox": ("inbox", "status"),
    "audit": ("log", "show", "diff", "blame", "why", "git", "report"),
    "page": ("open",),
    "search": ("search",),
    "rollback": ("rollback",),
    "forget": ("forget",),
    "sessions": ("session",),
    "folders": ("folders",),
    "sync": ("sync", "clone"),
}


def declared_in(module: str) -> list[Command]:
    commands: list[Command] = __import__(f"gitmem.cli.commands.{module}", fromlist=["_"]).COMMANDS
    return commands


def command_named(name: str) -> Command:
    """Loads only the module that declares it."""
    module = next(module for module, words in MODULES.items() if name.split()[0] in words)
    return next(command for command in declared_in(module) if command.name == name)
