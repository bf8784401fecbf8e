"""Stores that real releases of the hosts wrote, against what was said to them."""

import json
import shutil
from pathlib import Path

import pytest

from gitmem.errors import BadInput
from gitmem.history.conversations import open_file
from gitmem.hosts.openclaw import transcripts
from gitmem.transcripts.model import FileWrite, Message

STORES = Path(__file__).resolve().parents[3] / "shared" / "stores"
IMPORTED = "2026.7.1-imported-by-2026.9.6"
OPENCLAW = ["2026.5.12", "2026.7.1", IMPORTED, "2026.8.2", "2026.9.6", "2026.9.6-cold"]
DISCORD = "agent:main:discord:channel:424242"

pytestmark = pytest.mark.skipif(not STORES.is_dir(), reason="the real stores are not here")


@pytest.fixture
def copy(tmp_path):
    def make(name):
        root = shutil.copytree(STORES / name, tmp_path / name)
        return str(root / "agents"), json.loads((root / "expected.json").read_text("utf-8"))

    return make


def spoken(entries, across_resets=False):
    found = []
    for entry in entries:
        if entry["kind"] == "reset" and not across_resets and "daily" not in entry["via"]:
            found.clear()
        hidden = {"silent", "abandoned", "trimmed"} & entry.keys()
        if entry["kind"] in ("user", "assistant") and not hidden:
            found.append((entry["kind"], entry["text"]))
    return found


def read(transcript, *args, **options):
    events = transcript.events(*args, **options)
    return [(event.role, event.text) for event in events if isinstance(event, Message)][::-1]


@pytest.mark.parametrize("across_resets", [False, True])
@pytest.mark.parametrize("name", OPENCLAW)
def test_every_key_gives_what_was_said(copy, name, across_resets):
    agents, expected = copy(name)
    for key, entries in expected["sessions"].items():
        if entries[-1]["kind"] == "delete":
            with pytest.raises(BadInput) as caught:
                transcripts.find(key, agents)
            assert caught.value.code == "no-transcript"
            continue
        # Nothing in these two stores says whose archive that reset left.
        linked = not (key == DISCORD and name in ("2026.7.1", IMPORTED))
        wanted = spoken(entries, across_resets and linked)
        transcript = transcripts.find(key, agents)
        assert read(transcript, across_resets=across_resets) == wanted, key
        more = linked and wanted != spoken(entries, True)
        assert transcript.stopped == ("reset" if more else "start"), key
        assert read(transcript, transcript.tip(), across_resets=across_resets) == []
        assert (transcript.stopped, transcript.warnings) == ("cursor", [])


@pytest.mark.parametrize("name", OPENCLAW)
def test_keys_as_they_were_sent(copy, name):
    agents, expected = copy(name)
    for sent, stored in expected["aliases"].items():
        assert read(transcripts.find(sent, agents)) == spoken(expected["sessions"][stored])


@pytest.mark.parametrize("name", OPENCLAW[1:])
def test_a_third_matrix_room_gets_neither_of_the_others(copy, name):
    with pytest.raises(BadInput):
        transcripts.find("agent:main:matrix:channel:!ABCD:example.org", copy(name)[0])


@pytest.mark.parametrize("name", OPENCLAW)
def test_writes_and_edits(copy, name):
    agents, expected = copy(name)
    write = next(e for e in expected["sessions"]["agent:main:main"] if e["kind"] == "tool")
    events = transcripts.find("agent:main:main", agents).events()
    assert [(e.tool, e.path, e.texts) for e in events if isinstance(e, FileWrite)] == [
        ("edit", write["arguments"]["path"], ["Launch: 14 March."]),
        ("write", write["arguments"]["path"], [write["arguments"]["content"]]),
    ]


@pytest.mark.parametrize("name", OPENCLAW)
def test_discovery_lists_each_conversation_once_and_all_of_it_opens(copy, name):
    agents, expected = copy(name)
    found = transcripts.discover(agents)
    sessions = expected["sessions"]
    live = [key for key, entries in sessions.items() if entries[-1]["kind"] != "delete"]
    assert sorted(each.key for each in found if each.resume) == sorted(live)
    archived = sum(e["kind"] == "delete" for entries in sessions.values() for e in entries)
    if name in OPENCLAW[:3]:
        archived += sum(e["kind"] == "reset" for entries in sessions.values() for e in entries)
    assert len(found) == len(live) + archived
    for each in found:
        assert each.updated.startswith("2026-12-2")
        if each.state == "live":
            continue
        messages = read(open_file(each.source), across_resets=True)
        owners = [k for k, said in sessions.items() if messages[0] in spoken(said, True)]
        assert each.key in (None, *owners)
        assert messages == spoken(sessions[owners[0]], True)[: len(messages)]


@pytest.mark.parametrize("name", OPENCLAW[3:])
def test_a_deleted_conversation_names_its_archive(copy, name):
    agents, expected = copy(name)
    with pytest.raises(BadInput) as caught:
        transcripts.find("agent:main:scratch", agents)
    path = caught.value.hint.partition("gitmem recover --transcript ")[2]
    assert read(open_file(path)) == spoken(expected["sessions"]["agent:main:scratch"])


@pytest.mark.parametrize("pair", [("2026.7.1", IMPORTED), ("2026.9.6", "2026.9.6-cold")])
def test_a_cursor_survives_import_cold_storage_and_the_daily_reset(copy, pair):
    (old, before), (new, after) = map(copy, pair)
    for key, entries in before["sessions"].items():
        if entries[-1]["kind"] != "delete":
            transcript = transcripts.find(key, new)
            since = read(transcript, transcripts.find(key, old).tip())
            assert since == spoken(after["sessions"][key][len(entries) :])
            assert transcript.stopped == "cursor"


def test_claude_code(copy):
    agents, expected = copy("claude-code-2.1.358")
    ((session_id, entries),) = expected["sessions"].items()
    transcript = open_file(str(next(Path(agents).parent.glob("projects/*/*.jsonl"))))
    assert read(transcript) == spoken(entries)
    assert [e.path for e in transcript.events() if isinstance(e, FileWrite)] == [
        "/home/demo/lantern/notes.md"
    ]
    assert (transcript.tip().session_id, transcript.warnings) == (session_id, [])


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("codex-0.177.3", "sessions/*/*/*/*.jsonl"),
        ("hermes-0.19.0", "state.db"),
        ("nanobot-0.3.5", "sessions/*/*.jsonl"),
    ],
)
def test_other_hosts_give_each_message_once_and_in_order(copy, name, file):
    agents, expected = copy(name)
    ((session_id, entries),) = expected["sessions"].items()
    transcript = open_file(str(next(Path(agents).parent.glob(file))))
    assert read(transcript) == spoken(entries)
    assert (transcript.tip().session_id, transcript.warnings) == (session_id, [])
    assert read(transcript, transcript.tip()) == [] and transcript.stopped == "cursor"
