"""Keeping the user's own git from publishing session notes, and from writing to our history."""

from __future__ import annotations

import os

from gitmem.store.layout import GIT_IGNORE, Layout
from gitmem.store.state import GIT_DIR
from gitmem.system import disk

POINTER = f"gitdir: {GIT_DIR}\n".encode()  # relative, so that the workspace can be moved
_IGNORE_ALL = b"# Written by gitmem: these are one person's session notes.\n*\n"
_AGENTS_OWN = ("SOUL.md", "IDENTITY.md")


def has_pointer(root: str) -> bool:
    """Whether plain git in this folder reads gitmem's history."""
    return os.path.isfile(f"{root}/.git") and disk.read(f"{root}/.git") == POINTER


def keep_bare(git_dir: str) -> None:
    """`git init` in the workspace resets `core.bare` in `config`, but not in this file."""
    if os.path.exists(f"{git_dir}/config.worktree"):
        return
    try:
        config = disk.read(f"{git_dir}/config")
        if config is None:
            return  # `check` mends that
        if b"worktreeconfig" not in config.lower():
            disk.replace(f"{git_dir}/config", config + b"\n[extensions]\n\tworktreeConfig = true\n")
        disk.replace(f"{git_dir}/config.worktree", b"[core]\n\tbare = true\n")
    except OSError:
        return  # a history that cannot be written can still be read, and is safe from git too


def hides_sessions(root: str, layout: Layout) -> bool:
    """Not in an agent's own workspace, whose repository is its owner's backup of everything."""
    is_agents_own = any(os.path.exists(f"{root}/{name}") for name in _AGENTS_OWN)
    if layout.is_software_project:
        return not (is_agents_own and layout.has_many_chats)
    return not (is_agents_own or layout.has_many_chats or has_pointer(root))


def hide_sessions(root: str, layout: Layout) -> None:
    """With an ignore file of our own in the sessions folder. The user's are never edited."""
    folder = f"{root}/{layout.sessions[:-1]}"
    is_open = os.path.isdir(folder) and not os.path.lexists(f"{folder}/{GIT_IGNORE}")
    if is_open and os.path.realpath(folder) == folder and hides_sessions(root, layout):
        disk.write(f"{folder}/{GIT_IGNORE}", _IGNORE_ALL)
        disk.sync([f"{folder}/{GIT_IGNORE}"])
