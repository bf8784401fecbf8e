"""Taking somebody else's words out of orders and long-term memory again, and holding them.

A file tool is refused before it writes. This is for every other way in.
"""

from __future__ import annotations

from gitmem.history import queries
from gitmem.history.authors import FOREIGN, GUEST
from gitmem.history.pending import taken_trailers
from gitmem.store.sight import is_loaded
from gitmem.text.document import Document

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.git.commits import Draft
    from gitmem.git.trees import TreeEntry
    from gitmem.history.ledger.kept import Mark
    from gitmem.history.ledger.walk import Ledger
    from gitmem.store.workspace import Store, Transaction

HELD_SOURCES = {"off": (), "guests": (GUEST,), "outside": FOREIGN, "all": FOREIGN}  # by `guard`
_OF_THE_AUTHOR = ("Speaker", "Chat", "Channel", "Turn-In", "Whose", "Read", "Transcript")


def take_back(change: Transaction, path: str, before: TreeEntry | None, edit: Draft) -> None:
    """Return a file to what it was before the edit that has just been recorded."""
    from gitmem.git.trees import EXECUTABLE

    store, live = change.store, change.read(path)
    old = store.repo.objects.blob(before and before[1])
    is_plain = old is None or live.masked == live.data
    data = old if is_plain else live.rewritten(Document(old).lines)
    change.write(path, data, executable=before is not None and before[0] == EXECUTABLE)
    _commit(change, path, edit)


def _commit(change: Transaction, path: str, by: Draft, *more: tuple[str, str | None]) -> None:
    from gitmem.git.commits import AGENT
    from gitmem.history.alarms import Alarms

    ended = Alarms(change.store).resolutions([path]) if _raised_alarm(change, path) else []
    author = [(name, value) for name, value in by.trailers if name in _OF_THE_AUTHOR]
    trailers = [*taken_trailers(path), *author, *ended, *more]
    draft = by.replace(kind="proposal", gist=f"a write to {path}", trailers=trailers, author=AGENT)
    change.commit(draft)


def _raised_alarm(change: Transaction, path: str) -> bool:
    """Whether the file's only standing alarm is that of its newest change."""
    from gitmem.history.alarms import Alarms

    newest = queries.newest(change.store, touching=path)
    return newest is not None and Alarms(change.store).standing.get(path) == [newest.id]


def foreign_among(ledger: Ledger, path: str, keys: Iterable[int]) -> list[str]:
    """An item may also hold the owner's own lines, as when they went under a guest's heading."""
    file = ledger.of(path)
    theirs = (key for key in keys if _holds(ledger, file.came.get(key, []), FOREIGN))
    return [text for text in map(file.text_of, theirs) if text]


def _holds(ledger: Ledger, marks: Iterable[Mark], sources: tuple[str, ...]) -> str | None:
    """The last of these changes that has such a source."""
    return next(
        (m[0] for m in reversed(list(marks)) if ledger.sources[m[0]].whose in sources), None
    )


def planted_in(ledger: Ledger, path: str) -> dict[int, str]:
    """The lines that somebody else wrote, moved or removed, each with the change that did it."""
    store = ledger.versions.store
    file, held = ledger.of(path), HELD_SOURCES[store.settings.guard]
    if not is_loaded(store, path) or file.is_clear:
        return {}
    from gitmem.history.ledger.steps import changes_whole

    if changes_whole(ledger.versions, path, file.ruled_blob, file.blob):
        by = _holds(ledger, [(name, 0, 0) for name in file.last], held)
        return {0: by} if by and file.blob != file.ruled_blob else {}
    now, found = file.now.tree, {}
    for key in (*file.differences(), *file.missing()):
        marks = file.came.get(key, []) if key in now else file.went.get(key, [])[-1:]
        if by := _holds(ledger, marks, held):
            found[key] = by
    return found


def take_out(store: Store, path: str) -> bool:
    """For what came by a copy, a restore, a rollback or a sync. False if there was nothing."""
    from gitmem.git.commits import Draft
    from gitmem.history.ledger import kept, rulings
    from gitmem.history.ledger.steps import changes_whole
    from gitmem.history.ledger.walk import Ledger
    from gitmem.history.versions import Versions
    from gitmem.text.formats.message import parse_message

    with store.transaction() as change:
        change.record_edits([path])
        ledger = Ledger(versions := Versions(store))
        if not (planted := planted_in(ledger, path)):
            return False
        file, live = ledger.of(path), change.read(path)
        ruled, names = versions.data(file.ruled_blob), kept.WHOLE_FILE
        if changes_whole(versions, path, file.ruled_blob, file.blob):
            change.write(path, ruled, executable=file.is_executable)
        else:
            lost = planted.keys() & file.missing().keys()
            names = rulings.names_of(file, planted.keys() - lost, lost, "")
            applied = rulings.undo(file, planted.keys() - lost, lost)
            # A heading cannot stay for the lines under it, since it may be an order itself.
            staying = applied.needed & planted.keys() & file.now.tree.keys()
            rows = zip(applied.lines, applied.keys, strict=True)
            lines = [line for line, key in rows if key not in staying]
            is_empty = ruled is None and not any(map(str.strip, lines))
            change.write(path, None if is_empty else live.rewritten(lines))
        writer = max((ledger.sources[name] for name in planted.values()), key=lambda s: s.seq)
        made = queries.change(store, writer.seq)
        trailers = [*parse_message(made.message)[1], ("Whose", writer.whose)]
        by = Draft(
            kind="edit", gist="", session=made.session, trailers=list(dict(trailers).items())
        )
        if is_changed := bool(change.writes):
            _commit(change, path, by, (kept.UNDONE, f"{names} {path}"))
    return is_changed
