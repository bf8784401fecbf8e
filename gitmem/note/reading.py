"""What each line of a note is, and which line it hangs on.

This reads a note as its writer meant it, which is not always as CommonMark does. Text at the
margin never continues a list item or a table, indented text is no code, and HTML hides nothing.
"""

from __future__ import annotations

import re
from itertools import takewhile

from gitmem.note.forms import ENTRIES, ENTRY_SEPARATOR, RECORDS
from gitmem.text.markdown import FENCE_MARKS, heading_level, is_label, preamble_end

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

TOP = -2  # the parent of a line that has no heading or parent

GAP, TEXT, ITEM, KEY_LINE = "gap", "text", "item", "key line"
HEADINGS = {f"heading {level}": level for level in range(1, 7)}
# A unit's first line has one of these kinds, and its other lines hang on that.
FENCE, TABLE, COMMENT, GENERATED = "fence", "table", "comment", "generated"
FRONT_MATTER, ENTRY = "front matter", "entry"
UNITS = (FENCE, TABLE, COMMENT, GENERATED, FRONT_MATTER, ENTRY)
INSIDE = "inside"
# These make the line that they hang on what it is: a table's rule or a heading's underline, and
# the last line of a unit.
UNDERLINE, CLOSING = "underline", "closing"
FRAMES = (UNDERLINE, CLOSING)

_ITEM = re.compile(r"(?:[-*+]|\d{1,9}[.)])(?:[ \t]|$)")
_is_plain_item = re.compile(r"- [^\W_]").match
_RULE = re.compile(r"([-*_])(?:[ \t]*\1){2,}\s*")
_FENCE = re.compile(r"[\s>]*(?:(?:[-*+]|\d{1,9}[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,}(?=[^~]*$))")
_TABLE_RULE = re.compile(r"\s*\|?(?:\s*:?-+:?\s*\|)*\s*(?::?-+:?\s*)?")


def read(lines: Sequence[str], form: str) -> tuple[list[int], list[str]]:
    """Each line's parent, and its kind. A gap has no parent but TOP."""
    if form == RECORDS:
        return [TOP] * len(lines), [TEXT if line.strip() else GAP for line in lines]
    reader = _Reader(lines)
    start = reader.read_preamble()
    if form == ENTRIES:
        reader.read_entries(start)
    else:
        reader.read_markdown(start)
    return reader.parents, reader.kinds


def fence_mark(line: str) -> str:
    """The run of backticks or tildes with which this line would open a code block, or ""."""
    found = _FENCE.match(line) if FENCE_MARKS[0] in line or FENCE_MARKS[1] in line else None
    return found[1] if found else ""


def generated_blocks(lines: Sequence[str]) -> list[range]:
    """From each `<!-- host:name:start -->` to its `:end`. Without the end there is no block."""
    blocks, starts = [], {}
    for index, line in enumerate(lines):
        if line.startswith("<!-- ") and line.rstrip().endswith((":start -->", ":end -->")):
            name, _, edge = line.rstrip()[5:-4].rpartition(":")
            # A host may also mark the part of its page that it leaves to people.
            if ":" not in name or " " in name or name.endswith(":human"):
                continue
            if edge == "start":
                starts[name] = index
            elif name in starts:
                blocks.append(range(starts.pop(name), index + 1))
    return blocks


