"""The user's own checkouts, which are only ever read: which of them belong together."""

from __future__ import annotations

import os

from gitmem.record import Record
from gitmem.system import disk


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


# Questions to the user's own git, which knows their ignore rules


def is_ignored(folder: str, path: str) -> bool:
    from gitmem.git.questions import UsersGit

    return bool(UsersGit(folder).ask("check-ignore", "--", path))


def holds_files_in(folder: str, below: str) -> bool:
    """Whether any file there is staged or committed."""
    from gitmem.git.questions import UsersGit

    return bool(UsersGit(folder).tracked(below))
