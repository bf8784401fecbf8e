"""A home folder with several workspaces, driven through the command."""

import contextlib
import json
import os
import re
from pathlib import Path
from unittest import mock

from support import git, run_in_process

from gitmem.features.machine import keeper


class Home:
    started = []  # the folders for which a command has started a process

    def __init__(self, path):
        self.path = Path(path)
        self.path.mkdir(exist_ok=True)
        self.data = self.path / ".local/share/gitmem"

    def run(self, *arguments, at=".", stdin=b""):
        with mock.patch.dict(os.environ, HOME=str(self.path)), contextlib.chdir(self.path / at):
            return run_in_process(*arguments, stdin=stdin)

    def settle(self):
        """Do the work of those processes."""
        mine = [root for root in self.started if root.startswith(f"{self.path}/")]
        self.started[:] = [root for root in self.started if root not in mine]
        with mock.patch.dict(os.environ, HOME=str(self.path)):
            for root in mine:
                keeper.keep(root)

    def ok(self, *arguments, at="."):
        ran = self.run(*arguments, at=at)
        assert ran.code == 0, (arguments, ran.out, ran.err)
        return ran

    def write(self, path, text):
        file = self.path / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

    def append(self, path, text):
        self.write(path, self.read(path) + text)

    def read(self, path):
        return (self.path / path).read_text()

    def notes(self, name, text="- Tea at four.\n"):
        self.write(f"{name}/MEMORY.md", text)
        self.ok("init", at=name)

    def auto_memory(self, name):
        return f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(self.path / name))}/memory"

    def checkout(self, name, rules="- Use tabs.\n"):
        self.write(f"{name}/CLAUDE.md", rules)
        for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", f"Start {name}"]):
            git(self.path / name, *command)

    def project(self, name, rules="- Use tabs.\n", learned="- Staging comes first.\n"):
        self.checkout(name, rules)
        self.write(f"{self.auto_memory(name)}/MEMORY.md", learned)
        self.ok("install", "claude-code", at=name)

    def claude_event(self, name, at):
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(self.path / at)}
        return self.run("hook", "claude-code", at=at, stdin=json.dumps(event).encode()).out

    def openclaw_event(self, name, workspace, **more):
        event = {
            "event": name,
            "workspace": str(self.path / workspace),
            "trigger": "user",
            "session": "agent:main:main",
            "owners": "telegram:1",
            "sender": "telegram:1",
            "chat": {"speaker": "owner", "is_group": False, "channel": "telegram"},
        }
        return self.run("hook", "openclaw", stdin=json.dumps(event | more).encode()).json

    def remote(self, name="remote.git"):
        git(self.path, "init", "-q", "--bare", "-b", "main", name)
        return self.path / name


def holders(top, words):
    """Every file of gitmem's, and every object of its histories, that has the words."""
    found = []
    for folder, below, names in os.walk(top):
        is_history = "objects" in below and "HEAD" in names and "gitmem" in folder
        every_object = ("--git-dir=.", "cat-file", "--batch-all-objects", "--batch")
        if is_history and words in git(folder, *every_object):
            found.append(folder)
        files = (Path(folder, name) for name in names if "gitmem" in folder)
        found += [str(file) for file in files if words.encode() in file.read_bytes()]
    return found
