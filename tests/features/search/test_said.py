import json
import shutil
import time

import pytest
from fake_secrets import FAKE, VALUE
from support import GROUP, MAIN, REPOSITORY
from transcript_stores import ClaudeChat, JsonlChat, SqliteChat

from gitmem import Memory
from gitmem.features.search import search
from gitmem.store.storage import Secrets

STORES = REPOSITORY.parent / "shared" / "stores"
REMARK = "The spare key is under the blue gnome."


@pytest.fixture
def agents(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state" / "agents"


@pytest.fixture(params=[SqliteChat, JsonlChat])
def chat(request, agents):
    return request.param(agents)


def said(memory, words, **options):
    return [message.text for message in memory.search(words, said=True, **options).said]


def cached(ws):
    return b"".join(file.read_bytes() for file in (ws.root / ".gitmem/cache").glob("said-*"))


def test_a_remark_behind_resets_is_found_once_and_only_from_its_own_chat(ws, chat, agents):
    chat.user(REMARK)
    for topic in ("weather", "trains", "dinner"):
        chat.reset()
        chat.user(f"What about the {topic}?")
    chat.user("Where is the spare key?")
    type(chat)(agents, GROUP).user("Our choir sings in the key of D.")
    best, asked = ws.memory.search("Where is the spare key?", said=True).said
    assert (best.role, best.text, best.session) == ("user", REMARK, MAIN) and asked.text[-1] == "?"
    assert best.time.startswith("2026-03-02") and best.resume == f"openclaw chat --session {MAIN}"
    out = ws.cli("search", "gnome", "--said").out
    assert REMARK in out and best.resume in out and "2026-03-02" in out
    assert len(said(ws.owner, "key")) == 3  # which puts both chats into the one index
    assert said(ws.session(GROUP), "spare key gnome") == ["Our choir sings in the key of D."]
    assert said(ws.memory, "choir") == []


def test_it_reads_only_what_is_new_and_drops_what_a_rewind_abandoned(ws, chat, monkeypatch):
    fork = chat.user("Paint the door green.")
    chat.user("Paint the shed red.")
    assert len(said(ws.memory, "paint")) == 2
    chat.user("Paint the fence white.")
    read = []
    monkeypatch.setattr(Secrets, "mask_text", lambda _, text: read.append(text) or text)
    assert said(ws.memory, "zebra") == [] and read == ["Paint the fence white."]
    chat.rewind(fork)
    chat.user("Paint the gate black.")
    assert said(ws.memory, "paint") == ["Paint the gate black.", "Paint the door green."]


def test_the_agents_search_falls_back_when_no_note_is_a_hit(ws, chat):
    chat.user(REMARK)
    assert ws.memory.search("gnome").said == []
    assert [m.text for m in ws.memory.search("gnome", or_said=True).said] == [REMARK]
    ws.record("memory/a.md", "- The gnome is chipped\n")
    assert ws.memory.search("gnome", or_said=True).said == []


def test_without_a_store_the_fallback_is_silent_and_the_flag_is_an_error(ws):
    assert ws.memory.search("gnome", or_said=True).warnings == []
    ran = ws.cli("search", "gnome", "--said")
    assert ran.code == 2 and "agents_dir" in ran.err


def test_secrets_are_masked_before_they_are_indexed(ws, chat):
    chat.user(f"Deploy with {FAKE['github-token']} please")
    (text,) = said(ws.memory, "deploy")
    assert VALUE["github-token"] not in text and VALUE["github-token"].encode() not in cached(ws)


def test_paused_deleted_and_incognito_talk_is_left_out(ws, chat, agents):
    chat.user("Gnome one")
    type(chat)(agents, "agent:main:dashboard:incognito-1").user("Gnome in hiding")
    ws.memory.session_pause()
    chat.clock = time.time() - 1
    chat.user("Gnome in the pause")
    ws.memory.session_resume()
    chat.clock = time.time() + 60
    chat.user("Gnome two")
    assert said(ws.owner, "gnome") == ["Gnome two", "Gnome one"]
    assert b"in the pause" not in cached(ws) and b"hiding" not in cached(ws)
    assert [m.text for m in ws.memory.recover(save=True).messages] == ["Gnome one", "Gnome two"]
    ws.memory.session_delete()
    assert said(ws.memory, "gnome") == ["Gnome two"] and b"Gnome one" not in cached(ws)


def test_a_conversation_that_the_host_deleted_leaves_the_index(ws, agents):
    chat = JsonlChat(agents)
    chat.user(REMARK)
    assert said(ws.memory, "gnome") == [REMARK]
    chat.path.rename(f"{chat.path}.deleted.2026-03-03T10-00-00.000Z")
    (chat.folder / "sessions.json").write_text("{}")
    assert said(ws.owner, "gnome") == [] and b"gnome" not in cached(ws)


@pytest.mark.parametrize("is_noted", [True, False])
def test_forgetting_a_text_reaches_the_messages_that_hold_it_and_no_others(ws, chat, is_noted):
    chat.user(REMARK)
    chat.assistant("So the gnome, the BLUE one, has the key.")
    chat.user("The garage key is in the drawer.")
    if is_noted:
        ws.memory.wal(REMARK)
    assert len(said(ws.memory, "key")) == 3
    ws.memory.forget(text="blue gnome", dry_run=True)
    assert len(said(ws.memory, "key")) == 3
    assert "2 messages" in " ".join(ws.memory.forget(text="blue gnome", yes=True).warnings)
    assert b"gnome" not in cached(ws)
    shutil.rmtree(ws.root / ".gitmem/cache")
    assert said(ws.memory, "key gnome") == ["The garage key is in the drawer."]
    assert b"gnome" not in cached(ws) and "gnome" not in ws.cli("startup").out


def test_after_an_erasure_unknown_here_all_earlier_talk_is_left_out_and_it_says_so(ws, chat):
    chat.user("The garden dwarf is green.")
    chat.user(REMARK)
    ws.memory.forget(entry=ws.memory.wal(REMARK).id, yes=True)
    for file in (ws.git_dir / "gitmem").glob("erased-*"):
        file.unlink()
    chat.clock = time.time() + 60
    chat.user("The garden needs water.")
    found = ws.memory.search("garden", said=True)
    assert [m.text for m in found.said] == ["The garden needs water."]
    assert "gitmem forget" in found.warnings[0]


def test_a_caller_who_cannot_wait_gets_the_newest_and_then_all(ws, chat, monkeypatch):
    with chat.bulk():
        for number in range(100):
            chat.user(f"Parcel {number} arrived.")
    monkeypatch.setattr(search, "_BYTES_WITHOUT_WAITING", 5000)
    first = ws.memory.search("parcel", said=True, wait=False, limit=0)
    assert 0 < len(first.said) < 100 and first.said[0].text == "Parcel 99 arrived."
    assert "still being indexed" in first.warnings[0]
    assert len(said(ws.memory, "parcel", limit=0)) == 100
    assert ws.memory.search("parcel", said=True, limit=30).omitted == 70


def test_each_of_a_projects_conversations_has_its_own_resume_command(folder, tmp_path, agents):
    SqliteChat(agents).user("The retry limit is none of this project's business.")
    assert folder.cli("install", "claude-code").code == 0
    project = "".join(c if c.isalnum() else "-" for c in str(folder.root))
    transcripts = folder.root.home() / ".claude/projects" / project
    transcripts.mkdir(parents=True, exist_ok=True)
    ClaudeChat(transcripts / "first.jsonl").user("Set the retry limit to 7.")
    ClaudeChat(transcripts / "second.jsonl").user("Log each retry.")
    found = Memory(folder.root).search("retry limit", said=True).said
    assert [m.resume for m in found][:1] == ["claude --resume first"]
    assert "business" not in repr(found) and said(folder.memory, "log") == ["Log each retry."]


@pytest.mark.skipif(not STORES.is_dir(), reason="the real stores are not here")
@pytest.mark.parametrize("store", ["2026.9.6", "2026.7.1"])
def test_real_stores_give_each_key_what_it_said_and_no_others(ws, tmp_path, monkeypatch, store):
    state = shutil.copytree(STORES / store, tmp_path / "state")
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(state))
    for key, entries in json.loads((state / "expected.json").read_text())["sessions"].items():
        unheard = ("silent", "abandoned", "trimmed")
        asked = [e for e in entries if e["kind"] == "user" and not any(map(e.get, unheard))]
        first, last, is_kept = asked[0]["text"], asked[-1]["text"], entries[-1]["kind"] != "delete"
        found = ws.session(key).search(last, said=True).said
        assert (last in [message.text for message in found]) == is_kept
        assert {message.session for message in found} <= {key}
        assert (first in said(ws.owner, first)) == is_kept  # an archive may name no key
