"""`forget`: erasing from the files and from all history. Tags and IDs stay; hashes change."""

from __future__ import annotations

import os
import time
from contextlib import nullcontext

from gitmem.errors import BadInput, Refused, StorageFault
from gitmem.features.forget.history_filter import Rewriter
from gitmem.features.forget.plan import Tracer, of_secrets, of_text
from gitmem.features.search.erasing import leave_out
from gitmem.git import trees
from gitmem.git.refs import MAIN
from gitmem.history import project_folders
from gitmem.history.delivery import warn_of_direct_writes
from gitmem.history.patches import FilePatch, visible_patches
from gitmem.record import Notice, Receipt, Record
from gitmem.store import create, folders, handover, switching
from gitmem.store.host import all_hosts
from gitmem.store.scan import scan
from gitmem.store.transaction import draft_content, new_id, receipt_of
from gitmem.text.document import decode_leniently
from gitmem.text.formats.entries import PAUSED_LINE
from gitmem.text.formats.keys import key_line, key_of
from gitmem.text.plain import count, shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from gitmem.features.forget.erasure import Erasure
    from gitmem.git.draft_objects import DraftObjects
    from gitmem.git.trees import TreeEntry
    from gitmem.store.workspace import Store

Edits = dict[str, tuple[bytes, bytes | None]]  # by path: a live file, and what is left of it
_SEARCHED_BYTES = 64 * 1024 * 1024


class Forgotten(Receipt):
    """It holds the erased text only after a dry run, in `files`."""

    dry_run: bool = False
    declined: bool = False  # the person said no
    epoch: int | None = None
    forgets: list[str] = []  # the IDs of the entries and changes that held it
    paths: list[str] = []  # the live files that change
    hidden: int = 0  # other sessions' files that change too
    files: list[FilePatch] = []
    versions: int = 0
    messages: int = 0
    rewritten: int = 0  # commits with a new hash
    dropped_refs: list[str] = []  # they led to commits outside main
    remaining: list[str] = []  # where in this workspace the words still stand
    other_folders: list[Notice] = []  # those of the project that hold it too
    out_of_reach: list[str] = []
    needs_sync: bool = False

    @property
    def found_any(self) -> bool:
        return bool(self.paths or self.hidden or self.rewritten)

    @property
    def extent(self) -> str:
        return (
            f"{count(len(self.paths) + self.hidden, 'file')}, "
            f"{count(self.versions, 'recorded version')} and "
            f"{count(self.messages, 'commit message')}"
        )

    def has_findings(self) -> bool:
        return bool(self.remaining or self.other_folders)


class _Request(Record):
    action: str
    what: str  # for the subject, which must not say more
    plan: Callable[[], Erasure]


def forget(
    store: Store,
    *,
    entry: str | None,
    from_session: str | None,
    path: str | None,
    text: str | None,
    yes: bool,
    dry_run: bool,
    secrets: bool = False,
) -> Forgotten:
    request = _request(store, entry, from_session, path, text, secrets)
    flags = " --dry-run" if dry_run else " --yes" if yes else ""
    if path is not None:
        _require_own_path(store, path, flags)
    # Before the erasure, so that a fault over there cannot hide what was done here.
    holding = list(_holding_folders(store, text, flags)) if request.action == "text" else []
    result = _erase(store, request, yes, dry_run).replace(other_folders=holding)
    if text and not (dry_run or result.declined):
        leave_out(store, text, result.id)
    return result


def _require_own_path(project: Store, path: str, flags: str) -> None:
    root, full = folders.place_of(project, path)
    if root != project.root:
        raise BadInput(
            "other-folder",
            f"That path lies in {root}, which has a history of its own. Nothing was erased.",
            f"Run: gitmem -C {shell_word(root)} forget --path {shell_word(full)}{flags}",
        )


