"""The report as a file: what it holds, what it must not, and where it may go."""

import json
import os
import re
import stat
import subprocess
import sys

import pytest
from fake_secrets import FAKE, VALUE, key_lines
from support import GROUP, MAIN, SESSION_FILE

from gitmem import Memory
from gitmem.errors import BadInput, Refused
from gitmem.features.report.reading import Limits


@pytest.fixture
def file(tmp_path):
    return tmp_path / "report.html"


def data_in(file):
    return json.loads(re.search(r'id="data">(.*?)</script>', file.read_text(), re.S)[1])


def left_out(result):
    return {notice.code: notice.message for notice in result.left_out}


def assert_stories_are_whys(memory, file):
    memory.report(file)
    data, actions = data_in(file), set()
    for shared in data["files"]:
        for number, line in enumerate(shared["lines"], 1):
            chain = memory.why(f"{shared['path']}:{number}").chain
            assert line["change"] == chain[0].id
            if line["text"]:
                told = [(link["action"], link["change"]) for link in line["story"]]
                assert told == [(link.action, link.id) for link in chain]
                actions.update(link.action for link in chain)
    return actions


def test_the_command_writes_a_private_file_and_changes_nothing(ws, file):
    ws.share("Ship on Friday")
    ws.append("MEMORY.md", "- Typed in.\n")
    head = ws.head()
    file.write_text("an older report")
    file.chmod(0o644)
    ran = ws.cli("report", "-o", file)
    assert (ran.code, ran.err) == (0, "")
    assert ran.out.splitlines() == [
        "Wrote a report of 4 changes and 1 shared file.",
        "Waiting for you: 1 item.",
        f"Open it in a browser: {file.as_uri()}",
    ]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert ws.head() == head
    assert [c["id"] for c in data_in(file)["changes"]] == [c.id for c in ws.memory.log().changes]


def test_the_default_file_is_in_the_current_folder_and_stays_untracked(ws, monkeypatch):
    monkeypatch.chdir(ws.root)
    result = ws.cli("report", "--json").json
    assert result["path"] == str(ws.root / "gitmem-report.html")
    assert result["bytes"] == os.path.getsize(result["path"])
    assert ws.memory.snapshot().commit is None


def test_another_sessions_text_is_nowhere_in_the_file(ws, file):
    group = ws.session(GROUP)
    path = group.wal("Zebra lost entry").path
    ws.share("Agreed for everyone", session=GROUP)
    group.distill_propose(group.wal("Zebra proposed", reason="Zebra reason").id)
    group.checkpoint(task="Zebra task")
    ws.record("memory/topics/keyed.md", f"<!-- session-key: {GROUP} -->\n- Zebra keyed\n")
    ws.record(path, ws.read(path) + "- Zebra typed in\n")
    ws.write(path, re.sub(r".*Zebra lost.*\n", "", ws.read(path)) + "- Zebra unrecorded\n")
    ws.memory.wal("Mine alone")

    result = ws.memory.report(file)
    assert b"zebra" not in file.read_bytes().lower()
    assert "Mine alone" in file.read_text() and "Agreed for everyone" in file.read_text()
    assert left_out(result) == {
        "hidden-changes": "6 changes of other sessions",
        "hidden-diffs": "3 diffs of other sessions' files",
        "hidden-files": "1 file with another session's key line",
        "hidden-alarms": "1 alarm about other sessions' files",
        "hidden-proposals": "1 proposal of other sessions",
    }

    assert ws.cli("report", "-o", file, "--all-sessions", "--json").json["left_out"] == []
    for words in ("lost entry", "proposed", "reason", "task", "keyed", "typed in"):
        assert f"Zebra {words}" in file.read_text()
    ws.memory.snapshot(accept=True)
    ws.expected_findings |= {"missing-entry", "doubled-key"}


