"""The laws on many seeds: `python tests/laws/run.py FIRST LAST [LAW]`.

LAW is any part of a law's name. For each law, it lists the failing seeds with the shortest story
first, and prints that story. To see another's, give its seed as both FIRST and LAST.
"""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from laws.properties import LAWS, fault_of

IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


def isolate(home):
    """Keep the developer's home folder, git settings and agents out of it."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITMEM_", "OPENCLAW_", "CLAUDE", "CODEX_", "HERMES_", "XDG_")):
            del os.environ[name]
    os.environ.update(HOME=home, GIT_CONFIG_NOSYSTEM="1", GITMEM_DEBUG="1", TZ="UTC")
    os.environ["GITMEM_COPIES"] = "off"


def faults_of(law, seeds):
    faults = {}
    for seed in seeds:
        with tempfile.TemporaryDirectory(dir=IN_MEMORY, ignore_cleanup_errors=True) as folder:
            if fault := fault_of(law, seed, folder):
                faults[seed] = fault
    return sorted(faults.items(), key=lambda pair: len(pair[1]))


def main(first, last, word=""):
    seeds, failed = range(int(first), int(last) + 1), 0
    if not (laws := [law for law in LAWS if word in law.__name__]):
        return f"No such law. There are: {', '.join(law.__name__ for law in LAWS)}"
    for law in laws:
        faults = faults_of(law, seeds)
        failed += len(faults)
        print(f"{law.__name__}: {len(faults)} of {len(seeds)} seeds fail", flush=True)
        for seed, fault in faults:
            print(f"  seed {seed}: {fault.rpartition('FAULT: ')[2][:160]}")
        if faults:
            print(f"\n{faults[0][1]}\n", flush=True)
    return int(bool(failed))


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as home:
        isolate(home)
        sys.exit(main(*sys.argv[1:]))
