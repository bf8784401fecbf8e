"""`verify` and `snapshot`, and the alarms that outlive both."""

from __future__ import annotations

from gitmem.git.commits import NOBODY
from gitmem.history import queries
from gitmem.history.versions import Versions
from gitmem.record import Receipt, Record, Result
from gitmem.store.layout import EXCLUDED
from gitmem.store.scan import Skipped
from gitmem.text.plain import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping

    from gitmem.features.watchdog.losses import Loss
    from gitmem.store.workspace import Store


class FileChange(Record):
    """A file that something other than gitmem changed. The numbers count lines."""

    path: str
    change: str  # created, modified or deleted
    lost_lines: int
    alarm: bool
    reason: str | None
    lost: list[str]
    added_lines: int
    reworded_lines: int
    moved_lines: int
    doubled_lines: int
    recorded: bool


class Verification(Result):
    changes: list[FileChange]
    alarms: int  # those in hidden files too
    hidden: int
    files: int
    snapshot: str | None
    skipped: list[Skipped]
    dropped: list[Skipped]  # those among the skipped that history has an earlier version of
    strict: bool

    def has_findings(self) -> bool:
        return self.alarms > 0 or (
            self.strict and bool(self.changes or self.hidden or self.dropped)
        )


class Snapshot(Receipt):
    files: int = 0  # how many it recorded anew
    alarms: int = 0  # how many stand after it
    accepted: int = 0


class Watch:
    """The watchdog's view at one moment. Needs the lock, or it could see half a change."""

    def __init__(self, versions: Versions) -> None:
        self.versions = versions
        store = versions.store
        self.snapshot = queries.newest(store, kind="snapshot")
        self.standing: dict[str, list[str]] = {}  # path: the IDs of the changes that said so
        self._since = self.snapshot.seq if self.snapshot else 0
        self._resolved_at: dict[str, int] = {}
        self.raised_at: dict[str, int] = {}
        resolved = queries.links(store, "Resolves")
        for value, seq in resolved:
            self._resolved_at[value.partition(" ")[2]] = seq
        settled = {value for value, _ in resolved}
        for path, seq, change_id in queries.alarms_raised(store):
            if f"{change_id} {path}" not in settled:
                self.standing.setdefault(path, []).append(change_id)
                self.raised_at.setdefault(path, seq)

    def examine(self, only: Collection[str] | None = None) -> list[Loss]:
        store = self.versions.store
        if only is None:
            edits = queries.steps(store, kind="edit", after=self._since)
            only = {*self.versions.live_steps, *self.standing, *(step.path for step in edits)}
        paths = [path for path in sorted(only) if not store.layout.why_untracked(path)]
        if not paths:
            return []
        from gitmem.features.watchdog.losses import losses

        return losses(self.versions, {path: self._window(path) for path in paths})

    def _window(self, path: str) -> int:
        resolved = self._resolved_at.get(path, 0)
        if path not in self.raised_at:
            return max(self._since, resolved)
        raised = self.raised_at[path]
        before = queries.newest(self.versions.store, kind="snapshot", before=raised)
        return max(before.seq if before else 0, resolved if resolved < raised else 0)

    def alarm(self, loss: Loss) -> str | None:
        """Why the file is in alarm. Once raised, it stands while any line is missing."""
        reason = loss.alarm_reason()
        if not reason and loss.path in self.standing and loss.lost:
            return f"{count(len(loss.lost), 'line')} lost"
        return reason

    def resolutions(self, paths: Iterable[str]) -> list[tuple[str, str | None]]:
        return [("Resolves", f"{i} {path}") for path in paths for i in self.standing.get(path, ())]


