"""What a software project pays: for its size in a turn, and for each edit of a source file."""

import json
import os
import subprocess
import time
from pathlib import Path

from timing import GITMEM, Case, judge, measure


def _project(root, folders, variables):
    for number in range(folders):
        folder = root / f"packages/p{number // 100}/src/m{number % 100}"
        folder.mkdir(parents=True)
        for file in range(5):
            (folder / f"f{file}.ts").touch()
    (root / "CLAUDE.md").write_text("- Run the linter first.\n")
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)
    install = [GITMEM, "install", "claude-code"]
    subprocess.run(install, cwd=root, env=os.environ | variables, capture_output=True, check=True)
    return root


def project(scratch):
    variables = {"HOME": str(scratch / "projects-home")}
    small = _project(scratch / "50-files", 10, variables)
    large = _project(scratch / "50000-files", 10_000, variables)
    time.sleep(2)  # files changed more recently than this are read again by every scan

    def hook(name, root, event, must=None, **more):
        """As it is installed, with its shell."""
        groups = json.loads(Path(root, ".claude/settings.local.json").read_text())["hooks"][event]
        fields = {"hook_event_name": event, "session_id": "one", "cwd": str(root), **more}
        command = ["sh", "-c", groups[0]["hooks"][0]["command"]]
        return Case(name, command, root, must, variables, json.dumps(fields).encode())

    turns = {
        size: [
            hook(f"prompt among {size} files", root, "UserPromptSubmit", prompt="Fix the tests"),
            hook(f"turn's end among {size} files", root, "Stop"),
        ]
        for size, root in (("50", small), ("50,000", large))
    }
    edit = {"file_path": f"{large}/packages/p0/src/m0/f0.ts", "old_string": "", "new_string": "a"}
    tools = [
        hook(f"{event} on a source file", large, event, 1.5, tool_name="Edit", tool_input=edit)
        for event in ("PreToolUse", "PostToolUse")
    ]
    measure([*turns["50"], *turns["50,000"], *tools], int(os.environ.get("ROUNDS", 21)))
    few, many = (sum(case.median for case in cases) for cases in turns.values())
    judge("a turn among 50,000 files, against one among 50", many / few, 1.5)
