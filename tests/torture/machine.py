"""Commands that span folders, interrupted: running one again finishes it, and loses nothing."""

import os
import shutil
from unittest import mock

from machine_support import Home, holders
from support import Workspace, git
from torture import faults
from torture.scenarios import run_command

from gitmem.system import background

WORDS = "walnut lantern"
ENTRY = "Use oak for the table"


def _two_folders(home, text="- Tea at four.\n"):
    for name in "ab":
        home.notes(name, f"- Notes of {name}.\n{text}")


def _has_all(home, name, *more):
    assert {f"- Notes of {name}.", *more} <= set(home.read(f"{name}/MEMORY.md").splitlines())
    home.ok("check", at=name)


def _comes_back(home, name):
    shutil.rmtree(home.path / name)
    home.ok("-C", home.path / name, "restore")
    _has_all(home, name)


def _spare_copy(home):
    """`init` writes it in the foreground, with the code of the process that a turn starts."""
    _two_folders(home)
    home.ok("wal", ENTRY, at="a")

    def verdict():
        _comes_back(home, "a")
        assert ENTRY in home.read("a/memory/sessions/agent_main_main.md")

    return ["init"], verdict


def _return(home):
    _two_folders(home)
    shutil.rmtree(home.path / "a")
    home.write("a/AGENTS.md", "- Written since.\n")

    def verdict():
        _has_all(home, "a")
        assert home.read("a/AGENTS.md") == "- Written since.\n"

    return ["restore"], verdict


def _join(home):
    remote, other = home.remote(), Home(home.path / "other-home")
    _two_folders(other, "- From there.\n")
    other.ok("sync", remote, "--yes")
    _two_folders(home, "- From here.\n")

    def verdict():
        other.ok("sync")
        for machine, name in ((m, name) for m in (home, other) for name in "ab"):
            _has_all(machine, name, "- From here.", "- From there.")
        assert len(git(remote, "for-each-ref", "refs/heads").splitlines()) == 2

    return ["sync", str(remote), "--yes", "--all-folders"], verdict


def _erasure(home):
    _two_folders(home, f"- The vault opens with {WORDS}.\n")
    home.notes("gone", f"- {WORDS}\n")
    shutil.rmtree(home.path / "gone")

    def verdict():
        assert holders(home.path, WORDS) == []
        for name in "ab":
            _comes_back(home, name)

    return ["forget", "--text", WORDS, "--yes", "--all-folders"], verdict


SCENARIOS = {
    "the spare copy": _spare_copy,
    "the way back": _return,
    "a join": _join,
    "erasing in folders": _erasure,
}


def sweep(name, folder, fault, choose=lambda calls: calls):
    """The list goes by paths, so each run has the whole home in the same place."""
    folder.mkdir(parents=True, exist_ok=True)
    home, template, trace = Home(folder / "home"), folder / "template", folder / "trace"
    ws, tally = Workspace(home.path / "a"), faults.Tally()

    def fresh():
        shutil.rmtree(home.path)
        shutil.copytree(template, home.path, symlinks=True)
        return ws

    def judge(done):
        assert done.returncode in (0, 1, 4, -9), f"exit {done.returncode}: {done.stderr[-400:]}"
        home.ok("-C", ws.root, *arguments)
        verdict()
        return done.returncode == 0

    with (
        mock.patch.dict(os.environ, HOME=str(home.path), GITMEM_COPIES="on"),
        mock.patch.object(background, "start_soon"),
    ):
        arguments, verdict = SCENARIOS[name](home)
        shutil.copytree(home.path, template, symlinks=True)
        assert run_command(ws, arguments) == 0  # imports what every fork needs
        verdict()
        for call in choose(faults.writing_calls(fresh(), arguments, trace)):
            if done := faults.interrupt(fresh(), arguments, trace, call, fault):
                tally.run(f"{call}", judge, done)
    return tally
