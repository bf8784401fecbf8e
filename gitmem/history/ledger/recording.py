"""Taking one more version of a file into its ledger."""

from __future__ import annotations

from functools import cache, partial
from itertools import count, starmap, zip_longest
from operator import eq

from gitmem.history.ledger import rulings
from gitmem.history.ledger.returning import give_old_keys
from gitmem.history.ledger.round_trips import RoundTrip
from gitmem.history.ledger.state import Loss
from gitmem.note.change import END
from gitmem.note.diff import diff
from gitmem.note.doubles import doubled
from gitmem.note.forms import ENTRIES
from gitmem.note.losses import losses_in
from gitmem.note.ordering import by_parents
from gitmem.text.likeness import fingerprint
from gitmem.text.matching import GONE, unmatched

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Container, Mapping, Sequence

    from gitmem.history.ledger.kept import Mark
    from gitmem.history.ledger.sources import Source
    from gitmem.history.ledger.state import FileLedger
    from gitmem.note.change import Tree, Version
    from gitmem.note.diff import Diff
    from gitmem.note.note import Note


def pass_to(ledger: FileLedger, blob: str | None) -> None:
    """Go to a version that no change made of the present one, as on another machine's branch."""
    if blob != ledger.blob:
        as_lost = {key: ledger.gone[key] for key in ledger.losses if key in ledger.gone}
        Recording(ledger, blob).carry_marks()
        ledger.gone |= as_lost  # a branch that still had them may have had older parents


