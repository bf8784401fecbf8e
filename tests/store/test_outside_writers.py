"""Another program writes to a file at the very moment that gitmem replaces it."""

import os
import sys
import threading

import pytest
from support import SESSION_FILE

from gitmem.store import journal, swapping

LINE = "- From outside.\n"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who is writing")


def just_before(monkeypatch, owner, name, act, times=1):
    real, left = getattr(owner, name), [times]

    def wrapper(*arguments, **options):
        if left[0]:
            left[0] -= 1
            act()
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, wrapper)


@pytest.mark.parametrize(("owner", "step"), [(journal, "_move_refs"), (swapping, "_replace")])
@pytest.mark.parametrize("place", [1, 2])
def test_a_line_written_during_a_change_is_kept(ws, monkeypatch, owner, step, place):
    ws.memory.wal("First")
    lines = ws.read(SESSION_FILE).splitlines(keepends=True)
    lines.insert(place, LINE)
    just_before(monkeypatch, owner, step, lambda: ws.write(SESSION_FILE, "".join(lines)))
    ws.memory.wal("Second")
    assert [ws.read(SESSION_FILE).count(text) for text in ("First", LINE, "Second")] == [1, 1, 1]


def test_an_appender_that_never_pauses_does_not_hold_a_write_up(ws, monkeypatch):
    ws.memory.wal("First")
    just_before(monkeypatch, swapping, "_replace", lambda: ws.append(SESSION_FILE, LINE), 1000)
    assert not ws.memory.wal("Second").warnings
    assert ws.read(SESSION_FILE).count(LINE) == 1


def test_a_line_written_as_its_file_is_deleted_is_kept(ws, monkeypatch):
    ws.memory.wal("First")
    just_before(monkeypatch, swapping, "_replace", lambda: ws.append(SESSION_FILE, LINE))
    ws.memory.session_delete()
    ws.expected_findings = {"no-key-line"}
    assert ws.read(SESSION_FILE) == LINE


@on_linux
def test_a_program_that_opened_the_old_file_is_waited_for(ws, monkeypatch):
    ws.memory.wal("First")

    def open_now_and_write_later():
        descriptor = os.open(ws.root / SESSION_FILE, os.O_WRONLY | os.O_APPEND)
        threading.Timer(
            0.2, lambda: (os.write(descriptor, LINE.encode()), os.close(descriptor))
        ).start()

    just_before(monkeypatch, swapping, "_replace", open_now_and_write_later)
    ws.memory.wal("Second")
    assert ws.read(SESSION_FILE).count(LINE) == 1


@on_linux
def test_a_program_that_keeps_the_file_open_is_not_cut_off(ws, monkeypatch):
    first = ws.memory.wal("First")
    with open(ws.root / SESSION_FILE, "ab", buffering=0) as held:
        ws.memory.wal("Second")
        held.write(LINE.encode())
        assert [ws.read(SESSION_FILE).count(text) for text in ("Second", LINE)] == [1, 1]
        monkeypatch.setattr(swapping, "_WRITER_SECONDS", 0.05)
        assert "open the file again" in ws.memory.rollback(first.id).warnings[0]
