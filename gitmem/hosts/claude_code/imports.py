"""The files that `CLAUDE.md` brings in with `@path`, and what else is loaded from outside."""

from __future__ import annotations

import os
import re

from gitmem.hosts.claude_code import places
from gitmem.hosts.claude_code.host import IMPORTS, imported
from gitmem.store.layout import MAX_FILE_BYTES
from gitmem.store.state import State, has_history
from gitmem.system import disk
from gitmem.text.document import decode_leniently

_STARTS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_MANAGED = ("/etc/claude-code/CLAUDE.md", "/Library/Application Support/ClaudeCode/CLAUDE.md")
_MOST_HOPS = 5
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]*`")
_IMPORT = re.compile(r"(?:^|\s)@((?:\\ |[^\s\\#\0])+)")


def loaded_from(root: str) -> list[str]:
    """In full, with links resolved: the folder's own instruction files, and all they import."""
    found: dict[str, None] = {}
    named = [f"{root}/{name}" for name in _STARTS]
    for _ in range(_MOST_HOPS + 1):
        new = [p for p in map(os.path.realpath, named) if p not in found and os.path.isfile(p)]
        found |= dict.fromkeys(new)
        named = [each for path in new for each in _named_in(path)]
    return list(found)


def _named_in(path: str) -> list[str]:
    if os.path.getsize(path) > MAX_FILE_BYTES or not os.access(path, os.R_OK):
        return []
    text = _CODE.sub("", decode_leniently(disk.read(path) or b""))
    names = (os.path.expanduser(name.replace("\\ ", " ")) for name in _IMPORT.findall(text))
    return [os.path.join(os.path.dirname(path), name) for name in names]


def _is_note_in(root: str, path: str) -> bool:
    """An imported `package.json` is the project's code, and its own repository's affair."""
    return path.startswith(f"{root}/") and path.endswith((".md", ".txt"))


def remember(root: str) -> None:
    """A file stays guarded when its import goes: that may be the very loss."""
    for folder in filter(has_history, (root, places.config_dir(root))):
        known = imported(folder)
        paths = [p[len(folder) + 1 :] for p in loaded_from(folder) if _is_note_in(folder, p)]
        if new := [path for path in paths if path not in (*known, *_STARTS)]:
            State(folder).write(IMPORTS, "\n".join([*known, *new]))


def unguarded(root: str) -> list[str]:
    """What Claude Code loads in the project from beyond the folders that have a history."""
    homes, above = (root, places.config_dir(root)), []
    folder = root
    while (parent := os.path.dirname(folder)) != folder:
        above.append(folder := parent)
    loaded = [path for folder in (*homes, *above) for path in loaded_from(folder)]
    loaded += filter(os.path.isfile, _MANAGED)
    return [p for p in dict.fromkeys(loaded) if not any(_is_note_in(home, p) for home in homes)]
