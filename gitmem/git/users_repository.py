"""Questions to the user's own git, which knows their ignore rules. It is only ever read."""

from __future__ import annotations

import os
import subprocess


def is_ignored(folder: str, path: str) -> bool:
    return bool(_ask(folder, "check-ignore", "--", path))


def holds_files_in(folder: str, below: str) -> bool:
    """Whether any file there is staged or committed."""
    return bool(_ask(folder, "ls-files", "--", f":(literal){below}"))


def file_at(folder: str, commit: str, path: str) -> bytes:
    """Empty if that commit has no such file."""
    return _ask(folder, "cat-file", "blob", "--end-of-options", f"{commit}:./{path}")


def _ask(folder: str, *arguments: str) -> bytes:
    """Nothing where there is no repository, or no git."""
    ours = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # as set inside one of git's hooks
    variables = {name: value for name, value in os.environ.items() if name not in ours}
    try:
        command = ["git", "-c", "core.fsmonitor=false", *arguments]
        return subprocess.run(command, cwd=folder, env=variables, capture_output=True).stdout
    except FileNotFoundError:
        return b""
