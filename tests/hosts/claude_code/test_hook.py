import json
import os
import shlex
import subprocess
import time
from pathlib import Path

import pytest
from hosts.replay import notices, recorded, replay
from support import CHECKPOINT_FILE, MAIN, REPOSITORY, Workspace
from transcript_stores import ClaudeChat, SqliteChat

from gitmem.hosts import project_hooks, shipped
from gitmem.hosts.claude_code.hook import LOADED_EVENT

DECISION = "We decided that Lantern ships on 14 March."
NOTE = "memory/2026-01-05.md"
LINES = "- Ordered the hinges.\n- The dentist moved.\n- Paid invoice 2291.\n"
SETTINGS = ".claude/settings.local.json"


def fire(ws, kind, **changes):
    return replay("claude-code", kind, ws.root, **changes)


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


@pytest.fixture
def chat(tmp_path):
    made = ClaudeChat(tmp_path / "first.jsonl")
    made.user(DECISION)
    made.named = {"transcript_path": str(tmp_path / "first.jsonl")}
    return made


def test_a_compaction_saves_and_offers_the_delta_and_leaves_the_cursor(ws, chat):
    ws.memory.wal("The port is 5433")
    assert fire(ws, "PreCompact", **chat.named) == {}
    chat.compaction()
    offered = context(fire(ws, "SessionStart compact", **chat.named))
    assert DECISION in offered and "The port is 5433" in offered
    assert DECISION in ws.read(CHECKPOINT_FILE) and "cursor" not in ws.read(CHECKPOINT_FILE)


def test_a_new_conversation_gets_what_a_killed_one_left(ws, chat):
    ws.memory.checkpoint(task="Load the data")
    fire(ws, "Stop", **chat.named)
    (ws.root / "src").mkdir()
    offered = context(fire(ws, "SessionStart startup", cwd=str(ws.root / "src")))
    assert "Load the data" in offered and DECISION in offered and "Could not" not in offered


def test_a_pause_stops_all_saving(ws, chat):
    ws.memory.session_pause()
    head = ws.head()
    for kind in ("Stop", "PreCompact", "SessionEnd"):
        fire(ws, kind, **chat.named)
    assert ws.head() == head and notices(ws) == {}
    assert DECISION not in context(fire(ws, "SessionStart startup"))
    ws.memory.session_resume()
    assert DECISION not in context(fire(ws, "SessionStart startup"))


@pytest.mark.parametrize("changes", [{}, {"transcript_path": None}])
def test_openclaws_conversation_of_the_same_key_stays_out(ws, changes):
    SqliteChat(Path.home() / ".openclaw/agents", MAIN).user(DECISION)
    fire(ws, "PreCompact", **changes)
    assert DECISION not in context(fire(ws, "SessionStart startup", **changes)) + ws.all_objects()


def test_turns_tick_and_the_end_takes_a_snapshot(ws):
    ws.memory.wal("The port is 5433")
    for _ in range(5):
        fire(ws, "Stop")
    assert "5433" in ws.read(CHECKPOINT_FILE)
    ws.write(NOTE, LINES)
    fire(ws, "SessionEnd")
    assert ws.memory.status().unrecorded == []


