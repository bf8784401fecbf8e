import itertools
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
    stored = "cp1252" if encoding == "cp1252" else "utf-8"  # other bytes are shown by number
    shown = [line.encode(stored).decode(errors="backslashreplace") for line in OLD]
    assert ran.code == 1 and all(line in ran.out for line in shown)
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
    ws.write("memory/grown.md", "x" * (2**24 + 1))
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
    assert len(status.skipped) == 11
    assert [(alarm.path, alarm.change) for alarm in status.alarms] == [
        ("memory/grown.md", "modified"),
        ("memory/linked.md", "modified"),
    ]
    assert ws.memory.snapshot(accept=True).files == 0
    assert ws.memory.status().alarms == [] and ws.memory.snapshot().commit is None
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
    assert [item.reason for item in found.skipped] == ["unreadable"]
    assert [item.reason for item in found.changes] == ["no longer watched: it is unreadable"]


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


def test_a_line_whose_value_this_machine_lacks_comes_back_masked_and_is_named(ws):
    ws.record("MEMORY.md", f"- Tea\n- Key {FAKE['github-token']}\n")
    (ws.root / "MEMORY.md").unlink()
    (ws.git_dir / "gitmem/masked-values").unlink()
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


def note(layout):
    return layout.replace("/", "\n") + "\n"


@pytest.mark.parametrize(
    ("before", "after", "restored"),
    [
        ("## A/- vegan/## B/- vegan/- Rome/- 123", "## A/- vegan", None),
        ("## Mon/- a/- b/- c/## Tue/- a/- b/- c", "## Mon/- a/- b/- c", None),
        (
            "## A/- a1/- a2/- a3/- a4/## B/- b1/- b2/- b3",
            "## B/- b1/- b2/- b3/## A/- a1",
            "## B/- b1/- b2/- b3/## A/- a1/- a2/- a3/- a4",
        ),
        (
            "## A/- a1//## B/- b1/- b2/- b3/## C",
            "## A/- a1/- later/## C",
            "## A/- a1/- later//## B/- b1/- b2/- b3/## C",
        ),
        (
            "## 09:00 Notes/- a/- b/- c",
            "## 15:00 Notes/- d",
            "## 09:00 Notes/- a/- b/- c/## 15:00 Notes/- d",
        ),
        (
            "---/title: T/---/- a/- b/- c",
            "- new/---/- other",
            "---/title: T/---/- a/- b/- c/- new/---/- other",
        ),
        (
            "---/title: T/by: me/---/- a/- b",
            "---/title: Other/---/- c",
            "---/# title: T/by: me/title: Other/---/- a/- b/- c",
        ),
    ],
)
def test_lost_lines_return_to_their_own_section(ws, before, after, restored):
    ws.record(DAILY, note(before))
    ws.write(DAILY, note(after))
    ws.memory.restore()
    assert ws.read(DAILY) == note(restored or before)


@pytest.mark.parametrize(
    ("old", "new", "written"),
    [
        ("- old note {}", "- new note {}", 5),
        ("- note number {} about apples", "- note number {} about zebras", 5),
        (
            "- morning note number {} about the project",
            "- evening note number {} about the project",
            2,
        ),
        ("- 0{}:00 Heartbeat: checked the inbox", "- 1{}:00 Heartbeat: checked the inbox", 5),
    ],
)
def test_an_overwrite_off_the_same_template_is_still_a_loss(ws, old, new, written):
    ws.record(DAILY, text(map(old.format, range(1, 6))))
    ws.write(DAILY, text(map(new.format, range(1, written + 1))))
    assert alarms(ws) == {DAILY: 5}


def test_rewording_every_line_of_a_template_is_no_loss(ws):
    lines = [f"- Table {n} seats four guests by the window" for n in range(5)]
    for changed in (
        "Table 0 seats six guests by the window",
        "Table 0 seats four guests by the window, too",
    ):
        ws.record(DAILY, text(lines))
        ws.write(DAILY, text(f"- {changed.replace('0', str(n))}" for n in range(5)))
        assert ws.memory.verify().changes[0].reworded_lines == 5


