"""This machine's state: small named files beside the repository, which never travel."""

from __future__ import annotations

import os

import xxhash

from gitmem.system import disk

GIT_DIR = ".gitmem/repo/.git"


def data_folder() -> str:
    """What gitmem keeps for the whole machine."""
    data = os.environ.get("XDG_DATA_HOME", "")
    return f"{data if os.path.isabs(data) else os.path.expanduser('~/.local/share')}/gitmem"


def name_for(root: str) -> str:
    """A file's name that stands for the folder."""
    name = os.path.basename(root).lstrip(".")[:40]
    return f"{name}-{xxhash.xxh3_64_hexdigest(os.fsencode(root))}"


def outside_home(root: str) -> str:
    """Where `.gitmem/` lies for a folder that its host may wipe."""
    return f"{data_folder()}/{name_for(root)}"


def home_of(root: str) -> str:
    """The folder that holds a workspace's `.gitmem/`: nearly always the workspace itself."""
    if os.path.isdir(f"{root}/.gitmem"):
        return root
    outside = outside_home(root)
    return outside if os.path.isdir(f"{outside}/.gitmem") else root


def has_history(root: str) -> bool:
    return os.path.isdir(f"{home_of(root)}/.gitmem")


def has_repository(root: str) -> bool:
    """A careless clean-up may have left `.gitmem/` without one."""
    return os.path.lexists(f"{home_of(root)}/{GIT_DIR}")


class State:
    def __init__(self, root: str) -> None:
        self.folder = f"{home_of(root)}/{GIT_DIR}/gitmem"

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
