"""Bytes on disk as lines, last line first, in bounded memory."""

from __future__ import annotations

import io
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import IO, Any

MAX_LINE_BYTES = 32 * 2**20
BLOCK_BYTES = 64 * 2**10
MAX_UNPACKED_IN_MEMORY = 4 * 2**20
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")


def backwards(stream: IO[bytes]) -> Iterator[tuple[int, bytes | None]]:
    """Each line with its offset, or None in place of one that is over the limit.

    The first one is whatever follows the last newline, so it is empty in a whole file.
    """
    line_end = position = stream.seek(0, os.SEEK_END)
    while position:
        size = min(BLOCK_BYTES, position)
        position -= size
        stream.seek(position)
        block = stream.read(size)
        newline = len(block)
        while (newline := block.rfind(b"\n", 0, newline)) >= 0:
            start = position + newline + 1
            if line_end <= position + len(block):
                yield start, block[newline + 1 : line_end - position]
            else:
                yield start, _span(stream, start, line_end)
            line_end = start - 1
    yield 0, _span(stream, 0, line_end)


def _span(stream: IO[bytes], start: int, end: int) -> bytes | None:
    if end - start > MAX_LINE_BYTES:
        return None
    stream.seek(start)
    return stream.read(end - start)


def plain(stream: IO[bytes], on_damage: Callable[[], None]) -> IO[bytes]:
    """The stream as seekable UTF-8. A zstd or UTF-16 one is converted, and closed."""
    stream.seek(0)
    head = stream.read(4)
    stream.seek(0)
    if head == ZSTD_MAGIC:
        with stream:
            return _spooled(_unpacked(stream, on_damage))
    if head[:2] in UTF16_MARKS:
        with io.TextIOWrapper(stream, encoding="utf-16", errors="replace") as text:
            return _spooled(part.encode() for part in iter(lambda: text.read(BLOCK_BYTES), ""))
    return stream


def unpack_row(frame: bytes) -> bytes | None:
    """One compressed event; None when it is over the limit, empty when it is damaged."""
    zstd = _zstd()
    try:
        data: bytes = zstd.ZstdDecompressor().decompress(frame, MAX_LINE_BYTES + 1)
    except zstd.ZstdError:
        return b""
    return data if len(data) <= MAX_LINE_BYTES else None


def _zstd() -> Any:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd


def _unpacked(stream: IO[bytes], on_damage: Callable[[], None]) -> Iterator[bytes]:
    zstd = _zstd()
    try:
        with zstd.ZstdFile(stream) as reader:
            # read() would throw away what it had gathered when it meets the damage.
            while block := reader.read1(BLOCK_BYTES):
                yield block
    except (EOFError, zstd.ZstdError):
        on_damage()


def _spooled(blocks: Iterator[bytes]) -> IO[bytes]:
    memory = io.BytesIO()
    for block in blocks:
        memory.write(block)
        if memory.tell() > MAX_UNPACKED_IN_MEMORY:
            import tempfile

            spool = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
            spool.write(memory.getbuffer())
            spool.writelines(blocks)
            return spool
    return memory
