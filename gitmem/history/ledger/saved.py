"""The ledgers as the cache holds them.

Few files change between two calls. Theirs are saved apart, until all are worth writing anew.
"""

from __future__ import annotations

from gitmem.history.cached import HistoryCache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from gitmem.history.ledger.foreign import ForeignLines
    from gitmem.store.index import Change
    from gitmem.store.workspace import Store

    # The change that last bore on the file, whether anything waits, the changes that it names,
    # and the ledger. That stays packed, since few of a thousand are opened in one call.
    Row = tuple[int, bool, tuple[str, ...], bytes]

CACHE = "ledger-6"


class SavedLedgers:
    """They hold up to change number `seq`, which is None if nothing is saved."""

    def __init__(self, store: Store, valid_for: object) -> None:
        self._store, self._valid_for = store, valid_for
        self.seq: int | None = None
        self.rows: dict[str, Row] = {}
        self.sources: dict[str, dict[str, Any]] = {}
        self.foreign: dict[Any, Any] = {}
        self._all_saved_at: int | None = None
        self._recent: dict[str, Row] = {}

    def load(self) -> None:
        if saved := self._cache_of_all().load():
            self.seq, (self.rows, self.sources, self.foreign) = saved
            self._all_saved_at = self.seq
            if saved := self._cache_of_recent().load():
                self.seq, (self._recent, sources, self.foreign) = saved
                self.rows |= self._recent
                self.sources |= sources

    def save(
        self,
        change: Change,
        changed: Mapping[str, Row],
        foreign: ForeignLines,
        fields_of: Callable[[str], dict[str, Any]],
    ) -> None:
        """`fields_of` gives a source by its name."""
        self._recent |= changed
        if self._all_saved_at is not None and len(self._recent) ** 2 < len(self.rows):
            cache, rows = self._cache_of_recent(), self._recent
        else:
            cache, rows = self._cache_of_all(), self.rows
            self._all_saved_at, self._recent = change.seq, {}
        named = foreign.changes().union(*(row[2] for row in rows.values()))
        cache.save(change, (rows, {name: fields_of(name) for name in named}, foreign.lines))

    def _cache_of_all(self) -> HistoryCache:
        return HistoryCache(self._store, CACHE, self._valid_for)

    def _cache_of_recent(self) -> HistoryCache:
        return HistoryCache(self._store, f"{CACHE}-recent", (self._valid_for, self._all_saved_at))
