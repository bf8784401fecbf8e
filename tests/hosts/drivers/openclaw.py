"""OpenClaw for the contract."""

import html
import json
import os
from contextlib import contextmanager

from hosts.drivers import base
from hosts.openclaw.rig import call, gateway, reply
from hosts.openclaw.test_install import STAND_IN
from support import MAIN
from transcript_stores import SqliteChat


class _OpenClaw:
    name = "openclaw"
    note = "memory/2026-01-05.md"

    def settings(self):
        """OpenClaw writes the file itself, in its own spacing and with its own stamp."""
        found = json.loads((self.home / ".openclaw/openclaw.json").read_text())
        return {key: value for key, value in found.items() if key != "meta"}


class Replayed(_OpenClaw, base.Replay):
    def __init__(self, monkeypatch):
        super().__init__(monkeypatch, ".openclaw/workspace")
        (self.home / ".openclaw/openclaw.json").write_text("{}")
        (self.home / "bin/openclaw").write_text(STAND_IN)
        (self.home / "bin/openclaw").chmod(0o755)
        monkeypatch.setenv("PATH", f"{self.home}/bin:{os.environ['PATH']}")
        self.install()
        self.chat = SqliteChat(self.home / ".openclaw/agents", MAIN)

    def recording(self, kind):
        return "openclaw" if kind == "compaction" else "openclaw-chat"

    def is_hooked(self, event):
        return (self.home / ".openclaw/extensions/gitmem").is_dir()

    def told_in(self, reply):
        return reply.get("text") or ""

    def play(self, text, write):
        context = self.send("prompt", prompt=text).get("context", "")
        self.chat.user(text)
        if write:
            path, content = write
            arguments = {"path": path, "content": content}
            if "refusal" not in self.send("before-write", paths=[path], arguments=arguments):
                self.ws.write(path, content)
                self.chat.write(path, content)
                self.send("after-write", paths=[path])
        self.chat.assistant(base.ANSWER)
        self.send("turn-end")
        self.send("news")
        return "\n".join([*self.loaded("AGENTS.md", "MEMORY.md"), context])

    def compact(self):
        self.send("compaction")
        self.chat.compaction()


class Real(_OpenClaw, base.Real):
    def say(self, text, write=None, answer=None):
        first = len(self.rig.requests)
        steps = [call("write", path=write[0], content=write[1])] if write else []
        self.rig.script(text, *steps, answer or reply(base.ANSWER))
        told = html.unescape("\n".join(self.rig.say(text)))
        requests = [request for request in self.rig.requests[first:] if request.get("tools")]
        return base.Turn(json.dumps(requests[0]), told, base.ANSWER in told)

    def compact(self):
        for number in range(5):  # OpenClaw keeps the last few turns word for word
            self.say(
                f"Small talk {'again ' * number}about the weather", answer=reply("Mild. " * 60)
            )
        self.say("One more remark", answer=reply("Quite so. " * 60, tokens=195_000))
        self.say("And one after that")
        events = self.watched.events
        self.rig.wait(lambda: any(e["event"] == "compaction" for e in events()), "a compaction")

    def stop(self):
        self.rig.stop()


@contextmanager
def real(scratch, config=None):
    hosts = []

    def install(rig):
        rig.workspace.mkdir()
        hosts.append(Real(rig, rig.scratch, rig.workspace))
        hosts[0].install()

    with gateway(scratch, config, install):
        yield hosts[0]
