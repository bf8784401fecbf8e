"""Which line of a later version is which line of an earlier one.

A line is looked for under its own parent first, from the top down. What is left may have moved
or been reworded. In doubt a line counts as removed, since calling it reworded would hide a loss.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter

from gitmem.note import identity
from gitmem.note.forms import DIARY, RECORDS
from gitmem.note.reading import CLOSING, FENCE, FRAMES, FRONT_MATTER, TABLE, TOP, UNDERLINE
from gitmem.text.difference import before_cut, is_cut_short
from gitmem.text.likeness import MANY_LINES, rewordings, with_a_shared_end
from gitmem.text.markdown import field_name, is_field, says_something
from gitmem.text.matching import GONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterable, Mapping

    from gitmem.note.note import Note

_MARKS = (FENCE, FRONT_MATTER, *FRAMES)  # one reads like the next, so its words tell nothing


class Pairing:
    """`in_order` is what `match` gives. `known` settles some old lines: a new index, or GONE."""

    def __init__(
        self, old: Note, new: Note, in_order: list[int], known: Mapping[int, int] | None = None
    ) -> None:
        self._old, self._new, self._in_order = old, new, in_order
        self.pairs = {TOP: TOP}
        self.look_alikes: dict[int, int] = {}
        self._taken = {TOP}
        self._settled = set(known or ())
        self._rivals: dict[int, set[int]] = {}  # a parent, and other records' in its place
        self._guesses = self._by_unique_words()
        self._claimed = set(self._guesses.values())
        self._ordered = set(in_order)
        self._old_lines_under: dict[int, tuple[float, bool]] = {}
        self._heirs: dict[int, int] = {}  # a parent, and the one of another name that has its lines
        self._vote_on_parents()
        # A mark that is missing turns every later one from an opening into a closing.
        self._is_cut_through = old.is_cut_through != new.is_cut_through
        for index, now in (known or {}).items():
            if now != GONE and now not in self._taken:
                self._add(index, now)
        self._set_aside_unlike_lines()
        self._pair_fence_marks()
        for parent in [parent for parent in self.pairs if parent in old.children]:
            self._pair_below(parent)
        if old.form == RECORDS:
            return
        for step in (self._pair_parents, self._pair_moved, self._pair_reworded, self._pair_stubs):
            olds, news = self._unpaired()
            if olds and news:
                step(olds, news)
        self._pair_marks_in_another_role()

    def _add(self, index: int, now: int) -> None:
        self.pairs[index] = now
        self._taken.add(now)

    def _unpaired(self) -> tuple[list[int], list[int]]:
        return self._free_old(self._old.filled), self._free_new(self._new.filled)

    def _free_old(self, lines: Iterable[int]) -> list[int]:
        settled, pairs = self._settled, self.pairs
        return [i for i in lines if i not in settled and i not in pairs]

    def _free_new(self, lines: Iterable[int]) -> list[int]:
        return [j for j in lines if j not in self._taken]

    def _is_in_place(self, index: int, now: int) -> bool:
        return self.pairs.get(self._old.parents[index]) == self._new.parents[now]

    # Evidence

    def _by_unique_words(self) -> dict[int, int]:
        """The lines that stand once in each version, and the parents whose name does."""
        old, new = self._old, self._new
        old_texts, new_texts = list(map(str.strip, old.lines)), list(map(str.strip, new.lines))
        found = _unique_pairs(old.filled, old_texts.__getitem__, new.filled, new_texts.__getitem__)
        found = {i: j for i, j in found.items() if old.kinds[i] not in _MARKS}
        parents = [i for i in old.children if i != TOP and old.kinds[i] not in _MARKS]
        if any(parent not in found for parent in parents):
            others = [j for j in new.children if j != TOP]
            claimed = set(found.values())
            named = _unique_pairs(parents, lambda i: old.bare[i], others, lambda j: new.bare[j])
            named = {i: j for i, j in named.items() if old.level(i) == new.level(j)}
            found = {i: j for i, j in named.items() if j not in claimed} | found
        return found

    def _vote_on_parents(self) -> None:
        """Any other parent is known by where the lines under it went, the innermost first."""
        old, new = self._old, self._new
        for parent in sorted(old.children.keys() - self._guesses.keys() - {TOP}, reverse=True):
            traced = {
                child: now
                for child in old.children[parent]
                if (now := self._guesses.get(child, self._heirs.get(child))) is not None
            }
            telling = [now for child, now in traced.items() if not is_field(old.lines[child])]
            votes = Counter(new.parents[now] for now in telling or traced.values())
            for heir, _ in votes.most_common(1):
                if heir == TOP or heir in self._claimed:
                    continue
                if telling and old.bare[parent] == new.bare[heir]:
                    self._guesses[parent] = heir
                    self._claimed.add(heir)
                else:
                    self._heirs[parent] = heir

    def _set_aside_unlike_lines(self) -> None:
        """Where thousands of lines were replaced, one that was only changed has kept an end."""
        old, new = self._old, self._new
        if len(old.filled) + len(new.filled) - 2 * len(self._guesses) <= MANY_LINES:
            return
        same = set(old.lines).intersection(new.lines)
        olds, news = (
            {i: line for i in filled if (line := lines[i]) not in same}
            for filled, lines in ((old.filled, old.lines), (new.filled, new.lines))
        )
        if len(olds) + len(news) > MANY_LINES:
            old_alike, new_alike = with_a_shared_end(olds, news)
            self._settled |= olds.keys() - old_alike.keys() - old.children.keys()
            self._taken |= news.keys() - new_alike.keys() - new.children.keys()

    def _pair_fence_marks(self) -> None:
        """A code block's mark stays with the line that it touches on the inside."""
        old, new = self._old, self._new
        for fence in old.children:
            if fence == TOP or old.kinds[fence] != FENCE:
                continue
            inside = [i for i in old.children[fence] if old.kinds[i] != CLOSING]
            closing = old.children[fence][len(inside) :]
            for mark, beside in zip([fence, *closing], inside[:1] + inside[-1:], strict=False):
                now = self._guesses.get(beside, GONE) + mark - beside
                is_free = beside in self._guesses and self._free_old([mark]) and now >= 0
                is_there = new.lines[now : now + 1] == old.lines[mark : mark + 1]
                if is_free and is_there and now not in self._taken:
                    self._add(mark, now)

    def _pair_marks_in_another_role(self) -> None:
        """A cut leaves a mark that now reads as something else. It is known by its neighbour."""
        old, new = self._old, self._new
        marks = [index for index in self._free_old(old.filled) if old.kinds[index] in _MARKS]
        for step, ordered in ((-1, marks), (1, marks[::-1])):
            for index in self._free_old(ordered):
                beside = self.pairs.get(_next_filled(old, index, step), GONE)
                now = GONE if beside == GONE else _next_filled(new, beside, -step)
                if now < 0 or now in self._taken or new.lines[now] != old.lines[index]:
                    continue
                is_fence_mark = old.unit_kind(index) == FENCE
                if old.kinds[index] != new.kinds[now] or (is_fence_mark and self._is_cut_through):
                    self._add(index, now)

    # Under the same parent

    def _pair_below(self, top: int) -> None:
        pending = [top]
        while pending:
            parent = pending.pop()
            olds = self._free_old(self._old.children.get(parent, ()))
            self._pair_siblings(olds, self.pairs[parent])
            pending += [i for i in olds if i in self._old.children and i in self.pairs]

    def _pair_siblings(self, olds: list[int], home: int) -> None:
        old, new, guesses = self._old, self._new, self._guesses
        pairs, taken, parents = self.pairs, self._taken, new.parents
        for index in olds:
            now = guesses.get(index, self._in_order[index])
            is_its_own = index in guesses or now not in self._claimed
            is_free = now != GONE and parents[now] == home and now not in taken and is_its_own
            if is_free and (old.kinds[index] not in _MARKS or self._is_same_mark(index, now)):
                pairs[index] = now
                taken.add(now)
        if not (olds := self._free_old(olds)):
            return
        # A line that stands word for word elsewhere went there, unless it is a mere field.
        olds = [i for i in olds if i not in guesses or is_field(old.lines[i])]
        news = self._free_new(new.children.get(home, ()))
        news = [j for j in news if j not in self._claimed or is_field(new.lines[j])]
        names = (_exact_name,) if old.form == RECORDS else (_exact_name, _bare_name)
        for name in names if news else ():
            free: dict[Hashable, list[int]] = {}
            for now in reversed(self._free_new(news)):
                free.setdefault(name(new, now), []).append(now)
            for index in self._free_old(olds):
                same = free.get(name(old, index))
                if same and (old.kinds[index] not in _MARKS or self._is_same_mark(index, same[-1])):
                    self._add(index, same.pop())
        if old.form != RECORDS and news:
            self._pair_fields(self._free_old(olds), self._free_new(news))

    def _is_same_mark(self, index: int, now: int) -> bool:
        old, new = self._old, self._new
        if old.kinds[index] != new.kinds[now]:
            return False
        if not self._is_cut_through or old.unit_kind(index) != FENCE:
            return old.kinds[index] != FENCE or self._in_order[index] == now
        outward = -1 if old.kinds[index] == FENCE else 1
        beside = _next_filled(old, index, outward)
        return self._guesses.get(beside) == _next_filled(new, now, outward)

    def _pair_fields(self, olds: list[int], news: list[int]) -> None:
        """`Status: open` becomes `Status: cancelled` in its place, however unlike the two are."""
        old, new = self._old, self._new
        olds = [i for i in olds if identity.may_be_field(old, i)]
        news = [j for j in news if olds and identity.may_be_field(new, j)]
        found = _unique_pairs(
            olds, lambda i: field_name(old.lines[i]), news, lambda j: field_name(new.lines[j])
        )
        for index, now in found.items():
            is_short = is_field(old.lines[index]) or is_field(new.lines[now])
            if index < old.body_start or (is_short and old.form != DIARY):
                self._add(index, now)

    # What moved or was reworded

    def _pair_parents(self, olds: list[int], news: list[int]) -> None:
        old, new = self._old, self._new
        parents = [index for index in olds if index in old.children]
        if not parents:
            return
        unclaimed = [now for now in news if now not in self._claimed]
        alike = self._rewordings([i for i in parents if i not in self._guesses], unclaimed)
        alike = identity.by_part_of_name(old, parents, new, unclaimed) | alike
        for index in parents:
            candidates = (
                self._guesses.get(index, GONE),
                self._heirs.get(index, GONE),
                self._in_order[index],
                alike.get(index, GONE),
            )
            for now in dict.fromkeys(candidates):
                if index not in self.pairs and now != GONE and now not in self._taken:
                    self._try_parent(index, now, is_alike=alike.get(index) == now)

    def _try_parent(self, index: int, now: int, *, is_alike: bool) -> None:
        old, new = self._old, self._new
        if now in self._claimed and self._guesses.get(index) != now:
            return
        is_in_place = self._is_in_place(index, now)
        if not identity.is_same_parent(old, index, new, now, is_in_place, is_alike):
            if identity.is_other_record(old, index, new, now):
                self._rivals.setdefault(index, set()).add(now)
            if is_alike:
                self.look_alikes[index] = now
        elif is_in_place or self._may_have_moved(index, now):
            self._add(index, now)
            self.look_alikes.pop(index, None)
            self._pair_below(index)

    def _pair_moved(self, olds: list[int], news: list[int]) -> None:
        old, new = self._old, self._new
        for index in olds:
            now = self._in_order[index]
            is_free = now != GONE and now not in self._taken and index not in self.pairs
            if not is_free or old.kinds[index] in _MARKS:
                continue
            # A table that moved was known by its rows, so this is another with the same head.
            is_other_table = old.kinds[index] == new.kinds[now] == TABLE
            if not is_other_table and self._may_have_moved(index, now):
                self._add(index, now)
        olds, news = self._free_old(olds), self._free_new(news)
        free: dict[str, list[int]] = {}
        for now in news if olds else ():
            free.setdefault(new.bare[now], []).append(now)
        for index in olds if free else ():
            same = free.get(old.bare[index])
            if not same or old.kinds[index] in _MARKS or index in old.children:
                continue
            if says_something(old.lines[index]) and self._may_have_moved(index, same[0]):
                self._add(index, same.pop(0))

    def _may_have_moved(self, index: int, now: int) -> bool:
        """Whether a line went to another parent, or another record only has the same words."""
        old, new = self._old, self._new
        was, parent = old.parents[index], new.parents[now]
        if self._is_in_place(index, now):
            return True
        rivals = {rival for above in old.ancestors(index) for rival in self._rivals.get(above, ())}
        if rivals and not rivals.isdisjoint(new.ancestors(now)):
            return False
        has_slid = self._in_order[index] == now
        if has_slid and self._is_cut_through:
            return not self._has_left_its_lines(index)
        if has_slid and parent in self._taken:
            return True
        if old.level(index) and not identity.shares_a_line(old, index, new, now):
            return has_slid and index not in old.children
        if not identity.is_detail(old, index):
            return True
        if parent in self._taken:
            is_known_record = was in self.pairs and not is_field(old.lines[index])
            return is_known_record and old.unit_kind(index) == new.unit_kind(now)
        if parent not in self._old_lines_under:
            self._old_lines_under[parent] = self._count_old_lines(parent)
        share, has_own_words = self._old_lines_under[parent]
        return share > 2 / 3 and (has_own_words or was in self.pairs)

    def _has_left_its_lines(self, index: int) -> bool:
        """Inside a code block that is not closed, only those lines tell a heading from its twin."""
        old = self._old
        below = [i for i in old.block(index)[1:] if old.is_content(i)] if old.level(index) else []
        return bool(below) and all(self._in_order[i] == GONE for i in below)

    def _count_old_lines(self, parent: int) -> tuple[float, bool]:
        """The share of a new parent's lines that are old, and whether one of those is no field."""
        below = self._new.children[parent]
        old = [now for now in below if now in self._claimed or now in self._ordered]
        return len(old) / len(below), not all(is_field(self._new.lines[now]) for now in old)

    def _pair_reworded(self, olds: list[int], news: list[int]) -> None:
        old, new = self._old, self._new
        olds = [i for i in olds if i not in old.children and old.kinds[i] not in _MARKS]
        news = [j for j in news if new.kinds[j] not in _MARKS]
        for index, now in self._rewordings(olds, news).items():
            if old.bare[index] == new.bare[now]:
                continue  # it did not move, so another record says the same
            if self._may_have_moved(index, now):
                self._add(index, now)
            elif not identity.is_detail(old, index):
                self.look_alikes[index] = now

    def _rewordings(self, olds: list[int], news: list[int]) -> dict[int, int]:
        """Lines between the same unchanged ones need less likeness than others."""
        if not (olds and news):
            return {}
        old, new = self._old.lines, self._new.lines
        anchors = [i for i in self._old.filled if self._in_order[i] != GONE]
        new_anchors = [self._in_order[index] for index in anchors]
        old_places = {index: bisect_left(anchors, index) for index in olds}
        new_places = {now: bisect_left(new_anchors, now) for now in news}
        nearby = {at for place in set(old_places.values()) for at in range(place - 3, place + 3)}
        context = [old[anchors[at]] for at in nearby if 0 <= at < len(anchors)]
        texts = {i: old[i] for i in olds}, {j: new[j] for j in news}
        return rewordings(*texts, old_places, new_places, context)

    def _pair_stubs(self, olds: list[int], news: list[int]) -> None:
        """A line that was cut short has too little left to be found by its likeness."""
        old, new = self._old, self._new
        under: dict[int | None, list[int]] = {}
        for index in olds:
            if index not in old.children and not old.level(index):
                under.setdefault(self.pairs.get(old.parents[index]), []).append(index)
        for indexes in under.values():
            indexes.sort(key=old.bare.__getitem__)
        starts = {parent: [old.bare[i] for i in indexes] for parent, indexes in under.items()}
        for now in sorted(news, key=lambda now: len(new.lines[now]), reverse=True):
            parent, start = new.parents[now], before_cut(new.bare[now])
            texts = starts.get(parent, [])
            at = bisect_left(texts, start)
            while start and at < len(texts) and texts[at].startswith(start):
                if is_cut_short(old.lines[under[parent][at]], new.lines[now]):
                    del texts[at]
                    self._add(under[parent].pop(at), now)
                    break
                at += 1


