"""Files among the refs whose names git rejects, such as a synced drive's "conflicted copy".

One of them stops every git command that reads all refs. No change is lost with it, since each
has a tag of its own.
"""

from __future__ import annotations

import os

from gitmem.system import disk

_FORBIDDEN = (*" ~^:?*[\\\x7f", *map(chr, range(32)), "..", "@{")  # by git-check-ref-format
_LEFT_BY_DESKTOPS = ("desktop.ini", "Thumbs.db")
_ASIDE = "objects/info/strays"


def is_stray(name: str) -> bool:
    return name.endswith((".", *_LEFT_BY_DESKTOPS)) or any(mark in name for mark in _FORBIDDEN)


def set_aside(git_dir: str, below: str = "refs") -> bool:
    """Whether any was moved."""
    moved = False
    for folder, _, names in os.walk(f"{git_dir}/{below}"):
        for ref in (f"{folder}/{name}"[len(git_dir) + 1 :] for name in names):
            if is_stray(ref):
                try:
                    disk.make_folders(os.path.dirname(f"{git_dir}/{_ASIDE}/{ref}"))
                    os.rename(f"{git_dir}/{ref}", f"{git_dir}/{_ASIDE}/{ref}")
                except OSError:
                    continue  # git's own complaint then names the file
                moved = True
    return moved
