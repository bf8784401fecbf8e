"""Damaged, busy, growing and enormous transcripts give what can be read, and a warning."""

import io
import json
import os
import random
import subprocess
import sys
import tracemalloc
from pathlib import Path
from unittest import mock

import pytest
import transcript_stores
from hypothesis import given, settings
from hypothesis import strategies as st
from transcript_stores import KEY, JsonlChat, SqliteChat, dumps, zstd

from gitmem.errors import BadInput
from gitmem.history.conversations import open_file
from gitmem.hosts.openclaw import envelopes, rows, transcripts
from gitmem.transcripts import database, lines

OPENCLAW = pytest.mark.parametrize("kind", [JsonlChat, SqliteChat])


def read(folder, cursor=None):
    transcript = transcripts.find(KEY, str(folder))
    texts = [event.text for event in transcript.events(cursor)][::-1]
    return texts, " ".join(transcript.warnings)


def peak_bytes(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_torn_line_at_the_end_and_with_the_next_one_behind_it(tmp_path):
    chat = JsonlChat(tmp_path)
    chat.user("one")
    with chat.path.open("ab") as file:
        file.write('{"type":"message","message":{"content":"private 茶'.encode()[:-1])
    texts, warnings = read(tmp_path)
    assert texts == ["one"] and "unfinished last line" in warnings
    chat.user("two")
    texts, warnings = read(tmp_path)
    assert texts == ["one", "two"] and "unreadable" in warnings and "private" not in warnings


@OPENCLAW
@pytest.mark.parametrize("row", ["{private", "[1]", "[" * 100_000], ids=["torn", "list", "deep"])
def test_a_bad_row_that_was_a_parent_hides_nothing_else(kind, row, tmp_path):
    chat = kind(tmp_path)
    first = chat.user("one")
    chat.user("abandoned")
    chat.rewind(first)
    chat.raw(row)
    chat.tip = "the bad row"
    chat.user("two")
    texts, warnings = read(tmp_path)
    assert texts == ["one", "two"] and "unreadable" in warnings and "private" not in warnings


@OPENCLAW
@pytest.mark.parametrize("parent", ["missing", None, "itself", "later"])
def test_a_broken_or_circular_chain_falls_back_to_file_order(kind, parent, tmp_path):
    chat = kind(tmp_path)
    chat.user("one")
    cursor = transcripts.find(KEY, str(tmp_path)).tip()
    chat.user("two")
    chat.event("message", id="itself", parentId=parent, message={"role": "user", "content": "3"})
    chat.event("message", id="later", message={"role": "user", "content": "4"})
    texts, warnings = read(tmp_path)
    assert texts == ["one", "two", "3", "4"] and "file order" in warnings
    assert read(tmp_path, cursor)[0] == ["two", "3", "4"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_byte_order_marks_and_windows_line_ends(tmp_path, encoding):
    chat = JsonlChat(tmp_path)
    chat.user("茶\u2028\x85tea")
    chat.path.write_bytes(chat.path.read_bytes().decode().replace("\n", "\r\n").encode(encoding))
    assert read(tmp_path) == (["茶\u2028\x85tea"], "")
    assert open_file(str(chat.path)).tip().session_id == chat.session_id


def test_text_that_is_not_unicode_is_made_printable(tmp_path):
    chat = JsonlChat(tmp_path)
    chat.user("HALF BYTE")
    data = chat.path.read_bytes()
    chat.path.write_bytes(data.replace(b"HALF", b"\\ud83d").replace(b"BYTE", b"\xe9"))
    texts, warnings = read(tmp_path)
    assert texts == ["\ufffd \ufffd"] and "not UTF-8" in warnings


@OPENCLAW
def test_a_row_over_32_mib_is_named_and_never_loaded(kind, tmp_path):
    chat = kind(tmp_path)
    chat.user("one")
    chat.user("x" * 32 * 2**20)
    chat.user("two")
    (texts, warnings), peak = peak_bytes(lambda: read(tmp_path))
    assert texts == ["one", "two"] and "over 32 MiB" in warnings
    assert peak < 2**21


@OPENCLAW
def test_memory_does_not_grow_with_the_transcript(kind, tmp_path):
    kind(tmp_path).fill(6)
    events = transcripts.find(KEY, str(tmp_path)).events()
    count, peak = peak_bytes(lambda: sum(1 for _ in events))
    assert count > 2900 and peak < 2**20


@OPENCLAW
def test_nothing_behind_the_cursor_is_parsed(kind, tmp_path):
    chat = kind(tmp_path)
    chat.fill(1)
    cursor = transcripts.find(KEY, str(tmp_path)).tip()
    chat.user("new")
    with mock.patch.object(rows, "parse", wraps=rows.parse) as parse:
        assert read(tmp_path, cursor) == (["new"], "")
    assert parse.call_count == 2


def test_zstd_whole_in_several_frames_and_truncated(tmp_path):
    noise = random.Random(1)
    said = [noise.randbytes(1000).hex() for _ in range(2500)]
    data = "".join(dumps({"role": "user", "content": text}) + "\n" for text in said).encode()
    packed = zstd.compress(data[:999]) + zstd.compress(data[999:])
    path = tmp_path / "chat.jsonl.zst"
    for size, least in [(len(packed), 2500), (len(packed) // 2, 1000), (20, 0)]:
        path.write_bytes(packed[:size])
        transcript = open_file(str(path))
        texts = [event.text for event in transcript.events()][::-1]
        assert len(texts) >= least and texts == said[: len(texts)]
        assert ("cut short" in " ".join(transcript.warnings)) == (size < len(packed))


def test_a_truncated_zstd_row(tmp_path):
    chat = SqliteChat(tmp_path)
    for text in ("one", "long " * 500, "two"):
        chat.user(text)
    chat.db.execute("UPDATE transcript_events SET event_zstd = substr(event_zstd, 1, 30)")
    chat.db.commit()
    texts, warnings = read(tmp_path)
    assert texts == ["one", "two"] and "row 2" in warnings


def test_a_missing_cold_archive(tmp_path):
    chat = SqliteChat(tmp_path)
    chat.user("one")
    chat.freeze().unlink()
    texts, warnings = read(tmp_path)
    assert texts == [] and "Cannot read" in warnings


def test_a_busy_database(tmp_path, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    chat = SqliteChat(tmp_path)
    chat.user("one")
    chat.db.executescript("PRAGMA journal_mode = DELETE; BEGIN EXCLUSIVE")
    texts, warnings = read(tmp_path)
    assert texts == [] and "busy" in warnings
    chat.db.rollback()
    assert read(tmp_path) == (["one"], "")


@pytest.mark.parametrize(
    ("change", "readable", "warning"),
    [
        ("PRAGMA user_version = 99", ["one"], "schema 99"),
        ("ALTER TABLE transcript_events RENAME TO moved", [], "no transcript tables"),
        ("ALTER TABLE session_nodes RENAME session_key TO moved", [], "no transcript tables"),
    ],
)
def test_an_unknown_schema(tmp_path, change, readable, warning):
    chat = SqliteChat(tmp_path)
    chat.user("one")
    chat.db.executescript(change)
    texts, warnings = read(tmp_path)
    assert texts == readable and warning in warnings


def test_a_database_without_transcripts_or_beyond_reading_leaves_the_files(tmp_path):
    chat = SqliteChat(tmp_path)
    chat.db.executescript("DROP TABLE transcript_events; PRAGMA user_version = 1")
    chat.db.close()
    JsonlChat(tmp_path).user("one")
    assert read(tmp_path) == (["one"], "")
    chat.path.write_bytes(b"not a database" * 100)
    texts, warnings = read(tmp_path)
    assert texts == ["one"] and "cannot be read" in warnings


def test_a_torn_index(tmp_path):
    (JsonlChat(tmp_path).folder / "sessions.json").write_text('{"agent:')
    texts, warnings = read(tmp_path)
    assert texts == [] and "--transcript" in warnings


def test_the_database_is_not_changed(tmp_path):
    chat = SqliteChat(tmp_path)
    chat.user("one")
    chat.db.close()
    before = chat.path.read_bytes()
    opened = database.ReadOnlyDatabase(str(chat.path), lambda _: None)
    opened.select("DELETE FROM transcript_events")
    assert opened.failed
    assert read(tmp_path) == (["one"], "") and chat.path.read_bytes() == before


@OPENCLAW
def test_reading_beside_a_process_that_writes(kind, tmp_path):
    code = f"""
import itertools, time, transcript_stores
chat = transcript_stores.{kind.__name__}({str(tmp_path)!r})
print(flush=True)
for number in range(20_000):
    chat.user(f"{{number}} " + "words " * (number % 300))
    time.sleep(0.001)
"""
    helpers = Path(transcript_stores.__file__).parent
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=helpers, stdout=subprocess.PIPE
    ) as writer:
        try:
            writer.stdout.readline()
            sizes = set()
            while len(sizes) < 25:
                assert writer.poll() is None
                texts, warnings = read(tmp_path)
                assert [int(text.split()[0]) for text in texts] == list(range(len(texts)))
                assert not warnings or "unfinished last line" in warnings
                sizes.add(len(texts))
        finally:
            writer.kill()


def test_files_that_are_not_transcripts(tmp_path):
    (tmp_path / "notes.md").write_text("# Notes\n")
    (tmp_path / "log.jsonl").write_text('{"level": "info", "message": "started"}\n')
    (tmp_path / "image").write_bytes(random.Random(1).randbytes(5000))
    os.mkfifo(tmp_path / "pipe")
    for name in ("notes.md", "log.jsonl", "image", "pipe", "missing", ".", "a\0b"):
        with pytest.raises(BadInput):
            open_file(str(tmp_path / name))


@given(st.lists(st.binary(max_size=12)).map(b"\n".join), st.integers(1, 9))
def test_lines_backwards_are_the_lines(data, block):
    with mock.patch.multiple(lines, BLOCK_BYTES=block, MAX_LINE_BYTES=10):
        found = list(lines.backwards(io.BytesIO(data)))[::-1]
    assert [line for _, line in found] == [x if len(x) <= 10 else None for x in data.split(b"\n")]
    assert all(data.startswith(line or b"", offset) for offset, line in found)


FIELDS = "type id parentId parentUuid uuid targetId message role content text timestamp kind row"
FIELDS += " event_json name arguments path edits newText reason isSidechain toolCallId subtype"
WORDS = "message user assistant toolResult toolCall write edit leaf reset session event text a b"
VALUES = st.recursive(
    st.sampled_from(WORDS.split()) | st.none() | st.floats() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=6)
    ),
    max_leaves=8,
)
RECORDS = st.dictionaries(st.sampled_from(FIELDS.split()), VALUES, max_size=4)


@settings(max_examples=40)
@given(st.lists(st.tuples(RECORDS, RECORDS), max_size=4))
def test_records_of_any_shape_never_raise(tmp_path_factory, pairs):
    chat = JsonlChat(tmp_path_factory.mktemp("shapes"))
    for outer, inner in pairs:
        message = {"role": "assistant", "content": "text", **inner}
        chat.raw(json.dumps({"type": "message", "message": message, **outer}))
    chat.user("last")
    events = list(open_file(str(chat.path)).events())
    assert events[0].text == "last"
    assert all(dumps(event.as_dict()).encode() and event.id for event in events)


@given(st.data())
def test_damage_to_one_line_costs_only_that_line(tmp_path_factory, data):
    folder = tmp_path_factory.mktemp("cut")
    chat = JsonlChat(folder)
    for text in "abcd":
        chat.user(text)
    parts = chat.path.read_bytes().split(b"\n")
    hit = data.draw(st.integers(1, 4))
    parts[hit] = parts[hit][: data.draw(st.integers(0, len(parts[hit]) - 1))]
    chat.path.write_bytes(b"\n".join(parts))
    assert read(folder)[0] == [text for text in "abcd" if text != "abcd"[hit - 1]]


@given(st.text(min_size=1).map(str.strip).filter(bool), st.lists(st.integers(0, 2), max_size=3))
def test_any_text_comes_out_of_its_envelope(text, layers):
    pieces = [
        'Conversation info (untrusted metadata):\n```json\n{\n  "id": "1"\n}\n```\n\n',
        "Conversation context (untrusted, chronological):\n#6 Ada: earlier\n\n",
        "[Fri 2026-03-06 05:13 UTC] ",
    ]
    assert envelopes.user_text("".join(pieces[layer] for layer in layers) + text) == text
