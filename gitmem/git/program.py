"""Running the git program on our repository, whatever the surroundings say."""

import os
import re
import subprocess
from collections.abc import Mapping

from gitmem.errors import StorageFault
from gitmem.git import strays

# Kinds of repository that gitmem cannot read, named in plain words.
_CAUSES = {
    r"objectformat|sha-?256|hash algorithm|mismatched algorithms": "names its objects by SHA-256",
    r"refstorage|reftable": "keeps its branches in a reftable",
    r"promisor|partial ?clone|lazy fetch": "is a partial clone, which lacks some file versions",
}


def environment(git_dir: str, *, user_settings: bool = False) -> dict[str, str]:
    """Inherited GIT_ variables would point git at another repository, so they go."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    if not user_settings:
        kept |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "LC_ALL": "C"}
        kept |= {"GIT_LITERAL_PATHSPECS": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
    return kept | {"GIT_DIR": git_dir, "GITMEM_RUNS_GIT": "1"}  # our pre-push hook asks for it


def run_git(
    git_dir: str,
    *arguments: str,
    check: bool = True,
    stdin: bytes = b"",
    extra_environment: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    try:
        done = subprocess.run(
            ["git", *arguments],
            input=stdin,
            capture_output=True,
            cwd=git_dir,
            env={**environment(git_dir), **(extra_environment or {})},
            check=False,
        )
    except FileNotFoundError:
        raise no_git() from None
    if done.returncode and done.stderr and strays.set_aside(git_dir):
        return run_git(
            git_dir, *arguments, check=check, stdin=stdin, extra_environment=extra_environment
        )
    if check and done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise StorageFault("git-failed", f"git {arguments[0]} failed: {said}", "Run: gitmem check")
    return done


def no_git() -> StorageFault:
    return StorageFault("no-git", "The git program was not found.", "Install git 2.39 or newer.")


def leads_to(git_dir: str, tip: str, earlier: str) -> bool:
    """Whether `earlier` is `tip` or one of its ancestors."""
    asked = ("merge-base", "--is-ancestor", earlier, tip)
    return tip == earlier or run_git(git_dir, *asked, check=False).returncode == 0


def blame(git_dir: str, commit: str, path: str) -> list[str]:
    """For each line that git sees in the file, the commit that git blames."""
    output = run_git(git_dir, "blame", "--incremental", commit, "--", path).stdout
    blamed: dict[int, str] = {}
    is_header = True
    for row in output.split(b"\n"):
        if is_header and row:
            oid, _, first, length = row.decode().split()
            blamed |= dict.fromkeys(range(int(first), int(first) + int(length)), oid)
        is_header = row.startswith(b"filename ")
    return [blamed[number] for number in sorted(blamed)]


def cause_in(complaint: str) -> str | None:
    """What git's or libgit2's complaint says about the repository, if it is one of those."""
    found = (cause for form, cause in _CAUSES.items() if re.search(form, complaint, re.IGNORECASE))
    return next(found, None)
