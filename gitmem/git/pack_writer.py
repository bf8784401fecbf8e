"""Writing many objects as one pack: 100,000 loose ones would take minutes and gigabytes."""

import hashlib
import os
import zlib
from itertools import accumulate

from gitmem.git.packs import KINDS, OFFSET_DELTA
from gitmem.system import disk
from gitmem.text.matching import common_length

_KINDS = {kind: number for number, kind in KINDS.items()}
_LONGEST_CHAIN = 50
_SMALLEST_BASE = 256
_LONGEST_COPY, _LONGEST_INSERT = 0xFFFF, 0x7F
_BASES_BYTES = 32 * 1024 * 1024


class PackWriter:
    """Objects can be read once `flush` has put their pack into `folder`."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._start()

    def _start(self) -> None:
        self._pending = bytearray(b"PACK\0\0\0\2\0\0\0\0")
        self._written = 0
        self._entries: dict[bytes, int] = {}  # offset and checksum as one number, to save memory
        self._bases: dict[str, tuple[bytes, int, int]] = {}  # content, offset and depth
        self._bases_bytes = 0

    def add(self, kind: str, content: bytes, series: str | None = None) -> str:
        """Versions in one `series` are stored as the difference from the one before."""
        hasher = hashlib.sha1(f"{kind} {len(content)}\0".encode())
        hasher.update(content)
        name = hasher.digest()
        if name not in self._entries:
            offset = self._written + len(self._pending)
            base, at, depth = self._bases.pop(series or "", (b"", 0, _LONGEST_CHAIN))
            self._bases_bytes -= len(base)
            if depth < _LONGEST_CHAIN:
                delta = _delta(base, content)
                record = _header(OFFSET_DELTA, len(delta)) + _distance(offset - at)
                record, depth = record + _deflated(delta), depth + 1
            else:
                record, depth = _header(_KINDS[kind], len(content)) + _deflated(content), 0
            if series and len(content) >= _SMALLEST_BASE:
                self._remember(series, content, offset, depth)
            self._entries[name] = offset << 32 | zlib.crc32(record)
            self._pending += record
            if len(self._pending) > 1 << 20:
                self._spill()
        return name.hex()

    def _remember(self, series: str, content: bytes, offset: int, depth: int) -> None:
        self._bases[series] = (content, offset, depth)
        self._bases_bytes += len(content)
        while self._bases_bytes > _BASES_BYTES:
            self._bases_bytes -= len(self._bases.pop(next(iter(self._bases)))[0])

    def _spill(self) -> None:
        with open(f"{self._folder}/tmp_writing", "ab" if self._written else "wb") as file:
            self._written += file.write(self._pending)
        self._pending.clear()

    def flush(self) -> None:
        if not self._entries:
            return
        self._spill()
        with open(f"{self._folder}/tmp_writing", "r+b") as file:
            file.seek(8)
            file.write(len(self._entries).to_bytes(4))
            file.seek(0)
            checksum = hashlib.file_digest(file, "sha1").digest()
            file.write(checksum)
        stem = f"{self._folder}/pack-{checksum.hex()}"
        os.rename(f"{self._folder}/tmp_writing", f"{stem}.pack")
        disk.replace(f"{stem}.idx", self._index(checksum), durable=False)
        self._start()

    def _index(self, checksum: bytes) -> bytes:
        names = sorted(self._entries)
        counts = [0] * 256
        checksums, offsets, far = bytearray(), bytearray(), bytearray()
        for name in names:
            counts[name[0]] += 1
            offset, crc = divmod(self._entries[name], 1 << 32)
            checksums += crc.to_bytes(4)
            offsets += (offset if offset < 1 << 31 else 1 << 31 | len(far) // 8).to_bytes(4)
            far += offset.to_bytes(8) if offset >= 1 << 31 else b""
        fanout = (total.to_bytes(4) for total in accumulate(counts))
        body = b"".join([b"\xfftOc\0\0\0\2", *fanout, *names, checksums, offsets, far, checksum])
        return body + hashlib.sha1(body).digest()


def _deflated(data: bytes) -> bytes:
    """For small data, clearing zlib's usual tables would be most of the work."""
    if len(data) < 128:  # a tree or a delta, and mostly IDs: one stored block
        lengths = bytes((len(data), 0, len(data) ^ 0xFF, 0xFF))
        return b"\x78\x01\x01" + lengths + data + zlib.adler32(data).to_bytes(4)
    if len(data) > 2048:
        return zlib.compress(data, 1 if len(data) > 16384 else 6)
    stream = zlib.compressobj(6, zlib.DEFLATED, 11, 3)
    return stream.compress(data) + stream.flush()


def _size(number: int) -> bytes:
    parts = []
    while number > 0x7F:
        parts.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*parts, number])


def _header(kind: int, length: int) -> bytes:
    first = kind << 4 | length & 0xF
    return bytes([first | 0x80]) + _size(length >> 4) if length > 0xF else bytes([first])


def _distance(number: int) -> bytes:
    parts = [number & 0x7F]
    while number := number >> 7:
        number -= 1
        parts.append(number & 0x7F | 0x80)
    return bytes(reversed(parts))


def _delta(base: bytes, content: bytes) -> bytes:
    """Copy the common start and end, and spell out what lies between."""
    head = common_length(base, content)
    tail = _common_end(base, content, min(len(base), len(content)) - head)
    middle = content[head : len(content) - tail]
    pieces = (middle[at : at + _LONGEST_INSERT] for at in range(0, len(middle), _LONGEST_INSERT))
    inserts = b"".join(bytes([len(piece)]) + piece for piece in pieces)
    sizes = _size(len(base)) + _size(len(content))
    return sizes + _copies(0, head) + inserts + _copies(len(base) - tail, len(base))


def _common_end(one: bytes, other: bytes, most: int) -> int:
    low, high = max(0, most - 20), most  # most often one ID in a tree has changed
    if not one.endswith(other[len(other) - low :]):
        low, high = 0, low
    while high - low > 20:
        half = (low + high) // 2
        is_same = one.endswith(other[len(other) - half : len(other) - low], 0, len(one) - low)
        low, high = (half, high) if is_same else (low, half)
    return low


def _copies(start: int, end: int) -> bytes:
    return b"".join(
        b"\xbf" + at.to_bytes(4, "little") + min(_LONGEST_COPY, end - at).to_bytes(2, "little")
        for at in range(start, end, _LONGEST_COPY)
    )
