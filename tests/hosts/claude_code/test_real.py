"""The real Claude Code with gitmem's hooks. The tests share one project and run in order."""

import json
import shlex

import pytest
from hosts.claude_code.rig import claude_code, use
from hosts.real import Gitmem
from support import CHECKPOINT_FILE, GITMEM, MAIN, SESSION_FILE, Workspace

pytestmark = pytest.mark.hosts
DECISION = "We decided that Lantern ships on 14 March with PostgreSQL 17."


@pytest.fixture(scope="module")
def claude(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("claude")
    with claude_code(scratch) as running:
        running.gitmem, running.ws = Gitmem(scratch, running.env), Workspace(running.project)
        assert running.gitmem("install", "claude-code", cwd=running.project).code == 0
        yield running
    running.gitmem.record(
        "claude-code", lambda e: " ".join(filter(None, [e["hook_event_name"], e.get("source")]))
    )


def notices(claude):
    status = claude.gitmem("status", "--json", cwd=claude.project, program=GITMEM).json
    return [notice["code"] for notice in status["notices"]]


def shell(claude, words):
    return use("Bash", command=f"{shlex.quote(str(claude.gitmem.path))} {words}")


def test_1_a_decision_outlives_a_compaction_whose_summary_omits_it(claude):
    assert "# Memory (gitmem)" in claude.say(DECISION, "All right.")[0]
    claude.say("Small talk about the weather", "Mild.", resume=True)
    claude.say("/compact", resume=True)
    before, _, block = claude.say("What is next", "Hm.", resume=True)[0].partition("# Memory (gi")
    assert "The user and the assistant talked" in before + block
    assert DECISION in block and DECISION not in before
    checkpoint = claude.ws.read(CHECKPOINT_FILE)
    assert DECISION in checkpoint and "cursor" not in checkpoint


def test_a_new_conversation_picks_up_the_checkpoint_and_what_came_after(claude):
    claude.say("Save", shell(claude, "checkpoint --task 'Load the Lantern data'"), "Saved.")
    assert "cursor" in claude.ws.read(CHECKPOINT_FILE)  # so the shell knew the transcript
    claude.say("Correction: the port is 5433, not 5432.", "I see.", resume=True)
    opening = claude.say("Hello", "Hello.")[0]
    assert "Load the Lantern data" in opening and "5433" in opening
    assert notices(claude) == []


def test_3_an_overwritten_daily_note_is_blamed_and_reported(claude):
    note = "memory/2026-01-05.md"
    claude.ws.write(note, "- Ordered the hinges.\n- The dentist moved.\n- Paid invoice 2291.\n")
    path = str(claude.project / note)
    write = use("Write", file_path=path, content="- A walk.\n")
    requests = claude.say("Note the walk", use("Read", file_path=path), write, "Written.")
    assert f"{note}: 3 lines lost" in requests[-1]
    assert [line.session for line in claude.ws.memory.blame(note).lines] == [MAIN]
    claude.ws.memory.restore()
    assert len(claude.ws.lines(note)) == 4


def test_it_can_use_the_mcp_server(claude):
    server = {"command": str(claude.gitmem.path), "args": ["-C", str(claude.project), "mcp"]}
    flags = ["--mcp-config", json.dumps({"mcpServers": {"gitmem": server}})]
    claude.say("Note it", use("mcp__gitmem__gitmem_log", text="Via MCP"), "Noted.", flags=flags)
    assert "Via MCP" in claude.ws.read(SESSION_FILE)


def test_5_turns_succeed_without_the_command(claude):
    claude.gitmem.path.unlink()
    write = use("Write", file_path=str(claude.project / "memory/kites.md"), content="- Red.\n")
    claude.say("Without it", write, "Still here.")
    assert claude.answer == "Still here."
    assert claude.ws.read("memory/kites.md") == "- Red.\n"
    assert notices(claude) == ["hook-broken"]
