"""Text that the agent wrote to a memory file, and that only its transcript still has."""

from __future__ import annotations

from gitmem.history import conversations
from gitmem.record import Record
from gitmem.store.worktree import Untracked
from gitmem.text.keys import key_line, key_of
from gitmem.text.times import from_stamp
from gitmem.transcripts import FileWrite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store


class LostWrite(Record):
    path: str
    tool: str
    id: str
    time: str | None
    lines: list[str]


class LostWrites:
    """Give it a transcript's writes, newest first."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.found: list[LostWrite] = []
        self.mended: dict[str, list[str]] = {}  # each file with its lost lines back
        self._history: dict[str, str] = {}

    def consider(self, write: FileWrite) -> None:
        store = self._store
        path = conversations.memory_path(store, write.path)
        if path is None:
            return
        try:
            live = store.read(path)
        except Untracked:
            return
        for text in write.texts:
            if store.scope.sees(path, live.data or text.encode(errors="replace")):
                self._consider(write, path, self.mended.get(path, live.lines), text)

    def _consider(self, write: FileWrite, path: str, current: list[str], text: str) -> None:
        on_disk = "\n".join(current)
        written = self._store.mask_text(text).replace("\r\n", "\n").rstrip("\n").split("\n")
        if all(line.strip() in on_disk for line in written) or self._may_be_erased(write):
            return
        from gitmem.text.lines import Alignment
        from gitmem.text.weave import weave

        sides = Alignment(written, current)
        lost = [
            index
            for index in sides.removed
            if written[index].strip() not in on_disk
            and not self._was_recorded(path, written[index])
        ]
        if lost:
            self.mended[path] = weave(sides, lost)
            lines = [written[index] for index in lost]
            self.found.append(
                LostWrite(path=path, tool=write.tool, id=write.id, time=write.time, lines=lines)
            )

    def _may_be_erased(self, write: FileWrite) -> bool:
        until = conversations.erased_until(self._store)
        return until is not None and (from_stamp(write.time) or 0) <= until

    def _was_recorded(self, path: str, line: str) -> bool:
        if path not in self._history:
            from gitmem.history.versions import Versions

            versions = Versions(self._store)
            ever: set[str] = set()
            for step in versions.steps_of(path):
                ever.update(versions.lines(step.new))
            self._history[path] = "\n".join(ever)
        return line.strip() in self._history[path]


def bring_back(change: Transaction, paths: list[str]) -> None:
    from gitmem.history.names import is_under

    store = change.store
    key = store.scope.require_session()
    transcript = conversations.open_transcript(store, key)
    writes = LostWrites(store)
    for event in transcript.events(across_resets=True):
        if isinstance(event, FileWrite):
            writes.consider(event)
    store.warnings += transcript.warnings
    if conversations.erased_until(store):
        store.warnings.append("Writes from before the last `gitmem forget` were left out.")
    for path, lines in writes.mended.items():
        if not paths or is_under(path, paths):
            if store.layout.is_private(path) and not key_of("\n".join(lines).encode()):
                lines = [key_line(key), *lines]
            change.write_lines(path, lines)
