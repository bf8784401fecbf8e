"""Secrets masked in a file's bytes, leaving every other byte and every line where it is."""

from __future__ import annotations

from gitmem.text import secrets
from gitmem.text.document import sniff

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


def mask_bytes(data: bytes, allow: Collection[str] = ()) -> bytes:
    bom, codec = sniff(data)
    content = data[len(bom) :]
    if codec == "utf-8":
        text = content.decode(codec, "surrogateescape")
        masked = secrets.mask(text, allow)
        return data if masked == text else bom + masked.encode(codec, "surrogateescape")
    # `echo >>` leaves single-byte text at the end of a UTF-16 file, so look both ways.
    content = _starred(content, allow)
    even = len(content) - len(content) % 2
    text = content[:even].decode(codec, "surrogatepass")
    return bom + secrets.mask(text, allow).encode(codec, "surrogatepass") + content[even:]


def _starred(content: bytes, allow: Collection[str]) -> bytes:
    """Star out single-byte secrets in place: any other length would shift the UTF-16 pairs."""
    starred = bytearray(content)
    for secret in secrets.find(content.decode("latin-1"), allow):
        for index in range(secret.start, secret.end):
            if 32 < starred[index] < 127:
                starred[index] = ord("*")
    return bytes(starred)


def is_masked(line: str) -> bool:
    return secrets.MASK_PREFIX in line
