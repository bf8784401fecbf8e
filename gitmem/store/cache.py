"""`.gitmem/cache/`: whatever is here can be deleted at any time, and may fail to be written."""

from __future__ import annotations

import marshal
import os

import xxhash

from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Cache:
    def __init__(self, folder: str) -> None:
        self.folder = folder

    def path(self, name: str) -> str:
        """Where `name` goes. The folder is private, since it holds every session's text."""
        disk.make_folders(self.folder, 0o700)
        return f"{self.folder}/{name}"

    def load(self, name: str, valid_for: object) -> Any:
        """What was saved for exactly `valid_for`, else None."""
        try:
            data = memoryview(disk.read(f"{self.folder}/{name}") or b"")
            if xxhash.xxh3_64_digest(data[8:]) != data[:8]:
                return None
            stamp, value = marshal.loads(data[8:])
        except (OSError, EOFError, ValueError, TypeError):
            return None
        return value if stamp == valid_for else None

    def save(self, name: str, valid_for: object, value: Any) -> None:
        data = marshal.dumps((valid_for, value))  # type: ignore[arg-type]
        try:
            disk.replace(self.path(name), xxhash.xxh3_64_digest(data) + data, durable=False)
        except OSError:
            return

    def remove(self, name: str) -> None:
        try:
            disk.remove(f"{self.folder}/{name}")
        except OSError:
            return

    def count(self, name: str, add: int = 0) -> int:
        """A counter that is exact under parallel calls: its value is the file's length."""
        return disk.lengthen(self._counter(name), add)

    def reset(self, name: str) -> None:
        try:
            os.truncate(self._counter(name), 0)
        except OSError:
            return

    def _counter(self, name: str) -> str:
        return self.path(f"count-{xxhash.xxh3_128_hexdigest(name.encode())}")
