"""`demo`: the whole story in a scratch folder. Every line of output comes from a real call."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

from gitmem.api import Memory
from gitmem.errors import BadInput
from gitmem.git import program
from gitmem.record import Record, Result
from gitmem.store.state import GIT_DIR
from gitmem.text.times import local_day, to_second

SESSION = "agent:main:main"
PERSON = "Ada"


class Scene(Record):
    title: str
    lines: list[str]


class Demo(Result):
    root: str
    scenes: list[Scene]


def run_demo(directory: str | None) -> Demo:
    root = Path(directory or tempfile.mkdtemp(prefix="gitmem-demo-")).expanduser().resolve()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        problem = f"{root} is not an empty folder, and the demo overwrites notes."
        raise BadInput("not-empty", problem, "Name a new folder, or none: gitmem demo")
    story = _Story(root)
    scenes = [story.log(), story.compaction(), story.blame(), story.undo(), story.overwrite()]
    return Demo(root=str(root), scenes=scenes)


class _Story:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._transcript = root / "transcript.jsonl"
        self._events = 0
        self._wrong = ""
        self._memory = Memory(root, session=SESSION, transcript=self._transcript)
        self._memory.init()
        self._event(type="session", version=3)

    def _event(self, **fields: object) -> None:
        """Append to the transcript, as the agent's host would."""
        parent = f"e{self._events - 1}" if self._events > 1 else None
        event = {"id": f"e{self._events}", "parentId": parent, "timestamp": to_second(time.time())}
        with self._transcript.open("a") as file:
            file.write(json.dumps(event | fields) + "\n")
        self._events += 1

    def _say(self, text: str) -> None:
        self._event(type="message", message={"role": "user", "content": text})

    def _share(self, text: str) -> str:
        self._say(text)
        entry = self._memory.wal(text)
        proposal = self._memory.distill_propose(entry.id or "", to="MEMORY.md")
        return self._memory.distill_approve(proposal.id or "", by=PERSON).tag or ""

    def _file(self, path: str) -> list[str]:
        return (self._root / path).read_text(encoding="utf-8").splitlines()

    def log(self) -> Scene:
        text = "Lantern uses PostgreSQL"
        self._say(text)
        logged = self._memory.wal(text)
        saved = self._memory.checkpoint(task="Plan the Lantern launch")
        lines = [f'$ gitmem wal "{text}"; gitmem checkpoint --task "Plan the Lantern launch"']
        return Scene(
            title="A decision is logged before the reply. Every change is a tagged commit.",
            lines=[*lines, f"{logged.tag}  {saved.tag}"],
        )

    def compaction(self) -> Scene:
        self._say("We decided that Lantern uses PostgreSQL.")
        self._say("Correction: the launch is on 14 March, not 4 March.")
        self._event(type="compaction", summary="They talked about a launch.")
        found = self._memory.recover()
        lines = [f"{message.role}: {message.text}" for message in found.messages]
        return Scene(
            title="The chat is compacted before a correction is saved. It is not lost.",
            lines=[
                "$ gitmem recover",
                *lines,
                f"({found.already_saved} more already in the notes)",
            ],
        )

    def blame(self) -> Scene:
        self._wrong = self._share("The budget is 12,000 euros")
        self._share("Never deploy on Fridays")
        try:
            blamed = subprocess.run(
                ["git", "blame", "--date=short", "HEAD", "--", "MEMORY.md"],
                cwd=self._root,
                env=program.environment(os.path.join(self._root, GIT_DIR)),
                capture_output=True,
                encoding="utf-8",
                check=True,
            )
        except FileNotFoundError:
            raise program.no_git() from None
        return Scene(
            title="A wrong fact is approved, and then a right one. Plain git says by whom.",
            lines=["$ git blame MEMORY.md", *blamed.stdout.splitlines()],
        )

    def undo(self) -> Scene:
        self._memory.rollback(self._wrong)
        return Scene(
            title="The wrong fact is taken back. The later one stays.",
            lines=[f"$ gitmem rollback {self._wrong}; cat MEMORY.md", *self._file("MEMORY.md")],
        )

    def overwrite(self) -> Scene:
        path = f"memory/{local_day(time.time())}.md"
        (self._root / path).write_text(
            "- Booked the hall\n- Logo is teal\n- Invites go out Monday\n"
        )
        self._memory.snapshot()
        (self._root / path).write_text("- Ordered the cake\n")
        alarms = [f"ALARM {c.path}: {c.reason}" for c in self._memory.verify().changes if c.alarm]
        self._memory.restore()
        return Scene(
            title="The agent overwrites today's note. It is caught, and nothing is lost.",
            lines=["$ gitmem verify", *alarms, f"$ gitmem restore; cat {path}", *self._file(path)],
        )
