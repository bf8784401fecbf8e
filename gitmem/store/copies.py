"""Where a history's copies lie, and when they are due. Every command asks, so this only looks.

A folder's spare copies lie together, one for each history that it has had. Each is laid out as a
workspace without notes, so a `Store` can open it.
"""

from __future__ import annotations

import os
import time

from gitmem.store.folder_list import LISTED, NEVER
from gitmem.store.state import GIT_DIR, data_folder, name_for
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.storage import Storage

SWITCH = "GITMEM_COPIES"
COPIED = "copied"  # beside the copies: the newest commit that was copied, and the copy's name
FOLDER = "folder"  # beside them too: the path of the folder
# State files
DUE, NO_SPARE, SPARE_FAILED = "copy-due", "no-spare", "spare-failed"
REMOTE, AUTOMATIC, SYNC_TRIED, SYNCING = "remote", "sync-automatic", "sync-tried", "syncing"
_RETRY_SECONDS = 60
_FETCH_SECONDS = 300  # with nothing to send, the remote is still asked this often


def place_of(root: str) -> str:
    return f"{data_folder()}/spare/{name_for(root)}"


def copies_of(root: str) -> list[str]:
    """The one that was written last comes first."""
    try:
        names = [name for name in disk.names_in(place_of(root)) if name.endswith(".copy")]
    except PermissionError:
        return []  # then none can be written either, which `status` tells
    found = [f"{place_of(root)}/{name}" for name in names]
    return sorted(found, key=lambda copy: -disk.changed_at(f"{copy}/{GIT_DIR}/refs/heads"))


def last_copied(root: str) -> tuple[str, str]:
    """The commit, and the copy that has it."""
    oid, _, name = os.fsdecode(disk.read(f"{place_of(root)}/{COPIED}") or b"").partition(" ")
    return oid, f"{place_of(root)}/{name}"


def earlier_histories(root: str) -> list[str]:
    """Copies of what was in this folder before its present history began."""
    found = copies_of(root)
    return [copy for copy in found if copy != last_copied(root)[1]] if found[1:] else []


def machines_remote() -> str:
    """The file that names the remote for every folder that has none yet."""
    return f"{data_folder()}/remote"


def is_on(store: Storage) -> bool:
    return os.environ.get(SWITCH) != "off" and store.state.read(LISTED) != NEVER


def wants_spare(store: Storage) -> bool:
    """A history that lies outside its folder outlives it already."""
    return store.home == store.root and is_on(store) and store.state.read(NO_SPARE) is None


def is_sync_due(store: Storage, main: str | None) -> bool:
    state = store.state
    if os.path.exists(state.path(REMOTE)):
        is_automatic = os.path.exists(state.path(AUTOMATIC))
    else:
        is_automatic = (disk.read(machines_remote()) or b"").endswith(b"\nautomatic")
    return is_automatic and (
        state.read(SYNC_TRIED) != main or _age(state.path(SYNC_TRIED)) > _FETCH_SECONDS
    )


def start_if_due(store: Storage) -> None:
    """After a command's work, leave the copying to a process of its own."""
    if store.shared.repo is None or not is_on(store):
        return
    from gitmem.git.refs import MAIN
    from gitmem.system import background, lock

    try:
        main = store.repo.refs.read(MAIN)
        if not main or _age(store.state.path(DUE)) < _RETRY_SECONDS:
            return
        if _lacks(store, main) or (
            is_sync_due(store, main) and not lock.is_held(store.state.path(SYNCING))
        ):
            disk.write(store.state.path(DUE), b".")
            background.start_soon("gitmem.features.machine.keeper", store.root)
    except OSError:
        return  # the change is made, and `status` says if the copy is behind


def _lacks(store: Storage, main: str) -> bool:
    try:
        oid, copy = last_copied(store.root)
    except OSError:
        oid, copy = "", ""  # the process that is started says why
    return wants_spare(store) and (oid != main or not os.path.isdir(copy))


def _age(path: str) -> float:
    return abs(time.time() - disk.changed_at(path))
