"""A note's Markdown blocks with their line ranges, as markdown-it-py reads them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_KINDS = {
    "bullet_list_open": "list",
    "ordered_list_open": "list",
    "list_item_open": "item",
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "table_open": "table",
    "fence": "fence",
    "html_block": "comment",
    "hr": "rule",
    "blockquote_open": "quote",
}
_FIELD = r"\W*[^:：]{1,30}(?::\W*\s|：)\s*\S+(?:\s+\S+){0,3}\s*"
_parsers: list[MarkdownIt] = []


class Block:
    """`kind` is a value of `_KINDS`, or "items" for a run of items of one line each."""

    __slots__ = ("is_top", "kind", "level", "lines", "marks")

    def __init__(self, kind: str, lines: range, token: Token | None = None) -> None:
        self.kind, self.lines = kind, lines
        self.is_top = token is not None and not token.level
        self.level = int(token.tag[1]) if token and kind == "heading" else 0
        self.marks = token.markup if token else ""


def blocks_of(lines: Sequence[str], start: int) -> list[Block]:
    """The blocks from line `start` on, each before those inside it."""
    is_plain = _plain_items(lines)
    if all(is_plain[start:-1]):  # as a session's file is; loading the parser would take longest
        return [Block("items", range(start, len(lines)))]
    # An item between two others like it can be nothing but an item, and most lines of a long
    # note are such. The parser is spared them.
    shown = [
        index
        for index in range(start, len(lines))
        if not (index > start and is_plain[index] and is_plain[index - 1] and is_plain[index + 1])
    ]
    last_end = next((i for i in reversed(shown) if "-->" in lines[i]), -1)
    numbers, text = [], []
    for index in shown:
        if index > start and _ends_list(lines[index - 1], lines[index]):
            numbers.append(index - 1)
            text.append("\n")
        numbers.append(index)
        text.append(f"{_for_parser(lines[index], index <= last_end)}\n")
    numbers.append(len(lines))
    parser = _parser()
    tokens: list[Token] = []
    parser.block.parse("".join(text), parser, {}, tokens)
    blocks = []
    for token in tokens:
        if token.map and (kind := _KINDS.get(token.type)):
            first, end = token.map[0], min(token.map[1], len(text))
            is_run = kind == "item" and numbers[first + 1] > numbers[first] + 1
            stop = numbers[first + 1] if is_run else numbers[max(end - 1, first)] + 1
            blocks.append(Block("items" if is_run else kind, range(numbers[first], stop), token))
    return blocks


def is_label(line: str) -> bool:
    """Whether a line of text announces what follows, as `Steps:` and `**Order 17**` do."""
    text = line.strip()
    return text.rstrip("*_").endswith((":", "：")) or text[:2] == text[-2:] == "**"


def is_field(line: str) -> bool:
    """Such as `- Status: paid`, which says nothing without the lines around it."""
    import re  # every turn loads this module, and few ask

    return len(line) < 120 and bool(re.fullmatch(_FIELD, line))


def _ends_list(above: str, line: str) -> bool:
    """Markdown takes a label or a table straight after an item for more of that item."""
    is_in_list = above[:2] in ("- ", "* ", "+ ", "  ") or above[:1].isdigit()
    if not is_in_list or line[:1].isspace() or line[:2] in ("- ", "* ", "+ ") or line[:1].isdigit():
        return False
    return is_label(line) or (line.startswith("|") and "|" not in above)


def _plain_items(lines: Sequence[str]) -> list[bool]:
    """For each line, and for one past the end, whether it is a bullet with plain text."""
    # Inside a comment of several lines, an item might hold that comment's end.
    has_long_comment = any("<!--" in line and "-->" not in line for line in lines)
    return [
        line[:2] == "- "
        and (line[2:3].isalpha() or _starts_text(line))
        and not (has_long_comment and "-->" in line)
        for line in (*lines, "")
    ]


def _starts_text(item: str) -> bool:
    """As in `- **Name:**`, `- [ ] Ring` and `- 09:00`; not `- 1. a`, which starts a list."""
    word = item[2:].partition(" ")[0]
    return word[:1] == "[" or (word.removeprefix("**")[:1].isalnum() and word[-1] not in ".)")


def _for_parser(line: str, may_open_comment: bool) -> str:
    """An HTML tag, or a comment that never ends, would swallow the headings below it."""
    if line == "§":
        return "***"
    if "<" in line and not (may_open_comment and "<!--" in line):
        line = line.replace("<", "(")
    return line.replace("\n", " ")


def _parser() -> MarkdownIt:
    if not _parsers:
        from markdown_it import MarkdownIt

        # Indented text in a note is a note, and `[name]: value` is one too.
        parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
        _parsers.append(parser.disable(["code", "reference"]))
    return _parsers[0]