class Recording:
    """Moves the ledger to `blob`. The methods then say what the differences mean.

    `keys` gives each new line's key, or GONE, where the change has said which line is which.
    `meant` is the tree that it wrote, and says which of them moved.
    A correction works `in_place`, however unlike the two forms of a line are.
    """

    def __init__(
        self,
        ledger: FileLedger,
        blob: str | None,
        *,
        is_outside: bool = False,
        in_place: bool = False,
        keys: Sequence[int] = (),
        meant: Tree | None = None,
    ) -> None:
        self._ledger, self._old_blob = ledger, ledger.blob
        note = ledger.next_note(blob)
        start, self._ruled = ledger.now, ledger.ruled
        self._old, self._old_keys = start.tree, start.keys
        as_ruled = _keys_if_as_ruled(self._ruled, note)
        keys = as_ruled or keys
        self._sides = sides = _compared(start, note, in_place, keys)
        # A look-alike is another line, so that the one which it replaced can return beside it.
        self._apart = (sides.look_alikes | sides.cut) if is_outside else set()
        unused = count(max(ledger.unused_key, 1 + max(start.keys, default=0)))
        self._keys = sides.keys_after(start.keys, unused, self._apart)
        if keys:
            self._keys = [own if k == GONE else k for k, own in zip(keys, self._keys, strict=True)]
        else:
            give_old_keys(self._keys, sides, self._old, [ledger.gone, self._ruled], unused)
        ledger.steps += 1
        earlier = [self._ruled, *([meant] if meant else []), self._old, ledger.gone]
        end = sides.version_after(
            self._keys, earlier, ledger.steps, range(len(keys)) if meant else ()
        )
        self._change, self._new = sides.change_between(start, end), end.tree
        self._differing = self._change.differing()
        was_ruled = self._old is self._ruled
        self._waited = set() if was_ruled else set(filter(self._has_waited, self._differing))
        self._taken_back = self._changes_taken_back()
        ledger.gone |= {key: self._old[key] for key in self._differing if key not in self._new}
        ledger.move_to(blob, end, end.tree if as_ruled else self._ruled)
        ledger.unused_key = max(ledger.unused_key, next(unused))

    def _has_waited(self, key: int) -> bool:
        old, ruled = self._old.get(key), self._ruled.get(key)
        return old is not None and not (ruled and ruled.says_the_same(old))

    def _changes_taken_back(self) -> set[str]:
        """Those all of whose losses the new version has again."""
        lost = [(key, loss.change) for key, loss in self._ledger.losses.items() if loss.counts]
        back = {change for key, change in lost if key in self._new and key not in self._old}
        return back - {change for key, change in lost if key not in self._new}

    # Who wrote what

    def carry_marks(self) -> None:
        """No change made these differences, so each line is still its writer's."""
        for key in self._differing:
            if key in self._waited:
                self._remember(key)
            if key in self._new and key not in self._ledger.came:
                self._recall(key)

    def mark(self, source: Source) -> set[int]:
        """Put each difference down to this change. Returns the lines that only came back."""
        ledger, old, new, sides = self._ledger, self._old, self._new, self._sides
        deleted, inserted = unmatched(sides.old, sides.new, sides.in_order)
        went_mark = _marker(source.id, self._old_keys, deleted)
        came_mark = _marker(source.id, self._keys, inserted)
        self._take_side_effects()
        returned: set[int] = set()
        both = old.keys() & new.keys() & set(self._differing)
        moved = {key for key in both if old[key].says_the_same(new[key])}
        # Whoever moved a line did not write it.
        marked = set(self._differing).difference(moved - (self._ruled.keys() - self._change.slides))
        for key in sorted(self._waited - moved):
            self._remember(key)
        for key in marked & ledger.losses.keys():
            del ledger.losses[key]
        ledger.stubs -= marked
        if source.returns_lines:
            returned = set(filter(self._recall, (marked & new.keys()) - moved))
        for key in (marked - new.keys()) | (marked & both & self._ruled.keys()):
            ledger.went.setdefault(key, []).append(went_mark(key))
        for key in (marked & new.keys()) - returned:
            ledger.came.setdefault(key, []).append(came_mark(key))
        self._take_look_alikes()
        added = [index for index in sides.written if self._keys[index] not in old]
        ledger.doubles.update(self._keys[index] for index in doubled(sides.after, added))
        return returned

    def mark_for_git(self, source: Source, sources: Mapping[str, Source]) -> None:
        """The same, but a line that git takes away and brings back is as it was before."""
        trip = RoundTrip(self._ledger, self._old, self._differing, sources)
        trip.leave(self._old_blob)
        self.mark(source)
        trip.arrive()

    def _remember(self, key: int) -> None:
        if marks := self._ledger.came.get(key):
            self._ledger.unruled[fingerprint(self._old[key].text)] = list(marks)

    def _recall(self, key: int) -> bool:
        node, ruled = self._new[key], self._ruled.get(key)
        marks = self._ledger.unruled.get(fingerprint(node.text))
        if not marks or (ruled and ruled.says_the_same(node)):
            return False
        self._ledger.came[key] = list(marks)
        return True

    def _take_side_effects(self) -> None:
        ledger, change = self._ledger, self._change
        for key in (ledger.slides.keys() & self._differing) - change.slides.keys():
            was, now = self._old.get(key), self._new.get(key)
            if not (was and now and was.place == now.place):
                del ledger.slides[key]
        for key, cause in change.slides.items():
            ledger.slides.setdefault(key, []).append((cause, self._old[key]))
        ledger.spacings |= change.spacings
        old, new = self._old, self._new
        ledger.parted |= {k: old[k] for k in old if k in new and new[k].above != old[k].above}

    def _take_look_alikes(self) -> None:
        """A guest's line stays a guest's, whatever is made of it."""
        ledger, sides = self._ledger, self._sides
        pairs = {index: sides.pairs[index] for index in self._apart} | sides.replaced_parents
        for index, now in pairs.items():
            was, key = self._old_keys[index], self._keys[now]
            if was in self._new or key in self._old or key in ledger.gone:
                continue
            ledger.came[key] = [*ledger.came.get(was, ()), *ledger.came[key]]
            if index in sides.cut:
                ledger.stubs.add(key)
            elif was in ledger.replaced and was not in self._ruled:
                was = ledger.replaced[was]
            ledger.replaced[key] = was

    # What went

    def note_losses(
        self,
        source: Source,
        sources: Mapping[str, Source],
        *,
        shows_dropped: bool,
        among: Container[int] | None = None,
    ) -> None:
        """Taking back an edit that had lost lines does not lose the lines which it wrote.

        If git made the change, only the old lines `among` these can be lost: it holds the others.
        """
        ledger, sides, keys = self._ledger, self._sides, self._old_keys
        removed = [index for index in sides.before.filled if keys[index] not in self._new]
        held = set() if among is None else {index for index in removed if index not in among}
        if len(held) == len(removed):
            return
        causes, content = set(self._change.slides.values()), set(sides.before.content)
        with_orphans = {index for index in removed if keys[index] in causes}
        loss_of = cache(partial(Loss, source.id, source.seq))  # thousands of lines may share one
        for index, counts in losses_in(sides, removed, with_orphans).items():
            key = keys[index]
            is_unruled = key not in self._ruled and key in ledger.came
            writer = sources[ledger.came[key][-1][0]] if is_unruled else None
            if index not in held and not (writer and writer.id in self._taken_back):
                is_content = counts and index in content
                is_dropped = shows_dropped and is_content and _is_later_turn(source, writer)
                ledger.losses[key] = loss_of(counts, is_content, is_dropped)
        ledger.gone[END] = self._old[END]
        older = [index for index in content if keys[index] in self._new]
        letters = sum(len(sides.old[index]) for index in older)
        written = sum(self._keys[index] not in self._old for index in sides.after.content)
        # What git holds is not lost, but counts towards how much shorter the note has become.
        ledger.remaining = len(older), letters, written - len(held & content)

    # What needs no ruling

    def accept(self, but: set[int], *, is_correction: bool) -> None:
        """For a person's own change. A waiting line that they moved or corrected still waits."""
        ledger, old, new = self._ledger, self._old, self._new
        chosen = []
        for key in set(self._differing) - but:
            is_moved = key in old and key in new and old[key].says_the_same(new[key])
            if key in self._waited and key not in new:
                ledger.taken_out.add(fingerprint(old[key].text))
            if is_moved and (key in self._waited or key in self._change.slides):
                continue
            if is_correction and key in self._waited and key in new:
                ledger.corrected[key] = new[key].text
                for marks in (ledger.came[key], ledger.went.get(key, [])):
                    del marks[-1:]
            else:
                chosen.append(key)
        rulings.keep(ledger, chosen)

    def take_undo(self, undone: set[int], needed: set[int]) -> None:
        """An undo rules on nothing. `needed` holds what stayed or came back for other lines."""
        ledger = self._ledger
        self.carry_marks()
        for key in self._differing:
            if key in self._new and key in ledger.losses:
                loss = ledger.losses.pop(key)
                if key not in undone:
                    ledger.last_forms[key] = loss.change, tuple(ledger.gone[key])
            elif key not in self._new and key in self._waited:
                ledger.taken_out.add(fingerprint(self._old[key].text))
        ledger.condemned |= needed & undone & self._old.keys()
        # A parent whose removal was kept is back for a line that is ruled on.
        rulings.keep(ledger, needed - self._old.keys() - self._ruled.keys() - ledger.came.keys())

    def accept_spacing(self) -> bool:
        """False if the versions differ in more than blank lines."""
        old, new = (
            filter(None, map(str.rstrip, side)) for side in (self._sides.old, self._sides.new)
        )
        if is_same := all(starmap(eq, zip_longest(old, new))):
            ruled = self._ledger.ruled
            same = [key for key, node in self._old.items() if ruled.get(key) == node]
            self._ledger.rule(ruled | {key: self._new[key] for key in same if key in self._new})
        return is_same


