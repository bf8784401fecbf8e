import os
import shutil
import stat

import pytest
from fake_secrets import FAKE, VALUE
from support import GROUP, SESSION_FILE, git

DAILY = "memory/2026-12-25.md"
OLD = [
    "- Booked the hall",
    "- Logo is teal",
    "- Invites on Monday",
    "- Bo brings chairs",
    "- Café at ten",
]
NEW = ["- Ordered a cake", "- Rain is expected"]


def text(lines, end="\n"):
    return "".join(line + end for line in lines)


def alarms(ws):
    return {change.path: change.lost_lines for change in ws.owner.verify().changes if change.alarm}


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
def test_an_overwritten_note_is_caught_and_mended(ws, encoding, end):
    ws.record(DAILY, text(OLD, end).encode(encoding))
    ws.write(DAILY, text([*NEW, "- é"], end).encode(encoding))
    ran = ws.cli("verify")
    assert ran.code == 1 and all(line in ran.out for line in OLD)
    assert ws.memory.snapshot().alarms == 1 and f"Alarm: {DAILY}" in ws.git("log", "-1")
    ws.write("MEMORY.md", "- Later\n")
    ws.memory.snapshot()
    assert ws.memory.wal("Alarms block no write").commit
    shutil.rmtree(ws.root / ".gitmem/cache")
    assert alarms(ws) == {DAILY: 5}
    ws.memory.restore()
    assert (ws.root / DAILY).read_bytes() == text([*OLD, *NEW, "- é"], end).encode(encoding)
    assert "Resolves: " in ws.git("log", "-1") and alarms(ws) == {}
    assert ws.memory.restore().commit is None


def test_accepting_ends_the_alarm_for_good(ws):
    ws.record(DAILY, text(OLD))
    ws.write(DAILY, text(NEW))
    ws.memory.snapshot()
    assert ws.memory.snapshot(accept=True).accepted == 1
    ws.append(DAILY, "- More\n")
    assert alarms(ws) == {} and ws.memory.restore().commit is None


def test_lines_put_back_by_hand_end_the_alarm(ws):
    ws.record(DAILY, text(OLD))
    ws.write(DAILY, "")
    ws.memory.snapshot()
    ws.write(DAILY, text(OLD))
    assert ws.memory.snapshot().alarms == 0
    ws.write(DAILY, text(OLD[1:]))
    assert alarms(ws) == {}


@pytest.mark.parametrize(
    ("path", "kept", "is_alarm"),
    [
        (DAILY, 3, False),
        (DAILY, 2, True),
        ("MEMORY.md", 3, False),
        ("MEMORY.md", 2, True),
        ("SOUL.md", 0, True),
    ],
)
def test_the_alarm_rule(ws, path, kept, is_alarm):
    ws.record(path, text(OLD))
    ws.write(path, text(OLD[:kept]))
    (change,) = ws.memory.verify().changes
    assert (change.change, change.lost, change.alarm) == ("modified", OLD[kept:], is_alarm)
    assert ws.cli("verify", "--strict").code == 1


def test_thresholds_are_settings(ws):
    ws.configure("alarm_daily_lines = 1")
    ws.record(DAILY, text(OLD))
    ws.write(DAILY, text(OLD[1:]))
    assert alarms(ws) == {DAILY: 1}


def test_small_losses_add_up_across_recorded_edits(ws):
    ws.record(DAILY, text(OLD))
    for line in OLD[:3]:
        ws.write(DAILY, ws.read(DAILY).replace(f"{line}\n", ""))
        ws.share(f"Number {len(line)} {line[::-1]}", to=DAILY)
    assert alarms(ws) == {DAILY: 3}
    ws.memory.restore()
    assert ws.lines(DAILY)[:5] == OLD and len(ws.lines(DAILY)) == 8


def test_one_lost_entry_is_an_alarm_that_the_next_write_records(ws):
    for word in ("One", "Two", "Three"):
        ws.memory.wal(word)
    before = ws.lines(SESSION_FILE)
    ws.write(SESSION_FILE, text([*before[:2], before[3]]))
    ws.memory.wal("Four")
    assert f"Alarm: {SESSION_FILE}" in ws.git("log", "-1", "main~")
    hidden = ws.session(GROUP).verify()
    assert (hidden.changes, hidden.alarms, hidden.hidden) == ([], 1, 1)
    ws.memory.restore()
    assert ws.lines(SESSION_FILE)[:4] == before


