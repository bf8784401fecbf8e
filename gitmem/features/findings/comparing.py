"""Whether two statements say the same, or give one thing two values.

Structure decides what is no fault. Words are only asked whether they are a figure, a day or a no.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cache

from gitmem.features.findings.dates import days_in, has_digit
from gitmem.features.findings.pages import Page, shape_of
from gitmem.features.findings.statements import Statement, candidates
from gitmem.text.difference import WORD, Difference
from gitmem.text.gist import gist
from gitmem.text.markdown import field_name, is_field
from gitmem.text.matching import common_length
from gitmem.text.secrets.masking import is_masked
from gitmem.text.vocabulary import COMMON_WORDS, MONTHS, word_set

Pair = tuple[Statement, Statement]

# In bytes, which weigh an ideograph like a short word.
_SHORTEST, _SHORTEST_SUBJECT, _SHORTEST_APART = 12, 24, 30
_NEARLY_ALL, _MOST, _LIKELY = 0.8, 0.6, 0.45  # of two statements' words
_FEW = 10  # so many statements are sooner held against all others than all are indexed
_TOKEN = re.compile(rf"\d+(?:[-./:,]\d+)*|[\u0e00-\u0eff]|[a-z]+(?![^\W\d])|{WORD}|[:：=]")
_CALENDAR = word_set(
    """monday tuesday wednesday thursday friday saturday sunday mondays tuesdays wednesdays
    thursdays fridays saturdays sundays am pm st nd rd th 年 月 日 点 時 一 二 三 四 五 六"""
).union(MONTHS, (month[:3] for month in MONTHS))
_IS = word_set("is are ist sind est sont es é 是 为 為 は =")
_YES_OR_NO = word_set("always never not no do don t nicht nie immer не 不 要")


class Compared:
    """`same` holds a copy and a statement that says all of it. `likely` needs a reader."""

    def __init__(
        self, statements: Sequence[Statement], only: Collection[Statement] | None = None
    ) -> None:
        self.same: list[Pair] = []
        self.likely: list[tuple[float, Statement, Statement]] = []
        self._shapes = cache(_shapes_under)
        self._is_one_form = cache(self._have_one_form)
        slots: dict[object, list[Pair]] = {}
        if only is not None and len(only) <= _FEW:
            words = frozenset().union(*(a.words for a in only))
            near = (b for b in statements if not words.isdisjoint(b.words))
            statements = [b for b in near if any(_is_alike(a, b) for a in only)]
        for a, b in candidates(statements, only):
            if not (_is_alike(a, b) and self._may_be_one_thing(a, b)):
                continue
            likeness = _likeness(a, b)
            if likeness >= _MOST and (copies := _copies(a, b, likeness)):
                self.same += copies if _is_double(a, b) else []
            elif a.is_record or b.is_record:
                continue
            elif slot := self._slot(a, b):
                slots.setdefault(slot, []).append((a, b))
            elif likeness >= _LIKELY and a.page.is_loaded and _size(b.text) >= _SHORTEST_APART:
                self.likely.append((likeness, a, b))
        # The pairs of each thing. A third value makes a series.
        self.differing = [
            pairs for pairs in slots.values() if len({s.said for p in pairs for s in p}) == 2
        ]

    def _may_be_one_thing(self, a: Statement, b: Statement) -> bool:
        if is_masked(a.source) or is_masked(b.source):
            return False  # the masks may hide different secrets
        if _is_one_place(a, b):
            return a.page.is_loaded or not (a.is_record or (a.is_bound and a.parent != b.parent))
        if a.is_bound and b.is_bound:
            return False
        if not a.page.is_loaded or a.is_row or b.is_row:
            return False
        is_together = a.page.is_loaded_with(b.page) or b.page.is_loaded_with(a.page)
        if b.page.is_loaded and not is_together:
            return False
        return not self._is_one_form(a.page, a.parent, b.page, b.parent)

    def _have_one_form(self, page: Page, parent: int, other_page: Page, other: int) -> bool:
        """Whether two sections are records with the same fields, and not copies."""
        ours, theirs = self._shapes(page, parent), self._shapes(other_page, other)
        shared = ours.keys() & theirs.keys()
        is_most = len(shared) >= max(2, len(ours) / 3, len(theirs) / 3)
        return is_most and any(ours[shape] != theirs[shape] for shape in shared)

    def _slot(self, a: Statement, b: Statement) -> object:
        """What two statements say around their one difference, if that is a value."""
        ours, theirs = _TOKEN.findall(a.text), _TOKEN.findall(b.text)
        is_one_place = _is_one_place(a, b)
        if ours == theirs:
            is_ticked = {"[ ]", "[x]"} <= {s.source[2:5].lower() for s in (a, b)}
            return is_ticked and _is_double(a, b) and tuple(ours)
        start = common_length(ours, theirs)
        end = common_length(ours[start:][::-1], theirs[start:][::-1])
        head, tail = ours[:start], ours[len(ours) - end :]
        values = ours[start : len(ours) - end], theirs[start : len(theirs) - end]
        is_named = bool(a.field) and a.field == b.field
        if is_named and is_one_place and self._has_records(a):
            return None
        if a.is_row and not is_named:
            return None  # of a log
        if not is_one_place and _size(" ".join(head + tail)) < _SHORTEST_SUBJECT:
            return None
        slot = (*head, "", *tail)
        if _YES_OR_NO.issuperset(values[0] + values[1]):
            return len(tail) >= 2 and tuple(tail)
        # The thing must be named before its value: "Step 2: rinse" is about another step.
        is_after_name = len(head) >= 2 and (is_named or not {":", "："} & {*tail[:2]})
        if not (all(values) and (is_after_name or (a.is_row and head))):
            return None
        is_stated = is_named or not _IS.isdisjoint(head[-3:])
        if all(map(_is_figure, values)):
            return (is_stated or not _is_one_of_several(*values, len(tail) > len(head))) and slot
        if is_named and is_one_place and (a.is_row or (is_field(a.source) and is_field(b.source))):
            # An address and a remark are not two values of one kind.
            is_one_kind = all((mark in a.text) == (mark in b.text) for mark in "@/")
            return a.page.is_loaded and is_one_kind and (a.where, a.field)
        is_last = not tail and max(map(len, values)) <= (2 if ours[-1].isascii() else 4)
        is_subject = len(set(head) - COMMON_WORDS - _IS) >= 1
        return a.page.is_loaded and is_last and is_subject and head[-1] in _IS and slot

    def _has_records(self, statement: Statement) -> bool:
        """Whether several fields recur beside it, as when records have no headings."""
        shapes = self._shapes(statement.page, statement.parent)
        recurring = sum(len(texts) > 1 for texts in shapes.values())
        return recurring > max(1, len(shapes) / 2)


def _likeness(a: Statement, b: Statement) -> float:
    return 2 * len(a.words & b.words) / (len(a.words) + len(b.words) or 1)


def _is_alike(a: Statement, b: Statement) -> bool:
    return _likeness(a, b) >= _LIKELY or (a.text[:4] == b.text[:4] and a.field == b.field != "")


def _shapes_under(page: Page, parent: int) -> dict[str, set[str]]:
    shapes: dict[str, set[str]] = {}
    for index in page.note.children[parent]:
        if page.note.is_content(index):
            text = page.note.bare[index]
            shapes.setdefault(field_name(page.lines[index]) or shape_of(text), set()).add(text)
    return shapes


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _is_one_place(a: Statement, b: Statement) -> bool:
    return a.page is b.page and (a.parent == b.parent or a.where == b.where)


def _is_figure(value: list[str]) -> bool:
    """One number with its unit, or one day or time."""
    numbers = sum(bool(has_digit(token)) for token in value)
    calendar = sum(token in _CALENDAR for token in value)
    if calendar:
        return numbers + calendar == len(value) <= 6
    return numbers == 1 and len(value) <= 2 and bool(has_digit(value[0]))


def _is_one_of_several(ours: list[str], theirs: list[str], is_early: bool) -> bool:
    """As in "Paid on 2026-03-01", or in "Helper 1 has finished its part"."""
    is_small = all(value[0].isdecimal() and len(value[0]) < 3 for value in (ours, theirs))
    is_numbering = is_early and is_small and abs(int(ours[0]) - int(theirs[0])) == 1
    return is_numbering or any(day.year for day in days_in(" ".join(ours)))


def _is_double(a: Statement, b: Statement) -> bool:
    """Short lines, and the entries of a log, repeat by nature."""
    size = min(_size(a.text), _size(b.text))
    if _is_one_place(a, b):
        return size >= (_SHORTEST if a.page.is_loaded and not a.is_bound else _SHORTEST_APART)
    return b.page.is_loaded and size >= _SHORTEST_APART and not (a.is_record and b.is_record)


def _copies(a: Statement, b: Statement, likeness: float) -> list[Pair]:
    both = [(a, b), (b, a)]
    if a.said == b.said:
        return both if all(map(_keeps_code, both)) else []
    if Counter(re.findall(r"\d+", a.text)) != Counter(re.findall(r"\d+", b.text)):
        return []
    found = [
        (copy, other)
        for copy, other in both
        # `Difference` allows for a slip, but Martin is not Marvin.
        if gist(copy.text) - COMMON_WORDS <= gist(other.text) and _keeps_code((copy, other))
        if not Difference(copy.source, other.source).is_changed
    ]
    is_alike = len(found) == 2 or (likeness >= _NEARLY_ALL and any(map(_is_extended, found)))
    return found if is_alike and any(_keeps_order(*pair) for pair in found) else []


def _keeps_code(pair: Pair) -> bool:
    """There, case and every mark count."""
    return all(code in pair[1].source for code in pair[0].source.split("`")[1::2])


def _is_extended(pair: Pair) -> bool:
    """Only at its ends: "the server" is not "the staging server"."""
    short, long = (
        " ".join(w for w in _TOKEN.findall(s.text) if w not in COMMON_WORDS) for s in pair
    )
    return f" {short} " in f" {long} "


def _keeps_order(copy: Statement, other: Statement) -> bool:
    """Clauses may change places, but "tea over coffee" is not "coffee over tea"."""
    theirs = _TOKEN.findall(other.text)
    for clause in re.split(r"[,;，；、—]|\. ", copy.text):
        rest = iter(theirs)
        words = (word for word in _TOKEN.findall(clause) if word in theirs)
        if not all(word in rest for word in words if word not in ("the", "a", "an", ":")):
            return False
    return True
