"""Session keys: the line that claims a file, and the file's name."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.text.document import read_lines
from gitmem.text.plain import raw, without_controls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

KEY_LINE_START = "<!-- session-key:"
MAX_KEY_LENGTH = 1000
KEY_LINE_BYTES = 4 * MAX_KEY_LENGTH + 96  # enough of a file to hold its key line
_MAX_STEM_LENGTH = 120


def check_key(key: str) -> str:
    """Keys are compared exactly, so one that would need escaping is refused, not altered."""
    if not key.strip():
        problem = "is empty"
    elif len(key) > MAX_KEY_LENGTH:
        problem = f"is longer than {MAX_KEY_LENGTH:,} characters"
    elif key != key.strip():
        problem = "starts or ends with a blank"
    elif without_controls(key) != key or any(mark in key for mark in ("\n", "\t", "<!--", "-->")):
        problem = "holds a line break, a control character or a comment marker"
    else:
        return key
    raise BadInput(
        "bad-session-key",
        f"The session key {problem}.",
        "Give the key as the host names it, for example: --session agent:main:main",
    )


def key_line(key: str) -> str:
    return f"{KEY_LINE_START} {key} -->"


def key_of(data: bytes | None) -> str | None:
    """The session that a file's first line names, if it names one."""
    start = (data or b"")[:KEY_LINE_BYTES]
    if b"session-key:" not in start[:64].replace(b"\0", b""):
        return None
    line = "".join(read_lines(start)[:1]).strip()
    name, _, key = line.removeprefix("<!--").removesuffix("-->").partition(":")
    is_comment = line.startswith("<!--") and line.endswith("-->")
    return (key.strip() or None) if is_comment and name.strip() == "session-key" else None


def key_in(lines: Sequence[str]) -> str | None:
    return key_of(raw(lines[0])) if lines else None


def file_stem(key: str) -> str:
    stem = "".join(c if c.isascii() and (c.isalnum() or c in "._-") else "_" for c in key)
    # A leading dot would hide the file, and a leading dash would make it look like a flag.
    return ("_" + stem[1:] if stem.startswith((".", "-")) else stem)[:_MAX_STEM_LENGTH]


def channel_of(key: str) -> str:
    """`telegram` for agent:main:telegram:group:1, `main` for agent:main:main."""
    parts = key.split(":")
    return (parts[2] if parts[0] == "agent" and len(parts) > 2 else parts[0])[:40] or "session"
