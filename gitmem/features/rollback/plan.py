"""Working out what each file holds once the chosen lines are undone."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter
from itertools import accumulate, pairwise

from gitmem.errors import StorageFault
from gitmem.features.rollback.selection import Selection
from gitmem.features.watchdog.restore import LineRef
from gitmem.git.trees import EXECUTABLE
from gitmem.history.delivery import Applied
from gitmem.history.lineage import FollowedLine, Lineage
from gitmem.history.versions import Versions
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.worktree import Untracked
from gitmem.text import markdown
from gitmem.text.document import Document, is_binary
from gitmem.text.formats.entries import entry_id
from gitmem.text.formats.keys import key_line, key_of
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE
from gitmem.text.lines.weave import insertions, spliced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Step
    from gitmem.store.transaction import Transaction


class RolledBack(Applied):
    reverts: list[str] = []
    removed: int = 0
    put_back: int = 0
    already_gone: int = 0
    reworded: list[LineRef] = []  # left in place; `force` removes them too
    masked: list[LineRef] = []
    skipped: list[str] = []

    def has_findings(self) -> bool:
        return bool(self.reworded or self.masked or self.skipped)


class Undo:
    def __init__(
        self,
        change: Transaction,
        versions: Versions,
        lineage: Lineage,
        chosen: Selection,
        force: bool,
    ) -> None:
        self._change, self._store = change, change.store
        self._versions, self._lineage, self._chosen, self._force = versions, lineage, chosen, force
        self._result = RolledBack()
        self._files: dict[str, list[str]] = {}
        self._drops: dict[str, set[int]] = {}
        self._sources: dict[str, Step] = {}
        self._standing: set[tuple[int, str, int]] = set()  # lines that the changes added
        self._standing_texts: set[tuple[int, str]] = set()
        self._checked: set[str] = set()
        self.gone: list[FollowedLine] = []

    def work_out(self) -> RolledBack:
        renames = self._renames()
        renamed = {(seq, path) for seq, *paths in renames for path in paths}
        steps = [
            step
            for step in self._chosen.steps
            if (step.seq, step.path) not in renamed and self._is_by_lines(step)
        ]
        followed_lines = [
            FollowedLine(step, index, self._versions.lines(step.new)[index])
            for step in steps
            for index in self._versions.sides(step.old, step.new).came
            if self._chosen.takes(step, index)
        ]
        self._lineage.follow(followed_lines)
        followed_lines = self._chosen.narrowed(followed_lines, self._lineage)
        self._remove(followed_lines)
        for step in reversed(steps):
            self._put_back(step)
        for path in {*self._drops, *self._files}:
            self._write(path, steps)
        for _, old_path, new_path in reversed(renames):
            content = self._change.writes.get(new_path, self._change.read(new_path).data)
            self._change.write(
                old_path, content, executable=self._store.worktree.is_executable(new_path)
            )
            self._change.write(new_path, None)
        return self._result

    def _renames(self) -> list[tuple[int, str, str]]:
        """A renamed file goes back with all that has happened to it since."""
        current, layout = self._versions.current, self._store.layout
        return [
            (step.seq, step.path, target)
            for step in (self._chosen.steps if self._chosen.is_whole else ())
            if (target := self._lineage.renamed_to(step))
            and self._versions.steps_of(target, step.seq - 1)[0].new == step.old  # else by lines
            and current(target)
            and not (current(step.path) or layout.why_untracked(step.path))
        ]

    def _live(self, path: str) -> list[str]:
        lines = self._change.read(path).lines
        if path not in self._checked and lines != self._versions.lines(
            self._versions.current(path)
        ):
            raise StorageFault("busy", f"{path} is being written just now.", "Run this again.")
        self._checked.add(path)
        return lines

    def _is_by_lines(self, step: Step) -> bool:
        """Deal with the files that have no lines, or that gitmem may no longer touch."""
        if step.path == CONFIG_PATH and step.old is None:
            return False
        try:
            live = self._change.read(step.path)
        except Untracked as error:
            self._result.skipped.append(error.message)
            return False
        old, new = self._versions.data(step.old), self._versions.data(step.new)
        has_lines = self._versions.lines(step.old) != self._versions.lines(step.new)
        if has_lines and not (is_binary(old) or is_binary(new)):
            return True
        if self._chosen.is_whole and live.data == new:
            self._change.write(step.path, old, executable=step.mode == EXECUTABLE)
        elif self._chosen.is_whole and live.masked != old and old != new and (old or new):
            what = (
                "is a binary file" if is_binary(old) or is_binary(new) else "changed only in form"
            )
            self._result.skipped.append(f"{step.path} {what}, and has changed again since.")
        return False

    def _remove(self, followed_lines: list[FollowedLine]) -> None:
        self.gone = [
            followed for followed in followed_lines if not followed.places and followed.text.strip()
        ]
        self._result.already_gone = len(self.gone)
        kept = []
        for followed in followed_lines:
            for path, index in followed.places:
                is_same = self._live(path)[index].rstrip() == followed.text.rstrip()
                # History has only its mask, so removing a secret could never be undone.
                if self._force or (is_same and not self._change.read(path).holds_secret(index)):
                    self._drops.setdefault(path, set()).add(index)
                else:
                    kept.append((followed, path, index, is_same))
        listed = {}
        for followed, path, index, is_same in kept:
            if index not in self._drops.get(path, ()):  # unless its rewording is undone too
                self._standing.add((followed.step.seq, followed.step.path, followed.index))
                self._standing_texts.add((followed.step.seq, followed.text.strip()))
                listed[path, index] = is_same
        for (path, index), holds_secret in sorted(listed.items()):
            live = self._change.read(path)
            text = live.lines[index] if self._store.scope.sees(path, live.data) else None
            if holds_secret:
                problem = (
                    f"{path}:{index + 1} holds a secret that history lacks; --force removes it."
                )
                self._result.skipped.append(problem)
            else:
                self._result.reworded.append(LineRef(path=path, line=index + 1, text=text))

    def _replaced(self, step: Step, sides: Alignment) -> set[int]:
        """The removed lines whose replacement still stands: reworded, moved, or in their place."""
        if not self._standing:
            return set()
        standing = {i for i in sides.came if (step.seq, step.path, i) in self._standing}
        places = {sides.place_of(i, in_new=True) for i in standing.intersection(sides.added)}
        return {
            index
            for index in sides.left
            if sides.follow(index) in standing
            or (step.seq, sides.old[index].strip()) in self._standing_texts
            or (sides.follow(index) == GONE and sides.place_of(index) in places)
        }

    def _put_back(self, step: Step) -> None:
        sides = self._versions.sides(step.old, step.new)
        replaced = self._replaced(step, sides)
        wanted = [
            index
            for index in sides.left
            if self._chosen.returns(step, index, sides.follow(index))
            and (step.seq, step.path, index) not in self._lineage.taken
            and index not in replaced
        ]
        if step.kind == "distill":
            wanted = self._without_standing_entries(step, wanted)
        if not wanted:
            return
        path = self._home_of(step)
        drops = self._drops.setdefault(path, set())
        current = self._files.get(path, self._live(path))
        # A line that is back already is not doubled.
        room = Counter(line.rstrip() for line in sides.old)
        room.subtract(line.rstrip() for i, line in enumerate(current) if i not in drops)
        bring = []
        for index in wanted:
            text = sides.old[index].rstrip()
            if room[text] > 0:
                room[text] -= 1
                bring.append(index)
        if not any(sides.old[index].strip() for index in bring) and not drops:
            return
        self._result.put_back += sum(bool(sides.old[index].strip()) for index in bring)
        # Lines to drop stay until the end, as landmarks, so their indexes shift.
        inserts = insertions(Alignment(sides.old, current), bring)
        starts = sorted(inserts)
        shifts = [0, *accumulate(len(inserts[start]) for start in starts)]
        self._drops[path] = {index + shifts[bisect_right(starts, index)] for index in drops}
        self._files[path], self._sources[path] = spliced(current, inserts), step

    def _without_standing_entries(self, step: Step, wanted: list[int]) -> list[int]:
        """An entry whose shared line was reworded, and stays, does not return."""
        standing = {
            entry
            for entry, (target, span) in self._lineage.distilled(step.seq).items()
            if (target.seq, target.path, span.start) in self._standing
        }
        lines = self._versions.lines(step.old)
        spans = [s for s in markdown.item_spans(lines) if entry_id(lines[s.start]) in standing]
        return [index for index in wanted if not any(index in span for span in spans)]

    def _home_of(self, step: Step) -> str:
        """Where removed lines return. A session's file may have been renamed or deleted."""
        layout = self._store.layout
        key = key_of(self._versions.data(step.old))
        if key is None or step.kind not in ("distill", "prune", "checkpoint"):
            return self._lineage.present_name(step)
        folder = layout.checkpoints if layout.is_checkpoint(step.path) else layout.sessions
        path = self._store.path_for(key, folder)
        if not self._live(path):
            self._files.setdefault(path, [key_line(key)])
        return path

    def _write(self, path: str, steps: list[Step]) -> None:
        live = self._change.read(path)
        current, drops = self._files.get(path, live.lines), self._drops.get(path, set())
        lines = [line for index, line in enumerate(current) if index not in drops]
        oldest = next((step for step in steps if step.path == path), None)
        made_the_file = oldest is None or oldest.old is None
        if key_of(live.data) and 0 in drops and made_the_file and any(map(str.strip, lines)):
            lines, drops = [current[0], *lines], drops - {0}  # later entries still need it
        fences = {0, markdown.preamble_end(current) - 1}
        if max(fences) > 0 and any(i not in drops for i in range(1, max(fences))):
            drops = drops - fences  # later keys still need them
            lines = [line for index, line in enumerate(current) if index not in drops]
        self._result.removed += sum(bool(current[index].strip()) for index in drops)
        source = self._sources.get(path)
        executable = source is not None and source.mode == EXECUTABLE
        if oldest and oldest.old is None and not any(line.strip() for line in lines):
            self._change.write(path, None)
        elif oldest and self._is_back_to(oldest, lines, steps, live):
            self._change.write(path, self._versions.data(oldest.old), executable=executable)
        elif lines != live.lines:
            past = Document(self._versions.data(source.old)) if source else None
            self._change.write(path, live.rewritten(lines, past), executable=executable)

    def _is_back_to(
        self, oldest: Step, lines: list[str], steps: list[Step], live: Document
    ) -> bool:
        """Whether nothing else has touched the file, so that its old bytes can return."""
        own = [step for step in steps if step.path == oldest.path]
        is_unbroken = all(earlier.new == later.old for earlier, later in pairwise(own))
        is_untouched = is_unbroken and live.data == self._versions.data(own[-1].new)
        same = Counter(map(str.rstrip, lines)) == Counter(
            map(str.rstrip, self._versions.lines(oldest.old))
        )
        return is_untouched and same and self._chosen.is_whole
