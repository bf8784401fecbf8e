"""An alarm ends only when its lines are back where their reader finds them."""

import random
import shutil

import pytest
from support import GROUP, SESSION_FILE, Workspace, git

from gitmem import Memory

NOTE = "memory/topics/home.md"


def facts(*names):
    return "".join(
        f"- {name} one is {name[::-1]}\n- {name * 3}\n- Ask {name * 2} first\n" for name in names
    )


def lost(ws):
    return sorted(
        line for change in ws.owner.verify().changes if change.alarm for line in change.lost
    )


def entries(ws, key=None):
    return [entry.text for entry in (ws.session(key) if key else ws.memory).session_show().entries]


def test_several_overwrites_all_come_back_under_their_headings(ws):
    versions = [f"## {name}\n### Notes\n{facts(name)}" for name in ("Acme", "Globex", "Initech")]
    ws.record(NOTE, versions[0])
    for version in versions[1:]:
        ws.write(NOTE, version)
        ws.memory.snapshot()
    ws.memory.restore()
    assert ws.read(NOTE) == "".join(versions) and lost(ws) == []


def test_a_later_look_alike_does_not_end_an_alarm(ws):
    ws.record(NOTE, "- Paid invoice 1041 to Acme\n")
    ws.write(NOTE, "- Nothing new\n")
    ws.memory.snapshot()
    ws.append(NOTE, "- Paid invoice 2207 to Acme\n")
    assert ws.memory.snapshot().alarms == 1 and lost(ws) == ["- Paid invoice 1041 to Acme"]


def test_lost_lines_follow_their_note_to_its_new_name(ws):
    ws.record(NOTE, facts("Acme", "Bolt", "Cyan"))
    ws.write(NOTE, facts("Cyan"))
    ws.memory.snapshot()
    (ws.root / NOTE).rename(ws.root / "memory/topics/house.md")
    assert ws.memory.snapshot().alarms == 1
    ws.memory.restore()
    assert ws.read("memory/topics/house.md") == facts("Acme", "Bolt", "Cyan")
    assert not (ws.root / NOTE).exists() and lost(ws) == []


def test_a_session_file_emptied_again_and_again(ws):
    for word in ("One", "Two"):
        ws.write(ws.memory.wal(word).path, "")
        ws.memory.snapshot()
    ws.memory.wal("Three")
    ws.memory.restore()
    assert entries(ws) == ["One.", "Two.", "Three."] and lost(ws) == []


@pytest.mark.parametrize("kept", [0, 1, 2])
def test_a_relocation_between_loss_and_restore(ws, kept):
    for word in ("One", "Two"):
        ws.memory.wal(word)
    ws.write(SESSION_FILE, "".join(f"{line}\n" for line in ws.lines(SESSION_FILE)[:kept]))
    ws.memory.snapshot()
    ws.owner.session_relocate()
    ws.memory.wal("Three")
    assert ws.memory.snapshot().alarms == 1
    ws.memory.restore()
    assert entries(ws) == ["One.", "Two.", "Three."] and lost(ws) == []


def test_a_rollback_between_loss_and_restore(ws):
    ws.memory.wal("Kept")
    (ws.root / SESSION_FILE).unlink()
    ws.memory.snapshot()
    ws.memory.rollback(ws.memory.wal("A slip").id)
    assert ws.memory.snapshot().alarms == 1
    ws.memory.restore()
    assert entries(ws) == ["Kept."]


HOME, WORK = "agent:main:chat:家庭", "agent:main:chat:工作"


def test_two_sessions_that_lose_one_file_name_stay_apart(ws):
    for key, text in ((HOME, "Dinner"), (WORK, "Ship")):
        (ws.root / ws.session(key).wal(text).path).unlink()
        ws.memory.snapshot()
    for key, other in ((HOME, "Ship"), (WORK, "Dinner")):
        assert other not in ws.cli("verify", "--session", key).out
    ws.memory.restore()
    assert (entries(ws, HOME), entries(ws, WORK), lost(ws)) == (["Dinner."], ["Ship."], [])


def test_entries_in_another_sessions_file_are_still_lost(ws):
    ws.memory.wal("Only the owner may know this")
    theirs = ws.session(GROUP).wal("Theirs").path
    key_line, entry = ws.lines(SESSION_FILE)
    ws.write(SESSION_FILE, f"{key_line}\n")
    ws.append(theirs, f"{entry}\n")
    assert lost(ws) == [entry]
    ws.write(theirs, ws.read(theirs).replace(f"{entry}\n", ""))
    ws.memory.restore()


