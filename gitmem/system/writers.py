"""Whether another program has a file open for writing."""

from __future__ import annotations

import fcntl
import os

from gitmem.system import disk

_SIGURG = 23


def is_held(path: str) -> bool:
    try:
        with open(path, "rb", buffering=0) as file:
            return has_writer(file.fileno())
    except FileNotFoundError:
        return False


def has_writer(descriptor: int) -> bool:
    """Linux refuses a read lease on a file that is open for writing. Elsewhere we cannot tell."""
    if not hasattr(fcntl, "F_SETLEASE"):
        return False
    try:
        # Breaking a lease signals its holder, and the default signal would end this process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, _SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except BlockingIOError:
        return not _is_network_file(descriptor)
    except OSError:
        return False
    return False


def _is_network_file(descriptor: int) -> bool:
    """NFS and SMB refuse a lease for reasons of their own, which says nothing about writers."""
    device = os.fstat(descriptor).st_dev
    number = f"{os.major(device)}:{os.minor(device)}".encode()
    mounts = (disk.read("/proc/self/mountinfo") or b"").splitlines()
    kinds = [line.partition(b" - ")[2] for line in mounts if line.split()[2] == number]
    return any(kind.startswith((b"nfs", b"cifs", b"smb")) for kind in kinds)
