"""The long sweeps: `make torture`, or `run.py WORD...` for the rows that hold every word."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from model import world
from torture import crowds, disks, faults, machine
from torture.faults import FULL, KILL, Tally
from torture.scenarios import SCENARIOS, Stage

STRACE, MOUNT, ALL_CORES = "strace", "mount", "all cores"


def _staged(name, sweep, folder, **options):
    return sweep(Stage(SCENARIOS[name], folder), **options)


def _each_command(sweep, folder, **options):
    total = Tally()
    for name in SCENARIOS:
        tally = _staged(name, sweep, folder / name, **options)
        total.cases += tally.cases
        total.made += tally.made
        total.faults += [f"{name}, {fault}" for fault in tally.faults]
    return total


def _control(folder):
    tally = _each_command(disks.cut_after_acknowledgement, folder, syncs=False)
    missed = ["an unsynced write survived, so the method proves nothing"] * tally.made
    return Tally(tally.cases, tally.made, f"{len(tally.faults)} losses caught", missed)


def _model(seeds, _folder):
    found = list(world.run(seeds))
    return Tally(len(seeds), len(seeds) - len(found), "", found)


def sweeps():
    """Each row's name, what it needs, and the function that runs it in a folder."""
    rows = {}
    for fault in (KILL, FULL):
        for name in SCENARIOS:
            rows[f"{fault}: {name}"] = {STRACE}, partial(_staged, name, faults.sweep, fault=fault)
        for name in machine.SCENARIOS:
            rows[f"{fault}: {name}"] = {STRACE}, partial(machine.sweep, name, fault=fault)
        recovery = partial(_staged, "distill approve", faults.sweep_recovery, fault=fault)
        rows[f"{fault}: during recovery"] = {STRACE}, recovery
    rows["full tmpfs: each command"] = {MOUNT}, partial(_each_command, disks.really_full)
    acknowledged = partial(_each_command, disks.cut_after_acknowledgement, times=3)
    rows["power cut: acknowledged"] = {MOUNT}, acknowledged
    rows["power cut: acknowledged, no journal"] = {MOUNT}, partial(acknowledged, has_journal=False)
    rows["power cut: control without syncs"] = {MOUNT}, _control
    for name in ("wal", "distill approve"):
        rows[f"power cut: during {name}"] = (
            {MOUNT, STRACE},
            partial(_staged, name, disks.cut_midway),
        )
    for first in range(0, 500, 125):
        seeds = range(first, first + 125)
        rows[f"model: seeds {first} to {seeds[-1]}"] = set(), partial(_model, seeds)
    for neighbour in crowds.NEIGHBOURS:
        rows[f"16 x 50 writes: {neighbour}"] = (
            {ALL_CORES},
            partial(crowds.crowd, neighbour=neighbour),
        )
    return rows


def _in_own_process(name, needs):
    """With an empty home folder, and with its own mounts if it makes any."""
    with tempfile.TemporaryDirectory(prefix="gitmem-torture-") as folder:
        if STRACE in needs and not faults.has_strace():
            return "needs strace and the right to trace"
        if MOUNT in needs and (reason := disks.why_not(folder)):
            return reason
        ours = ("GIT_", "GITMEM_", "OPENCLAW_", "CLAUDE", "XDG_", "PYTHONDONTWRITE")
        environment = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        environment |= {"HOME": folder, "GITMEM_DEBUG": "1", "GIT_CONFIG_NOSYSTEM": "1"}
        environment["GITMEM_COPIES"] = "off"  # the sweeps of `machine` turn them on
        command = [sys.executable, __file__, "--one", name, folder]
        command = ["unshare", "-m", *command] if MOUNT in needs else command
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            return Tally(faults=[f"the sweep itself failed: {done.stderr[-1500:]}"])
        return pickle.loads(Path(folder, "tally").read_bytes())


def main(words):
    if words[:1] == ["--one"]:
        folder = Path(words[2])
        (folder / "tally").write_bytes(pickle.dumps(sweeps()[words[1]][1](folder / "work")))
        return 0
    chosen = {name: row[0] for name, row in sweeps().items() if all(w in name for w in words)}
    started, failed, skipped = time.monotonic(), 0, 0
    print(f"{'Sweep':38}{'cases':>6}{'made':>6}{'faults':>8}", flush=True)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        started_early = {
            name: pool.submit(_in_own_process, name, needs)
            for name, needs in chosen.items()
            if ALL_CORES not in needs
        }
        for name, needs in chosen.items():
            early = started_early.get(name)
            tally = early.result() if early else _in_own_process(name, needs)
            if isinstance(tally, str):
                skipped += 1
                print(f"{name:38}not run: {tally}", flush=True)
                continue
            failed += bool(tally.faults or not tally.cases)
            row = f"{name:38}{tally.cases:6}{tally.made:6}{len(tally.faults):8}  {tally.note}"
            print(row.rstrip(), *tally.faults[:8], sep="\n    ", flush=True)
    seconds = time.monotonic() - started
    print(f"{len(chosen)} sweeps in {seconds:.0f} s: {failed} failed, {skipped} not run.")
    return int(bool(failed or not chosen))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
