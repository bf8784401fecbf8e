"""What was undone, rolled back or corrected, so that it is known if it is said again.

It is read from the files' own versions, so whatever `forget` erases is gone from here too.
"""

from __future__ import annotations

from gitmem.history import queries
from gitmem.history.cached import HistoryCache
from gitmem.record import Record
from gitmem.text.formats.keys import key_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from gitmem.history.versions import Versions
    from gitmem.store.index import Change
    from gitmem.store.workspace import Store

REINSTATES = "Reinstates"
FIXED = "Fixed"  # by `review`
REPLACED_NOTES = "replaced-in-"  # starts the name of its archives of values that were wrong
_CACHE = "withdrawn-4"


class Withdrawal(Record):
    text: str
    path: str
    name: str  # the change's ID and the line's number in it, for a `Reinstates` trailer
    change_id: str
    tag: str
    seq: int
    time: int
    is_correction: bool
    by_person: bool
    words: list[str]
    vital: list[str]  # without any one of these, a line says something else


class Withdrawn:
    """False when nothing is withdrawn. `stamp` changes whenever the answers may."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._all = _standing(store)
        self._by_word: dict[str, list[Withdrawal]] = {}
        self.stamp = [withdrawal.name for withdrawal in self._all]
        if not self._all:
            return
        from gitmem.text.gist import heavier_half

        for withdrawal in self._all:
            for word in withdrawal.vital[:1] or heavier_half(withdrawal.words):
                self._by_word.setdefault(word, []).append(withdrawal)

    def __bool__(self) -> bool:
        return bool(self._all)

    def __iter__(self) -> Iterator[Withdrawal]:
        return iter(self._all)

    def find(self, line: str, path: str | None = None) -> Withdrawal | None:
        """The newest withdrawal that the line repeats, in the same words or in others.

        What was taken out of a session's notes counts only in that session's files, so give
        the `path` of such a file.
        """
        if not self._all:
            return None
        said = _words(line)
        is_private = self._store.layout.is_private
        own_name = path.rpartition("/")[2] if path and is_private(path) else None
        found = [
            withdrawal
            for word in said
            for withdrawal in self._by_word.get(word, ())
            if _repeats(said, withdrawal)
            and (not is_private(withdrawal.path) or withdrawal.path.rpartition("/")[2] == own_name)
        ]
        return max(found, key=lambda withdrawal: withdrawal.seq, default=None)


def _words(line: str) -> set[str]:
    from gitmem.text.gist import said_by

    return said_by(line)


def _repeats(said: set[str], withdrawal: Withdrawal) -> bool:
    from gitmem.text.gist import SHARE_SAID_AGAIN, says_again

    # A correction says which words were wrong, so less of the rest is needed.
    needed = 0.5 if withdrawal.is_correction and withdrawal.vital else SHARE_SAID_AGAIN
    return said.issuperset(withdrawal.vital) and says_again(said, set(withdrawal.words), needed)


def _standing(store: Store) -> list[Withdrawal]:
    def step(saved: list[dict[str, Any]], changes: list[Change]) -> list[dict[str, Any]]:
        from gitmem.history.versions import Versions

        versions = Versions(store)
        standing = [Withdrawal(**fields) for fields in saved]
        for change in changes:
            standing = _after(versions, change, standing)
        return [vars(withdrawal) for withdrawal in standing]

    empty: list[dict[str, Any]] = []
    saved = HistoryCache(store, _CACHE).fold(empty, step, kind=("rollback", "distill", "review"))
    return [Withdrawal(**fields) for fields in saved]


def _after(versions: Versions, change: Change, standing: list[Withdrawal]) -> list[Withdrawal]:
    """A line stops being withdrawn when it is approved, kept, or put back by an undo."""
    layout = versions.store.layout
    takes = change.kind == "rollback" or bool(change.trailers("Corrects"))
    if not (takes or standing):
        return standing
    reinstated = change.trailers(REINSTATES)
    standing = [old for old in standing if old.name not in reinstated]
    taken: list[tuple[str | None, Withdrawal]] = []
    written: set[tuple[str | None, frozenset[str]]] = set()  # each with its file's session
    replaced: set[frozenset[str]] = set()
    for step in queries.own_steps(versions.store, change.seq):
        is_private = layout.is_private(step.path)
        before = set(versions.lines(step.old))
        back = {frozenset(_words(line)) for line in versions.lines(step.new) if line not in before}
        replaced.update(back if step.path.rpartition("/")[2].startswith(REPLACED_NOTES) else ())
        # An entry that is back in its session's notes is not thereby a shared fact again.
        session = key_in(versions.lines(step.new)) if is_private else None
        written.update((session, words) for words in (back if session or not is_private else ()))
        standing = [
            old
            for old in standing
            if frozenset(old.words) not in back or (is_private and old.path != step.path)
        ]
        if takes and not layout.is_checkpoint(step.path):
            session = key_in(versions.lines(step.old)) if is_private else None
            gone = _taken(versions, change, step.path, step.old, step.new)
            taken += [(session, withdrawal) for withdrawal in gone]
    # A line that the same readers now find in another file has only moved.
    withdrawn = [
        new
        for session, new in taken
        if written.isdisjoint((readers, frozenset(new.words)) for readers in (None, session))
    ]
    if change.trailers(FIXED):  # of what a fix takes out, only the older of two values was wrong
        withdrawn = [new for _, new in taken if frozenset(new.words) in replaced]
    return standing + [
        new.replace(name=f"{new.change_id} {n}") for n, new in enumerate(withdrawn, 1)
    ]


def _taken(
    versions: Versions, change: Change, path: str, old: str | None, new: str | None
) -> Iterator[Withdrawal]:
    from gitmem.note.forms import is_prose
    from gitmem.text.markdown import is_structure
    from gitmem.text.phrases import ERASED

    if not is_prose(path, versions.lines(old)):
        return
    sides = versions.diff(path, old, new)
    still_there = {line.strip() for line in sides.new}
    gone = {
        index: _words(line)
        for index in sides.deleted
        if not (is_structure(line := sides.old[index]) or line.strip() in still_there)
    }
    # A stem starts as its word does, so most lines of a long note need not be taken apart.
    starts = {word[:3] for words in gone.values() for word in words}
    staying = [_words(x) for x in still_there if any(map(x.casefold().__contains__, starts))]
    for index, words in gone.items():
        line = sides.old[index]
        if len(words) < 2 or ERASED in line:
            continue
        vital = {word for word in words if any(map(str.isdigit, word))}
        if index in sides.reworded:
            right = _words(sides.new[sides.reworded[index]])
            if words <= right:  # the line lost nothing that was wrong
                continue
            vital = words - right
        withdrawal = Withdrawal(
            text=line.rstrip(),
            path=path,
            name="",
            change_id=change.id or change.commit,
            tag=change.name,
            seq=change.seq,
            time=change.time,
            is_correction=change.kind == "distill",
            by_person=change.origin == "human-directed",
            words=sorted(words),
            vital=sorted(vital),
        )
        # What the person left standing is right, however like this line it is.
        for said in staying:
            if not said.isdisjoint(words) and _repeats(said, withdrawal):
                if words <= said:
                    break
                withdrawal.vital = sorted({*withdrawal.vital, *(words - said)})
        else:
            yield withdrawal
