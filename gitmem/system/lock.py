"""The one writer's lock. The kernel frees it when its holder dies, so it is never stale."""

from __future__ import annotations

import _thread
import fcntl
import os

from gitmem.errors import StorageFault
from gitmem.system import disk

_SIGURG = 23


def acquire(path: str, seconds: float) -> int:
    """Return a descriptor that holds the lock until it is closed."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if not (seconds and _wait_in_line(descriptor, seconds)):
                raise StorageFault(
                    "busy",
                    f"Another gitmem command has held this memory for over {seconds:g} s.",
                    "Nothing was written. Try again when it has finished; "
                    "there is no lock to delete.",
                ) from None
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def is_held(path: str) -> bool:
    """It asks with a shared lock, so that two who ask do not see each other."""
    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def acquire_folder(folder: str) -> int:
    """The same for a folder that has no lock file yet, waiting as long as it takes."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def _wait_in_line(descriptor: int, seconds: float) -> bool:
    """Wait in the kernel's queue: polling lets newcomers overtake, and takes the holder's CPU.

    That wait has no time limit, so a thread does it, on a copy of the descriptor. If its turn
    comes after we gave up, closing the copy frees the lock again.
    """
    copy, done = os.dup(descriptor), _thread.allocate_lock()
    errors: list[OSError] = []

    def wait() -> None:
        try:
            fcntl.flock(copy, fcntl.LOCK_EX)
        except OSError as error:
            errors.append(error)
        finally:
            os.close(copy)
            done.release()

    done.acquire()
    _thread.start_new_thread(wait, ())
    is_ours = done.acquire(timeout=seconds)
    if errors:
        raise errors[0]
    return is_ours


# Whether another program has a file open for writing


def is_being_written(path: str) -> bool:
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
