"""The Markdown in a folder that gitmem does not look at, which `init` has to own up to."""

from __future__ import annotations

import glob
import os
from collections import Counter

from gitmem.text.path_patterns import is_users_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_MOST_FOLDERS_READ = 5000  # `init` may be run in a home folder
_MOST_NAMED_SINGLY = 3


def left_out(store: Store) -> list[str]:
    """As values for `include`, the one that stands for the most files first."""
    if store.profiles:
        return []  # its host has said which files are memory
    found: Counter[str] = Counter()
    for number, (folder, below, names) in enumerate(os.walk(store.root)):
        prefix = f"{folder}/"[len(store.root) + 1 :]
        if number == _MOST_FOLDERS_READ:
            break
        if prefix and not {".git", ".gitmem"}.isdisjoint([*below, *names]):
            below.clear()
            continue
        below[:] = [
            name
            for name in sorted(below)
            if is_users_folder(name) and not store.layout.why_skipped(prefix + name)
        ]
        for path in (prefix + name for name in sorted(names) if name.endswith(".md")):
            if not (store.layout.covers(path) or store.layout.why_skipped(path)):
                top, slash, _ = path.partition("/")
                found[f"{glob.escape(top)}/*.md" if slash else glob.escape(top)] += 1
    if sum("/" not in pattern for pattern in found) > _MOST_NAMED_SINGLY:
        return ["*.md"]
    return [store.secrets.mask_text(pattern) for pattern, _ in found.most_common()]
