"""Which alarms history has raised and ended, and so how far back a file's losses count."""

from __future__ import annotations

from gitmem.history import queries
from gitmem.history.reopened import reopened
from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.workspace import Store


class Window(Record):
    """The part of history in which a file's losses are looked for."""

    since: int
    settled: list[int] = []  # later changes that ended another alarm, as on a second machine


class Alarms:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.snapshot = queries.newest(store, kind="snapshot")
        self.standing: dict[str, list[str]] = {}  # path: the IDs of the changes that said so
        self.raised_at: dict[str, int] = {}
        ends = queries.links(store, "Resolves")
        void = reopened(store) if ends else {}
        self.resolved = {value: seq for value, seq in ends if seq not in void}
        self._spans: dict[str, list[tuple[int, int | None]]] = {}  # when raised, and when ended
        self._resolved_at: dict[str, int] = {}
        self._snapshots_before: dict[int, int] = {}
        for value, seq in sorted(self.resolved.items(), key=lambda item: item[1]):
            self._resolved_at[value.partition(" ")[2]] = seq
        for path, seq, change_id in queries.alarms_raised(store):
            ended = self.resolved.get(f"{change_id} {path}")
            self._spans.setdefault(path, []).append((seq, ended))
            if not ended:
                self.standing.setdefault(path, []).append(change_id)
                self.raised_at.setdefault(path, seq)

    def window(self, path: str) -> Window:
        """From the last snapshot, or while an alarm stands from the one before that alarm."""
        resolved = self._resolved_at.get(path, 0)
        if path not in self.raised_at:
            return Window(since=max(self.snapshot.seq if self.snapshot else 0, resolved))
        raised = self.raised_at[path]
        since = max(self._snapshot_before(raised), resolved if resolved < raised else 0)
        settled = [ended for _, ended in self._spans[path] if ended and ended > since]
        return Window(since=since, settled=settled)

    def earliest_start(self, path: str, seq: int) -> int:
        """No window of this file starts earlier, from that change on."""
        spans = self._spans.get(path, ())
        raised = (start for start, ended in spans if start < seq and (ended or seq) >= seq)
        return self._snapshot_before(next(raised, seq))

    def resolutions(self, paths: Iterable[str]) -> list[tuple[str, str | None]]:
        """The trailers that end the alarms on these files."""
        return [("Resolves", f"{i} {path}") for path in paths for i in self.standing.get(path, ())]

    def _snapshot_before(self, seq: int) -> int:
        if seq not in self._snapshots_before:
            before = queries.newest(self._store, kind="snapshot", before=seq)
            self._snapshots_before[seq] = before.seq if before else 0
        return self._snapshots_before[seq]
