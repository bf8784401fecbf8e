"""One file's ledger: the present note, the note that was ruled on, and the lines that went.

A line keeps one key through all its versions. So a ruling changes nothing but its own lines, and
no line is matched anew because another was kept or undone.
"""

from __future__ import annotations

import marshal
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem.note.change import Change, Node, Version, unchanged, version_of
from gitmem.note.forms import ENTRIES, RECORDS
from gitmem.note.note import Note

if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.history.ledger.kept import Mark
    from gitmem.note.change import Position, Tree

    Notes = Callable[[str | None, str], Note]  # from a blob and a form


class Loss(NamedTuple):
    """How a line went in an edit from outside."""

    change: str
    seq: int
    counts: bool  # it said something that nothing says now; else it only goes with such a line
    is_content: bool
    is_dropped: bool  # nobody had kept it, but it had outlasted the turn that wrote it


class FileLedger:
    """While lines are only appended, a line's key is its index, and nothing is parsed or stored."""

    def __init__(self, notes: Notes, form: str, blob: str | None, has_rulings: bool = True) -> None:
        self._notes, self.form, self.has_rulings = notes, form, has_rulings
        self.blob = self.ruled_blob = blob  # the second is the last version ruled on whole
        self.is_executable = False
        self.last: list[str] = []  # the last guest's change to it, and the last of all
        self.is_forked = False  # between two machines' changes and their merge
        self.unruled: dict[int, list[Mark]] = {}  # by fingerprint: gone while they waited
        self.taken_out: set[int] = set()  # those among them that a person took out
        # By a hash, for lines that the project's git has taken away: the marks of those that
        # waited, and no marks for those that did not.
        self.away: dict[int, list[Mark]] = {}
        # For a few versions that git has replaced: who had removed the lines that it brought back.
        self.removers: dict[str, dict[int, tuple[list[Mark], tuple[Any, ...]]]] = {}
        self.kept_in: dict[int, int] = {}  # by fingerprint: the number of the ruling that kept it
        self.start_afresh()

    def start_afresh(self) -> None:
        """All that the file holds is ruled on, and nothing is lost."""
        self.ruled_blob = self.blob
        self._now: Version | None = None
        self._ruled: Tree | None = None
        self._labels: tuple[list[int], list[Position]] | None = None
        self.steps = self.unused_key = 0
        self.came: dict[int, list[Mark]] = {}  # who wrote or moved each line that waits
        self.went: dict[int, list[Mark]] = {}  # and who took away its earlier form
        self.gone: Tree = {}  # lines that went, as they last stood, while something needs them
        self.losses: dict[int, Loss] = {}
        self.slides: dict[int, list[tuple[int, Node]]] = {}  # each cause, and the line before it
        self.parted: Tree = {}  # each line as it stood before it last got another neighbour
        self.spacings: dict[int, int] = {}
        self.replaced: dict[int, int] = {}  # a look-alike, and the line whose place it took
        self.stubs: set[int] = set()  # those among them that are only its start
        self.corrected: dict[int, str] = {}  # the form that a person's correction gave a line
        self.condemned: set[int] = set()  # undone, but other lines hung on them
        # Lost parents that are back as ruled on, for other lines: the loss, and the last node.
        self.last_forms: dict[int, tuple[str, tuple[Any, ...]]] = {}
        self.doubles: set[int] = set()  # they repeated another line when they were written
        # After the last loss: the older lines that said something, their letters, and the new ones.
        self.remaining = (0, 0, 0)

    def note_of(self, blob: str | None) -> Note:
        return self._notes(blob, self.form)

    def text_of(self, key: int) -> str | None:
        """The line as it stands now."""
        if self.is_only_appended:
            return self.note_of(self.blob).lines[key]
        return self.now.tree[key].text if key in self.now.tree else None

    def next_note(self, blob: str | None) -> Note:
        """The first `§` line shows that the file is one of entries, also where it has only one."""
        for note in (self.note_of(self.blob), self.note_of(blob)):
            if note.form == ENTRIES != self.form:
                self.form = note.form
                if self.is_only_appended:
                    self._now = self._ruled = None
        return self.note_of(blob)

    @property
    def is_only_appended(self) -> bool:
        return self._labels is None

    @property
    def is_clear(self) -> bool:
        return self.is_only_appended and self.blob == self.ruled_blob

    @property
    def now(self) -> Version:
        if self._now is None:
            note = self.note_of(self.blob)
            self._now = version_of(note, *self._labels) if self._labels else unchanged(note)
        return self._now

    @property
    def ruled(self) -> Tree:
        """A line that was kept may hang on one that was not."""
        if self._ruled is None:
            is_same = self.blob == self.ruled_blob and self.is_only_appended
            self._ruled = (self.now if is_same else unchanged(self.note_of(self.ruled_blob))).tree
        return self._ruled

    def append_up_to(self, blob: str | None) -> None:
        if self.form != RECORDS:
            self.next_note(blob)
        self.blob, self._now = blob, None

    def move_to(self, blob: str | None, now: Version, ruled: Tree) -> None:
        tree = now.tree
        positions = [tree[key].position if key in tree else () for key in now.keys]
        self.blob, self._now, self._ruled = blob, now, ruled
        self._labels = list(now.keys), positions
        self.unused_key = max(self.unused_key, 1 + max(now.keys, default=0))

    def rule(self, ruled: Tree) -> None:
        self.move_to(self.blob, self.now, ruled)

    def waiting(self) -> Change:
        """From what was ruled on to the present."""
        ruled = self.ruled
        slides = {
            key: slid[-1][0]
            for key, slid in self.slides.items()
            if key in ruled and slid[0][1].place == ruled[key].place
        }
        return Change(Version(ruled), self.now, slides, self.spacings, [self.gone])

    def differences(self) -> list[int]:
        """The lines that wait. One that another line only shifted waits with that line."""
        if self.is_clear:
            return []
        waiting = self.waiting()
        keys, ruled, now = waiting.differing(), self.ruled, self.now.tree
        differing = set(keys)
        return [
            key
            for key in keys
            if waiting.slides.get(key) not in differing
            or key not in now
            or not now[key].says_the_same(ruled[key])
        ]

    def missing(self) -> dict[int, Loss]:
        """On another machine's branch, a lost line may still be there."""
        now = self.now.tree if self.losses else {}
        return {key: loss for key, loss in self.losses.items() if key not in now}

    def changes_named(self) -> set[str]:
        marks = [*self.came.values(), *self.went.values(), *self.unruled.values()]
        marks += self.away.values()
        marks += (went for lines in self.removers.values() for went, _ in lines.values())
        return {mark[0] for some in marks for mark in some} | {*self.last}

    def copy(self) -> FileLedger:
        return FileLedger.unpacked(self._notes, self.packed())

    # As the cache holds it

    def packed(self) -> bytes:
        fields = {name: value for name, value in vars(self).items() if name not in _UNSAVED}
        fields["_ruled"] = None if self.is_only_appended else _plain(self.ruled)
        fields |= {name: _plain(fields[name]) for name in _TABLES}
        fields["slides"] = {k: [(c, tuple(n)) for c, n in v] for k, v in self.slides.items()}
        return marshal.dumps({k: v for k, v in fields.items() if _BLANK[k] != v})

    @classmethod
    def unpacked(cls, notes: Notes, data: bytes) -> FileLedger:
        ledger = cls(notes, "", None)
        fields = vars(ledger)
        fields.update(marshal.loads(data))
        if fields["_ruled"] is not None:
            ledger._ruled = _typed(Node, fields["_ruled"])
        fields.update({name: _typed(kind, fields[name]) for name, kind in _TABLES.items()})
        ledger.slides = {k: [(c, Node(*n)) for c, n in v] for k, v in fields["slides"].items()}
        return ledger


_BLANK = vars(FileLedger(lambda _, form: Note([], form), "", None))  # as most fields of most files
_UNSAVED = ("_notes", "_now")
_TABLES = {"gone": Node, "parted": Node, "losses": Loss}


def _plain(rows: dict[int, Any]) -> dict[int, tuple[Any, ...]]:
    return dict(zip(rows, map(tuple, rows.values()), strict=True))


def _typed(kind: Any, rows: dict[int, tuple[Any, ...]]) -> dict[int, Any]:
    return dict(zip(rows, map(kind._make, rows.values()), strict=True))
