"""Times `sync` beside plain git, in this process, so that start-up is left aside."""

import shutil
import statistics
import subprocess
import time

from gitmem import Memory

GIT_DIR = ".gitmem/repo/.git"
ROUNDS = 7


def timed(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def git(folder, *arguments):
    subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def time_sync(source, scratch):
    here, there, remote = (scratch / name for name in ("here", "there", "remote.git"))
    git(scratch, "clone", "--bare", "--no-tags", "--single-branch", source / GIT_DIR, remote)
    for root in (here, there):
        shutil.copytree(source, root)
        Memory(root).sync(str(remote), yes=True)
    a, b = Memory(here), Memory(there)

    def plain():
        git(here / GIT_DIR, "fetch", "--no-tags", remote, "main")
        git(here / GIT_DIR, "push", remote, "main")

    runs = {"plain fetch and push": [], "sync, sending": [], "sync, receiving": []}
    for _ in range(ROUNDS):
        a.wal("For plain git")
        runs["plain fetch and push"].append(timed(plain))
        b.sync()
        a.wal("For gitmem")
        runs["sync, sending"].append(timed(a.sync))
        runs["sync, receiving"].append(timed(b.sync))
    for name, times in runs.items():
        print(f"{name:<52}{statistics.median(times):>8.2f} s", flush=True)
