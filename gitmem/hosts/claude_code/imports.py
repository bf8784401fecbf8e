"""The files that Claude Code's orders bring in with `@path`, and what it loads from outside."""

from __future__ import annotations

import os
import re

from gitmem.hosts.claude_code import places
from gitmem.store.layout import MAX_FILE_BYTES
from gitmem.system import disk
from gitmem.text.document import decode_leniently
from gitmem.text.path_patterns import PROSE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from gitmem.store.workspace import Store

_STARTS = ("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_MANAGED = ("/etc/claude-code/CLAUDE.md", "/Library/Application Support/ClaudeCode/CLAUDE.md")
_MOST_HOPS = 5
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]*`")
_IMPORT = re.compile(r"(?:^|\s)@((?:\\ |[^\s\\#\0])+)")


def named_from(files: Iterable[str]) -> list[str]:
    """In full, with links resolved: these files and all that they import, existing or not."""
    found: dict[str, None] = {}
    for _ in range(_MOST_HOPS + 1):
        new = [path for path in dict.fromkeys(map(os.path.realpath, files)) if path not in found]
        found |= dict.fromkeys(new)
        files = [each for path in new for each in _named_in(path)]
    return list(found)


def _named_in(path: str) -> list[str]:
    is_readable = os.path.isfile(path) and os.access(path, os.R_OK)
    if not is_readable or os.path.getsize(path) > MAX_FILE_BYTES:
        return []
    text = _CODE.sub("", decode_leniently(disk.read(path) or b""))
    names = (os.path.expanduser(name.replace("\\ ", " ")) for name in _IMPORT.findall(text))
    # It does not load Cursor's `.mdc`.
    return [os.path.join(os.path.dirname(path), n) for n in names if not n.endswith(".mdc")]


def always_loaded(root: str) -> list[str]:
    """It takes AGENTS.md only for want of a CLAUDE.md."""
    starts = [path for name in _STARTS if os.path.isfile(path := f"{root}/{name}")]
    return named_from(starts or [f"{root}/AGENTS.md"])


def note_in(store: Store, full: str) -> str | None:
    """Its path in the folder. An imported `package.json` is the project's code, and no note."""
    path = store.worktree.links.path_to(full) or full.removeprefix(f"{store.root}/")
    is_bare = "." not in os.path.basename(full) and os.path.isfile(full)
    return path if path != full and (is_bare or full.lower().endswith(PROSE)) else None


def notes_named_by(store: Store, sources: Collection[str]) -> list[str]:
    starts = [f"{store.root}/{path}" for path in (*_STARTS, *sources)]
    named = named_from(filter(os.path.isfile, starts))
    return [path for full in named if (path := note_in(store, full))]


def loaded_for(root: str, sources: Iterable[str]) -> list[str]:
    """In full: these files, the orders above the project and the machine's, and their imports."""
    folders = [root, places.config_dir(root)]
    while (parent := os.path.dirname(root)) != root:
        folders.append(root := parent)
    starts = [f"{folder}/{name}" for folder in folders for name in _STARTS]
    return list(filter(os.path.isfile, named_from([*starts, *sources, *_MANAGED])))