def _holding_folders(project: Store, text: str | None, flags: str) -> Iterator[Notice]:
    """The project's other folders that hold the text; without one, those that hold secrets."""
    if text is None:
        what = "--secrets"
    elif text.isprintable() and project.secrets.mask_text(text) == text:
        what = f"--text {shell_word(text)}"
    else:
        what = "--text -"  # a secret is not printed
    for folder, store in folders.others(project):
        request = _request(store, None, None, None, text, secrets=text is None)
        preview = _erase(store, request, is_confirmed=False, dry_run=True)
        if preview.found_any or preview.remaining:
            yield project_folders.notice(folder, "It still stands in", f"forget {what}{flags}")


def _erase(store: Store, request: _Request, is_confirmed: bool, dry_run: bool) -> Forgotten:
    is_repeat = False
    while True:
        # The long part holds no writer up, unless what they wrote has made us start again.
        is_exclusive = is_repeat and is_confirmed and not dry_run
        is_repeat = True
        with (
            store.locked() if is_exclusive else nullcontext(),
            switching.drafting(store) as objects,
        ):
            try:
                work = _Work(store, objects, request)
                if dry_run or not is_confirmed or not work.has_rewritten:
                    preview = work.describe(with_patches=dry_run or not is_confirmed)
                    if dry_run or not preview.found_any:
                        return preview.replace(dry_run=dry_run)
                    if not (is_confirmed := is_confirmed or _is_confirmed(store, preview)):
                        return Forgotten(declined=True)
                work.seal()
            except (StorageFault, OSError):
                if objects.is_intact():
                    raise
                continue  # another erasure has replaced the history meanwhile
            with store.locked():
                if is_exclusive or work.catch_up():
                    return work.publish()


def _request(
    store: Store,
    entry: str | None,
    session: str | None,
    path: str | None,
    text: str | None,
    secrets: bool,
) -> _Request:
    if sum(given is not None for given in (entry, session, path, text)) + secrets != 1:
        raise BadInput(
            "bad-call",
            "Say what to erase in one way: --entry, --from-session, --path, --text or --secrets.",
            "Add --dry-run to see what would go.",
        )
    if entry is not None:
        return _Request(action="entry", what="an entry", plan=lambda: Tracer(store).of_entry(entry))
    if session is not None:
        return _Request(
            action="session", what="a session", plan=lambda: Tracer(store).of_session(session)
        )
    if path is not None:
        return _Request(action="path", what="a path", plan=lambda: Tracer(store).of_path(path))
    if secrets:  # to another machine, this is the erasure of some texts
        return _Request(action="text", what="a text", plan=lambda: of_secrets(store))
    return _Request(action="text", what="a text", plan=lambda: of_text(store, text or ""))


def _is_confirmed(store: Store, preview: Forgotten) -> bool:
    if store.caller.ask is None:
        raise Refused(
            "no-confirmation",
            f"This would erase from {preview.extent}, and cannot be undone.",
            "See it with --dry-run; if the user wants it, add --yes.",
        )
    shown = "".join(file.patch for file in preview.files)
    return store.caller.ask(f"{shown}Erase from {preview.extent}? It cannot be undone.")


