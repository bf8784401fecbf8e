"""The part of `restore` that brings back a folder's whole past, and its notes with it."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gitmem.errors import BadInput
from gitmem.features.machine import past
from gitmem.features.machine.adopting import adopt
from gitmem.features.setup.other_folders import start_missing
from gitmem.features.sync.branches import BRANCH
from gitmem.features.sync.sync import SYNCED, record_edits, take_in
from gitmem.features.sync.tree_merge import merges_by_line
from gitmem.features.watchdog.restore import Restored, masked_lines
from gitmem.features.watchdog.verify import Watch
from gitmem.git import trees
from gitmem.git.objects import blob_id
from gitmem.git.trees import EXECUTABLE
from gitmem.history import names, queries
from gitmem.history.delivery import Delivery, deliver
from gitmem.history.ledger.kept import UNDONE, WHOLE_FILE
from gitmem.history.ledger.sources import is_listed
from gitmem.history.patches import visible_patches
from gitmem.history.versions import Versions
from gitmem.note.apply import merge
from gitmem.store import copies, folder_list, housekeeping, spare
from gitmem.store.copies import AUTOMATIC, REMOTE
from gitmem.store.folder_list import GONE, MOVED, WIPED
from gitmem.store.listing import follow_move, read_list
from gitmem.store.profiles import installed_hosts
from gitmem.store.project import Excusing, Project, from_home, not_the_owner
from gitmem.store.scope import Caller
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.sight import is_others_chat
from gitmem.store.state import GIT_DIR, State, has_history, home_of
from gitmem.store.workspace import Store
from gitmem.text.document import Document, is_binary
from gitmem.text.plain import count, shell_word

if TYPE_CHECKING:
    from gitmem.store.workspace import Transaction


def find_histories(
    directory: str | None, old: str | None, caller: Caller, dry_run: bool
) -> list[str]:
    """Before a store can be opened. Returns what there is to say."""
    here = os.path.realpath(os.path.expanduser(directory or os.environ.get("GITMEM_DIR") or "."))
    if caller.all_folders:
        gone = [each.root for each in read_list()[0] if each.presence() == GONE]
        wanted = {root: root for root in gone if copies.copies_of(root)}
    elif old is not None:
        if not caller.may_leave_project:
            raise not_the_owner()
        wanted = {} if has_history(here) else {here: _named(old)}
    else:
        wanted = {root: root for root in filter(None, [past.wiped_folder_at(here)])}
    if wanted and dry_run:
        problem = f"{min(wanted)} has no history to compare with until it is restored."
        raise BadInput("no-workspace", problem, "Run this without --dry-run. It removes no line.")
    said: list[str] = []
    for root, source in wanted.items():
        with Excusing(said if caller.all_folders else None, root):
            if has_history(source) and source != root:
                spare.update(Store(source, caller))
            adopt(root, source)
            said.append(f"The history of {from_home(root)} is back, from its spare copy.")
            if source != root:
                said += _succeed(root, source)
    return said


def _named(old: str) -> str:
    return os.path.realpath(os.path.expanduser(old))


def _succeed(root: str, old: str) -> list[str]:
    """The new folder takes the old one's place on the list."""
    if not has_history(old):
        follow_move(old, root)
        State(root).write(MOVED, old)
    elif listed := folder_list.entry_of(old):
        folder_list.enter(listed.replace(agent=""))
    install = "gitmem -C {} install {}"
    hosts = sorted(installed_hosts(root))
    return [f"To set the hooks up here: {install.format(shell_word(root), h)}" for h in hosts]