def test_secrets_are_masked_even_if_history_holds_them(ws, file):
    token, config = VALUE["github-token"], ws.read(".gitmem/config.toml")
    ws.expected_findings = {"secret-in-history"}
    ws.configure(f'allow_secrets = ["{token}"]')
    ws.share(f"Use {token}")
    ws.memory.distill_propose(ws.memory.wal(f"Or {token}").id)
    assert token in ws.all_objects()
    ws.write(".gitmem/config.toml", config)
    ws.append("MEMORY.md", "\n".join([FAKE["npm-token"], *key_lines(), ""]))
    ws.owner.report(file)
    for secret in (token, VALUE["npm-token"], *key_lines()[1:-1]):
        assert secret not in file.read_text()
    assert "[gitmem:redacted:github-token]" in data_in(file)["files"][0]["lines"][0]["text"]


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
@pytest.mark.parametrize("at", [0, 3, 4, 5, 29])
def test_a_diff_is_the_one_that_show_prints(ws, file, encoding, end, at):
    lines = ["", *(f"- Fact {number}" for number in range(29))]
    for version in (lines, [*lines[:at], "- Another", *lines[at + 1 :]]):
        ws.write("MEMORY.md", end.join([*version, ""]).encode(encoding))
        change = ws.memory.snapshot()
    ws.memory.report(file)
    data, (wanted,) = data_in(file), ws.memory.show(change.id).files[0].hunks
    ((old_start, new_start, signs, numbers),) = data["changes"][0]["files"][0]["hunks"]
    assert (old_start, new_start) == (wanted.old_start, wanted.new_start)
    shown = zip(signs, (data["texts"][number] for number in numbers), strict=True)
    assert list(shown) == [(line.sign, line.text) for line in wanted.lines]


def test_each_line_has_the_story_that_why_tells(ws, file):
    ws.record("MEMORY.md", "# Notes\n\n- The ferry leaves at noon.\n- Bring a warm coat along.\n")
    ws.share("The launch is on the third of May")
    ws.share("Invoices go out monthly", session=GROUP)
    ws.record("MEMORY.md", ws.read("MEMORY.md").replace("third", "fourth"))
    ws.write("memory/topics/ferry.md", "- The ferry leaves at noon.\n")
    ws.record("MEMORY.md", ws.read("MEMORY.md").replace("- The ferry leaves at noon.\n", ""))
    heading, blank, coat, *rest = ws.lines("MEMORY.md")
    ws.record("MEMORY.md", "\n".join([heading, blank, *rest, coat, ""]))
    ws.memory.rollback(ws.record("MEMORY.md", "\n".join([heading, blank, *rest, ""])).id)
    ws.append("MEMORY.md", "- Not recorded yet.\n")
    actions = assert_stories_are_whys(ws.memory, file)
    assert actions == {"added", "reworded", "moved", "restored", "distilled", "logged"}


def test_stories_follow_both_sides_of_a_merge(ws, file, tmp_path):
    remote = tmp_path / "remote.git"
    ws.git("init", "--bare", str(remote))
    ws.share("Both know this")
    ws.memory.sync(str(remote), yes=True)
    other = Memory(tmp_path)
    other.clone(str(remote), "other")
    with open(tmp_path / "other/MEMORY.md", "a") as memory_file:
        memory_file.write("- Only the laptop knew this.\n")
    other.sync(yes=True)
    ws.share("Only the server knew that")
    ws.memory.sync(yes=True)
    assert len(ws.lines("MEMORY.md")) == 3
    assert assert_stories_are_whys(ws.memory, file) == {"added", "distilled", "logged"}


def test_a_line_under_another_heading_is_shown_with_both(ws, file):
    ws.record("MEMORY.md", "## Allowed\n- Read mail.\n\n## Forbidden\n- Send mail.\n- Pay.\n")
    ws.owner.inbox()
    ws.owner.inbox_keep(["all"], by="Ada")
    ws.record("MEMORY.md", "## Allowed\n- Read mail.\n- Pay.\n\n## Forbidden\n- Send mail.\n")
    ws.memory.report(file)
    [item] = data_in(file)["inbox"]
    assert item["files"][0]["rows"] == [["~", 'from "Forbidden" to "Allowed": Pay.', ""]]


