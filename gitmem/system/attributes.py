"""A file's owner, mode and extended attributes."""

from __future__ import annotations

import errno
import os
import stat


def set_mode(path: str, mode: int) -> None:
    """A disk with fixed modes may refuse that even to the owner, which is no fault."""
    try:
        os.chmod(path, mode)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.ENOTSUP) or os.stat(path).st_uid != os.geteuid():
            raise


def keeps_modes(folder: str) -> bool:
    """Whether a file in this folder can be closed to other users."""
    import tempfile

    with tempfile.NamedTemporaryFile(dir=folder) as trial:
        set_mode(trial.name, 0o600)
        return not os.stat(trial.name).st_mode & 0o077


def copy_attributes(live: str, status: os.stat_result, staged: str) -> None:
    ours = os.lstat(staged)
    if (ours.st_uid, ours.st_gid) != (status.st_uid, status.st_gid):
        try:
            os.chown(staged, status.st_uid, status.st_gid)
        except PermissionError:
            # Which group it is does not matter while the group may do just what all may.
            has_group_rights = status.st_mode >> 3 & 0o7 != status.st_mode & 0o7
            if ours.st_uid != status.st_uid or has_group_rights:
                cause = "The file belongs to another user or group, which gitmem could not keep"
                raise PermissionError(errno.EPERM, cause, live) from None
    set_mode(staged, stat.S_IMODE(status.st_mode))
    if hasattr(os, "listxattr"):  # access control lists are extended attributes
        try:
            for name in os.listxattr(live):
                os.setxattr(staged, name, os.getxattr(live, name))
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.EPERM, errno.EACCES, errno.ENOENT):
                raise
