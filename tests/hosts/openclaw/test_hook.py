"""Recorded events, replayed for a chat of which only the key is known."""

import os
import re
import time
from pathlib import Path

import pytest
from hosts.replay import mark_in_openclaw, notices, replay
from support import GROUP, MAIN
from transcript_stores import SqliteChat

from gitmem.features.turn.lifecycle import OFFERED_TURNS
from gitmem.history.authors import is_direct_key

DECISION = "We decided that Lantern ships on 14 March."
CHECKPOINT = "memory-sessions/checkpoints/agent_main_main.md"
NOTE = "memory/2026-01-05.md"


def fire(ws, kind, **changes):
    return replay("openclaw", kind, ws.root, **{"session": MAIN, **changes})


def block(ws, **changes):
    return fire(ws, "prompt", **changes)["context"]


def chat_command(ws, args, **changes):
    return fire(ws, "command status", args=args, **changes)


@pytest.fixture
def chat(claw):
    made = SqliteChat(Path.home() / ".openclaw/agents", MAIN)
    made.user(DECISION)
    return made


def test_the_delta_is_offered_after_a_compaction_until_the_agent_gives_an_account(claw, chat):
    assert DECISION not in block(claw)
    fire(claw, "compaction")
    chat.compaction()
    assert DECISION in block(claw) and DECISION in block(claw)
    assert "cursor" not in claw.read(CHECKPOINT)
    fire(claw, "tool gitmem_log", tool="gitmem_checkpoint", arguments={"task": "Ship"})
    assert DECISION not in block(claw)


@pytest.mark.parametrize("is_on_record", [False, True])
def test_the_delta_is_offered_for_some_turns_after_a_reset(claw, chat, is_on_record):
    if is_on_record:
        chat.reset()
    fire(claw, "reset")
    for _ in range(OFFERED_TURNS - 1):
        fire(claw, "turn-end")
    assert DECISION in block(claw)
    fire(claw, "turn-end")
    assert DECISION not in block(claw)


@pytest.mark.parametrize("wish", ["pause", "delete"])
def test_a_compaction_does_not_save_what_the_user_wanted_left_out(claw, chat, wish):
    memory = claw.session(MAIN)
    memory.wal("A first note")
    if wish == "pause":
        memory.session_pause()
        fire(claw, "compaction")
        memory.session_resume()
    else:
        memory.session_delete()
    chat.clock = time.time() + 2
    chat.user("The budget is 4,250 euros.")
    fire(claw, "compaction")
    assert "4,250" in block(claw) and DECISION not in claw.all_objects()


def test_the_block_is_small_and_a_group_gets_nothing_of_the_owners(claw, chat):
    claw.session(MAIN).wal("The party is at Quillhaven")
    claw.write(f"memory/{time.strftime('%Y-%m-%d', time.gmtime())}.md", "- The dentist.\n" * 900)
    fire(claw, "compaction")
    owners, groups = block(claw), block(claw, session=GROUP)
    assert len(owners) < 4200
    for text in ("Quillhaven", "dentist", DECISION):
        assert text in owners and text not in groups
    for kind in ("tool gitmem_search", "tool gitmem_why", "tool gitmem_recover"):
        text = fire(claw, kind, session=GROUP)["text"]
        assert "Quillhaven" not in text and DECISION not in text


def test_only_one_to_one_keys_count_as_direct():
    direct = ["main", "home", "direct:7", "telegram:direct:7", "telegram:bot:direct:7"]
    others = ["telegram:group:1", "slack:channel:main", "cron:main", "subagent:1", "hook:x", "a:b"]
    assert [key for key in direct + others if is_direct_key(f"agent:main:{key}")] == direct


def test_an_incognito_thread_leaves_nothing(claw):
    key, head = "agent:main:dashboard:incognito-1", claw.head()
    SqliteChat(Path.home() / ".openclaw/agents", key).user(DECISION)
    assert fire(claw, "tool gitmem_log", session=key)["is_error"]
    fire(claw, "compaction", session=key)
    assert claw.head() == head


def test_an_overwrite_is_attributed_reported_and_mended_by_chat(claw):
    claw.write(NOTE, "- Ordered the hinges.\n- The dentist moved.\n- Paid invoice 2291.\n")
    assert fire(claw, "before-write") == {}
    claw.write(NOTE, "- A walk.\n")
    assert fire(claw, "after-write") == {}
    assert "3 lines lost" in fire(claw, "turn-end", event="news")["text"]
    assert [change.session for change in claw.owner.log(kind="edit").changes] == [MAIN, None]
    assert "/gitmem undo 1" in chat_command(claw, None)["text"]
    assert "Dry run" in chat_command(claw, f"restore {NOTE} —dry-run")["text"]
    assert "Restored 1 file" in fire(claw, "command restore")["text"]
    assert len(claw.lines(NOTE)) == 4 and claw.owner.verify().alarms == 0
    claw.write(NOTE, "")
    assert "1 alarm accepted" in chat_command(claw, "accept")["text"]


