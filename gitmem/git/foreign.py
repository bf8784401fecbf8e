"""The user's own repository, which is only ever read."""

import os
from collections.abc import Iterator
from typing import Protocol

import pygit2
from pygit2.enums import FileMode, RepositoryOpenFlag

from gitmem.errors import BadInput
from gitmem.git import trees
from gitmem.git.libgit import without_user_settings
from gitmem.git.program import cause_in
from gitmem.git.questions import UsersGit
from gitmem.git.trees import TreeEntry
from gitmem.record import Record
from gitmem.text.document import decode_leniently

_MODES = {FileMode.BLOB: trees.FILE, FileMode.BLOB_EXECUTABLE: trees.EXECUTABLE}
_UNREADABLE = (pygit2.GitError, KeyError, ValueError, OSError)


class ForeignCommit(Record):
    """`changes` holds the tracked files that it changed, masked and waiting in our store."""

    oid: str
    author: str
    time: int
    subject: str
    changes: dict[str, TreeEntry | None]


class Intake(Protocol):
    """Decides what is taken out of the user's repository, and keeps it."""

    most_bytes: int

    def wants_file(self, path: str) -> bool: ...
    def wants_folder(self, path: str) -> bool: ...
    def keep(self, data: bytes) -> str | None: ...
    def report(self, done: int, total: int) -> None: ...


class ForeignHistory:
    def __init__(self, top: str | None, root: str, intake: Intake) -> None:
        """The history of the folder `root`, in the repository whose top folder is `top`."""
        self._intake = intake
        self._stored: dict[str, str | None] = {}
        try:
            if top is None:
                raise KeyError("the folder is in no git repository")
            self._open(top)
            self._inside = os.path.relpath(root, top)
            if self._is_partial() and not self._has_every_version():
                raise BadInput(
                    "nothing-to-import",
                    "No history was imported: this is a partial clone, which lacks older versions "
                    "of the notes. Get them with `git fetch --refetch --no-filter`, then run: "
                    "gitmem init --import-history",
                    "",
                )
        except _UNREADABLE as error:
            said = str(error.args[-1])
            cause = cause_in(said.replace(top or "\0", ""))
            raise BadInput(
                "nothing-to-import",
                f"No history was imported: the repository {cause}, and gitmem cannot read that."
                if cause
                else f"There is no history to import: {said}.",
                "Run `gitmem init` without --import-history.",
            ) from None

    def _open(self, top: str) -> None:
        git = UsersGit(top)
        try:
            with without_user_settings():
                self._repository = pygit2.Repository(top, RepositoryOpenFlag.NO_SEARCH)
            head = None if self._repository.head_is_unborn else str(self._repository.head.target)
            self._settings = [entry.name for entry in self._repository.config]
        except _UNREADABLE:
            # libgit2 may not know how its branches are stored, yet can read its objects.
            place = git.ask("rev-parse", "--path-format=absolute", "--git-path", "objects")[:-1]
            if not place or git.ask("rev-parse", "--show-object-format") != b"sha1\n":
                raise
            self._repository = pygit2.Repository()
            self._repository.set_odb(pygit2.Odb(os.fsdecode(place)))
            head = git.objects(["HEAD"]).get("HEAD", (None,))[0]
            self._settings = os.fsdecode(git.ask("config", "--list", "--name-only")).split("\n")
        if head is None:
            raise KeyError("its repository has no commit")
        self._head = self._repository[head].peel(pygit2.Commit)

    def _is_partial(self) -> bool:
        return any(name.endswith((".promisor", ".partialclone")) for name in self._settings)

    def _has_every_version(self) -> bool:
        before = None
        try:
            for commit in self._first_parents(None):
                after = self._workspace_tree(commit)
                for _, entry in self._differences(before, after, ""):
                    if entry is not None and entry.id not in self._repository:
                        return False
                before = after
        except _UNREADABLE:  # a tree is missing
            return False
        return True

    def _first_parents(self, until: int | None) -> list[pygit2.Commit]:
        """Oldest first."""
        chain: list[pygit2.Commit] = []
        commit: object = self._head
        while isinstance(commit, pygit2.Commit):  # a shallow clone simply ends
            if chain or until is None or commit.commit_time <= until:
                chain.append(commit)
            commit = self._repository.get(commit.parent_ids[0]) if commit.parent_ids else None
        return chain[::-1]

    def has_notes(self) -> bool:
        return any(self._differences(None, self._workspace_tree(self._head), ""))

    def commits(self, until: int | None) -> Iterator[ForeignCommit]:
        """The first parents that touch tracked files, oldest first."""
        chain, before = self._first_parents(until), None
        for number, step in enumerate(chain, 1):
            after = self._workspace_tree(step)
            changes = {path: self._item(new) for path, new in self._differences(before, after, "")}
            before = after
            self._intake.report(number, len(chain))
            if changes:
                yield ForeignCommit(
                    oid=str(step.id),
                    author=decode_leniently(step.author.raw_name),
                    time=max(step.author.time, 0),
                    subject=decode_leniently(step.raw_message.strip()).partition("\n")[0],
                    changes=changes,
                )

    def _workspace_tree(self, commit: pygit2.Commit) -> pygit2.Tree | None:
        try:
            tree = commit.tree if self._inside == "." else commit.tree[self._inside]
        except KeyError:
            return None
        return tree if isinstance(tree, pygit2.Tree) else None

    def _differences(
        self, old: pygit2.Tree | None, new: pygit2.Tree | None, folder: str
    ) -> Iterator[tuple[str, pygit2.Object | None]]:
        """Only folders that can hold tracked files are entered."""
        before, after = ({e.raw_name: e for e in tree or ()} for tree in (old, new))
        for name in sorted(filter(None, before.keys() | after.keys())):
            pair = before.get(name), after.get(name)
            if len({entry and (entry.id, entry.filemode) for entry in pair}) == 1:
                continue
            path = folder + os.fsdecode(name)
            inner = [entry if isinstance(entry, pygit2.Tree) else None for entry in pair]
            is_file = [entry is not None and entry.filemode in _MODES for entry in pair]
            if any(is_file) and self._intake.wants_file(path):
                yield path, pair[1] if is_file[1] else None
            if inner != [None, None] and self._intake.wants_folder(path):
                yield from self._differences(inner[0], inner[1], f"{path}/")

    def _item(self, entry: pygit2.Object | None) -> TreeEntry | None:
        """None also for a version that a scan would skip."""
        if entry is None:
            return None
        if str(entry.id) not in self._stored:
            self._stored[str(entry.id)] = self._store_blob(entry.id)
        stored = self._stored[str(entry.id)]
        return (_MODES[entry.filemode], stored) if stored else None

    def _store_blob(self, oid: pygit2.Oid) -> str | None:
        blob = self._repository.get(oid)
        if not isinstance(blob, pygit2.Blob) or blob.size > self._intake.most_bytes:
            return None
        return self._intake.keep(blob.data)
