"""Whether Claude Code's settings let the agent run a gitmem command without asking."""

from __future__ import annotations

import os
import shutil
from fnmatch import fnmatchcase

from gitmem.hosts import shipped
from gitmem.hosts.claude_code import places
from gitmem.transcripts.rows import as_object

NOTE_TAKING = ("wal", "checkpoint")


def rule_for(name: str) -> str:
    return f"Bash({_spellings()[0]} {name}:*)"


def allowed_command(root: str, name: str, mode: str | None = None) -> str | None:
    """The command as the agent has to type it, if it may. `mode` is the conversation's."""
    each = [as_object(settings.get("permissions")) for settings in places.settings(root)]
    mode = mode or next((found["defaultMode"] for found in each if "defaultMode" in found), None)

    def has_rule(kind: str, command: str) -> bool:
        lists = [found[kind] for found in each if isinstance(found.get(kind), list)]
        return any(_covers(str(rule), f"{command} TEXT") for rules in lists for rule in rules)

    for command in (f"{program} {name}" for program in _spellings()):
        is_allowed = mode == "bypassPermissions" or has_rule("allow", command)
        if is_allowed and not (has_rule("deny", command) or has_rule("ask", command)):
            return command
    return None


def _spellings() -> list[str]:
    """The bare name comes first, if it leads to this installation."""
    on_path, own = shutil.which("gitmem"), shipped.command()
    is_same = on_path is not None and len(own) == 1 and os.path.samefile(on_path, own[0])
    return [*["gitmem"] * is_same, shipped.command_line()]


def _covers(rule: str, command: str) -> bool:
    tool, bracket, pattern = rule.removesuffix(")").partition("(")
    if pattern.endswith(":*"):
        pattern = f"{pattern[:-2]} *"
    literal = pattern.replace("[", "[[]").replace("?", "[?]")  # only `*` is special there
    return tool == "Bash" and (not bracket or fnmatchcase(command, literal))