class _Reader:
    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self.parents, self.kinds = [TOP] * len(lines), [GAP] * len(lines)
        self._headings = [(0, TOP)]  # those that are open, each with its level
        self._items: list[tuple[int, int]] = []  # the same, each with its indent
        self._label: int | None = None  # the line that leads the list which is open or next
        self._is_session = False
        self._generated: dict[int, int] | None = None
        self._last_comment_end = -1

    def read_preamble(self) -> int:
        end = preamble_end(self._lines)
        if end == 1:
            self.kinds[0], self._is_session = KEY_LINE, True
        elif end:
            self._add_unit(FRONT_MATTER, 0, end, is_closed=True)
            key = 0
            for index in range(1, end - 1):
                if key and self._lines[index].startswith((" ", "\t", "-")):
                    self.parents[index] = key if self.kinds[index] != GAP else TOP
                elif self.kinds[index] != GAP:
                    key = index
        return end

    def read_entries(self, start: int) -> None:
        first = None
        for index in range(start, len(self._lines)):
            if self._lines[index] == ENTRY_SEPARATOR:
                first = None
            elif not self._lines[index].strip():
                continue
            elif first is None:
                first, self.kinds[index] = index, ENTRY
            else:
                self.parents[index], self.kinds[index] = first, INSIDE

    def read_markdown(self, start: int) -> None:
        lines, parents, kinds = self._lines, self.parents, self.kinds
        index = start
        while index < len(lines):
            line = lines[index]
            if self._label is None and _is_plain_item(line):
                # Most lines are such, and `_read_line` would do the same more slowly.
                first, rest = index, map(lines.__getitem__, range(index, len(lines)))
                index += len(list(takewhile(_is_plain_item, rest)))
                parents[first:index] = [self._headings[-1][1]] * (index - first)
                kinds[first:index] = [ITEM] * (index - first)
                self._items = [(0, index - 1)]
            elif line.strip():
                index = self._read_line(index)
            else:
                index += 1

    def _read_line(self, index: int) -> int:
        """Returns the index of the next line to read."""
        line = self._lines[index]
        text = line.lstrip()
        indent = len(line[: len(line) - len(text)].expandtabs(4))
        while self._items and indent < self._items[-1][0] + 2:
            self._items.pop()
        is_nested = bool(self._items)
        if not is_nested and indent < 4 and (level := heading_level(text)):
            self._add_heading(index, level)
            return index + 1
        mark = fence_mark(line)
        is_item = not mark and bool(_ITEM.match(text)) and not _RULE.fullmatch(text)
        if not (is_nested or (is_item and self._goes_on_with_label(index))):
            self._label = None
        if is_nested:
            self.parents[index] = self._items[-1][1]
        else:
            self.parents[index] = self._headings[-1][1] if self._label is None else self._label
        if is_item:
            self.kinds[index] = ITEM
            self._items.append((indent, index))
            return index + 1
        if mark:
            return self._read_fence(index, mark)
        if text.startswith("<!--") and (end := self._read_comment(index)):
            return end
        if self._starts_table(index):
            return self._read_table(index)
        return index + 1 if self._add_text(index, is_nested) else index + 2

    def _goes_on_with_label(self, index: int) -> bool:
        """A label leads its list as far as the first item that stands apart."""
        if self._label is None:
            return False
        above = index - 1
        while self.kinds[above] == GAP:
            above -= 1
        return above in (self._label, index - 1)

    def _add_text(self, index: int, is_nested: bool) -> bool:
        """False if the next line has made a heading of it."""
        self.kinds[index] = TEXT
        if is_nested:
            return True
        lines = self._lines
        below = lines[index + 1].rstrip() if index + 1 < len(lines) else ""
        is_underlined = below[1:] and not below.strip(below[0]) and below[0] in "=-"
        stands_alone = index == 0 or self.kinds[index - 1] not in (TEXT, ITEM)
        if is_underlined and stands_alone and lines[index][0].isalnum():
            self._add_heading(index, 1 if below[0] == "=" else 2)
            self.parents[index + 1], self.kinds[index + 1] = index, UNDERLINE
            return False
        # A session's state lines stand straight above its entries.
        if is_label(lines[index]) and not (self._is_session and len(self._headings) == 1):
            self._label = index
        return True

    def _add_heading(self, index: int, level: int) -> None:
        while self._headings[-1][0] >= level:
            self._headings.pop()
        self.parents[index], self.kinds[index] = self._headings[-1][1], f"heading {level}"
        self._headings.append((level, index))
        self._items, self._label = [], None

    def _read_fence(self, start: int, mark: str) -> int:
        for index in range(start + 1, len(self._lines)):
            text = self._lines[index].strip("> \t")
            if text.startswith(mark) and not text.strip(mark):
                return self._add_unit(FENCE, start, index + 1, is_closed=True)
        return self._add_unit(FENCE, start, len(self._lines), is_closed=False)

    def _read_comment(self, start: int) -> int | None:
        """A comment of one line, or one that never ends, is only text."""
        lines = self._lines
        if self._generated is None:
            self._generated = {block.start: block.stop for block in generated_blocks(lines)}
            ends = (index for index in reversed(range(len(lines))) if "-->" in lines[index])
            self._last_comment_end = next(ends, -1)
        if start in self._generated:
            return self._add_unit(GENERATED, start, self._generated[start], is_closed=True)
        if "-->" in lines[start] or start > self._last_comment_end:
            return None
        last = next(index for index in range(start, len(lines)) if "-->" in lines[index])
        return self._add_unit(COMMENT, start, last + 1, is_closed=True)

    def _starts_table(self, index: int) -> bool:
        lines = self._lines
        if "|" not in lines[index] or index + 1 == len(lines):
            return False
        below = lines[index + 1]
        return "|" in below and "-" in below and bool(_TABLE_RULE.fullmatch(below))

    def _read_table(self, start: int) -> int:
        lines, end = self._lines, start + 2
        while end < len(lines) and "|" in lines[end] and not self._starts_table(end):
            if heading_level(lines[end]) or _ITEM.match(lines[end].lstrip()):
                break
            end += 1
        self._add_unit(TABLE, start, end, is_closed=False)
        self.kinds[start + 1] = UNDERLINE
        return end

    def _add_unit(self, kind: str, start: int, end: int, *, is_closed: bool) -> int:
        self.kinds[start] = kind
        for index in range(start + 1, end):
            if self._lines[index].strip():
                self.parents[index], self.kinds[index] = start, INSIDE
        if is_closed:
            self.kinds[end - 1] = CLOSING
        return end