def join_pasts(own: Store, old: str | None) -> Restored:
    """Join to each folder the histories that it had before."""
    project, result = Project(own), Restored()
    if is_others_chat(own):
        return result
    if old is not None:
        source = _named(old)
        sources = [home_of(source)] if has_history(source) else copies.copies_of(source)
        if source == own.root or not (sources or own.state.read(MOVED) == source):
            hint = "See the folders that gitmem knows with: gitmem folders"
            raise BadInput("no-workspace", f"There is no other history in {source}.", hint)
        for home in sources:
            _join(project, own, home, result)

    def join_own(store: Store) -> None:
        for copy in copies.earlier_histories(store.root):
            _join(project, store, copy, result)
            spare.update(store)  # which removes the copy that is now part of this history
        for root, new in list(past.stranded(store)):
            for host in installed_hosts(store.root):
                start_missing(Project(store.acting_as(all_folders=False)), host, store.root)
            for left in project.stores_at([root]):
                record_edits(left)
            for successor in project.stores_at([new.root]):
                _join(project, successor, home_of(root), result)
            _hand_on(root, new.root)
        store.state.write(MOVED, None)

    project.each(join_own)
    return result


def _join(project: Project, store: Store, home: str, result: Restored) -> None:
    record_edits(store)
    before = store.repo.head()
    joined = take_in(store, f"{home}/{GIT_DIR}")
    if joined.paths and (head := store.repo.head()):
        result.id, result.tag, result.commit = head.id, head.tag, head.oid
    old = {
        p: trees.lookup(store.repo.objects, before.tree if before else None, p)
        for p in joined.paths
    }
    versions = [
        (path, store.repo.objects.blob(item and item[1]), store.read_masked(path))
        for path, item in old.items()
        if path != CONFIG_PATH
    ]
    patches = visible_patches(store, versions)[0]
    result.hidden += joined.hidden
    result.files += [patch.replace(path=project.shown(store.root, patch.path)) for patch in patches]


def _hand_on(old: str, new: str) -> None:
    """The folder that stayed behind is no longer the project's, here or on its remote."""
    was, now = State(old), State(new)
    is_unsynced = now.read(REMOTE) is None
    for name in (BRANCH, AUTOMATIC, SYNCED, REMOTE):
        if is_unsynced:
            now.write(name, was.read(name))
    was.write(REMOTE, None)
    if listed := folder_list.entry_of(old):
        folder_list.enter(listed.replace(project="", label=""))


def return_notes(store: Store, delivery: Delivery) -> Restored | None:
    """After a wipe, every note as it was, with whatever the host has written there since."""
    if is_others_chat(store) or not past.is_wiped(store):
        return None
    with store.transaction() as change:
        state = names.resolve(store, store.state.read(WIPED) or "")
        files = names.files_at(store, state)
        wanted = [p for p in files if p != CONFIG_PATH and not store.layout.why_untracked(p)]
        for path in wanted:
            data = _with_newer_lines(change, path, files[path][1], state.seq, delivery.dry_run)
            change.write(path, data, executable=files[path][0] == EXECUTABLE)
        masked = masked_lines(change)
        if not delivery.dry_run:
            change.record_edits(wanted)
        undone = [(UNDONE, f"{WHOLE_FILE} {p}") for p in change.writes if is_listed(store, p)]
        resolved = Watch(Versions(store)).resolutions(wanted)
        draft = store.draft("restore", count(len(change.writes), "file"), *resolved, *undone)
        applied = deliver(change, draft, delivery, allow_empty=True)
    if applied.commit:
        store.worktree.make_private(store.layout.sessions)
        store.state.write(WIPED, None)
    return Restored(**vars(applied), masked=masked)


def _with_newer_lines(
    change: Transaction, path: str, blob: str, seq: int, dry_run: bool
) -> bytes | None:
    store, live = change.store, change.read(path)
    old = Document(store.repo.objects.read(blob))
    if live.masked == old.data:
        return live.data
    # A host's template is often the very version that the note began with.
    earlier = (s.new for s in queries.steps(store, path) if s.seq <= seq)
    if live.data is None or (live.masked == live.data and blob_id(live.data) in earlier):
        return old.data
    if is_binary(live.data) or is_binary(old.data) or not merges_by_line(path, [old.lines]):
        kept = "" if dry_run else f" in {housekeeping.rescue(store, live.data)}"
        store.warnings.append(f"{path} cannot be merged by lines. What it held is kept{kept}.")
        return old.data
    return live.rewritten(merge([], old.lines, live.lines, store.layout.form_of(path)).lines, old)
