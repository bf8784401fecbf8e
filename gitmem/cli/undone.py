"""The output of an undo: the very text that it took out or put back."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.screen import dim, green, next_step, red
from gitmem.text.markdown import is_bullet
from gitmem.text.plain import count, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.history.delivery import Applied
    from gitmem.history.patches import FilePatch

_MOST_FILES, _MOST_LINES, _LEAST_OF_A_FILE, _LONGEST_LINE = 12, 30, 4, 200


def undone(result: Applied, sentence: str, nothing: str) -> Iterator[Line]:
    """As `views.applied`, with the changed lines under each file."""
    if result.dry_run or result.handover or not result.commit:
        yield from views.applied(result, sentence, nothing)
        return
    yield views.done(sentence, result)
    files = result.files[:_MOST_FILES]
    room = max(_MOST_LINES // (len(files) or 1), _LEAST_OF_A_FILE)
    is_cut = len(files) < len(result.files)
    for file in files:
        lines = _changed_lines(file)
        added = [" ", green(f"+{file.added}")] if file.added else []
        removed = [" ", red(f"-{file.removed}")] if file.removed else []
        yield [f"  {file.path}", *([" "] if added or removed else []), *added, *removed]
        yield from lines[:room]
        if len(lines) > room:
            is_cut = True
            yield dim(f"    and {count(len(lines) - room, 'more line')}")
    if len(files) < len(result.files):
        yield dim(f"  and {count(len(result.files) - len(files), 'more file')}")
    yield from views.others_files(result.hidden, result.files)
    if is_cut:
        yield next_step("To see all of it", f"show {views.short_id(result.id)}")


def _changed_lines(file: FilePatch) -> list[Line]:
    paints = {"+": green, "-": red}
    return [
        ["    ", paints[line.sign](f"{line.sign} {_shown(line.text)}")]
        for hunk in file.hunks
        for line in hunk.lines
        if line.sign in paints and line.text.strip()
    ]


def _shown(line: str) -> str:
    """Without its bullet, which would read as a second sign."""
    bare = line.lstrip()
    indent = line[: len(line) - len(bare)]
    return shorten(indent + bare[2:] if is_bullet(bare) else line, _LONGEST_LINE)
