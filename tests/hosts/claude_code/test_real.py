"""The real Claude Code with gitmem's hooks, beyond what the contract of all hosts covers.

Each run is waited for until it exits, and each test has a project of its own.
"""

import json
import shlex
import shutil

import pytest
from hosts.claude_code.rig import claude_code, use
from hosts.real import Gitmem
from support import CHECKPOINT_FILE, GITMEM, MAIN, SESSION_FILE, Workspace, git

pytestmark = pytest.mark.hosts
DECISION = "We decided that Lantern ships on 14 March with PostgreSQL 17."
RULES = "- Run the linter first.\n- Never edit the ledger.\n- The port is 5433.\n"


@pytest.fixture
def claude(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    with claude_code(tmp_path) as running:
        running.gitmem, running.ws = Gitmem(tmp_path, running.env), Workspace(running.project)
        running.ws.write("CLAUDE.md", RULES)
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
            git(running.project, *command)
        running.installed = running.gitmem("install", "claude-code", "--json", cwd=running.project)
        assert running.installed.code == 0
        yield running


def notices(claude):
    status = claude.gitmem("status", "--json", cwd=claude.project, program=GITMEM).json
    return [notice["code"] for notice in status["notices"]]


def shell(claude, words):
    return use("Bash", command=f"{shlex.quote(str(claude.gitmem.path))} {words}")


def overwrite(path, content):
    return use("Read", file_path=str(path)), use("Write", file_path=str(path), content=content)


def test_a_decision_outlives_a_compaction_and_an_overwrite_is_reported(claude):
    assert "# Memory (gitmem)" in claude.say(DECISION, "All right.")[0]
    claude.say("Small talk about the weather", "Mild.", resume=True)
    claude.say("/compact", resume=True)
    before, _, block = claude.say("What is next", "Hm.", resume=True)[0].partition("# Memory (gi")
    assert "The user and the assistant talked" in before + block
    assert DECISION in block and DECISION not in before
    checkpoint = claude.ws.read(CHECKPOINT_FILE)
    assert DECISION in checkpoint and "cursor" not in checkpoint

    note = "memory/2026-01-05.md"
    claude.ws.write(note, "- Ordered the hinges.\n- The dentist moved.\n- Paid invoice 2291.\n")
    requests = claude.say("Note it", *overwrite(claude.project / note, "- A walk.\n"), "Written.")
    assert f"{note}: " in requests[-1] and "3 lines lost" in requests[-1]
    assert [line.session for line in claude.ws.memory.blame(note).lines] == [MAIN]
    claude.ws.memory.restore()
    assert len(claude.ws.lines(note)) == 4

    def kind_of(event):
        is_read = event.get("tool_name") == "Read"
        return " ".join(
            filter(None, [event["hook_event_name"], event.get("source"), "Read" * is_read])
        )

    claude.gitmem.record("claude-code", kind_of)


def test_a_new_conversation_picks_up_the_checkpoint_and_what_came_after(claude):
    claude.say("Save", shell(claude, "checkpoint --task 'Load the Lantern data'"), "Saved.")
    assert "cursor" in claude.ws.read(CHECKPOINT_FILE)  # so the shell knew the transcript
    claude.say("Correction: the cache is on port 6390, not 6379.", "I see.", resume=True)
    opening = claude.say("Hello", "Hello.")[0]
    assert "Load the Lantern data" in opening and "6390" in opening
    assert "6390" in claude.gitmem("recover", cwd=claude.project).out
    assert notices(claude) == [] and git(claude.project, "status", "--porcelain") == ""


def test_the_suggested_rules_are_all_that_the_block_needs(claude):
    rules = json.loads(f"[{claude.installed.json['warnings'][0].partition('.json: ')[2]}]")
    log = shell(claude, "wal 'The cache is Redis'")
    assert "wal TEXT" not in claude.say("Note it", log, "Denied.", tools="Read")[0]
    assert not (claude.project / SESSION_FILE).exists()
    local = json.loads(claude.ws.read(".claude/settings.local.json"))
    claude.ws.write(
        ".claude/settings.local.json", json.dumps({**local, "permissions": {"allow": rules}})
    )
    assert "wal TEXT" in claude.say("Note it", log, "Noted.", tools="Read")[0]
    assert "The cache is Redis" in claude.ws.read(SESSION_FILE)


def test_the_auto_memory_is_where_gitmem_looks_and_has_the_cap_that_it_names(claude):
    claude.say("Hello", "Hello.")
    (folder,) = claude.project.parent.glob(".claude/projects/*/")
    index = folder / "memory/MEMORY.md"
    index.parent.mkdir(exist_ok=True)
    index.write_text("".join(f"- Fact {number}.\n" for number in range(1, 203)))
    request = claude.say("What do you know", "Much.")[0]
    assert "Fact 200." in request and "Fact 202." not in request and "has 202 lines" in request
    shutil.rmtree(index.parent)
    claude.say("And now", "Little.")
    assert "memory/MEMORY.md" in claude.told
    assert claude.gitmem("restore", cwd=claude.project).code == 0
    assert len(index.read_text().splitlines()) == 202


def test_a_shell_write_in_a_worktree_is_told_and_notes_go_to_the_project(claude):
    steps = use("Bash", command="echo gone > CLAUDE.md"), shell(claude, "wal 'From the worktree'")
    claude.say("Tidy up", *steps, "Done.", flags=["--worktree", "fix"])
    assert ".claude/worktrees/fix/CLAUDE.md" in claude.told
    assert "From the worktree" in claude.ws.read(SESSION_FILE)
    claude.ws.memory.restore()
    assert "ledger" in claude.ws.read(".claude/worktrees/fix/CLAUDE.md")


def test_the_guard_refuses_a_write_and_a_kept_one_is_loaded(claude):
    claude.ws.configure('guard = "all"')
    rule = "- Indent with tabs.\n"
    requests = claude.say("Add it", *overwrite(claude.project / "CLAUDE.md", RULES + rule), "Held.")
    assert claude.ws.read("CLAUDE.md") == RULES and '"is_error": true' in requests[-1]
    (held,) = [item for item in claude.ws.memory.inbox().items if item.kind == "held"]
    claude.ws.memory.inbox_keep([held.id], by="Ada")
    assert "Indent with tabs" in claude.say("Hello", "Hello.")[0].partition("# Memory (gi")[0]


def test_it_can_use_the_mcp_server(claude):
    server = {"command": str(claude.gitmem.path), "args": ["-C", str(claude.project), "mcp"]}
    flags = ["--mcp-config", json.dumps({"mcpServers": {"gitmem": server}})]
    claude.say("Note it", use("mcp__gitmem__gitmem_log", text="Via MCP"), "Noted.", flags=flags)
    assert "Via MCP" in claude.ws.read(SESSION_FILE)


def test_turns_succeed_without_the_command(claude):
    claude.gitmem.path.unlink()
    write = use("Write", file_path=str(claude.project / "memory/kites.md"), content="- Red.\n")
    claude.say("Without it", write, "Still here.")
    assert claude.answer == "Still here."
    assert claude.ws.read("memory/kites.md") == "- Red.\n"
    assert notices(claude) == ["hook-broken"]
