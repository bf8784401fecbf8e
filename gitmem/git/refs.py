"""Branch and tags, moved by git's own lock-and-rename rule so that git can run beside us."""

from __future__ import annotations

import os
import time

from gitmem.errors import StorageFault
from gitmem.system import disk
from gitmem.text.formats.message import KINDS, is_id

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

MAIN = "refs/heads/main"
STALE_SECONDS = 4.0  # git holds a ref's lock for milliseconds
_PACKING_SECONDS = 10.0
_BATCH = 100
_PACKED_REFS_HEADER = "# pack-refs with: peeled fully-peeled sorted \n"


def is_oid(text: str) -> bool:
    return len(text) == 40 and not text.strip("0123456789abcdef")


def is_change_tag(ref: str) -> bool:
    kind, _, name = ref.removeprefix("refs/tags/").partition("/")
    return kind in KINDS and is_id(name)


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
                oid = packed[at - 40 : at].decode("latin-1") if at >= 40 else ""
                return oid if is_oid(oid) else None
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

    def change_tags(self) -> dict[str, str]:
        return {name: oid for name, oid in self.tags().items() if is_change_tag(name)}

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
                if is_stale(path, STALE_SECONDS):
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
        """Remove a lock that is provably ours: nobody else would put this commit in it.

        An empty one may be git's, which will be gone in a moment, unless the ref is new.
        """
        path = f"{self._git_dir}/{name}.lock"
        content = disk.read(path)
        if content == f"{oid}\n".encode() or (content == b"" and self.read(name) is None):
            disk.remove(path)
        elif content is not None:
            _outwait(path, STALE_SECONDS)

    def delete(self, name: str) -> None:
        path = f"{self._git_dir}/{name}"
        disk.remove(path)
        disk.sync([os.path.dirname(path)])
        # A git that is packing the refs just now may have read this one already.
        _outwait(f"{self._git_dir}/packed-refs.lock", _PACKING_SECONDS)
        if self._read_packed(name):
            from gitmem.git.program import run_git

            _outwait(f"{path}.lock", STALE_SECONDS)
            run_git(self._git_dir, "update-ref", "-d", name)


def _outwait(lock: str, seconds: float) -> None:
    """Wait until its holder frees a lock, and remove it if it grows older than `seconds`."""
    deadline = time.monotonic() + 2 * seconds
    while os.path.lexists(lock) and time.monotonic() < deadline:
        if is_stale(lock, seconds):
            disk.remove(lock)
        else:
            time.sleep(0.01)


def is_stale(lock: str, seconds: float) -> bool:
    try:
        return abs(time.time() - os.lstat(lock).st_mtime) > seconds
    except FileNotFoundError:
        return False


def packed_refs(refs: Mapping[str, str]) -> bytes:
    rows = sorted((os.fsencode(name), oid.encode()) for name, oid in refs.items())
    return _PACKED_REFS_HEADER.encode() + b"".join(b"%s %s\n" % (oid, name) for name, oid in rows)
