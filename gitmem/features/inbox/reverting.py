"""A file without the parts that a person undoes, and with all that was written since."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.features.inbox import intrusions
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
    from collections.abc import Collection

    from gitmem.features.inbox.backlog import Sides
    from gitmem.features.inbox.changes import Changes
    from gitmem.features.inbox.items import Part
    from gitmem.history.versions import Versions
    from gitmem.store.workspace import Transaction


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
        elif planted := [part for part in parts if part.intrusion]:
            require_unchanged(change, changes.versions, path)
            lines = intrusions.taken_back(change.read(path).lines, planted)
            if any(part.alarm for part in parts):
                lines, unplaced = _mended(changes, path, lines)
                skipped += _without_place(changes, path, unplaced)
            change.write_lines(path, lines)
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
    # Where wrong words are back in a line that still waits, only they go: the correction stays.
    forms = {
        index: backlog.corrected[text]
        for part in parts
        for index in (part.came if part.withdrawals else ())
        if backlog.corrected.get(text := sides.new[index].rstrip(), text).rstrip() != text
    }
    rest = [_apart_from(part, forms) for part in parts]
    lines, unplaced, needed = _without(sides, rest, changes.store.layout.is_entry_file(path))
    by_text = {sides.new[index]: form for index, form in forms.items()}
    lines = [by_text.get(line, line) for line in lines]
    if any(part.alarm for part in parts):
        lines, homeless = _mended(changes, path, lines)
        unplaced += homeless
    if source is None and not any(map(str.strip, lines)):
        change.write(path, None)
    elif source and live.masked == live.data and lines == Document(source).lines:
        change.write(path, source, executable=backlog.is_executable)
    else:
        change.write(path, live.rewritten(lines, Document(source) if source else None))
    return [
        *_without_place(changes, path, unplaced),
        *(f"{path}: {_quote(x)} stays, since other lines hang on it." for x in needed),
    ]


def _mended(changes: Changes, path: str, lines: list[str]) -> tuple[list[str], list[str]]:
    """With the lines that an alarm lists as lost; and those of them that have no place."""
    unplaced = []
    for loss in Watch(changes.versions).examine([path]):
        lines, homeless = loss.mended(lines)
        unplaced += homeless
    return lines, unplaced


def _without_place(changes: Changes, path: str, lines: list[str]) -> list[str]:
    mask = changes.store.secrets.mask_text
    return [f"{path}: {_quote(mask(x))} has no place where it means the same." for x in lines]


def _apart_from(part: Part, came: Collection[int]) -> Part:
    paired = {old for old, new in part.pairs if new in came}
    return part.replace(
        left=[index for index in part.left if index not in paired],
        came=[index for index in part.came if index not in came],
    )


def _without(
    sides: Sides, parts: list[Part], entries: bool
) -> tuple[list[str], list[str], list[str]]:
    """The new lines; those that could not come back; and those that could not go.

    The lines of an alarm are left for the watchdog, which knows the place of each.
    """
    came = {index for part in parts for index in part.came}
    if came == set(sides.came) and {i for part in parts for i in part.left} == set(sides.left):
        return sides.old, [], []
    left = {index for part in parts if not part.alarm for index in part.left}
    if not (left or came):
        return sides.new, [], []
    dropped = sides.with_their_blanks(came)
    placed = put_back(Alignment(sides.old, sides.new), left, dropped, entries=entries)
    # A heading that stays now waits with the lines under it, which is no failure.
    needed = [sides.new[index] for index in placed.kept if not is_structure(sides.new[index])]
    return placed.lines, [sides.old[index] for index in placed.unplaced], needed
