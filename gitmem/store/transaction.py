"""The one way to change memory: read, write, commit.

    with store.transaction() as change:
        lines = change.read(path).lines
        change.write_lines(path, [*lines, "- A new line."])
        receipt = change.commit(Draft(kind="wal", gist="A new line"))

Nothing reaches the disk before `commit`. An outside edit to a file that is about to change
is committed first, on its own, and every blob and message is masked on its way in.
"""

from __future__ import annotations

import os
import time

from gitmem.errors import BadInput
from gitmem.git import trees
from gitmem.git.commits import Commit, Draft, commit_content
from gitmem.git.objects import blob_id
from gitmem.record import Receipt
from gitmem.store import journal
from gitmem.store.journal import Intent
from gitmem.store.layout import MAX_FILE_BYTES
from gitmem.store.swapping import FileUpdate
from gitmem.store.worktree import mixing_warnings, same_name_as, untracked
from gitmem.system import spelling
from gitmem.text.formats.message import FORMAT, format_message, make_id
from gitmem.text.plain import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping

    from gitmem.git.trees import TreeEntry
    from gitmem.store.storage import Storage
    from gitmem.text.document import Document

    # Given outside edits, names those that raise an alarm and the files that lines moved to.
    InspectEdits = Callable[[Mapping[str, bytes | None]], tuple[list[str], list[str]]]


def new_id(moment: float) -> str:
    return make_id(time.strftime("%Y%m%d", time.gmtime(moment)), os.urandom(8))


