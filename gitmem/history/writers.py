"""The change that wrote each line of a recorded file."""

from __future__ import annotations

from functools import cache

from gitmem.git import program
from gitmem.history import queries
from gitmem.history.git_trailers import is_by_git
from gitmem.history.lineage import Lineage
from gitmem.history.queries import LIVE
from gitmem.history.versions import Versions
from gitmem.text.document import sniff
from gitmem.text.formats.message import UNDO_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Change, Step
    from gitmem.store.workspace import Store


class Writers:
    """git's own answer, except that a line which was put back keeps the age that it had."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._versions = Versions(store)
        self._lineage = Lineage(self._versions)
        self._change = cache(lambda oid: queries.newest(store, commit=oid))
        self._known: dict[tuple[str, str], list[Change | None]] = {}

    def of(
        self, commit: str, path: str, blob: str, before: Step | None = None
    ) -> list[Change | None]:
        """For each line of `blob`: the newest version, or the one that `before` started from."""
        if (commit, path) in self._known:
            return self._known[commit, path]
        lines = self._versions.lines(blob)
        found = [self._change(oid) for oid in program.blame(self._store.git_dir, commit, path)]
        if len(found) != len(lines) or sniff(self._versions.data(blob) or b"")[1] != "utf-8":
            found = [
                self._by_lineage(path, i, before) for i in range(len(lines))
            ]  # git cuts wrongly
        undos = {c.seq for c in found if c and (c.kind in UNDO_KINDS or is_by_git(c))}
        earlier = {seq: self._earlier_writers(seq, path) for seq in undos}
        self._known[commit, path] = [
            (earlier[change.seq].get(line) or change) if change and change.seq in undos else change
            for line, change in zip(lines, found, strict=True)
        ]
        return self._known[commit, path]

    def _earlier_writers(self, seq: int, path: str) -> dict[str, Change | None]:
        """By their text, who wrote the lines that this change put back."""
        found = {}
        parent_of = cache(self._parent_of)
        # git follows a rename, so the file may have had another name then.
        for step in queries.steps(self._store, path, seq=seq) or self._versions.steps_in(seq):
            for remover, index in self._lineage.returned(step).values():
                if remover.old:
                    writers = self.of(parent_of(remover.seq), remover.path, remover.old, remover)
                    found[self._versions.lines(remover.old)[index]] = writers[index]
        return found

    def _parent_of(self, seq: int) -> str:
        return self._store.repo.commit(queries.change(self._store, seq).commit).parents[0]

    def _by_lineage(self, path: str, index: int, before: Step | None) -> Change | None:
        event = next(self._lineage.trace(path, index, before), None)
        if event is None or event.step.seq == LIVE:
            return None
        return queries.change(self._store, event.step.seq)