def test_a_session_file_overwritten_without_its_key_line(ws):
    ws.memory.wal("Precious")
    ws.write(SESSION_FILE, "- The agent's new notes\n")
    ws.memory.restore()
    assert [e.text for e in ws.memory.session_show().entries] == [
        "Precious.",
        "The agent's new notes",
    ]


def test_what_gitmem_removed_on_purpose_stays_out(ws):
    ws.record(DAILY, text(OLD))
    shared = ws.share("The moon is cheese", to=DAILY)
    ws.append(DAILY, "- Typed later\n")
    ws.memory.rollback(shared.id)
    assert alarms(ws) == {}
    (ws.root / DAILY).unlink()
    ws.memory.restore()
    assert ws.lines(DAILY) == [*OLD, "- Typed later"]


def test_moved_reworded_and_reencoded_lines_are_not_lost(ws):
    ws.write("memory/topics/old.md", "# Old\n\n- A whole topic\n")
    ws.write("MEMORY.md", text(OLD))
    ws.write(
        "USER.md", "The user lives by the sea\nand works in a small bakery.\n- twice\n- twice\n"
    )
    ws.record(DAILY, text([*NEW, "- Launch: 4 March", "- Dog walks at noon"]))
    ws.write(DAILY, "- Launch: 14 March\n")
    ws.write("memory/topics/party.md", text([*NEW, "* Dog walks at noon."]))
    os.renames(ws.root / "memory/topics/old.md", ws.root / "memory/topics/archive/old.md")
    ws.write("MEMORY.md", text(OLD[::-1], "\r\n").encode("utf-16"))
    ws.write("USER.md", "The user lives by the sea and works in a small bakery.\n- twice\n")
    changes = {change.path: change for change in ws.memory.verify().changes}
    assert [change.path for change in changes.values() if change.lost or change.alarm] == []
    assert (changes[DAILY].moved_lines, changes[DAILY].reworded_lines) == (3, 1)
    assert ws.memory.snapshot().alarms == 0


def test_a_deleted_memory_folder_comes_back_to_the_byte(ws):
    files = {
        "memory/naïve notes.md": b"---\na:   1\n---\nno final newline",
        "memory/mixed.md": "é\r\n".encode() + "抹茶菜单\n".encode("gbk") + b"caf\xe9\n",
        "memory/scan.pdf": b"%PDF\0\1\2\3" * 50,
        "memory/run.sh": b"#!/bin/sh\necho hi\n",
        os.fsdecode(b"memory/caf\xe9.md"): b"- a legacy name\n",
    }
    for path, data in files.items():
        ws.write(path, data)
    (ws.root / "memory/run.sh").chmod(0o755)
    ws.memory.snapshot()
    ws.session(GROUP).wal("Theirs")
    shutil.rmtree(ws.root / "memory")
    assert len(alarms(ws)) == 6 and ws.cli("verify").code == 1
    ws.memory.snapshot()
    ws.memory.restore()
    assert {path: (ws.root / path).read_bytes() for path in files} == files
    assert os.access(ws.root / "memory/run.sh", os.X_OK) and alarms(ws) == {}
    assert stat.S_IMODE((ws.root / "memory/sessions").stat().st_mode) == 0o700


def test_headings_and_gaps_come_back_with_their_lines(ws):
    before = (
        "---\nkind: daily\n---\n# Friday\n\n## Morning\n\n"
        + text(OLD)
        + "\n## Evening\n\n- Slept\n"
    )
    ws.record(DAILY, before)
    ws.write(DAILY, "# Friday\n\n## Evening\n\n- Slept\n- Dreamt\n")
    ws.memory.restore()
    assert ws.read(DAILY) == before + "- Dreamt\n"


def test_a_same_size_edit_with_its_mtime_put_back(ws, monkeypatch):
    monkeypatch.setattr("gitmem.store.scan._RACY_NANOSECONDS", -(10**12))  # trust every stat
    ws.record("MEMORY.md", "- Pay 10\n")
    assert ws.memory.verify().changes == []
    file = ws.root / "MEMORY.md"
    before = file.stat()
    while file.stat().st_ctime_ns == before.st_ctime_ns:
        file.write_text("- Pay 99\n")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [change.path for change in ws.memory.verify().changes] == ["MEMORY.md"]


