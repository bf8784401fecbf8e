"""Keeping a workspace and its project's other folders on the machine's list."""

from __future__ import annotations

import os

from gitmem.errors import GitmemError
from gitmem.store import copies, folder_list
from gitmem.store.folder_list import LISTED, MOVED, NEVER, Listed
from gitmem.store.host import all_hosts
from gitmem.store.profiles import installed_hosts
from gitmem.store.state import State, has_history
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.host import Folder, Host

_NO_PROJECT = "/no/such/project"


def keep_listed(root: str, state: State) -> None:
    """Every command calls this, so it is quick when nothing has changed."""
    try:
        earlier = state.read(LISTED)
        if earlier == NEVER or not os.path.isdir(state.folder):
            return
        hosts = sorted(installed_hosts(root))
        now = f"{os.fsencode(root).hex()} {','.join(hosts)}"
        if earlier == now and folder_list.is_entered(root):
            return
        if (old := _path_in(earlier)) and old != root and not has_history(old):
            follow_move(old, root)
            state.write(MOVED, old)
        _enter_project(root, hosts)
        state.write(LISTED, now)
    except (GitmemError, OSError):
        return  # the next command tries again


def read_list() -> tuple[list[Listed], list[str]]:
    """As `folder_list.read_all`, after looking nearby for the folders that are missing."""
    listed, damaged = folder_list.read_all()
    missing = {each.root for each in listed if not has_history(each.root)}
    if not missing:
        return listed, damaged
    for top in {os.path.expanduser("~"), *map(os.path.dirname, missing)}:
        for folder in _folders_in(os.path.realpath(top), depth=2):
            if _path_in(_mark_in(folder)) in missing:
                keep_listed(folder, State(folder))
    return folder_list.read_all()


def _mark_in(folder: str) -> str | None:
    try:
        return State(folder).read(LISTED)
    except OSError:
        return None


def _folders_in(top: str, depth: int) -> list[str]:
    try:
        with os.scandir(top) as entries:
            found = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
    except OSError:
        return []
    return found + [f for folder in found if depth > 1 for f in _folders_in(folder, depth - 1)]


def _path_in(mark: str | None) -> str:
    try:
        return os.fsdecode(bytes.fromhex((mark or "").partition(" ")[0]))
    except ValueError:
        return ""


def follow_move(old: str, root: str) -> None:
    """Its spare copies and its other folders go with it. Each step can be repeated."""
    for copy in copies.copies_of(old):
        disk.make_folders(copies.place_of(root), 0o700)
        os.rename(copy, f"{copies.place_of(root)}/{os.path.basename(copy)}")
    for listed in folder_list.read_all()[0]:
        if listed.project == old:
            folder_list.enter(listed.replace(project=root))
    disk.remove(folder_list.entry_file(old))


def _enter_project(root: str, installed: list[str]) -> None:
    hosts = [host for host in all_hosts() if host.name in installed or host.owns(root)]
    listed = folder_list.entry_of(root) or Listed(root=root)
    agents = (f"{host.name} {host.agent_in(root)}" for host in hosts if host.owns(root))
    listed.agent = listed.agent or next(agents, "")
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
