"""The repository's own settings, and what killed programs leave lying about."""

from __future__ import annotations

import os

from gitmem.git import libgit
from gitmem.git.objects import object_id
from gitmem.git.refs import STALE_SECONDS, is_stale
from gitmem.store.layout import STAGED_SUFFIX
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

HEAD = b"ref: refs/heads/main\n"
_STALE_REPOSITORY_LOCK_SECONDS = 60.0  # packing 100,000 tags holds one for a few seconds


def wrong_repository_settings(git_dir: str) -> list[str]:
    """The names of the settings that are not as `init` made them."""
    values = libgit.settings_of(git_dir)
    wrong = [name for name, v in libgit.REPOSITORY_SETTINGS.items() if values.get(name) != v]
    return wrong if disk.read(f"{git_dir}/HEAD") == HEAD else [*wrong, "HEAD"]


def reset_repository_settings(git_dir: str) -> None:
    disk.replace(f"{git_dir}/HEAD", HEAD)
    disk.make_folders(f"{git_dir}/refs")
    try:
        libgit.configure(git_dir, libgit.REPOSITORY_SETTINGS)
    except (OSError, ValueError):  # it cannot be parsed, but may name a remote
        os.rename(f"{git_dir}/config", f"{git_dir}/config.damaged")
        libgit.configure(git_dir, libgit.REPOSITORY_SETTINGS)


def stale_locks(git_dir: str) -> list[str]:
    """git's lock files that have stood for longer than any git holds them."""
    patience = {f"{git_dir}/{n}": _STALE_REPOSITORY_LOCK_SECONDS for n in os.listdir(git_dir)}
    for folder, _, names in os.walk(f"{git_dir}/refs"):
        patience |= {f"{folder}/{name}": STALE_SECONDS for name in names}
    return sorted(p for p, limit in patience.items() if p.endswith(".lock") and is_stale(p, limit))


def staged_files(store: Store) -> list[str]:
    """Files that wait for a change which nobody is making. Needs the lock."""
    found = [f".gitmem/{name}" for name in disk.names_in(f"{store.home}/.gitmem")]
    for folder, below, names in os.walk(store.root):
        prefix = f"{folder}/"[len(store.root) + 1 :]
        below[:] = [
            name
            for name in below
            if name not in (".git", ".gitmem") and store.layout.leads_to_covered(f"{prefix}{name}/")
        ]
        found += [prefix + name for name in names]
    return sorted(path for path in found if path.endswith(STAGED_SUFFIX))


def clear_staged(store: Store, path: str) -> str | None:
    """Remove a staged file. One that history has no copy of is kept, at the returned path."""
    data = store.worktree.read_checked(path)
    if not data or store.repo.objects.find(object_id("blob", data)):
        disk.remove(store.worktree.on_disk(path))
        return None
    kept = rescue(store, data)
    disk.remove(store.worktree.on_disk(path))
    return kept


def rescue(store: Store, data: bytes) -> str:
    """Keep text that is in no file and no commit. Returns where."""
    kept = f".gitmem/rescued/{object_id('blob', data)[:12]}.txt"
    disk.sync(disk.make_folders(f"{store.home}/.gitmem/rescued", 0o700))
    disk.replace(f"{store.home}/{kept}", data)
    return kept