def test_a_block_flushed_twice_is_pointed_out(ws):
    ws.record(DAILY, text(OLD))
    ws.append(DAILY, text(OLD[:3]))
    ran = ws.cli("verify")
    assert ran.code == 0 and "3 written twice" in ran.out


def test_what_cannot_be_stored_is_named_and_not_taken_for_deleted(ws, tmp_path):
    ws.configure('exclude = ["memory/tmp"]', 'include = ["notes/**/*.md"]')
    ws.write("memory/grown.md", "- small\n")
    ws.write("notes/deep/a.md", "x")
    ws.record("memory/linked.md", "- regular\n")
    ws.write("memory/grown.md", "x" * (2 * 1024 * 1024 + 1))
    (ws.root / "memory/linked.md").unlink()
    (ws.root / "memory/linked.md").symlink_to(tmp_path)
    for name in (
        ".env.local",
        "a.sqlite",
        "id_rsa",
        ".dreams/a.txt",
        "tmp/a.md",
        "repo/a.md",
        "a\nb.md",
    ):
        ws.write(f"memory/{name}", "x")
    git(ws.root / "memory/repo", "init")
    os.mkfifo(ws.root / "memory/pipe.md")
    ws.write("memory/dump.bin", b"\0\1\2 " + FAKE["github-token"].encode())
    status = ws.memory.status()
    assert len(status.skipped) == 11 and status.alarms == status.unrecorded == []
    assert ws.memory.snapshot().commit is None
    assert "notes/deep/a.md" in ws.git("ls-tree", "-r", "main")


def test_unreadable_and_vanishing_files(ws, monkeypatch):
    ws.record("memory/locked.md", "- a\n")
    ws.write("memory/brief.md", "- b\n")
    real_open = os.open

    def opening(path, *more):  # root can read everything, so the refusal is injected
        if str(path).endswith("locked.md"):
            raise PermissionError(13, "Permission denied")
        if str(path).endswith("brief.md"):
            os.unlink(path)
        return real_open(path, *more)

    with monkeypatch.context() as patched:
        patched.setattr(os, "open", opening)
        found = ws.memory.verify()
    assert found.changes == [] and [item.reason for item in found.skipped] == ["unreadable"]


def test_restore_at_records_the_present_first(ws):
    first = ws.record("MEMORY.md", b"- One\r\n- caf\xe9")
    ws.record("MEMORY.md", "- Two\n")
    ws.write("MEMORY.md", "- Unrecorded\n")
    (ws.root / "MEMORY.md").chmod(0o640)
    restored = ws.memory.restore("MEMORY.md", at=first.tag)
    assert (ws.root / "MEMORY.md").read_bytes() == b"- One\r\n- caf\xe9"
    assert stat.S_IMODE((ws.root / "MEMORY.md").stat().st_mode) == 0o640
    assert alarms(ws) == {}
    ws.memory.rollback(restored.id)
    assert ws.read("MEMORY.md") == "- Unrecorded\n"
    assert ws.cli("restore", "MEMORY.md", "--at", "2 days ago").code == 2
    assert ws.cli("restore", "--at", "today").code == ws.cli("restore", "memory/no.md").code == 2
    assert ws.cli("restore", "../x.md", "--at", "today").code == 3


def test_a_masked_line_comes_back_masked_and_is_named(ws):
    ws.record("MEMORY.md", f"- Tea\n- Key {FAKE['github-token']}\n")
    (ws.root / "MEMORY.md").unlink()
    ran = ws.cli("restore")
    assert ran.code == 1 and "MEMORY.md:2" in ran.out and VALUE["github-token"] not in ran.out
    assert ws.lines("MEMORY.md") == ["- Tea", "- Key [gitmem:redacted:github-token]"]


@pytest.mark.parametrize(
    ("size", "code"), [(300, None), (4000, "memory-large"), (21_000, "memory-cut")]
)
def test_status_warns_of_size(ws, size, code):
    ws.write("MEMORY.md", "x" * size)
    status = ws.memory.status()
    assert [notice.code for notice in status.notices] == ([code] if code else [])
    assert [change.path for change in status.unrecorded] == ["MEMORY.md"]
