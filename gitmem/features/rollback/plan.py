"""Working out what each file holds once the chosen lines are undone."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from gitmem.errors import StorageFault
from gitmem.features.rollback import needed
from gitmem.features.rollback.note_draft import NoteDraft
from gitmem.features.rollback.selection import has_lines
from gitmem.features.rollback.whole_files import WholeFiles
from gitmem.features.watchdog.restore import LineRef
from gitmem.features.watchdog.verify import Watch
from gitmem.git.trees import EXECUTABLE
from gitmem.history import queries
from gitmem.history.delivery import Applied
from gitmem.history.lineage import FollowedLine
from gitmem.history.session_files import home_of, identify
from gitmem.text import markdown
from gitmem.text.document import Document
from gitmem.text.formats.checkpoint import is_frame
from gitmem.text.formats.entries import entry_id
from gitmem.text.formats.keys import KEY_LINE_START
from gitmem.text.formats.message import source_entry
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE
from gitmem.text.outline import Outline
from gitmem.text.plain import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.rollback.selection import Selection
    from gitmem.history.lineage import Lineage
    from gitmem.history.versions import Versions
    from gitmem.store.index import Step
    from gitmem.store.workspace import Transaction

    LiveLine = tuple[str, int]


class RolledBack(Applied):
    reverts: list[str] = []
    removed: int = 0
    put_back: int = 0
    already_gone: int = 0
    lost: int = 0  # those among them that a `restore` would bring back
    reworded: list[LineRef] = []  # left in place; `force` removes them too
    kept: list[LineRef] = []  # left in place, since later lines would mean something else
    masked: list[LineRef] = []
    skipped: list[str] = []

    def has_findings(self) -> bool:
        return bool(self.reworded or self.kept or self.lost or self.masked or self.skipped)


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
        self._drafts: dict[str, NoteDraft] = {}
        self._kept: set[LiveLine] = set()
        self._standing: set[tuple[int, str, int]] = set()  # lines that the changes added
        self._standing_texts: set[tuple[int, str]] = set()
        self._back: dict[tuple[int, str, int], list[LiveLine]] = {}  # by an earlier undo

    def work_out(self) -> RolledBack:
        whole = WholeFiles(self._change, self._versions, self._lineage, self._chosen)
        steps = whole.undo()
        self._result.skipped += whole.skipped
        self._remove(self._followed(steps))
        for step in reversed(steps):
            self._put_back(step)
        own_steps: dict[str, list[Step]] = {}
        for step in steps:
            own_steps.setdefault(step.path, []).append(step)
        for path, draft in sorted(self._drafts.items()):
            self._finish(path, draft, own_steps.get(path, []))
        whole.rename_back()
        self._result.kept = [self._ref(*line) for line in sorted(self._kept)]
        return self._result

    def _draft(self, path: str) -> NoteDraft:
        if path not in self._drafts:
            live, layout = self._change.read(path), self._store.layout
            if live.lines != self._versions.lines(self._versions.current(path)):
                raise StorageFault("busy", f"{path} is being written just now.", "Run this again.")
            self._drafts[path] = NoteDraft(
                live, entries=layout.is_entry_file(path), is_checkpoint=layout.is_checkpoint(path)
            )
        return self._drafts[path]

    def _ref(self, path: str, index: int) -> LineRef:
        live = self._change.read(path)
        text = live.lines[index] if self._store.scope.sees(path, live.data) else None
        return LineRef(path=path, line=index + 1, text=text)

    # The lines that the changes added

    def _followed(self, steps: list[Step]) -> list[FollowedLine]:
        added = [
            FollowedLine(step, index, self._versions.lines(step.new)[index])
            for step in steps
            for index in self._versions.sides(step.old, step.new).came
            if self._chosen.takes(step, index)
        ]
        self._lineage.follow(added)
        self._back = self._lineage.back_again(steps)
        # Where an earlier undo has put the old wording back, that is no rewording of the new.
        undone = {(seq, line) for (seq, _, _), lines in self._back.items() for line in lines}
        for followed in added:
            followed.places = [
                line
                for line in followed.places
                if (followed.step.seq, line) not in undone
                and self._may_hold(line[0], followed.step)
            ]
        return self._chosen.narrowed(added, self._lineage)

    def _may_hold(self, path: str, step: Step) -> bool:
        """Not another session's file, which may have the same name and the same headings."""
        layout = self._store.layout
        if not (layout.is_private(path) and layout.is_private(step.path)):
            return True
        now = identify(layout, path, self._change.read(path).data)
        then = identify(layout, step.path, self._versions.data(step.new))
        return now is None or then is None or now == then

    def _remove(self, added: list[FollowedLine]) -> None:
        gone = [line for line in added if not line.places and line.text.strip()]
        self._result.already_gone = len(gone)
        self._note_losses(gone)
        is_same: dict[LiveLine, bool] = {}
        for followed in added:
            for path, index in followed.places:
                draft = self._draft(path)
                is_same[path, index] = draft.lines[index].rstrip() == followed.text.rstrip()
                # History has only its mask, so removing a secret could never be undone.
                may_go = is_same[path, index] and not draft.live.holds_secret(index)
                if (may_go or self._force) and has_lines(path, draft.lines):
                    draft.drops[index] = followed.step
        for followed in reversed(added):
            for path, index in followed.places:
                if index in self._drafts[path].drops:
                    self._drafts[path].drops[index] = followed.step
        for draft in self._drafts.values() if gone else ():
            if not any(draft.lines[index].strip() for index in draft.drops):
                draft.drops = {}  # the text is gone already, and its gaps are other lines' now
        left = {
            (path, index)
            for path, index in is_same
            if index not in self._drafts[path].drops and self._drafts[path].lines[index].strip()
        }
        standing = left.union(*(self._keep_needed(path) for path in self._drafts))
        for followed in added:
            for path, index in standing.intersection(followed.places):
                self._standing.add((followed.step.seq, followed.step.path, followed.index))
                texts = (followed.text, self._drafts[path].lines[index])
                self._standing_texts.update((followed.step.seq, text.strip()) for text in texts)
        for path, index in sorted(left):
            self._list_as_left(path, index, is_same[path, index])

    def _note_losses(self, gone: list[FollowedLine]) -> None:
        """A line that is gone by accident will come back with the others that were lost."""
        watch = Watch(self._versions)
        for loss in watch.examine({followed.step.path for followed in gone}) if gone else ():
            texts = {loss.sides.old[index] for index in loss.lost} if watch.alarm(loss) else set()
            lost = [f for f in gone if f.text in texts and not markdown.is_structure(f.text)]
            if lost:
                self._result.lost += len(lost)
                self._standing.update((f.step.seq, f.step.path, f.index) for f in lost)
                is_visible = self._store.scope.sees(loss.path, self._versions.data(loss.source))
                name = loss.path if is_visible else "a file of another session"
                self._store.warnings.append(
                    f"Lines of this change are among those that {name} "
                    "has lost, and `gitmem restore` brings them back. Roll back again after it."
                )

    def _list_as_left(self, path: str, index: int, is_same: bool) -> None:
        lines = self._drafts[path].lines
        if not has_lines(path, lines):
            self._result.skipped.append(f"{path}:{index + 1} is in a file that only changes whole.")
        elif is_same:
            problem = f"{path}:{index + 1} holds a secret that history lacks; --force removes it."
            self._result.skipped.append(problem)
        elif not (self._store.layout.is_checkpoint(path) and is_frame(lines[index])):
            self._result.reworded.append(self._ref(path, index))

    def _keep_needed(self, path: str) -> set[LiveLine]:
        """Returns those among the lines that it spares whose earlier form must not return."""
        draft = self._drafts[path]
        if not draft.drops:
            return set()
        oldest = min(draft.drops.values(), key=lambda step: step.seq)
        if self._versions.lines(oldest.new) == draft.lines:
            return set()
        since = Alignment(self._versions.lines(oldest.old), draft.lines)
        later = {i for i in since.came if i not in draft.drops and draft.lines[i].strip()}
        if self._store.layout.is_checkpoint(path):
            if not all(is_frame(draft.lines[index]) for index in later):
                draft.drops = {i: s for i, s in draft.drops.items() if not is_frame(draft.lines[i])}
            return set()
        outline = Outline(draft.lines, entries=self._store.layout.is_entry_file(path))
        owners = needed.changed_owners(outline, draft.drops, since)
        is_asked_for = self._force or self._chosen.live_lines
        rest = set() if is_asked_for else needed.rest_of_units(outline, draft.drops, later)
        for index in (*owners, *rest):
            draft.drops.pop(index, None)
            if not markdown.is_structure(draft.lines[index]) or index in owners:
                self._kept.add((path, index))
        return {(path, index) for index in (*owners, *rest) if not owners.get(index)}

    # The lines that they removed

    def _put_back(self, step: Step) -> None:
        sides = self._versions.sides(step.old, step.new)
        wanted = self._wanted(step, sides)
        version = self._versions.data(step.old)
        is_sessions = identify(self._store.layout, step.path, version) is not None
        path = self._home(step) if is_sessions else self._lineage.present_name(step)
        if not (wanted or path in self._drafts):
            return
        draft = self._draft(path)
        going = [index for index, source in draft.drops.items() if source.seq >= step.seq]
        # Lines that only go are taken out together at the end, unless others hang on them.
        if wanted or not all(_is_plain_item(draft.live.lines, index) for index in going):
            for index in draft.undo(step, sides, wanted, going):
                is_visible = self._store.scope.sees(step.path, version)
                what = repr(shorten(one_line(sides.old[index]), 80)) if is_visible else "A line"
                self._result.skipped.append(
                    f"{what} could not return to its place in {path}, which has changed too much."
                )
        if is_sessions and wanted:
            draft.restore_key_line(Document(version))

    def _home(self, step: Step) -> str:
        """Each file that a session gets anew is claimed at once, so that no other gets its name."""
        version = self._versions.data(step.old)
        claimed = {
            path: "\n".join(draft.lines[:1]).encode(errors="replace")
            for path, draft in self._drafts.items()
            if draft.live.data is None and draft.lines
        }
        return home_of(self._change, step.path, version, claimed)

    def _wanted(self, step: Step, sides: Alignment) -> list[int]:
        unwanted = self._replaced(step, sides) | self._shared_entries(step, sides)
        return [
            index
            for index in sides.left
            if self._chosen.returns(step, sides, index)
            and (step.seq, step.path, index) not in self._lineage.taken
            and index not in unwanted
            and not self._is_back(step, sides, index)
        ]

    def _is_back(self, step: Step, sides: Alignment, index: int) -> bool:
        """Whether an earlier undo has returned this line, and it still stands somewhere."""
        places = self._back.get((step.seq, step.path, index), ())
        is_note = not markdown.is_structure(sides.old[index])
        return is_note and any(
            path not in self._drafts or at not in self._drafts[path].drops for path, at in places
        )

    def _replaced(self, step: Step, sides: Alignment) -> set[int]:
        """The removed lines whose replacement still stands: reworded, moved, or in their place."""
        if not self._standing:
            return set()
        standing = {i for i in sides.came if (step.seq, step.path, i) in self._standing}
        places = {sides.place_of(i, in_new=True) for i in standing.intersection(sides.added)}
        # One line takes the place of one; a whole section that was overwritten still returns.
        lost = Counter(sides.place_of(i) for i in sides.removed if sides.old[i].strip())
        return {
            index
            for index in sides.left
            if sides.follow(index) in standing
            or (step.seq, sides.old[index].strip()) in self._standing_texts
            or (
                sides.follow(index) == GONE
                and sides.place_of(index) in places
                and lost[sides.place_of(index)] == 1
            )
        }

    def _shared_entries(self, step: Step, sides: Alignment) -> set[int]:
        """An entry does not return while its shared line stays, or once it is shared anew."""
        if step.kind != "distill" or not self._store.layout.is_private(step.path):
            return set()
        shared = {
            entry
            for entry, (target, span) in self._lineage.distilled(step.seq).items()
            if (target.seq, target.path, span.start) in self._standing
        }
        ended = {*queries.undone(self._store), *(item.seq for item in self._chosen.changes)}
        shared.update(
            source_entry(value)[0]
            for value, seq in queries.links(self._store, "Source-Entry")
            if seq > step.seq and seq not in ended
        )
        return {
            index
            for span in (markdown.item_spans(sides.old) if shared else ())
            if sides.stayed[span.start] == GONE
            and self._lineage.identify(step.path, span.start, entry_id(sides.old[span.start]), step)
            in shared
            for index in span
        }

    # The files

    def _finish(self, path: str, draft: NoteDraft, own: list[Step]) -> None:
        if going := [index for index in draft.drops if draft.stands(index)]:
            step = min(draft.drops.values(), key=lambda step: step.seq)
            before = self._versions.lines(step.old) if step.path == path else draft.lines
            draft.undo(step, Alignment(before, self._versions.lines(step.new)), (), going)
        draft.keep_key_line(self._versions.lines(own[0].old) if own else [])
        for index, step in draft.drops.items():
            line = draft.live.lines[index]
            if not draft.stands(index):
                self._result.removed += bool(line.strip())
            elif _is_worth_naming(line, step):
                self._kept.add((path, index))
        self._result.put_back += draft.put_back
        executable = draft.source is not None and draft.source.mode == EXECUTABLE
        is_empty = not any(line.strip() for line in draft.lines)
        was_made = bool(own) and own[0].old is None
        if is_empty and draft.drops and (was_made or self._store.layout.is_private(path)):
            self._change.write(path, None)
        elif own and self._is_back_to(own, draft):
            self._change.write(path, self._versions.data(own[0].old), executable=executable)
        elif draft.lines != draft.live.lines:
            past = Document(self._versions.data(draft.source.old)) if draft.source else None
            self._change.write(path, draft.live.rewritten(draft.lines, past), executable=executable)

    def _is_back_to(self, own: list[Step], draft: NoteDraft) -> bool:
        """Whether nothing else has touched the file, so that its old bytes can return."""
        is_unbroken = all(earlier.new == later.old for earlier, later in pairwise(own))
        is_untouched = is_unbroken and draft.live.data == self._versions.data(own[-1].new)
        now, then = (
            Counter(line.rstrip() for line in lines if line.strip())
            for lines in (draft.lines, self._versions.lines(own[0].old))
        )
        return is_untouched and now == then and self._chosen.is_whole


def _is_plain_item(lines: list[str], index: int) -> bool:
    following = next((line for line in lines[index + 1 : index + 3] if line.strip()), "")
    return markdown.is_bullet(lines[index]) and not following.startswith((" ", "\t"))


def _is_worth_naming(line: str, step: Step) -> bool:
    """Not a fence or a rule, which say nothing, nor a heading that gitmem itself wrote."""
    if markdown.heading_level(line):
        return step.kind != "distill"
    return not (markdown.is_structure(line) or line.startswith(KEY_LINE_START))
