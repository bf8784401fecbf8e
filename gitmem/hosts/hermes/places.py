"""Where Hermes keeps things."""

from __future__ import annotations

import os

MEMORY, USER, SOUL = "memories/MEMORY.md", "memories/USER.md", "SOUL.md"
CONFIG, DATABASE, CONSENTS = "config.yaml", "state.db", "shell-hooks-allowlist.json"


def home() -> str:
    """Of the profile in use. Hermes hands its own choice to hooks in this variable."""
    return os.path.realpath(os.path.expanduser(os.environ.get("HERMES_HOME") or "~/.hermes"))


def is_home(folder: str) -> bool:
    """Any profile's, wherever it lies."""
    if os.path.isdir(f"{folder}/memories"):
        return any(os.path.isfile(f"{folder}/{name}") for name in (CONFIG, DATABASE))
    return os.path.isfile(f"{folder}/{CONFIG}") and folder == home()