def test_the_shell_gets_the_session_and_the_transcript(ws, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_ENV_FILE", str(tmp_path / "env"))
    odd = str(tmp_path / "it's $(odd).jsonl")
    fire(ws, "SessionStart startup", transcript_path=odd)
    script = '. "$CLAUDE_ENV_FILE"; echo "$GITMEM_SESSION $GITMEM_TRANSCRIPT"'
    assert subprocess.check_output(["sh", "-c", script], text=True) == f"{MAIN} {odd}\n"


@pytest.mark.parametrize("in_auto_memory", [False, True])
def test_a_write_is_the_sessions_and_what_came_before_is_not(ws, in_auto_memory):
    target, note = ws, NOTE
    if in_auto_memory:
        target, note = Workspace(Path.home() / ".claude/projects/p/memory"), "2026-01-05.md"
        target.memory.init()
    named = {"tool_input": {"file_path": str(target.root / note)}}
    target.write(note, LINES)
    assert fire(ws, "PreToolUse", **named) == {}
    target.write(note, "- A walk.\n")
    reply = fire(ws, "PostToolUse", **named)
    assert "3 lines lost" in reply["systemMessage"] and "restore" in context(reply)
    assert [change.session for change in target.memory.log(kind="edit").changes] == [MAIN, None]


def test_other_files_folders_and_events_are_passed_over(ws, tmp_path):
    head = ws.head()
    ws.write("main.py", "pass\n")
    assert fire(ws, "PostToolUse", tool_input={"file_path": str(ws.root / "main.py")}) == {}
    assert fire(ws, "SessionStart startup", cwd=str(tmp_path)) == {}
    assert fire(ws, "Stop", hook_event_name="Notification") == {}
    assert ws.head() == head and notices(ws) == {}


@pytest.mark.parametrize("given", [b"", b"\xff{", b"[1]", b'{"hook_event_name": 3}', b"[" * 10**5])
def test_bad_input_exits_0_and_shows_until_a_hook_succeeds(ws, given):
    done = ws.cli("hook", "claude-code", stdin=given)
    assert (done.code, done.out) == (0, "") and list(notices(ws)) == ["hook-failed"]
    fire(ws, "Stop")
    assert notices(ws) == {}


def test_a_failure_is_noted_even_when_the_store_cannot_open(ws):
    ws.write(".gitmem/local.toml", "not toml")
    assert fire(ws, "SessionStart startup") == {}
    ws.write(".gitmem/local.toml", "")
    assert "not valid TOML" in notices(ws)["hook-failed"]
    assert "# Memory" in context(fire(ws, "SessionStart startup")) and notices(ws) == {}


def test_a_hook_that_hangs_gives_up_and_says_so(ws, monkeypatch):
    monkeypatch.setattr(project_hooks, "SECONDS", 1)
    monkeypatch.setattr(project_hooks.lifecycle, "end_turn", lambda _: time.sleep(60))
    ws.expected_findings.add("hook-failed")
    assert fire(ws, "Stop") == {} and "given up" in notices(ws)["hook-failed"]


def test_install_starts_a_history_and_its_command_works_from_anywhere(folder):
    assert "Would do" in folder.cli("install", "claude-code", "--dry-run").out
    assert list(folder.root.iterdir()) == []
    assert "without asking" in folder.cli("install", "claude-code").out
    hook = json.loads(folder.read(SETTINGS))["hooks"]["SessionStart"][0]["hooks"][0]
    event = json.dumps(recorded("claude-code", "SessionStart startup", folder.root))
    env = {"PATH": "/nowhere", "HOME": os.environ["HOME"]}
    out = subprocess.check_output(hook["command"], shell=True, input=event.encode(), env=env)
    assert "# Memory (gitmem)" in context(json.loads(out))
    assert folder.cli("install", "claude-code", "--json").json["changes"] == []
    folder.cli("uninstall", "claude-code", "--dry-run")
    assert (folder.root / SETTINGS).exists()
    folder.cli("uninstall", "claude-code")
    assert not (folder.root / ".claude").exists()


THEIRS = {
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say é"}]}], "PreCompact": []}
}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n",
        json.dumps(THEIRS, indent="\t").replace("\n", "\r\n"),
        json.dumps({"model": "demo"}),
        "{}\n",
    ],
)
def test_uninstall_leaves_the_settings_as_they_were(ws, text, monkeypatch):
    ws.write(SETTINGS, text)
    (ws.root / SETTINGS).chmod(0o640)
    with monkeypatch.context() as moved:
        moved.setattr(shipped, "command", lambda: ["/an old place/gitmem"])
        ws.cli("install", "claude-code")
        assert "is gone" in notices(ws)["hook-broken"]
    ws.cli("install", "claude-code")
    assert ws.read(SETTINGS).count("hook claude-code") == len((*project_hooks.EVENTS, LOADED_EVENT))
    ws.cli("uninstall", "claude-code")
    assert ws.read(SETTINGS) == text and (ws.root / SETTINGS).stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("text", ["{", "[]", '{"hooks": {"Stop": [1]}}'])
def test_settings_that_cannot_be_read_are_left_alone(folder, text):
    folder.write(SETTINGS, text)
    assert folder.cli("install", "claude-code").code == 2
    assert folder.read(SETTINGS) == text and not (folder.root / ".gitmem").exists()


def test_check_finds_hooks_that_are_installed_but_not_firing(ws):
    ws.cli("install", "claude-code")
    assert ws.cli("check").code == 0
    project = Path.home() / ".claude/projects"
    project /= "".join(c if c.isalnum() else "-" for c in str(ws.root))
    project.mkdir(parents=True)
    chat = ClaudeChat(project / "one.jsonl")
    chat.clock = time.time() + 2
    chat.user("Hello")
    assert [finding.code for finding in ws.memory.check().findings] == ["hook-silent"]
    fire(ws, "Stop")
    assert notices(ws) == {}
    ws.write(SETTINGS, "{}")
    assert list(notices(ws)) == ["hook-broken"]
    ws.cli("uninstall", "claude-code")


def test_an_unknown_host_is_named(ws):
    assert ws.cli("install", "emacs").code == 2
    done = ws.cli("hook", "emacs")
    assert done.code == 0 and "openclaw, claude-code" in done.err


def test_the_start_up_script_prints_the_block_and_never_fails(ws):
    ws.memory.wal("The port is 5433")
    script = ["sh", REPOSITORY / "hooks/startup.sh", ws.root, MAIN]
    env = {**os.environ, "GITMEM_COMMAND": shlex.join(shipped.command())}
    assert "5433" in subprocess.check_output(script, env=env, text=True)
    assert subprocess.run(script, env={**env, "GITMEM_COMMAND": "/nowhere"}).returncode == 0
