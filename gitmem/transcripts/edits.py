"""What a file would hold after a tool's call, worked out as the hosts' own tools do."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.transcripts.model import FileChange

# The tools forgive these in the old text, as they do blanks at a line's ends.
_PLAIN_MARKS = str.maketrans("‘’“”–—\u00a0", "''\"\"-- ")


class Unclear(Exception):
    """The call does not say what the file would hold, and the tool would refuse it too."""


def applied(text: str | None, change: FileChange) -> str | None:
    """None stands for no file."""
    if change.deletes or change.content is not None:
        return change.content
    if not (change.edits or change.moved_from):
        raise Unclear
    if change.is_patch:
        return _patched(text or "", change.edits)
    text = text or ""
    for number, (old, new) in enumerate(change.edits):
        text = _edited(text, old.replace("\r\n", "\n"), new, number in change.everywhere)
    return text


def _edited(text: str, old: str, new: str, everywhere: bool) -> str:
    if not old:
        return text + new
    if text.count(old) == 1 or (everywhere and old in text):
        return text.replace(old, new)
    lines, wanted = text.split("\n"), old.strip("\n").split("\n")
    places = _places(lines, wanted)
    if len(places) != 1:
        raise Unclear
    lines[places[0] : places[0] + len(wanted)] = new.strip("\n").split("\n") if new else []
    return "\n".join(lines)


def _patched(text: str, edits: list[tuple[str, str]]) -> str:
    lines, start = _lines_of(text), 0
    for old, new in edits:
        wanted, written = _lines_of(old), _lines_of(new)
        at = next((place for place in _places(lines, wanted) if place >= start), None)
        if not wanted:
            at = len(lines)
        if old == new:  # an anchor, which may also be the next hunk's first line
            start = start if at is None else at
            continue
        if at is None:
            raise Unclear
        lines[at : at + len(wanted)] = written
        start = at + len(written) if wanted else start
    return "".join(f"{line}\n" for line in lines)


def _lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _places(lines: list[str], wanted: list[str]) -> list[int]:
    """Where these lines stand word for word, or else nearly."""
    for plain in (str, lambda line: line.strip().translate(_PLAIN_MARKS)):
        have, want = list(map(plain, lines)), list(map(plain, wanted))
        starts = (at for at, line in enumerate(have) if [line] == want[:1])
        if found := [at for at in starts if have[at : at + len(want)] == want]:
            return found
    return []
