"""A kill, or a full disk, at each system call that writes. strace injects both."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
import traceback
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

from torture.scenarios import copy_of, run_command

from gitmem import GitmemError

KILL, FULL = "kill", "full disk"
_PR_SET_PTRACER = 0x59616D61  # lets strace attach without being root
# A `?` lets strace pass over the calls that this processor does not have.
_WRITING = ",".join(
    f"?{name}"
    for name in """open openat write pwrite64 writev fsync fdatasync ftruncate truncate rename
    renameat renameat2 unlink unlinkat mkdir mkdirat rmdir link linkat symlink symlinkat chmod
    fchmod fchmodat chown fchown fchownat setxattr""".split()  # noqa: SIM905
)


@dataclass
class Tally:
    """How many cases a sweep ran, how they ended, and what went wrong."""

    cases: int = 0
    made: int = 0
    note: str = ""
    faults: list[str] = field(default_factory=list)

    def run(self, label, verdict, *arguments, **options):
        self.cases += 1
        try:
            self.made += bool(verdict(*arguments, **options))
        except (AssertionError, GitmemError) as error:
            self.faults.append(f"{label}: {error}")


@cache
def has_strace():
    command = ["strace", "-o", "/dev/null", "-e", "inject=fsync:error=EIO", "true"]
    return bool(shutil.which("strace")) and not subprocess.run(command).returncode


def _traced(ws, arguments, trace, *options):
    """The command runs in a fork of this process, as importing would be most of a sweep's time."""
    errors = trace.with_name("errors")
    (ready, is_ready), (start, may_start) = os.pipe(), os.pipe()
    child = os.fork()
    if not child:
        _as_the_command(ws, arguments, errors, is_ready, start)
    os.read(ready, 1)
    command = ["strace", "-o", trace, *options, "-p", str(child)]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as tracer:
        said = tracer.stderr.readline()
        os.write(may_start, b".")
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    for descriptor in (ready, is_ready, start, may_start):
        os.close(descriptor)
    assert b"attached" in said, said
    done = subprocess.CompletedProcess(arguments, code, "", errors.read_text())
    return done, trace.read_text(errors="replace")


def _as_the_command(ws, arguments, errors, is_ready, start):
    code = 70
    try:
        ctypes.CDLL(None).prctl(_PR_SET_PTRACER, ctypes.c_long(os.getppid()), 0, 0, 0)
        sys.dont_write_bytecode = True
        with open(errors, "w") as sys.stderr:
            signal.alarm(120)  # a hang ends as a fault
            os.write(is_ready, b".")
            os.read(start, 1)
            try:
                code = run_command(ws, arguments)
            except Exception:
                traceback.print_exc()
    finally:
        os._exit(code)


def writing_calls(ws, arguments, trace):
    """Run the command, and list its writing calls: each a name and which call of that name."""
    done, text = _traced(ws, arguments, trace, "-e", f"trace={_WRITING}")
    assert done.returncode in (0, 1), done.stderr
    seen, calls = Counter(), []
    for name, rest in re.findall(r"(?m)^(\w+)\((.*)", text):
        seen[name] += 1
        if not name.startswith("open") or re.search("O_CREAT|O_WRONLY|O_RDWR", rest):
            calls.append((name, seen[name]))
    return calls


def interrupt(ws, arguments, trace, call, fault):
    """Run the command with a fault at one call. None if this run made fewer such calls."""
    name, number = call
    # A disk stays full, except for `open`, which also reads.
    lasting = "" if name.startswith("open") else "+"
    how = f"signal=KILL:when={number}" if fault == KILL else f"error=ENOSPC:when={number}{lasting}"
    done, text = _traced(ws, arguments, trace, "-e", f"trace={name}", "-e", f"inject={name}:{how}")
    return done if "killed by SIGKILL" in text or "(INJECTED)" in text else None


def promised(done):
    """What the caller was told: made, not made, or nothing."""
    assert done.returncode in (0, 4, -9), f"exit {done.returncode}: {done.stderr[-400:]}"
    if done.returncode == 0 or "is recorded" in done.stderr:
        return True
    return False if done.stderr else None


def sweep(stage, fault, choose=lambda calls: calls):
    """Each interrupted state is judged twice: as it is, and after an outside edit."""
    tally, trace = Tally(), stage.folder / "trace"
    assert stage.after  # imports what the command needs, so that every fork makes the same calls
    run_command(stage.fresh(), stage.arguments)  # only the first one there lists the folder
    for call in choose(writing_calls(stage.fresh(), stage.arguments, trace)):
        ws = stage.fresh()
        if done := interrupt(ws, stage.arguments, trace, call, fault):
            twin = copy_of(ws, stage.folder / "twin")
            tally.run(f"{call}", judge, stage, ws, done, ())
            tally.run(f"{call}, edited", judge, stage, twin, done, stage.edit(twin))
    return tally


def judge(stage, ws, done, edited):
    told = promised(done)
    if told is False and stage.scenario.is_always_retried:
        told = None
    return stage.judge(ws, must_be=told, edited=edited)


def killed_once_real(stage):
    """A workspace whose change is real, while none of its files is in place yet."""
    trace = stage.folder / "trace"
    for call in writing_calls(stage.fresh(), stage.arguments, trace):
        if call[0].startswith("rename"):
            ws = stage.fresh("killed")
            interrupt(ws, stage.arguments, trace, call, KILL)
            if ws.git("log", "-1", "--format=%s").startswith(stage.scenario.kind):
                return ws
    raise AssertionError("the change never became real")


def sweep_recovery(stage, fault, choose=lambda calls: calls):
    """A second fault, in the command that is finishing a killed change around an outside edit."""
    tally, trace = Tally(), stage.folder / "trace"
    killed = killed_once_real(stage)
    edited = stage.edit(killed)
    place = stage.folder / "run"
    run_command(copy_of(killed, place), ["verify"])
    for call in choose(writing_calls(copy_of(killed, place), ["verify"], trace)):
        ws = copy_of(killed, place)
        if interrupt(ws, ["verify"], trace, call, fault):
            tally.run(f"{call}", stage.judge, ws, must_be=True, edited=edited)
    return tally
