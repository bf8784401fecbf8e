"""Two versions of a note, compared place by place.

`Alignment` follows a line wherever it goes. This asks more: whether the new version still says
the line under the heading and parent that give it its meaning.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from gitmem.text.formats.entries import entry_id
from gitmem.text.lines.counts import Counts
from gitmem.text.lines.difference import Difference, is_cut_short, plain_forms
from gitmem.text.lines.likeness import words
from gitmem.text.lines.matching import GONE
from gitmem.text.lines.twins import same_owners
from gitmem.text.outline import ENTRY_SEPARATOR, Outline, has_entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.text.lines.align import Alignment

TOP = -2  # the owner of a line with no heading or parent
_FEW_LINES = 5  # two records off one form may well share fewer
_RENAMED = 0.8  # of its lines stay when a heading takes another name or number, and is the same


def owners_of(outline: Outline) -> dict[int, int]:
    """What each line hangs on, in order. A unit hangs on its first line, and gaps on nothing."""
    owners = outline.owners()
    for unit in outline.units():
        owners[unit.start + 1 : unit.stop] = [unit.start] * (len(unit) - 1)
    gaps = ("", ENTRY_SEPARATOR) if outline.has_entries else ("",)
    return {
        index: TOP if owner is None else owner
        for index, (line, owner) in enumerate(zip(outline.lines, owners, strict=True))
        if line.strip() not in gaps
    }


class Places:
    """`pairs` gives each old line its counterpart. A look-alike is none.

    The lines `missed` were lost earlier, so a line that only resembles one does not stand for it.
    In a diary, a heading with another date or hour starts another record, however alike it is.
    `by_names` is for an undo: a record that kept its name is the same, whatever it says by now.
    """

    def __init__(
        self,
        sides: Alignment,
        *,
        entries: bool = False,
        missed: Collection[int] = (),
        is_diary: bool = False,
        by_names: bool = False,
    ) -> None:
        entries = entries or has_entries(sides.old) or has_entries(sides.new)
        self.sides = sides
        self.old = Outline(sides.old, entries=entries)
        self.new = Outline(sides.new, entries=entries)
        self.old_owners, self.new_owners = owners_of(self.old), owners_of(self.new)
        self.old_forms = plain_forms(list(sides.old))
        self.new_forms = plain_forms(list(sides.new))
        self.pairs: dict[int, int] = {}
        self.homes = {TOP: TOP}  # for each old heading, parent and unit, the new one
        self.look_alikes: dict[int, int] = {}
        self._missed, self._is_diary = missed, is_diary
        self._rivals: dict[int, int] = {}  # a heading or parent, and another record's in its place
        # The further lines of paragraphs that were wrapped anew, each with its first line.
        self.wrapped: dict[int, int] = {}
        self._new_wrapped: dict[int, int] = {}
        self._join_wrapped()
        self._taken: dict[int, int] = {}
        self._differences: dict[int, Difference] = {}
        self._known_owners: dict[int, int] = {}
        if by_names and sides.left and sides.came:
            stayed = {i: j for i, j in enumerate(sides.stayed) if j != GONE}
            pairs = stayed | sides.moved | sides.revalued
            self._known_owners = same_owners(sides.old, sides.new, pairs)
        if self._guesses:
            self._pair()

    def difference(self, index: int) -> Difference:
        """Between an old line and the one that it was taken for."""
        if index not in self._differences:
            new = self.sides.new[self._guesses[index]]
            self._differences[index] = Difference(self.sides.old[index], new)
        return self._differences[index]

    @cached_property
    def new_form_set(self) -> set[str]:
        return set(self.new_forms)

    def is_fresh(self, new_index: int) -> bool:
        return new_index not in self._taken

    def is_orphan(self, index: int) -> bool:
        """Whether a line fell to another owner only because its own was taken from above it."""
        now = self.pairs.get(index)
        if now is None or now != self.sides.stayed[index] or self.old_owners[index] in self.homes:
            return False
        owner = self.new_owners[now]
        return owner == TOP or owner in self._taken

    def is_replaced(self, index: int) -> bool:
        """Whether other text took the place of most of the note, or of this line's section."""
        return self._is_replaced(TOP) or self._is_replaced(_or_top(self.old.heading(index)))

    def _join_wrapped(self) -> None:
        """Give both first lines of such a paragraph all of its words, so that they pair."""
        old, new = _wrapped_texts(self.old), _wrapped_texts(self.new)
        if not (old or new):
            return
        on_both = {*old.values(), *self.old_forms} & {*new.values(), *self.new_forms}
        unchanged = {tuple(self.old_forms[s.start : s.stop]) for s in old}
        unchanged &= {tuple(self.new_forms[s.start : s.stop]) for s in new}
        sides = ((old, self.old_forms, self.wrapped), (new, self.new_forms, self._new_wrapped))
        for texts, forms, further in sides:
            for span, text in texts.items():
                if text in on_both and tuple(forms[span.start : span.stop]) not in unchanged:
                    forms[span.start] = text
                    further.update(dict.fromkeys(span[1:], span.start))

    @cached_property
    def _guesses(self) -> dict[int, int]:
        """Each old line's counterpart by its words alone."""
        stayed = self.sides.stayed
        guesses = {i: stayed[i] for i in self.old_owners if stayed[i] != GONE} | self.sides.moved
        guesses |= self.sides.revalued
        used = set(guesses.values())
        if not self.new_form_set.isdisjoint(self.old_forms):
            free = {self.new_forms[j]: j for j in reversed(self.new_owners) if j not in used}
            for index in self.old_owners:
                if index not in guesses and self.old_forms[index] in free:
                    used.add(guesses.setdefault(index, free.pop(self.old_forms[index])))
        guesses = {i: j for i, j in self.sides.reworded.items() if j not in used} | guesses
        return {i: j for i, j in guesses.items() if i in self.old_owners and j in self.new_owners}

    def _is_identical(self, index: int, new_index: int) -> bool:
        return self.old_forms[index] == self.new_forms[new_index]

    @cached_property
    def _still_said(self) -> dict[int, int]:
        """The guesses that kept every fact."""
        return {
            i: j
            for i, j in self._guesses.items()
            if self._is_identical(i, j) or not self.difference(i).facts
        }

    @cached_property
    def _old_counts(self) -> Counts:
        return Counts(self.old, self.old_owners, {*self._still_said, *self.wrapped})

    @cached_property
    def _new_counts(self) -> Counts:
        return Counts(self.new, self.new_owners, {*self._still_said.values(), *self._new_wrapped})

    def _is_replaced(self, heading: int) -> bool:
        old, new = self._old_counts, self._new_counts
        if old.gone(heading) < 2 or old.share(heading) >= 0.5:
            return False
        home = self.homes.get(heading)
        return home is None or new.share(home) <= 0.5

    def _pair(self) -> None:
        free: dict[tuple[int, str], list[int]] = {}
        for index, owner in reversed(self.new_owners.items()):
            free.setdefault((owner, self.new_forms[index]), []).append(index)
        children: dict[int, list[int]] = {}
        for index, owner in self.old_owners.items():
            children.setdefault(owner, []).append(index)
        self._find_title(children.get(TOP, []))
        # Level by level, since a line's place is known once its owner has been found.
        level, later = [TOP], []
        while level:
            lines = [index for owner in level for index in children.get(owner, ())]
            waiting = [index for index in lines if not self._pair_in_place(index, free, True)]
            waiting = [index for index in waiting if not self._pair_in_place(index, free, False)]
            for index in waiting:
                if self.old.unit_kind(index) and index == self.old.unit(index).start:
                    self._pair_unit(index, free)
                elif index in children:
                    self._pair_owner(index, children[index])
                else:
                    later.append(index)
            level = [index for index in lines if index in children]
        for index in later:
            self._pair_by_guess(index)

    def _find_title(self, top_lines: list[int]) -> None:
        """A title put above a note that had none leaves the note's lines where they were."""
        first = next((j for j in self.new_owners if j >= self.new.body_start), None)
        if first is None or self.new.level(first) != 1 or first in self._guesses.values():
            return
        has_title = any(self.old.level(index) == 1 for index in top_lines)
        if not has_title and not self._is_replaced(TOP):
            self.homes[TOP] = first

    def _add(self, index: int, new_index: int) -> None:
        self.pairs[index], self._taken[new_index] = new_index, index
        self.homes.setdefault(index, new_index)

    def _home(self, index: int) -> int | None:
        if index < self.old.body_start and self.old_owners[index] == TOP:
            return TOP
        return self.homes.get(self.old_owners[index])

    def _pair_in_place(
        self, index: int, free: dict[tuple[int, str], list[int]], by_order: bool
    ) -> bool:
        """The same words under the same owner. Among twins, the order of lines decides."""
        home = self._home(index)
        if home is None or (self.old.unit_kind(index) and index == self.old.unit(index).start):
            return False
        twins = free.get((home, self.old_forms[index]), [])
        if by_order:
            found = self.sides.stayed[index]
            if self.new_owners.get(found) != home:
                return False
        else:
            while twins and twins[-1] in self._taken:
                twins.pop()
            found = twins[-1] if twins else GONE
        if found == GONE or found in self._taken or self._is_namesake(index, found):
            return False
        self._add(index, found)
        return True

    def _is_namesake(self, index: int, new_index: int) -> bool:
        """Whether a new heading only has this one's name, and none of its lines."""
        if not self.old.level(index) or self.sides.stayed[index] == new_index:
            return False
        below = [i for i in self.old.block(index)[1:] if self.old.is_content(i)]
        block = self.new.block(new_index)
        if not below or any(self._guesses.get(i, GONE) in block for i in below):
            return False
        is_elsewhere = self._home(index) != self.new_owners[new_index]
        has_left_lines = any(self.sides.stayed[i] != GONE for i in below)
        return has_left_lines or (is_elsewhere and self.old_owners[index] in self.homes)

    def _continues_other(self, unit: range, new_start: int) -> bool:
        """Whether a table with the same head has the rows of another one."""
        rows = (self._claims.get(j) for j in self.new.unit(new_start)[2:])
        inside = {row in unit for row in rows if row is not None and self.old.unit_kind(row)}
        return inside == {False}

    def _is_emptied(self, fence: range) -> bool:
        first, last = self.sides.stayed[fence[0]], self.sides.stayed[fence[-1]]
        now = range(first, last + 1)
        return (
            first != GONE and self.new.unit(first) == now and not any(map(self.new.is_content, now))
        )

    def _pair_unit(self, start: int, free: dict[tuple[int, str], list[int]]) -> None:
        """Two units are one if they share most lines. Two code blocks are never joined."""
        unit, kind = self.old.unit(start), self.old.unit_kind(start)
        if kind == "entry" and len(unit) == 1:
            self._pair_by_guess(start)
            return
        content = [index for index in unit if self.old.is_content(index)]
        found = (self._guesses[index] for index in content if self._may_pair(index))
        votes = Counter(self.new.unit(j).start for j in found if self.new.unit_kind(j) == kind)
        candidates = [
            other
            for other, shared in votes.most_common()
            if 2 * shared > len(content)
            or shared == sum(map(self.new.is_content, self.new.unit(other)))
        ]
        home = self._home(start)
        twins = free.get((TOP if home is None else home, self.old_forms[start]), [])[::-1]
        if kind in ("table", "generated", "front matter") and home is not None:
            candidates += [other for other in twins if self.new.unit_kind(other) == kind]
        if kind == "fence" and self._is_emptied(unit):
            candidates.append(self.sides.stayed[start])
        for other in candidates:
            if kind == "table" and self._continues_other(unit, other):
                continue
            if kind == "table" and self.sides.old[start].count("|") != self.sides.new[other].count(
                "|"
            ):
                continue
            if other not in self._taken and self._may_stand_at(start, other):
                self.homes[start] = other
                if self._is_identical(start, other) or kind != "entry":
                    self._add(start, other)
                break
        if start not in self.pairs and kind == "entry":
            self._pair_by_guess(start)

    def _pair_owner(self, index: int, children: list[int]) -> None:
        """A heading or parent is known by its words, or else by the lines that hang on it."""
        guess = self._guesses.get(index)
        if guess is not None and self._is_namesake(index, guess):
            guess = None
        if guess is not None and guess not in self._taken and self._may_stand_at(index, guess):
            is_same = self._is_identical(index, guess) or not self.difference(index).is_changed
            if is_same and self._may_pair(index) and self._is_alike(index, guess):
                self._add(index, guess)
                return
        named = self._known_owners.get(index, GONE)
        if named in self.new_owners and named not in self._taken and self._is_alike(index, named):
            self._add(index, named)
            return
        if index in self._missed:
            return
        votes = Counter(self.new_owners[self._guesses[i]] for i in children if i in self._guesses)
        heirs = [heir for heir, _ in votes.most_common(1)] + ([] if guess is None else [guess])
        for heir in heirs:
            if heir == TOP or heir in self._taken or not self._is_heir(index, heir):
                continue
            # A parent says something itself, so it must be like the line that follows it.
            if self.old.level(index) or (heir == guess and self._may_pair(index)):
                self._add(index, heir)
                return
            if is_cut_short(self.sides.old[index], self.sides.new[heir]):
                self.homes[index] = heir
                return
        if guess is not None and not self._is_identical(index, guess):
            self.look_alikes[index] = self._rivals[index] = guess
        elif heirs and (
            self._has_other_number(index, heirs[0]) or self._is_stranger(index, heirs[0])
        ):
            self._rivals[index] = heirs[0]

    def _is_stranger(self, index: int, new_index: int) -> bool:
        """Whether a new parent has nothing of this one, as `- Globex` has of `- Acme`.

        A heading, or a label such as `Steps:`, only names its list and may take any other name.
        """
        if new_index == TOP or new_index in self._claims or self.new.level(new_index):
            return False
        old, new = self.old_forms[index], self.new_forms[new_index]
        is_name = self.old.level(index) or old.endswith((":", "："))
        return not is_name and set(words(old)).isdisjoint(words(new))

    def _has_other_number(self, index: int, new_index: int) -> bool:
        if new_index == TOP or new_index in self._claims:
            return False
        forms = (self.old_forms[index], self.new_forms[new_index])
        old, new = ("".join(filter(str.isdigit, form)) for form in forms)
        return bool(old and new and old != new)

    def _is_alike(self, index: int, new_index: int) -> bool:
        return bool(self.old.level(index)) == bool(self.new.level(new_index))

    def _is_heir(self, index: int, heir: int) -> bool:
        """Whether `heir` is this heading or parent under another name."""
        if self._claims.get(heir, index) != index or not self._may_stand_at(index, heir):
            return False
        old, new = self._old_counts, self._new_counts
        if self._is_replaced(TOP) or (not self.old.level(index) and self.is_replaced(index)):
            return False
        block = self.new.block(heir)
        below = [i for i in self.old.block(index)[1:] if self.old.is_content(i)]
        if self._is_diary and self.old.level(index) and self._has_other_number(index, heir):
            same = sum(self._claims.get(self._guesses.get(i, GONE)) == i for i in below)
            return same == len(below) == new.total(heir)  # only the date was put right
        kept = sum(self._still_said.get(i, GONE) in block for i in below)
        is_title = old.total(index) == old.total(TOP) and self.old.level(index) == 1
        halves = (2 * kept >= len(below), new.share(heir) > 0.5)
        if is_title and self._has_other_number(index, heir):
            is_title = all(halves) and kept >= _FEW_LINES
        if is_title and any(halves):
            return True
        # One shared line does not make "Order 18" of "Order 17", unless nothing else was there.
        return kept >= _RENAMED * len(below) or (kept > 0 and new.share(heir) >= _RENAMED)

    @cached_property
    def _claims(self) -> dict[int, int]:
        """The new lines that are an old one word for word."""
        return {j: i for i, j in self._guesses.items() if self._is_identical(i, j)}

    def _may_stand_at(self, index: int, new_index: int) -> bool:
        """Whether a line is in its place there, or moved there, and is not just the same words."""
        owner, new_owner = self.old_owners[index], self.new_owners[new_index]
        if self._home(index) == new_owner:
            return True
        is_detail = self.old.is_detail(index)
        if is_detail and self._went_without_moving(index, new_index):
            return False
        # Where it went must be a place that was there, or one made of lines that were.
        if new_owner in self._taken or (new_owner == TOP and not self._is_replaced(TOP)):
            return True
        if self._is_replaced(TOP):
            return new_owner == TOP and self._is_start_of_rest(index, new_index)
        rivals = {self._rivals.get(above) for above in self.old.ancestors(index)}
        if not rivals.isdisjoint(self.new.ancestors(new_index)):
            return False
        if self._new_counts.share(new_owner) > 2 / 3:
            return True
        if owner in self.homes:
            return not is_detail  # under a new record, it is that record's own
        return self._old_counts.share(owner) >= _RENAMED

    def _went_without_moving(self, index: int, new_index: int) -> bool:
        """Whether a line was lost in an earlier edit, or in this one along with its record."""
        if index in self._missed:
            return True
        owner = self.old_owners[index]
        has_slid = self.sides.stayed[index] == new_index
        return not (has_slid or owner in self.homes or self._old_counts.share(owner) > 0.5)

    def _is_start_of_rest(self, index: int, new_index: int) -> bool:
        """Whether the note's top was cut off, with nothing written above this line."""
        came = self.sides.came
        return self.sides.stayed[index] == new_index and (not came or came[0] > new_index)

    def _may_pair(self, index: int) -> bool:
        """Whether the guess for a line is that line in other words, and not a look-alike."""
        guess = self._guesses.get(index)
        if guess is None or self._is_identical(index, guess):
            return guess is not None
        difference = self.difference(index)
        if difference.is_cut:
            return False
        if (entry := entry_id(self.sides.old[index])) and entry == entry_id(self.sides.new[guess]):
            return True
        if self.is_replaced(index):
            is_heading = 0 < self.old.level(index) == self.new.level(guess)
            return difference.is_masking or (is_heading and difference.has_same_words)
        if index in self._missed:
            return not difference.is_changed
        heading = _or_top(self.old.heading(index))
        return difference.facts < 2 or self._old_counts.share(heading) > 0

    def _pair_by_guess(self, index: int) -> None:
        guess = self._guesses.get(index)
        if guess is None or guess in self._taken:
            return
        if self._may_pair(index) and self._may_stand_at(index, guess):
            self._add(index, guess)
        elif self._home(index) == self.new_owners[guess]:
            self.look_alikes[index] = guess


def _wrapped_texts(outline: Outline) -> dict[range, str]:
    spans = outline.wrapped_paragraphs()
    return {
        span: plain_forms([" ".join(outline.lines[span.start : span.stop])])[0] for span in spans
    }


def _or_top(index: int | None) -> int:
    return TOP if index is None else index
