"""A file as lines of text, and back again without disturbing the bytes that stay.

A file is UTF-8 unless its byte order mark says otherwise. No other encoding is guessed: a byte
that is not UTF-8 stands in its line as a lone surrogate, and is written back as it was.
"""

from __future__ import annotations

from gitmem.text.plain import from_raw, raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

MASK_PREFIX = "[gitmem:redacted:"
_MASK = MASK_PREFIX.encode()
_BOMS = ((b"\xef\xbb\xbf", "utf-8"), (b"\xff\xfe", "utf-16-le"), (b"\xfe\xff", "utf-16-be"))
# Binary formats that look like text at both ends, each with the offset of its signature.
_SIGNATURES = ((0, b"SQLite format 3\0"), (0, b"%PDF"), (257, b"ustar"))
# UTF-16 may hold half a pair. Only the halves that stand for a byte can go into a UTF-8 file.
_OTHER_HALVES = (range(0xD800, 0xDC80), range(0xDD00, 0xE000))


def sniff(data: bytes) -> tuple[bytes, str]:
    """The byte order mark and the codec."""
    return next((form for form in _BOMS if data.startswith(form[0])), (b"", "utf-8"))


def is_binary(data: bytes | None) -> bool:
    """Whether lines mean nothing here. As for git, only a file with a NUL can be binary.

    A note is UTF-8, begins with a printable character and is written in lines. Stray bytes or
    another encoding take one of the three away. Data lacks at least two.
    """
    if not data or b"\0" not in data or sniff(data)[0]:
        return False
    if any(data.startswith(signature, offset) for offset, signature in _SIGNATURES):
        return True
    content = data.rstrip(b"\0")  # a crash leaves NULs at the end, and so does UTF-16
    if b"\0" not in content:
        return not content
    first_line, line_end, _ = content.partition(b"\n")
    first = from_raw(first_line).replace("\t", " ").rstrip("\r")
    begins_as_text = first[:1].isprintable()
    is_in_lines = content.endswith(b"\n") or bool(line_end and first and first.isprintable())
    return is_utf8(content) + begins_as_text + is_in_lines < 2


def is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def is_unreadable(line: str) -> bool:
    """Whether a line holds bytes that are no text in UTF-8. UTF-16 without a mark has NULs."""
    return "\0" in line or not (line.isascii() or is_utf8(line.encode("utf-8", "surrogatepass")))


def is_mixed(data: bytes | None) -> bool:
    """Whether no one encoding reads all its lines. ASCII is the same in all but UTF-16."""
    if not data or plain_text(data) is not None:
        return False
    lines = read_lines(data)
    unreadable = set(filter(is_unreadable, lines))
    is_wide = any("\0" in line for line in unreadable)
    others = (line for line in lines if line and line not in unreadable)
    return bool(unreadable) and any(is_wide or not line.isascii() for line in others)


def read_lines(data: bytes | None) -> list[str]:
    """The lines without their ends. A binary has none."""
    if not data:
        return []
    text = plain_text(data)
    if text is None:
        return Document(data).lines
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return lines


def plain_text(data: bytes) -> str | None:
    """The text, if the file is UTF-8 with nothing particular about its start or its line ends."""
    if b"\r" in data or b"\0" in data or data.startswith(_BOMS[0][0]):
        return None
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _from_utf16(body: bytes, codec: str) -> str:
    line = body.decode(codec, "surrogatepass")
    if not is_unreadable(line):
        return line
    return "".join("\ufffd" if any(ord(c) in r for r in _OTHER_HALVES) else c for c in line)


def may_have_masks(data: bytes | None, masked: bytes | None) -> bool:
    """A quick look at a file and its masked form. In UTF-16, a mask has NULs in it."""
    if data != masked:
        return True
    return bool(data and (_MASK in data or (b"\0" in data and not is_binary(data))))


def decode_leniently(data: bytes) -> str:
    """The whole text, without a byte order mark and with LF line ends."""
    return "\n".join(read_lines(data))


