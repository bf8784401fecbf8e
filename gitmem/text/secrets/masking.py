"""Secrets masked in a file's bytes, leaving every other byte and every line where it is."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from gitmem.text.document import is_binary, sniff
from gitmem.text.secrets import detect

_MOST_MASKS, _LONGEST_LINE = 4, 2000  # bound the work of fitting one line to another


def mask_bytes(data: bytes, allow: Collection[str] = ()) -> bytes:
    bom, codec = sniff(data)
    content = data[len(bom) :]
    if b"\0" in content:  # `>>` leaves UTF-8 in a UTF-16 file, or the reverse: look both ways
        content = _starred(content, allow, in_pairs=codec == "utf-8")
        if codec == "utf-8" and not is_binary(data):
            content = _starred_as_utf16(content, allow)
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


def _starred_as_utf16(content: bytes, allow: Collection[str]) -> bytes:
    """A label or a value in another script shows only when the pairs are read as pairs."""
    for codec, first in (("utf-16-le", 0), ("utf-16-le", 1), ("utf-16-be", 0), ("utf-16-be", 1)):
        last = len(content) - (len(content) - first) % 2
        text = content[first:last].decode(codec, "surrogatepass")
        for secret in detect.find(text, allow):
            stars = "".join(c if c.isspace() else "*" for c in text[secret.start : secret.end])
            text = text[: secret.start] + stars + text[secret.end :]
        content = content[:first] + text.encode(codec, "surrogatepass") + content[last:]
    return content


def is_masked(line: str) -> bool:
    return detect.MASK_PREFIX in line


def remasked(old: Mapping[int, str], new: Mapping[int, str]) -> dict[int, int]:
    """Old to new, for lines that differ only in what is masked: the rules have changed."""
    pairs: dict[int, int] = {}
    for masked, others, is_forward in ((new, old, False), (old, new, True)):
        taken = set(pairs.values() if is_forward else pairs)
        done = set(pairs if is_forward else pairs.values())
        for index, line in masked.items():
            if index in done or not is_masked(line):
                continue
            fitting = (i for i, x in others.items() if i not in taken and _is_masked_form(line, x))
            if (other := next(fitting, None)) is not None:
                taken.add(other)
                pairs.update({index: other} if is_forward else {other: index})
    return pairs


def _is_masked_form(masked: str, line: str) -> bool:
    first, *rest = masked.split(detect.MASK_PREFIX)
    if not line.startswith(first):
        return False
    import re

    # A table's cell or a key's line is a secret only in its place, so any one word will do.
    pieces = [first, *(part.partition("]")[2] for part in rest)]
    value = r"(?:\S+|-----[A-Z ]+-----)"
    is_short = len(pieces) <= _MOST_MASKS and len(line) <= _LONGEST_LINE
    if is_short and re.fullmatch(value.join(map(re.escape, pieces)), line):
        return True
    return detect.mask(line) == masked
