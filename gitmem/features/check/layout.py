"""`check` on what surrounds the history: settings, the pointer, modes and leftovers."""

import os
import stat
from collections.abc import Iterator
from difflib import get_close_matches
from functools import partial

from gitmem.features.check.problems import Problem, for_each, some
from gitmem.store import create, housekeeping
from gitmem.store.settings import CONFIG_PATH, LOCAL_PATH, Settings
from gitmem.store.state import GIT_DIR
from gitmem.store.users_git import POINTER, is_pointer_in_the_way
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.system.attributes import keeps_modes


def repository_problems(store: Store) -> Iterator[Problem]:
    """These need no settings, and their mending needs no history."""
    with store.locked():
        locks = housekeeping.stale_locks(store.git_dir)
    if locks:
        names = some(os.path.relpath(path, store.git_dir) for path in locks)
        yield Problem(
            code="stale-lock",
            message=f"A git that was killed has left a lock: {names}.",
            mend=lambda: for_each(disk.remove, housekeeping.stale_locks(store.git_dir)),
        )
    if wrong := housekeeping.wrong_repository_settings(store.git_dir):
        risk = " A stray git command could overwrite notes." if "core.bare" in wrong else ""
        yield Problem(
            code="repository-settings",
            message=f"The repository's settings were changed: {', '.join(wrong)}.{risk}",
            mend=partial(housekeeping.reset_repository_settings, store.git_dir),
            blocks="HEAD" in wrong,
        )
    yield from _pointer(store.root)
    for folder in (os.path.dirname(GIT_DIR), GIT_DIR, ".gitmem/cache"):
        yield from _mode(store, folder)


def workspace_problems(store: Store) -> Iterator[Problem]:
    for key in store.unknown_settings:
        near = get_close_matches(key, list(vars(Settings())), n=1)
        advice = f"Change it to {near[0]}" if near else "Remove it"
        yield Problem(
            code="unknown-setting",
            message=f"There is no setting {key[:60]}, so it has no effect.",
            hint=f"{advice} in {CONFIG_PATH} or {LOCAL_PATH}.",
        )
    yield from _mode(store, store.settings.sessions_dir)
    with store.locked():
        staged = housekeeping.staged_files(store)
    for path in staged:
        message = f"{path} is left over from an interrupted write."
        yield Problem(code="leftover", message=message, mend=partial(_clear, store, path))


def _clear(store: Store, path: str) -> None:
    if kept := housekeeping.clear_staged(store, path):
        store.warnings.append(f"History has no copy of {path}, so it is kept as {kept}.")


def _pointer(root: str) -> Iterator[Problem]:
    path = f"{root}/.git"
    write = partial(create.write_pointer, root)
    outer = create.enclosing_repository(root)
    if create.has_pointer(root):
        if outer:
            yield Problem(
                code="pointer",
                message=f"The .git pointer hides these notes from your repository in {outer}.",
                mend=partial(disk.remove, path),
            )
    elif create.wants_pointer(root):
        message = "The .git pointer is missing, so plain git does not find the history."
        yield Problem(code="pointer", message=message, mend=write)
    elif os.path.isfile(path) and not is_pointer_in_the_way(root):
        # Any other file of that name is the user's: a submodule's, or a linked work tree's.
        text = (disk.read(path) or b"").strip()
        is_torn = POINTER.startswith(text)
        if is_torn or text.endswith(GIT_DIR.encode()):
            message = "The .git pointer is damaged, or names the workspace's old place."
            yield Problem(code="pointer", message=message, mend=write)


def _mode(store: Store, folder: str) -> Iterator[Problem]:
    path = store.worktree.on_disk(folder)
    if os.path.isdir(path) and not os.path.islink(path):
        mode = stat.S_IMODE(os.stat(path).st_mode)
        if mode & 0o077 and not keeps_modes(store.state.folder):
            store.warnings.append(
                "This disk has fixed modes, so whoever can read it can read every session's notes."
            )
        elif mode & 0o077:
            yield Problem(
                code="mode",
                message=f"{folder} holds private notes, but is open to others (mode {mode:o}).",
                mend=partial(os.chmod, path, mode & ~0o077),
            )
