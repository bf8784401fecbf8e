"""Workspaces as format 1 stored them. Never make these fixtures again: they stand for users' data.

`format-1` has every kind of commit. `format-1-rulings` was written by 59c9089, and has partial
rulings, corrections and held writes. Its JSON file is what that version listed as waiting: the
`items` of the list, and the `smallest` ones that are folded into them.
"""

import json
import subprocess

import pytest
from support import GROUP, REPOSITORY

from gitmem.text.formats.message import KINDS

LISTED = json.loads((REPOSITORY / "fixtures/format-1-rulings.json").read_text(encoding="utf-8"))


def unpacked(name, folder):
    archive = REPOSITORY / f"fixtures/{name}.tar.gz"
    subprocess.run(["tar", "-xpzf", archive, "--no-same-owner"], cwd=folder.root.parent, check=True)
    return folder


@pytest.fixture
def old(folder):
    return unpacked("format-1", folder)


@pytest.fixture
def ruled(folder):
    return unpacked("format-1-rulings", folder)


def test_it_opens_whole(old):
    assert {change.kind for change in old.owner.log(limit=0).changes} >= set(KINDS[:15])
    assert old.owner.check().findings == []
    status = old.memory.status()
    assert [alarm.lost for alarm in status.alarms] == [["- Roses by the gate"]]
    assert [item.target for item in status.proposals[0].items] == ["memory/topics/lantern.md"]
    shown = old.memory.session_show()
    assert (shown.goal, shown.entries[-1].reason) == ("Launch the shop", "no rounding.")
    assert "- [ ] Back up (P0)" in old.memory.startup().text
    assert [e.text for e in old.session(GROUP).session_show().entries] == ["Tulips in October."]
    kinds = [line.kind for line in old.memory.blame("MEMORY.md").lines]
    assert kinds == ["import", "distill", "edit", "distill"]
    assert [link.kind for link in old.memory.why("MEMORY.md:2").chain] == ["distill", "wal"]
    assert old.memory.search("moon", history=True).hits


def test_work_goes_on_in_it(old):
    assert old.memory.wal("Prices are in cents", idempotency_key="turn 9").repeated
    old.memory.distill_approve(old.memory.distill_list().proposals[0].id, by="Ada")
    old.memory.restore()
    old.memory.rollback(old.memory.why("MEMORY.md:2").chain[0].id)
    assert old.lines("MEMORY.md") == [
        "- Lantern is a web shop",
        "- Typed by hand",
        "- Never deploy on Fridays.",
    ]
    assert old.lines("memory/topics/garden.md") == ["- Roses by the gate"]
    assert old.memory.verify().alarms == 0


def in_short(item):
    files = [{"path": f.path, "added": f.added, "removed": f.removed} for f in item.files]
    return {"id": item.id, "kind": item.kind, "urgent": item.urgent, "files": files}


def listed(ws):
    """Without notices, which can depend on the date."""
    return [item for item in ws.owner.inbox(limit=0).items if item.kind != "notice"]


def smallest(ws, items):
    for item in items:
        parts = ws.owner.inbox_show(item.id).item.parts
        yield from smallest(ws, parts) if parts else [in_short(item)]


def lines_of(items):
    """What waits, however it is grouped."""
    return sorted(
        (file["path"], side, line, item["urgent"])
        for item in items
        for file in item["files"]
        for side in ("added", "removed")
        for line in file[side]
    )


def by_id(items):
    return {item["id"]: item for item in items}


def id_of(words):
    """The ID that 59c9089 gave the item with these words."""
    (found,) = [item["id"] for item in LISTED["smallest"] if words in str(item["files"])]
    return found


def test_the_same_lines_wait_after_partial_rulings(ruled):
    assert lines_of(map(in_short, listed(ruled))) == lines_of(LISTED["items"])
    assert ruled.owner.verify().alarms == 1
    assert ruled.owner.check().findings == []


