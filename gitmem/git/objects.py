"""git's object database, with the standard library alone."""

from __future__ import annotations

import os
import zlib

from gitmem.errors import StorageFault
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.git.packs import Reader

_READS_BEFORE_BULK = 400


class DamagedObject(StorageFault):
    """An object that history needs is missing or torn."""


def _framed(kind: str, content: bytes) -> bytes:
    return f"{kind} {len(content)}\0".encode() + content


def _sha1(framed: bytes) -> str:
    import hashlib  # it loads OpenSSL, which a call that only reads can do without

    return hashlib.sha1(framed).hexdigest()


def object_id(kind: str, content: bytes) -> str:
    return _sha1(_framed(kind, content))


def blob_id(content: bytes | None) -> str | None:
    return None if content is None else object_id("blob", content)


class Objects:
    """New objects wait in a scratch folder until `publish`, so none is ever seen torn."""

    def __init__(self, git_dir: str) -> None:
        self.folder = f"{git_dir}/objects"
        self.scratch = f"{git_dir}/gitmem/tmp"
        self.mend: Callable[[], None] | None = None  # tried once, when an object is damaged
        self.waiting: dict[str, str] = {}
        self.split_trees: dict[str, dict[bytes, tuple[bytes, bytes]]] = {}  # kept by `trees.py`
        self._packs: Reader | None = None
        self._packed_reads = 0

    def loose_path(self, oid: str) -> str:
        return f"{self.folder}/{oid[:2]}/{oid[2:]}"

    def read(self, oid: str) -> bytes:
        found = self.find(oid)
        if found is None and self.mend:
            mend, self.mend = self.mend, None
            mend()
            found = self.find(oid)
        if found is None:
            raise DamagedObject(
                "damaged-history",
                f"Object {oid[:12]} of the history is missing or damaged.",
                "Your notes are untouched. Run: gitmem check --repair",
            )
        return found[1]

    def blob(self, oid: str | None) -> bytes | None:
        return None if oid is None else self.read(oid)

    def find(self, oid: str) -> tuple[str, bytes] | None:
        """An object's kind and content, or None when no whole copy exists."""
        if self._packs and (found := self._read_packed(oid)):
            return found
        # A repack beside us moves an object from loose to packed, or from pack to pack.
        for _ in range(3):
            if found := self.read_loose(oid):
                return found
            self._open_packs()
            if found := self._read_packed(oid):
                return found
        return None

    def read_loose(self, oid: str) -> tuple[str, bytes] | None:
        try:
            framed = zlib.decompress(disk.read(self.waiting.get(oid, self.loose_path(oid))) or b"")
        except zlib.error:
            return None
        header, _, content = framed.partition(b"\0")
        kind, _, size = header.decode("latin-1").partition(" ")
        return (kind, content) if size == str(len(content)) else None

    def read_in_bulk(self) -> None:
        """Switch to libgit2 for packed objects: it is slow to load, but caches delta bases."""
        self._packed_reads = _READS_BEFORE_BULK
        self._open_packs()

    def _read_packed(self, oid: str) -> tuple[str, bytes] | None:
        found = self._packs(oid) if self._packs else None
        self._packed_reads += found is not None
        if found and self._packed_reads == _READS_BEFORE_BULK:
            self._open_packs()
        return found

    def _open_packs(self) -> None:
        if self._packed_reads >= _READS_BEFORE_BULK:
            from gitmem.git.libgit import pack_reader

            self._packs = pack_reader(self.folder)
        else:
            from gitmem.git.packs import Packs

            self._packs = Packs(self.folder).read

    def add(self, kind: str, content: bytes) -> str:
        """Write an object even if it exists: that heals a torn copy and keeps gc off it."""
        framed = _framed(kind, content)
        oid = _sha1(framed)
        if oid not in self.waiting:
            if not self.waiting:
                disk.make_folders(self.scratch)
            path = f"{self.scratch}/{oid}"
            disk.remove(path)
            disk.write(path, zlib.compress(framed, 1), 0o444)
            self.waiting[oid] = path
        return oid

    def publish(self, along_with: tuple[str, ...] = ()) -> None:
        """Make the waiting objects durable and visible, syncing `along_with` in one batch."""
        disk.sync([*self.waiting.values(), *along_with])
        folders = []
        for oid, path in self.waiting.items():
            folder = f"{self.folder}/{oid[:2]}"
            while True:
                folders += [*disk.make_folders(folder), folder]
                try:
                    os.rename(path, self.loose_path(oid))
                    break
                except FileNotFoundError:
                    if not os.path.exists(path):  # otherwise gc took the empty folder away
                        raise
        self.waiting.clear()
        disk.sync(folders)

    def discard(self) -> None:
        """Drop what was never published, by this process or by one that was killed."""
        self.waiting.clear()
        for name in disk.names_in(self.scratch):
            disk.remove(f"{self.scratch}/{name}")
