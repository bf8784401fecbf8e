"""nanobot: `init` knows its layout, and its session files are read."""

import base64
import json
import time
from pathlib import Path

import pytest
from support import MAIN, Workspace, run_in_process

WORKSPACE_ID = "5a" * 16


@pytest.fixture
def bot():
    ws = Workspace(Path.home() / "bots/garden")
    for path in ("AGENTS.md", "SOUL.md", "USER.md", "memory/MEMORY.md"):
        ws.write(path, "# Notes\n")
    ws.write("memory/history.jsonl", '{"session_key": "telegram:7", "content": "A summary."}\n')
    ws.write("memory/.cursor", "1")
    ws.write(".nanobot/workspace-id", f"{WORKSPACE_ID}\n")
    ws.memory.init()
    yield ws
    assert ws.owner.check().findings == []


def save(key, *rows, header="x"):
    """As nanobot does it: the whole file anew, with a first line that changes."""
    name = base64.urlsafe_b64encode(key.encode()).decode().rstrip("=")
    path = Path.home() / f".nanobot/sessions/{WORKSPACE_ID}/{name}.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    stamped = [{**row, "timestamp": f"2026-03-02T10:00:0{n}.000001"} for n, row in enumerate(rows)]
    records = [{"_type": "metadata", "key": key, "metadata": header}, *stamped]
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records))


def user(text, **flags):
    return {"role": "user", "content": text, **flags}


def recovered(ws, key=MAIN):
    return [message.text for message in ws.session(key).recover(no_limit=True).messages]


def test_init_leaves_room_for_its_repository_and_a_rule_goes_where_it_is_loaded(bot):
    assert not (bot.root / ".git").exists()
    assert "memory/.cursor" not in bot.git("ls-tree", "-r", "main")
    bot.memory.wal("Never water at noon", type="constraint")
    bot.memory.distill_approve(bot.memory.distill_propose().id, by="Ada")
    assert "Never water at noon" in bot.read("memory/MEMORY.md")
    assert not (bot.root / "MEMORY.md").exists()


def test_each_chat_gets_only_what_was_said_in_it(bot):
    context = "[Runtime Context — metadata only]\nChannel: cli\n[/Runtime Context]"
    save(
        "cli:direct",
        user(f"Plant leeks.\n\n{context}"),
        user("/compact", _command=True),
        user("Continue the active task.", _hidden_history=True),
        user("A timer fired.", _automation_turn={"kind": "cron"}),
    )
    save("telegram:7", user("Hello from the phone."))
    assert recovered(bot) == ["Plant leeks."]
    assert recovered(bot, "telegram:7") == ["Hello from the phone."]
    assert sorted(found.key for found in bot.owner.transcripts().transcripts) == [
        MAIN,
        "telegram:7",
    ]


def test_a_cursor_outlives_the_next_save(bot):
    save("cli:direct", user("Plant leeks."))
    bot.memory.checkpoint(task="Planting")
    save("cli:direct", user("Plant leeks."), user("And kale."), header="a longer first line")
    assert recovered(bot) == ["And kale."]


def test_its_times_are_the_machines_own(bot, monkeypatch):
    save("cli:direct", user("Plant leeks."))
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "JST-9")
        time.tzset()
        (message,) = bot.memory.recover().messages
    time.tzset()
    assert message.time == "2026-03-02T01:00:00.000Z"


def test_install_names_the_way_that_works():
    done = run_in_process("install", "nanobot")
    assert done.code == 2 and "gitmem init" in done.err


def test_undoing_a_dream_says_that_its_cursor_stays(bot):
    bot.append("memory/MEMORY.md", "- Ada dislikes cats.\n")
    bot.write("memory/.dream_cursor", "9")
    undone = bot.cli("rollback", bot.memory.snapshot().id)
    assert "cats" not in bot.read("memory/MEMORY.md")
    assert "memory/.dream_cursor" in undone.out + undone.err
