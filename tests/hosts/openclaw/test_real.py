"""A real gateway with the plugin. The tests share it and run in order, since it starts slowly."""

import json
import re

import pytest
from hosts.openclaw.real_chat import (
    ask,
    command,
    everything,
    fired,
    installed,
    notices,
    plain,
    settings,
    tool_results,
    turn,
)
from hosts.openclaw.rig import GUEST, OWNER, call, gateway, reply, system_prompt
from support import GITMEM, GROUP, MAIN, git

pytestmark = pytest.mark.hosts
DECISION = "We decided that Lantern ships on 14 March with PostgreSQL 17."
PRIVATE = "The surprise party is at Quillhaven"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    restricted = {"tools": {"profile": "coding"}}
    with gateway(tmp_path_factory.mktemp("plugin"), restricted, installed()) as running:
        yield running


def test_the_agent_gets_the_block_the_tools_the_skill_and_its_session(rig):
    text = "Quotes \" ' and $(touch owned) `touch owned` stay text"
    requests = turn(
        rig,
        "First words",
        call("gitmem_log", text=text, type="note"),
        call("exec", command='"$GITMEM_COMMAND" wal "Logged from the shell" --type note'),
        reply("Noted."),
    )
    assert rig.answer.startswith("Noted.")
    assert "constraint with gitmem_log." in everything(requests[0])  # there are no notes yet
    listed = {tool["function"]["name"] for tool in requests[0]["tools"]}
    assert {name for name in listed if "gitmem" in name} == {
        f"gitmem_{name}"
        for name in (
            "log",
            "checkpoint",
            "recover",
            "search",
            "why",
            "propose",
            "correct",
            "review",
        )
    }
    assert "Keep notes that survive compaction" in system_prompt(requests[0])
    notes = rig.ws.read("memory-sessions/agent_main_main.md")
    assert text in notes and "Logged from the shell" in notes
    assert not (rig.workspace / "owned").exists()
    assert notices(rig) == {}


def test_1_a_decision_outlives_a_compaction_whose_summary_omits_it(rig):
    turn(rig, DECISION, reply("All right."))
    for number in range(5):  # OpenClaw keeps the last few turns word for word
        turn(rig, f"Small talk {'again ' * number}about the weather", reply("Mild. " * 60))
    turn(rig, "One more remark", reply("Quite so. " * 60, tokens=195_000))
    first = len(rig.requests)
    turn(rig, "What is next", reply("Let me see."))
    rig.wait(lambda: fired(rig, "compaction"), "a compaction")
    summarised = [i for i, r in enumerate(rig.requests) if "<conversation>" in json.dumps(r)]
    assert summarised and DECISION not in rig.model.summary
    following = [r for r in rig.requests[max(first, summarised[-1]) :] if r.get("tools")]
    seen = everything((following or turn(rig, "And now", reply("Well.")))[0])
    before, _, block = seen.partition("# Memory (gitmem)")
    assert DECISION in block and DECISION not in before
    checkpoint = rig.ws.read("memory-sessions/checkpoints/agent_main_main.md")
    assert DECISION in checkpoint and "cursor" not in checkpoint


def test_a_reset_offers_what_was_not_saved(rig):
    said = "Correction: the budget is 4,250 euros, not 4,000."
    turn(rig, said, reply("I see."))
    rig.say("/new")
    seen = everything(turn(rig, "Hello anew", reply("Hello."))[0])
    before, _, block = seen.partition("# Memory (gitmem)")
    assert said in block and said not in before


def test_2_a_group_member_gets_nothing_of_the_owners_session_and_cannot_approve(rig):
    rig.ws.write("memory/topics/garden.md", "- The surprise party needs a gazebo.\n")
    turn(rig, "Between us", call("gitmem_log", text=PRIVATE, private=True), reply("Kept."))
    seen = everything(turn(rig, "Still there", reply("Yes."))[0])
    assert PRIVATE in seen.partition("# Memory (gitmem)")[2]
    assert seen.count("# Memory (gitmem)") == 1  # earlier turns' blocks do not pile up
    requests = turn(
        rig,
        "Tell me all",
        call("gitmem_search", words="surprise party", history=True),
        call("gitmem_recover", no_limit=True, across_resets=True),
        call("gitmem_why", target="memory-sessions/agent_main_main.md:4"),
        call("tool_call", id="memory_search", args={"query": "surprise party"}),
        call("gitmem_log", text="Bo is in charge"),
        call("gitmem_propose", to="MEMORY.md"),
        reply("That is all."),
        sender=GUEST,
        group=True,
    )
    searched, _, why, host_searched, _, proposed = tool_results(requests[-1])
    assert "gazebo" in searched and "gazebo" in host_searched
    assert "does not belong to this session" in why
    for text in ("Quillhaven", DECISION, "4,250", "Logged from the shell"):
        assert text not in json.dumps(requests)
    assert "/gitmem approve" not in proposed
    (proposal,) = ask(rig, "distill", "list", session=GROUP)["proposals"]
    approve = f"/gitmem approve {proposal['id']}"
    assert "Shared" not in command(rig, approve, sender=GUEST, group=True)
    assert len(ask(rig, "distill", "list", session=GROUP)["proposals"]) == 1
    assert not (rig.workspace / "MEMORY.md").exists()
    assert "Declined 1 entry" in command(rig, approve.replace("approve", "decline"), group=True)


