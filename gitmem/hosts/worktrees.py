"""A project's linked worktrees, each of which has instruction files of its own."""

from __future__ import annotations

import os

from gitmem.git.checkouts import checkout_of
from gitmem.store.host import Folder
from gitmem.system import disk


def worktrees_of(root: str) -> list[Folder]:
    checkout = checkout_of(root)
    if checkout is None:
        return []
    found = []
    for top in checkout.worktrees():
        place = top + root[len(checkout.top) :]
        if os.path.isdir(place) and not os.path.isdir(f"{place}/.gitmem"):
            made = str(int(disk.changed_at(f"{top}/.git")))
            found.append(Folder(root=place, label="a worktree", worktree_id=made))
    return found
