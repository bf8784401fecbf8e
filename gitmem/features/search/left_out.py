"""The talk that its user wanted left out: by a pause, by deleting a session, or by `forget`."""

from __future__ import annotations

from math import inf

from gitmem.history import conversations, queries
from gitmem.text.formats.message import action_of
from gitmem.text.times import from_stamp, local_day

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Message

    Span = tuple[float, float]


class LeftOut:
    def __init__(self, store: Store) -> None:
        self._erased_until = conversations.erased_until(store)
        self._spans: dict[str | None, list[Span]] = {}
        for change in reversed(queries.changes(store, kind="session")):
            spans, action = self._spans.setdefault(change.session, []), action_of(change.message)
            is_paused = bool(spans) and spans[-1][1] == inf
            end = change.time + 1  # a commit's time is cut to the second
            if action == "pause" and not is_paused:
                spans.append((change.time, inf))
            elif action == "resume" and is_paused:
                spans[-1] = (spans[-1][0], end)
            elif action == "delete":
                spans[:] = [(0, end)]

    def _spans_of(self, key: str | None) -> list[Span]:
        """A conversation that names no session may be any session's."""
        own = (
            self._spans.get(key, []) if key else [s for all_ in self._spans.values() for s in all_]
        )
        return [*own, *([(0, self._erased_until)] if self._erased_until else [])]

    def summary(self, key: str | None) -> str:
        """Differs whenever `test_for` may."""
        return repr(self._spans_of(key))

    def test_for(self, key: str | None) -> Callable[[Message], bool]:
        """Whether a message of this session is left out. One without a time may be, so it is."""
        spans = self._spans_of(key)

        def is_left_out(message: Message) -> bool:
            if not spans:
                return False
            moment = from_stamp(message.time)
            return moment is None or any(start <= moment < end for start, end in spans)

        return is_left_out

    def warnings(self) -> list[str]:
        if not self._erased_until:
            return []
        day = local_day(self._erased_until)
        return [f"What was said before the `gitmem forget` of {day} is not searched."]
