"""Text that the agent wrote to a memory file, and that only its transcript still has."""

from __future__ import annotations

from gitmem.history import conversations
from gitmem.note.forms import is_prose
from gitmem.record import Record
from gitmem.store.worktree import Untracked
from gitmem.text.formats.keys import key_line, key_of
from gitmem.text.times import from_stamp
from gitmem.transcripts.model import FileWrite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.workspace import Store, Transaction

_MAX_CHARACTERS = 8_000_000  # of written text that is held at once


class LostWrite(Record):
    path: str
    tool: str
    id: str
    time: str | None
    lines: list[str]


class LostWrites:
    """Give it a transcript's writes, newest first, and then ask what is lost."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._writes: dict[str, list[FileWrite]] = {}
        self._held = 0
        self._history: dict[str, str] = {}
        self.mended: dict[str, list[str]] = {}  # each file with its lost lines back

    def consider(self, write: FileWrite) -> None:
        if path := conversations.memory_path(self._store, write.path):
            self._held += sum(map(len, write.texts))
            if self._held <= _MAX_CHARACTERS:
                self._writes.setdefault(path, []).append(write)

    def lost(self) -> list[LostWrite]:
        store = self._store
        if self._held > _MAX_CHARACTERS:
            store.warnings.append(
                "The agent wrote a great deal; only its later writes were checked."
            )
        found = []
        for path, writes in self._writes.items():
            try:
                live = store.read(path)
            except Untracked:
                continue
            for write, text in reversed(list(self._replayed(path, writes[::-1]))):
                if store.scope.sees(path, live.data or text.encode(errors="replace")):
                    found += self._missing(write, path, self.mended.get(path, live.lines), text)
        return found[::-1]

    def _replayed(self, path: str, writes: list[FileWrite]) -> Iterator[tuple[FileWrite, str]]:
        """What each write came to hold, with the agent's own later edits made in it."""
        drafts: list[tuple[FileWrite, str]] = []
        for write in writes:
            if write.tool == "write":
                yield from drafts
                drafts = [(write, "".join(write.texts))]
            for old, new in zip(write.replaced, write.texts, strict=False):
                at = next((i for i, (_, text) in enumerate(drafts) if old and old in text), None)
                if at is None:
                    drafts.append((write, self._in_whole_lines(path, old, new)))
                else:
                    drafts[at] = (drafts[at][0], drafts[at][1].replace(old, new, 1))
        yield from drafts

    def _in_whole_lines(self, path: str, old: str, new: str) -> str:
        """An edit may name part of a line; history knows the rest of it."""
        if new.strip() in "\n".join(self._store.read(path).lines):
            return new
        before, found, after = self._recorded(path).partition(old) if old else ("", "", "")
        return before.rpartition("\n")[2] + new + after.partition("\n")[0] if found else new

    def _missing(
        self, write: FileWrite, path: str, current: list[str], text: str
    ) -> list[LostWrite]:
        on_disk = "\n".join(current)
        written = self._store.secrets.mask_text(text).replace("\r\n", "\n").rstrip("\n").split("\n")
        if all(line.strip() in on_disk for line in written) or self._may_be_erased(write):
            return []
        from gitmem.note.apply import KEEP_LATER, apply
        from gitmem.note.diff import diff
        from gitmem.note.note import Note

        form = self._store.layout.form_of(path)
        sides = diff(Note(written, form), Note(current, form))
        known = f"{on_disk}\n{self._recorded(path)}"
        lost = [index for index in sides.removed if written[index].strip() not in known]
        if not lost:
            return []
        if is_prose(path, written):
            # Fences and rules are in every note, so their words do not tell that they are lost.
            marks = [index for index in sides.gone if sides.before.unit_start(index) in lost]
            change = sides.change.inverse().only([*lost, *marks])
            self.mended[path] = apply(change, sides.after, KEEP_LATER).lines
        elif write.tool == "write" and not current:
            self.mended[path] = written
        else:
            return []  # it changes whole, and has been written again
        lines = [written[index] for index in lost]
        return [LostWrite(path=path, tool=write.tool, id=write.id, time=write.time, lines=lines)]

    def _may_be_erased(self, write: FileWrite) -> bool:
        until = conversations.erased_until(self._store)
        return until is not None and (from_stamp(write.time) or 0) <= until

    def _recorded(self, path: str) -> str:
        """Every line that the file has had in any commit."""
        if path not in self._history:
            from gitmem.history.versions import Versions

            versions = Versions(self._store)
            ever: dict[str, None] = {}
            for step in reversed(versions.steps_of(path)):
                ever |= dict.fromkeys(versions.lines(step.new))
            self._history[path] = "\n".join(ever)
        return self._history[path]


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
    for path in {write.path for write in writes.lost()}:
        if not paths or is_under(path, paths):
            lines = writes.mended[path]
            if store.layout.is_private(path) and not key_of(
                "\n".join(lines).encode(errors="replace")
            ):
                lines = [key_line(key), *lines]
            change.write_lines(path, lines)
