"""Sweeps on a disk of their own: a power cut, and a disk that is really full.

They mount, so they run as root in a mount namespace of their own (`unshare -m`). A copy of a
mounted image holds only what the kernel has sent to the disk, which is what a power cut leaves.
"""

import contextlib
import os
import shutil
import subprocess
import sys

from support import Workspace
from torture import faults
from torture.faults import KILL, Tally
from torture.scenarios import copy_of

_PAGE = 4096
_WITHOUT_SYNC = "import os; os.fsync = lambda _: None; from gitmem.cli import main; main()"


def _run(*command):
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def why_not(folder):
    """What this machine lacks for these sweeps, if anything."""
    if os.geteuid() or not all(map(shutil.which, ("unshare", "mkfs.ext4", "e2fsck"))):
        return "needs root, unshare and e2fsprogs"
    script = 'mkfs.ext4 -q "$0/probe" 8M && mount -o loop "$0/probe" "$0"'
    probe = subprocess.run(["unshare", "-m", "sh", "-c", script, folder], capture_output=True)
    return "needs a loop device and the right to mount" if probe.returncode else None


@contextlib.contextmanager
def _mounted(source, place, *options):
    place.mkdir(exist_ok=True)
    _run("mount", *options, source, place)
    try:
        yield place
    finally:
        _run("umount", place)


def _after_power_cut(stage, act, has_journal):
    """Call `act` on a workspace on a new disk, cut the power, and return what is left."""
    image, cut = stage.folder / "disk.img", stage.folder / "cut.img"
    image.unlink(missing_ok=True)
    features = "has_journal" if has_journal else "^has_journal"
    _run("mkfs.ext4", "-q", "-b", _PAGE, "-O", features, "-E", "lazy_itable_init=0", image, "16M")
    # No commit by the clock and no flush on rename: only gitmem's own syncs save anything.
    options = "loop,noauto_da_alloc" + (",commit=600" if has_journal else "")
    with _mounted(image, stage.folder / "disk", "-o", options) as disk:
        ws = copy_of(stage.template, disk / "workspace")
        _run("sync", "-f", disk)
        done = act(ws)
        shutil.copyfile(image, cut)
    subprocess.run(["e2fsck", "-fy", cut], capture_output=True)
    with _mounted(cut, stage.folder / "disk", "-o", "loop,ro") as disk:
        return copy_of(Workspace(disk / "workspace"), stage.folder / "survivor"), done


def cut_after_acknowledgement(stage, *, has_journal=True, syncs=True, times=1):
    """With `syncs` off this is the control: the same command, and the method must catch it."""
    program = ["-m", "gitmem"] if syncs else ["-c", _WITHOUT_SYNC]

    def act(ws):
        subprocess.run(
            [sys.executable, *program, *stage.arguments],
            cwd=ws.root,
            check=True,
            capture_output=True,
        )

    tally = Tally()
    for _ in range(times):
        ws, _ = _after_power_cut(stage, act, has_journal)
        tally.run("acknowledged", stage.judge, ws, must_be=True)
    return tally


def cut_midway(stage):
    """The power fails just before each sync."""
    tally, trace = Tally(), stage.folder / "trace"
    for call in faults.writing_calls(stage.fresh(), stage.arguments, trace):
        if call[0] == "fsync":

            def act(ws, call=call):
                return faults.interrupt(ws, stage.arguments, trace, call, KILL)

            ws, done = _after_power_cut(stage, act, has_journal=True)
            if done:
                tally.run(f"{call}", stage.judge, ws)
    return tally


def really_full(stage):
    """Run with no free page, then one, then two, until the command has had enough room."""
    tally = Tally()
    with _mounted("tmpfs", stage.folder / "small", "-t", "tmpfs", "-o", "size=4m") as disk:
        for pages in range(200):
            ws = copy_of(stage.template, disk / "workspace")
            (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - pages * _PAGE))
            ran = ws.spawn(*stage.arguments)
            (disk / "ballast").unlink()
            done = subprocess.CompletedProcess([], ran.code, ran.out, ran.err)
            tally.run(f"{pages} pages free", faults.judge, stage, ws, done, ())
            if ran.code == 0:
                return tally
    raise AssertionError("the command never had enough room")
