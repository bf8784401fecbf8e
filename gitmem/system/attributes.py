"""A file's owner, mode and extended attributes."""

from __future__ import annotations

import errno
import os
import stat


def copy_attributes(live: str, status: os.stat_result, staged: str) -> None:
    ours = os.lstat(staged)
    if (ours.st_uid, ours.st_gid) != (status.st_uid, status.st_gid):
        try:
            os.chown(staged, status.st_uid, status.st_gid)
        except PermissionError:
            cause = "The file belongs to another user or group, which gitmem could not keep"
            raise PermissionError(errno.EPERM, cause, live) from None
    os.chmod(staged, stat.S_IMODE(status.st_mode))
    if hasattr(os, "listxattr"):  # access control lists are extended attributes
        try:
            for name in os.listxattr(live):
                os.setxattr(staged, name, os.getxattr(live, name))
        except OSError as error:
            if error.errno not in (errno.ENOTSUP, errno.EPERM, errno.EACCES, errno.ENOENT):
                raise
