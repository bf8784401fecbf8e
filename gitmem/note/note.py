"""One version of a note. Everything is addressed by line index, and read only when asked for."""

from __future__ import annotations

from functools import cached_property

from gitmem.note.forms import ENTRIES, ENTRY_SEPARATOR, MARKDOWN, RECORDS
from gitmem.note.reading import (
    CLOSING,
    COMMENT,
    ENTRY,
    FENCE,
    FRAMES,
    GAP,
    GENERATED,
    HEADINGS,
    INSIDE,
    ITEM,
    TEXT,
    TOP,
    UNDERLINE,
    UNITS,
    fence_mark,
    read,
)
from gitmem.text.markdown import bare, is_label, preamble_end, says_something

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class _Bare(dict[int, str]):
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines

    def __missing__(self, index: int) -> str:
        self[index] = text = bare(self._lines[index])
        return text


class Note:
    """A note that holds a `§` line is read as entries, whatever its `form`."""

    def __init__(self, lines: Sequence[str], form: str = MARKDOWN) -> None:
        self.lines = lines
        self.form = ENTRIES if form != RECORDS and ENTRY_SEPARATOR in lines else form

    def read_as(self, form: str) -> Note:
        return self if form == self.form else Note(self.lines, form)

    # The tree

    @cached_property
    def _structure(self) -> tuple[list[int], list[str]]:
        return read(self.lines, self.form)

    @cached_property
    def parents(self) -> list[int]:
        """For each line: the heading, list item, label or unit that it hangs on, or TOP."""
        return self._structure[0]

    @cached_property
    def kinds(self) -> list[str]:
        return self._structure[1]

    @cached_property
    def filled(self) -> list[int]:
        """All lines but blank ones and separators."""
        return [index for index, kind in enumerate(self.kinds) if kind != GAP]

    @cached_property
    def bare(self) -> _Bare:
        """Each line without what is only form."""
        return _Bare(self.lines)

    @cached_property
    def children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {}
        parents = self.parents
        for index in self.filled:
            children.setdefault(parents[index], []).append(index)
        return children

    @cached_property
    def body_start(self) -> int:
        """The index after a key line or front matter."""
        return 0 if self.form == RECORDS else preamble_end(self.lines)

    def ancestors(self, index: int) -> list[int]:
        """The outermost first."""
        found = []
        while (index := self.parents[index]) != TOP:
            found.append(index)
        return found[::-1]

    def block(self, index: int) -> range:
        """A line with all that hangs on it. That of TOP is the whole note."""
        last = index
        while last in self.children:
            last = self.children[last][-1]
        return range(max(index, 0), max(last + 1, 0))

    def place(self, index: int) -> tuple[str, ...]:
        """The text of `ancestors`: the same words in another place are another line."""
        return tuple(self.lines[above].strip() for above in self.ancestors(index))

    # Headings

    def level(self, index: int) -> int:
        """1 to 6 for a heading, else 0. `#todo`, and `# x` in a fence, are no headings."""
        return HEADINGS.get(self.kinds[index], 0)

    def title(self, index: int) -> str:
        """A heading's words without its marks."""
        text = self.lines[index].strip()
        bare = text.rstrip("#")
        return (bare if bare.endswith(" ") else text).lstrip("#").strip()

    def headings(self, index: int) -> list[int]:
        """All headings that a line stands under, the outermost first."""
        return [above for above in self.ancestors(index) if self.level(above)]

    def heading(self, index: int) -> int:
        """The nearest of `headings`, or TOP."""
        while (index := self.parents[index]) != TOP and not self.level(index):
            pass
        return index

    def titles(self, index: int) -> list[str]:
        return [self.title(heading) for heading in self.headings(index)]

    def all_headings(self) -> list[int]:
        return [index for index, kind in enumerate(self.kinds) if kind in HEADINGS]

    def find_heading(self, title: str) -> int | None:
        """The first heading with these words, in any case, given with or without its marks."""
        wanted = title.strip().lstrip("#").strip().casefold()
        return next((i for i in self.all_headings() if self.title(i).casefold() == wanted), None)

    # Units and paragraphs

    def unit_start(self, index: int) -> int | None:
        """The first line of the fence, table or other unit that holds this one."""
        while self.kinds[index] in (INSIDE, *FRAMES):
            index = self.parents[index]
        return index if self.kinds[index] in UNITS else None

    def unit_kind(self, index: int) -> str | None:
        start = self.unit_start(index)
        return None if start is None else self.kinds[start]

    def unit(self, index: int) -> range:
        """The lines that must stay together with this one; for most lines, itself alone."""
        start = self.unit_start(index)
        return range(index, index + 1) if start is None else self.block(start)

    @cached_property
    def entries(self) -> list[range]:
        """The `§` entries, without their separators and outer blank lines."""
        return [self.block(index) for index, kind in enumerate(self.kinds) if kind == ENTRY]

    @cached_property
    def open_fence(self) -> int | None:
        """A code block that is never closed, and so takes in all that follows."""
        last = self.filled[-1] if self.filled else None
        if last is None or self.kinds[last] == CLOSING or self.unit_kind(last) != FENCE:
            return None
        return self.unit_start(last)

    @cached_property
    def is_cut_through(self) -> bool:
        """Whether a code block lacks its end: it is never closed, or the next one starts in it."""
        lines = self.lines
        return self.open_fence is not None or any(
            fence_mark(lines[index]) == fence_mark(lines[start])
            for start, below in self.children.items()
            if start != TOP and self.kinds[start] == FENCE
            for index in below[:-1]
        )

    def is_item(self, index: int) -> bool:
        return self.kinds[index] == ITEM

    def paragraph(self, index: int) -> range:
        """The running text that a line is part of, which may be wrapped over several."""
        start, end = index, index + 1
        while self.continues(start):
            start -= 1
        while end < len(self.lines) and self.continues(end):
            end += 1
        return range(start, end)

    def continues(self, index: int) -> bool:
        """Whether a line only goes on with the text of the line above."""
        if not index or self.kinds[index] != TEXT or self.kinds[index - 1] not in (TEXT, ITEM):
            return False
        line, above = self.lines[index], self.lines[index - 1]
        is_label_after_list = self.kinds[index - 1] == ITEM and is_label(line)
        is_text = all(says_something(x) and not x.startswith("<!--") for x in (line, above))
        return is_text and not is_label_after_list

    # What says something

    def is_content(self, index: int) -> bool:
        """No blank, heading, separator, front matter, or what a host writes between its markers."""
        kind = self.kinds[index]
        if index < self.body_start or kind in (GAP, FENCE, UNDERLINE) or kind in HEADINGS:
            return False
        unit = None if kind in (ITEM, TEXT) else self.unit_kind(index)
        if unit == GENERATED or (kind == CLOSING and unit != COMMENT):
            return False
        return says_something(self.lines[index])

    @cached_property
    def content(self) -> list[int]:
        lines, kinds = self.lines, self.kinds
        return [
            index
            for index in self.filled
            if (kinds[index] == ITEM and lines[index][2:3].isalnum()) or self.is_content(index)
        ]

    # Adding to it

    def with_added(self, new: Sequence[str], heading: str | None = None) -> list[str]:
        """The note with `new` at the end of a heading's own text, or else at its end.

        A heading that is not there is made. In a `§` file, `new` becomes one more entry.
        """
        lines = list(self.lines)
        if self.form == ENTRIES:
            end = self.entries[-1].stop if self.entries else self.body_start
            return [*lines[:end], *([ENTRY_SEPARATOR] if self.entries else []), *new]
        start, end = self.body_start, len(lines)
        if heading and (found := self.find_heading(heading)) is not None:
            start, end = found + 1, min((i for i in self.all_headings() if i > found), default=end)
        elif heading:
            new = [heading if heading.startswith("#") else f"## {heading}", "", *new]
        if self.open_fence is not None and start <= self.open_fence < end:
            end = self.open_fence
        while end > start and not (self.is_content(end - 1) or self.kinds[end - 1] in FRAMES):
            end -= 1
        if end == start and end < len(lines) - 1 and not lines[end].strip():
            end += 1
        is_list = bool(new) and Note(new).is_item(0)
        goes_on = (
            is_list and end > 0 and any(map(self.is_item, [end - 1, *self.ancestors(end - 1)]))
        )
        is_apart = end <= self.body_start or not lines[end - 1].strip()
        before = [] if goes_on or is_apart or (is_list and self.level(end - 1)) else [""]
        after = [""] if end < len(lines) and lines[end].strip() else []
        return [*lines[:end], *before, *new, *after, *lines[end:]]
