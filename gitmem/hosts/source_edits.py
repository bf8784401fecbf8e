"""Most writes of a coding agent are to source files. Their hooks leave before anything is opened.

This imports next to nothing, and says no whenever it is in doubt. What it lets pass by mistake is
found at the turn's end, as a shell's write is.
"""

from __future__ import annotations

import io
import json
import os
import sys

from gitmem.text.path_patterns import PROSE, was_tracked

_TRACKED = ".gitmem/repo/.git/gitmem/tracked"  # as `features/setup/widening.py` writes it
_PATCH_STARTS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


def is_all_that_came() -> bool:
    """Reads the event, and leaves it on standard input for whoever comes next."""
    if sys.stdin is None or sys.stdin.isatty():
        return False
    data = sys.stdin.buffer.read()
    sys.stdin = io.TextIOWrapper(io.BytesIO(data))
    try:
        event = json.loads(data)
        files = _written(event) if event["hook_event_name"].endswith("ToolUse") else []
        return bool(files) and all(_is_source(os.path.join(event["cwd"], f)) for f in files)
    except (ValueError, LookupError, TypeError, AttributeError, OSError):
        return False


def _written(event: dict[str, dict[str, str]]) -> list[str]:
    tool, given = str(event["tool_name"]), event["tool_input"]
    if tool in ("Write", "Edit", "MultiEdit"):
        return [given["file_path"]]
    if tool != "apply_patch" or not given["command"].startswith("*** Begin Patch"):
        return []
    lines = map(str.strip, given["command"].split("\n"))
    return [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCH_STARTS)]


def _is_source(file: str) -> bool:
    root, name = os.path.split(full := os.path.realpath(file))
    if "." not in name or name.lower().endswith(PROSE) or "~" in file:
        return False  # any of these may be imported
    while not os.path.isdir(f"{root}/.gitmem"):
        root, below = os.path.dirname(root), root
        if root == below:
            return False
    path = full[len(root) + 1 :]
    if full != os.path.normpath(file) or "/." in f"/{path}":
        return False  # a link may be followed, and the hosts' folders are hidden ones
    with open(f"{root}/{_TRACKED}", "rb") as tracked:
        return not was_tracked(json.load(tracked)[-1], [path])
