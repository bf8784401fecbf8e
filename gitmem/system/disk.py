"""Reading and writing bytes so that they last."""

from __future__ import annotations

import errno
import fcntl
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


def read(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except (FileNotFoundError, NotADirectoryError):
        return None


def open_unfollowed(path: str) -> int:
    """A descriptor for reading. A link fails with ELOOP, and a named pipe does not hang us."""
    return os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)


def append(path: str, data: bytes) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NOFOLLOW), "ab") as file:
        file.write(data)
    sync([path])


def lengthen(path: str, by: int) -> int:
    """Add so many bytes and return the length after them, which is exact under parallel calls."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        if not by:
            return os.fstat(descriptor).st_size
        os.write(descriptor, b"." * by)
        return os.lseek(descriptor, 0, os.SEEK_CUR)
    finally:
        os.close(descriptor)


def write(path: str, data: bytes, mode: int = 0o600, *, exclusive: bool = False) -> None:
    """Write without syncing: `sync` a batch afterwards, which lets the disk group the work."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | (os.O_EXCL if exclusive else os.O_TRUNC)
    descriptor = os.open(path, flags, mode)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(descriptor, rest) :]
    except OSError as error:
        error.filename = path
        remove(path)
        raise
    finally:
        os.close(descriptor)


def sync(paths: Iterable[str]) -> None:
    """Return once these files and folders would survive a power cut."""
    unique = list(dict.fromkeys(paths))
    if hasattr(os, "posix_fadvise"):
        for path in unique[1:]:
            _start_writing(path)
    for path in unique:
        try:
            descriptor = os.open(path, os.O_RDONLY)
        except FileNotFoundError:
            continue  # git packed what the folder held and removed it
        try:
            os.fsync(descriptor)
            # On macOS fsync stops at the drive's cache; one full flush covers the batch.
            if path == unique[-1]:
                _flush_drive(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some mounts sync no folders
                error.filename = path
                raise
        finally:
            os.close(descriptor)


def _flush_drive(descriptor: int) -> None:
    """Where a disk has no such call, as exFAT and WebDAV have not, the fsync is all there is."""
    try:
        if full_flush := getattr(fcntl, "F_FULLFSYNC", None):
            fcntl.fcntl(descriptor, full_flush)
    except OSError as error:
        if error.errno not in (errno.ENOTTY, errno.ENOSYS, errno.EOPNOTSUPP):
            raise


def _start_writing(path: str) -> None:
    """On this advice Linux sends a file to the disk without waiting, so the syncs overlap."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)
        finally:
            os.close(descriptor)
    except OSError:
        return  # the sync that follows reports what matters


def replace(path: str, data: bytes, *, durable: bool = True, via: str | None = None) -> None:
    """Replace one of gitmem's own files whole. Memory files go through a transaction.

    A kill leaves the temporary file behind: beside `path`, or beside `via`.
    """
    temporary = f"{via or path}.{os.urandom(4).hex()}.tmp"
    try:
        write(temporary, data)
        if durable:
            sync([temporary])
        os.rename(temporary, path)
    except OSError:
        remove(temporary)
        raise
    if durable:
        sync([os.path.dirname(path)])


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except (FileNotFoundError, NotADirectoryError):
        return


def make_folders(folder: str, mode: int = 0o777) -> list[str]:
    """Create what is missing, and return the folders that need a sync because of it."""
    if os.path.isdir(folder):
        return []
    parent = os.path.dirname(folder)
    changed = make_folders(parent)
    try:
        os.mkdir(folder, mode)
    except FileExistsError:
        if os.path.lexists(folder) and not os.path.isdir(folder):
            raise NotADirectoryError(errno.ENOTDIR, "Not a folder", folder) from None
    return [*changed, parent]


def names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def changed_at(path: str) -> float:
    """0 for a file that is not there."""
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0
