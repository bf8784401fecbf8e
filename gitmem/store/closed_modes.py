"""Which notes and folders were closed to other users, since history cannot say.

Each has an empty file in this machine's state, with its mode. So nothing is loaded or locked,
and no name is kept that `forget` would have to erase.
"""

from __future__ import annotations

import os
import stat

import xxhash

from gitmem.system import disk
from gitmem.system.attributes import set_mode
from gitmem.text.plain import raw

_OTHERS, _GROUP = 0o077, 0o070


class ClosedModes:
    def __init__(self, state_folder: str) -> None:
        self._folder = f"{state_folder}/closed"

    def allowed(self, path: str) -> int:
        """The most that a file, or a folder with its final slash, may be created with."""
        known = self._known(path)
        return 0o777 if known is None else 0o700 | known.st_mode & _OTHERS

    def note(self, path: str, status: os.stat_result) -> None:
        """Remember the mode that it has now."""
        open_to_all = 0o055 if stat.S_ISDIR(status.st_mode) else 0o044
        mark, known = self._mark(path), self._known(path)
        try:
            if status.st_mode & open_to_all == open_to_all:
                if known:
                    disk.remove(mark)
                return
            if not known:
                if not os.path.isdir(self._folder):
                    os.mkdir(self._folder, 0o700)
                disk.write(mark, b"")
                known = os.lstat(mark)
            rights = status.st_mode & _OTHERS
            if status.st_gid != known.st_gid:  # it would come back with another group
                rights &= ~_GROUP
            if known.st_mode & _OTHERS != rights:
                set_mode(mark, 0o600 | rights)
        except OSError:
            return  # reading a note must work on a full or read-only disk too

    def _mark(self, path: str) -> str:
        return f"{self._folder}/{xxhash.xxh3_128_hexdigest(raw(path))}"

    def _known(self, path: str) -> os.stat_result | None:
        try:
            return os.lstat(self._mark(path))
        except OSError:
            return None
