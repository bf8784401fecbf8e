"""The talk that its user wanted left out: by a pause, by deleting a session, or by `forget`.

`forget` keeps no trace of a text. So when it runs, the messages that hold the text are noted
by a hash of their ID and time. Where that was not done, all that was said before is suspect.
"""

from __future__ import annotations

from functools import cached_property

import xxhash

from gitmem.history import queries
from gitmem.text.formats.message import action_of
from gitmem.text.times import from_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Message

    Span = tuple[float, float]

_ERASED = "erased-talk"  # a state file: marks of messages, and the IDs of the erasures they cover
_STILL = float("inf")


def mark_of(message: Message) -> str:
    return xxhash.xxh3_64_hexdigest(f"{message.id} {message.time}".encode(errors="replace"))


def note_erased(store: Store, marks: Iterable[str], erasure: str | None) -> None:
    """`erasure` is the ID of the `forget` whose text stands in no other message. Needs the lock."""
    known = (store.state.read(_ERASED) or "").split()
    store.state.write(_ERASED, "\n".join(sorted({*known, *marks, *filter(None, [erasure])})))


class LeftOut:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._erased = frozenset((store.state.read(_ERASED) or "").split())

    @cached_property
    def _spans(self) -> dict[str | None, list[Span]]:
        by_key: dict[str | None, list[Span]] = {}
        for change in reversed(queries.changes(self._store, kind="session")):
            spans, action = by_key.setdefault(change.session, []), action_of(change.message)
            is_paused = bool(spans) and spans[-1][1] == _STILL
            end = change.time + 1  # a commit's time is cut to the second
            if action == "pause" and not is_paused:
                spans.append((change.time, _STILL))
            elif action == "resume" and is_paused:
                spans[-1] = (spans[-1][0], end)
            elif action == "delete":
                spans[:] = [(0, end), *([(end, _STILL)] if is_paused else [])]
        return by_key

    @cached_property
    def suspect_until(self) -> float | None:
        """The time of the last `forget` for which no messages were noted on this machine."""
        erasures = queries.changes(self._store, kind="forget")
        return max(
            (each.time + 1 for each in erasures if each.id not in self._erased), default=None
        )

    def spans(self, key: str | None) -> list[Span]:
        """When notes were not wanted. A conversation that names no session may be any session's."""
        if key:
            return self._spans.get(key, [])
        return [span for spans in self._spans.values() for span in spans]

    def is_erased(self, message: Message) -> bool:
        return bool(self._erased) and mark_of(message) in self._erased

    def holds(self, message: Message, spans: list[Span]) -> bool:
        if self.is_erased(message):
            return True
        moment = from_stamp(message.time) if spans else None
        return moment is not None and any(start <= moment < end for start, end in spans)

    @cached_property
    def stamp(self) -> str:
        """Differs once more has been erased."""
        return xxhash.xxh3_64_hexdigest(" ".join(sorted(self._erased)).encode())
