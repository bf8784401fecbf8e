"""What OpenClaw loads as memory, and an install does not reach."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.hosts.openclaw import agents
from gitmem.hosts.openclaw.config import inside
from gitmem.hosts.openclaw.installation import agents_folder, of_folder
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.plain import shell_word

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.hosts.openclaw.config import Config
    from gitmem.hosts.openclaw.installation import Installation


def not_guarded(installation: Installation, config: Config) -> Iterator[str]:
    for agent in agents.configured(installation, config):
        if agent.workspace is None:
            yield (
                f"The agent {agent.id} is not guarded: its workspace needs a variable that is not "
                f"set here ({', '.join(sorted(config.unset))}). Set it, and run this again."
            )
        elif not os.path.isdir(agent.workspace):
            yield (
                f"The agent {agent.id} is not guarded: {agent.workspace} does not exist yet. "
                "Run this again once it has had a turn."
            )
    for settings in sorted(Path(installation.home).glob(".openclaw*/openclaw.json")):
        state = os.path.realpath(settings.parent)
        if state != installation.state and not any(settings.parent.glob("*/gitmem")):
            yield (
                "Another profile is not guarded. For it, run: "
                f"OPENCLAW_STATE_DIR={shell_word(state)} gitmem install openclaw"
            )


def loaded_elsewhere(root: str) -> list[str]:
    """What its settings have it load besides its usual files and folders."""
    config = agents.read(of_folder(root))[1]
    if config is None:
        return []
    found = []
    lists = [config.get("hooks", "internal", "entries", "bootstrap-extra-files", "paths")]
    for scope in (config.get(), *agents.entries(config).values()):
        lists.append(inside(scope, "memory", "search", "extraPaths"))
    if extra := _paths(lists):
        found.append(
            f"{extra}, which OpenClaw also reads (for what lies in a workspace, add it to "
            f"`include` in {CONFIG_PATH}; in another folder, run `gitmem init`)"
        )
    if extra := _paths([config.get("skills", "load", "extraDirs")]):
        found.append(f"the skills in {extra}")
    if agents_folder(root) != root:
        found.append(f"the files and skills in {agents_folder(root)}, outside {root}")
    return found


def _paths(lists: list[object]) -> str:
    entries = (entry for paths in lists if isinstance(paths, list) for entry in paths)
    return ", ".join(str(inside(entry, "path") or entry) for entry in entries)
