"""Passing over a folder in which nothing waits, for a list of many folders."""

from __future__ import annotations

import time

from gitmem.git.refs import MAIN
from gitmem.store.scan import edited_paths
from gitmem.system import disk
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_CACHE = "inbox-quiet"
_SECONDS = 3600  # a notice can also come of time passing, or of a host's own files


class Quiet:
    """Make it before the folder is looked at, so that what comes meanwhile is not passed over."""

    def __init__(self, store: Store) -> None:
        self._store, state = store, store.state
        self._stamp = (
            *(VERSION, store.repo.refs.read(MAIN), vars(store.settings), time.time() // _SECONDS),
            sorted((name, disk.changed_at(state.path(name))) for name in state.names()),
        )
        self._is_recorded = not edited_paths(store)

    def holds(self) -> bool:
        return self._is_recorded and bool(self._store.cache.load(_CACHE, self._stamp))

    def remember(self) -> None:
        if self._is_recorded:
            self._store.cache.save(_CACHE, self._stamp, True)
