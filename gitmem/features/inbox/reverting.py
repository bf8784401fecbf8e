"""A file without the parts that a person undoes, and with all that was written since."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.features.inbox import intrusions
from gitmem.features.watchdog import restore
from gitmem.git.objects import blob_id
from gitmem.history.ledger import rulings
from gitmem.text.document import Document
from gitmem.text.plain import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.inbox.changes import Changes
    from gitmem.features.inbox.items import Part
    from gitmem.history.ledger.state import FileLedger
    from gitmem.history.versions import Versions
    from gitmem.store.workspace import Transaction


def being_written(path: str) -> Refused:
    hint = "Nothing was changed. See what waits now with: gitmem inbox"
    return Refused("stale-item", f"{path} is being written just now.", hint)


def require_unchanged(change: Transaction, versions: Versions, path: str) -> None:
    if blob_id(change.read(path).masked) != versions.current(path):
        raise being_written(path)


def lines_to_undo(file: FileLedger, parts: list[Part]) -> tuple[set[int], set[int]]:
    """The differences, and the lines that return as they last stood: those that were lost."""
    missing, keys, lost = file.missing(), set[int](), set[int]()
    for part in parts:
        for key in part.keys:
            is_lost = key in missing and (part.is_lost or key not in file.ruled)
            (lost if is_lost else keys).add(key)
    return keys, lost


def revert(change: Transaction, changes: Changes, chosen: dict[str, list[Part]]) -> list[str]:
    """Write the files. Returns what could not be undone, and why."""
    skipped: list[str] = []
    for path, parts in chosen.items():
        if any(part.is_whole for part in parts):
            require_unchanged(change, changes.versions, path)
            _revert_whole(change, changes, path)
            continue
        if any(part.keys for part in parts):
            require_unchanged(change, changes.versions, path)
            skipped += _revert_lines(change, changes, path, parts)
        elif planted := [part for part in parts if part.intrusion]:
            require_unchanged(change, changes.versions, path)
            change.write_lines(path, intrusions.taken_back(change.read(path).lines, planted))
        if any(part.alarm and not part.keys for part in parts):  # as in a session's file
            skipped += restore.mend(change, [path])[1]
    return skipped


def _revert_whole(change: Transaction, changes: Changes, path: str) -> None:
    file, live = changes.ledger.of(path), change.read(path)
    source = changes.versions.data(file.ruled_blob)
    is_plain = live.masked == live.data or source is None
    data = source if is_plain else live.rewritten(Document(source).lines)
    change.write(path, data, executable=file.is_executable)


def _revert_lines(change: Transaction, changes: Changes, path: str, parts: list[Part]) -> list[str]:
    file, versions, live = changes.ledger.of(path), changes.versions, change.read(path)
    keys, lost = lines_to_undo(file, parts)
    # Where wrong words are back in a line that still waits, only they go: the correction stays.
    returned = (key for part in parts if part.withdrawals for key in part.keys)
    forms = {key: file.corrected[key] for key in returned if key in file.corrected}
    applied = rulings.undo(file, keys - forms.keys(), lost)
    lines = [forms.get(key, line) for key, line in zip(applied.keys, applied.lines, strict=True)]
    ruled = versions.data(file.ruled_blob)
    is_as_ruled = not forms and applied.keys_in(versions.lines(file.ruled_blob)) is not None
    mask = changes.store.secrets.mask_text
    if applied.misread and not is_as_ruled:
        line = _quote(mask(applied.tree[applied.misread[0]].text))
        why = f"{line} would come to stand under something else"
        return [f"{path} is unchanged, since {why}. Undo its items together."]
    if is_as_ruled and (live.masked == live.data or ruled is None):
        change.write(path, ruled, executable=file.is_executable)
    else:
        source = ruled or versions.data(_last_version(versions, path))
        lines = versions.lines(file.ruled_blob) if is_as_ruled else lines
        data = live.rewritten(lines, Document(source) if source else None)
        change.write(path, data, executable=file.is_executable)
    now = file.now.tree
    staying = [key for key in applied.keys if key in applied.needed and key in keys and key in now]
    return [
        f"{path}: {_quote(now[key].text)} stays, since other lines hang on it." for key in staying
    ]


def _last_version(versions: Versions, path: str) -> str | None:
    return next((step.old for step in reversed(versions.steps_of(path)) if step.old), None)


def _quote(line: str) -> str:
    return f'"{shorten(line.strip(), 60)}"'
