"""Where OpenClaw keeps its own folder, its settings and its workspaces."""

from __future__ import annotations

import os

from gitmem.system import disk
from gitmem.text.document import decode_leniently

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_WORKSPACE_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md")


def state_dir(store: Store | None = None) -> str:
    """OpenClaw's own folder."""
    if store and store.settings.agents_dir:
        return os.path.dirname(agents_dir(store))
    named = os.environ.get("OPENCLAW_STATE_DIR", "").strip() or "~/.openclaw"
    return os.path.realpath(os.path.expanduser(named))


def agents_dir(store: Store | None = None) -> str:
    """Where it keeps its agents' transcripts."""
    if store and (named := store.settings.agents_dir):
        return os.path.normpath(os.path.join(store.root, os.path.expanduser(named)))
    return f"{state_dir()}/agents"


def config_path() -> str:
    named = os.environ.get("OPENCLAW_CONFIG_PATH")
    return os.path.expanduser(named) if named else f"{state_dir()}/openclaw.json"


def is_workspace(root: str) -> bool:
    """Known by its place, by OpenClaw's settings, or by the files that OpenClaw puts there."""
    if os.path.basename(root) == "memory":
        root = os.path.dirname(root)
    parent, name = os.path.split(root)
    in_state = parent == state_dir() or os.path.basename(parent).startswith(".openclaw")
    return (
        (in_state and name.startswith("workspace"))
        or all(os.path.exists(f"{root}/{file}") for file in _WORKSPACE_FILES)
        or root in configured_workspaces()
    )


def configured_workspaces() -> list[str]:
    """The folders that OpenClaw's settings and environment name as workspaces."""
    import json5

    named = [os.environ.get("OPENCLAW_WORKSPACE_DIR")]
    try:
        agents = json5.loads(decode_leniently(disk.read(config_path()) or b"{}"))
        agents = agents.get("agents", {})
        each = [agents.get("defaults", {}), *agents.get("entries", {}).values()]
        named += [agent.get("workspace") for agent in (*each, *agents.get("list", []))]
    except (OSError, ValueError, AttributeError, TypeError):
        pass  # settings that we cannot read name nothing
    return [os.path.realpath(os.path.expanduser(n)) for n in named if isinstance(n, str) and n]