def _unique_pairs(
    olds: list[int],
    old_name: Callable[[int], str],
    news: list[int],
    new_name: Callable[[int], str],
) -> dict[int, int]:
    """The lines whose name, if they have one, stands once on each side."""
    old_names, new_names = list(map(old_name, olds)), list(map(new_name, news))
    places = dict(zip(new_names, news, strict=True))
    shared = [(i, name) for i, name in zip(olds, old_names, strict=True) if name in places]
    uses = Counter(old_names + new_names if shared else ())
    return {i: places[name] for i, name in shared if uses[name] == 2 and name}


def _exact_name(note: Note, index: int) -> Hashable:
    return note.lines[index].rstrip()


def _bare_name(note: Note, index: int) -> Hashable:
    if note.kinds[index] in (UNDERLINE, CLOSING, FRONT_MATTER):
        return (note.kinds[index],)
    level = note.level(index)
    if level and index not in note.children:
        level = -1  # an empty heading is the same at any level
    return level, note.bare[index] or note.lines[index]


def _next_filled(note: Note, index: int, step: int) -> int:
    """TOP stands for what is above the first line, and GONE for what is below the last."""
    start = 0 if index == TOP else index + step
    beyond = range(start, len(note.lines) if step > 0 else -1, step)
    return next((other for other in beyond if note.lines[other].strip()), GONE if step > 0 else TOP)
