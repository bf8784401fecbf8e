"""How the contract drives a host: by its recorded events, or as the real program.

Each host's file has a class `Replayed` and a context manager `real(scratch)`. Both give a
host with gitmem installed, which has `say(text, write=None)` and `compact()`. `write` is a path
and a content, for the agent to write with the host's own file tool.
"""

import json
import re
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from hosts.real import Gitmem
from hosts.replay import recorded
from support import GITMEM, Workspace, run_in_process

ANSWER = "All right."


@dataclass
class Turn:
    request: str  # the first that the model got
    told: str  # what was passed on for the owner
    is_answered: bool


class Driver:
    name = ""
    note = ""  # a file that the agent keeps
    orders = "SOUL.md"
    is_real = False
    settings_files = ()  # from the home folder

    def loaded(self, *paths):
        return [self.ws.read(path) for path in paths if (self.ws.root / path).exists()]

    def as_note(self, texts):
        return "".join(f"- {text}\n" for text in texts)

    def settings(self):
        files = [self.home / name for name in self.settings_files]
        return {file: file.exists() and file.read_bytes() for file in files}

    def told_in(self, reply):
        return reply.get("systemMessage", "")

    def told(self, replies):
        return "\n".join(filter(None, map(self.told_in, replies)))

    def install(self):
        self.settings_before = self.settings()
        self.gitmem("install", self.name)

    def gitmem(self, *words):
        done = self.run("-C", self.ws.root, *words, "--json")
        assert "error" not in done.json, done.json
        return done.json

    def notices(self):
        return [notice["code"] for notice in self.gitmem("status")["notices"]]

    @contextmanager
    def without_the_command(self):
        away = self.command.rename(self.home / "away")
        yield
        away.rename(self.command)

    def stop(self):
        """For a host that keeps running between turns."""


class Replay(Driver):
    """Plays the host's part: writes its transcript, loads its files, and sends its events."""

    def __init__(self, monkeypatch, root):
        self.home, self.ws = Path.home(), Workspace(Path.home() / root)
        self.ws.root.mkdir(parents=True, exist_ok=True)
        self.command = self.home / "bin/gitmem"
        self.command.parent.mkdir(exist_ok=True)
        self.command.touch(0o755)
        monkeypatch.setattr(sys, "argv", [str(self.command)])
        self.replies, self.context = [], []

    def run(self, *words):
        return run_in_process(*words)

    def recording(self, kind):
        """The file in `fixtures/hooks/` that has this kind of event."""
        return self.name

    def is_hooked(self, event):
        """Whether the host's settings would have it call gitmem for this event."""
        raise NotImplementedError

    def send(self, kind, **changes):
        event = recorded(self.recording(kind), kind, self.ws.root, **changes)
        if not (self.command.exists() and self.is_hooked(event)):
            return {}
        done = run_in_process("hook", self.name, stdin=json.dumps(event).encode())
        assert done.code == 0, "another exit code may stop the host's turn"
        self.replies.append(done.json if done.out else {})
        return self.replies[-1]

    def say(self, text, write=None):
        first = len(self.replies)
        request = self.play(text, write)
        replies = self.replies[first:]
        is_stopped = any(reply.get("continue") is False or "decision" in reply for reply in replies)
        return Turn(request, self.told(replies), not is_stopped)


class ProjectReplay(Replay):
    """For Claude Code and Codex, whose hooks have one form. Each message resumes the chat."""

    loads = ()

    def is_hooked(self, event):
        hooks = json.loads((self.home / self.settings_files[0]).read_text())["hooks"]
        return any(
            re.fullmatch(group.get("matcher", ".*"), event.get("tool_name", ""))
            for group in hooks.get(event["hook_event_name"], [])
            if f"hook {self.name}" in json.dumps(group)
        )

    def send(self, kind, **changes):
        ids = {"session_id": self.chat.session_id, "transcript_path": str(self.chat.path)}
        reply = super().send(kind, **ids | changes)
        self.context.append(reply.get("hookSpecificOutput", {}).get("additionalContext", ""))
        return reply

    def play(self, text, write):
        self.send("SessionStart resume" if self.context else "SessionStart startup")
        self.send("UserPromptSubmit", prompt=text)
        self.chat.user(text)
        request = "\n".join([*self.loaded(*self.loads), *self.context])
        if write:
            path, content = self.ws.root / write[0], write[1]
            before = self.send("PreToolUse", tool_input=self.tool_input(path, content))
            if before.get("hookSpecificOutput", {}).get("permissionDecision") != "deny":
                self.ws.write(path, content)
                self.chat.write(str(path), content)
                self.send("PostToolUse", tool_input=self.tool_input(path, content))
        self.chat.assistant(ANSWER)
        self.send("Stop")
        self.send("SessionEnd")
        return request

    def compact(self):
        self.send("PreCompact")
        self.chat.compaction()
        self.context.clear()
        self.send("SessionStart compact")


class Real(Driver):
    """`rig` runs the program, with `scratch` as its home folder."""

    is_real = True

    def __init__(self, rig, scratch, root):
        self.rig, self.home, self.ws = rig, scratch, Workspace(root)
        self.watched = Gitmem(scratch, rig.env)
        self.command = self.watched.path
        self.has_begun = False

    def run(self, *words):
        return self.watched(*words, program=None if self.command.exists() else GITMEM)

    def say(self, text, write=None):
        first = len(self.watched.replies())
        requests = self.turn(text, *(self.writing(*write) if write else ()))
        told = self.told(self.watched.replies()[first:])
        return Turn(requests[0], told, ANSWER in self.rig.answer)

    def turn(self, text, *steps, answer=ANSWER):
        requests = self.rig.say(text, *steps, self.reply(answer), resume=self.has_begun)
        self.has_begun = True
        return requests


def kind_of(event):
    """The name under which an event in Claude Code's form is recorded."""
    return " ".join(filter(None, [event["hook_event_name"], event.get("source")]))
