"""What a note says, one statement at a time, and which statements are worth comparing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import chain

from gitmem.features.findings.pages import Page, shape_of
from gitmem.note.reading import ENTRY, INSIDE, ITEM, TABLE, TEXT, TOP
from gitmem.text.markdown import cells_of, field_name, is_label
from gitmem.text.vocabulary import bare_words

_RAREST = 3  # of a statement's words, that it is filed under
_MOST_COMPARED = 6  # of the statements filed under one word
_LONGEST = 2000
_ENDS = tuple(".!?。！？")


class Statement:
    """A list item with its wrapped lines, a line of text, a table's row or a `§` entry."""

    def __init__(self, page: Page, span: range) -> None:
        self.page, self.span, self.index = page, span, span.start
        bare = page.note.bare
        self.text = bare[span.start] if len(span) == 1 else " ".join(map(bare.__getitem__, span))
        if "<!--" in self.text:
            self.text = re.sub(r"<!--.*?-->", "", self.text).strip().rstrip(".。")
        self.parent = page.note.parents[span.start]

    @cached_property
    def source(self) -> str:
        return " ".join(self.page.lines[index].strip() for index in self.span)

    @property
    def said(self) -> tuple[str, bool]:
        """Equal for two statements that differ only in form."""
        return self.text, "[ ]" in self.source

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(bare_words(self.text))

    @cached_property
    def is_row(self) -> bool:
        return self.page.note.unit_kind(self.index) == TABLE

    @cached_property
    def field(self) -> str:
        """The name in `Name: value`, or in a row of two cells."""
        if not self.is_row:
            return field_name(self.page.lines[self.index])
        cells = cells_of(self.source)
        return cells[0] if len(cells) == 2 else ""

    @cached_property
    def is_bound(self) -> bool:
        """Whether it is a detail of the line above it, or a step in an order."""
        is_detail = self.parent != TOP and not self.page.note.level(self.parent)
        return is_detail or bool(re.match(r"\d+[.)] ", self.source))

    @cached_property
    def where(self) -> tuple[str, ...]:
        """What it stands under, without the note's title."""
        note, title = self.page.note, self.page.title
        return tuple(note.bare[i] for i in note.ancestors(self.index) if i != title)

    @property
    def is_record(self) -> bool:
        return self.page.is_record(self.index)

    @cached_property
    def block(self) -> range:
        """With all that hangs on it."""
        return range(self.index, max(self.span.stop, self.page.note.block(self.index).stop))

    @property
    def is_whole(self) -> bool:
        """Whether the lines around it read the same without it. Running text may be wrapped."""
        note, start, stop = self.page.note, self.index, self.span.stop

        def is_break(index: int) -> bool:
            if index == len(note.lines) or not note.continues(index):
                return True
            return note.lines[index - 1].rstrip().endswith(_ENDS) or bool(
                field_name(note.lines[index])
            )

        return is_break(start) and is_break(stop) and self.page.can_spare(self.block)


def statements_of(page: Page) -> Iterator[Statement]:
    """Code, comments, front matter and what a host generates say nothing here."""
    note = page.note
    kinds, lines, stop = note.kinds, note.lines, 0
    for index in note.content:
        if index < stop:
            continue
        kind, stop = kinds[index], index + 1
        if kind == ENTRY:
            stop = note.block(index).stop
        elif kind == ITEM:
            while stop < len(lines) and lines[stop][:1].isspace() and note.continues(stop):
                stop += 1
        elif not (page.is_loaded or page.is_topic) or lines[index].lstrip()[0] == "<":
            continue  # prose and HTML repeat themselves
        elif is_label(lines[index]) or not (
            kind == TEXT or (kind == INSIDE and kinds[note.parents[index]] == TABLE)
        ):
            continue
        statement = Statement(page, range(index, stop))
        if 0 < len(statement.text) <= _LONGEST:
            yield statement


def candidates(
    statements: Sequence[Statement], only: Collection[Statement] | None = None
) -> Iterator[tuple[Statement, Statement]]:
    """Pairs that share a rare word, a shape or a field, the earlier one first.

    Each statement meets a bounded number of others, so the time is linear.
    """
    spread = Counter(chain.from_iterable(statement.words for statement in statements))
    ranked = sorted((n, word) for word, n in spread.items() if n > 1 and not word.isdigit())
    rank = {word: number for number, (_, word) in enumerate(ranked)}
    filed: dict[object, list[Statement]] = {}
    for statement in statements:
        rare = sorted(map(rank.__getitem__, statement.words & rank.keys()))[:_RAREST]
        keys: list[object] = [*rare, statement.text, shape_of(statement.text)]
        if ":" in statement.text or "：" in statement.text or statement.text[0] == "|":
            name = re.split(r"[:：|]", statement.text.lstrip("|"), maxsplit=1)[0]
            keys.append((statement.page.is_loaded or statement.page, name))
        met: dict[Statement, None] = {}
        for key in dict.fromkeys(keys):
            others = filed.setdefault(key, [])
            for other in others if len(others) <= _MOST_COMPARED else (*others[:3], *others[-3:]):
                met[other] = None
            others.append(statement)
        for other in met:
            is_near = other.page is statement.page or other.page.is_loaded
            if is_near and (only is None or statement in only or other in only):
                yield other, statement