class _Work:
    def __init__(self, store: Store, objects: DraftObjects, request: _Request) -> None:
        self._store, self._objects, self._request = store, objects, request
        self._erasure = request.plan()
        self._rewriter = Rewriter(objects, self._erasure)
        self._head = store.repo.refs.read(MAIN) or ""
        if not self._head:
            raise StorageFault("no-main", "There is no history yet.", "Run: gitmem init")
        self._rewriter.run(objects.commits(self._head), store.report)

    @property
    def has_rewritten(self) -> bool:
        return self._rewriter.commits[self._head] != self._head

    def seal(self) -> None:
        self._store.report("Packing the new history", 0, 1)
        self._objects.seal(self._rewriter.commits[self._head])
        self._store.report("Packing the new history", 1, 1)

    def catch_up(self) -> bool:
        """False when what came meanwhile changes what has to go."""
        store = self._store
        if not self._objects.is_intact() or self._request.plan() != self._erasure:
            return False
        old, self._head = self._head, store.repo.refs.read(MAIN) or ""
        self._rewriter.run(self._objects.commits(self._head, old), store.report)
        return True

    def _edits(self) -> Edits:
        store, edits = self._store, {}
        for path in scan(store).files:
            data = store.worktree.read_checked(path)
            if data is not None and not self._is_hidden_by_masks(path, data):
                masked = store.secrets.mask(data) if path in self._erasure.heads else None
                left = self._rewriter.file(path, data, masked)[0]
                if left is None and (key := key_of(data)) and PAUSED_LINE.encode() in data:
                    # Erasing the notes must not start the note-taking again.
                    left = f"{key_line(key)}\n{PAUSED_LINE}\n".encode()
                if left != data:
                    edits[path] = (data, left)
        return edits

    def _is_hidden_by_masks(self, path: str, data: bytes) -> bool:
        if not self._erasure.spares_masked:
            return False
        masked = self._store.secrets.mask(data)
        return self._erasure.file(path, masked)[0] == masked

    def _masked_files(self, edits: Edits) -> dict[str, TreeEntry]:
        """The files that keep their secrets, as history has them from now on."""
        store, found = self._store, {}
        for path in self._rewriter.versions if self._erasure.spares_masked else ():
            if path not in edits and (item := store.repo.recorded(path)):
                masked = store.secrets.mask(store.repo.objects.read(item[1]))
                if masked == store.read_masked(path):
                    found[path] = (item[0], self._objects.add("blob", masked))
        return found

    def describe(self, with_patches: bool, edits: Edits | None = None) -> Forgotten:
        store, rewriter = self._store, self._rewriter
        edits = self._edits() if edits is None else edits
        paths = [path for path in sorted(edits) if store.scope.sees(path, edits[path][0])]
        versions = (
            (
                path,
                store.secrets.mask(edits[path][0]),
                (left := edits[path][1]) and store.secrets.mask(left),
            )
            for path in (paths if with_patches else ())
        )
        refs = switching.other_refs(store)
        self._warn_of_look_alikes(edits)
        return Forgotten(
            forgets=sorted(self._erasure.entries.union(rewriter.sources)),
            paths=paths,
            hidden=len(edits) - len(paths),
            files=visible_patches(store, list(versions))[0],
            versions=sum(rewriter.versions.values()),
            messages=rewriter.messages,
            rewritten=sum(old != new for old, new in rewriter.commits.items()),
            dropped_refs=sorted(
                name
                for name, oid in refs.items()
                if oid not in rewriter.commits and not switching.is_change_tag(name)
            ),
            remaining=list(self._remaining(edits)),
            out_of_reach=list(_out_of_reach(store)),
            needs_sync=store.state.read("remote") is not None,
        )

    def _remaining(self, edits: Edits) -> Iterator[str]:
        """The places that cannot be changed without harm to something else."""
        store, erasure = self._store, self._erasure
        found = scan(store)

        def named(path: str) -> str:
            is_shown = store.scope.all_sessions or not store.layout.is_private(path)
            return path if is_shown else "a session file"

        def holds(data: bytes | None) -> bool:
            text = (data or b"").decode(errors="replace")
            return erasure.words(text) != text

        if self._rewriter.kept_in_settings:
            yield "the settings, which would not work without them"
        for path in sorted(erasure.likely_paths - erasure.paths):
            yield f"the past of {named(path)}, if that is an earlier name (use --path)"
        if not erasure.spares_entries:
            for path in sorted(self._rewriter.paths_seen.union(found.files)):
                if erasure.words(path) != path:
                    yield f"the name of {named(path)} (use --path)"
            if any(erasure.words(key) != key for key in erasure.kept_keys):
                yield "a session's key (use --from-session, then --text again)"
        for top in (*(skipped.path for skipped in found.skipped), ".gitmem/rescued"):
            for path in _files_at(store.root, top):
                if holds(_start_of(f"{store.root}/{path}")):
                    yield f"{named(path)}, which is not tracked"

    def _warn_of_look_alikes(self, edits: Edits) -> None:
        """The same words in another entry, or words too few to tell a copy from chance."""
        store, erasure = self._store, self._erasure
        files = 0
        if erasure.spares_entries:
            for path in scan(store).files:
                if erasure.short_texts or store.layout.is_private(path):
                    data = edits[path][1] if path in edits else store.worktree.read_checked(path)
                    text = decode_leniently(data or b"")
                    files += erasure.words(text) != text or any(
                        x in text for x in erasure.short_texts
                    )
        if files:
            store.warnings.append(
                f"The same words stand in {count(files, 'file')}, not as a copy, and stay. "
                "To erase them everywhere, use --text."
            )

    def publish(self) -> Forgotten:
        store, objects, rewriter = self._store, self._objects, self._rewriter
        edits = self._edits()
        result = self.describe(False, edits).replace(epoch=rewriter.epoch + 1)
        objects.flush()
        parent = objects.commit(rewriter.commits[self._head])
        # The note of a pause is the one thing that an erased file leaves behind.
        pauses = {
            path: (trees.FILE, objects.add("blob", left))
            for path, (data, left) in edits.items()
            if left and rewriter.file(path, data)[0] is None
        }
        changed = pauses | self._masked_files(edits)
        tree = trees.changed(objects, parent.tree, changed) if changed else parent.tree
        draft = store.draft(
            "forget",
            self._request.what,
            ("Action", self._request.action),
            *(("Forgets", change) for change in result.forgets),
            ("Gitmem-Epoch", str(result.epoch)),
        )
        if draft.session and self._erasure.words(draft.session) != draft.session:
            draft.session = None
        draft.author = self._erasure.words(draft.author) if store.caller.person else draft.author
        change_id = new_id(now := time.time())
        content = draft_content(store, change_id, draft, tree, [parent.oid], int(now))
        tip = objects.add("commit", content)
        objects.seal(tip)
        refs = switching.carried_refs(store, rewriter.commits)
        refs[f"refs/tags/forget/{change_id}"] = tip
        warn_of_handover(store)
        warn_of_direct_writes(store, edits)
        files = [switching.file_update(store, path, *edit) for path, edit in edits.items()]
        commit = switching.replace(store, objects, content, files, refs)
        return result.replace(**vars(receipt_of(commit)))


