"""A place beside the repository for objects that may never become part of it."""

from __future__ import annotations

import os
import shutil

from gitmem.git.commits import Commit
from gitmem.git.objects import Objects
from gitmem.git.pack_writer import PackWriter
from gitmem.git.program import run_git
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.git.packs import Reader

_LIMITS = (
    *("-c", "core.packedGitLimit=64m", "-c", "core.packedGitWindowSize=16m"),
    *("-c", "core.deltaBaseCacheLimit=48m", "-c", "pack.deltaCacheSize=16m"),
)


class DraftObjects(Objects):
    """Reads its own objects and the repository's. New ones are readable after `flush`."""

    def __init__(self, git_dir: str, place: str) -> None:
        super().__init__(place)
        self.git_dir, self.place = git_dir, place
        disk.make_folders(f"{self.folder}/pack")
        disk.make_folders(f"{self.folder}/info")
        # Relative, since a workspace's own path may hold any character.
        alternate = os.path.relpath(f"{git_dir}/objects", self.folder)
        disk.write(f"{self.folder}/info/alternates", f"{alternate}\n".encode())
        self.writer = PackWriter(f"{self.folder}/pack")
        self._repository = Objects(git_dir)
        self._readers: list[Reader] = []
        self._sealed: list[str] = []

    def read_in_bulk(self) -> None:
        import pygit2

        from gitmem.git.libgit import pack_reader

        pygit2.settings.mwindow_size, pygit2.settings.mwindow_mapped_limit = 32 << 20, 160 << 20
        self._readers = [pack_reader(self._repository.folder), pack_reader(self.folder)]

    def find(self, oid: str) -> tuple[str, bytes] | None:
        for read in (*self._readers, self._repository.read_loose, self.read_loose):
            if found := read(oid):
                if self._readers and read is self._readers[-1]:
                    self._readers.reverse()  # the next object is likely in the same place
                return found
        return self._repository.find(oid) or super().find(oid)

    def add(self, kind: str, content: bytes) -> str:
        return self.writer.add(kind, content)

    def flush(self) -> None:
        self.writer.flush()

    def commit(self, oid: str) -> Commit:
        return Commit(oid, self.read(oid))

    def git(self, *arguments: str, stdin: bytes = b"", check: bool = True) -> bytes:
        self.flush()
        variables = {"GIT_OBJECT_DIRECTORY": self.folder}
        return run_git(
            self.git_dir, *arguments, stdin=stdin, check=check, extra_environment=variables
        ).stdout

    def commits(self, tip: str, *known: str) -> list[str]:
        """What `tip` leads back to and `known` do not, parents first."""
        stops = (f"^{oid}" for oid in known)
        return self.git("rev-list", "--reverse", "--topo-order", tip, *stops).decode().split()

    def merge_bases(self, one: str, other: str) -> list[str]:
        return sorted(self.git("merge-base", "--all", one, other, check=False).decode().split())

    def seal(self, tip: str, *known: str) -> None:
        """Have git pack all that `tip` needs and no earlier seal has, and not one object more."""
        self._readers = []  # git needs the memory
        disk.make_folders(f"{self.place}/sealed")
        revisions = [tip, *(f"^{oid}" for oid in (*self._sealed, *known)), ""]
        self.git(
            *(*_LIMITS, "pack-objects", "--revs", "--non-empty", "--delta-base-offset", "-q"),
            *("--threads=1", "--window=0", f"{self.place}/sealed/pack"),
            stdin="\n".join(revisions).encode(),
        )
        self._sealed.append(tip)

    def unseal(self) -> None:
        self._sealed = []
        shutil.rmtree(f"{self.place}/sealed", ignore_errors=True)

    def is_intact(self) -> bool:
        """An erasure deletes every draft, even one that is in use."""
        return os.path.exists(f"{self.folder}/info/alternates")

    def delete(self) -> None:
        shutil.rmtree(self.place, ignore_errors=True)
