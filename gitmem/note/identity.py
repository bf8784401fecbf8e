"""Whether a heading, parent or unit in other words is the same one, or another record."""

from __future__ import annotations

from collections import Counter

from gitmem.note.forms import DIARY
from gitmem.note.reading import (
    COMMENT,
    ENTRY,
    FENCE,
    FRONT_MATTER,
    GENERATED,
    INSIDE,
    ITEM,
    TABLE,
    TEXT,
    TOP,
    UNITS,
)
from gitmem.text.difference import Difference
from gitmem.text.formats.entries import entry_id
from gitmem.text.likeness import words
from gitmem.text.markdown import bare, cells_of, is_field
from gitmem.text.phrases import is_distinctive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.note.note import Note

_RENAMED = 0.8  # of its lines stay when a heading takes another name, and is the same
_MOST_NAME_PAIRS = 2500


def is_detail(note: Note, index: int) -> bool:
    """Whether a line only speaks of its parent, as `Status: paid` or a line of code does."""
    parent = note.parents[index]
    if parent == TOP or note.level(index):
        return False
    if note.level(parent):
        return note.kinds[index] in (ITEM, TEXT) and is_field(note.lines[index])
    if note.kinds[parent] in UNITS:
        return note.kinds[parent] != TABLE
    return is_field(note.lines[index]) or not is_distinctive(note.lines[index])


def may_be_field(note: Note, index: int) -> bool:
    """A `Name: value` line that has lines of its own is a record, unless it is front matter."""
    line = note.lines[index]
    if ":" not in line and "：" not in line:
        return False
    if index < note.body_start:
        return note.kinds[index] == INSIDE
    is_text = note.kinds[index] in (ITEM, TEXT, ENTRY) and not entry_id(line)
    return is_text and index not in note.children


def is_same_parent(
    old: Note, index: int, new: Note, now: int, is_in_place: bool, is_alike: bool
) -> bool:
    """`is_alike` says that the new line resembles the old one more than any other does."""
    kind, was, line = old.kinds[index], old.lines[index], new.lines[now]
    if kind == FRONT_MATTER:
        return new.kinds[now] == kind
    if kind in (FENCE, COMMENT, GENERATED):
        is_named_alike = kind != GENERATED or was == line
        return kind == new.kinds[now] and is_named_alike and shares_a_line(old, index, new, now)
    if bare(was) == bare(line):
        is_same_sort = old.level(index) == new.level(now) and (is_in_place or kind != TABLE)
        return is_same_sort or shares_a_line(old, index, new, now)
    if kind == TABLE:
        return new.kinds[now] == TABLE and _has_same_columns(cells_of(was), cells_of(line))
    is_other_sort = bool(old.level(index)) != bool(new.level(now))
    if is_other_sort or (kind != new.kinds[now] and new.kinds[now] in UNITS):
        return False
    difference = Difference(was, line)
    if is_alike and not difference.is_changed:
        return not old.level(index) or _keeps_half(old, index, new, now)
    if not old.level(index):
        # A parent says something itself, so it must be like the line that follows it.
        if _shares_no_word(old, index, new, now):
            return False
        if is_alike and not _has_other_number(was, line):
            return True
    return _has_its_lines(old, index, new, now)


def is_other_record(old: Note, index: int, new: Note, now: int) -> bool:
    """Whether lines that both have are each one's own, as with `Order 17` and `Order 18`."""
    if old.kinds[index] in UNITS or new.kinds[now] in UNITS:
        return old.kinds[index] == TABLE == new.kinds[now]  # a row says otherwise there
    if old.level(index) and old.form != DIARY:
        return False
    is_stranger = not (old.level(index) or new.level(now)) and _shares_no_word(old, index, new, now)
    return is_stranger or _has_other_number(old.lines[index], new.lines[now])


def shares_a_line(old: Note, index: int, new: Note, now: int) -> bool:
    return bool(_said_under(old, index) & _said_under(new, now))


def by_part_of_name(old: Note, olds: list[int], new: Note, news: list[int]) -> dict[int, int]:
    """As `Rome` becomes `Rome trip`."""
    news = [now for now in news if now in new.children]
    if len(olds) * len(news) > _MOST_NAME_PAIRS:
        return {}
    before = {index: set(words(bare(old.lines[index]))) for index in olds}
    after = {now: set(words(bare(new.lines[now]))) for now in news}
    alike = [
        (index, now)
        for index, one in before.items()
        for now, other in after.items()
        if one and other and (one <= other or other <= one)
    ]
    ours, theirs = Counter(index for index, _ in alike), Counter(now for _, now in alike)
    return {index: now for index, now in alike if ours[index] == theirs[now] == 1}


def _has_its_lines(old: Note, index: int, new: Note, now: int) -> bool:
    before, after = _said_under(old, index), _said_under(new, now)
    kept = before & after
    has_other_number = _has_other_number(old.lines[index], new.lines[now])
    if old.form == DIARY and has_other_number:
        return before == after  # only the date was put right
    if kept.total() >= _RENAMED * min(before.total(), after.total() or before.total()):
        return True
    # Two records off one form share their fields, and may share a sentence.
    told, retold = (sum(n for x, n in side.items() if not is_field(x)) for side in (before, kept))
    return retold > 1 and 2 * retold > told


def _keeps_half(old: Note, index: int, new: Note, now: int) -> bool:
    before, after = _said_under(old, index), _said_under(new, now)
    return 2 * (before & after).total() >= min(before.total(), after.total())


def _said_under(note: Note, index: int) -> Counter[str]:
    below = note.block(index)[1:]
    is_unit = note.kinds[index] == GENERATED
    return Counter(bare(note.lines[i]) for i in below if is_unit or note.is_content(i))


def _shares_no_word(old: Note, index: int, new: Note, now: int) -> bool:
    """As `- Globex` and `- Acme`. A label such as `Steps:` only names its list, and may change."""
    was, line = bare(old.lines[index]), bare(new.lines[now])
    shared = set(words(was)).intersection(words(line))
    is_shared = any(len(word) > 1 or not word.isascii() for word in shared)
    return not (is_shared or was.endswith((":", "：")))


def _has_other_number(was: str, line: str) -> bool:
    old, new = ("".join(filter(str.isdigit, bare(text))) for text in (was, line))
    return bool(old and new and old != new)


def _has_same_columns(old: list[str], new: list[str]) -> bool:
    """A column may get another name. With one more, or in another order, a row says otherwise."""
    if len(old) != len(new) or set(old).isdisjoint(new):
        return False
    return all(a == b or (a not in new and b not in old) for a, b in zip(old, new, strict=True))
