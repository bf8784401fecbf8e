import random

import pytest

from gitmem.text.lines.align import Alignment
from gitmem.text.lines.missing import Missing
from gitmem.text.lines.placing import put_back
from gitmem.text.outline import Outline


def placed(old, new):
    """Old lines that start with < are brought, and new ones that start with > are dropped."""
    old, new = (text.split("/") if text else [] for text in (old, new))
    sides = Alignment([x.removeprefix("<") for x in old], [x.removeprefix(">") for x in new])
    bring = [index for index, line in enumerate(old) if line.startswith("<")]
    return put_back(sides, bring, [index for index, line in enumerate(new) if line[:1] == ">"])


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
        ("```/<one()/two()/```", "```/three()/```", "```/one()/two()/```/```/three()/```"),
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
    result = placed(old, new)
    assert ("/".join(result.lines), result.unplaced, result.kept) == (expected, [], [])


@pytest.mark.parametrize(
    ("new", "expected", "kept"),
    [
        ("- Ada/>- Bob/>  - tea/  - allergy", "- Ada/- Bob/  - allergy", [1]),
        ("- Ada//>|a|b|/>|-|-|/>|1|2|/|3|4|", "- Ada//|a|b|/|-|-|/|3|4|", [2, 3]),
        ("- Ada/>```/>one/two/>```", "- Ada/```/two/```", [1, 4]),
    ],
)
def test_what_a_later_line_needs_is_kept_and_named(new, expected, kept):
    result = placed("- Ada", new)
    assert ("/".join(result.lines), result.kept) == (expected, kept)


def test_a_line_with_no_safe_place_is_named():
    result = placed("<```/<never closed", "~~~/nor is this")
    assert (result.lines, result.unplaced) == (["~~~", "nor is this"], [0, 1])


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


@pytest.mark.parametrize("seed", range(60))
def test_two_notes_woven_together_keep_every_place(seed):
    rng = random.Random(seed)
    old, new = random_note(rng), random_note(rng)
    before, after = Outline(old), Outline(new)
    bring = [i for i, line in enumerate(old) if before.is_content(i) and line not in new]
    result = put_back(Alignment(old, new), bring)
    woven = Outline(result.lines)
    assert result.unplaced == []
    own = [(after, i, result.shifted[i]) for i in range(len(new)) if new[i]]
    for outline, index, now in own + [(before, i, result.positions[i]) for i in bring]:
        assert result.lines[now] == outline.lines[index]
        assert woven.place(now) == outline.place(index)
        assert woven.unit_kind(now) == outline.unit_kind(index)


def restored(old, new):
    missing = Missing(Alignment(old, new))
    return missing.restored(missing.with_headings(missing.content))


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
    assert ([*filter(None, result.lines)], result.unplaced) == ([*filter(None, expected)], [])
    assert places(result.lines) == places(expected)


def places(lines):
    outline = Outline(lines)
    return [(lines[i], outline.place(i), outline.unit_kind(i)) for i in outline.content]


@pytest.mark.parametrize("seed", range(150))
def test_a_cut_note_gets_each_line_back_once_and_in_its_place(seed):
    rng = random.Random(seed)
    old = random_note(rng) + random_note(rng)
    start = rng.choice([index for index, line in enumerate(old) if line])
    appended = ["", "# Later", "", *random_note(rng)] if seed % 3 else []
    new = old[:start] + old[start + rng.randint(1, 9) :] + appended
    result = restored(old, new)
    assert result.unplaced == []
    unique = {line for line in old if old.count(line) == 1 and line not in appended}
    before, after = ([p for p in places(side) if p[0] in unique] for side in (old, result.lines))
    assert sorted(after) == sorted(before)
    assert set(new) - {""} <= set(result.lines)


def test_two_lost_fences_do_not_share_the_marks_of_a_new_one():
    texts = (
        "## A//```sh/# ant/ape/```//## B//```sh/# bee/bug/```/",
        "## C/- cat//```sh/# cow/cod/```/",
    )
    old, new = (text.split("/") for text in texts)
    missing = Missing(Alignment(old, new))
    lines = missing.restored(missing.with_headings(missing.content)).lines
    expected = [line for line in (*old, *new) if line]
    assert [line for line in lines if line] == expected


def test_no_line_returns_if_a_stray_mark_would_turn_the_rest_into_code():
    new = ["```", "- ant", "```", "bee"]
    result = restored(["```", "- ant", "```sh"], new)
    assert (result.lines, result.unplaced) == (new, [2])
