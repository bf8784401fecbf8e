"""All parts that wait in one folder: the ledger's differences, and the watchdog's alarms."""

from __future__ import annotations

from gitmem.features.inbox.items import REMOVED, Part, id_of
from gitmem.features.inbox.ledger import LIVE_ID, Ledger, Source, source_of
from gitmem.features.watchdog.verify import Watch
from gitmem.history import queries
from gitmem.history.versions import LIVE
from gitmem.history.withdrawn import Withdrawn
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.watchdog.losses import Loss
    from gitmem.history.versions import Versions

_CACHE = "inbox-parts-2"


class Changes:
    """Needs the lock. With `since`, a change's number, all that differs from the state then."""

    def __init__(self, versions: Versions, since: int | None = None) -> None:
        self.versions, self.store = versions, versions.store
        self.ledger = Ledger(versions, since)
        self._sources: dict[str, Source] = {}
        self.alarms: dict[str, tuple[Loss, str]] = {}  # by path, with the reason
        if since is None:
            watch = Watch(versions)
            # Without a scan, only what has raised its alarm already is looked at.
            for loss in watch.examine(None if versions.found else watch.standing):
                if reason := watch.alarm(loss):
                    self.alarms[loss.path] = loss, reason
        by_path = self._differences(is_cached=since is None)
        for path, (loss, reason) in self.alarms.items():
            by_path[path] = self._with_alarm(by_path.get(path, []), loss, reason)
        self.parts = [part for parts in by_path.values() for part in parts]

    def source(self, change_id: str) -> Source:
        if change_id not in self._sources:
            self._sources[change_id] = self.ledger.source(change_id)
        return self._sources[change_id]

    def _differences(self, is_cached: bool) -> dict[str, list[Part]]:
        store, ledger = self.store, self.ledger
        withdrawn = Withdrawn(store)
        valid_for = (VERSION, withdrawn.stamp, vars(store.settings))
        saved = (store.cache.load(_CACHE, valid_for) if is_cached else None) or {}
        now = {}
        for path in ledger.paths():
            loss = self.alarms[path][0] if path in self.alarms else None
            lost = [loss.sides.old[index].rstrip() for index in loss.lost] if loss else []
            state = (ledger.turns[path], ledger.backlog(path).blob, lost)
            if path in saved and saved[path][0] == state:
                now[path] = saved[path]
            elif not store.layout.why_untracked(path) and not self._is_copy(path):
                from gitmem.features.inbox.parts import parts_of

                now[path] = state, [vars(p) for p in parts_of(ledger, path, withdrawn, lost)]
        if is_cached and now != saved:
            store.cache.save(_CACHE, valid_for, now)
        return {path: [Part(**fields) for fields in parts] for path, (_, parts) in now.items()}

    def _is_copy(self, path: str) -> bool:
        """A chat that the host saved is no memory, but its first lines are all that says so."""
        backlog, layout = self.ledger.backlog(path), self.store.layout
        if layout.is_instruction_file(path) or layout.is_long_term_memory(path):
            return False
        blobs = filter(None, (backlog.ruled_blob, backlog.blob))
        return all(self.store.scope.is_copied(path, self.versions.data(blob)) for blob in blobs)

    def _with_alarm(self, parts: list[Part], loss: Loss, reason: str) -> list[Part]:
        """One part for the whole loss, also of lines that came after the last ruling."""
        taken = [p for p in parts if p.is_lost or (p.is_whole and p.kind == REMOVED)]
        known = {loss.sides.old[index] for index in loss.lost}
        removed = [self.store.secrets.mask_text(loss.sides.old[index]) for index in loss.lost]
        listed = set(removed)
        removed += [line for part in taken for line in part.removed if line not in listed]
        steps = self.versions.steps_of(loss.path, loss.since)
        shrinking = [step for step in steps if self._loses(step.old, step.new, known)] or steps
        for step in shrinking:
            source = source_of(None if step.seq == LIVE else queries.change(self.store, step.seq))
            self._sources[source.id] = source
        change = source.id if shrinking else LIVE_ID
        self._sources.setdefault(LIVE_ID, source_of(None))
        audience = self.store.scope.audience_of(
            loss.path, self.versions.data(loss.source or loss.current)
        )
        alarm = Part(
            id=id_of([loss.path, REMOVED, *removed, ""]),
            kind=REMOVED,
            path=loss.path,
            change=change,
            guest=next((part.guest for part in taken if part.guest), None),
            left=sorted(index for part in taken for index in part.left),
            removed=removed,
            sections=taken[0].sections if len(taken) == 1 else ["", ""],
            event="deleted" if loss.current is None else None,
            audiences=sorted({a for part in taken for a in part.audiences} or {audience}),
            is_whole=any(part.is_whole for part in taken),
            is_lost=True,
            alarm=reason,
        )
        return [alarm, *(part for part in parts if part not in taken)]

    def _loses(self, old: str | None, new: str | None, lines: set[str]) -> bool:
        gone = lines.intersection(self.versions.lines(old))
        return bool(gone.difference(self.versions.lines(new)))
