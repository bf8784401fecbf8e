"""Builds an index in a process of its own, for a caller who could not wait."""

import sys

from gitmem.features.search import fulltext, said_index
from gitmem.features.search.database import Budget, use_index
from gitmem.store.scope import Caller
from gitmem.store.workspace import Store
from gitmem.system import process


def build(root: str, name: str, caller: Caller) -> None:
    store = Store(root, caller)
    catch_up = fulltext.catch_up if name == fulltext.NAME else said_index.catch_up
    try:
        use_index(store, name, lambda database: catch_up(store, database, Budget(None)))
    finally:
        store.close()


def main(root: str, name: str, reach: str, session: str, transcript: str) -> None:
    process.lower_priority()
    caller = Caller(
        session=session or None, all_sessions=reach == "all", transcript=transcript or None
    )
    try:
        build(root, name, caller)
    finally:
        build(root, name, caller)  # a `forget` may have run meanwhile, and then this starts over


if __name__ == "__main__":
    main(*sys.argv[1:])
