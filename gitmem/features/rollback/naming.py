"""From `--line` to a line of a live file: by its number, its whole text, or some of its words."""

from __future__ import annotations

import re

from gitmem.errors import BadInput, Refused
from gitmem.git.objects import blob_id
from gitmem.history import names
from gitmem.text.plain import one_line, shell_word, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_MOST_LISTED = 5


def line_at(store: Store, spec: str) -> tuple[str, int]:
    """The path and index for `PATH:LINE`, `PATH:LINE:TEXT` or `PATH:WORDS`.

    Text outlasts a number, so in the second form the number only decides between equal lines.
    `PATH:LINE@BLOB` holds only while the file is that version, so it never means a line's twin.
    """
    path, rest = _split(store, spec)
    if pinned := re.fullmatch(r"([0-9]{1,9})@([0-9a-f]{12})", rest):
        names.visible_lines(store, path)
        if not (blob_id(store.read(path).masked) or "").startswith(pinned[2]):
            problem = f"{path} has changed since, so line {pinned[1]} may be another one now."
            hint = f"Nothing was changed. See the file with: gitmem blame {shell_word(path)}"
            raise Refused("stale-line", problem, hint)
        rest = pinned[1]
        spec = f"{spec.rpartition(':')[0]}:{rest}"
    if _is_number(rest) and (place := names.line_named(store, spec)):
        return place
    lines = names.visible_lines(store, path)
    number, _, text = rest.partition(":")
    found = []
    if _is_number(number) and text.strip():
        found = [index for index, line in enumerate(lines) if _plain(line) == _plain(text)]
        if int(number) - 1 in found:
            found = [int(number) - 1]
    if not found:
        words = _plain(rest).casefold()
        found = [index for index, line in enumerate(lines) if words in _plain(line).casefold()]
    if not found:
        raise BadInput(
            "no-such-line",
            f"No line of {path} holds {names.quoted(store, rest)}; it may be gone already.",
            f"See the file with: gitmem show {shell_word(path)}",
        )
    if len(found) > 1:
        listed = "; ".join(
            f"{path}:{index + 1} {shorten(one_line(lines[index]), 50)}"
            for index in found[:_MOST_LISTED]
        )
        raise BadInput(
            "ambiguous-line",
            f"{len(found)} lines hold {names.quoted(store, rest)}: {listed}",
            "Give more of the words, or the line's number.",
        )
    return path, found[0]


def _split(store: Store, spec: str) -> tuple[str, str]:
    """Both the path and the words may hold colons."""
    parts = spec.split(":")
    for cut in range(1, len(parts)):
        given, rest = ":".join(parts[:cut]), ":".join(parts[cut:])
        if given and rest.strip():
            path = store.worktree.relative(given)
            if store.worktree.exists(path) or given.endswith(".md"):
                return path, rest
    raise BadInput(
        "bad-call",
        f"{names.quoted(store, spec)} names no line of a memory file.",
        'Try: MEMORY.md:12, or "MEMORY.md:some of its words"',
    )


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def _plain(text: str) -> str:
    return " ".join(text.split())
