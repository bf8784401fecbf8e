"""With the installed command, and the processes that it leaves behind."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from machine_support import Home, holders
from support import REPOSITORY, Ran, git

PROJECTS = ("shop", "blog", "api")
WORKSPACE = ".openclaw/workspace"
WRONG, RIGHT, PHRASE = "12 March", "19 March", "walnut lantern"


class RealHome(Home):
    def run(self, *arguments, at=".", stdin=b""):
        variables = {k: v for k, v in os.environ.items() if k != "GITMEM_COPIES"}
        done = subprocess.run(
            [Path(sys.executable).with_name("gitmem"), *map(str, arguments)],
            cwd=self.path / at,
            env=variables | {"HOME": str(self.path)},
            input=stdin,
            capture_output=True,
        )
        return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())

    def files(self):
        folders = (*map(self.auto_memory, PROJECTS), WORKSPACE)
        paths = [f"{folder}/MEMORY.md" for folder in folders]
        paths += [f"{folder}/CLAUDE.md" for folder in (*PROJECTS, ".claude")]
        return [self.read(path) for path in paths]


def test_one_machine_has_one_memory(tmp_path):
    desk, laptop = RealHome(tmp_path.resolve() / "desk"), RealHome(tmp_path.resolve() / "laptop")
    fact, secret = f"- The offsite is on {WRONG}.\n", f"- The vault opens with {PHRASE}.\n"
    desk.write(".claude/CLAUDE.md", f"- Answer briefly.\n{fact}")
    desk.notes(WORKSPACE, f"- The kettle is blue.\n{fact}{secret}")
    for name in PROJECTS:
        desk.project(name, f"- Rules of {name}.\n", f"- Learned in {name}.\n{fact}{secret}")

    corrected = desk.ok("correct", WRONG, "--to", RIGHT, "--by", "Ada")
    assert "Corrected 5 lines in 5 folders" in corrected.out
    assert "".join(desk.files()).count(RIGHT) == 5
    desk.ok("forget", "--text", PHRASE, "--yes")
    assert PHRASE not in "".join(desk.files())

    remote = desk.remote()
    desk.ok("sync", remote, "--yes", "--manual")
    laptop.notes(WORKSPACE, "")
    for name in PROJECTS:
        git(laptop.path, "clone", "-q", desk.path / name)
        laptop.ok("install", "claude-code", at=name)
    laptop.ok("sync", remote, "--yes", "--manual")
    assert laptop.files() == desk.files()

    desk.append(f"{WORKSPACE}/MEMORY.md", "- Said in the last turn.\n")
    desk.openclaw_event("turn-end", WORKSPACE)
    tip = (desk.path / WORKSPACE / ".gitmem/repo/.git/refs/heads/main").read_text().strip()
    (copied,), deadline = desk.data.glob("spare/workspace-*/copied"), time.monotonic() + 60
    while tip not in copied.read_text():
        assert time.monotonic() < deadline, "no process wrote the spare copy"
        time.sleep(0.1)
    before = desk.files()
    for folder in (*PROJECTS, ".claude", ".openclaw"):
        shutil.rmtree(desk.path / folder)
    desk.ok("restore", "--all-folders")
    assert desk.files() == before
    assert "Ada" in desk.ok("why", RIGHT, at=WORKSPACE).out

    assert holders(tmp_path, PHRASE) == []
    assert PHRASE not in git(remote, "cat-file", "--batch-all-objects", "--batch")


def test_a_home_and_a_remote_from_before_the_list_go_on_working(home):
    """Written by 59c9089, which synced `notes` to a remote of its own."""
    archive = REPOSITORY / "fixtures/format-1-remote.tar.gz"
    subprocess.run(["tar", "-xpzf", archive, "--no-same-owner"], cwd=home.path, check=True)
    remote, state = home.path / "remote.git", home.path / "notes/.gitmem/repo/.git/gitmem"
    for file in (state / "remote", state / "synced"):
        file.write_text(file.read_text().replace("/tmp/old-home", str(home.path)))
    home.ok("wal", "Logged after the upgrade", at="notes")
    home.settle()
    assert "after the upgrade" not in git(remote, "log", "main")  # nobody has asked for that
    assert home.ok("folders", "--json").json["folders"][0]["copied"]
    home.ok("sync", at="notes")
    assert git(remote, "for-each-ref", "--format=%(refname)") == "refs/heads/main\n"
    home.ok("clone", remote, "second")
    logged = home.read("second/memory/sessions/agent_main_main.md")
    assert "before the upgrade" in logged and "after the upgrade" in logged
    home.ok("check", at="notes")
