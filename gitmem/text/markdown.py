"""List items whose text cannot pose as structure, with an escaping that can be undone.

Each escape adds one backslash to a run of them, so text that already looks escaped
comes back as it was given.
"""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.text.formats.keys import KEY_LINE_START

_BLOCK_START = r"(?:#|```|~~~|[-=]+\s*$)"  # heading, fence, or the underline of a heading
_MARKER = (
    r" ?<!-- ?(?:[\w-]+: )?[\w:/.#-]+ ?-->| ?\[\w+=[^\s\]]+(?: \w+=[^\s\]]+)+\]"
    r"| Source: \S+#L\d[L\d-]*"
)
FENCE_MARKS = ("```", "~~~")
_BULLETS = ("- ", "* ", "+ ")
_LONGEST_FIELD, _LONGEST_NAME, _MOST_VALUE_WORDS = 120, 30, 4


def substitute(pattern: str, replacement: str, text: str) -> str:
    """`re.sub`, imported only for the rare text that needs it."""
    import re

    return re.sub(pattern, replacement, text)


def escape(text: str) -> str:
    if "!--" in text:
        text = substitute(r"<(\\*!--)", r"<\\\1", text)
    if "--" in text and ">" in text:
        text = substitute(r"--(\\*>)", r"--\\\1", text)
    if any(line.lstrip(" \t\\")[:1] in tuple("#`~-=") for line in text.split("\n")):
        text = substitute(rf"(?m)^([ \t]*)(\\*{_BLOCK_START})", r"\1\\\2", text)
    return text


def unescape(text: str) -> str:
    if "\\" not in text:
        return text
    text = substitute(rf"(?m)^([ \t]*)\\(\\*{_BLOCK_START})", r"\1\2", text)
    text = substitute(r"--\\(\\*>)", r"--\1", text)
    return substitute(r"<\\(\\*!--)", r"<\1", text)


def item_lines(text: str, prefix: str = "- ", **comments: str | None) -> list[str]:
    """An item of tidy `text`. The comments end its first line; further lines are indented."""
    first, *rest = escape(text).split("\n")
    for name, value in comments.items():
        if value is not None:
            first += f" <!-- {name}:{escape(value)} -->"
    return [prefix + first, *(f"  {line}" if line else "" for line in rest)]


def item_spans(lines: Sequence[str], start: int = 0, end: int | None = None) -> list[range]:
    """Where each top-level list item stands, with its indented lines."""
    end = len(lines) if end is None else end
    return [
        range(index, block_end(lines, index, end))
        for index in range(start, end)
        if is_bullet(lines[index])
    ]


def block_end(lines: Sequence[str], first: int, limit: int) -> int:
    """The index after line `first` and the indented lines that belong to it."""
    end = first + 1
    for index in range(end, limit):
        if lines[index].strip():
            if lines[index][0] not in " \t":
                break
            end = index + 1
    return end


def read_item(lines: Sequence[str], prefix_length: int = 2) -> tuple[str, dict[str, str]]:
    """The text of one item, and the `name:value` comments that end its lines."""
    comments: dict[str, str] = {}
    kept = []
    for line in (lines[0][prefix_length:], *(line.removeprefix("  ") for line in lines[1:])):
        line = line.rstrip()
        while line.endswith("-->") and "<!--" in line:
            before, _, comment = line[:-3].rpartition("<!--")
            name, colon, value = comment.strip().partition(":")
            if not (name.isalpha() and (colon or name == "private")):
                break
            comments[name] = unescape(value.strip())
            line = before.rstrip()
        kept.append(line)
    return unescape("\n".join(kept)).strip(), comments


def heading_level(line: str) -> int:
    """1 to 6 for a heading, and 0 for any other line: `#todo` is text."""
    marks = len(line) - len(line.lstrip("#"))
    return marks if marks <= 6 and line[marks : marks + 1] in ("", " ", "\t") else 0


def is_bullet(line: str) -> bool:
    """Whether a list item with text starts here, at the margin."""
    return line.startswith(_BULLETS) and bool(line[2:].strip())


def is_structure(line: str) -> bool:
    """A blank line, a heading or a rule: it shapes the notes around it."""
    return bool(heading_level(line)) or not any(map(str.isalnum, line))


def says_something(line: str) -> bool:
    """A line of emoji does; one of other marks only draws a shape."""
    text = line.strip(" \t-*+>|`")
    return text[:1].isalnum() or any(c.isalnum() or c > "\u25ff" for c in text)


def bare(line: str) -> str:
    """Without what is only form: bullet, number, tick, heading marks, emphasis, case and stop."""
    text = line.replace("**", "").replace("`", "").casefold()
    if text[:2] == "- " and text[2:3].isalpha() and "  " not in text and text.isprintable():
        return text[2:].rstrip().rstrip(".。")  # most lines; the rest would do the same more slowly
    words = text.split()
    if len(words) > 1 and not words[0].strip("-*+#"):
        del words[0]
    if len(words) > 1 and words[0][-1] in ".)" and words[0][:-1].isdigit() and len(words[0]) < 5:
        del words[0]
    return " ".join(words).removeprefix("[x] ").removeprefix("[ ] ").rstrip(".。")


def without_markers(line: str) -> str:
    """Without what a host adds for its own use: an ID in a comment, or `[score=0.8 recalls=2]`."""
    if "<!--" not in line and "=" not in line and "#L" not in line:
        return line
    return substitute(_MARKER, "", line)


def is_label(line: str) -> bool:
    """Whether a line of text announces what follows, as `Steps:` and `**Order 17**` do."""
    text = line.strip()
    return text.rstrip("*_").endswith((":", "：")) or text[:2] == text[-2:] == "**"


def field_name(line: str) -> str:
    """The name in a `Name: value` line, or "". An hour or an address has a colon, but no name."""
    name, colon, value = bare(line).replace("：", ": ").partition(":")
    is_named = len(name) <= _LONGEST_NAME and any(map(str.isalpha, name))
    return name if colon and is_named and value.lstrip("_*")[:1] in ("", " ") else ""


def is_field(line: str) -> bool:
    """Such as `- Status: paid`, which says nothing without the lines around it."""
    if len(line) >= _LONGEST_FIELD or not (":" in line or "：" in line) or not field_name(line):
        return False
    value = line.replace("：", ":").partition(":")[2].strip("*_ ")
    return 0 < len(value.split()) <= _MOST_VALUE_WORDS


def preamble_end(lines: Sequence[str]) -> int:
    """The index after a key line or front matter, which must stay first in their file."""
    if lines and lines[0].startswith(KEY_LINE_START):
        return 1
    if lines and lines[0].rstrip() == "---":
        return next((i + 1 for i in range(1, len(lines)) if lines[i].rstrip() == "---"), 0)
    return 0


def cells_of(row: str) -> list[str]:
    """Those of a table's row, without case or emphasis."""
    cells = row.replace("\\|", "¦").strip().strip("|").split("|")
    return [cell.strip(" *").casefold() for cell in cells]
