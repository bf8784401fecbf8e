"""Reads history for the index and the inbox, for a caller who could not wait."""

from __future__ import annotations

import sys

from gitmem.history.ledger.walk import Ledger
from gitmem.history.versions import Versions
from gitmem.store import indexing
from gitmem.store.scope import Caller
from gitmem.store.workspace import Store
from gitmem.system import lock, process


def main(root: str) -> None:
    store = Store(root, Caller())
    lock.acquire(store.state.path(indexing.LOCK), 1)  # two turns may each have started one
    process.lower_priority()
    store.catch_up()
    Ledger(Versions(store))


if __name__ == "__main__":
    main(*sys.argv[1:])