class BaseTransaction:
    """It needs only the storage. Features know it as `workspace.Transaction`, with a `Store`."""

    def __init__(self, store: Storage, inspect_edits: InspectEdits) -> None:
        self.store, self._inspect_edits = store, inspect_edits
        self.now = time.time()
        self.id = new_id(self.now)
        self.writes: dict[str, bytes | None] = {}
        self.held = ""  # the ID of the held write that this applies, which has values of its own
        self._executable: set[str] = set()
        self._read: dict[str, Document] = {}

    def read(self, path: str) -> Document:
        """The live file as this transaction first saw it, with its secrets masked."""
        if path not in self._read:
            self._read[path] = self.store.read(path)
        return self._read[path]

    def write(self, path: str, data: bytes | None, *, executable: bool = False) -> None:
        """Set a file's next bytes; None deletes it. `executable` is for a new file."""
        if data is not None and len(data) > MAX_FILE_BYTES:
            raise BadInput(
                "too-large",
                f"This would make {path} larger than 2 MiB, the most that gitmem tracks.",
                "Move older text out of it; for a session file, run: gitmem maintain",
            )
        data = self.writes[path] = self.store.with_values(path, self.read(path), data, self.held)
        if executable:
            self._executable.add(path)
        if data == self.read(path).data:
            del self.writes[path]

    def write_lines(self, path: str, lines: list[str], source: Document | None = None) -> None:
        """Set a file's next lines, keeping its encoding and the bytes of lines that stay."""
        self.write(path, self.read(path).rewritten(lines, source))

    def commit(
        self,
        draft: Draft,
        *,
        outside: Iterable[str] = (),
        merged: str | None = None,
        allow_empty: bool = False,
    ) -> Receipt:
        """Make the change. `outside` names files to record as they are, for a snapshot;
        `merged` is a second parent."""
        items = {path: self._store_live(path) for path in outside}
        if not (self.writes or items or allow_empty):
            return Receipt()
        if self.writes:
            self._refuse_taken_names()
            self.record_edits(self.writes)
        files = []
        for path, data in self.writes.items():
            live = self.read(path)
            is_new = live.data is None
            self.store.warnings += mixing_warnings(self.store.layout, path, live.data, data)
            executable = path in self._executable if is_new else self._is_executable(path)
            masked = None if data is None else self.store.secrets.mask(data)
            self.store.note_replaced(path, live, data, masked, draft.kind)
            item = items[path] = self._store(masked, executable)
            files.append(
                FileUpdate(
                    path=path,
                    before=blob_id(live.masked),
                    after=item and item[1],
                    read=live.data,
                    data=data,
                    executable=executable,
                )
            )
        receipt = self._publish(self.id, draft, items, files, merged)
        self.writes, self._read, self.id = {}, {}, new_id(self.now)
        return receipt

    def record_edits(self, paths: Iterable[str], by: Draft | None = None) -> Receipt:
        """Commit the outside edits to these files, if there are any. `by` says who made them."""
        edited = [path for path in paths if self._live_item(path) != self.store.repo.recorded(path)]
        if not edited:
            return Receipt()
        alarms, moved_to = self._inspect_edits({p: self.read(p).masked for p in edited})
        edited += moved_to
        named = edited[0] if len(edited) == 1 else count(len(edited), "file")
        if self.store.layout.is_private(named):
            named = "a session's file"
        draft = (by or Draft(kind="edit", gist="")).replace(kind="edit", gist=named)
        draft.trailers = [*draft.trailers, *(("Alarm", path) for path in alarms)]
        items = {path: self._store_live(path) for path in edited}
        return self._publish(new_id(self.now), draft, items, [], None)

    def _is_executable(self, path: str) -> bool:
        is_executable = self.store.worktree.is_executable(path)
        if is_executable and self.store.worktree.has_fixed_modes():
            return (self.store.repo.recorded(path) or (trees.FILE,))[0] == trees.EXECUTABLE
        return is_executable

    def _refuse_taken_names(self) -> None:
        """A new file must not land on one whose name this disk takes for the same."""
        made: dict[str, str] = {}
        for path in self.writes:
            if self.read(path).data is not None:
                continue
            other = self.store.worktree.other_spelling(path)
            if other and self.writes.get(other, b"") is not None:
                raise untracked(path, same_name_as(other))
            first = made.setdefault(spelling.folded(path), path)
            if first != path and spelling.are_one_name(self.store.state.folder, first, path):
                raise untracked(path, same_name_as(first))

    def _live_item(self, path: str) -> TreeEntry | None:
        oid = blob_id(self.read(path).masked)
        return (trees.EXECUTABLE if self._is_executable(path) else trees.FILE, oid) if oid else None

    def _store_live(self, path: str) -> TreeEntry | None:
        if path not in self._read and self.store.worktree.is_folder(
            path
        ):  # so the file that was there is gone
            return None
        # Not through `read`: a first snapshot may hold more than fits in memory at once.
        if live := self._read.get(path):
            data, masked = live.data, live.masked
        else:
            data = self.store.worktree.read(path)
            masked = data and self.store.secrets.mask(data)
        self.store.note_values(path, data, masked)
        return self._store(masked, self._is_executable(path))

    def _store(self, masked: bytes | None, executable: bool) -> TreeEntry | None:
        if masked is None:
            return None
        return trees.EXECUTABLE if executable else trees.FILE, self.store.repo.objects.add(
            "blob", masked
        )

    def _publish(
        self,
        change_id: str,
        draft: Draft,
        items: Mapping[str, TreeEntry | None],
        files: list[FileUpdate],
        merged: str | None,
    ) -> Receipt:
        head = self.store.repo.head()
        tree = trees.changed(self.store.repo.objects, head.tree if head else None, items)
        parents = [oid for oid in (head and head.oid, merged) if oid]
        content = draft_content(self.store, change_id, draft, tree, parents, int(self.now))
        intent = Intent(content=content, files=files)
        commit = journal.publish(self.store, intent, head.oid if head else None)
        self.store.committed(commit)
        return receipt_of(commit)


def draft_content(
    store: Storage, change_id: str, draft: Draft, tree: str, parents: list[str], moment: int
) -> bytes:
    """The commit object for a draft. Each part is masked before it is shortened or folded."""
    trailers = [
        ("Gitmem-Id", change_id),
        ("Gitmem-Kind", draft.kind),
        ("Gitmem-Format", None if parents else str(FORMAT)),
        ("Session-Key", draft.session),
        ("Origin", draft.origin),
        *((name, value and store.secrets.mask_text(value)) for name, value in draft.trailers),
    ]
    gist = store.secrets.mask_text(one_line(store.secrets.mask_text(draft.gist)))
    message = format_message(draft.kind, gist, trailers)
    return commit_content(tree, parents, store.secrets.mask_text(draft.author), moment, message)


def receipt_of(commit: Commit) -> Receipt:
    return Receipt(id=commit.id, tag=commit.tag, commit=commit.oid)
