"""The structure of a note: which heading, list item and unit each line belongs to.

Everything is addressed by line index, and nothing here changes a line. markdown-it-py is
loaded only when an outline needs it.
"""

from __future__ import annotations

import json
from functools import cached_property

from gitmem.text.markdown import preamble_end
from gitmem.text.outline_blocks import blocks_of, is_field, is_label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Literal

    from gitmem.text.outline_blocks import Block

    UnitKind = Literal["fence", "table", "comment", "front matter", "entry", "generated"]

ENTRY_SEPARATOR = "§"
_MARKDOWN_SUFFIXES = ("md", "markdown", "mdx", "mdc", "qmd")
_PLAIN_SUFFIXES = ("", "txt", "text", "org", "rst", "adoc")
_MARKS = " \t-*+>|`"


def is_prose(path: str, lines: Sequence[str] = ()) -> bool:
    """Whether lines of this file can be taken out and put in. Any other changes whole.

    The lines only matter where the name leaves it open, as with `last-run.txt`.
    """
    name = path.rpartition("/")[2].lower()
    suffix = name.rpartition(".")[2] if "." in name else ""
    if suffix not in _PLAIN_SUFFIXES:
        return suffix in _MARKDOWN_SUFFIXES
    text = "\n".join(lines).strip()
    is_one_value = text.isascii() and len(text.split()) == 1
    if text.startswith("#!") or is_one_value or (text and not any(map(str.isalpha, text))):
        return False
    if text.startswith(("{", "[")):
        try:
            json.loads(text, strict=False)
        except (ValueError, RecursionError):
            return True
        return False
    return True


def is_json_lines(path: str) -> bool:
    """Not prose, but each line is a whole record, so two versions may merge by line."""
    return path.lower().endswith((".jsonl", ".ndjson"))


def has_entries(lines: Sequence[str]) -> bool:
    """Whether `§` lines part the note into entries, as in Hermes Agent's files."""
    return ENTRY_SEPARATOR in lines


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


