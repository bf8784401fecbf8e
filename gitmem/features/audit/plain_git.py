"""`git`: the user's own git command, run on our repository."""

import re
import subprocess
import tempfile

from gitmem.git.program import environment, no_git, run_git
from gitmem.record import Result
from gitmem.store.scan import scan, unrecorded
from gitmem.store.workspace import Store

_WORK_TREE_COMMANDS = ("status", "diff", "ls-files", "grep")


_GLOBAL_OPTIONS_WITH_VALUE = ("-c", "-C", "--config-env")


class GitRun(Result):
    exit_code: int


def pass_through(store: Store, arguments: list[str]) -> GitRun:
    """Run the user's git command on our repository, with their terminal and settings."""
    store.settle()
    variables = environment(store.git_dir, user_settings=True)
    options: list[str] = []
    with tempfile.TemporaryDirectory() as scratch:
        if _subcommand(arguments) in _WORK_TREE_COMMANDS:
            # Only commands that read are lent a work tree and an index.
            lent = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": store.root}
            run_git(store.git_dir, "read-tree", "HEAD", extra_environment=lent)
            variables |= lent
            with open(f"{scratch}/ignored", "w", errors="surrogateescape") as ignored:
                ignored.write(_untracked_patterns(store))
            options = ["-c", f"core.excludesFile={scratch}/ignored", "-c", "core.autocrlf=false"]
        try:
            command = ["git", *options, *arguments]
            return GitRun(exit_code=subprocess.call(command, cwd=store.root, env=variables))
        except FileNotFoundError:
            raise no_git() from None


def _subcommand(arguments: list[str]) -> str | None:
    words = iter(arguments)
    for word in words:
        if word in _GLOBAL_OPTIONS_WITH_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return word
    return None


def _untracked_patterns(store: Store) -> str:
    """Ignore everything but the files that gitmem would record."""
    wanted = set()
    for path in unrecorded(store, scan(store)):
        parts = path.split("/")
        wanted |= {"/".join(parts[:depth]) for depth in range(1, len(parts) + 1)}
    escaped = (re.sub(r"([\\*?\[ ])", r"\\\1", path) for path in sorted(wanted))
    return "*\n" + "".join(f"!/{path}\n" for path in escaped)