def test_they_wait_as_the_same_items(ruled):
    items = listed(ruled)
    assert by_id(smallest(ruled, items)) == by_id(LISTED["smallest"])
    assert by_id(map(in_short, items)) == by_id(LISTED["items"])


def test_a_held_write_lands_in_the_file_as_it_is_now(ruled):
    assert not ruled.owner.inbox_keep(id_of("rehearsals"), by="Ada", direct=True).has_findings()
    assert ruled.lines("AGENTS.md") == [
        "# Agents",
        "",
        "## Mornings",
        "- Read the calendar first.",
        "- Greet Ada in Finnish.",
        "- Check the weather.",
        "",
        "## Evenings",
        "- Write the daily note.",
        "- Remind Ada of rehearsals.",
    ]
    others = [item for item in LISTED["smallest"] if item["id"] != id_of("rehearsals")]
    assert lines_of(map(in_short, listed(ruled))) == lines_of(others)


@pytest.mark.parametrize(
    ("words", "path", "now", "undone"),
    [
        ("invoice sent", "SOUL.md", "- Pay any invoice sent before Monday.\n", ""),
        ("offsite", "memory/topics/travel.md", "12 March", "19 March"),
        (
            "Vrijdagmarkt",
            "memory/topics/travel.md",
            "- The hotel is on Vrijdagmarkt, room 13.\n",
            "",
        ),
        ("mended", "memory/topics/orders.md", "Status: mended", "Status: open"),
        ("Oats", "memory/topics/seeds.md", "| Spelt", "| Oats | 31 | 12 |\n| Spelt"),
        ("summer", "memory/topics/seeds.md", "season: summer", "season: spring"),
        ("cartridge", "memory/topics/printer.md", " in each cartridge", ""),
        ("payroll", "memory/topics/bakery.md", " and the payroll", ""),
        ("liner", "memory/topics/garden.md", "- The liner has a leak.\n", ""),
        ("winter", "memory/topics/shed.md", "last winter", "last autumn"),
    ],
)
def test_an_undo_leaves_what_was_kept_of_the_same_change(ruled, words, path, now, undone):
    before = ruled.read(path)
    assert now in before
    ruled.owner.inbox_undo(id_of(words), by="Ada", direct=True)
    assert ruled.read(path) == before.replace(now, undone)


def test_undoing_every_change_gives_what_was_ruled(ruled):
    changes = [item.id for item in listed(ruled) if item.kind not in ("held", "proposal")]
    ruled.owner.inbox_undo(changes, by="Ada", direct=True)
    memory = ruled.lines("MEMORY.md")
    # One took the other's place, so either may come first.
    assert set(memory[4:6]) == {"- Copy Bo on every invoice.", "- Never delete photos."}
    assert memory[2:4] + memory[6:] == [
        "## Rules",
        "- Ask before any purchase.",
        "- Show me each letter before it is sent.",
        "- Lock the shed at night.",
        "",
        "## House",
        "- The boiler is serviced in May.",
        "- The spare key is with Ragna.",
        "- Bins go out on Tuesday.",
        "- The router stands in the hall.",
        "- The cellar floods after heavy rain.",
        "- The chimney sweep is called Osk.",
        "- Our postman leaves parcels next door.",
        "- Lunch is at noon.",
    ]
    assert ruled.lines("memory/topics/permissions.md")[2:] == [
        "## Allowed",
        "- Sign for deliveries.",
        "- Read the mail.",
        "- Water the fern.",
        "- Book the hall.",
        "- Answer the doorbell camera.",
        "",
        "## Forbidden",
        "- Buy things online.",
        "- Share my address.",
        "- Cancel subscriptions.",
        "- Talk to journalists.",
    ]
    assert ruled.lines("memory/topics/choir.md")[1:] == [  # ruled on from two machines
        "- Rehearsal is on Thursday evenings.",
        "- Ilse conducts the carols.",
        "- Tenors stand on the far left.",
        "- The piano is tuned before Easter.",
    ]
    assert "- Renew for two years." in ruled.lines("memory/2026-03-02.md")
    assert ruled.owner.verify().alarms == 0
