"""The links that this machine follows: those that were there at `init`, or that a person kept.

A link can lead anywhere, so each is followed only to the target that it had then.
"""

from __future__ import annotations

import os

from gitmem.system import disk

LINKS = "links"  # a state file: for each link its path, its target, and whether it is followed


class Links:
    def __init__(self, root: str, state_folder: str) -> None:
        self._root, self._file = root, f"{state_folder}/{LINKS}"
        self._followed: dict[str, str] | None = None

    def target_of(self, path: str) -> str:
        return os.path.realpath(f"{self._root}/{path}")

    def _on_record(self) -> dict[str, tuple[str, str]]:
        fields = os.fsdecode(disk.read(self._file) or b"").split("\0")
        rows = zip(fields[::3], fields[1::3], fields[2::3], strict=False)
        return {path: (target, is_followed) for path, target, is_followed in rows}

    def followed(self) -> dict[str, str]:
        """By path: the targets of those that still lead where they did."""
        if self._followed is None:
            self._followed = {
                path: target
                for path, (target, is_followed) in self._on_record().items()
                if is_followed and self.target_of(path) == target
            }
        return self._followed

    def is_new(self, path: str) -> bool:
        """Whether it was made, or given another target, since links were last put on record."""
        return self._on_record().get(path, ("",))[0] != self.target_of(path)

    def put_on_record(self, paths: list[str], is_followed: bool) -> None:
        """Needs the lock."""
        if paths:
            rows = self._on_record() | {p: (self.target_of(p), "y" * is_followed) for p in paths}
            fields = (field for path, row in rows.items() for field in (path, *row))
            disk.replace(self._file, os.fsencode("\0".join(fields)))
            self._followed = None

    def behind(self, path: str) -> str | None:
        """Where the file or folder is, if the path leads through a followed link."""
        on_the_way = [link for link in self.followed() if f"{path}/".startswith(f"{link}/")]
        link = max(on_the_way, key=len, default=None)
        return link and self.followed()[link] + path[len(link) :]

    def path_to(self, full: str) -> str | None:
        """The reverse: the path in the workspace of a file that lies behind a followed link."""
        for link, target in self.followed().items():
            if f"{full}/".startswith(f"{target}/"):
                return link + full[len(target) :]
        return None
