"""The work that pygit2 does. It is slow to import, so no per-message command comes here."""

from __future__ import annotations

import pygit2
from pygit2.enums import DiffOption, RepositoryInitFlag

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.objects import Reader

_KINDS = {1: "commit", 2: "tree", 3: "blob", 4: "tag"}
REPOSITORY_SETTINGS = {
    "core.bare": "true",  # a stray `git add`, `reset --hard` or `clean` refuses
    "core.logallrefupdates": "false",
    "core.fsync": "all",  # for the packing and fetching that the git program does
    "gc.auto": "0",
    "maintenance.auto": "false",
}


def create_repository(git_dir: str) -> None:
    flags = RepositoryInitFlag.BARE | RepositoryInitFlag.MKPATH | RepositoryInitFlag.NO_DOTGIT_DIR
    pygit2.init_repository(git_dir, flags=flags, initial_head="main")
    configure(git_dir, REPOSITORY_SETTINGS)


def configure(git_dir: str, values: dict[str, str]) -> None:
    config = pygit2.Config(f"{git_dir}/config")
    for name, value in values.items():
        config[name] = value


def pack_reader(objects_dir: str) -> Reader:
    """Packs only: libgit2 spins for ever on a torn loose object."""
    database = pygit2.Odb()
    database.add_backend(pygit2.OdbBackendPack(objects_dir), 1)

    def read(oid: str) -> tuple[str, bytes] | None:
        try:
            kind, content = database.read(oid)[-2:]
        except (KeyError, OSError, pygit2.GitError):
            return None
        return _KINDS[kind], content

    return read


def hunks(old: list[str], new: list[str]) -> str:
    """The hunks of a unified diff between two lists of lines."""
    before, after = ("".join(f"{line}\n" for line in side).encode() for side in (old, new))
    patch = pygit2.Patch.create_from(before, after, flag=DiffOption.FORCE_TEXT)
    _, marker, rest = patch.data.decode().partition("\n@@ ")
    return marker[1:] + rest
