"""Writing a history's spare copy, and making a folder's history from one.

A copy is only ever replaced by a history that has all of its changes. So a fresh history in a
wiped folder gets a copy of its own, while an erasure, which keeps every tag, replaces the old one.
"""

from __future__ import annotations

import contextlib
import os
import shutil

from gitmem.errors import GitmemError, StorageFault, storage_fault
from gitmem.git.program import leads_to, run_git
from gitmem.git.refs import MAIN, Refs, is_change_tag, packed_refs
from gitmem.store import copies, journal
from gitmem.store.copies import COPIED, SPARE_FAILED
from gitmem.store.repo import Repo
from gitmem.store.settings import LOCAL_PATH
from gitmem.store.state import GIT_DIR, data_folder, home_of
from gitmem.system import disk, lock
from gitmem.system.attributes import set_mode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

    from gitmem.store.storage import Storage

# The state files, by the start of their names, without which the hooks would not work as before.
# No other is copied, since it may hold what no history may.
KEPT_STATE = (
    *("hook-installed.", "used-by.", "found.", "tracked", "links", "claude-code.", "owner"),
    *("erased-talk", "erased-words"),
    *("remote", "synced", "sync-branch", "sync-automatic"),
)
_UNFINISHED = ".tmp"
_MOST_PACKS = 20
_PATIENCE_SECONDS = 600


@contextlib.contextmanager
def holding(root: str) -> Iterator[None]:
    """The lock on a folder's copies. What a killed process left among them is deleted."""
    place = copies.place_of(root)
    for folder in (data_folder(), os.path.dirname(place), place):
        disk.sync(disk.make_folders(folder, 0o700))
    held = lock.acquire(f"{place}/lock", _PATIENCE_SECONDS)
    try:
        if not os.path.exists(f"{place}/{copies.FOLDER}"):
            disk.replace(f"{place}/{copies.FOLDER}", os.fsencode(root))
        for name in disk.names_in(place):
            if name.endswith(_UNFINISHED):
                _delete(f"{place}/{name}")
        yield
    finally:
        os.close(held)


def try_update(store: Storage) -> bool:
    """A failure is kept for `status`."""
    try:
        if copies.wants_spare(store):
            update(store)
        return True
    except (GitmemError, OSError) as error:
        fault = storage_fault(error) if isinstance(error, OSError) else error
        with contextlib.suppress(OSError):
            store.state.write(SPARE_FAILED, fault.message)
        return False


def update(store: Storage) -> None:
    with holding(store.root):
        store.close()  # an erasure may have replaced the packs while we waited
        if not (tip := store.repo.refs.read(MAIN)):
            return
        tips = {copy: _tip_of(copy) for copy in copies.copies_of(store.root)}
        outdated = [copy for copy, old in tips.items() if _has_all_of(store.root, copy, old)]
        extendable = (c for c in outdated if (old := tips[c]) and leads_to(store.git_dir, tip, old))
        copy = next(extendable, None)
        if copy is None:
            copy = _new_copy(store, tip)
        elif tips[copy] != tip:
            _add(store, copy, tip, tips[copy])
        _copy_state(store, copy)
        record = os.fsencode(f"{tip} {os.path.basename(copy)}")
        disk.replace(f"{copies.place_of(store.root)}/{COPIED}", record)
        for other in outdated:
            if other != copy:
                remove(other)
    store.state.write(SPARE_FAILED, None)


def remove(copy: str) -> None:
    """Renamed first, so that half a copy is never taken for one."""
    os.rename(copy, copy + _UNFINISHED)
    _delete(copy + _UNFINISHED)


def _delete(path: str) -> None:
    shutil.rmtree(path) if os.path.isdir(path) else disk.remove(path)
    disk.sync([os.path.dirname(path)])


def _tip_of(copy: str) -> str | None:
    """None if the copy is damaged."""
    repo = Repo(f"{copy}/{GIT_DIR}")
    try:
        head = repo.head()
    except StorageFault:
        return None
    return head.oid if head else None


def other_histories(root: str) -> list[str]:
    """The copies that hold a change which the folder's own history lacks."""
    return [c for c in copies.copies_of(root) if not _has_all_of(root, c, _tip_of(c))]


def _has_all_of(root: str, copy: str, its_tip: str | None) -> bool:
    """A change is known by its tag, since an erasure gives it a new hash."""
    git_dir = f"{home_of(root)}/{GIT_DIR}"
    if its_tip is None:  # what cannot be read gives way only to the history that it was made of
        oid, last = copies.last_copied(root)
        return copy == last and leads_to(git_dir, MAIN, oid)
    repo = Repo(f"{copy}/{GIT_DIR}")
    commit = repo.commit(its_tip)
    while not commit.tag and commit.parents:  # another program's
        commit = repo.commit(commit.parents[0])
    here = Refs(git_dir).read(f"refs/tags/{commit.tag}") or commit.oid
    return leads_to(git_dir, MAIN, here)


