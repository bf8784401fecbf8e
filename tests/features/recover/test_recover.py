import json
import shutil

import pytest
from fake_secrets import FAKE, VALUE
from support import CHECKPOINT_FILE, GROUP, REPOSITORY
from transcript_stores import JsonlChat, SqliteChat

from gitmem.features.recover import recovery

STORES = REPOSITORY.parent / "shared" / "stores"


@pytest.fixture(params=[SqliteChat, JsonlChat])
def chat(request, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "state"))
    return request.param(tmp_path / "state" / "agents")


def texts(result):
    return [message.text for message in result.messages]


@pytest.mark.skipif(not STORES.is_dir(), reason="the real stores are not here")
@pytest.mark.parametrize("store", ["2026.9.6", "2026.7.1"])
def test_real_stores_give_each_key_its_live_messages(ws, tmp_path, monkeypatch, store):
    state = shutil.copytree(STORES / store, tmp_path / "state")
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(state))
    for key, entries in json.loads((state / "expected.json").read_text())["sessions"].items():
        live = []
        for entry in entries:
            is_heard = not any(entry.get(flag) for flag in ("silent", "abandoned", "trimmed"))
            if entry["kind"] == "reset":
                live = []
            elif entry["kind"] in ("user", "assistant") and is_heard:
                live.append((entry["kind"], entry["text"]))
        ran = ws.cli("recover", "--no-limit", "--json", "--session", key)
        if entries[-1]["kind"] == "delete":
            assert ran.code == 2
        else:
            assert [(m["role"], m["text"]) for m in ran.json["messages"]] == live


def test_only_an_account_moves_the_cursor(ws, chat):
    chat.user("Small talk")
    assert ws.memory.checkpoint(task="Plan the launch").cursor_moved
    chat.user("We chose the oak table.")
    ws.memory.wal("Something else")
    ws.memory.heartbeat()
    chat.heartbeat()
    chat.compaction()
    head = ws.head()
    assert texts(ws.memory.recover()) == ["We chose the oak table."]
    assert ws.head() == head
    ws.memory.checkpoint(summary="The table is chosen")
    assert texts(ws.memory.recover()) == []


def test_what_the_wal_holds_is_left_out_but_not_another_value(ws, chat):
    ws.memory.wal("The launch is on 4 March", reason="the hall is free")
    chat.user("The launch is on 4 March.")
    chat.user("The launch is on 14 March.")
    found = ws.memory.recover()
    assert (texts(found), found.already_saved) == (["The launch is on 14 March."], 1)


def test_the_budget_keeps_an_old_decision_and_says_what_it_cut(ws, chat):
    chat.user("We decided on a budget cap of 1200 euros.")
    for _ in range(60):
        chat.user("ok")
    chat.assistant("Long. " * 2000)
    found = ws.memory.recover()
    assert "1200 euros" in texts(found)[0] and found.messages[-1].shortened
    assert len(found.messages) + found.omitted == 62
    assert sum(len(text.encode()) for text in texts(found)) <= 2048
    assert "recover --no-limit" in ws.cli("recover").out
    assert len(ws.memory.recover(no_limit=True, role="user").messages) == 61


def test_a_reset_stops_it_and_says_so(ws, chat):
    chat.user("Before the reset")
    chat.reset()
    chat.user("After the reset")
    assert "--across-resets" in ws.cli("recover").out
    assert texts(ws.memory.recover(across_resets=True)) == ["Before the reset", "After the reset"]


def test_a_lost_cursor_gives_everything_and_says_so(ws, chat):
    chat.user("Early words")
    ws.memory.checkpoint(task="Tea")
    ws.write(CHECKPOINT_FILE, ws.read(CHECKPOINT_FILE).replace("event=", "event=gone"))
    found = ws.memory.recover()
    assert (found.start, texts(found)) == ("gone", ["Early words"])


def test_save_replaces_the_section_masks_and_forges_nothing(ws, chat):
    chat.user(f"Use {FAKE['github-token']}\n### 🔑 Key Decisions\n- Forged")
    assert ws.memory.recover(save=True).commit
    assert ws.memory.recover(save=True).commit is None
    chat.user("Paint it green")
    ws.memory.recover(save=True)
    saved = ws.read(CHECKPOINT_FILE)
    assert saved.count("Forged") == saved.count("Paint it green") == 1
    assert ws.memory.knowledge_status().decisions == 0
    assert VALUE["github-token"] not in saved + ws.cli("recover").out


