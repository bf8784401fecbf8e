"""A value that is worked out from history, saved with the change up to which it holds."""

from __future__ import annotations

from gitmem.history import queries
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from gitmem.store.index import Change
    from gitmem.store.workspace import Store

    T = TypeVar("T")


def is_in_history(store: Store, seq: int, commit: str) -> bool:
    """Whether a saved position still holds. `forget` and `sync` may number history anew."""
    return queries.newest(store, seq=seq, commit=commit) is not None


class HistoryCache:
    """`valid_for` is whatever else the value depends on, besides gitmem's version.

    It and the value are plain data, as `marshal` takes it.
    """

    def __init__(self, store: Store, name: str, valid_for: object = None) -> None:
        self._store, self._name = store, name
        self._valid_for = (valid_for, VERSION)

    def load(self) -> tuple[int, Any] | None:
        """The number of the change at which the value was saved, and the value."""
        saved = self._store.cache.load(self._name, self._valid_for)
        if saved is None:
            return None
        seq, commit, value = saved
        return (seq, value) if is_in_history(self._store, seq, commit) else None

    def save(self, change: Change, value: Any) -> None:
        """Nothing is kept if a `forget` has replaced the change: the value may hold erased text."""
        store = self._store
        if not is_in_history(store, change.seq, change.commit):
            return
        is_kept = False
        try:
            store.cache.save(self._name, self._valid_for, (change.seq, change.commit, value))
            # `forget` moves `main` and then empties the cache, so looking again needs no lock.
            is_kept = is_in_history(store, change.seq, change.commit)
        finally:
            if not is_kept:
                store.cache.remove(self._name)

    def fold(
        self, empty: T, step: Callable[[T, list[Change]], T], *, kind: str | tuple[str, ...]
    ) -> T:
        """The value after the newest change of these kinds.

        `step` gets the saved value, or `empty`, with the changes since, oldest first. It is
        not called if there are none.
        """
        value: T
        seq, value = self.load() or (0, empty)
        if changes := queries.changes(self._store, after=seq, kind=kind)[::-1]:
            value = step(value, changes)
            self.save(changes[-1], value)
        return value
