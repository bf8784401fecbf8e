"""Laying out `.gitmem/` in a folder. Every step is skipped when it has been done."""

import contextlib
import errno
import os
import shutil

from gitmem.errors import BadInput, GitmemError
from gitmem.git import libgit
from gitmem.store import settings
from gitmem.store.copies import NO_SPARE
from gitmem.store.host import WORKTREE_ID, Folder, serves_many_chats
from gitmem.store.layout import SOURCE_CODE, Layout
from gitmem.store.listing import enter_other
from gitmem.store.profiles import USED_BY, Profile, module_of, profiles_of
from gitmem.store.scope import Caller
from gitmem.store.settings import CONFIG_PATH, LOCAL_PATH
from gitmem.store.state import GIT_DIR, State, has_history, home_of, outside_home
from gitmem.store.users_git import POINTER, is_pointer_in_the_way, keep_bare
from gitmem.store.users_git import has_pointer as has_pointer
from gitmem.store.workspace import Store, find_root
from gitmem.system import disk, lock, process
from gitmem.system.attributes import set_mode

DEFAULT_SESSION = "agent:main:main"


def workspace_for(folder: str) -> str:
    """The folder itself, unless a workspace above it tracks its notes already."""
    if is_kept_by_a_host(folder):
        return folder
    try:
        above = Store(find_root(folder), Caller())
    except GitmemError:
        return folder
    inside = f"{os.path.relpath(folder, above.root)}/"
    # Not by a host's patterns: CLAUDE.md at any depth does not make every folder one of notes.
    return above.root if Layout(above.settings).leads_to_covered(inside) else folder


def is_kept_by_a_host(root: str, installing: str | None = None) -> bool:
    return any(profile.is_hosts_own for profile in profiles_of(root, installing).values())


def refuse_file(root: str) -> None:
    if os.path.lexists(root) and not os.path.isdir(root):
        hint = "Name a folder to keep notes in."
        raise BadInput("not-a-folder", f"{root} is not a folder.", hint)


def create(root: str, host: str | None = None, is_hosts_own: bool = False) -> None:
    """Make the repository, the settings and the pointer; `init` then takes a snapshot.

    `host` names the one whose installer asks. No installer writes a pointer.
    """
    refuse_file(root)
    is_hosts_own = is_hosts_own or is_kept_by_a_host(root, host)
    home = outside_home(root) if is_hosts_own and not has_history(root) else home_of(root)
    disk.make_folders(f"{home}/.gitmem", 0o777 if home == root else 0o700)
    if process.other_owner(f"{home}/.gitmem"):
        return  # opening it says whose it is
    if not os.path.exists(f"{home}/.gitmem/.gitignore"):
        disk.replace(f"{home}/.gitmem/.gitignore", b"*\n")
    disk.make_folders(f"{home}/.gitmem/repo", 0o700)
    held = lock.acquire(f"{home}/.gitmem/repo/init.lock", 60)
    try:
        if not os.path.isdir(f"{home}/{GIT_DIR}/objects"):
            _write_settings(root, home, list(profiles_of(root, host).values()))
            _create_repository(f"{home}/{GIT_DIR}")
        elif not os.path.exists(f"{home}/{GIT_DIR}/HEAD"):
            disk.replace(f"{home}/{GIT_DIR}/HEAD", b"ref: refs/heads/main\n")
        keep_bare(f"{home}/{GIT_DIR}")
        if home != root:
            disk.replace(f"{home}/folder", os.fsencode(f"{root}\n"))  # for whoever looks there
        if host:
            State(root).write(f"{USED_BY}.{host}", "")
        State(root).write(NO_SPARE, None)
        if wants_pointer(root) and not os.path.lexists(f"{root}/.git"):
            write_pointer(root)
        disk.sync([f"{home}/.gitmem", home, os.path.dirname(home)])
    finally:
        os.close(held)


def create_other(folder: Folder, host: str, project: str) -> None:
    """For another folder of a project. An earlier worktree's history is set aside, and kept."""
    state, home = State(folder.root), home_of(folder.root)
    earlier = state.read(WORKTREE_ID)
    if home != folder.root and earlier not in (None, folder.worktree_id):
        os.rename(home, f"{home}-{earlier}")
    create(folder.root, host, is_hosts_own=True)
    State(folder.root).write(WORKTREE_ID, folder.worktree_id or None)
    with contextlib.suppress(OSError):  # `status` tells of a data folder that cannot be written
        enter_other(folder, module_of(host, "host").HOST, project)


