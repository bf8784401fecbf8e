"""Reading all of history against its hashes, without trusting any of it."""

from __future__ import annotations

import os
from functools import lru_cache

from gitmem.git import trees
from gitmem.git.commits import Commit
from gitmem.git.objects import Objects, object_id
from gitmem.git.refs import MAIN, is_oid
from gitmem.record import Record
from gitmem.store import journal
from gitmem.system import disk
from gitmem.text.formats.message import check_format

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.workspace import Store

FOREIGN = "Foreign-Commit"  # the trailer that vouches for a commit which gitmem did not make
_REPORT_EVERY = 2000


class SurveyedCommit(Record):
    """What is kept of a commit. `tag` is None when it lacks gitmem's trailers."""

    tree: str
    parents: list[str]
    tag: str | None
    time: int


class _Verified(Objects):
    """Notes a damaged object and reads it as empty, so that the walk goes on."""

    def __init__(self, git_dir: str) -> None:
        super().__init__(git_dir)
        self.damaged: dict[str, str | None] = {}
        self._recent = lru_cache(maxsize=64)(self._checked)

    def read(self, oid: str) -> bytes:
        return self._recent(oid)

    def _checked(self, oid: str) -> bytes:
        found = self.find(oid)
        if found and object_id(*found) == oid:
            return found[1]
        self.damaged[oid] = None
        return b""


class Survey:
    """History at one moment. Only the refs are read under the lock, so writers need not wait.

    `damaged` maps each object that history needs and lacks to its file's path, if it has one.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._objects = _Verified(store.git_dir)
        self.damaged = self._objects.damaged
        self.commits: dict[str, SurveyedCommit] = {}
        self.vouched_for: set[str] = set()
        with store.locked():
            self.main = store.repo.refs.read(MAIN)
            self.tags = store.repo.refs.change_tags()
            last = journal.read_intent(store, journal.LAST)
        self.reached = self._walk([self.main] if self.main else [])
        self.by_tag: dict[str, list[str]] = {}
        for oid in self.reached:
            if tag := self.commits[oid].tag:
                self.by_tag.setdefault(tag, []).append(oid)
        claims = [*self.tags.items(), *([(last.commit.tag, last.commit.oid)] if last else [])]
        # A change that main holds under another hash was rewritten, and must not come back.
        lost = [oid for tag, oid in claims if tag not in self.by_tag and is_oid(oid)]
        self.stranded = self._walk(lost)
        self._read_contents()

    def _walk(self, starts: Iterable[str]) -> set[str]:
        """Read the commits that these lead to, and return those that were new."""
        new = set()
        pending = list(starts)
        while pending:
            oid = pending.pop()
            if oid in self.commits or oid in self.damaged:
                continue
            try:
                commit = Commit(oid, self._objects.read(oid))
            except (KeyError, ValueError, IndexError):
                self.damaged[oid] = None
                continue
            check_format(commit.trailer("Gitmem-Format"))
            tag = commit.tag if commit.trailer("Origin") else None
            self.commits[oid] = SurveyedCommit(
                tree=commit.tree, parents=commit.parents, tag=tag, time=commit.time
            )
            self.vouched_for.update(value for name, value in commit.trailers if name == FOREIGN)
            new.add(oid)
            pending += commit.parents
        return new

    def _read_contents(self) -> None:
        """What a commit shares with its parent is read when the parent's turn comes."""
        seen = set()
        for done, node in enumerate(self.commits.values(), 1):
            parent = self.commits.get(node.parents[0]) if node.parents else None
            base = parent.tree if parent else None
            for path, _, item in trees.differences(self._objects, base, node.tree):
                if item and item[0] != trees.SUBMODULE and item[1] not in seen:
                    seen.add(item[1])
                    self._objects.read(item[1])
                    if item[1] in self.damaged:
                        self.damaged[item[1]] = path
            if done % _REPORT_EVERY == 0:
                self._store.report("Checking history", done, len(self.commits))

    def stranded_tips(self) -> list[str]:
        """The ends of the lines of history that main does not reach, newest first."""
        tips = self.stranded.difference(*(self.commits[oid].parents for oid in self.stranded))
        return sorted(tips, key=lambda oid: (self.commits[oid].time, oid), reverse=True)

    def leads_to_main(self, tip: str) -> bool:
        seen, pending = set(), [tip]
        while pending:
            oid = pending.pop()
            if oid in self.stranded and oid not in seen:
                pending += self.commits[oid].parents
            seen.add(oid)
        return self.main in seen

    def torn_copies(self) -> list[str]:
        """Torn loose files that history can do without. They still trip git and libgit2."""
        objects, torn = self._objects, []
        for prefix in disk.names_in(objects.folder):
            if len(prefix) == 2:
                for name in disk.names_in(f"{objects.folder}/{prefix}"):
                    oid = prefix + name
                    if is_oid(oid) and oid not in self.damaged:
                        found = objects.read_loose(oid)
                        is_whole = found is not None and object_id(*found) == oid
                        if not is_whole and os.path.exists(objects.loose_path(oid)):
                            torn.append(objects.loose_path(oid))
        return torn
