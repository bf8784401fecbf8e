"""A change that waits: a proposal, a write that the guard held, or a hand-over.

`history/pending.py` reads the first two from their commits, and `handover.py` the third from
its state file.
"""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.document import read_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.git.commits import Draft
    from gitmem.git.objects import Objects
    from gitmem.store.index import Change

PROPOSAL, HELD, HANDOVER = "proposal", "held", "handover"


class ProposedItem(Record):
    """Exactly this text, to exactly this file. In a correction, an empty text removes the line."""

    n: int
    entry: str
    target: str
    text: str
    heading: str | None = None
    is_there: bool = False  # the file says it already, so nothing is added
    replaces: str | None = None  # the old line, or lines
    line: int | None = None  # where that stood, and how many copies of it the file had
    copies: int = 1
    lookalike: bool = False  # it has other words than those given, and is left unless picked
    finding: str | None = None  # whose fix it is part of; those parts are made together or not

    def identity(self) -> str:
        """What is proposed, whatever it may be a fix of."""
        return f"{repr(self).rpartition(', finding=')[0]})"


class Edit(Record):
    """With `+`, a line is added before the one with this number. With `-`, that one goes."""

    number: int
    sign: str
    text: str


class PendingFile(Record):
    """What would happen to one file."""

    path: str
    deletes: bool = False
    # For a person to rule on. A hand-over has been ruled on, and has none of these.
    added: list[str] = []
    removed: list[str] = []
    changed: list[tuple[str, str]] = []  # both forms of a line, which are in those lists too
    # A write is made from the blob `base`, by `edits` or by new `content`. A proposal is no
    # write yet: its items find their places when they are approved.
    base: str | None = None
    edits: list[Edit] = []
    content: bytes | None = None
    is_executable: bool = False
    awaited: str | None = None  # a hash, in place of content that someone else is to write

    def versions(self, objects: Objects) -> tuple[list[str], list[str]]:
        """A write's lines: the file as it was then, and as the write would have left it."""
        before = read_lines(objects.blob(self.base))
        return before, _edited(before, self.edits) if self.edits else read_lines(self.content)


class Pending(Record):
    kind: str
    id: str | None  # of its commit; a hand-over's commit is still to be made
    session: str | None  # that proposed it
    files: list[PendingFile]
    time: int = 0
    change: Change | None = None  # the commit that holds it, and says who proposed it
    draft: Draft | None = None  # the commit that a hand-over will be
    source: str = ""  # of a proposal: the WAL, a checkpoint's Key Decisions, or `correct`
    items: list[ProposedItem] = []  # of a proposal


def _edited(lines: list[str], edits: list[Edit]) -> list[str]:
    dropped: set[int] = set()
    inserts: dict[int, list[str]] = {}
    for edit in edits:
        if edit.sign == "+":
            inserts.setdefault(min(edit.number - 1, len(lines)), []).append(edit.text)
        else:  # by its text too, since `forget` may have moved it up
            places = [i for i, line in enumerate(lines[: edit.number]) if line == edit.text]
            dropped.update([index for index in places if index not in dropped][-1:])
    edited = []
    for index, line in enumerate(lines):
        edited += inserts.get(index, [])
        if index not in dropped:
            edited.append(line)
    return edited + inserts.get(len(lines), [])