@pytest.mark.parametrize("lines", [1, 40])
def test_utf16_appended_to_utf8_loses_nothing_and_leaks_nothing(ws, lines):
    ws.record(DAILY, text(f"- Note {n}" for n in range(lines)))
    with open(ws.root / DAILY, "ab") as file:
        file.write(f"- Appended\r\n- {FAKE['github-token']}\r\n".encode("utf-16-le"))
    (change,) = ws.memory.verify().changes
    assert (change.lost_lines, change.added_lines) == (0, 3)  # the last NUL is a line
    ws.memory.snapshot()
    assert VALUE["github-token"] not in ws.all_objects().replace("\0", "")


def test_one_secret_never_takes_anothers_place(ws):
    first = ws.record(
        DAILY, f"## prod\n- {FAKE['github-token']}\n## test\n- {FAKE['github-token'][:-1]}x\n"
    )
    ws.write(DAILY, f"## test\n- {FAKE['github-token'][:-1]}x\n")
    assert ws.memory.restore(DAILY, at=first.id).masked == []
    assert ws.lines(DAILY)[1::2] == [f"- {FAKE['github-token']}", f"- {FAKE['github-token'][:-1]}x"]


def test_entries_return_to_their_own_session_whoever_took_the_file(ws):
    path = ws.session(GROUP).wal("Only for the group").path
    ws.write(path, "<!-- session-key: agent:main:main -->\n- Mine\n")
    ws.memory.restore()
    assert [e.text for e in ws.session(GROUP).session_show().entries] == ["Only for the group."]
    assert "group" not in ws.read(path) and alarms(ws) == {}


def test_an_entry_emptied_around_its_id_is_lost(ws):
    ws.memory.wal("Lantern uses PostgreSQL")
    ws.write(SESSION_FILE, ws.read(SESSION_FILE).replace("Lantern uses PostgreSQL", "x"))
    assert alarms(ws) == {SESSION_FILE: 1}
    ws.memory.snapshot(accept=True)


def test_returning_to_a_state_after_the_loss_keeps_the_alarm(ws):
    ws.record(DAILY, text(OLD))
    ws.write(DAILY, text(NEW))
    too_late = ws.memory.snapshot()
    ws.append(DAILY, "- More\n")
    ws.memory.restore(DAILY, at=too_late.id)
    assert alarms(ws) == {DAILY: 5}


def test_a_file_that_drops_out_of_protection_is_named(ws):
    ws.record(DAILY, text(OLD))
    ws.append(DAILY, "x" * 2**24)
    assert "no longer protected" in ws.cli("verify").out and ws.cli("verify", "--strict").code == 1
    (ws.root / DAILY).unlink()
    ws.write(f"{DAILY}/inside.md", "- A folder took its name\n")
    assert ws.memory.snapshot(accept=True).accepted == 1


@pytest.mark.parametrize("is_recorded", [False, True])
def test_a_key_line_pushed_down_is_an_alarm(ws, is_recorded):
    ws.memory.wal("Precious")
    key_line, entry = ws.lines(SESSION_FILE)
    ws.write(SESSION_FILE, text(["# Notes", key_line, entry]))
    if is_recorded:
        ws.memory.snapshot()
    assert alarms(ws) == {SESSION_FILE: 1}
    ws.memory.restore()
    assert ws.lines(SESSION_FILE) == [key_line, "# Notes", entry] and alarms(ws) == {}


def test_entries_return_though_the_session_has_moved_on_to_a_new_file(ws):
    ws.memory.wal("First")
    ws.write(SESSION_FILE, "- Typed over\n")
    ws.memory.wal("Third")
    ws.memory.restore()
    assert [e.text for e in ws.memory.session_show().entries] == ["First.", "Typed over", "Third."]


def test_a_file_renamed_again_and_again_loses_nothing(ws):
    names = [f"memory/topics/{name}.md" for name in "abcd"]
    ws.record(names[0], text(OLD))
    for old, new in itertools.pairwise(names):
        (ws.root / old).rename(ws.root / new)
        assert alarms(ws) == {}
        ws.share(f"Now in {new}", to=new)
    (ws.root / names[-1]).unlink()
    assert names[-1] in alarms(ws)
