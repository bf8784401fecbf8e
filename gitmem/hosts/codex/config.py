"""Reading Codex's `config.toml`. gitmem never writes it."""

from __future__ import annotations

import tomllib
from typing import Any

from gitmem.hosts.codex import places
from gitmem.system import disk


def read(folder: str | None = None) -> dict[str, Any]:
    """The user's settings, or those in `folder`. Codex itself complains of a broken file."""
    try:
        data = disk.read(f"{folder or places.home()}/config.toml") or b""
        return tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, OSError):
        return {}


def of_project(root: str) -> dict[str, Any]:
    return read() | read(f"{root}/.codex")
