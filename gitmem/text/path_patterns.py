"""Patterns for the paths that a host names. `fnmatch` would cost each write the import of `re`.

One `*` in a name stands for any text. `**` stands for any folders, or none, but never for a
hidden folder or one that holds dependencies or a build's output.
"""

from __future__ import annotations

_NOT_THE_USERS = frozenset(
    (
        *("node_modules", "bower_components", "site-packages", "venv", "vendor", "third_party"),
        *("Pods", "__pycache__", "dist", "target", "_build"),
    )
)


def is_users_folder(name: str) -> bool:
    return not name.startswith(".") and name not in _NOT_THE_USERS


class Patterns:
    def __init__(self, patterns: list[str]) -> None:
        self._patterns = [pattern.split("/") for pattern in patterns]
        # Most paths of a large project are turned away by this alone.
        self._endings = tuple(parts[-1].rpartition("*")[2] for parts in self._patterns)

    def match(self, path: str) -> bool:
        if not path.endswith(self._endings):
            return False
        names = path.split("/")
        return any(_fits(parts, names, is_folder=False) for parts in self._patterns)

    def may_match_in(self, folder: str) -> bool:
        """The folder is given with its final slash."""
        names = folder.split("/")[:-1]
        return any(_fits(parts, names, is_folder=True) for parts in self._patterns)


def _fits(parts: list[str], names: list[str], is_folder: bool) -> bool:
    if not names:
        return bool(parts) == is_folder
    if not parts:
        return False
    if parts[0] == "**":
        return _fits(parts[1:], names, is_folder) or (
            is_users_folder(names[0]) and _fits(parts, names[1:], is_folder)
        )
    start, star, end = parts[0].partition("*")
    if star:
        is_alike = names[0].startswith(start) and names[0][len(start) :].endswith(end)
    else:
        is_alike = names[0] == start
    return is_alike and _fits(parts[1:], names[1:], is_folder)
