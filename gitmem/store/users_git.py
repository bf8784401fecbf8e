"""Keeping the user's own git from publishing session notes, and from writing to our history."""

from __future__ import annotations

import os

from gitmem.store.layout import GIT_IGNORE, Layout
from gitmem.store.profiles import installed_hosts, profiles_of
from gitmem.store.state import GIT_DIR
from gitmem.system import disk
from gitmem.system.attributes import set_mode

POINTER = f"gitdir: {GIT_DIR}\n".encode()  # relative, so that the workspace can be moved
_IGNORE_ALL = b"# Written by gitmem: these are one person's session notes.\n*\n"
_PRE_PUSH = b"""#!/bin/sh
[ -n "$GITMEM_RUNS_GIT" ] && exit 0
case "$PWD" in */.gitmem/repo/.git) exit 0 ;; esac # not through the pointer
cat >&2 <<'END'
gitmem: nothing was pushed. The .git in this folder points to gitmem's history,
which holds every session's private notes.
  To copy that history to a private remote:  gitmem sync URL
  To start a repository of your own here:    rm .git && git init
END
exit 1
"""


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


def refuse_pushes(root: str) -> None:
    """Have a plain `git push` through the pointer fail, and say why. Call `keep_bare` first."""
    if not has_pointer(root):
        return
    git_dir = f"{root}/{GIT_DIR}"
    # The user's own `core.hooksPath` would switch the hook off, and only a full path overrides
    # that. It counts while the history lies there: once moved, git looks in the usual place.
    pattern = "".join("?" if c in '*?[\\"\n' else c for c in git_dir)
    include = os.fsencode(f'[includeIf "gitdir:{pattern}"]\n\tpath = hooks/config\n')
    quoted = git_dir.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    hook = f"{git_dir}/hooks/pre-push"
    try:
        config = disk.read(f"{git_dir}/config.worktree")
        if config is None or (include in config and os.access(hook, os.X_OK)):
            return
        disk.make_folders(f"{git_dir}/hooks")
        if not os.path.lexists(hook):
            disk.replace(hook, _PRE_PUSH)
        set_mode(hook, 0o700)
        hooks_path = os.fsencode(f'[core]\n\thooksPath = "{quoted}/hooks"\n')
        disk.replace(f"{git_dir}/hooks/config", hooks_path)
        disk.replace(f"{git_dir}/config.worktree", config.partition(b"[includeIf")[0] + include)
    except OSError:
        return  # a history that cannot be written can still be read


def hide_sessions(root: str, layout: Layout) -> None:
    """With an ignore file of our own in each sessions folder. The user's are never edited."""
    for folder in {f"{root}/{name[:-1]}" for name in layout.private_folders}:
        is_open = os.path.isdir(folder) and not os.path.lexists(f"{folder}/{GIT_IGNORE}")
        if is_open and os.path.realpath(folder) == folder:
            disk.write(f"{folder}/{GIT_IGNORE}", _IGNORE_ALL)
            disk.sync([f"{folder}/{GIT_IGNORE}"])


def unhide_if_empty(folder: str) -> None:
    """Take our ignore file out of a folder that holds nothing else."""
    path = f"{folder}/{GIT_IGNORE}"
    if disk.names_in(folder) == [GIT_IGNORE] and disk.read(path) == _IGNORE_ALL:
        disk.remove(path)
