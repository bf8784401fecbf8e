"""This machine's state: small named files beside the repository, which never travel."""

from __future__ import annotations

from gitmem.system import disk

GIT_DIR = ".gitmem/repo/.git"


class State:
    def __init__(self, root: str) -> None:
        self.folder = f"{root}/{GIT_DIR}/gitmem"

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}"

    def names(self) -> list[str]:
        return disk.names_in(self.folder)

    def read(self, name: str) -> str | None:
        data = disk.read(self.path(name))
        return None if data is None else data.decode(errors="replace")

    def write(self, name: str, text: str | None) -> None:
        """Durably. None removes the file."""
        if text is None:
            disk.remove(self.path(name))
        else:
            disk.replace(self.path(name), text.encode(errors="replace"))
