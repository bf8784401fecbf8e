"""What OpenClaw makes of a folder, and of a path that its agent gives to a tool."""

from __future__ import annotations

import os

from gitmem.hosts.openclaw import agents, installation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_WORKSPACE_FILES = ("AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md")


def state_dir(store: Store) -> str:
    """OpenClaw's own folder."""
    return installation.of_store(store).state


def is_workspace(root: str) -> bool:
    """Known by its place, by the files that OpenClaw puts there, or by OpenClaw's settings."""
    folder, found = installation.agents_folder(root), installation.of_folder(root)
    parent, name = os.path.split(folder)
    in_state = parent == found.state or os.path.basename(parent).startswith(".openclaw")
    return (
        (in_state and name.startswith("workspace"))
        or all(os.path.exists(f"{folder}/{file}") for file in _WORKSPACE_FILES)
        or bool(installation.install_record(root))
        or folder == found.default_workspace
        or any(folder == agent.workspace for agent in agents.read(found)[0])
    )


def locate(store: Store, key: str, path: str) -> str | None:
    """The file on this machine that a session's tool means. None: it lies in a sandbox."""
    from gitmem.hosts.openclaw.transcripts import working_folder

    roster = agents.Roster(store)
    agent = roster.agent_of(key)
    if agent is None or not roster.ours:
        return path
    path = path.removeprefix("@")  # its tools take that for the path itself
    base = agent.workspace or roster.folder
    if agent.is_sandboxed(key):
        if agent.sandbox_mount is None:
            return None
        inner = os.path.normpath(os.path.join(agent.sandbox_mount, path))
        return os.path.join(base, inner.removeprefix(f"{agent.sandbox_mount}/"))
    if os.path.isabs(path) or path.startswith("~/"):
        return roster.installation.home + path[1:] if path.startswith("~") else path
    return os.path.join(working_folder(agent, key) or agent.cwd or base, path)
