"""Working out what each file holds once the chosen changes are undone, the newest first.

History tells where each line that a change wrote stands now. The rest is `apply`.
"""

from __future__ import annotations

from collections import Counter
from itertools import groupby, pairwise

from gitmem.errors import StorageFault
from gitmem.features.rollback import session_rules
from gitmem.features.rollback.note_draft import NoteDraft
from gitmem.features.rollback.selection import has_lines
from gitmem.features.rollback.whole_files import WholeFiles
from gitmem.features.watchdog.restore import LineRef
from gitmem.features.watchdog.verify import Watch
from gitmem.git.trees import EXECUTABLE
from gitmem.history.delivery import Applied
from gitmem.history.lineage import FollowedLine
from gitmem.history.session_files import home_of, identify
from gitmem.note.apply import KEEP_LATER, OVERRULE
from gitmem.note.reading import FENCE
from gitmem.text import markdown
from gitmem.text.document import Document
from gitmem.text.formats.checkpoint import is_frame
from gitmem.text.formats.keys import KEY_LINE_START
from gitmem.text.matching import GONE, match, unmatched
from gitmem.text.plain import one_line, raw, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.features.rollback.selection import Selection
    from gitmem.history.lineage import Lineage
    from gitmem.history.versions import Versions
    from gitmem.note.diff import Diff
    from gitmem.note.note import Note
    from gitmem.store.index import Step
    from gitmem.store.workspace import Transaction

    DraftLine = tuple[str, int]  # a path, and a line's name in that file's draft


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
        *,
        force: bool,
        is_preview: bool,
    ) -> None:
        self._change, self._store = change, change.store
        self._versions, self._lineage, self._chosen, self._force = versions, lineage, chosen, force
        self._on_clash = OVERRULE if force else KEEP_LATER
        self._is_preview = is_preview
        self._result = RolledBack()
        self._drafts: dict[str, NoteDraft] = {}
        self._reworded: set[DraftLine] = set()
        self._kept: set[DraftLine] = set()
        self._standing: set[FollowedLine] = set()  # they stay, so what they replaced stays away
        self._reworded_elsewhere: set[FollowedLine] = set()
        self._back: dict[tuple[int, str, int], list[DraftLine]] = {}  # by an earlier undo

    def work_out(self) -> RolledBack:
        whole = WholeFiles(self._change, self._versions, self._lineage, self._chosen)
        steps = whole.undo()
        self._result.skipped += whole.skipped
        followed = self._followed(steps)
        by_step: dict[tuple[int, str], list[FollowedLine]] = {}
        for line in followed:
            by_step.setdefault((line.step.seq, line.step.path), []).append(line)
        gone = [line for line in followed if not line.places]
        self._result.already_gone = len(gone)
        self._note_losses(gone)
        for _, group in groupby(reversed(steps), lambda step: step.seq):
            own = [(step, by_step.get((step.seq, step.path), [])) for step in group]
            self._undo_change(own[::-1])
        own_steps: dict[str, list[Step]] = {}
        for step in steps:
            own_steps.setdefault(step.path, []).append(step)
        for path, draft in sorted(self._drafts.items()):
            self._finish(path, draft, own_steps.get(path, []))
        whole.rename_back()
        self._result.reworded = self._refs(self._reworded)
        self._result.kept = self._refs(self._kept - self._reworded)
        return self._result

    def _draft(self, path: str) -> NoteDraft:
        if path not in self._drafts:
            live = self._change.read(path)
            if live.lines != self._versions.lines(self._versions.current(path)):
                raise StorageFault("busy", f"{path} is being written just now.", "Run this again.")
            self._drafts[path] = NoteDraft(live, self._store.layout.form_of(path))
        return self._drafts[path]

    # Where the lines stand that the changes wrote

    def _followed(self, steps: list[Step]) -> list[FollowedLine]:
        written = [
            FollowedLine(step, index, sides.new[index])
            for step in steps
            for sides in [self._versions.diff_of(step)]
            for index in sides.written
            if self._chosen.takes(step, index)
        ]
        self._lineage.follow(written)
        self._back = self._lineage.back_again(steps)
        # Where an earlier undo has put the old wording back, that is no rewording of the new.
        undone = {(seq, line) for (seq, _, _), lines in self._back.items() for line in lines}
        for followed in written:
            followed.places = [
                line
                for line in followed.places
                if (followed.step.seq, line) not in undone
                and self._may_hold(line[0], followed.step)
            ]
        return self._chosen.narrowed(written, self._lineage)

    def _may_hold(self, path: str, step: Step) -> bool:
        """Not another session's file, which may have the same name and the same headings."""
        layout = self._store.layout
        if not (layout.is_private(path) and layout.is_private(step.path)):
            return True
        now = identify(layout, path, self._change.read(path).data)
        then = identify(layout, step.path, self._versions.data(step.new))
        return now is None or then is None or now == then

    def _note_losses(self, gone: list[FollowedLine]) -> None:
        """A line that is gone by accident will come back with the others that were lost."""
        watch = Watch(self._versions)
        for loss in watch.examine({followed.step.path for followed in gone}) if gone else ():
            texts = set(loss.lost_lines) if watch.alarm(loss) else set()
            lost = [f for f in gone if f.text in texts and not markdown.is_structure(f.text)]
            if lost:
                self._result.lost += len(lost)
                self._standing.update(lost)
                is_visible = self._store.scope.sees(loss.path, self._versions.data(loss.source))
                name = loss.path if is_visible else "a file of another session"
                self._store.warnings.append(
                    f"Lines of this change are among those that {name} "
                    "has lost, and `gitmem restore` brings them back. Roll back again after it."
                )

    # One change

    def _undo_change(self, steps: list[tuple[Step, list[FollowedLine]]]) -> None:
        """A line that it moved to another file does not return while it stands there."""
        for _, lines in steps:
            for line in lines:
                line.places = [
                    (p, name) for p, name in line.places if name in self._draft(p).places
                ]
                if [place for place in line.places if not self._may_go(line, *place)]:
                    self._standing.add(line)
            self._keep_units_whole(lines)
        standing = [line for _, lines in steps for line in lines if line in self._standing]
        # First, since the other file may be the very one to which a line returns.
        for step, lines in steps:
            self._undo_elsewhere(step, lines)
        for step, lines in steps:
            self._undo_step(step, lines, standing)

    def _keep_units_whole(self, lines: list[FollowedLine]) -> None:
        """`apply` sees to that in the step's own file, but knows nothing of any other."""
        moved = [line for line in lines if any(at != line.step.path for at, _ in line.places)]
        if moved:
            note = self._versions.diff_of(moved[0].step).after
            code = [line for line in moved if note.unit_kind(line.index) == FENCE]
            staying = {note.unit_start(line.index) for line in code if line in self._standing}
            whole = [line for line in code if note.unit_start(line.index) in staying]
            self._standing.update(whole)

    def _undo_elsewhere(self, step: Step, lines: list[FollowedLine]) -> None:
        """Lines that have gone on to other files leave those, or get their old words there."""
        sides, path = self._versions.diff_of(step), self._path_for(step) if lines else ""
        going: dict[str, list[int]] = {}
        for line in lines:
            if line in self._standing or self._is_only_moved(line):
                continue
            origin = sides.origin(line.index)
            for other, name in set(line.places) - {(path, self._name_in(path, line))}:
                if other != path and origin in sides.pairs:
                    self._drafts[other].reword(name, sides.old[origin])
                    self._reworded_elsewhere.add(line)
                else:
                    going.setdefault(other, []).append(name)
        for other, names in going.items():
            draft = self._drafts[other]
            staying = draft.remove([n for n in names if n in draft.places], self._on_clash)
            self._name_as_kept(step, other, staying)

    def _path_for(self, step: Step) -> str:
        is_sessions = identify(self._store.layout, step.path, self._versions.data(step.old))
        return self._home(step) if is_sessions else self._lineage.present_name(step)

    def _may_go(self, line: FollowedLine, path: str, name: int) -> bool:
        draft = self._drafts[path]
        is_same = draft.text_of(name).rstrip() == line.text.rstrip()
        if not has_lines(path, draft.lines):
            self._result.skipped.append(f"{path}:{name + 1} is in a file that only changes whole.")
        elif self._force or self._is_only_moved(line):
            return True
        elif not is_same:
            self._reworded.add((path, name))
        else:
            return True
        return False

    def _is_only_moved(self, line: FollowedLine) -> bool:
        sides = self._versions.diff_of(line.step)
        origin = sides.origin(line.index)
        return origin in sides.pairs and sides.old[origin].rstrip() == line.text.rstrip()

    def _undo_step(
        self, step: Step, lines: list[FollowedLine], standing: list[FollowedLine]
    ) -> None:
        sides, version = self._versions.diff_of(step), self._versions.data(step.old)
        is_sessions = identify(self._store.layout, step.path, version) is not None
        path = self._path_for(step)
        returning = self._returning(step, sides, standing)
        here = {line.index: self._name_in(path, line) for line in lines}
        if returning or path in self._drafts or self._chosen.is_whole:
            self._apply(step, path, lines, returning, here)
        if is_sessions and returning:
            self._draft(path).restore_key_line(Document(version))

    def _name_in(self, path: str, line: FollowedLine) -> int:
        """Also where an earlier undo has given it its old words again."""
        step = line.step
        back = self._back.get(
            (step.seq, step.path, self._versions.diff_of(step).origin(line.index))
        )
        return next((name for at, name in line.places or back or () if at == path), GONE)

    def _apply(
        self,
        step: Step,
        path: str,
        lines: list[FollowedLine],
        returning: set[int],
        here: dict[int, int],
    ) -> None:
        sides, draft = self._versions.diff_of(step), self._draft(path)
        keys = sides.change.after.keys
        # `apply` leaves a reworded line by itself, and with it the rest of its code block.
        going = set()
        for line in lines:
            name = here[line.index]
            is_gone = name == GONE and not self._is_back(step, keys[line.index])
            may_go = line not in self._standing or (path, name) in self._reworded
            if may_go and (line.places or is_gone) and line not in self._reworded_elsewhere:
                going.add(line.index)
        going, returning = session_rules.spared(
            self._store, path, draft, sides, going, returning, here
        )
        chosen = returning | {keys[index] for index in going}
        change = sides.change.inverse()
        if self._chosen.is_whole:
            chosen |= set(change.differing()).difference(
                sides.gone, map(keys.__getitem__, sides.written)
            )
        if not (self._chosen.is_whole and chosen.issuperset(change.differing())):
            change = change.only(chosen)
        applied, names = draft.apply(change, self._on_clash, here, self._versions_after(step))
        if applied.misread:
            is_visible = self._store.scope.sees(step.path, self._versions.data(step.old))
            text = one_line(applied.tree[applied.misread[0]].text)
            what = repr(shorten(text, 80)) if is_visible else "A line"
            self._result.skipped.append(
                f"{what} could not return to its place in {path}, which has changed too much."
            )
            return
        for key in applied.needed - applied.start.tree.keys():
            draft.reword(names[key], self._as_corrected(applied.tree[key].text, step))
        self._name_as_kept(step, path, {names[key] for key in applied.needed & chosen - returning})
        self._reworded.update((path, names[key]) for key in applied.clashes)
        for index in returning & names.keys():
            for earlier in self._lineage.taken.get((step.seq, step.path, index), ()):
                earlier.places.append((path, names[index]))
        if (
            any(key not in applied.start.tree for key in applied.tree)
            or chosen & sides.pairs.keys()
        ):
            draft.source = step

    def _as_corrected(self, text: str, step: Step) -> str:
        """For a parent that has gone since, and returns only because its lines do."""
        for later in self._versions.steps_of(step.path, step.seq):
            if later.kind in ("distill", "rollback") and text in self._versions.lines(later.old):
                sides = self._versions.diff_of(later)
                now = (sides.reworded | sides.in_place).get(sides.old.index(text))
                text = text if now is None or text in sides.new else sides.new[now]
        return text

    def _versions_after(self, step: Step) -> Iterator[Note]:
        form = self._store.layout.form_of(step.path)
        for later in self._versions.steps_of(step.path, step.seq):
            yield self._versions.note(later.new, form)

    def _name_as_kept(self, step: Step, path: str, names: set[int]) -> None:
        """Not a fence or a rule, which say nothing, nor a heading that gitmem itself wrote."""
        for name in names:
            line = self._drafts[path].text_of(name)
            if markdown.heading_level(line):
                is_worth_naming = step.kind != "distill"
            else:
                is_worth_naming = not (
                    markdown.is_structure(line) or line.startswith(KEY_LINE_START)
                )
            self._kept.update([(path, name)] if is_worth_naming else [])

    def _home(self, step: Step) -> str:
        """Each file that a session gets anew is claimed at once, so that no other gets its name."""
        claimed = {
            path: raw("\n".join(draft.lines[:1]))
            for path, draft in self._drafts.items()
            if draft.live.data is None and draft.lines
        }
        return home_of(self._change, step.path, self._versions.data(step.old), claimed)

    def _returning(self, step: Step, sides: Diff, standing: list[FollowedLine]) -> set[int]:
        """The lines that it removed, unless they are back or what replaced them still stands."""
        own = {line.index for line in standing if line.step is step}
        # Those that it wrote anew in one file may be the lines that it took out of another.
        new = [x for x in standing if self._versions.diff_of(x.step).origin(x.index) == GONE]
        texts = {line.text.strip() for line in new}
        places = (place for line in new for place in line.places)
        texts.update(self._drafts[path].text_of(name).strip() for path, name in places)
        away = session_rules.shared_entries(self._lineage, self._chosen, step, standing)
        # One line takes the place of one; a whole section that was overwritten still returns.
        away.update(
            olds[0] for olds, news in sides.replacements if own.intersection(news) and not olds[1:]
        )
        away.update(self._units_back(step, sides))
        return {
            index
            for index in sides.gone
            if self._chosen.returns(step, sides, index)
            and not (
                index in away or sides.old[index].strip() in texts or self._is_back(step, index)
            )
        }

    def _units_back(self, step: Step, sides: Diff) -> Iterator[int]:
        """A table's or a code block's frame returns only with a line that is still missing."""
        note, gone = sides.before, set(sides.gone)
        for unit in {note.unit(index) for index in gone if self._back and note.unit_kind(index)}:
            lines = (i for i in unit if i in gone and not markdown.is_structure(sides.old[i]))
            if (said := list(lines)) and all(self._is_back(step, index) for index in said):
                yield from unit

    def _is_back(self, step: Step, index: int) -> bool:
        """Whether an earlier undo has returned this old line, and it still stands somewhere."""
        places = self._back.get((step.seq, step.path, index), ())
        return any(
            name in self._draft(path).places
            and not markdown.is_structure(self._drafts[path].text_of(name))
            for path, name in places
        )

    # The files

    def _finish(self, path: str, draft: NoteDraft, own: list[Step]) -> None:
        draft.keep_key_line(self._versions.lines(own[0].old) if own else [])
        live = draft.live.lines
        removed, put_back = map(len, unmatched(live, draft.lines, match(live, draft.lines)))
        self._result.removed += removed
        self._result.put_back += put_back
        executable = draft.source is not None and draft.source.mode == EXECUTABLE
        is_empty = not any(line.strip() for line in draft.lines)
        was_made = bool(own) and own[0].old is None
        if is_empty and removed and (was_made or self._store.layout.is_private(path)):
            self._change.write(path, None)
        elif own and self._is_back_to(own, draft):
            self._change.write(path, self._versions.data(own[0].old), executable=executable)
        elif draft.lines != live:
            source = draft.source or next(iter(own), None)
            past = Document(self._versions.data(source.old)) if source and source.old else None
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

    def _refs(self, lines: set[DraftLine]) -> list[LineRef]:
        """Numbered as they will be once the change is made, or in a preview as they are."""
        found = []
        for path, name in sorted(lines):
            draft = self._drafts[path]
            if name in draft.places:
                text, is_live = draft.text_of(name), name < len(draft.live.lines)
                if self._store.layout.is_checkpoint(path) and is_frame(text):
                    continue
                index = name if self._is_preview and is_live else draft.places[name]
                is_visible = self._store.scope.sees(path, draft.live.data)
                found.append(LineRef(path=path, line=index + 1, text=text if is_visible else None))
        return found
