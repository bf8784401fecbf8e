"""The user's own checkouts, which are only ever read: which belong together, and their moves."""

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


# Questions to the user's own git, which knows their ignore rules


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
    import subprocess

    ours = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # as set inside one of git's hooks
    variables = {name: value for name, value in os.environ.items() if name not in ours}
    try:
        command = ["git", "-c", "core.fsmonitor=false", *arguments]
        return subprocess.run(command, cwd=folder, env=variables, capture_output=True).stdout
    except FileNotFoundError:
        return b""
