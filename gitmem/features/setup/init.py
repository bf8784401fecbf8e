"""`init`: start keeping a folder's history. It changes no note and can be run again."""

import glob
import os
import re
import time
from collections import Counter
from collections.abc import Mapping

import xxhash

from gitmem.errors import BadInput
from gitmem.features.setup.widening import take_in
from gitmem.features.watchdog.verify import snapshot
from gitmem.git import packing, trees
from gitmem.git.checkouts import holds_files_in
from gitmem.git.commits import Draft
from gitmem.git.foreign import ForeignHistory
from gitmem.git.program import run_git
from gitmem.git.trees import TreeEntry
from gitmem.history import queries
from gitmem.record import Receipt
from gitmem.store import create, journal
from gitmem.store.layout import EXCLUDED, MAX_FILE_BYTES
from gitmem.store.scan import Skipped, scan
from gitmem.store.sight import is_loaded
from gitmem.store.transaction import draft_content, new_id
from gitmem.store.workspace import Store
from gitmem.system import process
from gitmem.text.document import is_binary
from gitmem.text.formats.message import ORIGINS, make_id
from gitmem.text.path_patterns import is_users_folder
from gitmem.text.plain import shell_word

_MOST_FOLDERS_READ = 5000  # `init` may be run in a home folder
_MOST_NAMED_SINGLY = 3


class Initialized(Receipt):
    root: str
    created: bool  # False when the folder was a workspace already
    files: int
    skipped: list[Skipped]
    sessions_dir: str
    default_session: str | None
    plain_git: bool  # whether plain git in the folder reads gitmem's history
    importable: bool  # the folder's own repository has history that was not imported
    imported: int
    left_out: list[str]  # Markdown that is not tracked, as values for the setting `include`


class _Notes:
    """Takes the tracked files out of the user's repository, masked."""

    most_bytes = MAX_FILE_BYTES

    def __init__(self, store: Store) -> None:
        self._store = store

    def wants_file(self, path: str) -> bool:
        is_tracked = not self._store.layout.why_untracked(path) and not path.startswith(".gitmem/")
        return is_tracked and self._store.secrets.mask_text(path) == path

    def wants_folder(self, path: str) -> bool:
        return self._store.layout.leads_to_covered(f"{path}/")

    def keep(self, data: bytes) -> str | None:
        masked = self._store.secrets.mask(data)
        if is_binary(masked) and (masked != data or masked.startswith(b"SQLite format 3")):
            return None
        return self._store.repo.objects.add("blob", masked)

    def report(self, done: int, total: int) -> None:
        self._store.report("Importing history", done, total)


def finish_init(store: Store, import_history: bool) -> Initialized:
    """Import what was asked for and take a snapshot, in a store that `create` has laid out."""
    store.packs_in_background = False  # people copy and move a folder right after `init`
    with store.locked():
        is_new = queries.newest(store, kind="snapshot") is None
        earlier = _earlier_history(store, complain=import_history)
        imported = _import(store, earlier) if earlier and import_history else 0
        tag_imports(store)
        store.worktree.make_private(store.layout.sessions)
        take_in(store)
        made = snapshot(store, "start of history" if is_new else None)
        found = scan(store)
    if packing.is_due(store.git_dir):
        packing.pack(store.git_dir)
    if made.alarms:
        store.warnings.append("Notes were lost since the last snapshot. See: gitmem verify")
    if store.home == store.root and process.other_owner(store.root):
        store.warnings.append(
            "This folder is owned by another user, who cannot use a history that you own. "
            "If the agent runs as that user, chown .gitmem to them."
        )
    return Initialized(
        id=made.id,
        tag=made.tag,
        commit=made.commit,
        root=store.root,
        created=is_new,
        files=len(found.files) - 1,  # the settings are not the user's notes
        skipped=found.skipped,
        sessions_dir=store.settings.sessions_dir,
        default_session=store.settings.default_session or None,
        plain_git=create.has_pointer(store.root),
        importable=not import_history and earlier is not None and earlier.has_notes(),
        imported=imported,
        left_out=_left_out(store),
    )


def init_for_host(store: Store, is_project: bool) -> Initialized:
    """For an installer. A project's own history comes in, unless ours has begun already."""
    is_new = queries.newest(store, kind="snapshot") is None
    earlier = _earlier_history(store, complain=False) if is_new and is_project else None
    made = finish_init(store, import_history=earlier is not None and earlier.has_notes())
    if made.importable and is_project:
        command = f"gitmem -C {shell_word(store.root)} init --import-history"
        store.warnings.append(f"To bring in your repository's history of these notes: {command}")
    layout = store.layout
    if holds_files_in(store.root, layout.sessions):
        store.warnings.append(
            "Your repository holds session notes already. To take them out of its next commit: "
            f"git rm -r --cached {shell_word(layout.sessions)}"
        )
    for item in made.skipped:
        if is_loaded(store, item.path) and item.reason != EXCLUDED:
            store.warnings.append(f"{store.root}/{item.path} is not guarded: {item.reason}.")
    return made


