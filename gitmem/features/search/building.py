"""Builds an index in a process of its own, for a caller who could not wait."""

from __future__ import annotations

import sys

from gitmem.features.search import fulltext, said_index
from gitmem.features.search.database import Budget, use_index
from gitmem.store.scope import Caller
from gitmem.store.workspace import Store
from gitmem.system import process


def build(root: str, name: str, session: str) -> None:
    store = Store(root, Caller(session=session or None))
    catch_up = fulltext.catch_up if name == fulltext.NAME else said_index.catch_up
    try:
        use_index(store, name, lambda database: catch_up(store, database, Budget(None)))
    finally:
        store.close()


if __name__ == "__main__":
    process.lower_priority()
    build(*sys.argv[1:])
