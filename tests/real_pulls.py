"""A real project's commits to CLAUDE.md and AGENTS.md, each brought in by a pull. It is only read.

    python tests/real_pulls.py REPOSITORY

A Claude Code turn follows each pull, and the owner then keeps what waits. For up to three new
lines of each pull, the author that `why` names is compared with that of `git blame`.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support import git, run_in_process

from gitmem import Memory

NOTES = ["CLAUDE.md", "AGENTS.md"]


def turn(root):
    for name in ("UserPromptSubmit", "Stop"):
        event = {"hook_event_name": name, "session_id": "one", "cwd": str(root), "prompt": "Hello"}
        event["transcript_path"] = str(root.parent / "one.jsonl")
        assert run_in_process("hook", "claude-code", stdin=json.dumps(event).encode()).code == 0


def notes(root):
    files = (root / name for name in NOTES)
    return {f.name: f.read_text().split("\n") for f in files if f.exists() and not f.is_symlink()}


def replay(source, root):
    commits = git(source, "rev-list", "--reverse", "--first-parent", "HEAD", "--", *NOTES).split()
    subprocess.run(["git", "clone", "-q", "--shared", "--no-checkout", source, root], check=True)
    git(root, "sparse-checkout", "set", "--no-cone", "*.md")
    git(root, "checkout", "-q", "-B", "replay", commits[0])
    assert run_in_process("-C", root, "install", "claude-code").code == 0
    memory, counts = Memory(root), Counter()
    for commit in commits[1:]:
        before = {line for lines in notes(root).values() for line in lines}
        git(root, "pull", "-q", "--ff-only", ".", commit)
        turn(root)
        items = [item for item in memory.inbox().items if item.kind != "notice"]
        counts.update(pulls=1, items=len(items), urgent=sum(item.urgent for item in items))
        counts["pulls with several items"] += len(items) > 1
        new = [
            (path, number)
            for path, lines in notes(root).items()
            for number, line in enumerate(lines, 1)
            if len(line) > 20 and line not in before
        ]
        for path, number in new[:: len(new) // 3 + 1]:
            blamed = git(root, "blame", "--porcelain", f"-L{number},{number}", "--", path)
            author = blamed.split("\n")[1].removeprefix("author ")
            is_named = author in [link.author for link in memory.why(f"{path}:{number}").chain]
            counts.update({"lines asked": 1, "authors named": is_named})
        if items:
            memory.inbox_keep([item.id for item in items], by="Owner")
    return counts


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"HOME": home, "XDG_DATA_HOME": f"{home}/data"}
        print(dict(replay(os.path.abspath(sys.argv[1]), Path(home).resolve() / "project")))
