"""A new workspace, built in a folder of its own and moved into place when it is whole."""

from __future__ import annotations

import contextlib
import os
import shutil

from gitmem.git.refs import MAIN, packed_refs
from gitmem.store import create, journal, switching
from gitmem.store.host import serves_many_chats
from gitmem.store.settings import CONFIG_PATH
from gitmem.system import disk, lock
from gitmem.system.attributes import set_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from gitmem.git.draft_objects import DraftObjects
    from gitmem.store.workspace import Store
    from gitmem.store.worktree import Worktree

BUILDING = ".gitmem-cloning"


@contextlib.contextmanager
def building(root: str) -> Iterator[str]:
    """An empty workspace inside `root`, with the name of `root`. Gone when this ends."""
    is_new = not os.path.lexists(root)
    disk.make_folders(root)
    held = lock.acquire_folder(root)
    try:
        shutil.rmtree(f"{root}/{BUILDING}", ignore_errors=True)  # left by a clone that was killed
        disk.make_folders(f"{root}/{BUILDING}", 0o700)
        place = f"{root}/{BUILDING}/{os.path.basename(root)}"
        try:
            create.create(place)
            yield place
        finally:
            shutil.rmtree(f"{root}/{BUILDING}", ignore_errors=True)
            if is_new and not os.listdir(root):
                os.rmdir(root)
    finally:
        os.close(held)


def adopt(
    store: Store, objects: DraftObjects, tip: str, tags: Mapping[str, str], config: bytes
) -> None:
    """Make a fetched history the new repository's own."""
    objects.seal(tip)
    switching.link_packs(f"{objects.place}/sealed", f"{store.git_dir}/objects/pack")
    disk.replace(f"{store.git_dir}/packed-refs", packed_refs(tags))
    store.repo.refs.set(MAIN, tip)
    spare = journal.Intent(content=objects.read(tip), files=[])
    disk.replace(store.state.path(journal.LAST), spare.encode())
    disk.replace(f"{store.root}/{CONFIG_PATH}", config)


def write_file(
    worktree: Worktree, place: str, path: str, data: bytes, executable: bool
) -> list[str]:
    """Returns what needs a sync. It is staged aside, so a kill leaves no stray file."""
    staged = f"{place}/staged"
    unsynced = worktree.stage(path, staged, data, executable)
    os.rename(staged, f"{worktree.root}/{path}")
    return [f"{worktree.root}/{path}", *unsynced[1:]]


def finish_layout(store: Store, root: str) -> str | None:
    """Do what `init` does once it has seen the files. Returns the default session."""
    sessions = f"{root}/{store.settings.sessions_dir}"
    if os.path.isdir(sessions) and not os.path.islink(sessions):
        set_mode(sessions, 0o700)
    # Where a host serves many chats, a group chat would inherit a default.
    default = "" if serves_many_chats(root) else create.DEFAULT_SESSION
    store.set_local("default_session", default)
    return default or None


def move_in(root: str, place: str, unsynced: list[str]) -> None:
    disk.sync(unsynced)
    if create.enclosing_repository(root) is None and not os.path.lexists(f"{root}/.git"):
        create.write_pointer(root, place)
    os.rename(f"{place}/.gitmem", f"{root}/.gitmem")
    disk.sync([root, os.path.dirname(root)])
