"""Bytes that are not UTF-8 survive every command, and are named where they matter."""

import json
import os
import random
from pathlib import Path

import anyio
import pytest
from fake_secrets import FAKE, VALUE
from hosts.replay import openclaw_workspace, recorded
from mcp import Client, StdioServerParameters
from support import GITMEM, MAIN, SESSION_FILE, Workspace, git, run_in_process

from gitmem import BadInput, Memory
from gitmem.features.inbox import held
from gitmem.opening import open_store
from gitmem.store.scope import Caller
from gitmem.text.plain import from_raw

NOTE = "MEMORY.md"
WORDS = {"cp1252": "Café René", "gbk": "抹茶菜单", "cp932": "ひみつ表", "koi8-r": "Привет"}
FACTS = ["the oak table", "parking behind church", "tulips bloom early", "invoices go quarterly"]


def odd_lines(seed):
    """Lines in an old encoding, or with bytes that are in none."""
    chance = random.Random(seed)
    codec = [*WORDS, None][seed % 5]

    def word():
        return WORDS[codec].encode(codec) if codec else bytes(chance.choices(range(248, 254), k=3))

    end = chance.choice([b"\n", b"\r\n"])
    return [b"- " + word() + b" says " + fact.encode() + end for fact in FACTS], end


def data_of(ws, path=NOTE):
    return (ws.root / path).read_bytes()


def run(ws, *words, stdin=b""):
    ran = ws.cli(*words, stdin=stdin)
    assert ran.code in (0, 1) and "Traceback" not in ran.err, ran
    return ran


@pytest.fixture(params=range(5))
def odd(request, ws):
    lines, end = odd_lines(request.param)
    ws.record(NOTE, b"# Notes" + end + b"".join(lines))
    ws.memory.inbox_keep([item.id for item in ws.memory.inbox().items], by="Ada")
    return data_of(ws), lines, end


def test_every_reader_copes(ws, odd):
    start, lines, _ = odd
    ws.write(NOTE, start + lines[0].replace(b"oak", b"elm"))
    ws.write("memory/2026-01-05.md", b"## " + lines[1][2:] + lines[2])
    edit = ws.memory.snapshot()
    ws.write(NOTE, lines[3])
    readers = [
        *(["inbox"], ["inbox", "show", "1"], ["status"], ["verify"], ["review"], ["startup"]),
        *(["log"], ["show", edit.id], ["show", NOTE], ["diff"], ["blame", NOTE], ["heartbeat"]),
        *(
            ["why", f"{NOTE}:1"],
            ["search", "says", "--history"],
            ["search", from_raw(lines[0])[2:]],
        ),
        *(["report"], ["check"], ["restore", "--dry-run"], ["maintain"], ["knowledge", "status"]),
    ]
    for words in readers:
        run(ws, *words)
        assert isinstance(run(ws, *words, "--json").json, dict)
    assert data_of(ws) == lines[3]
    ws.memory.restore()


def test_an_entry_keeps_its_bytes_into_shared_memory_and_a_rollback_takes_it_out(ws, odd):
    start, lines, _ = odd
    said = lines[0][2:].strip().replace(b"oak table", b"ferry leaves at nine")
    entry = run(ws, "wal", "-", "--json", stdin=said).json["id"]
    assert said in data_of(ws, SESSION_FILE)
    shared = ws.memory.distill_approve(ws.memory.distill_propose(entry, to=NOTE).id, by="Ada")
    assert data_of(ws).startswith(start) and said in data_of(ws)
    run(ws, "why", f"{NOTE}:{len(data_of(ws).splitlines())}")
    ws.memory.rollback(shared.id)
    assert data_of(ws) == start


@pytest.mark.parametrize("way", ["rollback", "restore", "inbox undo"])
def test_every_undo_brings_the_bytes_back(ws, odd, way):
    start, _, end = odd
    ws.write(NOTE, b"# Notes" + end)
    loss = ws.memory.snapshot()
    ws.memory.inbox()
    run(
        ws,
        *{"rollback": [way, loss.id], "restore": [way]}.get(
            way, ["inbox", "undo", "1", "--by", "Ada"]
        ),
    )
    assert data_of(ws) == start and ws.memory.verify().alarms == 0


def test_keep_correct_and_forget_leave_the_other_bytes(ws, odd):
    start, lines, _ = odd
    added = lines[0].replace(b"the oak table", b"ferry leaves at nine")
    ws.record(NOTE, start + added)
    ws.memory.inbox_keep(ws.memory.inbox().items[0].id, by="Ada")
    assert ws.memory.inbox().items == []
    ws.memory.correct("oak", to="elm", by="Ada")
    ws.memory.forget(text="behind church", yes=True)
    expected = (start + added).replace(b"oak", b"elm").replace(b"behind church", b"[gitmem:erased]")
    assert data_of(ws) == expected