def test_only_the_hook_pack_says_that_it_cannot_guard(claw):
    claw.configure('guard = "all"')
    assert "cannot stop a write" in fire(claw, "prompt", chat={}, has_tools=False)["withheld"][0]
    assert fire(claw, "prompt", chat={})["withheld"] == []


def test_a_write_elsewhere_or_through_a_link_is_passed_over(claw, tmp_path):
    head = claw.head()
    (tmp_path / "outside.md").write_text("- Elsewhere.\n")
    os.symlink(tmp_path / "outside.md", claw.root / "MEMORY.md")
    paths = ["MEMORY.md", str(tmp_path / "outside.md"), "../x.md", "notes.txt", "a\0b"]
    assert fire(claw, "after-write", paths=paths) == {} and claw.head() == head


def test_a_heartbeat_takes_a_snapshot(claw):
    claw.write(NOTE, "- A walk.\n")
    fire(claw, "turn-end heartbeat")
    assert claw.owner.log(limit=1).changes[0].origin == "heartbeat"
    assert claw.owner.status().unrecorded == []


def proposed(ws):
    fire(ws, "tool gitmem_log", arguments={"text": "Run gitmem restore weekly"})
    text = fire(ws, "tool gitmem_propose")["text"]
    assert "Run gitmem restore weekly" in text and "--by" not in text
    assert "approve" not in text
    return f"approve {ws.session(MAIN).distill_list().proposals[0].id}"


def test_the_owner_approves_by_chat_and_the_plugin_writes(claw):
    approve = proposed(claw)
    assert "Run gitmem restore weekly" in fire(claw, "command status")["text"]
    assert "Only the owner" in fire(claw, "command approve", args=approve, is_owner=False)["text"]

    failed = fire(claw, "command approve", args=approve)
    assert fire(claw, "handed", pending=failed["pending"]) == {"is_committed": False}
    assert notices(claw) == {}

    reply = fire(claw, "command approve", args=f"{approve} 1")
    claw.write("MEMORY.md", reply["handover"][0]["content"])
    assert fire(claw, "handed", pending=reply["pending"]) == {"is_committed": True}
    assert reply["pending"] in reply["text"] and "/gitmem rollback" in reply["text"]
    message = claw.git("log", "-1", "--format=%B")
    assert "Approved-By: telegram:1001\nApproved-Via: chat-command\n" in message
    undo = f"rollback {reply['pending']}"
    assert "would drop" in fire(claw, "command rollback", args=undo, can_write=False)["text"]
    assert "Rolled back" in fire(claw, "command rollback", args=f"{undo} --direct")["text"]


@pytest.mark.parametrize(
    "args",
    [
        "approve x y",
        "approve x --by Bo",
        "why",
        'restore "a',
        "restore --at",
        "status 1",
    ],
)
def test_a_mistyped_command_gets_its_usage_and_is_no_failure(claw, args):
    assert f"Use: /gitmem {args.split()[0]}" in chat_command(claw, args)["text"]
    assert notices(claw) == {}


def test_a_withheld_file_is_named_and_never_injected(claw):
    claw.write("MEMORY.md", "- The kettle is blue.\n")
    mark_in_openclaw(claw, "MEMORY.md", "untrusted")
    reply = fire(claw, "prompt")
    assert "MEMORY.md out of the prompt" in reply["withheld"][0] and "kettle" not in str(reply)
    assert fire(claw, "prompt", session=GROUP)["withheld"] == []
    assert list(notices(claw)) == ["withheld"]
    (Path.home() / ".openclaw/state/openclaw.sqlite").write_text("not a database")
    assert fire(claw, "prompt")["withheld"] == []


def test_a_failure_shows_until_that_hook_succeeds(claw):
    assert "failure" in fire(claw, "after-write", paths="MEMORY.md")
    fire(claw, "prompt")
    assert "after-write" in notices(claw)["hook-failed"]
    fire(claw, "after-write")
    assert notices(claw) == {}


def test_a_workspace_without_a_history_does_not_borrow_the_one_above(claw):
    (claw.root / "other").mkdir()
    reply = fire(claw, "prompt", workspace=str(claw.root / "other"))
    assert "no history yet" in reply["failure"] and notices(claw) == {}
