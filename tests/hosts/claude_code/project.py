"""A software project with Claude Code's hooks, whose conversations are replayed."""

import time
from pathlib import Path

from hosts.replay import replay
from support import Workspace, git
from transcript_stores import ClaudeChat

from gitmem import Memory

RULES = "# Rules\n\n- Run the linter first.\n- Never edit the ledger.\n- The port is 5433.\n"


def folder_of(root):
    return Path.home() / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(root))


class Project(Workspace):
    def __init__(self, root):
        super().__init__(root)
        self.auto = Workspace(folder_of(root) / "memory")
        self.write("CLAUDE.md", RULES)
        git(root, "init", "-q", "-b", "main")
        self.commit()

    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-qm", "Work")

    def install(self):
        done = self.cli("install", "claude-code", "--json")
        assert done.code == 0, done.out + done.err
        return done.json

    def talk(self, name, cwd=None):
        return Conversation(self, name, cwd or self.root)


class Conversation:
    def __init__(self, project, name, cwd):
        self.cwd, self.file = cwd, folder_of(cwd) / f"{name}.jsonl"
        self.opening = self.fire("SessionStart startup")
        self.chat = ClaudeChat(self.file)
        self.chat.clock = time.time()
        self.memory = Memory(project.root, transcript=self.file)  # as in the agent's shell

    def fire(self, kind, **changes):
        own = {"transcript_path": str(self.file), "session_id": self.file.stem}
        return replay("claude-code", kind, self.cwd, **own | changes)

    def prompt(self, text):
        reply = self.fire("UserPromptSubmit", prompt=text)
        self.chat.user(text)
        return reply

    def say(self, text):
        self.prompt(text)
        return self.fire("Stop")

    def write(self, file, content):
        """With the tool Write. Returns the hook's refusal, or else its reply afterwards."""
        call = {"tool_name": "Write", "tool_input": {"file_path": str(file), "content": content}}
        if refusal := self.fire("PreToolUse", **call):
            return refusal
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(content)
        return self.fire("PostToolUse", **call)

    def compact(self):
        self.fire("PreCompact")
        self.chat.compaction()
        return context(self.fire("SessionStart compact"))


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]
