"""A synced drive's copies inside the history are no damage, and keep no erased word."""

import shutil

import pytest
from support import git

NAMES = ["{} (laptop's conflicted copy 2026-01-05){}", "{} 2{}", "{}-LAPTOP{}"]


def copy_every_file(ws, name, only=""):
    for file in [file for file in ws.git_dir.rglob(f"*{only}") if file.is_file()]:
        shutil.copy(file, file.with_name(name.format(file.stem, file.suffix)))


@pytest.mark.parametrize(
    ("command", "name"),
    [("check", NAMES[0]), ("maintain", NAMES[1]), ("sync", NAMES[0])]
    + [("forget", name) for name in NAMES],
)
def test_each_command_works_at_once(ws, tmp_path, command, name):
    ws.memory.wal("The kettle is blue")
    ws.memory.maintain()
    ws.memory.wal("The gift is a metronome")
    copy_every_file(ws, name)
    git(tmp_path, "init", "-q", "--bare", "remote.git")
    more = {"sync": [tmp_path / "remote.git", "--yes"], "forget": ["--text", "metronome", "--yes"]}
    assert ws.cli(command, *more.get(command, [])).code == 0
    if command == "forget":
        files = (file for file in ws.root.rglob("*") if file.is_file())
        assert [file for file in files if b"metronome" in file.read_bytes()] == []


@pytest.mark.parametrize("half", [".idx", ".pack"])
def test_a_copy_of_half_a_pack_is_no_damage(ws, half):
    ws.memory.maintain()
    copy_every_file(ws, NAMES[0], only=half)
    assert ws.memory.check().findings == [] and ws.memory.maintain().packed


def test_the_changes_of_a_copy_that_was_ahead_are_not_lost(ws):
    main = ws.git_dir / "refs/heads/main"
    earlier = main.read_text()
    ws.memory.wal("The gift is a metronome")
    main.rename(main.with_name(NAMES[0].format("main", "")))
    main.write_text(earlier)
    assert not ws.memory.check(repair=True).has_findings() and "metronome" in ws.git("log", "main")
