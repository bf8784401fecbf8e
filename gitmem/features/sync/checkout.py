"""Bringing the workspace to a joined history: the branch, the tags and the live files."""

import os
import re

from gitmem.features.forget.rewriting import warn_of_handover
from gitmem.features.forget.traces import Traces
from gitmem.features.sync import tree_merge
from gitmem.features.sync.gate import Gate, write_late
from gitmem.features.sync.joining import Joined
from gitmem.git import trees
from gitmem.git.commits import Commit
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.objects import blob_id
from gitmem.history.delivery import warn_of_direct_writes
from gitmem.note.apply import merge
from gitmem.store import housekeeping, switching
from gitmem.store.scan import Skipped
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.swapping import FileUpdate
from gitmem.store.workspace import Store
from gitmem.store.worktree import Untracked
from gitmem.system import disk, spelling
from gitmem.text.document import Document, is_binary, read_lines
from gitmem.text.likeness import moves
from gitmem.text.secrets.detect import MASK_PREFIX
from gitmem.text.secrets.masking import is_masked

_POWERFUL_SETTINGS = ("include", "memory_dir", "allow_secrets", "knowledge_approved_by")
_MASK = re.compile(rf"{re.escape(MASK_PREFIX)}[\w-]+\]")


class Receiver:
    """Needs the lock."""

    def __init__(self, store: Store, objects: DraftObjects, head: str, joined: Joined) -> None:
        self._store, self._objects, self._joined = store, objects, joined
        self._head = head
        ours, self._tree = (objects.commit(oid).tree for oid in (head, joined.tip))
        differences = trees.differences(objects, ours, self._tree)
        self._changes = {path: (was, now) for path, was, now in differences}
        self.files: list[FileUpdate] = []
        self.skipped: list[Skipped] = []

    def paths_tracked_here(self) -> list[str]:
        paths = []
        for path in self._changes:
            try:
                self._store.worktree.read(path)
            except Untracked:
                continue
            paths.append(path)
        return paths

    def apply(self) -> Commit:
        store = self._store
        disk.sync(disk.make_folders(store.root))  # a host makes its own only with the first note
        gate = Gate(store.root, tree_merge.config_of(self._objects, self._tree) or b"")
        if any(was is None for was, _ in self._changes.values()):
            gate.settle_spellings(trees.files(self._objects, self._tree))
        tracked = [path for path in self._changes if not gate.layout.why_untracked(path)]
        blocked = {path for path in tracked if gate.why_not(path, is_final=False)}
        gate.exclude_held()
        before, after = vars(store.settings), vars(gate.settings)
        if changed := [name for name in _POWERFUL_SETTINGS if before[name] != after[name]]:
            store.warnings.append(f"The remote changed {', '.join(changed)} in {CONFIG_PATH}.")
        store.use(gate.settings)
        self.files = self._updates([path for path in tracked if path not in blocked])
        content = self._objects.read(self._joined.tip)
        waiting = {path: self._changes[path][1] for path in sorted(blocked)}
        commit = self._switch(content)
        self._respell_folders()
        if waiting:
            late, self.skipped = write_late(store, gate, commit.oid, waiting)
            self.files += late
        warn_of_direct_writes(store, [file.path for file in self.files])  # as they are now
        store.committed(commit)
        return commit

    def _respell_folders(self) -> None:
        """On a disk that ignores case, a renamed folder's files have landed in the old one."""
        root, final = self._store.root, None
        for path in (file.path for file in self.files if file.after and not file.before):
            parts = path.split("/")
            for wanted in ("/".join(parts[:depth]) for depth in range(1, len(parts))):
                if (found := spelling.on_disk(root, wanted)) != wanted:
                    final = final or trees.files(self._objects, self._tree)
                    if not any(other.startswith(f"{found}/") for other in final):
                        os.rename(f"{root}/{found}", f"{root}/{wanted}")

    def _switch(self, content: bytes) -> Commit:
        store, objects, joined = self._store, self._objects, self._joined
        if joined.replaced is None:
            return switching.advance(store, objects, content, self.files, joined.tags)
        warn_of_handover(store)
        commits = {oid: joined.replaced.get(oid, oid) for oid in objects.commits(self._head)}
        refs = switching.carried_refs(store, commits)
        traces = Traces.received(store, objects, joined.replaced, joined.tags)
        commit = switching.replace(store, objects, content, self.files, refs | joined.tags)
        for each in traces:
            each.leave()
        return commit

    def _updates(self, paths: list[str]) -> list[FileUpdate]:
        files = [update for path in paths if (update := self._update(path))]
        # What an erasure takes is meant to go.
        return _with_secrets(self._store, files, rescue=self._joined.replaced is None)

    def _update(self, path: str) -> FileUpdate | None:
        store, (was, now) = self._store, self._changes[path]
        live = store.read(path)
        old, new = (self._objects.blob(item and item[1]) for item in (was, now))
        data, source = new, Document(new)
        if live.masked not in (old, None):  # it was not tracked here, or is being written just now
            if is_binary(live.data) or is_binary(new):
                return None
            sides = Document(old).lines, live.lines, source.lines
            if not tree_merge.merges_by_line(path, [live.lines]):
                return None  # it changes whole, and the one here is the later
            lines = merge(*sides, store.layout.form_of(path)).lines
            data = live.rewritten(lines, source) if lines or new is not None else None
        elif live.masked != live.data and new is not None and not is_binary(new):
            data = live.rewritten(source.lines, source)  # the secrets that only this file has stay
        is_executable = now is not None and now[0] == trees.EXECUTABLE
        if was and now and was[0] != now[0] and live.data is not None:
            switching.set_executable(store, path, is_executable)
        if data == live.data:
            return None
        return switching.file_update(store, path, live.data, data, is_executable)


