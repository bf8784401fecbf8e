"""A workspace as format 1 stored it. Never make this fixture again: it stands for users' data."""

import subprocess

import pytest
from support import GROUP, REPOSITORY

from gitmem.text.formats.message import KINDS


@pytest.fixture
def old(folder):
    archive = REPOSITORY / "fixtures/format-1.tar.gz"
    subprocess.run(["tar", "-xpzf", archive, "--no-same-owner"], cwd=folder.root.parent, check=True)
    return folder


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