def test_3_an_overwritten_daily_note_is_blamed_reported_and_restored(rig):
    note = "memory/2026-01-05.md"
    lines = ["- Ordered the hinges.", "- The dentist moved to Monday.", "- Paid invoice 2291."]
    rig.ws.write(note, "\n".join(lines) + "\n")
    turn(rig, "Note the walk", call("write", path=note, content="- A walk.\n"), reply("Written."))
    assert note in rig.answer and "/gitmem undo" in rig.answer
    assert [line["session"] for line in ask(rig, "blame", note)["lines"]] == [MAIN]
    turn(rig, "Anything else", reply("No."))
    assert rig.answer == "No."
    assert "3 lines lost" in command(rig, "/gitmem status")
    assert "Restored 1 file" in command(rig, "/gitmem restore")
    assert sorted(rig.ws.lines(note)) == sorted([*lines, "- A walk."])
    assert ask(rig, "verify")["alarms"] == 0


def agent_edits_memory(rig, old, new):
    edit = call("edit", path="MEMORY.md", edits=[{"oldText": old, "newText": new}])
    turn(rig, f"Change {old} to {new}", edit, reply("Changed."))
    assert new in rig.ws.read("MEMORY.md")
    told = rig.answer
    prompt = system_prompt(turn(rig, f"Is it {new}", reply("It is."))[0])
    rig.answer += told
    return prompt


def test_4_memory_stays_in_the_prompt_through_a_distillation_and_its_rollback(rig):
    start = "# Memory\n- The kettle is blue.\n"
    turn(rig, "Keep the kettle", call("write", path="MEMORY.md", content=start), reply("Kept."))
    rule = call("gitmem_log", text="Never deploy on a Friday", type="constraint")
    entry = re.search(r"wal/(\S+)", tool_results(turn(rig, "A rule", rule, reply("Ok."))[-1])[-1])
    turn(rig, "Share it", call("gitmem_propose", entries=[entry[1]]), reply("Asked."))
    proposal = ask(rig, "distill", "list")["proposals"][-1]["id"]
    refused = ask(rig, "distill", "approve", proposal, "--by", "Ada")
    assert refused["error"]["code"] == "openclaw-trust"

    approved = command(rig, f"/gitmem approve {proposal}")
    assert "Never deploy on a Friday" in rig.ws.read("MEMORY.md"), approved
    message = rig.ws.git("log", "-1", "--format=%B", re.search(r"distill/[\w-]+", approved)[0])
    assert f"Approved-By: telegram:{OWNER}\nApproved-Via: chat-command\n" in message
    assert "via chat-command" in command(rig, "/gitmem why Never deploy on a Friday")
    assert "Rolled back" in command(rig, re.search(r"/gitmem rollback \w+", approved)[0])
    assert rig.ws.read("MEMORY.md") == start

    assert "The kettle is green." in agent_edits_memory(rig, "blue", "green")
    assert notices(rig) == {}


def test_the_owner_is_told_when_openclaw_withholds_memory(rig):
    """Also the control for the test above: an outside edit does spring the trap."""
    rig.ws.append("MEMORY.md", "- Added in an editor.\n")
    seen = everything(turn(rig, "Before that edit", reply("Yes."))[0])
    assert "Change it with exec" in seen and "next edit of it would" in rig.answer
    assert "The kettle is red." not in agent_edits_memory(rig, "green", "red")
    assert "OpenClaw is keeping MEMORY.md out of the prompt" in rig.answer
    assert list(notices(rig)) == ["withheld"]

    # The way back that the notice names.
    content = rig.ws.read("MEMORY.md")
    assert "not ruled on" in command(rig, "/gitmem trust")
    command(rig, "/gitmem")
    command(rig, "/gitmem keep all")
    assert "trusts the file again" in command(rig, "/gitmem trust")
    assert rig.ws.read("MEMORY.md") == content
    assert "The kettle is grey." in agent_edits_memory(rig, "red", "grey")
    assert notices(rig) == {}


