import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.note.apply import merge
from gitmem.note.forms import ENTRIES
from gitmem.note.note import Note

LINE = "- Lantern stores its data in PostgreSQL 15"
CASES = {
    "both append": ("a", "a|x", "a|y", "a|x|y"),
    "the same addition": ("a", "a|x", "a|x|y", "a|x|y"),
    "removed stays removed": ("a|b|c", "a|c", "a|b|c|d", "a|c|d"),
    "moved and removed": ("a|b|c", "b|c|a", "b|c", "b|c"),
    "moved by both": ("a|b|c|d", "b|c|d|a", "b|c|a|d", "b|c|a|d"),
    "moved and reworded": (f"{LINE}|b|c", f"b|c|{LINE}", f"{LINE}.1|b|c", f"b|c|{LINE}.1"),
    "inserted above a rewording": (LINE, f"{LINE}.1", f"z|{LINE}", f"z|{LINE}.1"),
    "a sub-item stays with its item": ("- a", "- a|- 0", "- a|\t- sub", "- a|\t- sub|- 0"),
    "new on both sides": ("", "# Day||- a|", "# Day||- b|", "# Day||- a|- b|"),
    "sections stay whole": ("t", "t|## A|done", "t|## B|done", "t|## A|done|## B|done"),
    "subsections stay with their section": (
        "t",
        "t|## A|### Risks|- a",
        "t|## B|### Risks|- b",
        "t|## A|### Risks|- a|## B|### Risks|- b",
    ),
    "subsections of one section join": (
        "t",
        "t|## A|### R|a",
        "t|## A|### R|b",
        "t|## A|### R|a|b",
    ),
    "a subsection stays above a new section": (
        "## T",
        "## T|## A|a",
        "## T|### S|s",
        "## T|### S|s|## A|a",
    ),
    "one item in two places": ("- a|- b", f"- a|{LINE}|- b", f"- a|- b|{LINE}", f"- a|{LINE}|- b"),
    "one item in two sections": (
        "## A|a|## B|b",
        f"## A|a|{LINE}|## B|b",
        f"## A|a|## B|b|{LINE}",
        f"## A|a|{LINE}|## B|b|{LINE}",
    ),
    "code stays whole": ("t", "t|```|a|}|```", "t|```|b|}|```", "t|```|a|}|```|```|b|}|```"),
    "front matter stays first": ("t", "---|a: 1|---|t", "# H|t", "---|a: 1|---|# H|t"),
    "two front matters": ("t", "---|a: 1|---|t", "---|b: 2|---|t", "---|a: 1|b: 2|---|t"),
    "entries in order of time": (
        "k",
        "k|- 01 — c — x|- 03 — c — z",
        "k|- 02 — c — y",
        "k|- 01 — c — x|- 02 — c — y|- 03 — c — z",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_merges(name):
    base, ours, theirs, expected = (text.split("|") if text else [] for text in CASES[name])
    assert merge(base, ours, theirs).lines == expected
    assert merge(base, theirs, ours).lines == expected


RECORDS = {
    "two orders share a line": (
        "# Day",
        "# Day¦¦**Order 1**¦- Status: paid¦- Size: M",
        "# Day¦¦**Order 2**¦- Status: paid¦- Size: L",
        "# Day¦¦**Order 1**¦- Status: paid¦- Size: M¦¦**Order 2**¦- Status: paid¦- Size: L",
    ),
    "two flat records share lines": (
        "# Day",
        "# Day¦- Type: order¦- Client: Ada¦- Payment status: settled today",
        "# Day¦- Type: order¦- Client: Bob¦- Payment status: settled today",
        "# Day¦- Type: order¦- Client: Ada¦- Payment status: settled today"
        "¦- Type: order¦- Client: Bob¦- Payment status: settled today",
    ),
    "two captions share a sentence": (
        "# Day",
        f"# Day¦¦Ada said¦¦{LINE}",
        f"# Day¦¦Bob said¦¦{LINE}",
        f"# Day¦¦Ada said¦¦{LINE}¦¦Bob said¦¦{LINE}",
    ),
    "one record, made on both sides": (
        "- a",
        "- a¦- Bob¦  - tea¦- x",
        "- a¦- Bob¦  - tea¦- y",
        "- a¦- Bob¦  - tea¦- x¦- y",
    ),
    "an item does not fall under a new label": (
        "- a",
        "- a¦¦**Bob**¦- tea",
        "- a¦- z",
        "- a¦- z¦¦**Bob**¦- tea",
    ),
    "two tables": (
        "# T",
        "# T¦| A |¦|---|¦| 1 |",
        "# T¦| B |¦|---|¦| 1 |",
        "# T¦| A |¦|---|¦| 1 |¦¦| B |¦|---|¦| 1 |",
    ),
    "a row and a paragraph": (
        "| A |¦|---|¦| 1 |",
        "| A |¦|---|¦| 1 |¦| 2 |",
        "| A |¦|---|¦| 1 |¦¦Prices",
        "| A |¦|---|¦| 1 |¦| 2 |¦¦Prices",
    ),
    "a row of a table that went": (
        "| Tea |¦|---|¦| 1 |",
        "| Tea |¦|---|¦| 1 |¦| 2 |",
        "| Hosts |¦|---|¦| web |",
        "| Tea |¦|---|¦| 2 |¦¦| Hosts |¦|---|¦| web |",
    ),
    "a child of an item that went": (
        "- Ada¦- Bob¦  - tea",
        "- Ada",
        "- Ada¦- Bob¦  - tea¦  - allergic",
        "- Ada¦- Bob¦  - allergic",
    ),
    "a line of a section that went": ("# A¦a¦# B¦b", "# A¦a", "# A¦a¦# B¦b¦c", "# A¦a¦# B¦c"),
    "a line of a section that moved": (
        "# A¦- a¦# B¦- b¦# C¦- c",
        "# B¦- b¦# C¦- c¦# A¦- a",
        "# A¦- a¦- z¦# B¦- b¦# C¦- c",
        "# B¦- b¦# C¦- c¦# A¦- a¦- z",
    ),
    "a line of a section that was renamed": (
        f"# Tools¦{LINE}",
        f"# Backend¦{LINE}",
        f"# Tools¦{LINE}¦- z",
        f"# Backend¦{LINE}¦- z",
    ),
    "a status is its own order's": (
        "- Ada's boots¦  - Status: paid",
        "- Ada's boots¦  - Status: paid back",
        "- Bob's kettle¦  - Status: paid",
        "- Ada's boots¦  - Status: paid back¦- Bob's kettle¦  - Status: paid",
    ),
    "two edits in one fence": (
        "```¦a¦b¦c¦```",
        "```¦z¦a¦b¦c¦```",
        "```¦a¦b¦```",
        "```¦z¦a¦b¦```",
    ),
    "a clash in a fence": (
        "```¦cd /srv¦make¦```",
        "```¦cd /srv¦ninja¦```",
        "```¦cd /srv¦scons¦```",
        "```¦cd /srv¦ninja¦```¦```¦cd /srv¦scons¦```",
    ),
    "entries": ("a", "a¦§¦x¦same", "a¦§¦y¦same", "a¦§¦x¦same¦§¦y¦same"),
    "the same entry": ("a", "a¦§¦x¦§¦z", "a¦§¦y¦§¦z", "a¦§¦x¦§¦y¦§¦z"),
    "the first entry goes": ("a¦§¦b", "b", "a¦§¦b¦§¦c", "b¦§¦c"),
    "a list in front matter": (
        "---¦tags:¦  - a¦---¦t",
        "---¦tags:¦  - a¦  - b¦---¦t",
        "---¦tags:¦  - a¦  - c¦---¦t",
        "---¦tags:¦  - a¦  - b¦  - c¦---¦t",
    ),
    "two values of one key": (
        "---¦day: 1¦---¦t",
        "---¦day: 2¦---¦t",
        "---¦day: 3¦---¦t",
        "---¦day: 3¦# day: 2¦---¦t",
    ),
    "a value changes while the records change places": (
        "## Acme¦- Status: open¦## Globex¦- Status: open",
        "## Globex¦- Status: open¦## Acme¦- Status: open",
        "## Acme¦- Status: paid¦## Globex¦- Status: open",
        "## Globex¦- Status: open¦## Acme¦- Status: paid",
    ),
    "one record takes the value that another had": (
        "- Acme¦  - Status: paid¦  - Ann¦- Globex¦  - Status: open¦  - Bob",
        "- Globex¦  - Status: paid¦  - Bob¦- Acme¦  - Status: paid¦  - Ann",
        "- Acme¦  - Status: late¦  - Ann¦- Globex¦  - Status: open¦  - Bob",
        "- Globex¦  - Status: paid¦  - Bob¦- Acme¦  - Status: late¦  - Ann",
    ),
    "the same, with a new title and repeated subheadings": (
        "# Clients¦## Acme¦### Bills¦- Status: open¦## Globex¦### Bills¦- Status: open",
        "# Buyers¦## Globex¦### Bills¦- Status: open¦## Acme¦### Bills¦- Status: open",
        "# Clients¦## Acme¦### Bills¦- Status: paid¦## Globex¦### Bills¦- Status: open",
        "# Buyers¦## Globex¦### Bills¦- Status: open¦## Acme¦### Bills¦- Status: paid",
    ),
    "the same, with renamed sections and a tick": (
        "## Rome¦- [ ] book a hotel¦## Oslo¦- [ ] book a hotel",
        "## Oslo trip¦- [ ] book a hotel¦## Rome trip¦- [ ] book a hotel",
        "## Rome¦- [x] book a hotel¦- see the Forum¦## Oslo¦- [ ] book a hotel",
        "## Oslo trip¦- [ ] book a hotel¦## Rome trip¦- [x] book a hotel¦- see the Forum",
    ),
    "the same, in a list that is numbered anew": (
        "1. Acme¦   - Status: open¦2. Globex¦   - Status: open¦3. Initech¦   - Status: open",
        "1. Globex¦   - Status: open¦2. Initech¦   - Status: open",
        "1. Acme¦   - Status: open¦2. Globex¦   - Status: paid¦3. Initech¦   - Status: open",
        "1. Globex¦   - Status: paid¦2. Initech¦   - Status: open",
    ),
    "a row is not put under other columns": (
        "| Who | Owes |¦|-|-|¦| Acme | 100 |",
        "| Who | Limit | Owes |¦|-|-|-|¦| Acme | 500 | 100 |",
        "| Who | Owes |¦|-|-|¦| Acme | 100 |¦| Globex | 900 |",
        "| Who | Owes |¦|-|-|¦| Globex | 900 |¦¦"
        "| Who | Limit | Owes |¦|-|-|-|¦| Acme | 500 | 100 |",
    ),
    "nor under swapped ones": (
        "| Who | Owes | Paid |¦|-|-|-|¦| Acme | 1 | 2 |",
        "| Who | Paid | Owes |¦|-|-|-|¦| Acme | 2 | 1 |",
        "| Who | Owes | Paid |¦|-|-|-|¦| Acme | 1 | 2 |¦| Bo | 9 | 0 |",
        "| Who | Owes | Paid |¦|-|-|-|¦| Bo | 9 | 0 |¦¦"
        "| Who | Paid | Owes |¦|-|-|-|¦| Acme | 2 | 1 |",
    ),
    "a column may get another name": (
        "| Client name | Town | Owes |¦|-|-|-|¦| Acme | Ely | 100 |",
        "| Client name | Town | Debt |¦|-|-|-|¦| Acme | Ely | 100 |",
        "| Client name | Town | Owes |¦|-|-|-|¦| Acme | Ely | 100 |¦| Bo | Rye | 9 |",
        "| Client name | Town | Debt |¦|-|-|-|¦| Acme | Ely | 100 |¦| Bo | Rye | 9 |",
    ),
    "a section that both sides restored, in different places": (
        "## Globex¦- ships",
        "## Acme¦- pays¦```¦make¦```¦## Globex¦- ships",
        "## Globex¦- ships¦## Acme¦- pays¦```¦make¦```¦- rang",
        "## Acme¦- pays¦```¦make¦```¦- rang¦## Globex¦- ships",
    ),
    "a code block that both sides restored, in different places": (
        "- ships",
        "```¦make clean¦make deploy TARGET=staging¦```¦- ships",
        "- ships¦```¦make clean¦make deploy TARGET=staging¦```",
        "- ships¦```¦make clean¦make deploy TARGET=staging¦```",
    ),
    "a tag is no heading": ("# A", "# A¦#todo x¦# B", "# A¦#todo y", "# A¦#todo x¦#todo y¦# B"),
}


@pytest.mark.parametrize("name", RECORDS)
def test_records_stay_whole(name):
    base, ours, theirs, expected = (text.split("¦") for text in RECORDS[name])
    assert merge(base, ours, theirs).lines == expected
    assert merge(base, theirs, ours).lines == expected


def test_the_first_entries_of_two_machines_are_not_joined():
    assert merge([], ["Tea"], ["Oak"], ENTRIES).lines == ["Oak", "§", "Tea"]


def test_two_rewordings_are_both_kept_and_only_one_keeps_the_id():
    mark = " <!-- id:20260101-aaaaaaaa -->"
    merged = merge([LINE + mark], [f"{LINE}.1{mark}"], [f"{LINE}.2{mark}"])
    assert merged.lines == [f"{LINE}.1{mark}", f"{LINE}.2"]
    assert merged.both_kept == [tuple(merged.lines)]


def owners_in(lines, held):
    outline = Note(lines)
    return {lines[i] for j, x in enumerate(lines) if x in held for i in outline.ancestors(j)}


def test_random_edits_keep_every_addition_once_and_every_removal():
    chance = random.Random(9)

    def fresh():
        return chance.choice(["- ", "", "## ", "  "]) + chance.randbytes(8).hex()

    def edited(lines):
        lines = [line for line in lines if chance.random() > 0.2]
        for _ in range(chance.randrange(4)):
            line = lines.pop() if lines and chance.random() < 0.3 else fresh()
            lines.insert(chance.randint(0, len(lines)), line)
        return lines

    for _ in range(2000):
        base = [fresh() for _ in range(chance.randrange(8))]
        ours, theirs = edited(base), edited(base)
        expected = ({*ours} & {*theirs}) | ({*ours, *theirs} - {*base})
        merged = Counter(filter(None, merge(base, ours, theirs).lines))
        assert set(merged.values()) <= {1} and expected <= set(merged), (base, ours, theirs)
        # A removed line stays only as the heading or parent of one that stays, or as its rest.
        owners = {x for side in (base, ours, theirs) for x in owners_in(side, merged)}
        wrapped = {x for x in base if x.startswith("  ") and owners & owners_in(base, {x})}
        assert set(merged) - expected <= owners | wrapped, (base, ours, theirs)


SOME = st.lists(st.sampled_from(["", "---", "```", "# h", "- a", "  b", LINE, f"{LINE}.1", "c"]))


@settings(max_examples=150)
@given(SOME, SOME, SOME)
def test_any_merge_is_the_same_from_both_sides_and_loses_no_new_line(base, ours, theirs):
    merged = merge(base, ours, theirs).lines
    assert merged == merge(base, theirs, ours).lines
    assert {*ours, *theirs} - {*base, ""} <= set(merged) <= {*base, *ours, *theirs, ""}
