"""Giving a folder that has no history the one in a spare copy."""

import os

from gitmem.errors import BadInput
from gitmem.git import trees
from gitmem.store import copies, create, spare
from gitmem.store.folder_list import WIPED
from gitmem.store.profiles import installed_hosts
from gitmem.store.repo import Repo
from gitmem.store.state import GIT_DIR, has_repository
from gitmem.system import disk


def adopt(root: str, old_root: str) -> None:
    """From the newest copy of `old_root`, which may be the same folder."""
    create.refuse_file(root)
    with spare.holding(old_root):
        if has_repository(root):  # another hook was quicker
            return
        if not (copy := next(iter(copies.copies_of(old_root)), None)):
            hint = "See the folders that gitmem knows with: gitmem folders"
            raise BadInput("no-workspace", f"There is no history of {old_root}.", hint)
        repo = Repo(f"{copy}/{GIT_DIR}")
        head = repo.head()
        notes = [
            p for p in trees.files(repo.objects, head.tree if head else None) if p[:8] != ".gitmem/"
        ]
        # Where only `.gitmem/` went, what differs is an ordinary edit.
        is_wiped = not all(os.path.lexists(f"{root}/{path}") for path in notes)
        disk.sync(disk.make_folders(root))
        is_plain = not (installed_hosts(copy) or os.path.lexists(f"{root}/.git"))
        if is_plain and create.wants_pointer(root):  # first, as nothing would finish this later
            create.write_pointer(root, copy)
        spare.put_back(copy, root, {WIPED: head.tag or head.oid} if head and is_wiped else {})
    create.create(root)
