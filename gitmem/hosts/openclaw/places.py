"""What OpenClaw makes of a folder, and of a path that its agent gives to a tool."""

from __future__ import annotations

import os

from gitmem.hosts.openclaw import agents, installation
from gitmem.store.cache import Cache
from gitmem.store.host import Folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.openclaw.agents import Agent
    from gitmem.hosts.openclaw.installation import Installation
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


def other_folders(root: str) -> list[Folder]:
    found = installation.of_folder(root)
    return folders_for(root, found, agents.cached(Cache(f"{root}/.gitmem/cache"), found))


def folders_for(root: str, found: Installation, listed: list[Agent]) -> list[Folder]:
    """Those beyond the workspace from which its agents load skills or memory."""
    workspace = installation.agents_folder(root)
    ours = [agent for agent in listed if agent.workspace == workspace]
    if not ours:
        name = os.path.basename(workspace).partition("workspace-")[2] or agents.MAIN
        ours = [agents.unlisted(found.stores, agents.folder_name(name))]
    named = {f"{agent.folder}/workshop-skills": "the skills that OpenClaw writes" for agent in ours}
    named[f"{found.state}/skills"] = "the skills that its agents share"
    if found.state == found.absolute("~/.openclaw"):
        named[f"{found.home}/.agents/skills"] = "your own skills"
    if any(agent.runs_claude for agent in ours):
        from gitmem.hosts.claude_code.places import auto_memory

        named[auto_memory(workspace)] = "Claude Code's auto-memory"
    return [Folder(root=os.path.realpath(path), label=label) for path, label in named.items()]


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
