"""An erasure under way: a new history is drafted beside the old and then takes its place."""

import time
from collections.abc import Callable

from gitmem.errors import StorageFault
from gitmem.features.forget import leftovers
from gitmem.features.forget.erasure import Erasure
from gitmem.features.forget.history_filter import Rewriter
from gitmem.features.forget.leftovers import Edits
from gitmem.git import trees
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.refs import MAIN, is_change_tag
from gitmem.git.trees import TreeEntry
from gitmem.history.delivery import warn_of_direct_writes
from gitmem.history.patches import FilePatch, visible_patches
from gitmem.record import Notice, Receipt, Record
from gitmem.store import handover, switching
from gitmem.store.scan import scan
from gitmem.store.transaction import draft_content, new_id, receipt_of
from gitmem.store.workspace import Store
from gitmem.text.formats.entries import PAUSED_LINE
from gitmem.text.formats.keys import key_line, key_of
from gitmem.text.plain import count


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
    histories: list[str] = []  # the folders, and the copies of earlier ones, that held it
    other_folders: list[Notice] = []  # those beyond the project that hold it too
    out_of_reach: list[str] = []
    needs_sync: bool = False
    all_folders: bool = False

    @property
    def found_any(self) -> bool:
        return bool(self.paths or self.hidden or self.rewritten)

    @property
    def extent(self) -> str:
        return (
            f"{count(len(self.paths) + self.hidden, 'file')}, "
            f"{count(self.versions, 'recorded version')} and "
            f"{count(self.messages, 'commit message')}"
            + (f" in {count(len(self.histories), 'history')}" if self.histories[1:] else "")
        )

    def has_findings(self) -> bool:
        return bool(self.remaining or self.other_folders)


class Request(Record):
    action: str
    what: str  # for the subject, which must not say more
    plan: Callable[[], Erasure]


class Rewriting:
    def __init__(self, store: Store, objects: DraftObjects, request: Request) -> None:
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
                remaining = self._rewriter.file(path, data, masked)[0]
                if remaining is None and (key := key_of(data)) and PAUSED_LINE.encode() in data:
                    # Erasing the notes must not start the note-taking again.
                    remaining = f"{key_line(key)}\n{PAUSED_LINE}\n".encode()
                if remaining != data:
                    edits[path] = (data, remaining)
        return edits

    def _is_hidden_by_masks(self, path: str, data: bytes) -> bool:
        if not self._erasure.spares_masked:
            return False
        masked = self._store.secrets.mask(data)
        return self._erasure.file(path, masked)[0] == masked

    def _masked_files(self, edits: Edits) -> dict[str, TreeEntry]:
        """The files that keep their secrets, as history has them from now on."""
        if not self._erasure.spares_masked:
            return {}
        store, found = self._store, {}
        for path in self._rewriter.versions:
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
                (remaining := edits[path][1]) and store.secrets.mask(remaining),
            )
            for path in (paths if with_patches else ())
        )
        refs = switching.other_refs(store)
        leftovers.warn_of_look_alikes(store, self._erasure, edits)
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
                if oid not in rewriter.commits and not is_change_tag(name)
            ),
            remaining=list(leftovers.remaining(store, self._erasure, rewriter)),
            out_of_reach=list(leftovers.out_of_reach(store)),
            needs_sync=store.state.read("remote") is not None,
        )

    def publish(self) -> Forgotten:
        store, objects, rewriter = self._store, self._objects, self._rewriter
        edits = self._edits()
        result = self.describe(False, edits).replace(epoch=rewriter.epoch + 1)
        objects.flush()
        parent = objects.commit(rewriter.commits[self._head])
        # The note of a pause is the one thing that an erased file leaves behind.
        pauses = {
            path: (trees.FILE, objects.add("blob", remaining))
            for path, (data, remaining) in edits.items()
            if remaining and rewriter.file(path, data)[0] is None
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
        files = [switching.file_update(store, path, *edit) for path, edit in edits.items()]
        commit = switching.replace(store, objects, content, files, refs)
        warn_of_direct_writes(store, edits)  # it notes the files as they are now
        return result.replace(**vars(receipt_of(commit)))


def warn_of_handover(store: Store) -> None:
    if handover.waiting_for(store):
        store.warnings.append("A change that waited for its hand-over was dropped; make it again.")
