"""Questions to the user's own git program, which reads every kind of repository.

None of them writes anything, not even the index, and none goes to the network.
"""

from __future__ import annotations

import os
import time
from itertools import pairwise

from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_MOST_MOVES, _MOST_STASHES, _MOST_VERSIONS, _MOST_RANGES = 300, 20, 200, 500
_AS_IN_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR")
_LOG = ("log", "--no-show-signature", "--no-follow", "--encoding=UTF-8")


class Move(Record):
    """One entry of HEAD's reflog. `entry` is all that tells it from another."""

    commit: str
    parents: list[str]
    time: int
    action: str  # such as `pull --rebase (pick)` or `commit (amend)`
    entry: str


class UsersGit:
    """Paths are from `folder`. With no git or repository, or after `seconds`, answers are empty."""

    def __init__(self, folder: str, seconds: float = 3600) -> None:
        self._folder, self._deadline = folder, time.monotonic() + seconds
        self._contents: dict[str, bytes] = {}

    def ask(self, *arguments: str, stdin: bytes = b"") -> bytes:
        import subprocess

        variables = {name: value for name, value in os.environ.items() if name not in _AS_IN_A_HOOK}
        try:
            return subprocess.run(
                ["git", "-c", "core.fsmonitor=false", *arguments],
                cwd=self._folder,
                env=variables | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"},
                input=stdin,
                capture_output=True,
                timeout=self._deadline - time.monotonic(),
            ).stdout
        except (FileNotFoundError, subprocess.TimeoutExpired):
            return b""

    def _rows(self, *arguments: str, stdin: bytes = b"") -> list[str]:
        return self.ask(*arguments, stdin=stdin).decode(errors="replace").split("\n")[:-1]

    # Commits

    def moves(self) -> list[Move]:
        """The latest ones, oldest first."""
        form = ("--date=unix", "--format=%H%x00%P%x00%gd%x00%gs")
        found = []
        for row in reversed(self._rows(*_LOG, "-g", f"-{_MOST_MOVES}", *form, "HEAD", "--")):
            commit, parents, when, subject = row.split("\0", 3)
            seconds, action = int(when.strip("HEAD@{}")), subject.partition(":")[0]
            entry = f"{commit} {seconds} {action}"
            found.append(
                Move(
                    commit=commit, parents=parents.split(), time=seconds, action=action, entry=entry
                )
            )
        return found

    def stashes(self) -> list[str]:
        return self._rows(*_LOG, "-g", f"-{_MOST_STASHES}", "--format=%H", "refs/stash", "--")

    def merge_base(self, one: str, other: str) -> str:
        return "".join(self._rows("merge-base", one, other)) or other

    def commits_changing(self, path: str) -> list[str]:
        """The latest ones, on any branch."""
        which = ("--all", "--full-history", f"-{_MOST_VERSIONS}")
        return self._rows(*_LOG, *which, "--format=%H", "--", _literal(path))

    def last_change(self, commit: str, paths: Iterable[str] = ()) -> tuple[str, str] | None:
        """The newest commit up to this one that changed these files, or any, and its author."""
        rows = self._rows(*_LOG, "-1", "--format=%H %aN", commit, "--", *map(_literal, paths))
        return rows[0].partition(" ")[::2] if rows else None

    def writers(self, commit: str, path: str, indexes: Iterable[int]) -> dict[int, tuple[str, str]]:
        """For these lines of a file, the commit that wrote each, and its author."""
        spans = runs(indexes)
        ranges = [f"-L{a + 1},{b + 1}" for a, b in spans] if len(spans) < _MOST_RANGES else []
        options = ("--line-porcelain", "--no-ignore-revs-file", "--no-textconv", "--encoding=UTF-8")
        rows = self._rows("blame", *options, *ranges, commit, "--", path)
        return {
            int(head.split()[2]) - 1: (head.split()[0], row.removeprefix("author "))
            for head, row in pairwise(rows)
            if row.startswith("author ")
        }

    # Files

    def objects(self, names: Iterable[str]) -> dict[str, tuple[str, int]]:
        """The ID and size for those names, such as `HEAD:a.md`, that stand for an object."""
        asked = list(dict.fromkeys(names))
        form = "--batch-check=%(objectname) %(objectsize)"
        rows = self._rows("cat-file", form, stdin=_one_a_line(asked))
        pairs = zip(asked, (row.rpartition(" ") for row in rows), strict=False)
        return {name: (oid, int(size)) for name, (oid, _, size) in pairs if size.isdecimal()}

    def contents(self, oids: Iterable[str]) -> dict[str, bytes]:
        """Of these objects, and of those that were asked for before."""
        if wanted := set(oids).difference(self._contents):
            output, at = self.ask("cat-file", "--batch", stdin=_one_a_line(wanted)), 0
            while (end := output.find(b"\n", at)) >= 0:
                oid, *_, size = output[at:end].decode().split()
                at = end + 1
                if size.isdecimal():
                    self._contents[oid] = output[at : at + int(size)]
                    at += int(size) + 1
        return self._contents

    def tracked(self, *paths: str) -> set[str]:
        """The staged or committed files at or below these paths."""
        listed = self.ask("ls-files", "-z", "--", *map(_literal, paths)) if paths else b""
        return set(map(os.fsdecode, listed.split(b"\0")[:-1]))


def blob_id_like(other: str, data: bytes) -> str:
    """In a repository that has an ID such as `other`."""
    import hashlib

    name = "sha1" if len(other) == 40 else "sha256"
    return hashlib.new(name, b"blob %d\0%b" % (len(data), data)).hexdigest()


def runs(numbers: Iterable[int]) -> list[tuple[int, int]]:
    """The first and the last of each run of consecutive ones."""
    found: list[tuple[int, int]] = []
    for number in sorted(numbers):
        first = found.pop()[0] if found and found[-1][1] == number - 1 else number
        found.append((first, number))
    return found


def _literal(path: str) -> str:
    return f":(literal){path}"


def _one_a_line(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))
