import os
import signal
import subprocess
import sys
import time

from gitmem.git import packing


def loose_objects(ws):
    return int(ws.git("count-objects").split()[0])


def test_packing_starts_by_itself_and_writers_go_on(ws, monkeypatch):
    for number in range(20):
        ws.memory.wal(f"Before {number}")
    assert not (ws.git_dir / "packed-refs").exists()
    with monkeypatch.context() as patched:
        patched.setattr(packing, "_DUE_PER_FOLDER", 0)
        ws.memory.wal("This one sets it off")
    written = 21
    deadline = time.monotonic() + 120
    while (ws.git_dir / "gitmem/packing-started").exists():
        assert time.monotonic() < deadline, "the packer never finished"
        ws.memory.wal(f"Beside the packer {written}")
        written += 1
    assert len(ws.git("tag", "--list", "wal/*").split()) == written
    assert "refs/tags/wal/" in (ws.git_dir / "packed-refs").read_text()
    assert (ws.git_dir / "objects/info/commit-graphs/commit-graph-chain").exists()
    assert packing.pack(str(ws.git_dir), wait_seconds=60) and loose_objects(ws) == 0
    ws.git("fsck", "--strict")


def test_a_killed_packer_harms_nothing(ws):
    command = [sys.executable, "-m", "gitmem.git.packing", ws.git_dir]
    # Each kill comes as soon as one more of its steps has left a trace.
    traces = ["packed-refs", "objects/pack/*.pack", "objects/info/commit-graphs"]
    for number, trace in enumerate(traces):
        for entry in range(10):
            ws.memory.wal(f"Round {number}, entry {entry}")
        with subprocess.Popen(command, start_new_session=True) as packer:
            while packer.poll() is None and not any(ws.git_dir.glob(trace)):
                time.sleep(0.0005)
            if packer.poll() is None:
                os.killpg(packer.pid, signal.SIGKILL)
        for lock in ws.git_dir.rglob("*.lock"):
            os.utime(lock, (0, 0))  # rather than wait until it counts as stale
        ws.git("fsck", "--strict")
    assert ws.memory.maintain().packed and loose_objects(ws) == 0
    assert len(ws.memory.log(kind="wal", limit=0).changes) == 30
    ws.owner.check(repair=True)
