"""Keeping a workspace and its project's other folders on the machine's list."""

from __future__ import annotations

import os

from gitmem.store import folder_list
from gitmem.store.folder_list import LISTED, NEVER, Listed
from gitmem.store.host import all_hosts
from gitmem.store.profiles import installed_hosts
from gitmem.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.host import Folder, Host

_NO_PROJECT = "/no/such/project"


def keep_listed(root: str, state: State) -> bool:
    """Every command calls this, so it is quick when nothing has changed. False: it stays off."""
    earlier = state.read(LISTED)
    if earlier == NEVER or not os.path.isdir(state.folder):
        return False
    hosts = sorted(installed_hosts(root))
    now = f"{os.fsencode(root).hex()} {','.join(hosts)}"
    if earlier != now or not folder_list.is_entered(root):
        try:
            _enter_project(root, hosts)
            state.write(LISTED, now)
        except OSError:
            return True  # the next command tries again
    return True


def _enter_project(root: str, installed: list[str]) -> None:
    hosts = [host for host in all_hosts() if host.name in installed or host.owns(root)]
    listed = folder_list.entry_of(root) or Listed(root=root)
    folder_list.enter(listed.replace(hosts=[host.name for host in hosts] or listed.hosts))
    for host in hosts:
        for folder in host.folders(root) if host.name in installed else ():
            if folder.root != root and folder.is_guarded():
                enter_other(folder, host, root)


def enter_other(folder: Folder, host: Host, project: str) -> None:
    """A folder that the host names for any project at all is shared by its projects."""
    is_shared = folder.root in (each.root for each in host.folders(_NO_PROJECT))
    folder_list.enter(
        Listed(
            root=folder.root,
            hosts=sorted({host.name, *installed_hosts(folder.root)}),
            label=folder.label,
            project="" if is_shared else project,
            is_worktree=bool(folder.worktree_id),
        )
    )
