"""Whole-process timings, interleaved with the yardstick so that both meet the same machine."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

GITMEM = str(Path(sys.executable).with_name("gitmem"))
YARDSTICK = [sys.executable, "-c", "import json, re, datetime, pathlib"]
missed = []  # the work that was over its limit


@dataclass
class Case:
    name: str
    command: list[str] | Callable[[], list[str]]  # a function prepares each run, untimed
    folder: Path
    must: float | None = None  # in yardsticks
    variables: dict[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    prints: bytes = b""  # proof that the run did the work
    codes: tuple[int, ...] = (0,)
    seconds: list[float] = field(default_factory=list)

    def run(self):
        command = self.command() if callable(self.command) else self.command
        started = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=os.environ | self.variables,
            input=self.stdin,
            capture_output=True,
        )
        self.seconds.append(time.perf_counter() - started)
        if done.returncode not in self.codes or self.prints not in done.stdout:
            sys.exit(
                f"{self.name} did not do its work:\n{done.stdout[-500:]}\n{done.stderr[-500:]}"
            )

    @property
    def median(self):
        return statistics.median(self.seconds)


def _verdict(name, figure, must):
    if figure > must:
        missed.append(name)
    return f"{must:>7g}{'  MISSED' if figure > must else ''}"


def judge(name, figure, must):
    print(f"{name:<60}{figure:>12.2f}{_verdict(name, figure, must)}", flush=True)


def measure(cases, rounds):
    yardstick = Case("yardstick", YARDSTICK, Path.cwd())
    for case in cases:
        case.run()  # builds the caches
        case.seconds.clear()
    for _ in range(rounds):
        for case in cases:
            yardstick.run()
            case.run()
    print(f"\n{f'medians of {rounds}':<52}{'ms':>8}{'yardsticks':>12}{'must':>7}")
    for case in (yardstick, *cases):
        ratio = case.median / yardstick.median
        verdict = _verdict(case.name, ratio, case.must) if case.must else ""
        print(f"{case.name:<52}{case.median * 1000:>8.0f}{ratio:>12.2f}{verdict}", flush=True)


def once(name, command, folder, variables=None):
    """Time and peak memory of one run. A small parent starts it, or ours would count too."""
    script = (
        "import os, sys; pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ);"
        "_, status, usage = os.wait4(pid, 0); print(status, usage.ru_maxrss, file=sys.stderr)"
    )
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-S", "-c", script, *command],
        cwd=folder,
        env=os.environ | (variables or {}),
        capture_output=True,
    )
    seconds = time.perf_counter() - started
    status, peak = map(int, done.stderr.split()[-2:])
    if status:
        sys.exit(f"{name} failed:\n{done.stderr[-500:]}")
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{name:<52}{seconds:>8.2f} s{megabytes:>7.0f} MB", flush=True)
