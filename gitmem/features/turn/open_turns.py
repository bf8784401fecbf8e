"""The turns that have begun and not ended, to which a write by no file tool is put down."""

from __future__ import annotations

import time

import xxhash

from gitmem.history.authors import Chat
from gitmem.record import Record
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_PREFIX = "turn-"
_LONGEST_SECONDS = 3600  # an interrupted turn never reports its end


class Turn(Record):
    session: str | None
    transcript: str | None
    origin: str | None
    chat: Chat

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


def begin(store: Store, turn: Turn) -> None:
    store.cache.save(turn.name, _PREFIX, turn.as_dict())


def end(store: Store, turn: Turn) -> None:
    disk.remove(f"{store.cache.folder}/{turn.name}")


def running(store: Store, own: Turn | None = None) -> list[Turn]:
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
