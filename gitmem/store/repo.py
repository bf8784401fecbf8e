"""A workspace's repository: its objects, its refs, its newest change and its index."""

from __future__ import annotations

from gitmem.git import trees
from gitmem.git.commits import Commit
from gitmem.git.objects import Objects
from gitmem.git.refs import MAIN, Refs
from gitmem.text.formats.message import check_format

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.git.trees import TreeEntry
    from gitmem.store.index import Index
    from gitmem.store.workspace import Store


class Repo:
    def __init__(self, store: Store, may_mend: Callable[[], bool]) -> None:
        self._store, self._may_mend = store, may_mend
        self._index: Index | None = None
        self.refs = Refs(store.git_dir)
        self.objects = Objects(store.git_dir)
        self.objects.mend = self._mend

    def close(self) -> None:
        if self._index:
            self._index.close()

    @property
    def index(self) -> Index:
        """The history as a database, caught up with `main`. Ask it through `history.queries`."""
        if self._index is None:
            from gitmem.store.index import Index  # SQLite: a write does without

            self._index = Index(self._store)
        self._index.catch_up()
        return self._index

    def commit(self, oid: str) -> Commit:
        return Commit(oid, self.objects.read(oid))

    def head(self) -> Commit | None:
        """The newest change; None only while `init` is making the first."""
        oid = self.refs.read(MAIN)
        if oid is None:
            from gitmem.store.mending import mend_main

            oid = mend_main(self._store)
        head = self.commit(oid) if oid else None
        check_format(head and head.trailer("Gitmem-Format"))
        return head

    def recorded(self, path: str) -> TreeEntry | None:
        """The file as the newest change has it."""
        head = self.head()
        return trees.lookup(self.objects, head.tree if head else None, path)

    def _mend(self) -> None:
        from gitmem.store.mending import mend_objects

        if self._may_mend():
            with self._store.locked():
                mend_objects(self._store)
