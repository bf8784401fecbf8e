"""Two versions of a note side by side. All that asks which line is which asks here.

Line ends, encoding and trailing blanks are no part of a line.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from functools import cached_property, lru_cache
from itertools import count

from gitmem.note.change import Change, positions_among, unchanged, version_of
from gitmem.note.forms import ENTRIES
from gitmem.note.grading import Grading
from gitmem.note.identity import is_detail
from gitmem.note.note import Note
from gitmem.note.pairing import Pairing
from gitmem.note.reading import FENCE, FRAMES, GAP, TOP
from gitmem.note.side_effects import side_effects
from gitmem.text.matching import GONE, longest_rise, match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator, Mapping, Sequence

    from gitmem.note.change import Tree, Version


def diff(before: Note, after: Note, known: Mapping[int, int] | None = None) -> Diff:
    """`known` holds the old lines of which history has told already: a new index, or GONE."""
    if ENTRIES in (before.form, after.form):
        before, after = before.read_as(ENTRIES), after.read_as(ENTRIES)
    return Diff(before, after, known) if known else _plain_diff(before, after)


@lru_cache(maxsize=2)  # the ledger and the watchdog ask for the same one
def _plain_diff(before: Note, after: Note) -> Diff:
    return Diff(before, after, None)


def moved_between(giver: Diff, taker: Diff, alike: Mapping[int, int]) -> dict[int, int]:
    """The lines that one note lost and another gained. `alike` pairs some by their words alone."""
    old, new = giver.before, taker.after
    olds, news = _with_ancestors(old, giver.removed), _with_ancestors(new, taker.added)
    sides = diff(Note([old.lines[i] for i in olds]), Note([new.lines[j] for j in news]))
    removed, added = set(giver.removed), set(taker.added)
    pairs = {olds[i]: news[j] for i, j in sides.pairs.items()}
    pairs = {
        i: j
        for i, j in pairs.items()
        if i in removed and j in added
        if alike.get(i) == j or old.lines[i].strip() == new.lines[j].strip()
    }
    taken, uses = set(pairs.values()), Counter(map(str.strip, old.lines))
    return pairs | {
        i: j
        for i, j in alike.items()
        if i not in pairs and j not in taken and old.unit_kind(i) != FENCE
        if not is_detail(old, i) or (old.level(old.parents[i]) and uses[old.lines[i].strip()] == 1)
    }


def _with_ancestors(note: Note, indexes: list[int]) -> list[int]:
    """And with the marks that those need."""
    parents = {above for index in indexes for above in note.ancestors(index)}
    frames = (i for parent in parents for i in note.children[parent] if note.kinds[i] in FRAMES)
    return sorted({*indexes, *parents, *frames})


class Diff:
    """Each old line stayed, moved, was reworded or was removed. All numbers are line indexes."""

    def __init__(self, before: Note, after: Note, known: Mapping[int, int] | None) -> None:
        self.before, self.after = before, after
        self.old, self.new = before.lines, after.lines
        self.in_order = match(self.old, self.new)  # equal lines, whatever they stand under
        self.look_alikes: set[int] = set()  # paired, but the new line says something else
        self.cut: set[int] = set()  # paired with what is left of it
        self.replaced_parents: dict[int, int] = {}  # not paired: a like record took its place
        self._is_append = not known and self.new[: len(self.old)] == self.old
        if self._is_append or not self.new:  # as after most changes, so nothing is parsed
            self.pairs = {i: i for i, line in enumerate(self.old) if self.new and line.strip()}
            return
        pairing = Pairing(before, after, self.in_order, known)
        self.pairs = pairing.pairs
        del self.pairs[TOP]
        grading = Grading(before, after, self.pairs, known or ())
        self.look_alikes, self.cut = grading.look_alikes, grading.cut
        self.replaced_parents = pairing.look_alikes | grading.replaced_parents

    # As lines

    def follow(self, index: int) -> int:
        """Where old line `index` is now, in whatever words, or GONE."""
        return self._followed.get(index, self.stayed[index])

    def origin(self, index: int) -> int:
        """Which old line new line `index` is, in whatever words, or GONE."""
        return self._origins.get(index, GONE)

    @cached_property
    def stayed(self) -> list[int]:
        """For each old line, its new index if it kept its words and its order, else GONE."""
        old, pairs = self.old, self.pairs
        if self._is_append or all(
            now == GONE or pairs.get(index) == now or self.before.kinds[index] == GAP
            for index, now in enumerate(self.in_order)
        ):
            return self.in_order
        same = sorted(index for index, now in pairs.items() if self._is_same(index, now))
        marked = [list(old), list(self.new)]
        for side, note in enumerate((self.before, self.after)):
            for index in note.filled:
                marked[side][index] = f"\n{side} {index}"
        for at in longest_rise([pairs[index] for index in same]):
            marked[0][same[at]] = marked[1][pairs[same[at]]] = f"\n{at}"
        return match(*marked)

    @cached_property
    def deleted(self) -> list[int]:
        """The old lines that a patch shows with a minus."""
        return [index for index, now in enumerate(self.stayed) if now == GONE]

    @cached_property
    def inserted(self) -> list[int]:
        """The new lines that a patch shows with a plus."""
        return sorted(set(range(len(self.new))).difference(self.stayed))

    @cached_property
    def moved(self) -> dict[int, int]:
        paired = ((index, self.pairs[index]) for index in self.deleted if index in self.pairs)
        return {index: now for index, now in paired if self._is_same(index, now)}

    @cached_property
    def reworded(self) -> dict[int, int]:
        """With the look-alikes."""
        return {index: now for index, now in self._followed.items() if index not in self.moved}

    @cached_property
    def in_place(self) -> dict[int, int]:
        """Removed lines that gave way to as many others, as in a correction to unlike words."""
        runs = (run for run in self.replacements if len(run[0]) == len(run[1]))
        return {index: now for run in runs for index, now in zip(*run, strict=True)}

    @cached_property
    def removed(self) -> list[int]:
        """The old lines with no counterpart at all."""
        return [index for index in self.deleted if index not in self._followed]

    @cached_property
    def added(self) -> list[int]:
        """The new lines with no counterpart at all."""
        taken = set(self._followed.values())
        return [index for index in self.inserted if index not in taken]

    @cached_property
    def gone(self) -> list[int]:
        """The old lines that are not blank, and that no new line is."""
        if self._is_append:
            return []
        return [index for index in self.before.filled if index not in self.pairs]

    @cached_property
    def written(self) -> list[int]:
        """Those of `inserted` that are not blank."""
        return [index for index in self.inserted if self.after.kinds[index] != GAP]

    @cached_property
    def replacements(self) -> list[tuple[list[int], list[int]]]:
        """Each run of removed lines, with the added ones that stand in its very place."""
        anchors = [i for i, now in enumerate(self.stayed) if now != GONE and self.old[i].strip()]
        new_anchors = [self.stayed[index] for index in anchors]
        taken = set(self.pairs.values())
        runs: dict[int, tuple[list[int], list[int]]] = {}
        for index in self.gone:
            runs.setdefault(bisect_left(anchors, index), ([], []))[0].append(index)
        for now in self.written:
            if now not in taken and (place := bisect_left(new_anchors, now)) in runs:
                runs[place][1].append(now)
        return [run for run in runs.values() if run[1]]

    @cached_property
    def _followed(self) -> dict[int, int]:
        taken = set(self.pairs.values()) if self.replaced_parents else set()
        found = {i: now for i, now in self.replaced_parents.items() if now not in taken}
        return found | {index: self.pairs[index] for index in self.deleted if index in self.pairs}

    @cached_property
    def _origins(self) -> dict[int, int]:
        return {now: index for index, now in (*enumerate(self.stayed), *self._followed.items())}

    def _is_same(self, index: int, now: int) -> bool:
        return self.old[index].rstrip() == self.new[now].rstrip()

    # As trees

    @cached_property
    def change(self) -> Change:
        """An old line's key is its index."""
        start = unchanged(self.before)
        keys = self.keys_after(start.keys, count(len(self.old)))
        return self.change_between(start, self.version_after(keys, [start.tree], turn=0))

    def keys_after(
        self, keys: Sequence[int], unused: Iterator[int], apart: Container[int] = ()
    ) -> list[int]:
        """The new lines' keys, given the old lines'. The old lines `apart` hand none on."""
        known = {now: keys[index] for index, now in self.pairs.items() if index not in apart}
        return [known[now] if now in known else next(unused) for now in range(len(self.new))]

    def version_after(
        self, keys: Sequence[int], earlier: Sequence[Tree], turn: int, steady: Container[int] = ()
    ) -> Version:
        """The new version with these keys. The rest is as for `positions_among`."""
        positions = positions_among(self.after, keys, earlier, steady or set(self.stayed), turn)
        return version_of(self.after, keys, positions)

    def change_between(self, start: Version, end: Version) -> Change:
        in_order = {end.keys[now] for now in (*self.stayed, *self.reworded.values()) if now != GONE}
        shifted = side_effects(start.tree, end.tree, in_order) if self.pairs else ()
        return Change(start, end, *shifted)
