"""Reading one object out of git's pack files.

A write needs only a few objects, and importing pygit2 to fetch them would take longer
than all the rest of it. Bulk work uses libgit2 instead: see `Objects.read_in_bulk`.
"""

from __future__ import annotations

import mmap
import zlib
from bisect import bisect_left

from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    Reader = Callable[[str], tuple[str, bytes] | None]  # from a hash to a kind and content

KINDS = {1: "commit", 2: "tree", 3: "blob", 4: "tag"}
OFFSET_DELTA, _NAMED_DELTA = 6, 7
_FANOUT, _NAMES = 8, 8 + 256 * 4
_MAX_CHAIN = 10_000


def _mapped(path: str) -> mmap.mmap:
    with open(path, "rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


class _Pack:
    def __init__(self, stem: str) -> None:
        self._index, self._data = _mapped(f"{stem}.idx"), _mapped(f"{stem}.pack")
        self._size = self._number(_NAMES - 4)

    def _number(self, at: int, length: int = 4) -> int:
        return int.from_bytes(self._index[at : at + length])

    def _name(self, position: int) -> bytes:
        return self._index[_NAMES + position * 20 : _NAMES + position * 20 + 20]

    def find(self, name: bytes) -> int | None:
        low = self._number(_FANOUT + (name[0] - 1) * 4) if name[0] else 0
        high = self._number(_FANOUT + name[0] * 4)
        position = bisect_left(range(self._size), name, low, high, key=self._name)
        if position >= high or self._name(position) != name:
            return None
        offset = self._number(_NAMES + self._size * 24 + position * 4)
        if offset & 0x8000_0000:
            return self._number(_NAMES + self._size * 28 + (offset & 0x7FFF_FFFF) * 8, 8)
        return offset

    def read(self, offset: int | None) -> tuple[str, bytes]:
        deltas: list[bytes] = []
        while offset is not None and len(deltas) < _MAX_CHAIN:
            kind, at = self._data[offset] >> 4 & 7, offset + 1
            while self._data[at - 1] & 0x80:
                at += 1
            if kind in KINDS:
                content = self._inflate(at)
                for delta in reversed(deltas):
                    content = _patched(content, delta)
                return KINDS[kind], content
            if kind == _NAMED_DELTA:
                offset, at = self.find(self._data[at : at + 20]), at + 20
            else:
                distance, at = self._data[at] & 0x7F, at + 1
                while self._data[at - 1] & 0x80:
                    distance, at = (distance + 1) << 7 | self._data[at] & 0x7F, at + 1
                offset -= distance
            deltas.append(self._inflate(at))
        raise ValueError("a delta without a base")

    def _inflate(self, at: int) -> bytes:
        stream, parts, step = zlib.decompressobj(), [], 512
        while not stream.eof:
            if at >= len(self._data):
                raise ValueError("the pack is cut short")
            parts.append(stream.decompress(self._data[at : at + step]))
            at, step = at + step, step * 4
        return b"".join(parts)


def _patched(base: bytes, delta: bytes) -> bytes:
    at = 0
    for _ in ("size of the base", "size of the result"):
        while delta[at] & 0x80:
            at += 1
        at += 1
    parts = []
    while at < len(delta):
        command, at = delta[at], at + 1
        if command & 0x80:
            fields = 0  # four bytes of offset, then three of length
            for bit in range(7):
                if command >> bit & 1:
                    fields, at = fields | delta[at] << 8 * bit, at + 1
            start = fields & 0xFFFF_FFFF
            parts.append(base[start : start + (fields >> 32 or 0x10000)])
        else:
            parts.append(delta[at : at + command])
            at += command
    return b"".join(parts)


class Packs:
    """The packs as they were when this was made. A mapped pack outlives its deletion."""

    def __init__(self, objects_dir: str) -> None:
        self._packs = []
        for name in disk.names_in(f"{objects_dir}/pack"):
            if name.endswith(".idx"):
                try:
                    self._packs.append(_Pack(f"{objects_dir}/pack/{name[:-4]}"))
                except (FileNotFoundError, ValueError):
                    continue  # being replaced by a repack, or empty

    def read(self, oid: str) -> tuple[str, bytes] | None:
        name = bytes.fromhex(oid)
        for pack in self._packs:
            try:
                if (offset := pack.find(name)) is not None:
                    return pack.read(offset)
            except (ValueError, IndexError, zlib.error):
                continue  # damaged here; another pack may hold it whole
        return None


def names_in_pack(stem: str) -> list[str]:
    """The objects that its index lists; none if either file cannot be opened."""
    try:
        pack = _Pack(stem)
    except (FileNotFoundError, ValueError):
        return []
    most = min(pack._size, len(pack._index) // 20)
    return [name.hex() for name in map(pack._name, range(most)) if len(name) == 20]
