"""`clone`: a working workspace from a remote that `sync` has pushed to."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator, Mapping

from gitmem.errors import Refused
from gitmem.features.sync import joining, tree_merge
from gitmem.features.sync.gate import Gate
from gitmem.features.sync.sync import NO_PASSWORD, remember
from gitmem.git import trees
from gitmem.git.commits import Draft
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.refs import MAIN, packed_refs
from gitmem.git.remote import Remote, checked_url
from gitmem.git.trees import TreeEntry
from gitmem.record import Result
from gitmem.store import create, drafts, journal, switching
from gitmem.store.host import serves_many_chats
from gitmem.store.layout import MAX_FILE_SIZE
from gitmem.store.scan import Skipped
from gitmem.store.scope import Caller
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.state import has_history
from gitmem.store.survey import FOREIGN
from gitmem.store.transaction import draft_content, new_id
from gitmem.store.workspace import Store
from gitmem.store.worktree import Worktree
from gitmem.system import disk, lock
from gitmem.system.attributes import set_mode
from gitmem.text.plain import count, shell_word

BUILDING = ".gitmem-cloning"


class Cloned(Result):
    root: str
    remote: str
    changes: int
    files: int
    skipped: list[Skipped]
    default_session: str | None
    plain_git: bool


def clone(url: str, root: str, caller: Caller) -> Cloned:
    url = checked_url(url)
    create.refuse_file(root)
    if os.path.lexists(f"{root}/.gitmem") or has_history(root):
        raise Refused(
            "already-a-workspace",
            f"{root} is a gitmem workspace already.",
            "Run `gitmem sync` there, or clone into a new folder.",
        )
    with _building(root) as place:
        store = Store(place, caller)
        with drafts.drafting(store) as objects:
            result, unsynced = _fill(store, objects, Remote(url, objects, bool(caller.ask)), root)
        store.close()
        _move_in(root, place, unsynced)
    if result.remote != url:
        result.warnings.append(NO_PASSWORD)
    return result.replace(plain_git=create.has_pointer(root))


def _fill(
    store: Store, objects: DraftObjects, remote: Remote, root: str
) -> tuple[Cloned, list[str]]:
    theirs = remote.fetch(None)
    line = joining.Divergence(objects, theirs) if theirs else None
    tree = objects.commit(theirs).tree if theirs else None
    config = tree_merge.config_of(objects, tree)
    if not (theirs and line and line.tags() and config and tree_merge.is_valid_settings(config)):
        raise Refused(
            "not-a-memory",
            f"{remote.name} holds no gitmem memory with usable settings on its branch main.",
            f"On the machine that has the memory, run: gitmem sync {shell_word(remote.name)}",
        )
    tags = line.tags()
    tip, skipped = _vouched_for(store, objects, theirs, line.foreign, tags)
    gate = Gate(root, config, home=store.root)
    files: dict[str, TreeEntry] = {}
    offered = trees.files(objects, objects.commit(tip).tree)
    gate.settle_spellings(offered)
    for path, item in offered.items():
        if path != CONFIG_PATH:
            if reason := gate.layout.why_untracked(path) or gate.why_not(path):
                skipped.append(Skipped(path=store.secrets.mask_text(path), reason=reason))
            else:
                files[path] = item
    store.use(gate.settings)
    missing = _missing(store, objects, gate, files)
    _adopt(store, objects, tip, tags, config)
    remember(store, remote.name, theirs, objects.commit(theirs).tag)
    unsynced = []
    for number, path in enumerate(missing, 1):
        mode, oid = files[path]
        is_executable = mode == trees.EXECUTABLE
        unsynced += _write_file(gate.worktree, store.root, path, objects.read(oid), is_executable)
        if len(missing) > 1000:
            store.report("Writing files", number, len(missing))
    gate.exclude_held()
    default = _finish_layout(store, root)
    result = Cloned(
        root=root,
        remote=remote.name,
        changes=len(line.oids),
        files=len(files),
        skipped=skipped,
        default_session=default,
        plain_git=False,
    )
    return result, unsynced


def _vouched_for(
    store: Store, objects: DraftObjects, theirs: str, foreign: list[str], tags: dict[str, str]
) -> tuple[str, list[Skipped]]:
    """Where another program has been at the remote, one more change puts that on record."""
    head = objects.commit(theirs)
    mends = joining.unusable(objects, None, head.tree)
    if not (mends or foreign):
        return theirs, []
    gist = f"{count(len(foreign), 'commit')} made by another program"
    draft = Draft(kind="merge", gist=gist, trailers=[(FOREIGN, oid) for oid in foreign])
    tree, change_id = trees.changed(objects, head.tree, mends), new_id(now := time.time())
    tip = objects.add("commit", draft_content(store, change_id, draft, tree, [theirs], int(now)))
    objects.flush()
    tags[f"refs/tags/merge/{change_id}"] = tip
    reason = f"a link, a repository or larger than {MAX_FILE_SIZE}"
    return tip, [Skipped(path=store.secrets.mask_text(path), reason=reason) for path in mends]


def _missing(
    store: Store, objects: DraftObjects, gate: Gate, files: dict[str, TreeEntry]
) -> list[str]:
    """The files to write. One that is there already has to be the same."""
    missing, different = [], []
    for path, (_, oid) in files.items():
        live, data = gate.worktree.read(path), objects.read(oid)
        if live is None and not gate.worktree.other_spelling(path):
            missing.append(path)
        elif live is None or data not in (live, store.secrets.mask(live)):
            different.append(path)
    if different:
        more = f" and {count(len(different) - 1, 'other file')}" if len(different) > 1 else ""
        raise Refused(
            "files-differ",
            f"This folder has its own version of {different[0]}{more}. Nothing was written.",
            "Clone into an empty folder, or move those files aside and add their text afterwards.",
        )
    return missing


# The new workspace, built in a folder of its own and moved into place when it is whole


@contextlib.contextmanager
def _building(root: str) -> Iterator[str]:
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


def _adopt(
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


def _write_file(
    worktree: Worktree, place: str, path: str, data: bytes, executable: bool
) -> list[str]:
    """Returns what needs a sync. It is staged aside, so a kill leaves no stray file."""
    staged = f"{place}/staged"
    unsynced = worktree.stage(path, staged, data, executable)
    os.rename(staged, f"{worktree.root}/{path}")
    return [f"{worktree.root}/{path}", *unsynced[1:]]


def _finish_layout(store: Store, root: str) -> str | None:
    """Do what `init` does once it has seen the files. Returns the default session."""
    sessions = f"{root}/{store.settings.sessions_dir}"
    if os.path.isdir(sessions) and not os.path.islink(sessions):
        set_mode(sessions, 0o700)
    # Where a host serves many chats, a group chat would inherit a default.
    default = "" if serves_many_chats(root) else create.DEFAULT_SESSION
    store.set_local("default_session", default)
    return default or None


def _move_in(root: str, place: str, unsynced: list[str]) -> None:
    disk.sync(unsynced)
    if create.enclosing_repository(root) is None and not os.path.lexists(f"{root}/.git"):
        create.write_pointer(root, place)
    os.rename(f"{place}/.gitmem", f"{root}/.gitmem")
    disk.sync([root, os.path.dirname(root)])