class Document:
    """One version of a file. `data` is None when there is no such file.

    `masked` is the same file with its secrets masked. `lines` shows that view, while
    `rewritten` keeps the real bytes of every line that stays.
    """

    def __init__(self, data: bytes | None, masked: bytes | None = None) -> None:
        self.data = data
        self.masked = data if masked is None else masked
        self._bom, self._codec = sniff(data or b"")
        self._odd_byte = b""
        self._bodies: list[bytes] = []
        self._ends: list[str] = []
        self.lines: list[str] = []
        if data and not is_binary(data):
            self._split(data[len(self._bom) :])
        self.unmasked = self.lines
        if self.masked != data:
            self.lines = read_lines(self.masked)

    def _split(self, content: bytes) -> None:
        if self._codec == "utf-8":
            carrier, errors = "latin-1", "strict"  # maps bytes to characters one to one
        else:
            carrier, errors = self._codec, "surrogatepass"
            if len(content) % 2:
                content, self._odd_byte = content[:-1], content[-1:]
        text = content.decode(carrier, errors)
        separator = "\r" if "\r" in text and "\n" not in text else "\n"
        *ended, unfinished = text.split(separator)
        bodies = [piece.rstrip("\r") for piece in ended]
        self._ends = [p[len(b) :] + separator for p, b in zip(ended, bodies, strict=True)]
        if unfinished:
            bodies.append(unfinished)
            self._ends.append("")
        self._bodies = [body.encode(carrier, errors) for body in bodies]
        if self._codec == "utf-8":
            self.lines = [from_raw(body) for body in self._bodies]
        else:
            self.lines = [_from_utf16(body, self._codec) for body in self._bodies]

    def holds_secret(self, index: int) -> bool:
        """Whether this line has something that history has only a mask for."""
        return self.masked != self.data and self.unmasked[index] != self.lines[index]

    def _encode(self, line: str) -> bytes:
        return raw(line) if self._codec == "utf-8" else line.encode(self._codec, "surrogatepass")

    def rewritten(self, lines: Sequence[str], source: Document | None = None) -> bytes:
        """The file holding `lines`. New ones take this file's encoding and line ends.

        Lines that come back from `source` keep their bytes where the encodings agree, and a
        file that is gone or empty takes its form from there.
        """
        if source and not self.data:
            return source.rewritten(lines)
        if lines[: len(self.lines)] == self.lines:
            kept = {index: index for index in range(len(self.lines))}
        elif self.data == raw("\n".join([*self.lines, ""])):
            kept = {}  # no line has bytes or an end of its own, so which is which does not matter
        else:
            from gitmem.text.matching import match

            kept = {new: old for old, new in enumerate(match(self.lines, lines)) if new >= 0}
        # A line that moved keeps its bytes too: they may hold a secret that history lacks.
        moved: dict[str, list[bytes]] = {}
        for left in sorted(set(range(len(self.lines))).difference(kept.values())):
            moved.setdefault(self.lines[left], []).append(self._bodies[left])
        known = {}
        if source and (source._codec, source._bom) == (self._codec, self._bom):
            known = dict(zip(source.lines, source._bodies, strict=True))
        ends = [end for end in self._ends if end] or ["\n"]
        newline = max(("\n", "\r\n", "\r"), key=ends.count)
        parts = [self._bom]
        for index, line in enumerate(lines):
            old = kept.get(index)
            if old is not None and self.lines[old] == line:
                body = self._bodies[old]
                end = self._ends[old] or ("" if index == len(lines) - 1 else newline)
            elif moved.get(line):
                body, end = moved[line].pop(0), newline
            else:
                body, end = known.get(line) or self._encode(line), newline
                if source is None and index + 1 == len(lines) == len(self.lines):
                    end = self._ends[index] and newline  # a reworded last line ends as it did
            parts += (body, end.encode(self._codec))
        return b"".join(parts) + self._odd_byte
