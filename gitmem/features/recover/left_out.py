"""The talk that its user wanted left out: by a pause, by deleting a session, or by `forget`."""

from __future__ import annotations

from functools import cached_property

from gitmem.history import queries
from gitmem.history.erased_talk import ErasedTalk
from gitmem.text.formats.message import action_of
from gitmem.text.times import from_stamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Message

    Span = tuple[float, float]

_STILL = float("inf")


class LeftOut:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.erased = ErasedTalk(store)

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

    def spans(self, key: str | None) -> list[Span]:
        """When notes were not wanted. A conversation that names no session may be any session's."""
        if key:
            return self._spans.get(key, [])
        return [span for spans in self._spans.values() for span in spans]


def is_within(message: Message, spans: list[Span]) -> bool:
    moment = from_stamp(message.time) if spans else None
    return moment is not None and any(start <= moment < end for start, end in spans)
