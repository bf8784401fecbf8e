import json
import re
import subprocess

import pytest
from support import CHECKPOINT_FILE, GITMEM, GROUP, SESSION_FILE
from transcript_stores import SqliteChat

from gitmem import BadInput, Refused, StorageFault


def section(ws, name):
    return re.search(rf"(?ms)^### \S+ {name}\n(.*?)(?=^###|\Z)", ws.read(CHECKPOINT_FILE))[
        1
    ].strip()


def make_old(ws):
    text = re.sub(r"_last_updated: \d{4}", "_last_updated: 2020", ws.read(CHECKPOINT_FILE))
    ws.write(CHECKPOINT_FILE, text)


def test_the_six_sections(ws):
    logged = ws.memory.wal("Use PostgreSQL")
    ws.memory.wal("Likes tea", type="preference")
    ws.memory.wal("Hush", private=True)
    ws.memory.checkpoint(
        task="Migrate",
        summary="Half done",
        todo=["Load the data", "P0: Back up", "Tidy (P2)"],
        decision="No ORM",
        note="Waiting for DNS",
    )
    ws.memory.checkpoint(done=["back up", "Something unplanned"])
    assert ws.read(CHECKPOINT_FILE).count("\n### ") == 6
    assert section(ws, "Current Task") == "Migrate\nSummary: Half done"
    assert section(ws, "Task Stack") == "- [ ] Load the data (P1)\n- [ ] Tidy (P2)"
    assert section(ws, "This Session Completed") == "- [x] Back up\n- [x] Something unplanned"
    assert section(ws, "Key Decisions") == f"- No ORM\n- Use PostgreSQL. <!-- id:{logged.id} -->"
    assert section(ws, "Notes & Blockers") == "- Waiting for DNS"


def test_an_ambiguous_done_is_refused(ws):
    ws.memory.checkpoint(todo=["Test login", "Test search"])
    with pytest.raises(BadInput, match="several todos"):
        ws.memory.checkpoint(done="test")


def test_nothing_new_no_commit(ws):
    assert ws.memory.checkpoint().commit is None
    assert ws.memory.checkpoint(task="Tea").commit
    assert ws.memory.checkpoint(task="Tea", trigger="decision").commit is None


def test_a_hand_edited_checkpoint_keeps_its_form(ws):
    typed = (
        "<!-- session-key: agent:main:main -->\r\n## key decisions\r\n* Mine\r\n## Recipes\r\nSoup"
    )
    ws.write(CHECKPOINT_FILE, typed.encode("utf-16"))
    ws.memory.checkpoint(decision="Yours")
    text = (ws.root / CHECKPOINT_FILE).read_bytes().decode("utf-16")
    assert "* Mine\r\n- Yours\r\n## Recipes\r\nSoup\r\n" in text


def test_tick_needs_both_gates(ws):
    ws.memory.wal("One")
    assert [bool(ws.memory.tick().commit) for _ in range(5)] == [False] * 4 + [True]
    ws.memory.wal("Two")
    assert not any(ws.memory.tick().commit for _ in range(6))
    assert ws.session(GROUP).tick().messages == 1
    make_old(ws)
    assert ws.memory.checkpoint(sparse=True).commit
    make_old(ws)
    assert ws.memory.checkpoint(sparse=True).skipped == "Not due: 0 of 5 messages."


def test_parallel_ticks_count_exactly_and_save_once(ws):
    def ticks(number):
        command = [*GITMEM, "tick", "--json"]
        running = [
            subprocess.Popen(command, cwd=ws.root, stdout=subprocess.PIPE) for _ in range(number)
        ]
        return [json.loads(process.communicate()[0]) for process in running]

    ws.configure("checkpoint_messages = 11")
    ws.memory.wal("One")
    assert sorted(tick["messages"] for tick in ticks(10)) == list(range(1, 11))
    assert sum(bool(tick["commit"]) for tick in ticks(6)) == 1


def test_three_failures_open_the_breaker(ws):
    ws.memory.wal("One")
    ws.write("memory/sessions/checkpoints", "in the way")
    for _ in range(3):
        with pytest.raises(StorageFault):
            ws.memory.checkpoint(task="Tea")
    (ws.root / "memory/sessions/checkpoints").unlink()
    with pytest.raises(Refused, match="3 failures"):
        ws.memory.checkpoint(task="Tea")
    assert all(ws.cli("tick").code == 0 for _ in range(6))
    assert "Not a folder" in ws.cli("status").out and "Not a folder" in ws.memory.startup().text
    assert ws.memory.wal("Two").commit
    assert ws.cli("checkpoint", "--reset-breaker").code == 0
    assert ws.memory.checkpoint(task="Tea").commit


def test_refusals_do_not_count_as_failures(ws):
    for _ in range(4):
        assert ws.cli("checkpoint", "--task", " ").code == 2
    assert ws.memory.checkpoint(task="Tea").commit


def test_touched_files_come_from_the_transcript(ws, tmp_path):
    ws.configure(f'agents_dir = "{tmp_path}/agents"')
    chat = SqliteChat(tmp_path / "agents")
    chat.write(f"{ws.root}/src/app.py", "x")
    chat.edit("README.md", "a", "b")
    assert ws.memory.checkpoint().commit
    assert section(ws, "Notes & Blockers") == "- Files touched: src/app.py, README.md"
    assert ws.memory.checkpoint().commit is None


def test_heartbeat_does_it_all_once_and_approves_nothing(ws):
    ws.memory.wal("Use PostgreSQL")
    ws.write("MEMORY.md", "- Typed\n")
    ws.memory.heartbeat()
    made = ws.memory.log(origin="heartbeat").changes
    assert [change.kind for change in made] == ["proposal", "checkpoint", "snapshot"]
    assert not (ws.root / "memory/knowledge-graph.md").exists()
    assert ws.memory.heartbeat().commit is None
    (ws.root / "MEMORY.md").unlink()
    assert ws.cli("heartbeat").code == 1


def test_key_decisions_follow_the_wal(ws):
    for text in ("Limit 5 MB", "Limit 5 MB", "Limit 5 Mb", "Limit 5 MB", "Use MongoDB"):
        ws.memory.wal(text)
        ws.memory.checkpoint()
    ws.write(SESSION_FILE, ws.read(SESSION_FILE).replace("Use MongoDB", "Use MongoDB 8"))
    ws.memory.checkpoint()
    quoted = [line.partition(". <!--")[0] for line in section(ws, "Key Decisions").splitlines()]
    assert quoted == ["- Limit 5 MB", "- Limit 5 Mb", "- Limit 5 MB", "- Use MongoDB 8"]


def test_a_todo_keeps_its_words(ws):
    ws.memory.checkpoint(todo="P3 instance sizing")
    assert ws.memory.checkpoint(done="instance sizing").done == ["P3 instance sizing"]