def test_every_limit_says_what_it_left_out(ws, file, monkeypatch):
    ws.record("memory/2026-01-02.md", "".join(f"- Lost line number {n}.\n" for n in range(5)))
    ws.write("memory/picture.png", bytes(range(9)) * 9)
    ws.write("memory/notes.db", "never tracked")
    ws.record("memory/2026-01-01.md", "- Too big for the room.\n" * 20)
    ws.record("MEMORY.md", "- One.\n- Two.\n- Three.\n- " + "long " * 20 + "tail\n")
    ws.write("memory/2026-01-02.md", "")
    limits = {"changes": 1, "diff_lines": 2, "file_characters": 900, "line_characters": 50}
    for name, value in {**limits, "listed_lines": 3, "tracing_seconds": 0}.items():
        monkeypatch.setitem(Limits._defaults, name, value)
    result = ws.memory.report(file)
    assert left_out(result) == {
        "old-changes": "3 older changes",
        "diffs": "Some or all of the diff of 1 change",
        "files": "1 shared file, for want of room",
        "binaries": "1 binary file",
        "untracked": "1 untracked path",
        "stories": "The earlier story of 4 lines",
        "line-ends": "The end of 1 very long line",
        "item-lines": "The text of 19 lines in the inbox",
    }
    assert result.unapproved == 4
    for notice in result.left_out:
        assert f"{notice.message}. See: <code>{notice.hint}</code>" in file.read_text()
    assert "long tail" not in file.read_text()
    assert "Too big" not in str([data_in(file)[part] for part in ("files", "changes")])


def test_the_room_for_diffs_goes_to_the_newest_changes(ws, file, monkeypatch):
    for number in range(3):
        ws.record(f"memory/topics/{number}.md", f"- Topic {number}.\n")
    monkeypatch.setitem(Limits._defaults, "diff_characters", 20)
    result = ws.memory.report(file)
    has_diff = ["hunks" in change["files"][0] for change in data_in(file)["changes"]]
    assert has_diff == [True, True, False, False]
    assert left_out(result) == {"diffs": "Some or all of the diff of 2 changes"}


@pytest.mark.skipif(sys.platform == "darwin", reason="macOS takes UTF-8 names only")
def test_a_name_that_is_not_utf_8_is_spelled_out_for_the_shell(ws, file):
    ws.record(os.fsdecode(b"memory/caf\xe9.md"), "- Black, no sugar.\n")
    ws.memory.report(file)
    (shared,) = data_in(file)["files"]
    done = subprocess.run(["bash", "-c", f"cat {shared['word']}"], cwd=ws.root, capture_output=True)
    assert done.stdout == b"- Black, no sugar.\n"


@pytest.mark.parametrize(
    "output",
    [
        *("MEMORY.md", "SOUL.md", SESSION_FILE, "memory/report.html", "Memory/report.html"),
        *(".gitmem/config.toml", ".gitmem/repo/.git/HEAD", ".git", "link.html", "../MEMORY.md"),
    ],
)
def test_it_never_goes_into_memory_or_history(ws, output):
    ws.record("memory/kept.txt", "kept\n")
    (ws.root / "link.html").symlink_to("memory/kept.txt")
    target = ws.root / output
    before = target.read_bytes() if target.exists() else None
    with pytest.raises(Refused, match="would spoil it"):
        ws.session(MAIN).report(target)
    assert (target.read_bytes() if target.exists() else None) == before


@pytest.mark.parametrize("output", ["", "-", "a\0b", "new/", "missing/report.html", ".", "pipe"])
def test_it_needs_a_regular_file_in_a_folder_that_exists(ws, tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    with pytest.raises(BadInput):
        ws.memory.report(output)
    assert sorted(os.listdir()) == ["pipe", "workspace"]


def test_a_second_report_tells_of_a_move_as_the_first_did(ws, file):
    line = "- The staging database lives on the seventh host\n"
    ws.record("MEMORY.md", f"- Tea at four\n{line}")
    ws.write("MEMORY.md", "- Tea at four\n")
    ws.record("memory/topics/hosts.md", f"# Hosts\n{line}")
    for _ in range(2):
        assert "moved" in assert_stories_are_whys(ws.memory, file)
        assert (ws.root / ".gitmem/cache/moved-lines").exists()