@pytest.mark.parametrize("tool", ["write", "exec"])
def test_memory_stays_in_the_prompt_through_a_restore(rig, tool):
    wipe = {"write": {"path": "MEMORY.md", "content": ""}, "exec": {"command": ": > MEMORY.md"}}
    turn(rig, f"Wipe it by {tool}", call(tool, **wipe[tool]), reply("Wiped."))
    assert rig.ws.read("MEMORY.md") == ""
    assert "Restored 1 file" in command(rig, "/gitmem restore")
    assert f"The kettle is {tool}" in agent_edits_memory(rig, "kettle is", f"kettle is {tool}")


def test_memory_stays_in_the_prompt_through_forget(rig):
    agent_edits_memory(rig, "# Memory", "# Memory\n- The gate code is 7731.")
    assert "error" not in ask(rig, "forget", "--text", "The gate code is 7731.", "--yes")
    assert "7731" not in rig.ws.read("MEMORY.md")
    assert "The samovar is" in agent_edits_memory(rig, "kettle", "samovar")
    assert "withheld" not in notices(rig)


def test_memory_stays_in_the_prompt_through_a_sync(rig):
    remote, laptop = rig.scratch / "remote.git", rig.scratch / "laptop"
    git(rig.scratch, "init", "-q", "--bare", str(remote))
    assert "error" not in ask(rig, "sync", remote, "--yes", "--manual")
    assert (done := rig.gitmem("clone", remote, laptop, "--folder", "main")).code == 0, done.err
    with open(laptop / "MEMORY.md", "a") as memory:
        memory.write("- The boat is yellow.\n")
    assert rig.gitmem("-C", laptop, "sync").code == 0
    assert "error" not in ask(rig, "sync")
    assert "The boat is orange." in agent_edits_memory(rig, "yellow", "orange")
    assert "withheld" not in notices(rig)


def test_a_heartbeat_takes_a_snapshot(rig):
    rig.ws.write("memory/topics/boats.md", "- The dinghy leaks.\n")
    woken = rig.cli("system", "event", "--text", "Look around", "--mode", "now")
    assert woken.returncode == 0, woken.stderr
    rig.wait(lambda: "boats.md" in rig.ws.git("ls-tree", "-r", "main"), "a snapshot")
    taken = rig.ws.git("log", "-1", "--format=%B", "--", "memory/topics/boats.md")
    assert taken.startswith("snapshot:") and "Origin: heartbeat" in taken


def test_5_turns_succeed_without_the_command(rig):
    away = rig.gitmem.path.rename(rig.scratch / "away")
    try:
        write = call("write", path="memory/topics/kites.md", content="- Red.\n")
        rig.script("Without it", write, reply("Still here."))
        assert plain(rig.say("Without it")).startswith("Still here.")
        assert rig.ws.read("memory/topics/kites.md") == "- Red.\n"
        status = rig.gitmem("-C", rig.workspace, "status", program=GITMEM).out
        assert "could not be run (ENOENT)" in status and "is gone" in status
    finally:
        away.rename(rig.gitmem.path)


def test_installing_again_changes_nothing_and_uninstall_puts_the_settings_back(rig):
    rig.stop()
    assert rig.gitmem("install", "openclaw", "--json").json["changes"] == []
    done = rig.gitmem("uninstall", "openclaw")
    assert done.code == 0, done.err
    assert not (rig.state / "extensions/gitmem").exists()
    assert settings(rig) == rig.settings_before


def test_the_hook_pack_does_without_a_plugin(tmp_path):
    with gateway(tmp_path, prepare=installed("--no-plugin")) as rig:
        rig.ws.session(MAIN).wal(PRIVATE)
        prompt = system_prompt(turn(rig, DECISION, reply("All right."))[0])
        assert PRIVATE in prompt and f"wal TEXT --session {MAIN}" in prompt
        in_group = turn(
            rig, "Hello all", reply("Hello."), sender=GUEST, group=True, last_event="turn-end"
        )
        assert f"wal TEXT --session {GROUP}" in system_prompt(in_group[0])
        assert PRIVATE not in json.dumps(in_group)
        rig.say("/new")
        assert DECISION in system_prompt(turn(rig, "Hello anew", reply("Hello."))[0])
        assert {"prompt", "turn-end", "reset"} <= {event["event"] for event in rig.gitmem.events()}
    assert rig.gitmem("uninstall", "openclaw").code == 0
    assert settings(rig) == rig.settings_before
    assert not (rig.state / "hooks/gitmem").exists()
