"""A file without the parts that a person undoes, and with all that was written since."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.features.watchdog import restore
from gitmem.features.watchdog.verify import Watch
from gitmem.git.objects import blob_id
from gitmem.text.document import Document
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.placing import put_back
from gitmem.text.markdown import is_structure
from gitmem.text.plain import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.inbox.changes import Changes
    from gitmem.features.inbox.items import Part
    from gitmem.history.versions import Versions
    from gitmem.store.transaction import Transaction


def being_written(path: str) -> Refused:
    hint = "Nothing was changed. See what waits now with: gitmem inbox"
    return Refused("stale-item", f"{path} is being written just now.", hint)


def require_unchanged(change: Transaction, versions: Versions, path: str) -> None:
    if blob_id(change.read(path).masked) != versions.current(path):
        raise being_written(path)


def revert(change: Transaction, changes: Changes, chosen: dict[str, list[Part]]) -> list[str]:
    """Write the files. Returns what could not be undone, and why."""
    skipped: list[str] = []
    for path, parts in chosen.items():
        if any(part.left or part.came or part.is_whole for part in parts):
            require_unchanged(change, changes.versions, path)
            skipped += _revert_file(change, changes, path, parts)
        else:  # an alarm for lines that were never ruled on, or in a session's file
            skipped += restore.mend(change, [path])[1]
    return skipped


def _quote(line: str) -> str:
    return f'"{shorten(line.strip(), 60)}"'


def _revert_file(change: Transaction, changes: Changes, path: str, parts: list[Part]) -> list[str]:
    backlog, sides = changes.ledger.backlog(path), changes.ledger.sides(path)
    source, live = changes.versions.data(backlog.ruled_blob), change.read(path)
    if any(part.is_whole for part in parts):
        is_plain = live.masked == live.data or source is None
        data = source if is_plain else live.rewritten(sides.old)
        change.write(path, data, executable=backlog.is_executable)
        return []
    lines, entries = sides.old, changes.store.layout.is_entry_file(path)
    stuck: list[str] = []
    left = {index for part in parts for index in part.left}
    came = {index for part in parts for index in part.came}
    if len(left) < len(sides.left) or len(came) < len(sides.came):
        dropped = sides.with_their_blanks(came)
        placed = put_back(Alignment(sides.old, sides.new), left, dropped, entries=entries)
        lines = placed.lines
        stuck += [
            f"{_quote(sides.old[i])} has no place where it means the same" for i in placed.unplaced
        ]
        stuck += [
            f"{_quote(sides.new[i])} stays, since later lines hang on it"
            for i in placed.kept
            if not is_structure(sides.new[i])  # such a heading now waits with those lines
        ]
    ruled = {sides.old[index].rstrip() for index in sides.left}
    if any(part.alarm and not ruled.issuperset(map(str.rstrip, part.removed)) for part in parts):
        # Lines that came after the last ruling were lost along with the others.
        for loss in Watch(changes.versions).examine([path]):
            lines, unplaced = loss.mended(lines)
            stuck += [f"{_quote(line)} has no place where it means the same" for line in unplaced]
    if source is None and not any(map(str.strip, lines)):
        change.write(path, None)
    elif source and live.masked == live.data and lines == Document(source).lines:
        change.write(path, source, executable=backlog.is_executable)
    else:
        change.write(path, live.rewritten(lines, Document(source) if source else None))
    return [f"{path}: {problem}." for problem in stuck]
