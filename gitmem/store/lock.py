"""The one writer's lock. The kernel frees it when its holder dies, so it is never stale."""

from __future__ import annotations

import fcntl
import os
import time

from gitmem.errors import StorageFault


def acquire(path: str, seconds: float) -> int:
    """Return a descriptor that holds the lock until it is closed."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    deadline = time.monotonic() + seconds
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return descriptor
            except BlockingIOError:
                if time.monotonic() >= deadline:
                    raise StorageFault(
                        "busy",
                        f"Another gitmem command has held this memory for over {seconds:g} s.",
                        "Nothing was written. Try again when it has finished; "
                        "there is no lock to delete.",
                    ) from None
                time.sleep(0.002 + os.urandom(1)[0] / 20_000)
    except BaseException:
        os.close(descriptor)
        raise
