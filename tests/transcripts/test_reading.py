"""The live branch, cursors and resets, in every format."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transcript_stores import KEY, ClaudeChat, JsonlChat, SqliteChat

from gitmem.errors import BadInput
from gitmem.history.conversations import open_file
from gitmem.hosts.openclaw import transcripts
from gitmem.transcripts.model import FileWrite, Message

OPENCLAW = pytest.mark.parametrize("kind", [JsonlChat, SqliteChat])
EVERY_FORMAT = pytest.mark.parametrize("kind", [JsonlChat, SqliteChat, ClaudeChat])


def begin(kind, folder):
    """A chat, and a function that opens its transcript afresh."""
    if kind is ClaudeChat:
        chat = ClaudeChat(folder / "chat.jsonl")
        return chat, lambda: open_file(str(chat.path))
    return kind(folder), lambda: transcripts.find(KEY, str(folder))


def texts(transcript, *args, **options):
    return [e.text for e in transcript.events(*args, **options) if isinstance(e, Message)][::-1]


def writes(transcript):
    return [(e.tool, e.path, e.texts) for e in transcript.events() if isinstance(e, FileWrite)]


@EVERY_FORMAT
def test_messages_after_the_cursor_across_a_compaction(kind, tmp_path):
    chat, opened = begin(kind, tmp_path)
    assert opened().tip() is None
    saved = chat.user("saved")
    cursor = opened().tip()
    assert (cursor.event_id, cursor.session_id) == (saved, chat.session_id)
    long = "one\u2028two " * 300 + "end"
    first = chat.user(long)
    chat.compaction()
    chat.assistant("three", thinking="private")
    transcript = opened()
    newest, oldest = transcript.events(cursor)
    assert (newest.role, newest.text) == ("assistant", "three")
    assert oldest == Message(
        role="user",
        text=long,
        id=first,
        time="2026-03-02T12:00:0" + ("2" if kind is ClaudeChat else "3") + ".000Z",
    )
    assert (transcript.stopped, transcript.warnings) == ("cursor", [])
    assert texts(transcript, cursor.replace(event_id="gone")) == ["saved", long, "three"]
    assert transcript.stopped == "start"


@EVERY_FORMAT
def test_only_writes_that_did_not_fail(kind, tmp_path):
    chat, opened = begin(kind, tmp_path)
    chat.write("a.md", "first")
    chat.write("b.md", "refused", failed=True)
    chat.edit("a.md", "first", "second")
    chat.edit("a.md", "absent", "refused", failed=True)
    chat.tool("read", {"path": "a.md", "content": "not a write"})
    assert writes(opened()) == [("edit", "a.md", ["second"]), ("write", "a.md", ["first"])]
    assert texts(opened()) == []


def test_a_write_through_tool_call(tmp_path):
    chat, opened = begin(SqliteChat, tmp_path)
    for name in ("write", "openclaw:core:write", "mcp:files:write"):
        chat.tool("tool_call", {"id": name, "args": {"path": "a.md", "content": name}})
    assert [found for *_, found in writes(opened())] == [["openclaw:core:write"], ["write"]]


def test_claude_parallel_calls_sidechains_and_chatter(tmp_path):
    chat, opened = begin(ClaudeChat, tmp_path)
    chat.user("<system-reminder>hidden</system-reminder>\nSave all three.")
    rows = {}
    for name in "abc":
        edits = {"file_path": name, "edits": [{"new_string": "1"}, {"new_string": "2"}]}
        call = {"type": "tool_use", "id": name, "name": "MultiEdit", "input": edits}
        rows[name] = chat.block(call, "one reply")
    for name in "cba":
        chat.rewind(rows[name])
        chat.result(name, failed=name == "b")
    chat.user("<command-name>/cost</command-name>")
    chat.event("user", isSidechain=True, message={"content": "a subagent's prompt"})
    assert writes(opened()) == [("edit", "c", ["1", "2"]), ("edit", "a", ["1", "2"])]
    assert texts(opened()) == ["Save all three."]


@OPENCLAW
def test_noise_is_dropped_but_not_words_that_resemble_it(kind, tmp_path):
    chat, opened = begin(kind, tmp_path)
    chat.heartbeat()
    chat.assistant("NO_REPLY")
    chat.user("Why did you say HEARTBEAT_OK?")
    chat.assistant("NO_REPLY means silence.")
    fence = 'Sender (untrusted metadata):\n```json\n{"id": "1"}\n```\n\n'
    chat.user([{"type": "text", "text": f"{fence}[Fri 2026-03-06 05:13 UTC] [Fri night] tea"}])
    assert texts(opened()) == [
        "Why did you say HEARTBEAT_OK?",
        "NO_REPLY means silence.",
        "[Fri night] tea",
    ]


@OPENCLAW
def test_automatic_resets_are_crossed_and_manual_ones_are_not(kind, tmp_path):
    chat, opened = begin(kind, tmp_path)
    chat.user("zero")
    cursor = opened().tip()
    chat.user("one")
    chat.reset("new")
    chat.user("two")
    chat.reset("daily")
    chat.user("three")
    transcript = opened()
    assert (texts(transcript, cursor), transcript.stopped) == (["two", "three"], "reset")
    assert texts(transcript, cursor, across_resets=True) == ["one", "two", "three"]
    assert transcript.stopped == "cursor"


@OPENCLAW
def test_a_reset_with_nothing_unsaved_behind_it_is_not_reported(kind, tmp_path):
    chat, opened = begin(kind, tmp_path)
    chat.user("saved")
    cursor = opened().tip()
    chat.heartbeat()
    chat.reset()
    transcript = opened()
    assert (texts(transcript, cursor), transcript.stopped) == ([], "cursor")


def test_only_the_cursor_says_whose_an_unlisted_archive_is(tmp_path):
    old, opened = begin(JsonlChat, tmp_path)
    old.user("saved")
    cursor = opened().tip()
    old.user("unsaved")
    old.reset()
    JsonlChat(tmp_path).user("new")
    assert texts(opened(), across_resets=True) == ["new"]
    assert texts(opened(), cursor, across_resets=True) == ["unsaved", "new"]


def test_earlier_windows_are_read_unless_they_are_another_keys(tmp_path):
    chat, opened = begin(SqliteChat, tmp_path)
    chat.user("one")
    chat.new_window("reset")
    chat.user("two")
    chat.new_window("rollover")
    chat.user("three")
    assert texts(opened()) == ["two", "three"]
    assert texts(opened(), across_resets=True) == ["one", "two", "three"]
    cursor = opened().tip()
    chat.key = "agent:main:fork"
    chat.new_window("fork")
    assert (
        texts(
            transcripts.find(chat.key, str(tmp_path)),
            cursor.replace(event_id="x"),
            across_resets=True,
        )
        == []
    )


def test_a_cursor_survives_renumbering(tmp_path):
    chat, opened = begin(SqliteChat, tmp_path)
    for text in "abcd":
        chat.user(text)
    cursor = opened().tip()
    chat.user("e")
    chat.trim(3)
    assert opened().tip().generation != cursor.generation
    assert texts(opened(), cursor) == ["e"]


@pytest.mark.parametrize("in_database", [False, True])
def test_cold_storage(tmp_path, in_database):
    chat, opened = begin(SqliteChat, tmp_path)
    chat.user("saved")
    cursor = opened().tip()
    chat.user("unsaved")
    chat.freeze(in_database)
    assert texts(opened(), cursor) == ["unsaved"]
    assert opened().tip().seq == 2
    assert [found.state for found in transcripts.discover(str(tmp_path))] == ["cold"]


@EVERY_FORMAT
@settings(max_examples=40)
@given(
    st.lists(
        st.tuples(st.sampled_from(["say", "say", "rewind", "mark", "compact"]), st.integers(0, 9)),
        max_size=14,
    )
)
def test_any_history_against_a_list(kind, tmp_path_factory, steps):
    chat, opened = begin(kind, tmp_path_factory.mktemp("chat"))
    live, saved, cursor = [(chat.user("first"), "first")], [], None
    for count, (step, number) in enumerate(steps):
        if step == "compact":
            chat.compaction()
        elif step == "mark":
            saved, cursor = list(live), opened().tip()
        else:
            if step == "rewind":
                del live[number % len(live) + 1 :]
                chat.rewind(live[-1][0])
            live.append((chat.user(f"message {count}"), f"message {count}"))
    transcript = opened()
    assert texts(transcript, across_resets=True) == [text for _, text in live]
    assert texts(transcript, cursor) == [pair[1] for pair in live if pair not in saved]
    assert (transcript.stopped, transcript.warnings) == ("cursor" if cursor else "start", [])


@OPENCLAW
def test_a_rewind_to_before_the_first_message(kind, tmp_path):
    chat, opened = begin(kind, tmp_path)
    chat.user("abandoned")
    chat.rewind(None)
    assert (texts(opened()), opened().tip()) == ([], None)
    chat.user("afresh")
    assert texts(opened()) == ["afresh"]


def test_flat_rows_get_ids_that_are_distinct_and_survive_appends(tmp_path):
    path = tmp_path / "flat.jsonl"
    row = json.dumps({"role": "user", "content": "ok", "id": 7, "ts": "2026-03-02 13:00+01:00"})
    path.write_text(f"{row}\n{row}")
    cursor = open_file(str(path)).tip()
    path.write_text(f"{row}\n{row}\n{row}\n")
    (new,) = open_file(str(path)).events(cursor)
    assert new.time == "2026-03-02T12:00:00.000Z"


@OPENCLAW
def test_keys_agents_and_case(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "odd ?#%41 name"))
    room = "agent:main:matrix:channel:"
    for key in ("agent:main:picnic", "agent:work:picnic", room + "!ab:x", room + "!Cd:x"):
        kind(tmp_path / "odd ?#%41 name" / "agents", key).user(key)
    assert texts(transcripts.find("agent:Work:Picnic")) == ["agent:work:picnic"]
    assert texts(transcripts.find("agent:main:Matrix:channel:!Cd:x")) == [room + "!Cd:x"]
    for key in (room + "!AB:x", room + "!cd:x", "agent:main:\udcff", "lunch"):
        with pytest.raises(BadInput) as caught:
            transcripts.find(key)
        assert caught.value.code == "no-transcript"
        assert "picnic" not in caught.value.message + caught.value.hint
    resumes = [found.resume for found in transcripts.discover()]
    assert len(resumes) == 4 and f"openclaw chat --session '{room}!Cd:x'" in resumes


def test_no_store_says_where_it_looked(tmp_path):
    JsonlChat(tmp_path).user("outside the agents folder")
    for key in (KEY, "agent:../other:main"):
        with pytest.raises(BadInput) as caught:
            transcripts.find(key, str(tmp_path / "agents"))
        assert caught.value.code == "no-transcript-store"
        assert str(tmp_path / "agents") in caught.value.message
        for way in ("OPENCLAW_STATE_DIR", "agents_dir", "--transcript"):
            assert way in caught.value.hint


def test_discovery_skips_copies_and_guesses_no_owner(tmp_path):
    chat = JsonlChat(tmp_path)
    chat.reset()
    stem = chat.session_id
    copies = [".jsonl.bak", ".trajectory.jsonl", ".checkpoint.1.jsonl", ".jsonl.reset.1772452800"]
    for name in [*(stem + copy for copy in copies), "other.jsonl.deleted.1772452800000"]:
        (chat.folder / name).write_bytes(chat.path.read_bytes())
    gone = SqliteChat(tmp_path, "agent:work:gone")
    gone.user("deleted")
    archive = gone.delete()
    assert [(each.agent, each.key, each.state) for each in transcripts.discover(str(tmp_path))] == [
        ("main", KEY, "live"),
        ("main", KEY, "reset"),
        ("main", None, "deleted"),
        ("work", gone.key, "deleted"),
    ]
    with pytest.raises(BadInput) as caught:
        transcripts.find(gone.key, str(tmp_path))
    assert str(archive) in caught.value.hint
    assert texts(open_file(str(archive))) == ["deleted"]


@pytest.mark.parametrize(("kind", "allowed"), [(JsonlChat, []), (SqliteChat, ["_sqlite3"])])
def test_a_read_imports_only_what_it_needs(kind, allowed, tmp_path):
    kind(tmp_path).user("short")
    code = f"""
import sys
before = set(sys.modules)
from gitmem.hosts.openclaw import transcripts
assert len(list(transcripts.find({KEY!r}, {str(tmp_path)!r}).events())) == 1
heavy = "_sqlite3 backports.zstd compression.zstd tempfile typing pathlib dataclasses".split()
print(*(name for name in heavy if name in set(sys.modules) - before))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout.split() == allowed
