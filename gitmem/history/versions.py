"""The versions of files, recorded and live, as lines."""

from __future__ import annotations

from functools import lru_cache

from gitmem.git.objects import blob_id
from gitmem.history import queries
from gitmem.history.branch_switches import with_switches_marked
from gitmem.history.queries import LIVE
from gitmem.store.index import Step
from gitmem.store.scan import scan, unrecorded
from gitmem.text.document import read_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.note.diff import Diff
    from gitmem.note.note import Note
    from gitmem.store.scan import Scan
    from gitmem.store.workspace import Store


class Versions:
    """Unrecorded edits are one more step at the end, so that nothing needs two code paths."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.live_steps: dict[str, Step] = {}
        self.found: Scan | None = None
        self._live_paths: dict[str, str] = {}
        self._live_blobs: dict[str, bytes] = {}
        self.lines = lru_cache(maxsize=32)(self._lines)
        self.renames = lru_cache(maxsize=None)(self._renames)
        self.leading_to = lru_cache(maxsize=None)(self._leading_to)
        self.note = lru_cache(maxsize=32)(self._note)
        self.diff = lru_cache(maxsize=16)(self._diff)

    def with_edits(self, edits: Mapping[str, bytes | None]) -> Versions:
        """Take these files, given masked, as the live ones."""
        for path, data in edits.items():
            old, new = self.store.repo.recorded(path), blob_id(data)
            if new and data is not None:
                self._live_blobs[new] = data
            if (old and old[1]) != new:
                self._add_live(path, old and old[1], new, (old or ("100644",))[0])
        return self

    def with_all_edits(self) -> Versions:
        if self.found is None:
            self.found = scan(self.store)
            self._live_blobs |= self.found.contents
            for path, (old, new) in unrecorded(self.store, self.found).items():
                if path not in self.live_steps:
                    if new:
                        self._live_paths[new[1]] = path
                    self._add_live(path, old and old[1], new and new[1], (new or old or ("",))[0])
        return self

    def _add_live(self, path: str, old: str | None, new: str | None, mode: str) -> None:
        step = Step(seq=LIVE, kind="edit", path=path, old=old, new=new, other=None, mode=mode)
        self.live_steps[path] = step
        self.renames.cache_clear()

    def data(self, blob: str | None) -> bytes | None:
        if blob in self._live_paths and blob not in self._live_blobs:
            return self.store.read_masked(self._live_paths[blob])
        if blob in self._live_blobs:
            return self._live_blobs[blob]
        return self.store.repo.objects.blob(blob)

    def _lines(self, blob: str | None) -> list[str]:
        return read_lines(self.data(blob))

    def _note(self, blob: str | None, form: str) -> Note:
        from gitmem.note.note import Note

        return Note(self.lines(blob), form)

    def _diff(self, path: str, old: str | None, new: str | None) -> Diff:
        from gitmem.note.diff import diff

        form = self.store.layout.form_of(path)
        return diff(self.note(old, form), self.note(new, form))

    def diff_of(self, step: Step) -> Diff:
        return self.diff(step.path, step.old, step.new)

    def steps_of(self, path: str, after: int = 0) -> list[Step]:
        """What happened to a file after change number `after`, up to this moment."""

        steps = queries.steps(self.store, path, after=after)
        live = self.live_steps.get(path)
        return with_switches_marked(
            self.store, [*steps, live] if live and after < LIVE else steps, self.data
        )

    def steps_in(self, seq: int) -> list[Step]:
        if seq == LIVE:
            return list(self.live_steps.values())
        return queries.steps(self.store, seq=seq)

    def _renames(self, seq: int) -> dict[str, str]:
        """The files that one change renamed: old name to new."""
        steps = self.steps_in(seq)
        gone = {step.path: step.old for step in steps if step.old and step.new is None}
        made = {step.path: step.new for step in steps if step.new and step.old is None}
        return self.renames_between(gone, made)

    def renames_between(
        self, gone: Mapping[str, str | None], made: Mapping[str, str | None]
    ) -> dict[str, str]:
        """The same for any deleted and new files, given by their blobs."""
        if not (gone and made):
            return {}
        from gitmem.text.renames import renames

        old, new = ({p: self.data(blob) for p, blob in side.items()} for side in (gone, made))
        return renames(old, new)

    def _leading_to(self, seq: int, after: int) -> set[int]:
        """That change and its ancestors after number `after`: not another machine's beside them."""
        found = set()
        wanted = {queries.change(self.store, seq).commit}
        for change in queries.changes(self.store, after=after, before=seq + 1):
            if change.commit in wanted:
                found.add(change.seq)
                wanted.update(self.store.repo.commit(change.commit).parents)
        return found

    def current(self, path: str) -> str | None:
        if path in self.live_steps:
            return self.live_steps[path].new
        item = self.store.repo.recorded(path)
        return item[1] if item else None