def test_restore_at_finds_a_sessions_file_by_its_key(ws):
    first = ws.session(HOME).wal("Dinner")
    ws.session(HOME).session_delete(HOME)
    assert ws.session(WORK).wal("Ship").path == first.path
    ws.session(HOME).restore(first.path, at=first.id)
    assert (entries(ws, HOME), entries(ws, WORK)) == (["Dinner."], ["Ship."])
    ws.owner.session_relocate()
    ws.session(HOME).restore(ws.session(HOME).wal("A slip").path, at=first.id)
    assert (entries(ws, HOME), entries(ws, WORK)) == (["Dinner."], ["Ship."])


@pytest.fixture
def other(ws, tmp_path):
    """A second machine. Both have the note."""
    ws.record(NOTE, facts("Base"))
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    ws.memory.sync(str(tmp_path / "remote.git"), yes=True)
    Memory().clone(str(tmp_path / "remote.git"), tmp_path / "other")
    return Workspace(tmp_path / "other")


def sync(*machines):
    for machine in (*machines, machines[0]):
        machine.memory.sync()


@pytest.mark.parametrize("after", ["", "- Nothing new\n", None])
def test_alarms_from_two_machines(ws, other, after):
    for machine, name in ((ws, "Acme"), (other, "Bolt")):
        machine.record(NOTE, facts("Base", name))
        (machine.root / NOTE).unlink() if after is None else machine.write(NOTE, after)
        machine.memory.snapshot()
    sync(ws, other)
    assert lost(ws) == lost(other) == sorted(facts("Base", "Acme", "Bolt").splitlines())
    ws.memory.restore()
    sync(ws, other)
    assert sorted(other.lines(NOTE)) == sorted(
        (facts("Base", "Acme", "Bolt") + (after or "")).splitlines()
    )
    assert lost(ws) == lost(other) == []


@pytest.mark.parametrize("order", [1, -1])
def test_accepting_on_one_machine_ends_only_its_own_alarm(ws, other, order):
    for machine, name in ((ws, "Acme"), (other, "Bolt")):
        machine.record(NOTE, facts("Base", name, name.upper() + "x", name[:2]))
        machine.write(NOTE, facts("Base"))
        machine.memory.snapshot()
    other.memory.snapshot(accept=True)
    sync(*(ws, other)[::order])
    assert lost(ws) == lost(other) == sorted(facts("Acme", "ACMEx", "Ac").splitlines())


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("is_deleted", [False, True])
def test_entries_return_after_a_sync_gave_their_file_name_away(ws, other, order, is_deleted):
    path = ws.session(HOME).wal("Dinner").path
    (ws.root / path).unlink() if is_deleted else ws.write(path, ws.lines(path)[0] + "\n")
    ws.memory.snapshot()
    assert other.session(WORK).wal("Ship").path == path
    sync(*(ws, other)[::order])
    assert other.owner.verify().alarms == 1
    other.memory.restore()
    sync(other, ws)
    assert (entries(ws, HOME), entries(ws, WORK), lost(ws)) == (["Dinner."], ["Ship."], [])


@pytest.mark.parametrize("seed", range(3))
def test_remembered_findings_equal_fresh_ones(ws, seed):
    rng = random.Random(seed)
    paths = [f"memory/topics/{name}.md" for name in "abc"]
    pool = [f"- {' '.join(f'{rng.getrandbits(24):06x}' for _ in range(4))}\n" for _ in range(12)]
    for _ in range(14):
        ws.write(rng.choice(paths), "".join(rng.sample(pool, rng.randint(0, 4))))
        if rng.random() < 0.4:
            ws.memory.snapshot()
        remembered = ws.memory.verify().changes
        shutil.rmtree(ws.root / ".gitmem/cache")
        assert remembered == ws.memory.verify().changes


def test_a_loss_that_was_put_right_unrecorded_is_not_told_again(ws):
    ws.record(NOTE, facts("Acme", "Bolt"))
    ws.write(NOTE, "")
    assert f"{NOTE}: emptied" in ws.memory.startup().text
    ws.write(NOTE, facts("Acme", "Bolt"))
    assert "Alarms" not in ws.memory.startup().text
