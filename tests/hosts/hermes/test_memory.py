"""Hermes's memory files: their entries, their caps and their lock."""

import fcntl
from pathlib import Path

import pytest
from hosts.hermes.state import HermesChat
from hosts.replay import notices
from support import GROUP, Workspace

from gitmem import Memory
from gitmem.errors import Refused, StorageFault

FILE = "memories/MEMORY.md"
ENTRIES = [
    "Lantern uses PostgreSQL.",
    "Staging is on port 5433.\nAsk before a restart.",
    "Pay rent.",
]


@pytest.fixture
def home():
    ws = Workspace(Path.home() / "any name")
    ws.write("config.yaml", "model: demo\n")
    ws.write(FILE, "\n§\n".join(ENTRIES))
    for leftover in ("MEMORY.md.lock", ".mem_x1.tmp", "MEMORY.md.bak.1798198167"):
        ws.write(f"memories/{leftover}", "x")
    ws.memory.init()
    yield ws
    assert {finding.code for finding in ws.owner.check().findings} <= {"memory-cut"}


def entries(ws, path=FILE):
    """Hermes refuses to edit a file that this split and a join would not give back."""
    found = ws.read(path).strip().split("\n§\n")
    assert all(entry and entry == entry.strip() and "§" not in entry for entry in found), found
    return found


def approve(ws, text, **how):
    proposal = ws.memory.distill_propose(ws.memory.wal(text, type="constraint").id)
    return ws.memory.distill_approve(proposal.id, by="Ada", **how)


def test_init_tracks_the_memory_and_none_of_the_leftovers(home):
    tracked = home.git("ls-tree", "-r", "--name-only", "main").split()
    assert [path for path in tracked if path.startswith("memories/")] == [FILE]


@pytest.mark.parametrize("before", [[], ENTRIES[:1], ENTRIES])
def test_an_approved_rule_is_an_entry_of_its_own_and_goes_as_one(home, before):
    home.record(FILE, "\n§\n".join(before))
    made = approve(home, "Never deploy on a Friday")
    assert entries(home)[:-1] == before and "Never deploy on a Friday" in entries(home)[-1]
    home.memory.rollback(made.id)
    assert home.read(FILE).strip() == "\n§\n".join(before)


@pytest.mark.parametrize("left", [[], ["We took a walk."], [ENTRIES[0]], [ENTRIES[2]]])
def test_lost_entries_come_back_whole(home, left):
    home.write(FILE, "\n§\n".join(left))
    assert home.memory.verify().alarms == 1
    home.memory.restore()
    assert sorted(entries(home)) == sorted({*ENTRIES, *left})


def test_an_entry_that_only_the_transcript_holds_comes_back_as_one(home):
    home.record(FILE, ENTRIES[0])
    HermesChat(home.root).tool("memory", {"action": "add", "content": "Ada swims on Mondays."})
    home.memory.restore(from_transcript=True)
    assert sorted(entries(home)) == ["Ada swims on Mondays.", ENTRIES[0]]


def test_a_write_past_the_cap_is_refused_and_one_that_shortens_is_not(home):
    home.write("config.yaml", "memory: {memory_char_limit: 100}\n")
    with pytest.raises(Refused, match="past 100"):
        approve(home, "Never deploy on a Friday")
    assert entries(home) == ENTRIES and notices(home) == {}
    made = home.memory.distill_approve("HEAD", by="Ada", direct=True)
    assert "past 100" in notices(home)["memory-cut"]
    home.write("config.yaml", "memory: {memory_char_limit: 10}\n")
    home.memory.rollback(made.id)
    assert entries(home) == ENTRIES


def test_nothing_is_written_while_hermes_holds_its_lock(home):
    proposal = home.memory.distill_propose(home.memory.wal("Ask first", type="constraint").id)
    home.configure("lock_seconds = 0.05")
    with open(home.root / f"{FILE}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with pytest.raises(StorageFault):
            home.memory.distill_approve(proposal.id, by="Ada")
    assert entries(home) == ENTRIES
    home.memory.distill_approve(proposal.id, by="Ada")


def test_the_shell_of_a_gateway_chat_does_not_get_the_owners_session(home, monkeypatch):
    home.memory.wal("The party is at Quillhaven")
    monkeypatch.setenv("HERMES_SESSION_KEY", GROUP)
    opening = Memory(home.root).startup()
    assert opening.session == GROUP and "Quillhaven" not in opening.text
