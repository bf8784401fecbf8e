"""Keeping the user's own git from publishing session notes, and from writing to our history."""

from __future__ import annotations

import os

from gitmem.store.layout import GIT_IGNORE, SOURCE_CODE, Layout
from gitmem.store.profiles import installed_hosts, profiles_of
from gitmem.store.state import GIT_DIR
from gitmem.system import disk

POINTER = f"gitdir: {GIT_DIR}\n".encode()  # relative, so that the workspace can be moved
_IGNORE_ALL = b"# Written by gitmem: these are one person's session notes.\n*\n"
_AGENTS_OWN = ("SOUL.md", "IDENTITY.md")
_PROJECTS_OWN = (
    *("src", "lib", "tests", ".github", ".claude", "CLAUDE.md", "Makefile", "Dockerfile"),
    *("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "pom.xml", "build.gradle"),
    *("build.gradle.kts", "Gemfile", "composer.json", "CMakeLists.txt", "mix.exs"),
)


def has_pointer(root: str) -> bool:
    """Whether plain git in this folder reads gitmem's history."""
    return os.path.isfile(f"{root}/.git") and disk.read(f"{root}/.git") == POINTER


def is_pointer_in_the_way(root: str) -> bool:
    """A host is installed here or keeps a repository here, so `git init` is to be expected."""
    profiles = profiles_of(root).values()
    return bool(installed_hosts(root)) or any(
        profile.has_own_repository or profile.is_hosts_own for profile in profiles
    )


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
    """In a software project. The repository of an agent's own workspace is its owner's backup."""
    names = set(disk.names_in(root))
    is_agents_own = not names.isdisjoint(_AGENTS_OWN)
    if layout.is_software_project:
        return not (is_agents_own and layout.has_many_chats)
    holds_code = any(name in _PROJECTS_OWN or name.endswith(SOURCE_CODE) for name in names)
    return holds_code and not (is_agents_own or layout.has_many_chats)


def hide_sessions(root: str, layout: Layout) -> None:
    """With an ignore file of our own in each sessions folder. The user's are never edited."""
    for folder in {f"{root}/{name[:-1]}" for name in layout.private_folders}:
        is_open = os.path.isdir(folder) and not os.path.lexists(f"{folder}/{GIT_IGNORE}")
        if is_open and hides_sessions(root, layout) and os.path.realpath(folder) == folder:
            disk.write(f"{folder}/{GIT_IGNORE}", _IGNORE_ALL)
            disk.sync([f"{folder}/{GIT_IGNORE}"])
