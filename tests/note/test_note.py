import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from note.samples import ODD_LINES, places, random_note

from gitmem.note.change import unchanged
from gitmem.note.forms import ENTRIES, MARKDOWN, is_prose
from gitmem.note.note import Note
from gitmem.note.ordering import by_parents
from gitmem.note.reading import TOP
from gitmem.note.writing import Written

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
    note = Note(NOTE)
    assert note.place(at("likes tea")) == ("# Clients", "## Acme", "- Contacts", "- Ada")
    assert note.place(at("#todo")) == ("# Clients", "## Acme")
    assert note.place(at("Status")) == ("# Clients", "## Acme", "**Order 17**")
    assert note.titles(at("| tea")) == ["Clients", "Acme"]
    assert note.block(at("Contacts")) == range(at("Contacts"), at("#todo"))
    assert note.block(note.heading(at("Ada"))) == range(at("## Acme"), at("| tea") + 1)


def test_units_and_content():
    note = Note(NOTE)
    kinds = [note.unit_kind(at(x)) for x in ("name:", "not a h", "| tea", "ferry", "Ada")]
    assert kinds == ["front matter", "fence", "table", "generated", None]
    assert note.unit(at("| tea")) == range(at("| Item"), at("| tea") + 1)
    content = [line.strip() for index, line in enumerate(NOTE) if note.is_content(index)]
    assert content == [
        *("- Contacts", "- Ada", "likes tea", "#todo ring them", "**Order 17**"),
        *("- Status: paid", "# not a heading", "| Item | Cost |", "| tea | 4 |"),
    ]


def test_a_label_straight_after_a_list_leads_the_next_one():
    note = Note(["**Order 17**", "- paid", "**Order 18**", "- open", "", "- Ring Bo"])
    assert note.parents == [TOP, 0, TOP, 2, TOP, TOP]


def test_entries_are_units():
    note = Note(["One", "# goes on", "§", "Two"])
    assert note.entries == [range(2), range(3, 4)]
    assert (note.unit(1), note.level(1), note.is_content(2)) == (range(2), 0, False)
    assert note.with_added(["Three"])[-3:] == ["Two", "§", "Three"]
    assert Note(["One"], ENTRIES).with_added(["Two"]) == ["One", "§", "Two"]
    assert Note([], ENTRIES).with_added(["One"]) == ["One"]


@pytest.mark.parametrize(
    ("text", "heading", "expected"),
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
def test_adding_lines(text, heading, expected):
    lines = text.split("|") if text else []
    assert "|".join(Note(lines).with_added(["- new"], heading)) == expected


def test_what_is_prose():
    assert is_prose("MEMORY.md", ["12"])
    assert is_prose("memory/shopping.txt", ["Buy milk"])
    assert is_prose("memory/NOTES", ["买牛奶"])
    assert not is_prose("memory/last-run.txt", ["2026-03-02T10:00:00Z"])
    assert not is_prose("memory/state", ['{"inbox": 1, "mail": 2}'])
    assert not any(is_prose(f"memory/{name}") for name in (".cursor", "a.json", "a.py", "a.log"))


@pytest.mark.parametrize("seed", range(100))
def test_a_tidy_note_is_read_as_commonmark_reads_it(seed):
    lines = random_note(random.Random(seed))
    note = Note(lines)
    read = [(lines[i], note.place(i), note.unit_kind(i)) for i in note.content]
    assert read == places(lines)


@given(st.lists(st.sampled_from(ODD_LINES), max_size=14), st.sampled_from([MARKDOWN, ENTRIES]))
def test_any_note_is_written_again_to_the_byte(lines, form):
    note = Note(lines, form)
    tree = unchanged(note).tree
    written = Written(tree, by_parents(tree), [], note.form)
    assert (written.lines, written.misread()) == (lines, [])