def inspect_edits(store: Store, edits: Mapping[str, bytes | None]) -> tuple[list[str], list[str]]:
    """For an `edit` commit: the files in alarm, and the edited files that lines moved to."""
    versions = Versions(store).with_edits(edits)
    shrunk = [
        step.path
        for step in versions.live_steps.values()
        if step.old
        and not (versions.data(step.new) or b"").startswith(versions.data(step.old) or b"")
    ]
    if not shrunk:
        return [], []
    found = Watch(versions).examine(shrunk)
    targets = {path for loss in found for path in loss.moved.values()}
    moved_to = sorted(targets.intersection(versions.live_steps).difference(edits))
    return [loss.path for loss in found if loss.alarm_reason()], moved_to


def verify(store: Store, strict: bool = False) -> Verification:
    store.catch_up()
    with store.transaction():
        versions = Versions(store).with_all_edits()
        watch = Watch(versions)
        changes, alarms, hidden = [], 0, 0
        for loss in watch.examine():
            if loss.first == loss.current and loss.is_recorded and not loss.lost:
                continue  # changed, and changed back
            reason = watch.alarm(loss)
            alarms += reason is not None
            if _may_see(store, versions, loss):
                changes.append(_describe(loss, reason))
            else:
                hidden += 1
    skipped = versions.found.skipped if versions.found else []
    return Verification(
        changes=changes,
        alarms=alarms,
        hidden=hidden,
        files=len(versions.found.files) if versions.found else 0,
        snapshot=watch.snapshot.tag if watch.snapshot else None,
        skipped=skipped,
        dropped=[s for s in skipped if s.reason != EXCLUDED and store.repo.recorded(s.path)],
        strict=strict,
    )


def _may_see(store: Store, versions: Versions, loss: Loss) -> bool:
    """Only lost lines are shown, so the file is judged as it was when it had them."""
    return store.scope.sees(loss.path, versions.data(loss.source or loss.current))


def _describe(loss: Loss, reason: str | None) -> FileChange:
    from gitmem.text.lines.likeness import doubled_block

    sides = loss.sides
    is_new = loss.first is None and not loss.lost
    return FileChange(
        path=loss.path,
        change="deleted" if loss.current is None else "created" if is_new else "modified",
        lost_lines=len(loss.lost),
        alarm=reason is not None,
        reason=reason,
        lost=[sides.old[index] for index in loss.lost],
        added_lines=sum(bool(sides.new[index].strip()) for index in sides.added),
        reworded_lines=len(sides.reworded),
        moved_lines=len(sides.moved) + len(loss.moved),
        doubled_lines=len(doubled_block(sides.new, sides.came)),
        recorded=loss.is_recorded,
    )


def snapshot(store: Store, label: str | None = None, accept: bool = False) -> Snapshot:
    store.secrets.refuse(label)
    store.catch_up()
    with store.transaction() as change:
        versions = Versions(store).with_all_edits()
        watch = Watch(versions)
        found = watch.examine() if watch.snapshot else []
        alarmed = [loss.path for loss in found if watch.alarm(loss)]
        raised = [path for path in alarmed if path not in watch.standing]
        for path in raised:
            watch.standing[path] = [change.id]
        over = [path for path in watch.standing if accept or path not in alarmed]
        trailers = [*(("Alarm", path) for path in raised), *watch.resolutions(over)]
        edited = list(versions.live_steps)
        gist = one_line(label or "") or (count(len(edited), "file") if edited else "no edits")
        draft = store.draft("snapshot", gist, *trailers)
        if edited:  # whoever takes a snapshot did not thereby write its lines
            draft = draft.replace(
                author=NOBODY, session=None, origin=store.caller.origin or "unknown"
            )
        since = watch.snapshot.seq if watch.snapshot else 0
        # A label marks any new state; without one, only outside edits call for a snapshot.
        news = (
            queries.newest(store, after=since)
            if label
            else queries.newest(store, after=since, kind="edit")
        )
        is_due = bool(trailers or news) or watch.snapshot is None
        receipt = change.commit(draft, outside=edited, allow_empty=is_due)
    return Snapshot(
        **vars(receipt),
        files=len(edited),
        alarms=0 if accept else len(alarmed),
        accepted=len(alarmed) if accept else 0,
    )
