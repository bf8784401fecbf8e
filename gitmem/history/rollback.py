"""`rollback`: undoing changes line by line, so that whatever came later stays."""

from __future__ import annotations

from collections import Counter

from gitmem.errors import StorageFault
from gitmem.history.applying import Applied, apply
from gitmem.history.lineage import Lineage, Strand
from gitmem.history.restore import LineRef, masked_lines
from gitmem.history.selection import Selection, select
from gitmem.history.versions import Versions
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.trees import EXECUTABLE
from gitmem.store.worktree import Untracked
from gitmem.text import markdown
from gitmem.text.document import Document, is_binary
from gitmem.text.entries import entry_id
from gitmem.text.keys import key_line, key_of
from gitmem.text.lines import Alignment
from gitmem.text.plain import count
from gitmem.text.weave import insertions, spliced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.applying import Delivery
    from gitmem.store.index import Step
    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store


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


def rollback(
    store: Store,
    changes: list[str],
    *,
    entry: str | None,
    lines: list[str],
    from_session: str | None,
    since: str | None,
    force: bool,
    delivery: Delivery,
) -> RolledBack:
    with store.transaction() as change:
        versions = Versions(store).with_all_edits()
        lineage = Lineage(versions)
        chosen = select(lineage, versions, changes, entry, lines, from_session, since, force)
        result = _Undo(change, versions, lineage, chosen, force).work_out()
        reverted = [item.name for item in chosen.changes]
        trailers = [("Reverts", item.id or item.commit) for item in chosen.changes]
        gist = reverted[0] if len(reverted) == 1 else count(len(reverted), "change")
        draft = store.draft("rollback", gist, *trailers, ("Reverted-Entry", chosen.entry))
        _point_out_quotes(store, chosen)
        if not delivery.dry_run:
            result.reworded = [_renumbered(change, ref) for ref in result.reworded]
        result = result.replace(reverts=reverted, masked=masked_lines(change))
        return result.replace(**vars(apply(change, draft, delivery)))


class _Undo:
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
        self._standing: set[tuple[int, str, int]] = set()

    def work_out(self) -> RolledBack:
        steps = [step for step in self._chosen.steps if self._is_by_lines(step)]
        strands = [
            Strand(step, index, self._versions.lines(step.new)[index])
            for step in steps
            for index in self._versions.sides(step.old, step.new).came
            if self._chosen.takes(step, index)
        ]
        self._lineage.follow(strands)
        strands = self._chosen.narrowed(strands)
        self._remove(strands)
        for step in reversed(steps):
            self._put_back(step)
        for path in {*self._drops, *self._files}:
            self._write(path, steps)
        return self._result

    def _live(self, path: str) -> list[str]:
        lines = self._change.read(path).lines
        if lines != self._versions.lines(self._versions.current(path)):
            raise StorageFault("busy", f"{path} is being written just now.", "Run this again.")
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
        elif self._chosen.is_whole and live.data != old and (is_binary(old) or is_binary(new)):
            self._result.skipped.append(f"{step.path} is a binary file that has changed since.")
        return False

    def _remove(self, strands: list[Strand]) -> None:
        changed = []
        for strand in strands:
            self._result.already_gone += not strand.places and bool(strand.text.strip())
            for path, index in strand.places:
                if self._force or self._live(path)[index].rstrip() == strand.text.rstrip():
                    self._drops.setdefault(path, set()).add(index)
                else:
                    changed.append((strand, path, index))
        listed = set()
        for strand, path, index in changed:
            if index not in self._drops.get(path, ()):  # unless its rewording is undone too
                self._standing.add((strand.step.seq, strand.step.path, strand.index))
                listed.add((path, index))
        for path, index in sorted(listed):
            live = self._change.read(path)
            text = live.lines[index] if self._store.scope.sees(path, live.data) else None
            self._result.reworded.append(LineRef(path=path, line=index + 1, text=text))

    def _put_back(self, step: Step) -> None:
        sides = self._versions.sides(step.old, step.new)
        wanted = [
            index
            for index in sides.left
            if self._chosen.returns(step, index, sides.follow(index))
            and (step.seq, step.path, index) not in self._lineage.taken
            and (step.seq, step.path, sides.follow(index)) not in self._standing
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
        self._drops[path] = {
            index + sum(len(lines) for at, lines in inserts.items() if at <= index)
            for index in drops
        }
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
            return step.path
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
        newest = [step for step in steps if step.path == oldest.path][-1]
        is_untouched = live.data == self._versions.data(newest.new)
        same = Counter(map(str.rstrip, lines)) == Counter(
            map(str.rstrip, self._versions.lines(oldest.old))
        )
        return is_untouched and same and self._chosen.is_whole


def _renumbered(change: Transaction, ref: LineRef) -> LineRef:
    """A line that stays, as it will be numbered once the change is made."""
    if ref.path not in change.writes:
        return ref
    after = change.store.document(change.writes[ref.path]).lines
    return ref.replace(line=Alignment(change.read(ref.path).lines, after).follow(ref.line - 1) + 1)


def _point_out_quotes(store: Store, chosen: Selection) -> None:
    """A checkpoint's copy of an entry is the checkpoint's line, so it is named, not removed."""
    for item in chosen.changes:
        if item.kind == "wal" and item.session:
            for path in store.worktree.files_of(item.session, store.layout.checkpoints):
                for number, line in enumerate(store.read(path).lines, 1):
                    if entry_id(line) == item.id:
                        store.warnings.append(
                            "The checkpoint quotes this entry. To take that out too: "
                            f"gitmem rollback --line {path}:{number}"
                        )
