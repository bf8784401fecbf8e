import random

import pytest

from gitmem.text.outline import Outline, is_prose

NOTE = """\
---
name: clients
---
# Clients

## Acme
- Contacts
  - Ada
    likes tea
#todo ring them

**Order 17**
- Status: paid

```sh
# not a heading
```

| Item | Cost |
|---|---|
| tea | 4 |

## Dreams
<!-- openclaw:dreaming:light:start -->
## Candidates
- ferry tickets
<!-- openclaw:dreaming:light:end -->
""".splitlines()


def at(text):
    return next(index for index, line in enumerate(NOTE) if text in line)


def test_a_lines_place_is_its_headings_and_parents():
    outline = Outline(NOTE)
    assert outline.place(at("likes tea")) == ("# Clients", "## Acme", "- Contacts", "- Ada")
    assert outline.place(at("#todo")) == ("# Clients", "## Acme")
    assert outline.place(at("Status")) == ("# Clients", "## Acme", "**Order 17**")
    assert outline.titles(at("| tea")) == ["Clients", "Acme"]
    assert outline.block(at("Contacts")) == range(at("Contacts"), at("#todo"))
    assert outline.section(at("Ada")) == range(at("## Acme"), at("| tea") + 1)


def test_units_and_content():
    outline = Outline(NOTE)
    kinds = [outline.unit_kind(at(x)) for x in ("name:", "not a h", "| tea", "ferry", "Ada")]
    assert kinds == ["front matter", "fence", "table", "generated", None]
    assert outline.unit(at("| tea")) == range(at("| Item"), at("| tea") + 1)
    content = [line.strip() for index, line in enumerate(NOTE) if outline.is_content(index)]
    assert content == [
        *("- Contacts", "- Ada", "likes tea", "#todo ring them", "**Order 17**"),
        *("- Status: paid", "# not a heading", "| Item | Cost |", "| tea | 4 |"),
    ]


def test_a_label_straight_after_a_list_leads_the_next_one():
    outline = Outline(["**Order 17**", "- paid", "**Order 18**", "- open", "", "- Ring Bo"])
    assert outline.owners() == [None, 0, None, 2, None, None]


def test_entries_are_units():
    outline = Outline(["One", "# goes on", "§", "Two"])
    assert outline.entries == [range(2), range(3, 4)]
    assert (outline.unit(1), outline.level(1), outline.is_content(2)) == (range(2), 0, False)
    assert outline.with_added(["Three"])[-3:] == ["Two", "§", "Three"]
    assert Outline(["One"], entries=True).with_added(["Two"]) == ["One", "§", "Two"]
    assert Outline([], entries=True).with_added(["One"]) == ["One"]


@pytest.mark.parametrize(
    ("note", "heading", "expected"),
    [
        ("# A|- a||## B|- b", "a", "# A|- a|- new||## B|- b"),
        ("# A|- a||---||# B", "A", "# A|- a|- new||---||# B"),
        ("# A||# B", "A", "# A||- new||# B"),
        ("# A|Some text", None, "# A|Some text||- new"),
        ("- a", "Rules", "- a||## Rules||- new"),
        ("- a||```|never closed", None, "- a|- new||```|never closed"),
        ("", None, "- new"),
    ],
)
def test_adding_lines(note, heading, expected):
    lines = note.split("|") if note else []
    assert "|".join(Outline(lines).with_added(["- new"], heading)) == expected


def test_what_is_prose():
    assert is_prose("MEMORY.md", ["12"])
    assert is_prose("memory/shopping.txt", ["Buy milk"])
    assert is_prose("memory/NOTES", ["买牛奶"])
    assert not is_prose("memory/last-run.txt", ["2026-03-02T10:00:00Z"])
    assert not is_prose("memory/state", ['{"inbox": 1, "mail": 2}'])
    assert not any(is_prose(f"memory/{name}") for name in (".cursor", "a.json", "a.py", "a.log"))


@pytest.mark.parametrize("seed", range(40))
def test_sparing_the_parser_plain_items_changes_nothing(seed, monkeypatch):
    rng = random.Random(seed)
    others = [
        "",
        "Text",
        "## H",
        "  - in",
        "  on",
        "```",
        "<!--",
        "- x -->",
        "---",
        "|-|-|",
        "- 1. a",
    ]
    lines = rng.choices(["- a | b", "- **B:** c", *others], [9, 9] + [1] * len(others), k=30)

    def read():
        o = Outline(lines)
        return [
            (o.owner(i), o.unit(i), o.is_item(i), o.level(i), o.paragraph(i)) for i in range(30)
        ]

    quick = read()
    monkeypatch.setattr("gitmem.text.outline_blocks._plain_items", lambda x: [False] * (len(x) + 1))
    assert quick == read()