# A secret typed into a file is in that file alone, so a sync must not drop it.


def _with_secrets(store: Store, files: list[FileUpdate], rescue: bool) -> list[FileUpdate]:
    """A secret goes along with its line, moved or reworded. Any other is set aside."""
    leaving = [pair for file in files for pair in _leaving(store, file)]
    masked = {index: pair[0] for index, pair in enumerate(leaving)}
    result = []
    for file in files:
        lines = read_lines(file.data) if masked else []
        held = set(read_lines(file.read)) if masked else set()
        arriving = {i: line for i, line in enumerate(lines) if is_masked(line) and line not in held}
        pairs = moves(masked, arriving) if arriving else {}
        for index, place in pairs.items():
            lines[place] = _filled(lines[place], *leaving[index])
        data = Document(file.data).rewritten(lines) if pairs else None
        # In its new words a secret may go unrecognised, and would then enter history.
        if (
            data
            and data != file.data
            and store.secrets.mask(data) == store.secrets.mask(file.data or b"")
        ):
            carried = {i for i, place in pairs.items() if lines[place] != arriving[place]}
            masked = {index: line for index, line in masked.items() if index not in carried}
            file = switching.file_update(store, file.path, file.read, data, file.executable)
        result.append(file)
    if masked and rescue:
        text = "".join(f"{leaving[index][1]}\n" for index in masked)
        store.warnings.append(
            "Another machine removed or changed a line whose secret only this one had. "
            f"It is kept in {housekeeping.rescue(store, text.encode(errors='replace'))}."
        )
    return result


def _leaving(store: Store, file: FileUpdate) -> list[tuple[str, str]]:
    """The lines with a secret that the file is about to lose: masked, and as typed."""
    if blob_id(file.read) == file.before:  # masking it changed nothing
        return []
    staying = set(read_lines(file.data))
    pairs = zip(store.document(file.read).lines, read_lines(file.read), strict=True)
    return [(masked, typed) for masked, typed in pairs if masked != typed and typed not in staying]


def _filled(line: str, masked: str, typed: str) -> str:
    """`line` with the values that `typed` has where `masked` has the same masks."""
    found = re.fullmatch("(.+?)".join(map(re.escape, _MASK.split(masked))), typed)
    if not found or _MASK.findall(line) != _MASK.findall(masked):
        return line
    values = iter(found.groups())
    return _MASK.sub(lambda _: next(values), line)
