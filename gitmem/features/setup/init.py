"""`init`: start keeping a folder's history. It changes no note and can be run again."""

from __future__ import annotations

import re

from gitmem.errors import BadInput
from gitmem.features.setup.grafting import Graft, tag_imports
from gitmem.features.setup.left_out import left_out
from gitmem.features.setup.widening import take_in
from gitmem.features.watchdog.verify import snapshot
from gitmem.git import packing
from gitmem.git.commits import Draft
from gitmem.git.foreign import ForeignHistory
from gitmem.git.users_repository import holds_files_in
from gitmem.history import queries
from gitmem.record import Receipt
from gitmem.store import create
from gitmem.store.layout import EXCLUDED, MAX_FILE_BYTES
from gitmem.store.scan import Skipped, scan
from gitmem.store.users_git import hides_sessions
from gitmem.system import process
from gitmem.text.document import is_binary
from gitmem.text.formats.message import ORIGINS
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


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
        left_out=left_out(store),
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
    if (
        is_project
        and hides_sessions(store.root, layout)
        and holds_files_in(store.root, layout.sessions)
    ):
        store.warnings.append(
            "Your repository holds session notes already. To take them out of its next commit: "
            f"git rm -r --cached {shell_word(layout.sessions)}"
        )
    for item in made.skipped:
        is_loaded = layout.is_instruction_file(item.path) or layout.is_long_term_memory(item.path)
        if is_loaded and item.reason != EXCLUDED:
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
