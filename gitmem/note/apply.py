"""Making a change in a note that may have moved on. Every undo and every merge ends here.

A line's words and its place are merged apart, so it stays under what it was written under.
There are no conflict markers.
"""

from __future__ import annotations

import re
from itertools import count

from gitmem.note import added_by_both, landmarks, ordering
from gitmem.note.change import LAST_TURN, just_after, just_before, respaced
from gitmem.note.diff import diff
from gitmem.note.forms import ENTRIES, MARKDOWN, RECORDS
from gitmem.note.note import Note
from gitmem.note.reading import FRAMES, FRONT_MATTER, GENERATED, HEADINGS, TOP, UNITS
from gitmem.note.wholes import wholes_with
from gitmem.note.writing import NO_KEY, Written
from gitmem.text.formats.entries import entry_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from gitmem.note.change import Change, Node, Tree, Version
    from gitmem.note.wholes import Whole

# What becomes of a line that the change and the note have both altered, in different ways.
KEEP_BOTH = "keep both"  # for two writers: no words of either are lost
KEEP_LATER = "keep later"  # for an undo: the line stays as it is now, and is named
OVERRULE = "overrule"  # for an undo that is forced


class Merged:
    """The note, and what could not be done. Lines are given by their keys in the change."""

    def __init__(self, start: Version) -> None:
        self.start = start  # the note as it was
        self.tree: Tree = dict(start.tree)
        self.lines: list[str] = []
        self.keys: list[int] = []  # of each of `lines`
        self.clashes: set[int] = set()  # reworded since, and so still there
        self.needed: set[int] = set()  # still there, or back, because other lines need them
        self.misread: list[int] = []  # no place keeps them under their own heading and parent
        self.both_kept: list[tuple[str, str]] = []  # two rewordings of one line
        self.revived = 0  # lines that one side removed, and that the other reworded or added to

    def keys_in(self, lines: Sequence[str]) -> list[int] | None:
        """The keys of these lines, unless they differ from the result in more than blank ones."""
        own = [row for row in zip(self.lines, self.keys, strict=True) if row[0].strip()]
        if [line.rstrip() for line, _ in own] != [line.rstrip() for line in lines if line.strip()]:
            return None
        keys = (key for _, key in own)
        return [next(keys) if line.strip() else NO_KEY for line in lines]


def apply(
    change: Change,
    onto: Note,
    on_clash: str,
    known: Mapping[int, int] | None = None,
    between: Iterable[Note] = (),
) -> Merged:
    """`known` is as for `diff`, from the note that the change starts with to `onto`.

    `between` gives the versions on that way. They are read only if a line's place depends on them.
    """
    return _Merge(change, onto, on_clash, known, between).result


def carry(before: Sequence[str], after: Sequence[str], now: Sequence[str], form: str) -> list[str]:
    """Make the change from `before` to `after` in a note that another writer has changed too."""
    old, new, onto = _read_alike((before, after, now), form)
    return apply(diff(old, new).change, onto, KEEP_BOTH).lines


def _read_alike(versions: Sequence[Sequence[str]], form: str) -> list[Note]:
    notes = [Note(lines, form) for lines in versions]
    is_entries = any(note.form == ENTRIES for note in notes)
    return [note.read_as(ENTRIES) for note in notes] if is_entries else notes


def merge(
    base: Sequence[str], one: Sequence[str], other: Sequence[str], form: str = MARKDOWN
) -> Merged:
    """Two writers' versions as one. It does not matter which of them is which."""
    notes = _read_alike((base, *sorted((list(one), list(other)))), form)
    return apply(diff(notes[0], notes[1]).change, notes[2], KEEP_BOTH)


