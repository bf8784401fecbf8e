"""Hermes's `state.db`: each message once, whatever its compactions copied."""

import json
import sqlite3

import pytest
from hosts.hermes.state import HermesChat
from hypothesis import given, settings
from hypothesis import strategies as st
from support import GROUP

from gitmem.errors import BadInput
from gitmem.history.conversations import open_file
from gitmem.transcripts.model import FileWrite, Message


def opened(chat):
    return open_file(f"{chat.path}#{chat.session_id}")


def texts(chat, *cursor):
    return [e.text for e in opened(chat).events(*cursor) if isinstance(e, Message)][::-1]


def talk(chat, *said):
    for number, text in enumerate(said):
        (chat.assistant if number % 2 else chat.user)(text)
    return list(said)


@settings(max_examples=15)
@given(
    st.lists(
        st.fixed_dictionaries(
            {
                "first": st.integers(0, 2),
                "last": st.integers(1, 4),
                "merged": st.booleans(),
                "same_times": st.booleans(),
                "rotated": st.booleans(),
            }
        ),
        max_size=3,
    )
)
def test_compactions_double_nothing_and_what_was_said_twice_stays_twice(tmp_path_factory, kinds):
    chat, said = HermesChat(tmp_path_factory.mktemp("hermes")), []
    for number, kind in enumerate(kinds):
        said += talk(chat, "Go on.", f"Step {number}.", "Go on.", "Done.", "Go on.", "Done.")
        chat.compaction(**kind)
    said += talk(chat, "Go on.", "Done.")
    assert texts(chat) == said


def test_a_cursor_holds_across_a_compaction(tmp_path):
    chat = HermesChat(tmp_path)
    talk(chat, "One.", "Two.", "Three.", "Four.")
    cursor = opened(chat).tip()
    chat.user("Five.")
    chat.compaction(first=1, last=3)
    chat.assistant("Six.")
    transcript = opened(chat)
    assert [e.text for e in transcript.events(cursor)] == ["Six.", "Five."]
    assert transcript.stopped == "cursor"
    assert texts(chat, opened(chat).tip()) == []


def test_what_the_user_undid_is_left_out_also_where_a_compaction_had_copied_it(tmp_path):
    chat = HermesChat(tmp_path)
    talk(chat, "One.", "Two.", "Wrong.", "Wrong indeed.")
    chat.compaction(last=2)
    chat.undo(2)
    talk(chat, "Right.")
    assert texts(chat) == ["One.", "Two.", "Right."]


def test_only_what_a_person_said_is_the_users(tmp_path):
    chat = HermesChat(tmp_path)
    parts = [{"type": "text", "text": "See this plan."}, {"type": "image_url", "image_url": {}}]
    chat.user("\0json:" + json.dumps(parts))
    chat.user("[IMPORTANT: Background process 12 completed.]")
    chat.user("[System: Your previous response was truncated.]")
    chat.row(role="system", content="Be brief.")
    assert texts(chat) == ["See this plan."]


def test_writes_name_their_files_and_failed_ones_are_left_out(tmp_path):
    chat = HermesChat(tmp_path, cwd="/work/shop")
    chat.tool("memory", {"action": "add", "target": "user", "content": "Ada likes tea."})
    chat.tool("memory", {"action": "add", "content": "Over the cap."}, failed=True)
    replace = {"action": "replace", "old_text": "tea", "content": "Ada likes coffee."}
    chat.tool("memory", {"target": "user", "operations": [replace]})
    chat.write("SOUL.md", "A project's file.")
    writes = [e for e in opened(chat).events() if isinstance(e, FileWrite)][::-1]
    assert [(e.path, e.replaced, e.texts) for e in writes] == [
        (f"{tmp_path}/memories/USER.md", [""], ["Ada likes tea."]),
        (f"{tmp_path}/memories/USER.md", ["Ada likes tea."], ["Ada likes coffee."]),
        ("/work/shop/SOUL.md", [], ["A project's file."]),
    ]


def test_a_store_gives_the_callers_conversation_and_never_picks_anothers(ws, tmp_path):
    own, group = HermesChat(tmp_path), HermesChat(tmp_path, "telegram", session_key=GROUP)
    talk(own, "Between us.")
    talk(group, "Hello all.")

    def recovered(*words):
        found = ws.cli("recover", "--json", "--transcript", own.path, *words).json
        return [message["text"] for message in found["messages"]] if "messages" in found else found

    assert recovered() == ["Between us."]
    assert recovered("--session", GROUP) == ["Hello all."]
    assert recovered("--session", group.session_id) == ["Hello all."]
    refused = recovered("--session", "agent:main:slack:dm:7")["error"]
    assert "2 conversations" in refused["message"] and "state.db#" in refused["hint"]


def test_odd_stores_are_named(tmp_path):
    chat = HermesChat(tmp_path)
    talk(chat, "Hello.")
    with pytest.raises(BadInput, match="no conversation 'nope'"):
        open_file(f"{chat.path}#nope")
    chat.sql("UPDATE schema_version SET version=99")
    chat.sql("ALTER TABLE messages DROP COLUMN compacted")
    assert texts(chat) == ["Hello."] and "schema 99" in opened(chat).warnings[0]

    torn = tmp_path / "torn.db"
    torn.write_bytes(chat.path.read_bytes()[:150])
    assert "cannot be read" in open_file(str(torn)).warnings[0]
    other = sqlite3.connect(tmp_path / "other.db")
    other.execute("CREATE TABLE cats (name)")
    other.close()
    with pytest.raises(BadInput, match="not a transcript"):
        open_file(str(tmp_path / "other.db"))
