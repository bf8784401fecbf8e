import os
import shutil
import socket
import subprocess
import threading
import time

import pytest
from support import SESSION_FILE, git
from traces import assert_erased, killed_at, traces

from gitmem.errors import StorageFault
from gitmem.git.remote import Remote, without_password


def test_through_a_git_daemon_that_dies_and_comes_back(fleet, ws):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    program = git(fleet.folder, "--exec-path").strip() + "/git-daemon"
    options = ["--listen=127.0.0.1", f"--port={port}", "--reuseaddr", "--export-all"]

    def serving(work):
        command = [program, *options, "--enable=receive-pack", f"--base-path={fleet.folder}"]
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
            try:
                for _ in range(200):
                    with socket.socket() as client:
                        if client.connect_ex(("127.0.0.1", port)) == 0:
                            break
                    time.sleep(0.02)
                return work()
            finally:
                daemon.terminate()

    fleet.remote = f"git://127.0.0.1:{port}/remote.git"
    ws.memory.wal("A zebracorn to erase")
    a, b = serving(fleet.start)
    a.memory.forget(text="zebracorn", yes=True)
    b.memory.wal("Written offline")
    ran = b.cli("sync")
    assert ran.code == 4 and len(ran.err.splitlines()) == 2
    serving(fleet.settle)
    assert "Written offline" in a.read(SESSION_FILE)
    assert_erased(b, "zebracorn")


def test_a_silent_remote_holds_no_writer_up_and_leaks_no_password(ws, monkeypatch):
    monkeypatch.setenv("GITMEM_SYNC_TIMEOUT", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    ws.configure("lock_seconds = 0")
    logged = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(20)

        def write_while_it_waits():
            with server.accept()[0] as connection:
                logged.append(ws.memory.wal("Meanwhile"))
                while connection.recv(1000):
                    pass

        thread = threading.Thread(target=write_while_it_waits)
        thread.start()
        url = f"http://ada:sesame-77@127.0.0.1:{server.getsockname()[1]}/m.git"
        with pytest.raises(StorageFault, match="in time") as fault:
            ws.memory.sync(url, yes=True)
        thread.join()
    assert logged and "sesame" not in fault.value.message and traces(ws, "sesame") == []


def test_a_password_is_used_and_not_remembered(fleet, ws):
    url = "https://ada:sesame-77@host.invalid/m.git"
    ws.git("config", "--global", f"url.{fleet.remote}.insteadOf", url)
    assert ws.memory.sync(url, yes=True).sent == 1
    assert traces(ws, "sesame") == []
    assert (ws.git_dir / "gitmem/remote").read_text() == "https://ada@host.invalid/m.git"
    assert without_password(f"https://{'t' * 40}@h/x") == "https://h/x"
    assert without_password("ssh://git@h/x") == "ssh://git@h/x"


def test_a_lost_race_is_run_again(fleet, monkeypatch):
    a, b = fleet.start()
    a.memory.wal("From a")
    b.memory.wal("From b")
    push = Remote.push

    def overtaken(*arguments):
        monkeypatch.setattr(Remote, "push", push)
        b.memory.sync()
        return push(*arguments)

    monkeypatch.setattr(Remote, "push", overtaken)
    assert a.memory.sync().received == 1
    assert git(fleet.remote, "show", f"main:{SESSION_FILE}").count("From") == 2


@pytest.mark.parametrize("meanwhile", ["write", "forget"])
def test_work_done_during_the_fetch_is_kept(fleet, ws, monkeypatch, meanwhile):
    ws.memory.wal("A zebracorn")
    a, b = fleet.start()
    b.memory.wal("From b")
    b.memory.sync()
    fetch = Remote.fetch

    def slow(*arguments):
        monkeypatch.setattr(Remote, "fetch", fetch)
        theirs = fetch(*arguments)
        a.append(SESSION_FILE, "- Typed\n")
        if meanwhile == "forget":
            a.memory.forget(text="zebracorn", yes=True)
        return theirs

    monkeypatch.setattr(Remote, "fetch", slow)
    a.memory.sync()
    pushed = git(fleet.remote, "show", f"main:{SESSION_FILE}")
    assert "From b" in pushed and "Typed" in pushed
    assert bool(traces(a, "zebracorn")) == (meanwhile == "write")


@pytest.mark.parametrize("erases", [False, True])
def test_a_kill_at_any_step_loses_nothing_and_the_next_sync_finishes(fleet, ws, tmp_path, erases):
    ws.memory.wal("A zebracorn")
    a, b = fleet.start()
    a.share("From a")
    if erases:
        a.memory.forget(text="zebracorn", yes=True)
    a.memory.sync()
    b.memory.wal("From b")
    for folder in (b.root, fleet.remote):
        shutil.copytree(folder, f"{folder}.saved")
    for step in range(2, 300, int(os.environ.get("KILL_STRIDE", "17"))):
        for folder in (b.root, fleet.remote):
            shutil.rmtree(folder)
            shutil.copytree(f"{folder}.saved", folder)
        was_killed = killed_at(step, b.memory.sync)
        assert "From b" in b.read(SESSION_FILE)
        assert b.owner.check().findings == []
        b.memory.sync()
        assert b.read("MEMORY.md") == "- From a.\n" and b.read(SESSION_FILE).count("From b") == 1
        assert git(fleet.remote, "rev-parse", "main").strip() == b.head()
        assert bool(traces(b, "zebracorn")) != erases
        if not was_killed:
            break
    assert step > 2 and not was_killed