def warn_of_handover(store: Store) -> None:
    if handover.waiting_for(store):
        store.warnings.append("A change that waited for its hand-over was dropped; make it again.")


def _files_at(root: str, path: str) -> Iterator[str]:
    if os.path.islink(f"{root}/{path}"):
        return
    yield path
    for folder, _, names in os.walk(f"{root}/{path}"):
        yield from (os.path.relpath(f"{folder}/{name}", root) for name in names)


def _start_of(path: str) -> bytes | None:
    try:
        if os.path.isfile(path) and not os.path.islink(path):
            with open(path, "rb") as file:
                return file.read(_SEARCHED_BYTES)
    except OSError:
        pass  # what we cannot read, we cannot name as a copy
    return None


def _out_of_reach(store: Store) -> Iterator[str]:
    yield "the conversation's transcript"
    for host in all_hosts():
        yield from host.own_copies(store)
    for folder, _ in folders.others(store):
        again = f"gitmem -C {shell_word(folder.root)} forget"
        yield f"{folder.label}, which has a history of its own (there, run: {again} ...)"
    if outer := create.enclosing_repository(store.root):
        yield f"the repository in {outer}, if it has committed these files"
    if remote := store.state.read("remote"):
        yield f"{remote} and the other machines, until each runs `gitmem sync`"
    yield "backups, exported reports and clones made with plain git"
