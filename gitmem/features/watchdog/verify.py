"""`verify` and `snapshot`, and the alarms that outlive both."""

from __future__ import annotations

import os
from functools import partial

from gitmem.errors import StorageFault, unless_indexing
from gitmem.features.watchdog.findings import FileChange as FileChange
from gitmem.features.watchdog.findings import Finding, Remembered, finding_of
from gitmem.git.commits import NOBODY
from gitmem.history import queries
from gitmem.history.alarms import Alarms
from gitmem.history.git_trailers import within_reach
from gitmem.history.versions import Versions
from gitmem.record import Receipt, Result
from gitmem.store.scan import Skipped
from gitmem.store.transaction import OutsideEdit
from gitmem.text.plain import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Mapping
    from typing import TypeVar

    from gitmem.features.watchdog.losses import Loss
    from gitmem.history.ledger.state import FileLedger
    from gitmem.history.ledger.walk import Ledger
    from gitmem.store.workspace import Store

    T = TypeVar("T")

_UNWATCHED = "unwatched"  # in `Resolves`, in place of an ID: the file may go unwatched


class Verification(Result):
    changes: list[FileChange]
    alarms: int  # those in hidden files too
    hidden: int
    files: int
    snapshot: str | None
    skipped: list[Skipped]
    dropped: list[Skipped]  # those among the skipped that history has an earlier version of
    strict: bool

    def never_watched(self) -> list[Skipped]:
        """The notes among the skipped that history has no version of."""
        dropped = {file.path for file in self.dropped}
        return [s for s in self.skipped if s.is_unwatched_note() and s.path not in dropped]

    def has_findings(self) -> bool:
        return self.alarms > 0 or (
            self.strict and bool(self.changes or self.hidden or self.dropped)
        )


class Snapshot(Receipt):
    files: int = 0  # how many it recorded anew
    alarms: int = 0  # how many stand after it
    accepted: int = 0


class Watch(Alarms):
    """The watchdog's view at one moment. Needs the lock, or it could see half a change."""

    def __init__(self, versions: Versions, ledger: Ledger | None = None) -> None:
        super().__init__(versions.store)
        self.versions, self._ledger = versions, ledger
        self._since = self.snapshot.seq if self.snapshot else 0

    def examine(self, only: Collection[str] | None = None) -> list[Loss]:
        layout = self.versions.store.layout
        suspects = self._suspects() if only is None else sorted(only)
        paths = [path for path in suspects if not layout.why_untracked(path)]
        if not paths:
            return []
        from gitmem.features.watchdog.examining import losses

        return losses(self.versions, self._ledger_of, {path: self.window(path) for path in paths})

    def _ledger_of(self, path: str) -> FileLedger:
        from gitmem.history.ledger.walk import Ledger

        self._ledger = self._ledger or Ledger(self.versions)
        return self._ledger.of(path)

    def findings(self) -> list[Finding]:
        """Every file that was changed from outside or is in alarm. Quick when asked again."""
        self.versions.with_all_edits()
        suspects = self._suspects()
        ruling = queries.newest(self.versions.store, kind="review") if suspects else None
        stamps = {
            p: (vars(self.window(p)), p in self.standing, ruling and ruling.seq) for p in suspects
        }
        unwatched = [self._unwatched_finding(file) for file in self.unwatched()]
        if not stamps:
            return unwatched
        known = Remembered(self.versions, stamps)
        fresh: dict[str, list[Finding]] = {p: [] for p in stamps if p not in known.findings}
        accounts = None
        for loss in self.examine(fresh):
            is_changed_back = loss.first == loss.current and loss.is_recorded
            if loss.lost_lines or not is_changed_back:
                fresh[loss.path].append(one := finding_of(self.versions, loss, self.alarm(loss)))
                if one.change.alarm:
                    from gitmem.features.watchdog.accounted import Accounts

                    one.account = (accounts := accounts or Accounts(self.versions)).of(loss)
        known.save(fresh)
        dropped = {finding.change.path for finding in unwatched}
        found = [one for path in stamps if path not in dropped for one in known.findings[path]]
        return sorted(found + unwatched, key=lambda finding: finding.change.path)

    def unwatched(self) -> list[Skipped]:
        """The recorded files that can no longer be read, unless a person has accepted that."""
        store, found = self.versions.store, self.versions.with_all_edits().found
        return [
            file
            for file in (found.dropped if found else ())
            if file.can_be_followed()
            or not (store.layout.why_untracked(file.path) or self._may_go_unwatched(file.path))
        ]

    def follow_links(self, kept: Collection[str]) -> None:
        """A person has accepted the alarms of these paths, and some may be new links."""
        links = [f.path for f in self.unwatched() if f.can_be_followed() and f.path in kept]
        self.versions.store.worktree.links.put_on_record(links, is_followed=True)

    def _may_go_unwatched(self, path: str) -> bool:
        accepted = self.resolved.get(f"{_UNWATCHED} {path}")
        is_accepted = accepted and not queries.steps(self.versions.store, path, after=accepted)
        return bool(is_accepted) or self._is_linked_by_git(path)

    def _is_linked_by_git(self, path: str) -> bool:
        """Teams make CLAUDE.md a link to AGENTS.md, which is watched under its own name."""
        from gitmem.history.project_git import ProjectGit

        store, found = self.versions.store, self.versions.found
        target = os.path.relpath(os.path.realpath(f"{store.root}/{path}"), store.root)
        return bool(found and target in found.files) and ProjectGit(store).has_linked(path)

    def _unwatched_finding(self, file: Skipped) -> Finding:
        change = FileChange(
            path=file.path,
            change="modified",
            lost_lines=0,
            alarm=True,
            reason=f"no longer watched: it is {file.reason}",
            lost=[],
            recorded=False,
        )
        version = self.versions.data(self.versions.current(file.path))
        audience = self.versions.store.scope.audience_of(file.path, version)
        return Finding(change=change, audience=audience, since=self._since)

    def _suspects(self) -> list[str]:
        edits = queries.steps(self.versions.store, kind="edit", after=self._since)
        return sorted({*self.versions.live_steps, *self.standing, *(step.path for step in edits)})

    def alarm(self, loss: Loss) -> str | None:
        """Why the file is in alarm. Once raised, it stands while any line is missing."""
        reason = loss.alarm_reason()
        if not reason and loss.path in self.standing and loss.lost_lines:
            return f"{count(len(loss.lost_lines), 'line')} lost"
        return reason

    def acceptances(self, paths: Collection[str]) -> list[tuple[str, str | None]]:
        """The same for a person's acceptance, which also lets a file go unwatched."""
        dropped = [file.path for file in self.unwatched() if file.path in paths]
        return self.resolutions(paths) + [("Resolves", f"{_UNWATCHED} {p}") for p in dropped]


