"""Times `sync` and `forget` on copies of a long history from histories.py.

python tests/bench/erasing_and_syncing.py WORKSPACE [sync] [forget]
"""

import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gitmem import Memory

GIT_DIR = ".gitmem/repo/.git"
ROUNDS = 7


def timed(work):
    """Seconds on the clock, and of CPU in this process and its children."""
    start, before = time.monotonic(), sum(os.times()[:4])
    work()
    return time.monotonic() - start, sum(os.times()[:4]) - before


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
        wall, cpu = map(statistics.median, zip(*times, strict=True))
        print(f"{name}: {wall:.2f} s, CPU {cpu:.2f} s")


def time_forget(source, scratch):
    root = shutil.copytree(source, scratch / "erased")
    oldest = (root / "memory/sessions/agent_main_main.md").read_text().splitlines()[1]
    text = oldest.partition("Decision: ")[2].partition(" <!--")[0]
    wall, cpu = timed(lambda: Memory(root).forget(text=text, yes=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"forget --text: {wall:.0f} s, CPU {cpu:.0f} s, peak {peak} MB")


if __name__ == "__main__":
    for name in sys.argv[2:] or ["sync", "forget"]:
        with tempfile.TemporaryDirectory() as folder:
            {"sync": time_sync, "forget": time_forget}[name](Path(sys.argv[1]), Path(folder))
