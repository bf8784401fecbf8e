"""What each line of a note hangs on, by markdown-it and not by gitmem's own parser."""

import re
from collections import Counter
from typing import NamedTuple

from laws.notes import NOTES
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_FRAME = re.compile(r"|§|---|```\w*|[|-]+")
_COMMENT = re.compile(r"\s*<!-- (.*) -->")


class Line(NamedTuple):
    text: str
    kind: str
    name: str  # the same in all its wordings
    owner: str | None  # the `key` of its parent, or else of its heading; a title owns nothing

    @property
    def key(self):
        return f"{self.owner} {NOTES}" if self.text == NOTES else self.name


def non_blank(text):
    return [line for line in (text or "").splitlines() if line.strip()]


def says_something(text):
    """Not blank, and no mark of a fence, a table, front matter or an entry."""
    return not _FRAME.fullmatch(text.strip())


def texts(lines):
    return Counter(line.text for line in lines)


def read(text, name, has_entries=False):
    """The lines that say something, in order. Comments are left out."""
    rows = [row for row in (text or "").splitlines() if not _COMMENT.fullmatch(row)]
    places = _entry_places(rows) if has_entries else _markdown_places(rows)
    lines = {}
    for index, (kind, owner) in sorted(places.items()):
        if says_something(row := rows[index]):
            lines[index] = Line(row, kind, name(row), lines[owner].key if owner in lines else None)
    return list(lines.values())


def _entry_places(rows):
    places, first = {}, None
    for index, row in enumerate(rows):
        if row == "§":
            first = None
        elif row.strip():
            places[index] = "entry", first
            first = index if first is None else first
    return places


def _markdown_places(rows):
    """By index: a row's kind, and the index of its owner."""
    body = rows.index("---", 1) + 1 if rows[:1] == ["---"] and "---" in rows[1:] else 0
    places = {i: ("key", None) for i in range(body) if not rows[i].startswith("#")}

    def place(block, owner):
        first, end = block.map
        first += block.type == "fence"
        places.update(dict.fromkeys(range(first + 1, end), (block.type, first)))
        if first < end:
            places[first] = block.type, owner
        for inner in block.children:
            if inner.type == "bullet_list":
                for item in inner.children:
                    place(item, first)

    headings, label = {}, None
    for block in SyntaxTreeNode(_PARSER.parse("\n".join([""] * body + rows[body:]))).children:
        first = block.map[0]
        if block.type == "heading":
            headings = {tag: index for tag, index in headings.items() if tag < block.tag}
        heading = headings[max(headings)] if headings else None
        if block.type == "bullet_list":
            for item in block.children:  # a label's list ends at a blank line
                is_labelled = label is not None and all(map(str.strip, rows[label : item.map[0]]))
                place(item, label if is_labelled else heading)
        else:
            place(block, heading)
        if block.type == "heading" and block.tag != "h1":
            headings[block.tag] = first
        label = first if rows[first].startswith("**") else None
    return places
