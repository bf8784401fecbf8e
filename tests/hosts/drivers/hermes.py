"""Hermes for the contract."""

import json
import re
from contextlib import contextmanager

import yaml
from hosts.drivers import base
from hosts.hermes.rig import COMPACTION_TOKENS, hermes, shell
from hosts.hermes.state import HermesChat
from hosts.replay import recorded
from hosts.scripted import call, reply
from support import run_in_process

LOADED = ("SOUL.md", "memories/MEMORY.md", "memories/USER.md")


class _Hermes:
    name = "hermes"
    note = "memories/MEMORY.md"
    settings_files = (".hermes/config.yaml",)

    def as_note(self, texts):
        return "\n§\n".join(texts)

    def told_in(self, reply):
        """The plugin adds it to the agent's answer."""
        return reply.get("text") or ""

    def hooks(self):
        return yaml.safe_load(self.ws.read("config.yaml"))["hooks"]

    def install(self):
        super().install()
        assert self.notices() == ["hook-silent"], "consent is the user's to give"
        self.allow_hooks()


class Replayed(_Hermes, base.Replay):
    def __init__(self, monkeypatch):
        super().__init__(monkeypatch, ".hermes")
        self.ws.write("config.yaml", "# My model.\nmodel: {default: demo}\n")
        self.ws.write("memories/USER.md", "Ada likes tea.")
        self.install()
        self.begin()

    def begin(self, source="cli", sender="", **fields):
        """A new conversation."""
        self.chat, self.source = HermesChat(self.ws.root, source, **fields), source
        self.sender, self.context = sender, self.loaded(*LOADED)

    def allow_hooks(self):
        approvals = [{"event": event, **hooks[0]} for event, hooks in self.hooks().items()]
        self.ws.write("shell-hooks-allowlist.json", json.dumps({"approvals": approvals}))

    def is_hooked(self, event):
        hooks = self.hooks().get(event["hook_event_name"], [])
        return any(re.fullmatch(h.get("matcher", ".*"), event["tool_name"] or "") for h in hooks)

    def send(self, kind, extra=None, **changes):
        fields = recorded(self.name, kind, self.home / "project")["extra"]
        if "platform" in fields:
            fields["platform"] = self.source
        changes = {"session_id": self.chat.session_id, "cwd": str(self.home), **changes}
        return super().send(kind, extra=fields | (extra or {}), **changes)

    def prompt(self, text):
        reply = self.send("pre_llm_call", {"user_message": text, "sender_id": self.sender})
        self.context.append(reply.get("context", ""))
        self.chat.user(text)
        return self.context[-1]

    def use(self, tool, arguments, path, content):
        """Returns the reason if the call was blocked."""
        called = {"tool_name": tool, "tool_input": arguments}
        reply = self.send("pre_tool_call", **called)
        if reply.get("action") == "block":
            return reply["message"]
        self.ws.write(path, content)
        self.chat.tool(tool, arguments)
        self.send("post_tool_call", **called)
        return None

    def answer(self):
        self.chat.assistant(base.ANSWER)
        self.by_plugin("transform_llm_output", self.chat.session_id, platform=self.source)
        self.send("on_session_end")

    def by_plugin(self, name, session_id="", **extra):
        event = {"hook_event_name": name, "session_id": session_id, "extra": extra}
        if self.command.exists() and (self.ws.root / "plugins/gitmem").is_dir():
            done = run_in_process("hook", self.name, stdin=json.dumps(event).encode())
            self.replies.append(done.json if done.out else {})
            return self.replies[-1].get("text")
        return None

    def play(self, text, write):
        self.prompt(text)
        if write:
            self.use(
                "write_file", {"path": str(self.ws.root / write[0]), "content": write[1]}, *write
            )
        self.answer()
        return "\n".join(self.context)

    def compact(self):
        self.chat.compaction(first=1, last=1)
        self.context = self.loaded(*LOADED)


class Real(_Hermes, base.Real):
    reply = staticmethod(reply)

    def allow_hooks(self):
        """The flag answers yes to each of Hermes's questions, and Hermes remembers that."""
        self.rig.say("Hello", reply("Hello."), flags=["--accept-hooks"])

    def writing(self, path, content):
        return [call("write_file", {"path": str(self.ws.root / path), "content": content})]

    def compact(self):
        for goods in ("crate", "barrel"):  # Hermes keeps the newest messages word for word
            self.turn(f"List each {goods}", answer=f"One {goods} is packed. " * 700)
        self.turn("One more remark", shell("echo ok", COMPACTION_TOKENS))


@contextmanager
def real(scratch, record=True):
    with hermes(scratch) as rig:
        host = Real(rig, scratch, rig.home)
        host.install()
        yield host
    if record:
        host.watched.record("hermes", lambda event: event["hook_event_name"])
