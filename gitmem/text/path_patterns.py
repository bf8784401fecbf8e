"""Patterns for the paths that a host names. `fnmatch` would cost each write the import of `re`.

One `*` in a name stands for any text. `**` stands for any folders, or none, but never for a
hidden folder or one that holds dependencies or a build's output. `***` is for a folder that a
host reads whole: it passes over only what tools leave there, and `***/*` is every text file.
"""

from __future__ import annotations

_NOT_THE_USERS = frozenset(
    (
        *("node_modules", "bower_components", "site-packages", "venv", "vendor", "third_party"),
        *("Pods", "__pycache__", "dist", "target", "_build"),
    )
)
_LEFT_BY_TOOLS = frozenset(
    (
        *("node_modules", "site-packages", "venv", ".venv", "__pycache__", ".git", ".github"),
        *(".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".cache"),
        *(".hub", ".archive", ".curator_backups", ".clawhub", ".system"),  # the hosts' own
    )
)
_NO_TEXT = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".heic", ".pdf", ".ttf", ".otf", ".woff"),
    *(".woff2", ".mp3", ".wav", ".ogg", ".m4a", ".mp4", ".mov", ".webm", ".docx", ".xlsx", ".pptx"),
    *(".zip", ".gz", ".tgz", ".tar", ".xz", ".zst", ".whl", ".jar", ".pyc", ".so", ".dylib"),
    *(".exe", ".dll", ".wasm", ".bin", ".onnx", ".pt", ".pkl", ".npy", ".safetensors"),
    *(".log", ".lock", ".pid", ".tmp"),  # what a skill's scripts leave behind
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
    if parts[0] == "***":
        if parts[1:] == ["*"] and len(names) == 1 and not is_folder:
            return not (names[0].startswith(".") or names[0].lower().endswith(_NO_TEXT))
        return _fits(parts[1:], names, is_folder) or (
            names[0] not in _LEFT_BY_TOOLS and _fits(parts, names[1:], is_folder)
        )
    start, star, end = parts[0].partition("*")
    if star:
        is_alike = names[0].startswith(start) and names[0][len(start) :].endswith(end)
    else:
        is_alike = names[0] == start
    return is_alike and _fits(parts[1:], names[1:], is_folder)
