"""A workspace's repository: its objects, its refs and its newest change."""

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


class Repo:
    def __init__(self, git_dir: str) -> None:
        self.refs = Refs(git_dir)
        self.objects = Objects(git_dir)
        self.mend_main: Callable[[], str | None] | None = None  # for when `main` is missing

    def commit(self, oid: str) -> Commit:
        return Commit(oid, self.objects.read(oid))

    def head(self) -> Commit | None:
        """The newest change; None only while `init` is making the first."""
        oid = self.refs.read(MAIN)
        if oid is None and self.mend_main:
            oid = self.mend_main()
        head = self.commit(oid) if oid else None
        check_format(head and head.trailer("Gitmem-Format"))
        return head

    def recorded(self, path: str) -> TreeEntry | None:
        """The file as the newest change has it."""
        head = self.head()
        return trees.lookup(self.objects, head.tree if head else None, path)
