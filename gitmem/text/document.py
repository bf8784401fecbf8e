"""A file as lines of text, and back again without disturbing the bytes that stay."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_BOMS = ((b"\xef\xbb\xbf", "utf-8"), (b"\xff\xfe", "utf-16-le"), (b"\xfe\xff", "utf-16-be"))


def sniff(data: bytes) -> tuple[bytes, str]:
    """The byte order mark and the codec. Legacy encodings are judged later, line by line."""
    for bom, codec in _BOMS:
        if data.startswith(bom):
            return bom, codec
    start = data[:512]
    # A NUL after the first line is UTF-16 that was appended to a file of another encoding.
    before_nul, nul, _ = start.partition(b"\0")
    is_appended = b"\n" in before_nul[:-1] and len(before_nul) > 3 and min(before_nul) >= 9
    if nul and not is_appended:
        readings = [(start.decode(codec, "ignore"), codec) for codec in ("utf-16-le", "utf-16-be")]
        text, codec = max(readings, key=lambda reading: sum(map(str.isascii, reading[0])))
        if min(text, default="") >= "\t" and sum(map(str.isascii, text)) * 8 > len(text):
            return b"", codec
    return b"", "utf-8"


def is_binary(data: bytes | None) -> bool:
    """Whether lines mean nothing here. Stray NULs do not make a note binary."""
    if not data or b"\0" not in data[:8000] or sniff(data)[1] != "utf-8":
        return False
    start = data[:8000].rstrip(b"\0")
    controls = len(start) - len(start.translate(None, bytes(range(1, 9))))
    return not start or (controls + start.count(b"\0\0")) * 200 > len(start)


def read_lines(data: bytes | None) -> list[str]:
    """The lines without their ends, the same in every encoding. A binary has none."""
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


def _legacy_codec(line: bytes) -> str:
    """GBK comes as runs of high bytes, Windows-1252 as single ones inside words."""
    import re

    try:
        line.decode("gbk")
    except UnicodeDecodeError:
        return "cp1252"
    is_chinese = re.search(rb"[\x80-\xff]{4}|(?<![A-Za-z\x80-\xff])[\xa1-\xfe]{2}", line)
    return "gbk" if is_chinese else "cp1252"


def _decode_line(line: bytes) -> tuple[str, str]:
    if b"\0" in line:  # UTF-16 that PowerShell's >> appended: its ASCII is still legible
        line = line.replace(b"\0", b"").rstrip(b"\r")
    try:
        return line.decode(), "utf-8"
    except UnicodeDecodeError:
        codec = _legacy_codec(line)
        return line.decode(codec, "replace"), codec


def decode_leniently(data: bytes) -> str:
    """Text in whatever encoding it was saved, with LF line ends."""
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
        self._legacy: str | None = None
        self._odd_byte = b""
        self._bodies: list[bytes] = []
        self._ends: list[str] = []
        self.lines: list[str] = []
        if data and not is_binary(data):
            self._split(data[len(self._bom) :])
        self._unmasked = self.lines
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
        if self._codec != "utf-8":
            self.lines = [body.decode(carrier, "replace") for body in self._bodies]
            return
        decoded = [_decode_line(body) for body in self._bodies]
        self.lines = [line for line, _ in decoded]
        codecs = [codec for line, codec in decoded if not line.isascii()]
        if codecs and not self._bom and "utf-8" not in codecs:
            self._legacy = max(sorted(set(codecs)), key=codecs.count)

    def holds_secret(self, index: int) -> bool:
        """Whether this line has something that history has only a mask for."""
        return self.masked != self.data and self._unmasked[index] != self.lines[index]

    def is_mixed_by(self, data: bytes | None) -> bool:
        """Whether that next version has lines in UTF-8 beside this one's legacy encoding."""
        if not (self._legacy and data) or plain_text(data.replace(b"\r", b"")) is not None:
            return False
        return Document(data)._legacy is None

    def _encode(self, line: str) -> bytes:
        if self._legacy:
            body = line.encode(self._legacy, "replace")
            if _decode_line(body)[0] == line:
                return body
        # A line that the legacy encoding cannot hold is written as UTF-8, never with "?".
        return line.encode(self._codec, "replace")

    def rewritten(self, lines: Sequence[str], source: Document | None = None) -> bytes:
        """The file holding `lines`. New ones take this file's encoding and line ends.

        Lines that come back from `source` keep their bytes where the encodings agree, and a
        file that is gone or empty takes its form from there.
        """
        if source and not self.data:
            return source.rewritten(lines)
        if lines[: len(self.lines)] == self.lines:
            kept = {index: index for index in range(len(self.lines))}
        elif self.data == "\n".join([*self.lines, ""]).encode(errors="replace"):
            kept = {}  # no line has bytes or an end of its own, so which is which does not matter
        else:
            from gitmem.text.lines.matching import match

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
