"""Codex for the contract."""

import json
from contextlib import contextmanager

from hosts.codex.rig import COMPACTION_TOKENS, codex, patch
from hosts.codex.rollout import CodexChat
from hosts.drivers import base
from hosts.scripted import reply

from gitmem.hosts.project_hooks import EVENTS

# The user has the file already, in their own spacing.
THEIR_HOOKS = '{\n\t"hooks": {\n\t\t"Stop": []\n\t}\n}\n'


def rewriting(path, content):
    return patch(f"*** Add File: {path}", *(f"+{line}" for line in content.splitlines()))


class _Codex:
    name = "codex"
    orders = "AGENTS.md"
    note = "docs/AGENTS.md"
    settings_files = (".codex/hooks.json",)

    def install(self):
        (self.home / ".codex").mkdir(exist_ok=True)
        (self.home / ".codex/hooks.json").write_text(THEIR_HOOKS)
        config = self.home / ".codex/config.toml"
        before = config.exists() and config.read_text()
        super().install()
        assert (config.exists() and config.read_text()) == before, "trust is the user's to give"
        assert self.notices() == ["hook-silent"]
        self.trust_hooks()


class Replayed(_Codex, base.ProjectReplay):
    loads = ("AGENTS.md",)

    def __init__(self, monkeypatch):
        super().__init__(monkeypatch, "project")
        self.install()
        self.chat = CodexChat(self.home / ".codex", self.ws.root)

    def trust_hooks(self):
        names = ("".join(f"_{c.lower()}" if c.isupper() else c for c in e)[1:] for e in EVENTS)
        keys = (json.dumps(f"{self.home}/.codex/hooks.json:{name}:0:0") for name in names)
        tables = "".join(f'[hooks.state.{key}]\ntrusted_hash = "sha256:0"\n' for key in keys)
        (self.home / ".codex/config.toml").write_text(tables)

    def tool_input(self, path, content):
        return {"command": rewriting(path.relative_to(self.ws.root), content)["arguments"]}


class Real(_Codex, base.Real):
    reply = staticmethod(reply)

    def trust_hooks(self):
        self.rig.trust_hooks()

    def writing(self, path, content):
        return [rewriting(path, content)]

    def compact(self):
        """Codex compacts at the start of the turn after this one."""
        self.rig.say("One more remark", reply("Quite so.", 2 * COMPACTION_TOKENS), resume=True)


@contextmanager
def real(scratch, record=True):
    with codex(scratch) as rig:
        host = Real(rig, scratch, rig.project)
        host.install()
        yield host
    if record:
        host.watched.record("codex", base.kind_of)