def inspect_edits(
    store: Store, edits: Mapping[str, bytes | None], is_tools: bool
) -> Iterator[OutsideEdit]:
    """The `edit` commits to make. No fault here keeps an edit from being recorded."""
    stages, git = [OutsideEdit(files=dict(edits))], None
    if within_reach(store, edits):
        from gitmem.history.project_git import ProjectGit

        git = ProjectGit(store)
    if git and not is_tools:
        stages = _unless_failing(store, partial(git.stages, edits), stages)
    for stage in stages:
        yield _unless_failing(store, partial(_examined, store, stage, edits), stage)
    if git:
        git.note_recorded(edits)


def _unless_failing(store: Store, work: Callable[[], T], instead: T) -> T:
    """The watchdog finds an edit's losses later, too."""
    try:
        return unless_indexing(work, instead)
    except StorageFault as fault:
        store.warnings.append(f"An outside edit could not be examined: {fault.message}")
        return instead


def _examined(store: Store, edit: OutsideEdit, recorded_now: Collection[str]) -> OutsideEdit:
    versions = Versions(store).with_stage(edit)
    shrunk = [
        step.path
        for step in versions.live_steps.values()
        if step.old
        and not (versions.data(step.new) or b"").startswith(versions.data(step.old) or b"")
    ]
    if not shrunk:
        return edit
    found = Watch(versions).examine(shrunk)
    targets = {path for loss in found for path in loss.moved.values()}
    moved_to = sorted(targets.intersection(versions.live_steps).difference(recorded_now))
    alarms = sorted({loss.path for loss in found if loss.alarm_reason()})
    return edit.replace(alarms=alarms, moved_to=moved_to)


def verify(store: Store, strict: bool = False) -> Verification:
    store.catch_up()
    with store.transaction():
        versions = Versions(store).with_all_edits()
        watch = Watch(versions)
        found = watch.findings()
    scanned = versions.found
    changes = [one.with_lines(store.secrets) for one in found if one.is_seen_by(store.scope)]
    return Verification(
        changes=changes,
        alarms=sum(one.change.alarm for one in found),
        hidden=len(found) - len(changes),
        files=len(scanned.files) if scanned else 0,
        snapshot=watch.snapshot.tag if watch.snapshot else None,
        skipped=scanned.skipped if scanned else [],
        dropped=scanned.dropped if scanned else [],
        strict=strict,
    )


def snapshot(store: Store, label: str | None = None, accept: bool = False) -> Snapshot:
    store.secrets.refuse(label)
    store.catch_up()
    with store.transaction() as change:
        versions = Versions(store).with_all_edits()
        is_first = queries.newest(store, kind="snapshot") is None
        if not is_first and change.record_edits(versions.touched_by_git()).commit:
            versions = Versions(store).with_all_edits()
        watch = Watch(versions)
        found = watch.findings() if watch.snapshot else []
        alarmed = dict.fromkeys(one.change.path for one in found if one.change.alarm)
        raised = [path for path in alarmed if path not in watch.standing]
        for path in raised:
            watch.standing[path] = [change.id]
        over = [path for path in watch.standing if accept or path not in alarmed]
        endings = watch.acceptances(over) if accept else watch.resolutions(over)
        trailers = [*(("Alarm", path) for path in raised), *endings]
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
        watch.follow_links(alarmed if accept else ())
        if within_reach(store, edited):
            from gitmem.history.project_git import ProjectGit

            ProjectGit(store).note_recorded(edited)
    return Snapshot(
        **vars(receipt),
        files=len(edited),
        alarms=0 if accept else len(alarmed),
        accepted=len(alarmed) if accept else 0,
    )
