"""All parts that wait in one folder: the ledger's differences, and the watchdog's alarms."""

from __future__ import annotations

from functools import cached_property

from gitmem.features.inbox import intrusions
from gitmem.features.inbox.items import REMOVED, Part, id_of
from gitmem.features.watchdog.verify import Watch
from gitmem.history import queries
from gitmem.history.habits import why_never_a_habit
from gitmem.history.ledger.sources import Source, source_of
from gitmem.history.ledger.walk import Ledger
from gitmem.history.versions import Versions
from gitmem.history.withdrawn import Withdrawn
from gitmem.store.sight import is_loaded
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.features.watchdog.findings import Finding

_CACHE = "inbox-parts-12"


class Changes:
    """Needs the lock. With `since`, a change's number, all that differs from the state then."""

    def __init__(self, versions: Versions, since: int | None = None) -> None:
        self.versions, self.store = versions, versions.store
        self.ledger = Ledger(versions, since)
        self._sources: dict[str, Source] = {}
        self._alarms: dict[str, list[Finding]] = {}
        if since is None:
            # The watchdog looks at the live files, also where the ledger is not to.
            self._watch = (
                Watch(versions, self.ledger) if versions.found else Watch(Versions(self.store))
            )
            findings = self._watch.findings()
            # Without the live edits, an alarm that only one of them raises is not there yet.
            unrecorded = self._watch.versions.live_steps.keys() - versions.live_steps.keys()
            unraised = unrecorded - self._watch.standing.keys()
            for finding in findings:
                if finding.change.alarm and finding.change.path not in unraised:
                    self._alarms.setdefault(finding.change.path, []).append(finding)
        by_path = self._differences(is_cached=since is None)
        for path, findings in self._alarms.items():
            for finding in findings:
                by_path[path] = self._with_alarm(by_path.get(path, []), finding)
        self.parts = [part for parts in by_path.values() for part in parts]
        for part, change in intrusions.waiting(versions) if since is None else ():
            self._sources[part.change] = source_of(change)
            if part.added or part.path not in self._alarms:
                self.parts.append(part)

    def source(self, change_id: str) -> Source:
        if change_id not in self._sources:
            self._sources[change_id] = self.ledger.sources[change_id]
        return self._sources[change_id]

    def first_written(self, path: str) -> int:
        """When the oldest of the changes was made that wait in this file."""
        return self._first_written[path]

    @cached_property
    def _first_written(self) -> dict[str, int]:
        times = sorted((self.source(part.change).time, part.path) for part in self.parts)
        return {path: time for time, path in reversed(times)}

    def _differences(self, is_cached: bool) -> dict[str, list[Part]]:
        store, ledger = self.store, self.ledger
        withdrawn = Withdrawn(store)
        valid_for = (VERSION, vars(store.settings), ledger.reopened)
        saved: dict[str, Any]
        stamp, saved = (store.cache.load(_CACHE, valid_for) if is_cached else None) or ([], {})
        if stamp != withdrawn.stamp:
            saved = self._unaffected(saved) if stamp == withdrawn.stamp[: len(stamp)] else {}
        now = {}
        for path, in_ledger in ledger.states().items():
            lost = [key for finding in self._alarms.get(path, ()) for key in finding.keys]
            state = (in_ledger, lost)
            if path in saved and saved[path][0] == state:
                now[path] = saved[path]
            elif store.layout.why_untracked(path):
                continue
            elif ledger.of(path).is_clear or self._is_copy(path):
                now[path] = state, []
            else:
                from gitmem.features.inbox.parts import parts_of

                now[path] = state, [vars(p) for p in parts_of(ledger, path, withdrawn, lost)]
        is_same = len(now) == len(saved) and all(now[path] is saved.get(path) for path in now)
        if is_cached and not (is_same and stamp == withdrawn.stamp):
            store.cache.save(_CACHE, valid_for, (withdrawn.stamp, now))
        return {path: list(map(Part.restored, parts)) for path, (_, parts) in now.items()}

    def _unaffected(self, saved: dict[str, Any]) -> dict[str, Any]:
        """By further withdrawals: a line that was recorded before one cannot be its return."""
        return {
            path: (state, parts)
            for path, (state, parts) in saved.items()
            if path not in self.versions.live_steps and not any(p["withdrawals"] for p in parts)
        }

    def _is_copy(self, path: str) -> bool:
        """A chat that the host saved is no memory, but its first lines are all that says so."""
        file = self.ledger.of(path)
        is_guests = any(self.source(change).is_foreign for change in file.last)
        if is_guests or is_loaded(self.store, path):
            return False
        blobs = filter(None, (file.ruled_blob, file.blob))
        return all(self.store.scope.is_copied(path, self.versions.data(blob)) for blob in blobs)

    def _with_alarm(self, parts: list[Part], finding: Finding) -> list[Part]:
        """One part for the whole loss, also of lines that came after the last ruling."""
        change = finding.change
        taken = [
            part
            for part in parts
            if not part.alarm and (part.is_lost or (part.is_whole and part.kind == REMOVED))
        ]
        removed = finding.with_lines(self.store.secrets).lost
        listed = set(removed)
        removed += [line for part in taken for line in part.removed if line not in listed]
        added = [line for part in taken for line in part.added]
        pairs = [(removed.index(p.removed[old]), new) for p in taken for old, new in p.pairs]
        sources = [self.source(part.change) for part in taken] or [self._raiser(change.path)]
        alarm = Part(
            id=taken[0].id
            if taken and taken[0].keys
            else id_of([change.path, REMOVED, *removed, ""]),
            kind=REMOVED,
            path=change.path,
            change=max(sources, key=lambda source: source.seq).id,
            guest=next((part.guest for part in taken if part.guest), None),
            keys=[key for part in taken for key in part.keys],
            removed=removed,
            added=added,
            numbers=[number for part in taken for number in part.numbers],
            pairs=pairs,
            moves=[move for part in taken for move in part.moves],
            sections=taken[0].sections if len(taken) == 1 else ["", ""],
            event="deleted" if change.change == "deleted" else None,
            audiences=sorted({a for part in taken for a in part.audiences} or {finding.audience}),
            is_whole=any(part.is_whole for part in taken),
            is_lost=True,
            alarm=change.reason,
            account=finding.account,
            occasions=self._occasions(finding),
            rules=[line for part in taken for line in part.rules],
            markers=[line for part in taken for line in part.markers],
        )
        return [alarm, *(part for part in parts if part not in taken)]

    def _occasions(self, finding: Finding) -> list[str]:
        """The alarm, and in a note that must never be replaced, each heavy loss that follows."""
        change = finding.change
        is_vital = why_never_a_habit(self.store, change.path)
        more = [change.change, *map(str, finding.heavy_changes if is_vital else ())]
        return [f"{change.path} {occasion}" for occasion in more]

    def _raiser(self, path: str) -> Source:
        raised = self._watch.raised_at.get(path)
        source = source_of(queries.change(self.store, raised) if raised else None)
        self._sources[source.id] = source
        return source
