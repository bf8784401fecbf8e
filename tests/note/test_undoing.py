"""Bringing lines back and taking them out. A slash parts the lines of a note."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from note.samples import ODD_LINES, places, random_note

from gitmem.note.apply import KEEP_LATER, apply, carry
from gitmem.note.change import removal
from gitmem.note.diff import diff
from gitmem.note.forms import MARKDOWN
from gitmem.note.note import Note


def undone(old, new):
    """Old lines that start with < are brought, and new ones that start with > are dropped."""
    old, new = (text.split("/") if text else [] for text in (old, new))
    sides = diff(Note([x.removeprefix("<") for x in old]), Note([x.removeprefix(">") for x in new]))
    keys = [index for index, line in enumerate(old) if line.startswith("<")]
    keys += [key for key, line in zip(sides.change.after.keys, new, strict=True) if line[:1] == ">"]
    return apply(sides.change.inverse().only(keys), sides.after, KEEP_LATER)


def restored(old, new):
    sides = diff(Note(old), Note(new))
    return apply(sides.change.inverse().only(sides.gone), sides.after, KEEP_LATER)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("## A/- ant/<- ape/## B/- bee", "## B/- bee/## A/- ant", "## B/- bee/## A/- ant/- ape"),
        ("## A/<- ant", "## B/- bee", "## A/- ant/## B/- bee"),
        ("## A/<- ant", "- bee", "- bee/## A/- ant"),
        ("<- ant/## B/- bee", "## B/- bee/- bug", "- ant/## B/- bee/- bug"),
        ("- Ada/<- Bob", "- Ada/  - tea", "- Ada/  - tea/- Bob"),
        ("- Ada/<  - tea/  - jam", "- Bob/  - rum", "- Ada/  - tea/- Bob/  - rum"),
        (
            "## A/- ant/<## B/- bee",
            "## A/- ant/- bee/- ape",
            "## A/- ant/- ape/## B/- bee",
        ),
        ("<## Old/- ant", ">## New/- ant/- ape", "## Old/- ant/- ape"),
        ("## A/- ant/- bee", "## A/- ant/>## B/- bee/## C", "## A/- ant/- bee/## C"),
        ("```/<one()/<two()/```", "```/three()/```", "```/one()/two()/```/```/three()/```"),
        ("```/a/<b/c/```", "```/a/c/d/```", "```/a/b/c/d/```"),
        ("- a/<- b", "- a/```/open", "- a/- b/```/open"),
        ("|a|b|/|-|-|/<|1|2|", "|a|b|/|-|-|/|3|4|", "|a|b|/|-|-|/|1|2|/|3|4|"),
        ("|a|b|/|-|-|/<|1|2|", "|c|d|/|-|-|/|3|4|", "|a|b|/|-|-|/|1|2|//|c|d|/|-|-|/|3|4|"),
        ("<Tea/§/<Jam/<and rum", "Kites", "Tea/§/Jam/and rum/§/Kites"),
        ("Tea/§/Rum", "Tea/§/>Jam/§/Rum/§/Gin", "Tea/§/Rum/§/Gin"),
        ("Tea", ">Jam/§/Tea/§/Gin", "Tea/§/Gin"),
        (
            "**Order 17**/<- Status: paid/<- Size: M",
            "**Order 18**/- Status: paid/- Size: L",
            "**Order 17**/- Status: paid/- Size: M//**Order 18**/- Status: paid/- Size: L",
        ),
        ("<Things:", "- bee", "- bee//Things:"),
    ],
)
def test_a_line_returns_to_its_own_place(old, new, expected):
    result = undone(old, new)
    assert ("/".join(result.lines), result.misread) == (expected, [])


@pytest.mark.parametrize(
    ("new", "expected", "kept"),
    [
        ("- Ada/>- Bob/>  - tea/  - allergy", "- Ada/- Bob/  - allergy", [1]),
        ("- Ada//>|a|b|/>|-|-|/>|1|2|/|3|4|", "- Ada//|a|b|/|-|-|/|3|4|", [2]),
        ("- Ada/>```/>one/two/>```", "- Ada/```/two/```", [1]),
    ],
)
def test_what_a_later_line_needs_is_kept_and_named(new, expected, kept):
    result = undone("- Ada", new)
    needed = [index for index, key in enumerate(result.start.keys) if key in result.needed]
    assert ("/".join(result.lines), needed) == (expected, kept)


@pytest.mark.parametrize("seed", range(60))
def test_two_notes_woven_together_keep_every_place(seed):
    rng = random.Random(seed)
    old, new = random_note(rng), random_note(rng)
    result = restored(old, new)
    assert result.misread == []
    assert set(places([*result.lines, ""])) == {*places(old), *places(new)}


def structure(lines):
    """For notes that CommonMark would read otherwise than they are meant."""
    note = Note(lines)
    return [(lines[i], note.place(i), note.unit_kind(i)) for i in note.content]


CUTS = {
    "a fence's end, with another fence appended": (
        "```/mount/",
        "fsck/```/",
        "",
        "/Then:/```/ls/```",
    ),
    "one of two fences": ("- disk//", "```/mount/```//", "```/ls/```", ""),
    "from one fence into the next": ("```/mount/", "fsck/```//Then://```/ls/", "pwd/```", ""),
    "a fence above one with the same language": (
        "## Disk//",
        "```sh/mount/```///",
        "```sh/ls/```",
        "",
    ),
    "all that a fence held": ("- disk//```/", "mount/fsck/", "```//- tape", ""),
    "the first of two tables with one head": (
        "Oslo//",
        "|Who|Owes|/|-|-|/|Ada|12|//",
        "Rome//|Who|Owes|/|-|-|/|Bob|70|",
        "",
    ),
    "a table's rows and the gap below": (
        "|Who|Owes|/|-|-|/",
        "|Ada|12|//",
        "|Pet|Age|/|-|-|/|Rex|3|",
        "",
    ),
    "a table's rule, above a label": ("|Who|Owes|/", "|-|-|/|Ada|12|//", "**Pets**/- Rex", ""),
    "what parted a table from a label": (
        "|Who|Owes|/|-|-|/|Ada|12|/",
        "/# Pets/",
        "**Rex**/- old",
        "",
    ),
    "a parent below a labelled list": ("**Ada**/- tea/", "/- Bob/", "  - rum/- Cy", ""),
    "what parted a label from a later list": ("**Ada**/", "- tea//**Bob**/- rum/", "/- kites", ""),
    "a section whose name is appended elsewhere": (
        "# Acme/- big/",
        "## Terms/- discount/",
        "# Globex/- small",
        "/## Terms/- prepaid",
    ),
}


@pytest.mark.parametrize("kind", CUTS)
def test_what_was_cut_returns_where_it_was(kind):
    above, cut, below, appended = CUTS[kind]
    result = restored((above + cut + below).split("/"), (above + below + appended).split("/"))
    expected = (above + cut + below + appended).split("/")
    assert ([*filter(None, result.lines)], result.misread) == ([*filter(None, expected)], [])
    assert structure(result.lines) == structure(expected)


@pytest.mark.parametrize("seed", range(150))
def test_a_cut_note_gets_each_line_back_once_and_in_its_place(seed):
    rng = random.Random(seed)
    old = random_note(rng) + random_note(rng)
    start = rng.choice([index for index, line in enumerate(old) if line])
    appended = ["", "# Later", "", *random_note(rng)] if seed % 3 else []
    new = old[:start] + old[start + rng.randint(1, 9) :] + appended
    result = restored(old, new)
    assert result.misread == []
    unique = {line for line in old if old.count(line) == 1 and line not in appended}
    before, after = ([p for p in structure(side) if p[0] in unique] for side in (old, result.lines))
    assert sorted(after) == sorted(before)
    assert set(new) - {""} <= set(result.lines)


def test_two_lost_fences_do_not_share_the_marks_of_a_new_one():
    texts = (
        "## A//```sh/# ant/ape/```//## B//```sh/# bee/bug/```/",
        "## C/- cat//```sh/# cow/cod/```/",
    )
    old, new = (text.split("/") for text in texts)
    lines = restored(old, new).lines
    expected = [line for line in (*old, *new) if line]
    assert [line for line in lines if line] == expected


odd_notes = st.lists(st.sampled_from(ODD_LINES), max_size=10)


@settings(max_examples=400)
@given(odd_notes, odd_notes)
def test_a_change_leads_to_its_note_and_its_inverse_back(old, new):
    sides = diff(Note(old), Note(new))
    assert apply(sides.change, sides.before, KEEP_LATER).lines == new
    assert apply(sides.change.inverse(), sides.after, KEEP_LATER).lines == old


@settings(max_examples=400)
@given(odd_notes, odd_notes)
def test_a_carried_change_keeps_what_was_typed_meanwhile(before, after):
    carried = carry(before, after, [*before, "typed last"], MARKDOWN)
    assert {*filter(str.strip, after), "typed last"} - {"§"} <= set(carried)


def test_a_list_keeps_its_distance_from_its_heading_when_its_first_item_goes():
    note = Note(["## Disk", "", "- mount", "- fsck"])
    assert apply(removal(note, [2]), note, KEEP_LATER).lines == ["## Disk", "", "- fsck"]