def _new_copy(store: Storage, tip: str) -> str:
    first = run_git(store.git_dir, "rev-list", "--max-parents=0", tip).stdout.split()[-1].decode()
    history = store.repo.commit(first).id or first[:12]
    copy = f"{copies.place_of(store.root)}/{history}-{os.urandom(3).hex()}.copy"
    building = copy + _UNFINISHED
    git_dir = f"{building}/{GIT_DIR}"
    os.mkdir(building, 0o700)
    made = [git_dir]
    for folder in ("objects/pack", "refs/heads", "refs/tags", "gitmem"):
        made += disk.make_folders(f"{git_dir}/{folder}", 0o700)
    for name in ("HEAD", "config"):
        disk.write(f"{git_dir}/{name}", disk.read(f"{store.git_dir}/{name}") or b"")
    disk.sync([f"{git_dir}/HEAD", f"{git_dir}/config", *made])
    _add(store, building, tip, None)
    _copy_state(store, building)
    os.rename(building, copy)
    return copy


def _add(store: Storage, copy: str, tip: str, old: str | None) -> None:
    git_dir, packs = f"{copy}/{GIT_DIR}", f"{copy}/{GIT_DIR}/objects/pack"
    for name in disk.names_in(packs):
        if name.startswith(("tmp_", ".tmp-")):
            disk.remove(f"{packs}/{name}")
    quoted = "".join(f"\\{byte:03o}" for byte in os.fsencode(f"{store.git_dir}/objects"))
    run_git(
        *(git_dir, "pack-objects", "--revs", "--non-empty", "--delta-base-offset", "-q"),
        *("--threads=1", "--window-memory=64m", "objects/pack/pack"),
        stdin=f"{tip}\n^{old}\n".encode() if old else f"{tip}\n".encode(),
        extra_environment={"GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{quoted}"'},
    )
    disk.sync([packs])
    disk.replace(f"{git_dir}/{MAIN}", f"{tip}\n".encode(), via=f"{copy}/main")
    if sum(name.endswith(".pack") for name in disk.names_in(packs)) > _MOST_PACKS:
        options = ("--geometric=2", "--threads=1", "--no-write-bitmap-index")
        run_git(git_dir, "repack", "-d", "-n", "-q", *options)


def _copy_state(store: Storage, copy: str) -> None:
    folder = f"{copy}/{GIT_DIR}/gitmem"
    names = {*store.state.names(), *disk.names_in(folder)}
    pairs = [(store.state.path(n), f"{folder}/{n}") for n in names if n.startswith(KEPT_STATE)]
    for source, target in [*pairs, (f"{store.home}/{LOCAL_PATH}", f"{copy}/{LOCAL_PATH}")]:
        if (data := None if source.endswith(_UNFINISHED) else disk.read(source)) is None:
            disk.remove(target)
        elif data != disk.read(target):
            disk.replace(target, data)


def put_back(copy: str, root: str, state: Mapping[str, str]) -> None:
    """Give a folder without a history this one, whole or not at all. Needs `holding(root)`."""
    building = f"{root}/.gitmem-returning"
    git_dir = f"{building}/repo/.git"
    shutil.rmtree(building, ignore_errors=True)
    shutil.copytree(f"{copy}/.gitmem", building, ignore=shutil.ignore_patterns("cache"))
    for folder in (f"{building}/repo", git_dir):
        set_mode(folder, 0o700)
    repo = Repo(git_dir)
    if not (head := repo.head()):
        raise StorageFault("no-main", f"The spare copy in {copy} is damaged.", "Clone a remote.")
    kind, name = (f"%(trailers:key=Gitmem-{key},valueonly,separator=)" for key in ("Kind", "Id"))
    rows = run_git(git_dir, "log", f"--format=refs/tags/{kind}/{name} %H", head.oid).stdout
    tags = (row.rpartition(" ")[::2] for row in rows.decode(errors="replace").splitlines())
    disk.write(f"{git_dir}/packed-refs", packed_refs({t: o for t, o in tags if is_change_tag(t)}))
    disk.write(f"{git_dir}/{MAIN}", f"{head.oid}\n".encode())
    last = journal.Intent(content=repo.objects.read(head.oid), files=[])
    disk.write(f"{git_dir}/gitmem/{journal.LAST}", last.encode())
    for name, text in state.items():
        disk.write(f"{git_dir}/gitmem/{name}", text.encode())
    disk.sync(f"{top}/{name}" for top, _, names in os.walk(building) for name in [*names, ""])
    if os.path.isdir(f"{root}/.gitmem"):  # only the repository went
        disk.make_folders(f"{root}/.gitmem/repo", 0o700)
        os.rename(git_dir, f"{root}/{GIT_DIR}")
        shutil.rmtree(building)
    else:
        os.rename(building, f"{root}/.gitmem")
    disk.sync([root, f"{root}/.gitmem", f"{root}/.gitmem/repo"])
