"""Rollback beside `git revert`, on a real workspace's own history. The source is only read.

    python tests/real_histories.py REPOSITORY

Every commit that changed MEMORY.md is undone just after three later ones have.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from gitmem import GitmemError, Memory
from gitmem.text.document import read_lines

LATER = 3


def git(folder, *arguments, **variables):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, env=os.environ | variables)


def lines_at(folder, commit):
    return [x.rstrip() for x in read_lines(git(folder, "show", f"{commit}:MEMORY.md").stdout)]


def imported(source, root):
    git(root.parent, "clone", "--quiet", "--shared", source, root)
    git(root, "checkout", "--force", "HEAD", "--", "*.md", "memory")
    before = git(root, "status", "--porcelain").stdout
    started = time.monotonic()
    result = Memory(root).init(import_history=True)
    print(f"{result.imported} commits and {result.files} files, {time.monotonic() - started:.0f} s")
    assert git(root, "status", "--porcelain").stdout == before, "the import changed a file"
    masked = 0
    for row in git(root / ".gitmem/repo", "ls-tree", "-rz", "main").stdout.split(b"\0")[:-1]:
        about, _, path = row.partition(b"\t")
        stored = git(root / ".gitmem/repo", "cat-file", "blob", about.split()[2]).stdout
        if stored != (root / os.fsdecode(path)).read_bytes():
            assert any("[gitmem:redacted:" in line for line in read_lines(stored)), path
            masked += 1
    print(f"stored files equal the working ones, but for masks in {masked}")
    assert Memory(root, all_sessions=True).check().findings == []


def by_git_revert(clone, commit, state):
    git(clone, "reset", "--hard", state)
    git(clone, "revert", "--no-commit", commit)
    conflicts = git(clone, "diff", "--name-only", "--diff-filter=U").stdout.split(b"\n")[:-1]
    return (
        "conflict in MEMORY.md"
        if b"MEMORY.md" in conflicts
        else "conflict elsewhere"
        if conflicts
        else "clean"
    )


def by_rollback(work, commit, state):
    """The verdict, and the lines that went although git does not show the commit adding them."""
    repository = work / ".gitmem/repo/.git"
    lent = {
        "GIT_DIR": str(repository),
        "GIT_WORK_TREE": str(work),
        "GIT_INDEX_FILE": f"{work}.index",
    }
    git(work, "add", "--all", "--", ".", ":!.gitmem", **lent)
    git(work, "read-tree", "--reset", "-u", state, **lent)
    git(repository, "update-ref", "refs/heads/main", state)
    try:
        result = Memory(work, all_sessions=True).rollback(commit, force=False, direct=True)
    except GitmemError as error:
        return f"REFUSED ({error.code})", 0
    file = work / "MEMORY.md"
    after = Counter(x.rstrip() for x in read_lines(file.read_bytes() if file.exists() else None))
    before = Counter(lines_at(repository, state))
    if any(line.startswith(("<<<<<<<", ">>>>>>>")) for line in after - before):
        return "MARKER", 0
    patch = git(repository, "show", "--format=", "--text", "--no-renames", commit).stdout
    added = Counter(x[1:].rstrip() for x in read_lines(patch) if x.startswith("+"))
    added |= Counter(lines_at(repository, commit)) - Counter(lines_at(repository, f"{commit}~"))
    foreign = sum(number for line, number in (before - after - added).items() if line)
    is_partial = any(line.path == "MEMORY.md" for line in (*result.reworded, *result.masked))
    elsewhere = "partial elsewhere" if result.has_findings() else "complete"
    return "partial in MEMORY.md" if is_partial else elsewhere, foreign


def main(source):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(XDG_DATA_HOME=f"{scratch}/data", GITMEM_COPIES="off")
        root, work, clone = (Path(scratch, name) for name in ("source", "work", "clone"))
        imported(os.path.abspath(source), root)
        shutil.copytree(root / ".gitmem", work / ".gitmem")
        git(scratch, "clone", "--quiet", root / ".gitmem/repo/.git", clone)
        commits = (
            git(clone, "log", "--reverse", "--format=%H", "--", "MEMORY.md").stdout.decode().split()
        )
        ours, theirs, lost = Counter(), Counter(), 0
        for commit, state in zip(commits, commits[LATER:], strict=False):
            theirs[by_git_revert(clone, commit, state)] += 1
            verdict, foreign = by_rollback(work, commit, state)
            ours[verdict] += 1
            lost += foreign
        print(
            f"rollback: {dict(ours)}; other commits' lines lost: {lost}\ngit revert: {dict(theirs)}"
        )


if __name__ == "__main__":
    main(sys.argv[1])
