"""The work that pygit2 does. It is slow to import, so no per-message command comes here."""

from __future__ import annotations

import errno
import os
from contextlib import contextmanager

import pygit2
from pygit2.enums import ConfigLevel, DiffOption, Option, RepositoryInitFlag

from gitmem.git.packs import KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.git.packs import Reader

REPOSITORY_SETTINGS = {
    "core.bare": "true",  # a stray `git add`, `reset --hard` or `clean` refuses
    "core.logallrefupdates": "false",
    "core.fsync": "all",  # for the packing and fetching that the git program does
    "gc.auto": "0",
    "maintenance.auto": "false",
}


def create_repository(git_dir: str) -> None:
    flags = RepositoryInitFlag.BARE | RepositoryInitFlag.MKPATH | RepositoryInitFlag.NO_DOTGIT_DIR
    with without_user_settings(), _as_os_errors():
        pygit2.init_repository(git_dir, flags=flags, initial_head="main")
    configure(git_dir, REPOSITORY_SETTINGS)


@contextmanager
def without_user_settings() -> Iterator[None]:
    """libgit2 reads the user's git settings whenever it opens a repository."""
    paths = pygit2.settings.search_path
    levels = (ConfigLevel.SYSTEM, ConfigLevel.XDG, ConfigLevel.GLOBAL)
    earlier = {level: paths[level] for level in levels}
    try:
        for level in levels:
            paths[level] = ""
        yield
    finally:
        for level, path in earlier.items():
            paths[level] = path


def settings_of(git_dir: str) -> dict[str, str | None]:
    """The repository's own; none if they cannot be read."""
    try:
        return {entry.name: entry.value for entry in pygit2.Config(f"{git_dir}/config")}
    except (pygit2.GitError, OSError, ValueError):
        return {}


def configure(git_dir: str, values: dict[str, str]) -> None:
    with _as_os_errors():
        config = pygit2.Config(f"{git_dir}/config")
        for name, value in values.items():
            config[name] = value


@contextmanager
def _as_os_errors() -> Iterator[None]:
    """libgit2 gives a fault of the disk only in words."""
    try:
        yield
    except (pygit2.GitError, OSError) as error:
        known = (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
        number = next((n for n in known if os.strerror(n) in str(error)), errno.EIO)
        raise OSError(number, str(error)) from error


def pack_reader(objects_dir: str) -> Reader:
    """Packs only: libgit2 spins for ever on a torn loose object."""
    # Hashing again would triple the time, and packs carry checksums of their own.
    pygit2.option(Option.ENABLE_STRICT_HASH_VERIFICATION, False)
    database = pygit2.Odb()
    database.add_backend(pygit2.OdbBackendPack(objects_dir), 1)

    def read(oid: str) -> tuple[str, bytes] | None:
        try:
            kind, content = database.read(oid)[-2:]
        except (KeyError, OSError, pygit2.GitError):
            return None
        return KINDS[kind], content

    return read


def hunks(old: bytes, new: bytes) -> str:
    """The hunks of a unified diff between two texts."""
    patch = pygit2.Patch.create_from(old, new, flag=DiffOption.FORCE_TEXT)
    _, marker, rest = patch.data.decode("utf-8", "surrogateescape").partition("\n@@ ")
    return marker[1:] + rest
