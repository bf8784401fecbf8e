"""Random notes, and their structure as markdown-it reads it."""

from markdown_it import MarkdownIt

ODD_LINES = [
    *("", " ", "Text", "Label:", "## H", "# T", "===", "---", "§", "- a", "- b: c", "  - in"),
    *("  on", "\t- tab", "1. one", "```", "```sh", "~~~", "<!--", "- x -->", "|a|b|", "|-|-|"),
    *("<!-- a:b:start -->", "<!-- a:b:end -->", "- The boiler is serviced in May"),
    "- The boiler is serviced in June",
]


def random_note(rng):
    def fact():
        return " ".join(f"{rng.getrandbits(24):06x}" for _ in range(3))

    blocks = [
        lambda: [f"{'#' * rng.randint(1, 3)} {rng.choice([fact(), 'Notes', 'Tasks'])}"],
        lambda: [f"- {fact()}", f"  - {fact()}", f"    - {fact()}", f"- {fact()}"],
        lambda: [f"**{fact()}**", f"- {fact()}"],
        lambda: [fact(), fact()],
        lambda: ["```", f"# {fact()}", "", fact(), "```"],
        lambda: [f"| {rng.choice(['a', fact()])} | b |", "|---|---|", f"| {fact()} | 1 |"],
    ]
    return [line for _ in range(rng.randint(1, 7)) for line in (*rng.choice(blocks)(), "")]


def places(lines):
    """Each line that says something, with the lines that it stands under and its unit's kind."""
    tokens = MarkdownIt("commonmark").enable("table").parse("\n".join(lines))
    found, headings, items, label = [], [], [], []
    for token in tokens:
        start, end = token.map or (0, 0)
        above = [lines[index].strip() for index in (*headings, *label, *items)]
        if token.type == "heading_open":
            level = token.markup
            headings = [i for i in headings if len(lines[i].partition(" ")[0]) < len(level)]
            headings, label = [*headings, start], []
        elif token.type == "list_item_open":
            found.append((lines[start], tuple(above), None))
            items.append(start)
        elif token.type == "list_item_close":
            items.pop()
            is_apart = not items and not lines[lines.index(found[-1][0]) + 1].strip()
            label = [] if is_apart else label
        elif token.type == "paragraph_open" and not items:
            above = above[: len(headings)]
            found += [(line, tuple(above), None) for line in lines[start:end]]
            label = [end - 1] if lines[end - 1].endswith("**") else []
        elif token.type in ("fence", "table_open"):
            kind, label, above = token.type.removesuffix("_open"), [], above[: len(headings)]
            found += [(lines[start], tuple(above), kind)] if kind == "table" else []
            inside = lines[start + 2 : end] if kind == "table" else lines[start + 1 : end - 1]
            found += [(line, (*above, lines[start]), kind) for line in inside if line.strip()]
    return found
