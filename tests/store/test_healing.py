"""Locks, torn objects and torn refs: the next write works unaided."""

import os
import shutil
import subprocess
import sys
import threading
import time

import pytest
from support import SESSION_FILE

from gitmem import StorageFault
from gitmem.git import refs
from gitmem.store import journal
from gitmem.system import lock


class Killed(BaseException):
    """Nothing in the store catches this, so it leaves what a kill would."""


def killed_at(monkeypatch, owner, name, act, when=lambda *_: True):
    real = getattr(owner, name)

    def die(*arguments, **options):
        if when(*arguments):
            raise Killed
        return real(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, name, die)
        act()


def leave_lock(path, age):
    path.touch()
    os.utime(path, (time.time() - age,) * 2)


@pytest.mark.parametrize("age", [600, -600])
def test_a_stale_ref_lock_is_removed(ws, age):
    leave_lock(ws.git_dir / "refs/heads/main.lock", age)
    assert ws.memory.wal("Goes through").commit == ws.head()


def test_a_lock_that_git_holds_is_waited_for(ws):
    held = ws.git_dir / "refs/heads/main.lock"
    held.touch()
    seen = []
    git = threading.Timer(0.3, lambda: (seen.append(held.read_bytes()), held.unlink()))
    git.start()
    ws.memory.wal("Waits")
    assert seen == [b""]


def test_waiting_for_another_writer_has_a_limit(ws):
    ws.configure("lock_seconds = 0.1")
    held = lock.acquire(f"{ws.git_dir}/gitmem/lock", 1)
    ran = ws.cli("wal", "Too late", "--json")
    os.close(held)
    assert (ran.code, ran.json["error"]["code"]) == (4, "busy")
    assert not (ws.root / SESSION_FILE).exists()
    os.close(lock.acquire(f"{ws.git_dir}/gitmem/lock", 5))  # the one who gave up does not keep it


def test_the_lock_dies_with_its_holder(ws):
    script = "import sys, gitmem.system.lock as l; l.acquire(sys.argv[1], 1); print(); input()"
    command = [sys.executable, "-u", "-c", script, ws.git_dir / "gitmem/lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        holder.kill()
    assert ws.memory.wal("At once").commit


@pytest.mark.parametrize("keep", [0, 15, None])
@pytest.mark.parametrize("name", ["main", "main^{tree}", "main:memory/sessions"])
def test_a_torn_object_of_the_newest_change_heals(ws, name, keep):
    ws.memory.wal("First")
    ws.append(SESSION_FILE, "- Typed since.\n")
    oid = ws.git("rev-parse", name).strip()
    path = ws.git_dir / "objects" / oid[:2] / oid[2:]
    whole = path.read_bytes()
    path.unlink()
    if keep is not None:
        path.write_bytes(whole[:keep])
    ws.memory.wal("Second")
    assert len(ws.lines(SESSION_FILE)) == 4
    ws.git("fsck", "--strict")


@pytest.mark.parametrize("content", [b"", b"12ab", bytes(41), None])
def test_a_torn_main_heals(ws, content):
    first = ws.memory.wal("First")
    (ws.git_dir / "refs/heads/main").unlink()
    if content is not None:
        (ws.git_dir / "refs/heads/main").write_bytes(content)
    ws.memory.wal("Second")
    assert ws.git("rev-parse", "main~1").strip() == first.commit


def test_a_main_that_cannot_heal_never_starts_a_new_history(ws):
    (ws.git_dir / "refs/heads/main").unlink()
    (ws.git_dir / "gitmem/last").unlink()
    with pytest.raises(StorageFault) as raised:
        ws.memory.wal("No")
    assert "check --repair" in raised.value.hint
    ws.memory.check(repair=True)


def test_a_dropped_tag_goes_though_git_packed_it_and_was_killed(ws, monkeypatch):
    def is_main(_, name):
        return name == refs.MAIN

    killed_at(monkeypatch, refs.Refs, "release", lambda: ws.memory.wal("Dropped"), is_main)
    ws.git("pack-refs", "--all")
    leave_lock(ws.git_dir / "packed-refs.lock", 600)
    kept = ws.memory.wal("Kept")
    assert ws.git("tag", "--list", "wal/*").split() == [kept.tag]


@pytest.mark.parametrize("step", ["_move_refs", "_finish"])
def test_a_retry_with_its_key_lands_once(ws, monkeypatch, step):
    def write():
        return ws.memory.wal("Only once", idempotency_key="k")

    killed_at(monkeypatch, journal, step, write)
    shutil.rmtree(ws.root / ".gitmem/cache")
    assert write().repeated == (step == "_finish")
    assert ws.read(SESSION_FILE).count("Only once") == 1


def test_a_change_is_finished_though_main_has_moved_on(ws, monkeypatch):
    killed_at(monkeypatch, journal, "_finish", lambda: ws.memory.wal("Real"))
    on_top = ws.git("commit-tree", "-m", "By hand", "-p", "main", "main^{tree}").strip()
    ws.git("update-ref", "refs/heads/main", on_top)
    ws.expected_findings = {"missing-trailers"}
    ws.memory.verify()
    assert "Real" in ws.read(SESSION_FILE)


def test_a_change_is_finished_though_its_staged_file_was_cleaned_away(ws, monkeypatch):
    ws.memory.wal("First")
    killed_at(monkeypatch, journal, "_finish", lambda: ws.memory.wal("Real"))
    (staged,) = ws.root.glob("memory/sessions/.*.gitmem-staged")
    staged.unlink()
    ws.memory.verify()
    assert "Real" in ws.read(SESSION_FILE)


def test_a_mode_set_after_a_kill_is_kept(ws, monkeypatch):
    ws.memory.wal("First")
    killed_at(monkeypatch, journal, "_finish", lambda: ws.memory.wal("Real"))
    (ws.root / SESSION_FILE).chmod(0o640)
    ws.memory.verify()
    assert "Real" in ws.read(SESSION_FILE)
    assert (ws.root / SESSION_FILE).stat().st_mode & 0o777 == 0o640
