"""The versions of files, recorded and live, as lines."""

from __future__ import annotations

import time
from functools import lru_cache

from gitmem.git.commits import NOBODY
from gitmem.git.objects import blob_id
from gitmem.history import queries
from gitmem.history.git_trailers import is_by_git, within_reach, writers_of
from gitmem.history.queries import LIVE
from gitmem.store.index import Change, Step
from gitmem.store.scan import scan, unrecorded
from gitmem.text.document import Document, read_lines
from gitmem.text.formats.message import format_message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.history.git_trailers import Writer
    from gitmem.note.diff import Diff
    from gitmem.note.note import Note
    from gitmem.store.scan import Scan
    from gitmem.store.transaction import OutsideEdit
    from gitmem.store.workspace import Store


class Versions:
    """Unrecorded edits are one more step at the end, so that nothing needs two code paths."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.live_steps: dict[str, Step] = {}
        self.found: Scan | None = None
        self._live_paths: dict[str, str] = {}
        self._live_blobs: dict[str, bytes] = {}
        self._stages: dict[str, list[tuple[Step, Change | None]]] = {}
        self._recorded = lru_cache(maxsize=4)(lambda blob: store.repo.objects.blob(blob))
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

    def with_stage(self, edit: OutsideEdit) -> Versions:
        """Take an edit whose writer is known already as the live one."""
        self.with_edits(edit.files)._add_stage(edit)
        return self

    def stages_of(self, path: str) -> list[tuple[Step, Change | None]]:
        """An unrecorded edit as it will be recorded. The change is None unless git made it."""
        if path in self.live_steps and path not in self._stages:
            unknown = [other for other in self.live_steps if other not in self._stages]
            if notes := within_reach(self.store, unknown):
                from gitmem.history.project_git import ProjectGit

                edits = {note: self.data(self.live_steps[note].new) for note in notes}
                for edit in ProjectGit(self.store).stages(edits):
                    self._add_stage(edit)
            for other in unknown:
                if not any(change for _, change in self._stages.get(other, ())):
                    self._stages[other] = [(self.live_steps[other], None)]
        return self._stages.get(path, [])

    def _add_stage(self, edit: OutsideEdit) -> None:
        change = self._unrecorded_change(edit) if edit.by_git else None
        for path in edit.files.keys() & self.live_steps.keys():
            step, earlier = self.live_steps[path], self._stages.setdefault(path, [])
            if (data := edit.files[path]) is not None:
                self._live_blobs[blob_id(data) or ""] = data
            old = earlier[-1][0].new if earlier else step.old
            earlier.append((step.replace(old=old, new=blob_id(data)), change))

    def _unrecorded_change(self, edit: OutsideEdit) -> Change:
        message = self.store.secrets.mask_text(format_message("edit", "", edit.by_git))
        name = f"git-{sum(map(len, self._stages.values()))}"
        return Change(
            **dict.fromkeys(("id", "session", "origin", "approver")),
            seq=LIVE,
            commit=name,
            kind="edit",
            author=NOBODY,
            time=int(time.time()),
            message=message,
        )

    def touched_by_git(self) -> list[str]:
        """The files in whose unrecorded edit the project's own git had a hand."""
        return [p for p in self.live_steps if any(change for _, change in self.stages_of(p))]

    def by_git(self, step: Step) -> Change | None:
        """The change, if the project's own git made this step, or the end of it."""
        if step.kind != "edit":
            return None
        if step.seq == LIVE:
            return self.stages_of(step.path)[-1][1]
        change = queries.change(self.store, step.seq)
        return change if is_by_git(change) else None

    def git_writers(self, seq: int, path: str) -> dict[str, Writer]:
        """By their text, the project's commits behind the lines that git brought in this change."""
        steps = [] if seq == LIVE else queries.steps(self.store, path, seq=seq)
        stages = self.stages_of(path) if seq == LIVE else [(s, self.by_git(s)) for s in steps]
        found: dict[str, Writer] = {}
        for step, change in stages:
            old, new = set(self.lines(step.old)), self.lines(step.new)
            if change:
                writers = dict(zip(new, writers_of(change, path, len(new)), strict=True))
                found |= {line: writers[line] for line in writers if seq != LIVE or line not in old}
        return found

    def data(self, blob: str | None) -> bytes | None:
        if blob in self._live_paths and blob not in self._live_blobs:
            return self.store.read_masked(self._live_paths[blob])
        if blob in self._live_blobs:
            return self._live_blobs[blob]
        return self._recorded(blob)

    def live(self, path: str) -> Document:
        """As `Store.read`, but it looks for no secrets where the scan has done so."""
        data, found = self.store.worktree.read(path), self.with_all_edits().found
        blob = found.blob_of(path, data) if found and data else None
        if blob and blob == blob_id(data):
            return Document(data)
        is_recorded = blob and path not in self.live_steps
        return Document(data, self.data(blob)) if is_recorded else self.store.document(data)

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
        return [*steps, live] if live and after < LIVE else steps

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
