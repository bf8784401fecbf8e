"""Where Codex keeps things."""

from __future__ import annotations

import os

from gitmem.store.state import has_history
from gitmem.system import disk

AGENTS, OVERRIDE, SUMMARY = "AGENTS.md", "AGENTS.override.md", "memory_summary.md"


def home() -> str:
    return os.path.realpath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))


def memories() -> list[str]:
    """The setting `memories.version` chooses between these."""
    return [os.path.realpath(f"{home()}/{name}") for name in ("memories", "memories_v2")]


def memories_in_use() -> list[str]:
    """Parsing the settings would cost every hook an import, and a folder too many does no harm."""
    first, second = memories()
    try:
        is_named = b"v2" in (disk.read(f"{home()}/config.toml") or b"")
    except OSError:
        is_named = False
    return [first, second] if is_named or has_history(second) or os.path.isdir(second) else [first]


def users_skills() -> str:
    return os.path.realpath(os.path.expanduser("~/.agents/skills"))


def hooks_file() -> str:
    return f"{home()}/hooks.json"


def loaded_in(folder: str) -> str:
    """Codex loads one file from each folder, and an override in place of the other."""
    try:
        return OVERRIDE if os.path.getsize(f"{folder}/{OVERRIDE}") else AGENTS
    except OSError:
        return AGENTS
