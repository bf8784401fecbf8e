"""Keeping the repository small and quick, off the write path and safe beside writers."""

from __future__ import annotations

import os
import sys
import time

from gitmem.errors import StorageFault
from gitmem.git.refs import is_stale
from gitmem.system import disk, lock, process

LOCK = "packing"
# One of the 256 object folders holds this many after about 1,000 commits.
_DUE_PER_FOLDER = 17
_RETRY_SECONDS = 60
# Past this size of packed-refs, labelling commits with their tags slows a plain `git log`.
_MANY_TAGS_BYTES = 1_000_000


def is_due(git_dir: str) -> bool:
    folders = (f"{git_dir}/objects/{name}" for name in ("17", "5a", "c3"))
    return all(len(disk.names_in(folder)) >= _DUE_PER_FOLDER for folder in folders)


def start_if_due(git_dir: str) -> None:
    """Start packing in a process of its own, which ends when it is done."""
    try:
        if not is_due(git_dir):
            return
        stamp = f"{git_dir}/gitmem/packing-started"
        if os.path.exists(stamp) and abs(time.time() - os.stat(stamp).st_mtime) < _RETRY_SECONDS:
            return
        disk.write(stamp, b".")
        process.start_detached(__name__, git_dir)
    except OSError:
        return  # the change is made; packing can wait for the next one


def pack(git_dir: str, wait_seconds: float = 0) -> bool:
    """Pack objects, refs and the commit graph. False if another process is at it.

    Nothing is pruned, so an object that a writer has not yet pointed to is safe.
    """
    from gitmem.git.program import run_git

    try:
        held = lock.acquire(f"{git_dir}/gitmem/{LOCK}", wait_seconds)
    except StorageFault:
        return False
    try:
        _clear_leftovers(git_dir)
        run_git(git_dir, "pack-refs", "--all")
        limits = ("--window-memory=64m", "--threads=1", "--no-write-bitmap-index")
        # New objects first, by path: rolled up without their paths, they find no good deltas.
        for more in ((), ("--geometric=2",)):
            run_git(git_dir, "repack", "-d", "-n", "-q", *more, *limits)
        head = run_git(git_dir, "rev-parse", "refs/heads/main").stdout
        graph = ("write", "--split", "--changed-paths", "--stdin-commits", "--no-progress")
        run_git(git_dir, "commit-graph", *graph, stdin=head)
        if os.path.getsize(f"{git_dir}/packed-refs") > _MANY_TAGS_BYTES:
            run_git(git_dir, "config", "log.decorate", "false")
        disk.remove(f"{git_dir}/gitmem/packing-started")
    finally:
        os.close(held)
    return True


def _clear_leftovers(git_dir: str) -> None:
    """Remove the locks and half-written packs of a git that was killed."""
    folder = f"{git_dir}/objects/pack"
    halves = [f"{folder}/{n}" for n in disk.names_in(folder) if n.startswith(("tmp_", ".tmp-"))]
    locks = [
        f"{git_dir}/packed-refs.lock",
        f"{git_dir}/packed-refs.new",
        f"{git_dir}/objects/info/commit-graphs/commit-graph-chain.lock",
    ]
    for paths, patience in ((locks, 10), (halves, 3600)):
        for path in paths:
            while os.path.exists(path):
                if is_stale(path, patience):
                    disk.remove(path)
                elif paths is halves:
                    break
                else:
                    time.sleep(0.1)


if __name__ == "__main__":
    process.lower_priority()
    pack(sys.argv[1])
