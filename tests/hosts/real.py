"""What the tests against the real hosts share: a gitmem command that can be watched or removed."""

import json
import os
import subprocess
import sys

from support import REPOSITORY, Ran

RECORDING = bool(os.environ.get("GITMEM_RECORD"))
_SCRIPT = """\
#!{python}
import io, os, sys
from gitmem.cli import main

if sys.argv[1:2] == ["hook"]:
    event = sys.stdin.buffer.read()
    with open({log!r}, "ab") as log:
        log.write(event.strip() + b"\\n")
    sys.stdin = io.TextIOWrapper(io.BytesIO(event))
    reading, writing = os.pipe()
    if os.fork():
        os.close(writing)
        reply = open(reading, "rb").read()
        with open({replies!r}, "ab") as log:
            log.write((reply.strip() or b"{{}}") + b"\\n")
        sys.stdout.buffer.write(reply)
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    os.dup2(writing, 1)
main()
"""


class Gitmem:
    def __init__(self, scratch, env):
        self.scratch, self.env = scratch, env
        self.path, self.log = scratch / "a bin/gitmem", scratch / "events.jsonl"
        self.path.parent.mkdir()
        self._replies = scratch / "replies.jsonl"
        logs = {"log": str(self.log), "replies": str(self._replies)}
        self.path.write_text(_SCRIPT.format(python=sys.executable, **logs))
        self.path.chmod(0o755)
        self.log.touch()
        self._replies.touch()

    def __call__(self, *arguments, cwd=None, program=None):
        done = subprocess.run(
            [*(program or [self.path]), *map(str, arguments)],
            cwd=cwd or self.scratch,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=900,
        )
        return Ran(done.returncode, done.stdout, done.stderr)

    def events(self):
        return [json.loads(line) for line in self.log.read_text().splitlines()]

    def replies(self):
        return [json.loads(line) for line in self._replies.read_text().splitlines()]

    def record(self, name, kind_of):
        """Keep the first input of each kind, with this run's folder as `/home/demo`."""
        if RECORDING:
            first = {}
            for event in self.events():
                first.setdefault(kind_of(event), event)
            text = json.dumps(first, indent=2)
            slug = "".join(c if c.isalnum() else "-" for c in str(self.scratch))
            text = text.replace(str(self.scratch), "/home/demo").replace(slug, "-home-demo")
            (REPOSITORY / f"fixtures/hooks/{name}.json").write_text(text + "\n")
