import json

import pytest
from fake_secrets import FAKE
from hosts.replay import mark_in_openclaw, notices, replay
from support import MAIN

from gitmem import BadInput, Refused

START = "# Memory\n- The kettle is blue.\n"
NOTES = "memory-sessions/agent_main_main.md"
RULE = "Never deploy on a Friday"


def agent_writes(ws, path, content):
    replay("openclaw", "before-write", ws.root, paths=[path])
    ws.write(path, content)
    replay("openclaw", "after-write", ws.root, paths=[path])


@pytest.fixture
def memory(claw):
    agent_writes(claw, "MEMORY.md", START)
    return claw.session(MAIN)


def proposed(memory, to="MEMORY.md"):
    return memory.distill_propose(memory.wal(RULE).id, to=to).id


def handed(memory):
    return memory.distill_approve(proposed(memory), by="Ada", handover=True)


def newest(ws):
    return ws.owner.log(limit=1).changes[0]


def test_a_direct_write_is_refused_with_three_ways_out(claw, memory):
    proposal = proposed(memory)
    done = claw.cli("distill", "approve", proposal, "--by", "Ada", "--session", MAIN)
    assert done.code == 3 and claw.read("MEMORY.md") == START
    assert all(way in done.err for way in ("/gitmem approve", "--handover", "--direct"))
    with pytest.raises(BadInput):
        memory.distill_approve(proposal, by="Ada", handover=True, direct=True)
    assert memory.distill_approve(proposal, by="Ada", direct=True).commit


def test_where_gitmem_cannot_tell_it_writes_and_warns(claw):
    result = claw.share(RULE)
    assert result.commit and "/context list" in result.warnings[0]


def test_elsewhere_it_just_writes(ws):
    assert ws.share(RULE).warnings == []


def test_openclaws_own_record_counts_though_no_hook_saw_the_write(claw):
    claw.write("MEMORY.md", START)
    mark_in_openclaw(claw, "MEMORY.md")
    with pytest.raises(Refused, match="drop MEMORY"):
        claw.share(RULE)


@pytest.mark.parametrize(
    "copy", [str, str.rstrip, lambda text: text + "\n", lambda text: text.replace("\n", "\r\n")]
)
def test_the_arrival_is_committed_as_the_change(claw, memory, copy):
    result = handed(memory)
    assert result.commit is None and claw.read("MEMORY.md") == START and RULE in claw.read(NOTES)
    assert "handover" in notices(claw)
    agent_writes(claw, "MEMORY.md", copy(result.handover[0].content))
    assert (newest(claw).tag, newest(claw).approved_by) == (result.pending, "Ada")
    assert RULE not in claw.read(NOTES) and notices(claw) == {}
    assert memory.distill_list().proposals == []
    with pytest.raises(Refused):  # the tool wrote these bytes, so the trap still applies
        memory.rollback(result.pending)


def test_entries_that_were_logged_meanwhile_stay(claw, memory):
    result = handed(memory)
    memory.wal("Logged meanwhile")
    claw.write("MEMORY.md", result.handover[0].content)
    assert newest(claw).tag == result.pending
    assert "Logged meanwhile" in claw.read(NOTES) and RULE not in claw.read(NOTES)


def test_other_content_drops_it_aloud_and_loses_nothing(claw, memory):
    handed(memory)
    claw.write("MEMORY.md", START + "- Something else.\n")
    assert "was dropped" in memory.status().warnings[0]
    assert RULE in claw.read(NOTES) and len(memory.distill_list().proposals) == 1
    assert notices(claw) == {}


def test_two_files_arrive_one_after_the_other(claw, memory):
    memory.snapshot()
    agent_writes(claw, "USER.md", "- Ada.\n")
    changes = [change.id for change in claw.owner.log(kind="edit").changes]
    result = memory.rollback(changes, handover=True)
    first, second = result.handover
    agent_writes(claw, first.path, first.content)
    assert newest(claw).kind == "edit" and "handover" in notices(claw)
    agent_writes(claw, second.path, second.content)
    assert newest(claw).tag == result.pending
    assert claw.git("show", "--format=", "--name-only", "main").split() == ["MEMORY.md", "USER.md"]
    assert memory.verify().alarms == 0


def test_a_restore_ends_its_alarm_and_keeps_other_files_bytes(claw, memory):
    legacy = "- Café crème.\r\n".encode("cp1252")
    claw.record("memory/topics/cafe.md", legacy)
    (claw.root / "memory/topics/cafe.md").unlink()
    agent_writes(claw, "MEMORY.md", "")
    result = memory.restore(handover=True)
    agent_writes(claw, "MEMORY.md", result.handover[0].content)
    assert claw.read("MEMORY.md") == START and memory.verify().alarms == 0
    assert (claw.root / "memory/topics/cafe.md").read_bytes() == legacy


def test_after_an_outside_edit_the_tool_would_drop_the_file_so_gitmem_writes(claw, memory):
    claw.append("MEMORY.md", "- Added in an editor.\n")
    result = handed(memory)
    assert result.commit and not result.handover and "already" in result.warnings[0]


def test_restoring_the_agents_very_bytes_needs_no_warning(claw, memory):
    claw.write("MEMORY.md", "")
    assert memory.restore().warnings == [] and claw.read("MEMORY.md") == START


def test_a_direct_write_after_a_handover_is_the_only_commit(claw, memory):
    proposal = proposed(memory)
    memory.distill_approve(proposal, by="Ada", handover=True)
    memory.distill_approve(proposal, by="Ada", direct=True)
    assert len(memory.log(kind="distill").changes) == 1 and notices(claw) == {}


def test_a_kill_after_the_commit_does_not_commit_twice(claw, memory):
    result = handed(memory)
    record = claw.git_dir / "gitmem/handover"
    kept = record.read_bytes()
    agent_writes(claw, "MEMORY.md", result.handover[0].content)
    record.write_bytes(kept)
    assert len(memory.log(kind="distill").changes) == 1 and not record.exists()


@pytest.mark.parametrize("damage", ["", "{", "[]", json.dumps({"handed": 1})])
def test_a_damaged_record_blocks_nothing(claw, memory, damage):
    (claw.git_dir / "gitmem/handover").write_text(damage)
    assert memory.wal("Still works").commit and notices(claw) == {}


@pytest.mark.parametrize(
    ("content", "code"),
    [(f"{next(iter(FAKE.values()))}\n", "secret"), (START.encode("utf-16"), "not-utf-8")],
    ids=["secret", "utf-16"],
)
def test_what_the_tool_cannot_be_given_is_refused(claw, content, code):
    claw.write("MEMORY.md", content)
    claw.expected_findings.add("live-secret")
    with pytest.raises(Refused) as refusal:
        handed(claw.session(MAIN))
    assert refusal.value.code == code and "handover" not in notices(claw)
