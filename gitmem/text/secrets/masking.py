"""Secrets masked in a file's bytes, leaving every other byte and every line where it is."""

from __future__ import annotations

from gitmem.text.document import sniff
from gitmem.text.secrets import detect

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def mask_bytes(data: bytes, allow: Collection[str] = ()) -> bytes:
    bom, codec = sniff(data)
    content = data[len(bom) :]
    if b"\0" in content:  # `>>` leaves UTF-8 in a UTF-16 file, or the reverse: look both ways
        content = _starred(content, allow, in_pairs=codec == "utf-8")
    if codec == "utf-8":
        text = content.decode(codec, "surrogateescape")
        return bom + detect.mask(text, allow).encode(codec, "surrogateescape")
    even = len(content) - len(content) % 2
    text = content[:even].decode(codec, "surrogatepass")
    return bom + detect.mask(text, allow).encode(codec, "surrogatepass") + content[even:]


def _starred(content: bytes, allow: Collection[str], in_pairs: bool) -> bytes:
    """Star out secrets of the other encoding in place, which keeps the UTF-16 pairs aligned."""
    starred = bytearray(content)
    for first, step in ((0, 2), (1, 2)) if in_pairs else ((0, 1),):
        for secret in detect.find(content[first::step].decode("latin-1"), allow):
            for index in range(first + secret.start * step, first + secret.end * step, step):
                if 32 < starred[index] < 127:
                    starred[index] = ord("*")
    return bytes(starred)


def is_masked(line: str) -> bool:
    return detect.MASK_PREFIX in line