class _Merge:
    """`base` and `theirs` are the change's two sides, and `ours` is the note as it is now."""

    def __init__(
        self,
        change: Change,
        onto: Note,
        on_clash: str,
        known: Mapping[int, int] | None,
        between: Iterable[Note],
    ) -> None:
        self._change, self._on_clash, self._between = change, on_clash, between
        self._base, self._theirs = change.before.tree, change.after.tree
        used = (self._base, self._theirs, change.before.keys, *change.context)
        self._unused = count(1 + max(0, *(max(keys, default=0) for keys in used)))
        self.result = Merged(self._with_keys(onto, known))
        self._ours, self._merged = self.result.start.tree, self.result.tree
        self._versions = [self._ours, self._theirs, self._base, *change.context]
        self._merge_lines()
        self._write()

    def _with_keys(self, onto: Note, known: Mapping[int, int] | None) -> Version:
        start = self._change.before
        assert start.note is not None, "a change is applied from a version that was a note"
        self._form = ENTRIES if ENTRIES in (start.note.form, onto.form) else onto.form
        if start.note.lines == onto.lines and not known:
            return start
        drift = diff(start.note, onto, known)
        keys = drift.keys_after(start.keys, self._unused)
        ours = drift.version_after(keys, [self._base], LAST_TURN)
        placed: Tree = {}
        if self._between and (gone := landmarks.gone(self._base, self._theirs, ours.tree)):
            placed = landmarks.placed(start, self._between, ours, gone)
            ours = drift.version_after(keys, [self._base, self._base, placed], LAST_TURN)
        by_words_alone = self._on_clash != KEEP_BOTH or self._form == RECORDS
        same = added_by_both.same_lines(
            self._base, self._theirs, ours.tree, by_words_alone=by_words_alone
        )
        if not same:
            return ours
        keys = [same.get(key, key) for key in keys]
        return drift.version_after(keys, [self._base, self._base, self._theirs, placed], LAST_TURN)

    def _merge_lines(self) -> None:
        base, theirs, ours = self._base, self._theirs, self._ours
        touched = [key for key, node in theirs.items() if base.get(key) != node]
        touched += [key for key in base if key not in theirs]
        settled: set[int] = set()
        if ours is not base and self._on_clash != OVERRULE:
            for whole in wholes_with(touched, base, theirs, ours):
                settled |= whole.keys if self._merge_whole(whole) else set()
        for key in touched:
            if key not in settled:
                self._merge_line(key)

    def _merge_line(self, key: int) -> None:
        was, new, now = self._base.get(key), self._theirs.get(key), self._ours.get(key)
        if new is None:
            if was and now and (was.says_the_same(now) or self._on_clash == OVERRULE):
                del self._merged[key]
            elif now:
                self.result.clashes.add(key)
                self.result.revived += 1
        elif was == now:
            self._merged[key] = new
        elif now:
            self._merged[key] = now = self._placed(was, new, now)
            if not (now.says_the_same(new) or (was and was.says_the_same(new))):
                self._reword(key, was, new, now)
        elif was and not was.says_the_same(new):
            self._merged[key] = new  # other words are an addition, and so are not gone
            self.result.revived += 1

    def _placed(self, was: Node | None, new: Node, now: Node) -> Node:
        """An undo leaves a line where it was put later, but not under the parent that it undoes."""
        is_its_doing = was and (was.place == now.place or was.parent == now.parent != new.parent)
        may_move = self._on_clash == KEEP_BOTH or is_its_doing
        if may_move and new.place != now.place and not (was and was.place == new.place):
            return now.placed_as(new)
        if was and was.gap == now.gap:
            return now._replace(gap=respaced(now, new).gap)
        return now

    def _reword(self, key: int, was: Node | None, new: Node, now: Node) -> None:
        if (was and was.says_the_same(now)) or self._on_clash == OVERRULE:
            self._merged[key] = now.worded_as(new)
        elif self._on_clash == KEEP_LATER:
            self.result.clashes.add(key)
        elif now.kind not in FRAMES:
            self._keep_both(key, new.text, now)

    def _keep_both(self, key: int, first: str, now: Node) -> None:
        """The lines that hang on it stay with the second form."""
        second, parent = now.text, self._ours.get(now.parent)
        if parent and parent.kind == FRONT_MATTER:
            loser, second = sorted((first, second))  # of two dates, the later one counts
            extra = now._replace(text=f"# {loser}", position=just_after(now.position), gap=())
            self.result.both_kept.append((second, extra.text))
        else:
            if entry_id(first) and entry_id(first) == entry_id(second):
                second = re.sub(r" ?<!-- id:[^>]*-->", "", second)  # an ID names one entry
            extra = now._replace(text=first, position=just_before(now.position))
            now = now._replace(above=NO_KEY, gap=())
            self.result.both_kept.append((first, second))
        self._merged[next(self._unused)] = extra
        self._merged[key] = now._replace(text=second)

    def _merge_whole(self, whole: Whole) -> bool:
        """False if its lines can be merged one by one."""
        theirs, ours, result = self._theirs, self._ours, self.result
        if whole.is_removed_by(theirs) and whole.start in ours and whole.written_by(ours):
            old = whole.keys & ours.keys() & self._base.keys()
            result.clashes |= old & whole.written_by(ours)
            result.needed |= old - result.clashes
            result.revived += 1
            return True
        if whole.is_removed_by(ours) and whole.start in theirs and whole.written_by(theirs):
            self._merged |= {key: theirs[key] for key in whole.keys & theirs.keys()}
            result.revived += 1
            return True
        clash = whole.clash() if self._on_clash == KEEP_BOTH else None
        if clash and ours[whole.start].kind != GENERATED:  # a host knows only one of its blocks
            self._add_their_copy(whole)
            result.both_kept.append(clash)
        return clash is not None

    def _add_their_copy(self, whole: Whole) -> None:
        copies = {key: next(self._unused) for key in sorted(whole.keys & self._theirs.keys())}
        for key, copy in copies.items():
            node = self._theirs[key]
            parent, above = (copies.get(other, other) for other in (node.parent, node.above))
            self._merged[copy] = node._replace(parent=parent, above=above)
        start = self._ours[whole.start]
        text, position = self._theirs[whole.start].text, just_before(start.position)
        self._merged[copies[whole.start]] = start._replace(text=text, position=position)

    def _bring_parents(self, but: set[int]) -> None:
        """A line that stays keeps its heading and parent, or it would belong to something else."""
        merged = self._merged
        missing = {node.parent for node in merged.values()} - merged.keys() - {TOP} - but
        brought: dict[int, Tree] = {}
        while missing:
            key = missing.pop()
            brought[key] = next(version for version in self._versions if key in version)
            merged[key] = node = brought[key][key]
            if node.parent != TOP and node.parent not in merged:
                missing.add(node.parent)
        for version in self._versions if brought else ():
            for key, node in version.items():
                if node.kind in FRAMES and brought.get(node.parent) is version:
                    merged.setdefault(key, node)
        self.result.needed.update(brought)
        self.result.revived += sum(merged[key].kind not in HEADINGS for key in brought)

    def _write(self) -> None:
        merged, ours, result = self._merged, self._ours, self.result
        is_reframed = ordering.is_reframed(ours, merged)
        if self._change.after.note and merged == self._theirs:
            order = list(self._theirs)
        elif is_reframed:
            self._bring_parents(but={key for key, node in ours.items() if node.kind in UNITS})
            order = ordering.as_written(merged, ours, self._versions, self._change.slides)
        else:
            order = self._in_tree_order()
        written = Written(merged, order, self._versions, self._form)
        result.lines, result.keys = written.lines, written.keys
        result.misread = [] if is_reframed else written.misread()

    def _in_tree_order(self) -> list[int]:
        merged = self._merged
        self._bring_parents(but=set())
        if self._on_clash == KEEP_BOTH and self._ours is not self._base:
            added_by_both.join_runs(merged, self._base, self._theirs, self._ours)
        order = ordering.by_parents(merged)
        if len(order) < len(merged):  # each side has put a line under the other
            for key in (merged.keys() - set(order)) & self._ours.keys():
                merged[key] = merged[key].placed_as(self._ours[key])
            self._bring_parents(but=set())
            order = ordering.by_parents(merged)
        mended = ordering.bare_labels_moved_down(merged, order)
        mended |= {next(self._unused): node for node in ordering.missing_closings(merged, order)}
        if mended:
            merged |= mended
            order = ordering.by_parents(merged)
        return order