def _write_settings(root: str, home: str, profiles: list[Profile]) -> None:
    is_shared = serves_many_chats(root)
    if not os.path.exists(f"{home}/{CONFIG_PATH}"):
        memory, sessions = _default_folders(root, is_shared)
        for profile in profiles:
            if profile.memory_dir:
                memory, sessions = profile.memory_dir, f"{profile.memory_dir}/sessions"
            sessions = profile.sessions_dir or sessions.removeprefix("./")
        disk.replace(f"{home}/{CONFIG_PATH}", settings.new_config(memory, sessions))
    if not os.path.exists(f"{home}/{LOCAL_PATH}"):
        local = b"# Settings for this machine only.\n"
        if not is_shared:  # there, a group chat would inherit the default
            local += f'default_session = "{DEFAULT_SESSION}"\n'.encode()
        disk.replace(f"{home}/{LOCAL_PATH}", local)


def _default_folders(root: str, is_shared: bool) -> tuple[str, str]:
    """For memory and for sessions."""
    if os.path.basename(root) == "memory":
        return ".", "sessions"
    if is_shared and not os.path.isdir(f"{root}/memory/sessions"):
        return "memory", "memory-sessions"  # memory_search serves memory/ to every chat
    if not is_shared and _is_source_package(f"{root}/memory"):
        return "agent-memory", "agent-memory/sessions"
    return "memory", "memory/sessions"


def _is_source_package(folder: str) -> bool:
    """Notes may have a script or two beside them, as code may have a README."""
    names = [name for _, _, names in os.walk(folder) for name in names]
    notes = [name for name in names if name.endswith(".md") and name != "README.md"]
    return sum(name.endswith(SOURCE_CODE) for name in names) > 2 * len(notes)


def _create_repository(git_dir: str) -> None:
    """Built aside and renamed, so that a kill leaves a whole repository or none."""
    building = f"{git_dir}-new"
    shutil.rmtree(building, ignore_errors=True)
    libgit.create_repository(building)
    shutil.rmtree(f"{building}/hooks", ignore_errors=True)
    disk.make_folders(f"{building}/gitmem")
    set_mode(building, 0o700)
    _sync_all(building)
    os.rename(building, git_dir)
    disk.sync([os.path.dirname(git_dir)])


def _sync_all(top: str) -> None:
    disk.sync(
        os.path.join(folder, name) for folder, _, names in os.walk(top) for name in [*names, ""]
    )


def write_pointer(root: str, place: str | None = None) -> None:
    """Staged in `.gitmem/`, of `place` if given, so that a kill leaves no litter among notes."""
    try:
        disk.replace(f"{root}/.git", POINTER, via=f"{place or root}/.gitmem/pointer")
    except OSError as error:
        if error.errno != errno.EXDEV:  # `.gitmem` may be a volume of its own
            raise
        disk.replace(f"{root}/.git", POINTER)


def move_history_outside(root: str) -> None:
    """For a host's own folder that was given a history in the usual place."""
    outside = outside_home(root)
    if os.path.lexists(f"{outside}/.gitmem"):
        problem = f"{root} has two histories: in its .gitmem, and in {outside}."
        raise BadInput("two-histories", problem, "Move one of them away, then run this again.")
    disk.make_folders(outside, 0o700)
    with Store(root, Caller()).locked():
        if has_pointer(root):
            disk.remove(f"{root}/.git")
        # Each place holds a whole history or none, also if this is killed on the way.
        shutil.rmtree(f"{outside}/.gitmem-new", ignore_errors=True)
        shutil.copytree(f"{root}/.gitmem", f"{outside}/.gitmem-new", symlinks=True)
        _sync_all(f"{outside}/.gitmem-new")
        os.rename(f"{outside}/.gitmem-new", f"{outside}/.gitmem")
        disk.sync([outside])
        os.rename(f"{root}/.gitmem", f"{root}/.gitmem-moved")
    shutil.rmtree(f"{root}/.gitmem-moved")
    disk.sync([root])


def wants_pointer(root: str) -> bool:
    is_at_home = home_of(root) == root
    return is_at_home and enclosing_repository(root) is None and not is_pointer_in_the_way(root)


def enclosing_repository(root: str) -> str | None:
    """The top folder of the user's own repository, if the workspace lies in one."""
    folder = root
    while not os.path.lexists(f"{folder}/.git") or has_pointer(folder):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    return folder
