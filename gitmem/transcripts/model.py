"""What every transcript reader gives its callers."""

from __future__ import annotations

import os

from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator

MAX_WARNINGS = 20


class Cursor(Record):
    """A place in a transcript. Only `event_id` survives rewinds, renumbering and imports."""

    session_id: str
    generation: str | None = None
    seq: int | None = None
    event_id: str


class Message(Record):
    """What a user or the assistant said, without envelope, thinking or tool noise."""

    role: str
    text: str
    id: str
    time: str | None


class FileChange(Record):
    """What a tool call does to one file: it gives the whole content, edits it, or deletes it."""

    path: str
    content: str | None = None
    edits: list[tuple[str, str]] = []  # the old text and the new; no old text adds at the end
    deletes: bool = False
    everywhere: list[int] = []  # the edits that replace every copy of their old text
    is_patch: bool = False  # each edit is whole lines, and is looked for after the one before
    moved_from: str | None = None  # the edits start from that file

    def from_folder(self, folder: str) -> FileChange:
        """With its paths absolute."""
        paths = (self.path, self.moved_from)
        path, source = (p and os.path.join(folder, os.path.expanduser(p)) for p in paths)
        return self.replace(path=path, moved_from=source)


class FileWrite(Record):
    """A `write` or `edit` call that did not fail: the whole content, or each new text."""

    tool: str
    path: str
    texts: list[str]
    replaced: list[str] = []  # of an edit: the old text that each new one stands for
    id: str
    time: str | None


class Found(Record):
    """One conversation in a store. `key` is None when nothing says whose it is."""

    key: str | None
    agent: str
    state: str
    source: str
    updated: str | None
    resume: str | None


class Transcript:
    """One conversation. The base class itself stands for one that could not be read."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.warnings: list[str] = []
        self.stopped = "start"
        self.is_rewound = False  # the last walk found its cursor on an abandoned branch
        self.endings = 0  # how many ends of a conversation the walk has gone back over so far
        # Not a method: readers keep it, and a cycle would delay closing their files.
        self.warn = _warner(self.warnings)

    def tip(self) -> Cursor | None:
        """The live branch's newest event, or None when there is none to be read."""
        return None

    def outside_text_since(self, moment: float) -> str | None:
        """What tools have read from outside since then, and since the user's last message."""
        return None

    def events(
        self, after: Cursor | None = None, *, across_resets: bool = False
    ) -> Generator[Message | FileWrite, None, None]:
        """The live branch, newest first and lazily, back to just after `after`.

        Once it is exhausted, `stopped` is "cursor", "reset" (a manual reset with more behind
        it) or "start". "start" in spite of a cursor means that the cursor's event is gone.
        """
        yield from ()


def _warner(warnings: list[str]) -> Callable[[str], None]:
    def warn(sentence: str) -> None:
        """Note a problem once. The sentence must never quote a message."""
        if sentence not in warnings and len(warnings) <= MAX_WARNINGS:
            full = len(warnings) == MAX_WARNINGS
            warnings.append("There are more problems than are listed here." if full else sentence)

    return warn
