"""Recording what the agent wrote, in the name of the turn that wrote it.

A write by no file tool is put down to the turns that have begun and not ended.
"""

from __future__ import annotations

import os
import time

import xxhash

from gitmem.history.authors import FLUSH, GUEST_OVERLAP, OVERLAP, SHELL, TIMING, Chat
from gitmem.record import Record
from gitmem.store.scan import edited_paths
from gitmem.store.worktree import Untracked
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.git.commits import Draft
    from gitmem.store.workspace import Store, Transaction

_PREFIX = "turn-"
_LONGEST_SECONDS = 3600  # an interrupted turn never reports its end


class Turn(Record):
    session: str | None
    transcript: str | None
    origin: str | None
    chat: Chat
    id: str | None = None  # given when it begins

    @property
    def name(self) -> str:
        """Two conversations of one project share a session, but not a transcript."""
        which = repr((self.session, self.transcript))
        return _PREFIX + xxhash.xxh3_64_hexdigest(which.encode())


def callers_turn(store: Store, chat: Chat) -> Turn:
    caller = store.caller
    return Turn(
        session=store.scope.session, transcript=caller.transcript, origin=caller.origin, chat=chat
    )


def begin_turn(store: Store, turn: Turn) -> None:
    store.cache.save(turn.name, _PREFIX, turn.replace(id=os.urandom(4).hex()).as_dict())


def end_turn(store: Store, turn: Turn) -> None:
    disk.remove(f"{store.cache.folder}/{turn.name}")


def _open_turns(store: Store, own: Turn | None = None) -> list[Turn]:
    """Oldest first. The caller's `own` turn counts however long it has taken."""
    found = []
    for name in disk.names_in(store.cache.folder):
        if name.startswith(_PREFIX) and "." not in name:
            began = disk.changed_at(path := f"{store.cache.folder}/{name}")
            if time.time() - began > _LONGEST_SECONDS and not (own and own.name == name):
                disk.remove(path)
            elif saved := store.cache.load(name, _PREFIX):
                found.append((began, Turn(**saved | {"chat": Chat(**saved["chat"])})))
    return [turn for _, turn in sorted(found, key=lambda pair: pair[0])]


def record_tool_write(store: Store, turn: Turn, paths: list[str]) -> str | None:
    """The host's file tool has just written these. Returns the commit, if one was made."""
    with store.transaction() as change:
        means = ("Written-By", FLUSH if turn.chat.is_flush else None)
        doubt = ("Inferred", TIMING if turn.chat.is_guessed else None)
        draft = _draft(store, turn, ("Host", turn.chat.host), means, doubt)
        return change.record_edits(_recordable(change, paths), draft).commit


def record_other_writes(
    store: Store, own: Turn | None = None, paths: list[str] | None = None
) -> None:
    """Record what no file tool reported: in these files, or else in all.

    Every turn's start and end comes here, so what is unrecorded was written while the turns
    ran that are open now. With none open it is nobody's. `own` is the caller's running turn.
    """
    if paths := paths or edited_paths(store):
        _record(store, own, paths, includes_nobodys=True)


def record_known_writes(store: Store) -> None:
    """Before a snapshot, which names no author: record what a turn or the host's dreaming wrote."""
    if paths := edited_paths(store):
        _record(store, None, paths, includes_nobodys=False)


def _record(store: Store, own: Turn | None, paths: list[str], *, includes_nobodys: bool) -> None:
    from gitmem.git.commits import Draft

    with store.transaction() as change:
        edited = [path for path in _recordable(change, paths) if _differs(change, path)]
        if not edited:
            return
        turns = _open_turns(store, own)
        # A guest's shell could write what dreaming writes, and would then go unreported.
        if all(turn.chat.is_owners for turn in turns):
            dreamt = [path for path in edited if _is_dreamt(change, path)]
            change.record_edits(dreamt, Draft(kind="edit", gist="", origin="dreaming"))
        if turns or includes_nobodys:
            change.record_edits(edited, _presumed(store, own, turns))


def _differs(change: Transaction, path: str) -> bool:
    from gitmem.git.objects import blob_id

    recorded = change.store.repo.recorded(path)
    return blob_id(change.read(path).masked) != (recorded and recorded[1])


def _is_dreamt(change: Transaction, path: str) -> bool:
    from gitmem.store.host import all_hosts

    recorded = change.store.repo.recorded(path)
    old = change.store.repo.objects.read(recorded[1]) if recorded else b""
    return any(host.is_dreamt(path, old, change.read(path).masked or b"") for host in all_hosts())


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


def _presumed(store: Store, own: Turn | None, turns: list[Turn]) -> Draft | None:
    if not turns:
        return None
    # The turn that reports is the likeliest, and knows best who speaks in it by now.
    turn = own if own and any(own.name == other.name for other in turns) else turns[-1]
    others = [other for other in turns if other.name != turn.name]
    if not all(other.chat.is_owners for other in others):
        doubt = GUEST_OVERLAP
    elif others:
        doubt = OVERLAP
    elif turn is not own or turns[0].chat.is_guessed:
        doubt = TIMING  # it may have been interrupted, and then the edit is somebody else's
    else:
        doubt = None
    # No `Host`: that trailer says that the host's own tool wrote the file.
    return _draft(store, turn, ("Written-By", SHELL), ("Inferred", doubt))


def _draft(store: Store, turn: Turn, *trailers: tuple[str, str | None]) -> Draft:
    from gitmem.history import conversations, project_conversations

    theirs = store.acting_as(
        session=turn.session, transcript=turn.transcript, origin=turn.origin, person=None
    )
    transcript = conversations.transcript_if_any(theirs, turn.session) if turn.session else None
    place = conversations.trailer_for(conversations.tip_of(transcript))
    number = turn.id or (store.cache.load(turn.name, _PREFIX) or {}).get("id") or 0
    which = ("Turn", f"{project_conversations.id_of(turn.transcript)} {number}")
    return theirs.draft("edit", "", *trailers, *turn.chat.trailers(), which, place)
