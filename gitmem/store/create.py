"""Laying out `.gitmem/` in a folder. Every step is skipped when it has been done."""

from __future__ import annotations

import errno
import os
import shutil

from gitmem.errors import BadInput, GitmemError
from gitmem.git import libgit
from gitmem.store import settings
from gitmem.store.host import serves_many_chats
from gitmem.store.scope import Caller
from gitmem.store.settings import CONFIG_PATH, LOCAL_PATH
from gitmem.store.state import GIT_DIR
from gitmem.store.workspace import Store, find_root
from gitmem.system import disk, lock, process

DEFAULT_SESSION = "agent:main:main"
POINTER = f"gitdir: {GIT_DIR}\n".encode()  # relative, so that the workspace can be moved


def workspace_for(folder: str) -> str:
    """The folder itself, unless a workspace above it tracks its notes already."""
    try:
        above = Store(find_root(folder), Caller())
    except GitmemError:
        return folder
    inside = f"{os.path.relpath(folder, above.root)}/"
    return above.root if above.layout.leads_to_covered(inside) else folder


def create(root: str) -> None:
    """Make the repository, the settings and the pointer; `init` then takes a snapshot."""
    if os.path.lexists(root) and not os.path.isdir(root):
        raise BadInput(
            "not-a-folder", f"{root} is not a folder.", "Name a folder to keep notes in."
        )
    disk.make_folders(f"{root}/.gitmem")
    if process.other_owner(f"{root}/.gitmem"):
        return  # opening it says whose it is
    if not os.path.exists(f"{root}/.gitmem/.gitignore"):
        disk.replace(f"{root}/.gitmem/.gitignore", b"*\n")
    disk.make_folders(f"{root}/.gitmem/repo", 0o700)
    held = lock.acquire(f"{root}/.gitmem/repo/init.lock", 60)
    try:
        if not os.path.isdir(f"{root}/{GIT_DIR}/objects"):
            _write_settings(root)
            _create_repository(f"{root}/{GIT_DIR}")
        elif not os.path.exists(f"{root}/{GIT_DIR}/HEAD"):
            disk.replace(f"{root}/{GIT_DIR}/HEAD", b"ref: refs/heads/main\n")
        if enclosing_repository(root) is None and not os.path.lexists(f"{root}/.git"):
            write_pointer(root)
        disk.sync([f"{root}/.gitmem", root, os.path.dirname(root)])
    finally:
        os.close(held)


def _write_settings(root: str) -> None:
    is_shared = serves_many_chats(root)
    if not os.path.exists(f"{root}/{CONFIG_PATH}"):
        if os.path.basename(root) == "memory":
            folders = ".", "sessions"
        elif is_shared and not os.path.isdir(f"{root}/memory/sessions"):
            folders = "memory", "memory-sessions"  # memory_search serves memory/ to every chat
        else:
            folders = "memory", "memory/sessions"
        disk.replace(f"{root}/{CONFIG_PATH}", settings.new_config(*folders))
    if not os.path.exists(f"{root}/{LOCAL_PATH}"):
        local = b"# Settings for this machine only.\n"
        if not is_shared:  # there, a group chat would inherit the default
            local = settings.with_value(local, "default_session", DEFAULT_SESSION)
        disk.replace(f"{root}/{LOCAL_PATH}", local)


def _create_repository(git_dir: str) -> None:
    """Built aside and renamed, so that a kill leaves a whole repository or none."""
    building = f"{git_dir}-new"
    shutil.rmtree(building, ignore_errors=True)
    libgit.create_repository(building)
    shutil.rmtree(f"{building}/hooks", ignore_errors=True)
    disk.make_folders(f"{building}/gitmem")
    os.chmod(building, 0o700)
    disk.sync(
        os.path.join(folder, name)
        for folder, _, names in os.walk(building)
        for name in [*names, ""]
    )
    os.rename(building, git_dir)
    disk.sync([os.path.dirname(git_dir)])


def write_pointer(root: str, place: str | None = None) -> None:
    """Staged in `.gitmem/`, of `place` if given, so that a kill leaves no litter among notes."""
    try:
        disk.replace(f"{root}/.git", POINTER, via=f"{place or root}/.gitmem/pointer")
    except OSError as error:
        if error.errno != errno.EXDEV:  # `.gitmem` may be a volume of its own
            raise
        disk.replace(f"{root}/.git", POINTER)


def has_pointer(root: str) -> bool:
    """Whether plain git in this folder reads gitmem's history."""
    return os.path.isfile(f"{root}/.git") and disk.read(f"{root}/.git") == POINTER


def enclosing_repository(root: str) -> str | None:
    """The top folder of the user's own repository, if the workspace lies in one."""
    folder = root
    while not os.path.lexists(f"{folder}/.git") or has_pointer(folder):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    return folder
