"""Recording what the agent wrote, in the name of the turn that wrote it."""

from __future__ import annotations

import os

import xxhash

from gitmem.features.turn import open_turns
from gitmem.history.authors import FLUSH, GUEST_OVERLAP, OVERLAP, SHELL, UNBOUNDED
from gitmem.store.worktree import Untracked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gitmem.features.turn.open_turns import Turn
    from gitmem.git.commits import Draft
    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store

_LAST_LOOK = "last-look"


def record_tool_write(store: Store, turn: Turn, paths: list[str]) -> str | None:
    """The host's file tool has just written these. Returns the commit, if one was made."""
    with store.transaction() as change:
        means = ("Written-By", FLUSH if turn.chat.is_flush else None)
        draft = _draft(store, turn, ("Host", turn.chat.host), means)
        return change.record_edits(_recordable(change, paths), draft).commit


def record_other_writes(
    store: Store, own: Turn | None, paths: list[str] | None = None, *, is_cut_off: bool = False
) -> str | None:
    """Record what no file tool reported: in these files, or else in all.

    Every turn's start and end comes here, so what is unrecorded was written while the turns
    ran that are open now. With none open it is nobody's. `is_cut_off` says that the caller's
    `own` turn, if it is still open, never reported its end.
    """
    look = _look(store) if paths is None else None
    if look and store.cache.load(_LAST_LOOK, vars(store.settings)) == look:
        return None
    from gitmem.store.scan import scan, unrecorded

    with store.transaction() as change:
        paths = list(unrecorded(store, scan(store))) if paths is None else paths
        edited = [path for path in _recordable(change, paths) if _differs(change, path)]
        made = edited and change.record_edits(edited, _presumed(store, own, is_cut_off)).commit
    if look:
        store.cache.save(_LAST_LOOK, vars(store.settings), look)
    return made or None


def _differs(change: Transaction, path: str) -> bool:
    from gitmem.git.objects import blob_id

    recorded = change.store.repo.recorded(path)
    return blob_id(change.read(path).masked) != (recorded and recorded[1])


def _recordable(change: Transaction, paths: Iterable[str]) -> list[str]:
    from gitmem.store import handover

    waiting = handover.waiting_for(change.store)  # part of a change that has yet to arrive whole
    readable = []
    for path in dict.fromkeys(paths):
        try:
            change.read(path)
        except Untracked:
            continue  # `status` lists it as skipped
        if path not in waiting:
            readable.append(path)
    return readable


def _presumed(store: Store, own: Turn | None, is_cut_off: bool) -> Draft | None:
    turns = open_turns.running(store, None if is_cut_off else own)
    if not turns:
        return None
    # The turn that reports is the likeliest; at a turn's start, the newest of the others.
    is_reporting = own is not None and not is_cut_off
    turn = next((t for t in turns if is_reporting and own and t.name == own.name), turns[-1])
    others = [t for t in turns if (t.session, t.transcript) != (turn.session, turn.transcript)]
    if not all(other.chat.is_owners for other in others):
        doubt = GUEST_OVERLAP
    elif others:
        doubt = OVERLAP
    elif is_cut_off and own and own.name == turn.name:
        doubt = UNBOUNDED
    else:
        doubt = None
    # No `Host`: that trailer says that the host's own tool wrote the file.
    return _draft(store, turn, ("Written-By", SHELL), ("Inferred", doubt))


def _draft(store: Store, turn: Turn, *trailers: tuple[str, str | None]) -> Draft:
    from gitmem.history import conversations

    theirs = store.acting_as(
        session=turn.session, transcript=turn.transcript, origin=turn.origin, person=None
    )
    transcript = conversations.transcript_if_any(theirs, turn.session) if turn.session else None
    place = conversations.trailer_for(conversations.tip_of(transcript))
    return theirs.draft("edit", "", *trailers, *turn.chat.trailers(), place)


def _look(store: Store) -> int:
    """A digest of what `stat` says of the notes. Most turns write none, and stop here."""
    digest = xxhash.xxh3_128()
    for entry in _files(store, ""):
        try:
            status = entry.stat(follow_symlinks=False)
        except OSError:
            continue
        digest.update(
            b"%b %d %d %d\n"
            % (os.fsencode(entry.path), status.st_size, status.st_ctime_ns, status.st_ino)
        )
    return digest.intdigest()


def _files(store: Store, folder: str) -> Iterator[os.DirEntry[str]]:
    layout = store.layout
    try:
        with os.scandir(f"{store.root}/{folder}") as listing:
            entries = list(listing)
    except OSError:
        return
    is_all_covered = bool(folder) and layout.covers(folder)
    for entry in entries:
        path = folder + entry.name
        if not entry.is_dir(follow_symlinks=False):
            if is_all_covered or layout.covers(path):
                yield entry
        elif (is_all_covered or layout.leads_to_covered(f"{path}/")) and not layout.why_skipped(
            path
        ):
            yield from _files(store, f"{path}/")
