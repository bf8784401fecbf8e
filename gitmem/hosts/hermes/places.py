"""Where Hermes keeps things."""

from __future__ import annotations

import os

from gitmem.store.state import has_history
from gitmem.system import disk

MEMORY, USER = "memories/MEMORY.md", "memories/USER.md"
LOADED = (MEMORY, USER, "SOUL.md")
CONFIG, DATABASE, CONSENTS = "config.yaml", "state.db", "shell-hooks-allowlist.json"


def home() -> str:
    """Of the profile in use. Hermes hands its choice to hooks in this variable."""
    return os.path.realpath(os.path.expanduser(os.environ.get("HERMES_HOME") or "~/.hermes"))


def is_home(folder: str) -> bool:
    """Any profile's, wherever it lies."""
    if not any(os.path.isfile(f"{folder}/{name}") for name in (CONFIG, DATABASE)):
        return folder.endswith("/.hermes") and os.path.isdir(f"{folder}/memories")
    return os.path.isdir(f"{folder}/memories") or folder == home()


def profiles_in(home: str) -> list[str]:
    """The homes of the other profiles, which lie in the default one."""
    folders = (f"{home}/profiles/{name}" for name in sorted(disk.names_in(f"{home}/profiles")))
    return [os.path.realpath(folder) for folder in folders if is_home(folder)]


def home_of(root: str) -> str:
    """A workspace is a home, or the `memories` folder of one."""
    return root.removesuffix("/memories")


def workspace_in(folder: str) -> str:
    """The home itself, unless a history was begun in its `memories` folder."""
    inner = f"{folder}/memories"
    return inner if has_history(inner) and not has_history(folder) else folder


def path_in(root: str, path: str) -> str:
    """A path from the home, as the workspace names it."""
    return path if home_of(root) == root else path.removeprefix("memories/")
