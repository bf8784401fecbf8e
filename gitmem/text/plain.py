"""Text that stays text: in a file, in a commit message and on a terminal."""

from __future__ import annotations

_LINE_BREAKS = "\r\v\f\x85\u2028\u2029"
_DIRECTION_OVERRIDES = (*range(0x202A, 0x202F), *range(0x2066, 0x206A))
_BYTES = range(0xDC80, 0xDD00)  # how `from_raw` gives those that are not UTF-8


def visible(text: str) -> str:
    """Text for a person to read, with all that a model would read in it spelled out."""
    text = without_controls(text)
    if text.isascii():
        return text
    from gitmem.text.invisible import spelled_out

    return spelled_out(text)


def without_controls(text: str) -> str:
    """Spell out control characters, so that none can move a cursor or reorder a line."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        return text
    return "".join(map(_spelled, text))


def _spelled(character: str) -> str:
    code = ord(character)
    if (code < 0x20 and character not in "\n\t") or 0x7F <= code < 0xA0:
        return f"\\x{code:02x}"
    if code in _BYTES:
        return f"\\x{code & 0xFF:02x}"
    if code in _DIRECTION_OVERRIDES or character in _LINE_BREAKS or 0xD800 <= code < 0xE000:
        return f"\\u{code:04x}"
    return character


def tidy(text: str) -> str:
    """Given text as it is stored: LF for every line break, no controls, no outer blanks.

    Bytes that are not UTF-8 stay as they are.
    """
    # In another encoding, what reads as a high control character is part of some letter.
    kept = {*_BYTES, *range(0x80, 0xA0)} if _has_bytes(text) else ()
    text = text.replace("\r\n", "\n")
    for line_break in _LINE_BREAKS:
        if ord(line_break) not in kept:
            text = text.replace(line_break, "\n")
    if kept:
        text = "".join(c if ord(c) in kept else _spelled(c) for c in text)
    else:
        text = without_controls(text)
    return "\n".join(line.rstrip() for line in text.strip().split("\n"))


def _has_bytes(text: str) -> bool:
    return not text.isascii() and any(ord(c) in _BYTES for c in set(text))


def one_line(text: str) -> str:
    return " ".join(line.strip() for line in tidy(text).split("\n") if line)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def count(number: int, noun: str) -> str:
    """`1 entry`, `2 entries`."""
    if number != 1:
        noun = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number:,} {noun}"


def shell_word(text: str) -> str:
    """Quote a name for a command that the user is told to type."""
    if visible(text) != text or "\n" in text or "\t" in text:  # these would not survive printing
        return "$'" + "".join(map(_shell_escaped, text)) + "'"
    if text and all(c.isalnum() or c in "@%+=:,./-_" for c in text):
        return text
    return "'" + text.replace("'", "'\\''") + "'"


def _shell_escaped(character: str) -> str:
    if character.isprintable() and character not in "'\\" and visible(character) == character:
        return character
    stored = raw(character) if ord(character) in _BYTES else character.encode(errors="replace")
    return "".join(f"\\x{byte:02x}" for byte in stored)


def shell_path(path: str) -> str:
    """The same for a path, which must not be taken for a flag."""
    return shell_word(f"./{path}" if path.startswith("-") else path)


def slug(name: str) -> str:
    words = "".join(c if c.isalnum() or c == "_" else " " for c in name.casefold()).split()
    return "-".join(words)[:60].rstrip("-") or "unnamed"


def raw(text: str) -> bytes:
    """A line, a path or a commit message as it is stored. Not all of them are UTF-8."""
    return text.encode("utf-8", "surrogateescape")


def from_raw(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def well_formed(text: str) -> str:
    """With U+FFFD for each lone surrogate, for what takes only Unicode: SQLite, a page, a host."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def command_in(root: str, command: str) -> str:
    """A `gitmem` command made to work from outside its workspace, unless it names a folder."""
    words = command.removeprefix("gitmem ")
    if words.startswith(("-C ", "clone ", "demo")):
        return command
    return f"gitmem -C {shell_word(root)} {words}"


def hint_in(root: str, hint: str) -> str:
    """In a sentence, a command stands after a colon or between backticks."""
    import re

    return re.sub(r"(?:(?<=: )|(?<=`))gitmem \S+ ?", lambda m: command_in(root, m[0]), hint)