def _earlier_history(store: Store, complain: bool) -> ForeignHistory | None:
    """The folder's own repository, unless its history is in ours already."""
    if queries.links(store, "Imported-From", "commit "):
        return None
    try:
        if complain and queries.newest(store, kind="forget"):
            problem = "Importing now could bring back text that `gitmem forget` has erased."
            raise BadInput("nothing-to-import", problem, "")
        return ForeignHistory(create.enclosing_repository(store.root), store.root, _Notes(store))
    except BadInput as error:
        if complain:  # the workspace is still made, so a start-up script can always ask
            store.warnings.append(error.message)
        return None


def _import(store: Store, earlier: ForeignHistory) -> int:
    first = queries.newest(store, seq=1)
    graft = Graft(store)
    for commit in earlier.commits(until=first.time if first else None):
        origin, subject = _origin_of(commit.subject)
        if all(map(store.layout.is_private, commit.changes)):
            subject = "a session's file"  # every session sees the subject
        draft = Draft(
            kind="import",
            gist=subject or "(no subject)",
            origin=origin,
            author=commit.author,
            trailers=[("Imported-From", f"commit {commit.oid}")],
        )
        graft.add(commit.oid, draft, commit.time, commit.changes)
    graft.publish()
    if not graft.length:
        store.warnings.append("The folder's repository has no commit that touches these notes.")
    return graft.length


def _origin_of(subject: str) -> tuple[str, str]:
    """`[heartbeat] tidy up` is a heartbeat's `tidy up`."""
    prefix = re.match(r"\[([\w-]+)\]:?\s*", subject)
    origin = prefix[1].lower().replace("cron", "automation") if prefix else ""
    return (
        (origin, subject[prefix.end() :]) if prefix and origin in ORIGINS else ("unknown", subject)
    )


def _left_out(store: Store) -> list[str]:
    """Markdown that is not tracked, as values for `include`: that for the most files first."""
    if store.profiles:
        return []  # its host has said which files are memory
    found: Counter[str] = Counter()
    for number, (folder, below, names) in enumerate(os.walk(store.root)):
        prefix = f"{folder}/"[len(store.root) + 1 :]
        if number == _MOST_FOLDERS_READ:
            break
        if prefix and not {".git", ".gitmem"}.isdisjoint([*below, *names]):
            below.clear()
            continue
        below[:] = [
            name
            for name in sorted(below)
            if is_users_folder(name) and not store.layout.why_skipped(prefix + name)
        ]
        for path in (prefix + name for name in sorted(names) if name.endswith(".md")):
            if not (store.layout.covers(path) or store.layout.why_skipped(path)):
                top, slash, _ = path.partition("/")
                found[f"{glob.escape(top)}/*.md" if slash else glob.escape(top)] += 1
    if sum("/" not in pattern for pattern in found) > _MOST_NAMED_SINGLY:
        return ["*.md"]
    return [store.secrets.mask_text(pattern) for pattern, _ in found.most_common()]


class Graft:
    """Adds a line of older commits to history, which still only grows.

    Needs the lock. Nothing is visible before `publish`.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tree: str | None = None
        self._tip: str | None = None
        self._content = b""
        self.length = 0

    def add(
        self, seed: str, draft: Draft, moment: int, changes: Mapping[str, TreeEntry | None]
    ) -> None:
        tree = trees.changed(self._store.repo.objects, self._tree, changes)
        if tree != self._tree:  # it may have changed only in what is masked or skipped
            day = time.strftime("%Y%m%d", time.gmtime(moment))
            self._append(make_id(day, xxhash.xxh3_64_digest(seed.encode())), draft, moment, tree)
            self.length += 1

    def _append(self, change_id: str, draft: Draft, moment: int, tree: str, *more: str) -> None:
        parents = [*([self._tip] if self._tip else []), *more]
        self._content = draft_content(self._store, change_id, draft, tree, parents, moment)
        self._tree, self._tip = tree, self._store.repo.objects.add("commit", self._content)

    def publish(self) -> None:
        """Become the start of history, or, where history has begun, join it by a merge."""
        store, head = self._store, self._store.repo.head()
        if self._tip is None:
            return
        if head:
            # Ending on our first snapshot, and being the first parent, leads blame this way.
            first, now = store.repo.commit(queries.change(store, 1).commit), int(time.time())
            bridge = Draft(kind="import", gist="the notes as gitmem first found them")
            self._append(new_id(first.time), bridge, first.time, first.tree)
            joining = Draft(kind="merge", gist="the history from before gitmem")
            self._append(new_id(now), joining, now, head.tree, head.oid)
        intent = journal.Intent(content=self._content, files=[])
        store.committed(journal.publish(store, intent, head.oid if head else None))


def tag_imports(store: Store) -> None:
    """Set after `main` has moved, so running `init` again finishes an interrupted import."""
    tags = store.repo.refs.tags()
    missing = [c for c in queries.changes(store, kind="import") if c.tag not in tags]
    if missing:
        commands = "".join(f"update refs/tags/{c.tag} {c.commit}\n" for c in missing)
        run_git(store.git_dir, "update-ref", "--stdin", stdin=commands.encode())
