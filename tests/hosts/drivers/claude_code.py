"""Claude Code for the contract."""

from contextlib import contextmanager

from hosts.claude_code.rig import claude_code, use
from hosts.drivers import base
from transcript_stores import ClaudeChat


class _ClaudeCode:
    name = "claude-code"
    orders = "CLAUDE.md"
    note = "docs/CLAUDE.md"
    settings_files = ("project/.claude/settings.local.json", "project/.claude/settings.json")


class Replayed(_ClaudeCode, base.ProjectReplay):
    loads = ("CLAUDE.md",)

    def __init__(self, monkeypatch):
        super().__init__(monkeypatch, "project")
        self.install()
        folder = "".join(c if c.isalnum() else "-" for c in str(self.ws.root))
        self.chat = ClaudeChat(self.home / f".claude/projects/{folder}/chat.jsonl")

    def tool_input(self, path, content):
        return {"file_path": str(path), "content": content}


class Real(_ClaudeCode, base.Real):
    reply = staticmethod(str)

    def writing(self, path, content):
        file = str(self.ws.root / path)
        return [use("Read", file_path=file), use("Write", file_path=file, content=content)]

    def compact(self):
        self.turn("Small talk about the weather")
        self.rig.say("/compact", resume=True)


@contextmanager
def real(scratch):
    with claude_code(scratch) as rig:
        host = Real(rig, scratch, rig.project)
        host.install()
        yield host
