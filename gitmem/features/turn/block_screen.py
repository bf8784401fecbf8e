"""What no block may put before the model, since the model would take it for the owner's word."""

from __future__ import annotations

from functools import cached_property

from gitmem.features.inbox.news import guests_lines
from gitmem.history.withdrawn import Withdrawn
from gitmem.store.host import all_hosts
from gitmem.store.scope import EVERYBODY
from gitmem.text.formats.entries import parse_entry
from gitmem.text.markdown import is_bullet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.withdrawn import Withdrawal
    from gitmem.store.workspace import Store

_SHORTEST_COPY = 8  # characters; shorter words stand in other lines by chance


class Screen:
    """Withdrawn facts, a guest's lines that nobody has kept, and what a host does not trust."""

    def __init__(self, store: Store) -> None:
        self._store = store
        # Then only the live files can be read, and nothing is known against them.
        self._has_no_history = store.fault is not None and store.fault.code == "no-repository"

    @cached_property
    def _withdrawn(self) -> Withdrawn | None:
        return None if self._has_no_history else Withdrawn(self._store)

    @cached_property
    def _guests_by_path(self) -> dict[str, set[str]]:
        return {} if self._has_no_history else guests_lines(self._store)

    @cached_property
    def _guests(self) -> set[str]:
        """In whichever file: a line stays a guest's when it is moved or copied."""
        return {line.strip() for lines in self._guests_by_path.values() for line in lines}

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
        is_guests = self.is_planted(line) if is_private else line.strip() in self._guests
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
