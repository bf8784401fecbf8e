"""What a ledger needs to know of a change."""

from __future__ import annotations

import time

from gitmem.history.authors import FOREIGN, GIT, OWNER, UNKNOWN, Author, author_of
from gitmem.history.ledger.kept import UNDONE
from gitmem.history.queries import LIVE
from gitmem.record import Record
from gitmem.store.settings import CONFIG_PATH
from gitmem.text.formats.message import KINDS, OUTSIDE_KINDS, UNDO_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Change
    from gitmem.store.workspace import Store

LIVE_ID = ""  # stands for the change that the unrecorded edits will be

# Entries and checkpoints are nearly all of history, and touch only their session's files.
BEARING_KINDS = (*(kind for kind in KINDS if kind not in ("wal", "checkpoint")), "unknown")


def is_listed(store: Store, path: str) -> bool:
    """Whether changes to this file wait for a ruling."""
    return not (path == CONFIG_PATH or store.layout.is_private(path) or store.scope.is_copied(path))


class Source(Record):
    id: str
    kind: str
    seq: int
    time: int = 0
    session: str | None = None
    turn: str | None = None  # the agent's turn in which it was made, where a hook has said so
    who: str = ""
    whose: str = OWNER
    is_git: bool = False  # the project's own git wrote it
    is_ruling: bool = False  # a person made or approved it, so its lines need no other ruling
    is_correction: bool = False
    returns_lines: bool = False  # what it writes stood there before, and is its first writer's
    is_take_out: bool = False  # the guard took a write out of its file

    @property
    def is_foreign(self) -> bool:
        return self.whose in FOREIGN


def source_of(change: Change | None) -> Source:
    """None stands for the edits that are not recorded yet."""
    if change is None:
        return Source(id=LIVE_ID, kind="edit", seq=LIVE, time=int(time.time()))
    author = author_of(change)
    if change.kind in UNDO_KINDS:
        author = author.replace(words=f"by a {change.kind}")
    if is_take_out := change.kind == "proposal":  # no other proposal changes a file
        author = Author(words="by the guard")
    is_ruling = _is_a_persons(change)
    return Source(
        id=change.id or change.commit,
        kind=change.kind,
        seq=change.seq,
        time=change.time,
        session=change.session,
        turn=next(iter(change.trailers("Turn")), None),
        who="" if author == UNKNOWN else author.words,
        whose=author.whose,
        is_git=author.whose == GIT,
        is_ruling=is_ruling,
        # An approved entry that replaces a line is a whole new one.
        is_correction=bool(change.trailers("Corrects") and not change.trailers("Source-Entry")),
        returns_lines=is_take_out
        or (change.kind in UNDO_KINDS and not (is_ruling and _approves_lost(change))),
        is_take_out=is_take_out,
    )


def _is_a_persons(change: Change) -> bool:
    """Whether a person made the change or approved it, or it is where a history starts."""
    if change.kind in ("import", "forget") or change.trailers("Gitmem-Format"):
        return True
    is_own_doing = change.kind not in (*OUTSIDE_KINDS, "merge", "unknown")
    return is_own_doing and bool(change.approver or change.origin == "human-directed")


def _approves_lost(change: Change) -> bool:
    """In format 1, a person's repair without an `Undone` trailer rules on what it brings back."""
    is_repair = change.kind == "restore" or bool(change.trailers("Resolves"))
    return is_repair and not change.trailers(UNDONE)
