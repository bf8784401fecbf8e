"""Branch and tags, moved by git's own lock-and-rename rule so that git can run beside us."""

from __future__ import annotations

import os
import time

from gitmem.errors import StorageFault
from gitmem.store import disk

MAIN = "refs/heads/main"
STALE_SECONDS = 4.0  # git holds a ref's lock for milliseconds
_BATCH = 100


def is_oid(text: str) -> bool:
    return len(text) == 40 and not text.strip("0123456789abcdef")


class Refs:
    def __init__(self, git_dir: str) -> None:
        self._git_dir = git_dir

    def read(self, name: str) -> str | None:
        loose = disk.read(f"{self._git_dir}/{name}")
        if loose is None:
            return self._read_packed(name)
        oid = loose.decode("latin-1").strip()
        return oid if is_oid(oid) else None

    def _read_packed(self, name: str) -> str | None:
        import mmap

        try:
            with (
                open(f"{self._git_dir}/packed-refs", "rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as packed,
            ):
                at = packed.find(f" {name}\n".encode())
                return packed[at - 40 : at].decode() if at >= 40 else None
        except (FileNotFoundError, ValueError):
            return None

    def tags(self) -> dict[str, str]:
        """Every tag by its short name. Loose ones are read first, as packing moves them."""
        loose = {}
        top = f"{self._git_dir}/refs/tags"
        for folder, _, names in os.walk(top):
            for name in names:
                data = disk.read(f"{folder}/{name}")
                if data is not None and not name.endswith(".lock"):
                    loose[f"{folder}/{name}"[len(top) + 1 :]] = data.decode("latin-1").strip()
        packed = (disk.read(f"{self._git_dir}/packed-refs") or b"").decode(errors="replace")
        rows = (line.partition(" refs/tags/") for line in packed.split("\n"))
        return {name: oid for oid, found, name in rows if found} | loose

    def lock(self, name: str, oid: str) -> str:
        """Take a ref's lock with its next value inside. Sync the lock, then `release` it."""
        path = f"{self._git_dir}/{name}.lock"
        started = time.monotonic()
        while time.monotonic() - started < 3 * STALE_SECONDS:
            try:
                disk.write(path, f"{oid}\n".encode(), 0o644, exclusive=True)
                return path
            except FileNotFoundError:  # the first tag of its kind, or packing took the folder
                disk.sync(disk.make_folders(os.path.dirname(path)))
            except FileExistsError:
                if _is_stale(path):
                    disk.remove(path)
                else:
                    time.sleep(0.01)
        raise StorageFault(
            "busy", f"Another program keeps locking {name}.", "Let it finish, then try again."
        )

    def release(self, name: str) -> None:
        """Make the value in the lock the ref's value, durably."""
        path = f"{self._git_dir}/{name}"
        os.rename(f"{path}.lock", path)
        disk.sync([os.path.dirname(path)])

    def set(self, name: str, oid: str) -> None:
        disk.sync([self.lock(name, oid)])
        self.release(name)

    def set_many(self, values: dict[str, str]) -> None:
        """Set refs in batches, each small enough that its locks never look stale."""
        names = list(values)
        for start in range(0, len(names), _BATCH):
            locks = [self.lock(name, values[name]) for name in names[start : start + _BATCH]]
            disk.sync(locks)
            for lock in locks:
                os.rename(lock, lock.removesuffix(".lock"))
            disk.sync(map(os.path.dirname, locks))

    def abandon(self, name: str, oid: str) -> None:
        """Remove a lock that is provably ours: nobody else would put this commit in it."""
        path = f"{self._git_dir}/{name}.lock"
        if disk.read(path) == f"{oid}\n".encode():
            disk.remove(path)

    def delete(self, name: str) -> None:
        disk.remove(f"{self._git_dir}/{name}")
        if self._read_packed(name):
            from gitmem.store.git import run_git

            run_git(self._git_dir, "update-ref", "-d", name)


def _is_stale(lock: str) -> bool:
    try:
        return abs(time.time() - os.stat(lock).st_mtime) > STALE_SECONDS
    except FileNotFoundError:
        return False
