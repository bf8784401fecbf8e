"""The several folders of one project: its own, and those where its hosts keep memory for it.

Each has a history of its own, and is a workspace like any other.
"""

from __future__ import annotations

import os

from gitmem.store.host import Folder, all_hosts, installed_hosts
from gitmem.store.state import GIT_DIR, State, home_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.workspace import Store

WORKTREE_ID = "worktree-id"  # a state file


def named_by_hosts(root: str, only: str | None = None) -> list[Folder]:
    """The other folders of the project at `root`, with or without a history."""
    names = installed_hosts(root)
    found = {
        folder.root: folder
        for host in all_hosts()
        if host.name in names and only in (None, host.name)
        for folder in host.folders(root)
    }
    return [folder for folder in found.values() if folder.root != root]


def is_guarded(folder: Folder) -> bool:
    """Whether it has a whole repository, and not that of a worktree which stood there before."""
    is_whole = os.path.isfile(f"{home_of(folder.root)}/{GIT_DIR}/HEAD")
    return is_whole and State(folder.root).read(WORKTREE_ID) in (None, folder.worktree_id)


def is_in_use(folder: Folder, cwd: str | None) -> bool:
    """By a conversation that works in `cwd`. Other worktrees are other conversations' affair."""
    return not folder.worktree_id or f"{cwd}/".startswith(f"{folder.root}/")


def others(store: Store) -> Iterator[tuple[Folder, Store]]:
    """Those that have a history, each open for the same caller until the next is asked for."""
    for folder in named_by_hosts(store.root):
        if is_guarded(folder):
            other = open_other(store, folder.root)
            try:
                yield folder, other
            finally:
                other.close()


def open_other(project: Store, root: str) -> Store:
    """The project's guard holds there too, unless the folder sets one. Close it after use."""
    other = project.beside(root)
    if other.settings.guard == "off" != project.settings.guard:
        other.use(other.settings.replace(guard=project.settings.guard))
    return other


def belongs(project: Store, root: str) -> bool:
    return root in (project.root, *(folder.root for folder in named_by_hosts(project.root)))


def shown_path(project: str, root: str, path: str) -> str:
    """A file of the folder `root`, as a person in the project would type it."""
    full = f"{root}/{path}"
    if full.startswith(f"{project}/"):
        return full[len(project) + 1 :]
    home = os.path.realpath(os.path.expanduser("~"))
    return f"~{full[len(home) :]}" if full.startswith(f"{home}/") else full


def place_of(project: Store, given: str) -> tuple[str, str]:
    """The folder that holds a path as `shown_path` gives it, and the path to give that folder."""
    if "\0" in given:
        return project.root, given
    full = os.path.realpath(os.path.join(project.root, os.path.expanduser(given)))
    roots = [folder.root for folder in named_by_hosts(project.root) if is_guarded(folder)]
    holding = [root for root in (project.root, *roots) if f"{full}/".startswith(f"{root}/")]
    root = max(holding, key=len, default=project.root)
    return root, given if root == project.root else full
