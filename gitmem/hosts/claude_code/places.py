"""Where Claude Code keeps its settings, its transcripts and its auto-memory."""

from __future__ import annotations

import os

from gitmem.git.checkouts import checkout_of
from gitmem.store.state import State
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SHARED_SETTINGS, LOCAL_SETTINGS = ".claude/settings.json", ".claude/settings.local.json"
COMMAND_FILE = ".claude/skills/gitmem/SKILL.md"
_CONFIG_DIR = "claude-code.config-dir"
_MOVED = "claude-code.moved"
_NAME, _BASE = "CLAUDE_CODE_PROJECT_DIR_NAME", "CLAUDE_CODE_REMOTE_MEMORY_DIR"
_WHOLE_PATH = "CLAUDE_COWORK_MEMORY_PATH_OVERRIDE"
_MOVERS = (_NAME, _BASE, _WHOLE_PATH)
_LONGEST_NAME = 200  # of a project's folder; a longer one is cut, and ends in a hash


def config_dir(root: str | None = None) -> str:
    """A terminal may lack the variable that Claude Code runs with, so a project remembers it."""
    named = os.environ.get("CLAUDE_CONFIG_DIR") or (root and State(root).read(_CONFIG_DIR))
    return os.path.realpath(os.path.expanduser(named or "~/.claude"))


def remember_config_dir(root: str) -> None:
    named = config_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else None
    if State(root).read(_CONFIG_DIR) != named:
        State(root).write(_CONFIG_DIR, named)
    moved = "\n".join(f"{name}={os.environ[name]}" for name in _MOVERS if os.environ.get(name))
    if (State(root).read(_MOVED) or "") != moved:
        State(root).write(_MOVED, moved or None)


def _moved(root: str) -> dict[str, str]:
    """The other variables that move its folders, as they are set or were remembered."""
    lines = (line.partition("=") for line in (State(root).read(_MOVED) or "").splitlines())
    remembered = {name: value for name, _, value in lines}
    return remembered | {name: os.environ[name] for name in _MOVERS if os.environ.get(name)}


def project_dir(root: str, started_in: str) -> str:
    """Holds the transcripts of the conversations that were started in a folder."""
    projects = f"{config_dir(root)}/projects"
    given = _moved(root).get(_NAME)
    if given and (os.environ.get("CLAUDE_CONFIG_DIR") or State(root).read(_CONFIG_DIR)):
        return f"{projects}/{given}"
    # It counts in UTF-16, so an emoji makes two dashes.
    name = "".join(
        c if c.isascii() and c.isalnum() else "-" * (1 + (c > "\uffff")) for c in started_in
    )
    if len(name) > _LONGEST_NAME:
        alike = (n for n in disk.names_in(projects) if n.startswith(f"{name[:_LONGEST_NAME]}-"))
        name = next(alike, name[:_LONGEST_NAME])
    return f"{projects}/{name}"


def auto_memory(root: str) -> str:
    """All folders and worktrees of one repository share it."""
    moved = _moved(root)
    if named := moved.get(_WHOLE_PATH):
        return os.path.realpath(named)
    for each in settings(root):
        named = each.get("autoMemoryDirectory")
        if isinstance(named, str) and named.startswith(("/", "~/")) and "\0" not in named:
            return os.path.realpath(os.path.expanduser(named))
    above, name = os.path.split(project_dir(root, _repository_of(root)))
    if _BASE in moved:
        above = f"{moved[_BASE]}/projects"
    return os.path.realpath(f"{above}/{name}/memory")


def _repository_of(root: str) -> str:
    """The main checkout, or the bare repository of a worktree that has none."""
    checkout = checkout_of(root)
    if checkout is None:
        return root
    bare, worktrees = os.path.split(os.path.dirname(checkout.git_dir))
    is_of_bare = checkout.main == checkout.top and worktrees == "worktrees"
    return bare if is_of_bare and os.path.isfile(f"{checkout.git_dir}/commondir") else checkout.main


def is_auto_memory(folder: str) -> bool:
    """Going by its usual place."""
    parts = folder.rsplit("/", 3)
    return parts[1::2] == ["projects", "memory"] and is_config_dir(parts[0])


def is_config_dir(folder: str) -> bool:
    return folder == config_dir() or (
        os.path.basename(folder).startswith(".claude") and os.path.isdir(f"{folder}/projects")
    )


def is_in_worktree(folder: str) -> bool:
    checkout = checkout_of(os.path.realpath(folder))
    return checkout is not None and checkout.main != checkout.top


def settings_files(root: str) -> list[str]:
    """Each overrides those after it."""
    user = f"{config_dir(root)}/settings.json"
    return [f"{root}/{LOCAL_SETTINGS}", f"{root}/{SHARED_SETTINGS}", user]


def settings(root: str) -> list[dict[str, Any]]:
    """Of `settings_files`. Claude Code ignores one that it cannot read, and so do we."""
    import json

    found = []
    for path in settings_files(root):
        try:
            values = json.loads((disk.read(path) or b"{}").decode("utf-8-sig"), strict=False)
        except (OSError, ValueError):
            values = None
        found.append(values if isinstance(values, dict) else {})
    return found