class Outline:
    """One version of a note.

    `entries` says that it is a `§` file even if it holds one entry, and so no separator.
    """

    def __init__(self, lines: Sequence[str], *, entries: bool = False) -> None:
        self.lines = lines
        self.body_start = preamble_end(lines)  # after a key line or front matter
        self.has_entries = entries or has_entries(lines)
        self._levels: dict[int, int] = {}
        self._underlines: set[int] = set()
        self._parents: list[int | None] = [None] * len(lines)
        self._items: set[int] = set()
        self._paragraphs: dict[int, range] = {}
        self._units: dict[int, tuple[UnitKind, range]] = {}
        self._frames: set[int] = set()  # fences, a table's rule, a host's markers
        self.open_fence: int | None = None  # never closed, so it takes in all that follows
        self._read(blocks_of(lines, self.body_start))
        if self.body_start > 1:
            self._add_unit("front matter", range(self.body_start))
        for block in generated_blocks(lines):
            if self.unit_kind(block.start) != "fence":
                self._add_unit("generated", block)
        for entry in self.entries:
            self._add_unit("entry", entry)
            for index in entry[1:]:
                if self._parents[index] is None:
                    self._parents[index] = entry.start
        if self.has_entries:
            self._levels, self.open_fence = {}, None
        self._levels = {i: n for i, n in self._levels.items() if not self.is_generated(i)}

    def level(self, index: int) -> int:
        """1 to 6 for a heading, else 0. `#todo`, and `# x` in a fence, are no headings."""
        return self._levels.get(index, 0)

    def title(self, index: int) -> str:
        """A heading's words without its marks."""
        text = self.lines[index].strip()
        bare = text.rstrip("#")
        return (bare if bare.endswith(" ") else text).lstrip("#").strip()

    def name(self, index: int) -> str:
        """What a heading or a parent is called in a sentence."""
        if self.level(index):
            return self.title(index)
        return self.lines[index].replace("**", "").strip(" \t-*+")

    def heading(self, index: int) -> int | None:
        """The heading that a line stands under. For a heading, that is the one above its rank."""
        return self._under[index]

    def headings(self, index: int) -> list[int]:
        """All headings that a line stands under, the outermost first."""
        found = []
        above = self._under[index]
        while above is not None:
            found.append(above)
            above = self._under[above]
        return found[::-1]

    def titles(self, index: int) -> list[str]:
        """The words of `headings`."""
        return [self.title(heading) for heading in self.headings(index)]

    def parent(self, index: int) -> int | None:
        """The list item that a line is nested in, or the label that leads its list.

        In a `§` entry, the first line is the parent of the others.
        """
        return self._parents[index]

    def owner(self, index: int) -> int | None:
        """The line's parent, or else its heading."""
        parent = self._parents[index]
        return self._under[index] if parent is None else parent

    def owners(self) -> list[int | None]:
        """The `owner` of every line."""
        return [h if p is None else p for p, h in zip(self._parents, self._under, strict=True)]

    def ancestors(self, index: int) -> list[int]:
        """Its headings and parents, the outermost first."""
        found = []
        above = self.owner(index)
        while above is not None:
            found.append(above)
            above = self.owner(above)
        return found[::-1]

    def place(self, index: int) -> tuple[str, ...]:
        """The text of `ancestors`: the same words in another place are another line."""
        return tuple(self.lines[above].strip() for above in self.ancestors(index))

    def unit(self, index: int) -> range:
        """The lines that must stay together with this one; for most lines, itself alone."""
        return self._units[index][1] if index in self._units else range(index, index + 1)

    def units(self) -> list[range]:
        """Every fence, table and other unit, in order."""
        return [span for index, (_, span) in sorted(self._units.items()) if index == span.start]

    def unit_kind(self, index: int) -> UnitKind | None:
        return self._units[index][0] if index in self._units else None

    def paragraph(self, index: int) -> range:
        """The running text that a line is part of, which may be wrapped over several."""
        return self._paragraphs.get(index, range(index, index + 1))

    def wrapped_paragraphs(self) -> list[range]:
        """Those of more than one line."""
        return list(dict.fromkeys(self._paragraphs.values()))

    def block(self, index: int) -> range:
        """A line with all that hangs on it: its unit, its nested lines, a heading's section."""
        unit = self.unit(index)
        return range(unit.start, max(unit.stop, self._ends.get(unit.start, 0)))

    def section(self, index: int) -> range:
        """From the line's heading, or itself if it is one, to the last line under that."""
        heading = index if index in self._levels else self._under[index]
        if heading is not None:
            return self.block(heading)
        return range(self.body_start, min(self._levels, default=len(self.lines)))

    def is_item(self, index: int) -> bool:
        """Whether a list item starts on this line."""
        return index in self._items

    def is_detail(self, index: int) -> bool:
        """Whether the line only speaks of its parent or heading, as `Status: paid` does."""
        if self.unit_kind(index) or self.level(index) or self.owner(index) is None:
            return False
        return self._parents[index] is not None or is_field(self.lines[index])

    def is_generated(self, index: int) -> bool:
        """Whether the line is in a block that a host writes between its own markers."""
        return self.unit_kind(index) == "generated"

    def is_content(self, index: int) -> bool:
        """Whether the line says something: no blank, heading, separator or front matter."""
        if index < self.body_start or index in self._levels or index in self._frames:
            return False
        text = self.lines[index].strip(_MARKS)
        # A line of emoji says something; one of other marks only draws a shape.
        says_something = text[:1].isalnum() or any(c.isalnum() or c > "\u25ff" for c in text)
        return says_something and not (index in self._units and self.is_generated(index))

    @cached_property
    def content(self) -> list[int]:
        """All lines that say something."""
        special = {*range(self.body_start), *self._levels, *self._units}
        return [
            index
            for index, line in enumerate(self.lines)
            if (line[2:3].isalnum() and index not in special) or self.is_content(index)
        ]

    def all_headings(self) -> list[int]:
        return list(self._levels)

    @cached_property
    def entries(self) -> list[range]:
        """The `§` entries, without their separators and outer blank lines."""
        if not self.has_entries:
            return []
        cuts = [i for i, line in enumerate(self.lines) if line == ENTRY_SEPARATOR]
        starts = [self.body_start, *(cut + 1 for cut in cuts)]
        spans = map(range, starts, [*cuts, len(self.lines)])
        filled = ([index for index in span if self.lines[index].strip()] for span in spans)
        return [range(lines[0], lines[-1] + 1) for lines in filled if lines]

    def find_heading(self, title: str) -> int | None:
        """The first heading with these words, in any case, given with or without its marks."""
        wanted = title.strip().lstrip("#").strip().casefold()
        return next((i for i in self._levels if self.title(i).casefold() == wanted), None)

    def with_added(self, new: Sequence[str], heading: str | None = None) -> list[str]:
        """The note with `new` at the end of a heading's own text, or else at its end.

        A heading that is not there is made. In a `§` file, `new` becomes one more entry.
        """
        lines = list(self.lines)
        if self.has_entries:
            end = self.entries[-1].stop if self.entries else self.body_start
            return [*lines[:end], *([ENTRY_SEPARATOR] if self.entries else []), *new]
        start, end = self.body_start, len(lines)
        if heading and (found := self.find_heading(heading)) is not None:
            start, end = found + 1, min((i for i in self._levels if i > found), default=end)
        elif heading:
            new = [heading if heading.startswith("#") else f"## {heading}", "", *new]
        if self.open_fence is not None and start <= self.open_fence < end:
            end = self.open_fence
        while end > start and not self._ends_text(end - 1):
            end -= 1
        if end == start and end < len(lines) - 1 and not lines[end].strip():
            end += 1
        addition = Outline(new)
        is_list = bool(new) and addition.is_item(0)
        goes_on = (
            is_list and end > 0 and any(map(self.is_item, [end - 1, *self.ancestors(end - 1)]))
        )
        is_apart = end <= self.body_start or not lines[end - 1].strip()
        before = [] if goes_on or is_apart or (is_list and self.level(end - 1)) else [""]
        after = [""] if end < len(lines) and lines[end].strip() else []
        return [*lines[:end], *before, *new, *after, *lines[end:]]

    def _ends_text(self, index: int) -> bool:
        return self.is_content(index) or index in self._units or index in self._underlines

    def _add_unit(self, kind: UnitKind, span: range) -> None:
        self._units.update(dict.fromkeys(span, (kind, span)))

    def _read(self, blocks: list[Block]) -> None:
        label: range | None = None  # the top-level paragraph just before this block
        for block in blocks:
            span = self._trimmed(block.lines)
            if block.kind == "items":
                self._items.update(span)
            elif block.kind == "item":
                self._items.add(span.start)
                self._adopt(span.start, self._indented(span))
            elif block.kind == "list" and label and block.is_top and self._leads(label, span.start):
                self._adopt(label[-1], self._until_gap(span))
            elif block.kind == "heading" and block.is_top and len(span) <= 2:
                self._levels[span.start] = block.level
                self._underlines.update(span[1:])
            elif block.kind == "paragraph" and len(span) > 1:
                self._paragraphs.update(dict.fromkeys(span, span))
            elif block.kind == "fence":
                self._add_fence(span, block)
            elif block.kind == "table":
                self._add_table(span)
            elif block.kind == "comment" and len(span) > 1:
                self._add_unit("comment", span)
            if block.is_top and block.kind == "table":
                label = range(self.unit(span.start).stop, span.stop)  # the text straight after it
            elif block.is_top:
                label = span if block.kind == "paragraph" else None

    def _add_fence(self, span: range, block: Block) -> None:
        self._add_unit("fence", span)
        self._frames.add(span.start)
        last = self.lines[span[-1]].strip("> \t")
        if len(span) > 1 and last.startswith(block.marks) and not last.strip(block.marks):
            self._frames.add(span[-1])
        elif block.is_top:
            self.open_fence = span.start

    def _add_table(self, span: range) -> None:
        """Markdown takes text straight after a table for one more row. Its writer did not."""
        end = next((index for index in span[2:] if "|" not in self.lines[index]), span.stop)
        self._add_unit("table", range(span.start, end))
        self._frames.add(span.start + 1)

    def _adopt(self, parent: int, children: range) -> None:
        self._parents[children.start : children.stop] = [parent] * len(children)

    def _indented(self, item: range) -> range:
        """An item's further lines. One at the margin is a note of its own, not a wrapped one."""
        end = next((i for i in item[1:] if self.lines[i][:1] not in " \t>"), item.stop)
        return range(item.start + 1, end)

    def _until_gap(self, items: range) -> range:
        """A label leads its list as far as the first item that stands apart."""
        lines = self.lines
        apart = (i for i in items[1:] if not lines[i - 1].strip() and lines[i][:1].strip())
        return self._trimmed(range(items.start, next(apart, items.stop)))

    def _leads(self, paragraph: range, first_item: int) -> bool:
        if self.body_start == 1 and not self._levels:
            return False  # a session's state lines stand straight above its entries
        return is_label(self.lines[paragraph[-1]]) or paragraph.start + 1 == first_item

    def _trimmed(self, span: range) -> range:
        end = min(span.stop, len(self.lines))
        while end > span.start + 1 and not self.lines[end - 1].strip():
            end -= 1
        return range(span.start, end)

    @cached_property
    def _under(self) -> list[int | None]:
        under: list[int | None] = []
        above: list[int] = []
        for index, level in [*self._levels.items(), (len(self.lines), 1)]:
            under += [above[-1] if above else None] * (index - len(under))
            while above and self._levels[above[-1]] >= level:
                above.pop()
            under.append(above[-1] if above else None)
            above.append(index)
        return under[:-1]

    @cached_property
    def _ends(self) -> dict[int, int]:
        """For each heading and parent, the index after the last line that hangs on it."""
        ends: dict[int, int] = {}
        for index in reversed(range(len(self.lines))):
            if self.lines[index].strip() and (owner := self.owner(index)) is not None:
                ends[owner] = max(ends.get(owner, 0), ends.get(index, index + 1))
        return ends