def _is_later_turn(source: Source, writer: Source | None) -> bool:
    if writer is None:
        return False
    return bool(writer.turn if source.is_git else source.turn) and source.turn != writer.turn


def _keys_if_as_ruled(ruled: Tree, note: Note) -> list[int]:
    """A note that reads as the ruled one is that one, however it came to be."""
    if len(ruled) != len(note.filled) + 1:
        return []
    texts = [note.lines[index].rstrip() for index in note.filled]
    present = set(texts)
    if not all(node.text.rstrip() in present for key, node in ruled.items() if key != END):
        return []
    order = by_parents(ruled)[:-1]
    if texts != [ruled[key].text.rstrip() for key in order]:
        return []
    is_parted_alike = note.form != ENTRIES or all(
        ruled[key].kind == note.kinds[index] for key, index in zip(order, note.filled, strict=True)
    )
    keys = dict(zip(note.filled, order, strict=True))
    return [keys.get(index, GONE) for index in range(len(note.lines))] if is_parted_alike else []


def _compared(start: Version, note: Note, in_place: bool, keys: Sequence[int]) -> Diff:
    assert start.note is not None
    if keys:
        places = {key: index for index, key in enumerate(keys)}
        known = {index: places.get(start.keys[index], GONE) for index in start.note.filled}
        return diff(start.note, note, known)
    sides = diff(start.note, note)
    return diff(start.note, note, sides.in_place) if in_place else sides


def _marker(change: str, keys: Sequence[int], counted: list[int]) -> Callable[[int], Mark]:
    """A line that `match` does not count is numbered after those that it does."""
    total = len(counted)
    numbers = dict(zip(keys, count(total))) if total < len(keys) else {}
    numbers.update(zip(map(keys.__getitem__, counted), count()))
    return lambda key: (change, numbers[key], total)
