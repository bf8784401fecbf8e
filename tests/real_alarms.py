"""How often the watchdog raises an alarm on a real workspace's own history, which is only read.

    python tests/real_alarms.py REPOSITORY [--list]

Each commit's changes to `memory/` and to the Markdown files at the top are made in a scratch
workspace. `verify` judges them, and `snapshot --accept` takes them in. Any release can run this.
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from gitmem import Memory

NOTES = ["--", "memory", ":(glob)*.md"]


def git(source, *arguments):
    return subprocess.check_output(["git", "-C", source, *arguments])


def make_changes(source, commit, root):
    """Returns the paths that were there before."""
    options = ["--format=", "--raw", "-z", "--no-abbrev", "--no-renames", "--first-parent"]
    fields = git(source, "show", *options, commit, *NOTES).decode().split("\0")[:-1]
    known = []
    for about, path in zip(fields[::2], fields[1::2], strict=True):
        _, mode, _, blob, _ = about.split()
        file = root / path
        try:
            data = git(source, "cat-file", "blob", blob) if mode.startswith("100") else None
        except subprocess.CalledProcessError:
            continue  # a partial clone lacks this version, so the file stays as it was
        known += [path] if file.exists() else []
        file.unlink(missing_ok=True)
        if data is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(data)
    return known


def kind_of(change):
    if change.change == "deleted":
        return "deleted"
    if change.reason.startswith("no longer watched"):
        return "unwatched"
    return "note" if change.path.endswith(".md") else "other file"


def main(source, is_listed):
    commits = git(source, "log", "--reverse", "--first-parent", "--format=%H", *NOTES).split()
    alarms, edits, alarming = Counter(), 0, 0
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as data:
        os.environ.update(XDG_DATA_HOME=data, GITMEM_COPIES="off")
        memory = Memory(root, all_sessions=True)
        memory.init()
        for commit in map(bytes.decode, commits):
            edits += len(make_changes(source, commit, Path(root)))
            found = [change for change in memory.verify().changes if change.alarm]
            memory.snapshot(accept=True)
            alarms.update(map(kind_of, found))
            alarming += bool(found)
            for change in found if is_listed else ():
                print(commit[:10], change.path, change.reason, sep="\t", flush=True)
    print(f"{len(commits)} commits, {alarming} with an alarm; {edits} edits of a file")
    print(f"{alarms.total()} alarms: {dict(alarms)}")


if __name__ == "__main__":
    main(sys.argv[1], "--list" in sys.argv)
