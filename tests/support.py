"""A real workspace for tests, with the library, the command and plain git at hand."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from gitmem import Memory
from gitmem.cli.dispatch import dispatch

MAIN = "agent:main:main"
GROUP = "agent:main:telegram:group:-1005550001"
SESSION_FILE = "memory/sessions/agent_main_main.md"
CHECKPOINT_FILE = "memory/sessions/checkpoints/agent_main_main.md"
GITMEM = [sys.executable, "-m", "gitmem"]
REPOSITORY = Path(__file__).resolve().parent.parent


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def git(folder, *arguments, check=True):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    done = subprocess.run(["git", *identity, *arguments], cwd=folder, capture_output=True)
    assert not (check and done.returncode), done.stderr.decode()
    return done.stdout.decode(errors="replace")


def run_in_process(*arguments, stdin=b""):
    """The command without the cost of a new interpreter."""
    out, err = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
    real_stdin, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(stdin))
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            code = dispatch([str(argument) for argument in arguments])
    finally:
        sys.stdin = real_stdin
    out.flush()
    err.flush()
    return Ran(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


class Workspace:
    def __init__(self, root):
        self.root = Path(root)
        self.git_dir = self.root / ".gitmem/repo/.git"
        self.memory = Memory(root)
        self.owner = Memory(root, all_sessions=True)
        self.expected_findings = set()  # codes that the closing `check` may report

    def session(self, key):
        return Memory(self.root, session=key)

    def cli(self, *arguments, stdin=b""):
        """As for someone whose workspace this is, so that hints carry no -C."""
        with mock.patch.dict(os.environ, GITMEM_DIR=str(self.root)):
            return run_in_process("-C", self.root, *arguments, stdin=stdin)

    def spawn(self, *arguments, stdin=b"", env=None):
        """The command as a real process."""
        done = subprocess.run(
            [*GITMEM, *map(str, arguments)],
            cwd=self.root,
            input=stdin,
            env={**os.environ, **(env or {})},
            capture_output=True,
            timeout=120,
        )
        return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())

    def git(self, *arguments, check=True):
        return git(self.git_dir, *arguments, check=check)

    def head(self):
        return self.git("rev-parse", "main").strip()

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        for parent in file.parents:
            if parent.name.endswith("sessions") and self.root in parent.parents:
                parent.chmod(0o700)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def append(self, path, text):
        with open(self.root / path, "ab") as file:
            file.write(text.encode())

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def lines(self, path):
        return self.read(path).splitlines()

    def configure(self, *lines):
        self.append(".gitmem/config.toml", "".join(f"{line}\n" for line in lines))

    def record(self, path, content):
        """Write a file from outside and take a snapshot."""
        self.write(path, content)
        return self.memory.snapshot(accept=True)

    def share(self, text, to="MEMORY.md", session=MAIN, by="Ada"):
        """Log, propose and approve one entry."""
        memory = self.session(session)
        proposal = memory.distill_propose(memory.wal(text).id, to=to)
        return memory.distill_approve(proposal.id, by=by)

    def all_objects(self):
        return self.git("cat-file", "--batch-all-objects", "--batch")
