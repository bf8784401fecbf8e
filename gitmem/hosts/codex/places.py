"""Where Codex keeps things."""

from __future__ import annotations

import os

AGENTS, OVERRIDE, SUMMARY = "AGENTS.md", "AGENTS.override.md", "memory_summary.md"


def home() -> str:
    return os.path.realpath(os.path.expanduser(os.environ.get("CODEX_HOME") or "~/.codex"))


def memories() -> str:
    return os.path.realpath(f"{home()}/memories")


def hooks_file() -> str:
    return f"{home()}/hooks.json"


def loaded_in(folder: str) -> str:
    """Codex loads one file from each folder, and an override in place of the other."""
    try:
        return OVERRIDE if os.path.getsize(f"{folder}/{OVERRIDE}") else AGENTS
    except OSError:
        return AGENTS
