"""Everything that gitmem raises on purpose. The class gives the exit code."""

from __future__ import annotations

import errno

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")


class GitmemError(Exception):
    """A stable `code`, one line of cause (`message`) and one of what to do (`hint`)."""

    exit_code = 4
    will_pass = False  # by itself, so it counts as no failure of a hook or of the storage

    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.hint = hint

    def __reduce__(self) -> tuple[type[GitmemError], tuple[str, str, str]]:
        return type(self), (self.code, self.message, self.hint)


class BadInput(GitmemError):
    """A bad call or bad input. Nothing was written."""

    exit_code = 2


class Refused(GitmemError):
    """A rule said no: a secret, no approval, the wrong session. Nothing was written."""

    exit_code = 3


class StorageFault(GitmemError):
    """The disk or the repository failed. The change is whole or absent."""

    exit_code = 4


class StillIndexing(StorageFault):
    """A hook or a tool asked history a question, and another process is indexing it."""

    will_pass = True


def unless_indexing(work: Callable[[], T], instead: T) -> T:
    """For a part of an answer that may be left out while history is being indexed."""
    try:
        return work()
    except StillIndexing:
        return instead


def storage_fault(error: OSError) -> StorageFault:
    """Put an operating-system error into plain words."""
    where = f" ({error.filename})" if error.filename else ""
    cause = f"{error.strerror or error}{where}."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return StorageFault("disk-full", cause, "Free some space, then run the command again.")
    if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return StorageFault("no-permission", cause, "Check the owner and mode of that path.")
    return StorageFault("storage", cause, "Look at that path, then run: gitmem check")
