"""`forget` hides what was erased from `recover`, the block and `search --said`, and no more."""

import json
import time

import pytest
from support import GROUP, MAIN, Workspace, git
from transcript_stores import JsonlChat

from gitmem import Memory

NOTE = "The gift for Bo is a walnut metronome"
OTHER = ["The spare key is under the blue gnome.", "Bo wants a lift on Friday."]


@pytest.fixture
def chat(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "state"))
    chat = JsonlChat(tmp_path / "state" / "agents")
    chat.user(OTHER[0])
    chat.user("A metronome in walnut would make a fine gift.")
    chat.user(OTHER[1])
    chat.user("I settled on the metronome, note that.")
    chat.assistant("Noted: walnut it is.")
    return chat


def offered(ws):
    found = ws.memory.search("gnome lift metronome walnut", said=True)
    recovered = {message.text for message in ws.memory.recover(no_limit=True).messages}
    assert {message.text for message in found.said} == recovered and found.warnings == []
    block = ws.cli("startup").out
    assert all(text in block for text in recovered) and "metronome" not in block
    return recovered


def test_an_entry_takes_its_turn_and_its_mentions_along(ws, chat):
    ws.memory.forget(entry=ws.memory.wal(NOTE).id, yes=True)
    assert offered(ws) == set(OTHER)
    state = b"".join(file.read_bytes() for file in ws.git_dir.glob("gitmem/erased-*"))
    assert state and b"walnut" not in state
    chat.clock = time.time() + 60
    chat.user(NOTE)
    assert NOTE in [message.text for message in ws.memory.recover().messages]


def test_a_turn_about_something_else_stays(ws, chat):
    chat.user("The bins go out on Monday.")
    ws.memory.forget(entry=ws.memory.wal(NOTE).id, yes=True)
    assert ws.memory.search("bins", said=True).said


def test_a_turn_in_another_language_goes(ws, chat):
    chat.user("Mein Arzt hat eine Herzschwäche festgestellt.")
    ws.memory.forget(entry=ws.memory.wal("Ada has a weak heart, says the doctor").id, yes=True)
    assert (
        not ws.memory.search("Arzt", said=True).said and ws.memory.search("gnome", said=True).said
    )


def test_a_file_takes_what_its_lines_said(ws, chat):
    ws.record("memory/gifts.md", f"# Gifts\n- {NOTE}\n")
    ws.memory.forget(path="memory/gifts.md", yes=True)
    texts = [message.text for message in ws.memory.recover().messages]
    assert set(OTHER) <= set(texts) and not any("fine gift" in text for text in texts)


def test_a_session_takes_its_own_talk_only(ws, chat, tmp_path):
    JsonlChat(tmp_path / "state" / "agents", GROUP).user("The gnome is ugly.")
    ws.session(GROUP).wal("Dinner is at eight")
    ws.owner.forget(from_session=GROUP, yes=True)
    assert [(m.session, m.text) for m in ws.owner.search("gnome", said=True).said] == [
        (MAIN, OTHER[0])
    ]


def test_a_transcript_that_was_not_at_hand_is_filtered_too(ws, tmp_path):
    ws.memory.forget(entry=ws.memory.wal(NOTE).id, yes=True)
    talk = tmp_path / "talk.jsonl"
    rows = [{"role": "user", "content": text} for text in (f"So: {NOTE.lower()}!", *OTHER)]
    talk.write_text("".join(json.dumps(row) + "\n" for row in rows))
    assert [m.text for m in Memory(ws.root, transcript=talk).recover().messages] == OTHER


@pytest.mark.parametrize("by_text", [False, True])
def test_another_machines_erasure_hides_as_little(ws, chat, tmp_path, by_text):
    entry = ws.memory.wal(NOTE)
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    ws.memory.sync(str(tmp_path / "remote.git"), yes=True)
    other = Workspace(tmp_path / "other")
    Memory().clone(str(tmp_path / "remote.git"), other.root)
    other.owner.forget(**({"text": "metronome"} if by_text else {"entry": entry.id}), yes=True)
    other.memory.sync()
    ws.memory.sync()
    assert offered(ws) == {*OTHER, *["Noted: walnut it is."] * by_text}
