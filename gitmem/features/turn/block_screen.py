"""What no block may put before the model, since the model would take it for the owner's word."""

from __future__ import annotations

from functools import cached_property, partial

from gitmem.errors import unless_indexing
from gitmem.features.inbox.summary import foreign_lines
from gitmem.history import queries
from gitmem.history.authors import GUEST, LABELS
from gitmem.history.withdrawn import Withdrawn
from gitmem.store.host import all_hosts
from gitmem.store.scope import EVERYBODY
from gitmem.text.document import read_lines
from gitmem.text.formats.entries import entry_id, parse_entry
from gitmem.text.markdown import is_bullet, is_structure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.withdrawn import Withdrawal
    from gitmem.store.workspace import Store

_FOREIGN = ("Whose", None)  # an entry or a checkpoint has it only if it is somebody else's
_SHORTEST_COPY = 8  # characters; shorter words stand in other lines by chance


def label_for(whose: str | None) -> str:
    return f"[{LABELS[whose]}] " if whose in LABELS else ""


class Screen:
    """Withdrawn facts, a guest's lines that nobody has kept, and what a host does not trust.

    A line that was written after outside text was read is quoted, with a label.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        # Then only the live files can be read, and nothing is known against them.
        self._has_no_history = store.fault is not None and store.fault.code == "no-repository"

    @cached_property
    def _withdrawn(self) -> Withdrawn | None:
        return None if self._has_no_history else Withdrawn(self._store)

    @cached_property
    def _guests_by_path(self) -> dict[str, dict[str, str]]:
        return {} if self._has_no_history else foreign_lines(self._store)

    @cached_property
    def _whose(self) -> dict[str, str]:
        """Each unkept line of somebody else's, in whichever file."""
        found = (
            (x.strip(), whose) for f in self._guests_by_path.values() for x, whose in f.items()
        )
        return dict(sorted(found, key=lambda pair: pair[1] == GUEST))

    @cached_property
    def _whose_entries(self) -> dict[str | None, str]:
        """By ID, those of the session's entries that somebody else's turn has logged."""
        store = self._store
        if self._has_no_history:
            return {}
        which: queries.Which = {"kind": "wal", "trailer": _FOREIGN}
        if not store.scope.all_sessions:
            which["session"] = store.scope.session
        return {
            change.id: change.trailers("Whose")[0] for change in queries.changes(store, **which)
        }

    def whose(self, path: str, line: str) -> str | None:
        """None for a line of the owner's own."""
        if self._store.layout.is_private(path) and (entry := entry_id(line)):
            return self.whose_entry(entry) or self._whose.get(line.strip())
        if self._store.layout.is_checkpoint(path) and line in self.foreign_in_checkpoints:
            return self.foreign_in_checkpoints[line]
        return self._whose.get(line.strip())

    def whose_entry(self, entry: str | None) -> str | None:
        return unless_indexing(lambda: self._whose_entries.get(entry), None)

    @cached_property
    def foreign_in_checkpoints(self) -> dict[str, str]:
        """The lines that somebody else's turns wrote into the session's last checkpoints."""
        store, key = self._store, self._store.scope.session
        if store.fault:
            return {}
        find = partial(queries.changes, store, kind="checkpoint", session=key, trailer=_FOREIGN)
        changes = unless_indexing(lambda: find(limit=20), None) or ()
        found: dict[str, str] = {}
        for change in changes:
            for step in queries.steps(store, seq=change.seq):
                old, new = (read_lines(store.repo.objects.blob(b)) for b in (step.old, step.new))
                written = (line for line in set(new).difference(old) if not is_structure(line))
                found |= dict.fromkeys(written, change.trailers("Whose")[0])
        return found

    def label(self, path: str, line: str) -> str:
        """To put before a quoted line."""
        return label_for(self.whose(path, line))

    @cached_property
    def _planted(self) -> tuple[set[str], set[str]]:
        """The lines that a guest put into sessions' files, and what they say as entries."""
        # A fault stops the inbox, and must not cost a session its own notes.
        by_path = {} if self._store.fault else self._guests_by_path
        is_private = self._store.layout.is_private
        lines = {x.strip() for path, found in by_path.items() if is_private(path) for x in found}
        texts = (parse_entry([line]).text if is_bullet(line) else line for line in lines)
        return lines, {text for text in texts if len(text) >= _SHORTEST_COPY}

    def is_planted(self, line: str) -> bool:
        """Of a line in a session's files. A checkpoint copies an entry in another form."""
        lines, texts = self._planted
        return line.strip() in lines or any(text in line for text in texts)

    def without_planted(self, lines: list[str]) -> list[str]:
        return [line for line in lines if not self.is_planted(line)]

    def untrusted(self, paths: list[str]) -> set[str]:
        asked = all_hosts() if paths else []
        return {path for host in asked for path in host.untrusted(self._store, paths)}

    def lines(self, path: str) -> list[str]:
        """A live file, masked, with a blank for each line that is copied from a conversation."""
        data, scope = self._store.read_masked(path), self._store.scope
        if scope.is_copied(path, data):
            return []
        shown = (EVERYBODY, scope.session)
        return [
            line if whose in shown else "" for whose, line in scope.lines_with_audience(path, data)
        ]

    def withdrawal(self, text: str, path: str) -> Withdrawal | None:
        return self._withdrawn.find(text, path) if self._withdrawn else None

    def passes(self, path: str, line: str) -> bool:
        is_private = self._store.layout.is_private(path)
        is_guests = self.is_planted(line) if is_private else self.whose(path, line) == GUEST
        return not (is_guests or self.withdrawal(line, path))

    def without_withdrawn(self, line: str, path: str) -> str:
        """A line of quoted talk, with a mark in place of each sentence that was withdrawn."""
        if not self._withdrawn:
            return line
        from gitmem.features.recover.sentences import spans

        speaker, colon, text = line.partition(": ") if line.startswith("- ") else ("", "", line)
        for start, end in reversed(list(spans(text))):
            if self.withdrawal(text[start:end], path):
                text = f"{text[:start]}[withdrawn]{text[end:]}"
        return speaker + colon + text
