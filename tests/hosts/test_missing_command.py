"""What the shell answers for a gitmem that cannot be run."""

import json
import subprocess

import pytest

from gitmem.hosts import shipped


@pytest.mark.parametrize(
    ("tool", "given", "is_refused"),
    [
        ("Write", {"file_path": "/work/CLAUDE.md"}, True),
        ("Edit", {"file_path": "/home/ada/.claude/projects/work/memory/tea.md"}, True),
        ("write_file", {"path": "SOUL.md"}, True),
        ("apply_patch", {"command": "*** Begin Patch\n*** Update File: api/AGENTS.md\n"}, True),
        ("memory", {"action": "add"}, True),
        ("Write", {"file_path": "/work/main.py", "content": "See CLAUDE.md"}, False),
        ("Write", {"file_path": "/work/.claude/worktrees/a/main.py"}, False),
        ("Bash", {"command": "ls"}, False),
    ],
)
def test_only_a_write_to_orders_or_memory_is_refused(monkeypatch, tool, given, is_refused):
    monkeypatch.setattr(shipped, "command", lambda: ["/gone/gitmem"])
    transcript = "/home/ada/.claude/projects/work/1.jsonl"
    event = json.dumps({"transcript_path": transcript, "tool_name": tool, "tool_input": given})
    hook = shipped.guarding_hook("claude-code")
    done = subprocess.run(hook, shell=True, input=event, capture_output=True, text=True)
    assert done.returncode == 0
    assert json.loads(done.stdout or "{}").get("decision") == ("block" if is_refused else None)