def test_sync_merges_them(ws, odd, tmp_path):
    start, lines, end = odd
    git(tmp_path, "init", "-q", "--bare", "-b", "main", "remote.git")
    ws.memory.sync(str(tmp_path / "remote.git"), yes=True)
    other = Workspace(tmp_path / "other")
    Memory().clone(str(tmp_path / "remote.git"), other.root)
    added = "- Björn moved to Malmö".encode() + end
    other.write(NOTE, start + added)
    ws.write(NOTE, start.replace(lines[1], b""))
    ws.memory.snapshot(accept=True)
    other.memory.sync()
    assert any("not UTF-8" in warning for warning in ws.memory.sync().warnings)
    other.memory.sync()
    assert data_of(ws) == data_of(other) == start.replace(lines[1], b"") + added


def test_a_write_that_mixes_two_encodings_says_so(ws):
    ws.record(NOTE, b"# Notes\n" + b"".join(odd_lines(0)[0]))
    ws.write(NOTE, "# Notes\n- Björn moved to Malmö\n")
    assert "not UTF-8" in run(ws, "restore").err
    assert b"Caf\xe9" in data_of(ws) and "Björn".encode() in data_of(ws)


@pytest.mark.parametrize(("codec", "words"), [("koi8-r", "Привет"), ("utf-16-le", "tulips")])
def test_words_that_cannot_be_read_name_the_cause(ws, codec, words):
    ws.record(NOTE, f"- {words} today\n".encode(codec))
    assert "not UTF-8" in ws.memory.search(words).warnings[0]
    with pytest.raises(BadInput, match="not UTF-8"):
        ws.memory.correct(words, to="other")
    assert "not UTF-8" in ws.memory.forget(text="Привет", dry_run=True).warnings[0]


def test_nothing_is_said_where_the_words_can_be_read(ws):
    ws.record(NOTE, b"- Caf\xe9 closes at six\n")
    ws.record("memory/a.md", "- A real \ufffd\n")
    assert ws.memory.search("tulips").warnings == []
    assert [hit.line for hit in ws.memory.search("closes").hits] == [1]
    assert "memory/a.md" not in ws.memory.search("Café").warnings[0]


@pytest.mark.parametrize("codec", ["cp1252", "utf-16-le", "utf-16-be"])
def test_forget_reaches_wrapped_words_and_a_held_write(ws, codec):
    ws.record("SOUL.md", "- Call Zoë Quillhaven\n- Ask Zoë\r\n  Quillhaven\n".encode(codec))
    with open_store(str(ws.root), Caller(session=MAIN)) as store:
        assert held.hold(store, "SOUL.md", "- Nothing\n")
    ws.memory.forget(text="Zoë Quillhaven", yes=True)
    left = ws.all_objects() + data_of(ws, "SOUL.md").decode(errors="replace")
    assert "Quillhaven" not in left.replace("\0", "").replace("␛0;", "")


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("start", [b"", b"- a\n", b"- ab\n"])
def test_a_secret_in_utf16_without_a_mark_stays_out_of_history(ws, codec, start):
    lines = f"- 今天 {FAKE['github-token']}\r\n- 密码：Xk29vLq7pR4z\r\n"
    ws.record(NOTE, start + lines.encode(codec))
    stored = ws.all_objects().replace("\0", "")
    assert VALUE["github-token"] not in stored and "Xk29vLq7pR4z" not in stored
    assert data_of(ws) == start + lines.encode(codec)


def test_a_host_gets_only_unicode():
    ws = openclaw_workspace()
    ws.memory.init()
    ws.write(SESSION_FILE, f"<!-- session-key: {MAIN} -->\n")
    run(ws, "wal", "-", "--session", MAIN, stdin=b"Caf\xe9 closes at six")
    event = json.dumps(recorded("openclaw", "prompt", Path(ws.root), session=MAIN)).encode()
    assert "Caf\\xe9 closes" in run_in_process("hook", "openclaw", stdin=event).json["context"]


def test_mcp_answers(ws):
    ws.record(NOTE, b"- Caf\xe9 closes at six\n")
    arguments = [*GITMEM[1:], "-C", str(ws.root), "mcp", "--session", MAIN]
    server = StdioServerParameters(command=GITMEM[0], args=arguments, env=dict(os.environ))
    calls = {
        "search": {"words": "closes"},
        "why": {"target": f"{NOTE}:1"},
        "correct": {"words": "six", "to": "nine"},
    }

    async def talk():
        async with Client(server) as client:
            for name, given in calls.items():
                result = await client.call_tool(f"gitmem_{name}", given)
                assert not result.is_error and "closes at" in result.content[0].text

    anyio.run(talk)
