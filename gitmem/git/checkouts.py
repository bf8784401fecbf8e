"""The user's own checkouts, read from git's plain files: which belong together, and their moves."""

from __future__ import annotations

import os

from gitmem.record import Record
from gitmem.system import disk

_LOG_BYTES = 64 * 1024


class Switch(Record):
    """One `git checkout` or `git switch`, from the commit `old` to the commit `new`."""

    old: str
    new: str
    time: int
    branch: str


class Checkout(Record):
    top: str
    git_dir: str
    main: str  # the top of the main checkout; `top` again, unless this is a linked worktree

    def in_main(self, folder: str) -> str:
        """The same place in the main checkout."""
        return self.main + folder[len(self.top) :]

    def worktrees(self) -> list[str]:
        """The tops of a main checkout's linked worktrees that still exist."""
        listed = f"{self.git_dir}/worktrees"
        links = (_path_in(f"{listed}/{name}/gitdir") for name in sorted(disk.names_in(listed)))
        return [os.path.dirname(link) for link in links if link and os.path.isfile(link)]

    def switches(self) -> list[Switch]:
        """The latest ones, oldest first."""
        log = (disk.read(f"{self.git_dir}/logs/HEAD") or b"")[-_LOG_BYTES:]
        found = []
        for line in log.decode(errors="replace").split("\n"):
            head, _, action = line.partition("\t")
            words = head.split()
            if action.startswith("checkout: moving") and len(words) > 4 and words[-2].isdecimal():
                branch = action.rpartition(" ")[2]
                found.append(Switch(old=words[0], new=words[1], time=int(words[-2]), branch=branch))
        return found


def checkout_of(folder: str) -> Checkout | None:
    """The checkout that holds the folder."""
    while not os.path.lexists(f"{folder}/.git"):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    git_dir = f"{folder}/.git"
    if os.path.isfile(git_dir):
        git_dir = _path_in(git_dir) or git_dir
    common = _path_in(f"{git_dir}/commondir") or ""
    is_linked = os.path.basename(common) == ".git"
    return Checkout(
        top=folder, git_dir=git_dir, main=os.path.dirname(common) if is_linked else folder
    )


def _path_in(file: str) -> str | None:
    text = os.fsdecode(disk.read(file) or b"").removeprefix("gitdir: ").strip()
    if not text or "\0" in text:
        return None
    return os.path.realpath(os.path.join(os.path.dirname(file), text))
