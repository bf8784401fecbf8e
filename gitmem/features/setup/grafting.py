"""Adding a line of older commits to history, which still only grows."""

from __future__ import annotations

import time

import xxhash

from gitmem.git import trees
from gitmem.git.commits import Draft
from gitmem.git.program import run_git
from gitmem.history import queries
from gitmem.store import journal
from gitmem.store.transaction import draft_content, new_id
from gitmem.text.formats.message import make_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.git.trees import TreeEntry
    from gitmem.store.workspace import Store


class Graft:
    """Needs the lock. Nothing is visible before `publish`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._tree: str | None = None
        self._tip: str | None = None
        self._content = b""
        self.length = 0

    def add(
        self, seed: str, draft: Draft, moment: int, changes: Mapping[str, TreeEntry | None]
    ) -> None:
        tree = trees.changed(self._store.repo.objects, self._tree, changes)
        if tree != self._tree:  # it may have changed only in what is masked or skipped
            day = time.strftime("%Y%m%d", time.gmtime(moment))
            self._append(make_id(day, xxhash.xxh3_64_digest(seed.encode())), draft, moment, tree)
            self.length += 1

    def _append(self, change_id: str, draft: Draft, moment: int, tree: str, *more: str) -> None:
        parents = [*([self._tip] if self._tip else []), *more]
        self._content = draft_content(self._store, change_id, draft, tree, parents, moment)
        self._tree, self._tip = tree, self._store.repo.objects.add("commit", self._content)

    def publish(self) -> None:
        """Become the start of history, or, where history has begun, join it by a merge."""
        store, head = self._store, self._store.repo.head()
        if self._tip is None:
            return
        if head:
            # Ending on our first snapshot, and being the first parent, leads blame this way.
            first, now = store.repo.commit(queries.change(store, 1).commit), int(time.time())
            bridge = Draft(kind="import", gist="the notes as gitmem first found them")
            self._append(new_id(first.time), bridge, first.time, first.tree)
            joining = Draft(kind="merge", gist="the history from before gitmem")
            self._append(new_id(now), joining, now, head.tree, head.oid)
        intent = journal.Intent(content=self._content, files=[])
        store.committed(journal.publish(store, intent, head.oid if head else None))


def tag_imports(store: Store) -> None:
    """Set after `main` has moved, so running `init` again finishes an interrupted import."""
    tags = store.repo.refs.tags()
    missing = [c for c in queries.changes(store, kind="import") if c.tag not in tags]
    if missing:
        commands = "".join(f"update refs/tags/{c.tag} {c.commit}\n" for c in missing)
        run_git(store.git_dir, "update-ref", "--stdin", stdin=commands.encode())
