"""What the watchdog found in each file, kept until something happens that could change it.

An alarm may stand for weeks, and every turn asks about it.
"""

from __future__ import annotations

from gitmem.history import queries
from gitmem.history.cached import HistoryCache
from gitmem.history.reopened import reopened
from gitmem.record import Record
from gitmem.text.formats.message import OUTSIDE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from typing import Any

    from gitmem.features.watchdog.losses import Loss
    from gitmem.history.versions import Versions
    from gitmem.store.scope import Scope
    from gitmem.store.storage import Secrets

_CACHE = "watchdog-4"
_MANY_LINES = 200  # with more new ones, looking afresh is quicker than ruling each out


class FileChange(Record):
    """A file that something other than gitmem changed. The numbers count lines."""

    path: str
    change: str  # created, modified or deleted
    lost_lines: int
    alarm: bool
    reason: str | None
    lost: list[str]
    added_lines: int = 0
    reworded_lines: int = 0
    moved_lines: int = 0
    doubled_lines: int = 0
    recorded: bool


class Finding(Record):
    change: FileChange  # without its `lost`, which most callers do not show
    lost_text: str = ""
    audience: str  # who may see the lost lines, as `Scope` names it
    since: int  # the number of the change after which the file was examined
    keys: list[int] = []  # the lost lines, as the ledger knows them
    holders: list[str] = []  # the other files in which lines of it were found or looked for
    account: str | None = None  # what became of the lines, if that makes the loss less pressing
    heavy_changes: list[int] = []

    def with_lines(self, secrets: Secrets) -> FileChange:
        """History may hold in the clear what a newer rule finds."""
        lost = secrets.mask_text(self.lost_text).split("\n") if self.change.lost_lines else []
        return self.change.replace(lost=lost)

    def is_seen_by(self, scope: Scope) -> bool:
        return scope.all_sessions or self.audience in scope.audiences()


def finding_of(versions: Versions, loss: Loss, reason: str | None) -> Finding:
    from gitmem.note.doubles import doubled_block

    lost, last = loss.lost_lines, loss.steps[-1]
    gone = set(lost)
    is_new = loss.first is None and not lost
    is_deleted = versions.current(loss.path) is None
    # The other figures are those of the newest edit.
    is_edit = last.kind in OUTSIDE_KINDS and last.new == loss.current and loss.home == loss.path
    sides = versions.diff(loss.home, last.old if is_edit else loss.current, loss.current)
    reworded = {index: now for index, now in sides.reworded.items() if sides.old[index] not in gone}
    kept = {*sides.moved.values(), *reworded.values()}
    came = [index for index in sides.inserted if sides.new[index].strip()]
    change = FileChange(
        path=loss.path,
        change="deleted" if is_deleted else "created" if is_new else "modified",
        lost_lines=len(lost),
        alarm=reason is not None,
        reason=reason,
        lost=[],
        added_lines=sum(index not in kept for index in came),
        reworded_lines=len(reworded),
        moved_lines=len(sides.moved) + len(loss.moved),
        doubled_lines=len(doubled_block(sides.new, came)),
        recorded=loss.is_recorded,
    )
    # Only lost lines are shown, so the file is judged as it was when it had them.
    version = versions.data(loss.source or loss.current)
    return Finding(
        change=change,
        lost_text="\n".join(lost),
        audience=loss.key or versions.store.scope.audience_of(loss.path, version),
        since=loss.since,
        keys=loss.lost_keys if loss.home == loss.path else [],
        heavy_changes=loss.heavy_changes if reason else [],
        holders=sorted({loss.home, *loss.moved.values()} - {loss.path}),
    )


class Remembered:
    """The findings of the last look. `stamps` says for each file what it is examined against."""

    def __init__(self, versions: Versions, stamps: Mapping[str, object]) -> None:
        self._versions, self._stamps = versions, stamps
        store = self._store = versions.store
        self._cache = HistoryCache(store, _CACHE, (vars(store.settings), reopened(store)))
        self._live = {path: step.new for path, step in versions.live_steps.items()}
        self._head = queries.newest(store)
        self.findings: dict[str, list[Finding]] = {}
        self._is_current = False
        if saved := self._cache.load():
            seq, (live, rows) = saved
            self._recall(seq, live, rows)

    def save(self, fresh: Mapping[str, list[Finding]]) -> None:
        self.findings.update(fresh)
        if self._head and (fresh or not self._is_current):
            rows = {
                path: (self._stamps[path], [vars(f) | {"change": vars(f.change)} for f in found])
                for path, found in self.findings.items()
            }
            self._cache.save(self._head, (self._live, rows))

    def _recall(self, seq: int, live: dict[str, str | None], rows: dict[str, Any]) -> None:
        store = self._store
        is_at_head = self._head is not None and seq == self._head.seq
        self._is_current = is_at_head and live == self._live
        before: dict[str, str | None] = {}
        for step in queries.steps(store, after=seq):
            before.setdefault(step.path, step.old)
        for path in live.keys() | self._live.keys():
            if live.get(path, "") != self._live.get(path, ""):
                before.setdefault(path, (store.repo.recorded(path) or (None, None))[1])
            if path in live and path in before:
                before[path] = None  # what it held then was never recorded, so any line may be new
        gained = self._gained(before)
        for path, (stamp, fields) in rows.items():
            if self._stamps.get(path) != stamp or path in before:
                continue
            found = [Finding(**row | {"change": FileChange(**row["change"])}) for row in fields]
            if not (before and any(self._may_differ(one, before, gained) for one in found)):
                self.findings[path] = found

    def _gained(self, before: Mapping[str, str | None]) -> dict[bool, list[str]]:
        """The lines that files have gained since, by whether those files are private."""
        lines, layout = self._versions.lines, self._store.layout
        gained: dict[bool, list[str]] = {False: [], True: []}
        for path, blob in before.items():
            if not layout.is_checkpoint(path):
                old, new = lines(blob), lines(self._versions.current(path))
                is_appended = new[: len(old)] == old
                added = new[len(old) :] if is_appended else set(new).difference(old)
                gained[layout.is_private(path)] += filter(str.strip, added)
        return gained

    def _may_differ(
        self, finding: Finding, changed: Collection[str], gained: dict[bool, list[str]]
    ) -> bool:
        """Whether a file that holds its lines has changed, or another may have gained one."""
        change = finding.change
        if any(path in changed for path in finding.holders):
            return True
        if not change.lost_lines:
            return change.change == "deleted"  # a file without lines may turn up renamed
        lines = gained[False] + (gained[True] if self._store.layout.is_private(change.path) else [])
        if not lines or len(lines) > _MANY_LINES:
            return bool(lines)
        lost = finding.lost_text.casefold()
        return any(_may_be_among(line.casefold(), lost) for line in lines)


def _may_be_among(line: str, text: str) -> bool:
    """Roughly, and in doubt yes: whether a line of `text` has half of the words of this one."""
    words = [word.strip("-*_`.,:;!?()[]") for word in line.split()]
    if not line.isascii():  # some scripts have no spaces
        words = [word[start : start + 4] for word in words for start in range(0, len(word), 4)]
    telling = [word for word in words if len(word) > 3] or words
    shared = [word for word in telling if word in text]
    return bool(shared) and any(
        2 * sum(word in other for word in shared) >= min(len(telling), len(other) // 8)
        for other in text.split("\n")
        if any(word in other for word in shared)
    )