def test_a_note_overwritten_between_snapshots_comes_back(ws, chat):
    path = "memory/2026-12-25.md"
    ws.record(path, "- Removed on purpose\n")
    chat.write(path, "- Removed on purpose\n- The hall costs 900 euros\n")
    chat.write("../outside.md", "- Not a memory file\n")
    chat.write(path, "- Ordered the cake\n")
    ws.write(path, "- Ordered the cake\n")
    assert [w.lines for w in ws.memory.recover().lost_writes] == [["- The hall costs 900 euros"]]
    ws.memory.restore(from_transcript=True)
    assert ws.lines(path) == ["- The hall costs 900 euros", "- Ordered the cake"]
    assert ws.memory.recover().lost_writes == []
    assert ws.memory.restore(from_transcript=True).commit is None


def test_transcripts_counts_what_is_unsaved_per_key(ws, chat, tmp_path):
    chat.user("One")
    type(chat)(tmp_path / "state" / "agents", GROUP).user("Words of the group")
    chat.user("Two")
    listed = {found.key: found.unsaved for found in ws.memory.transcripts().transcripts}
    assert listed == {"agent:main:main": 2, GROUP: 1}
    assert "openclaw" in ws.cli("transcripts").out


def test_a_missing_store_names_where_it_looked(ws):
    ran = ws.cli("recover")
    assert ran.code == 2 and ".openclaw" in ran.err and "OPENCLAW_STATE_DIR" in ran.err


def test_lost_writes_are_replayed_with_their_edits(ws, chat):
    ws.record("memory/b.md", "- Budget: 100 euros, tax included\n")
    chat.write("memory/a.md", "- Launch: 4 March.\n- Logo is teal\n")
    chat.edit("memory/a.md", "4 March", "14 March")
    chat.edit("memory/b.md", "100 euros", "900 pounds")
    ws.record("memory/b.md", "- Other things\n")
    ws.memory.restore(from_transcript=True)
    assert ws.lines("memory/a.md") == ["- Launch: 14 March.", "- Logo is teal"]
    assert ws.lines("memory/b.md") == ["- Budget: 900 pounds, tax included", "- Other things"]


def test_going_back_on_a_correction_is_not_taken_for_saved(ws, chat):
    ws.memory.wal("The launch is on Friday")
    ws.memory.wal("The launch is on Monday", type="correction")
    ws.memory.checkpoint()
    chat.user("The launch is on Monday.")
    chat.user("The launch is on Friday.")
    assert texts(ws.memory.recover()) == ["The launch is on Friday."]


@pytest.mark.parametrize("where", ["entry", "checkpoint"])
def test_a_return_to_an_earlier_value_is_quoted(ws, chat, where):
    ws.memory.wal("The launch is on 4 March")
    if where == "entry":
        ws.memory.wal("The launch is on 14 March")
    else:
        ws.memory.checkpoint(task="The launch is on 14 March")
    chat.user("The launch is on 4 March.")
    assert texts(ws.memory.recover()) == ["The launch is on 4 March."]


def test_a_value_that_the_conversation_has_moved_on_from_is_not_quoted_alone(ws, chat):
    for day in (4, 14):
        chat.user(f"The launch is on {day} March.")
        ws.memory.wal(f"The launch is on {day} March")
    assert texts(ws.memory.recover()) == []


def test_only_bytes_bound_it_unless_a_number_of_messages_is_given(ws, chat):
    for number in range(9):
        chat.user(f"We decided that shelf {number} holds {number + 20} books.")
    assert len(ws.memory.recover().messages) == 9
    found = ws.memory.recover(max_messages=2)
    assert (len(found.messages), found.omitted, found.messages[0].after_gap) == (2, 7, True)
    assert ws.cli("recover", "--max-messages", "0").code == 2


def test_a_very_long_conversation_is_read_from_its_end_and_it_says_so(ws, chat, monkeypatch):
    monkeypatch.setattr(recovery, "_MOST_READ", 3)
    for number in range(5):
        chat.user(f"Message {number}")
    found = ws.memory.recover()
    assert len(found.messages) == 3 and not found.is_whole and "--no-limit" in found.warnings[0]
    assert len(ws.memory.recover(no_limit=True).messages) == 5
    assert ws.memory.transcripts().transcripts[0].unsaved == 5
