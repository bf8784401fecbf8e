"""Patterns for the paths that a host names. `fnmatch` would cost each write the import of `re`.

One `*` in a name stands for any text. `**` stands for any folders, or none, but never for a
hidden folder or one that holds dependencies or a build's output. `***` is for a folder that a
host reads whole: it passes over only what tools leave there, and `***/*` is every text file.
"""

from __future__ import annotations

PROSE = (".md", ".txt", ".markdown", ".mdx", ".rst", ".adoc", ".org", ".text")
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
    """A walk asks of every name in a project, so each folder is matched only once."""

    def __init__(self, patterns: list[str]) -> None:
        self._patterns = patterns
        self._by_folder: dict[str, _Rests] = {}
        self._by_rests: dict[frozenset[str], _Rests] = {}

    def match(self, path: str) -> bool:
        cut = path.rfind("/") + 1
        return self._in(path[:cut]).end_with(path[cut:])

    def may_match_in(self, folder: str) -> bool:
        """The folder is given with its final slash."""
        return bool(self._in(folder).all)

    def _in(self, folder: str) -> _Rests:
        if (found := self._by_folder.get(folder)) is not None:
            return found
        known = folder
        while known and known not in self._by_folder:
            known = known[: known.rfind("/", 0, -1) + 1]
        if known not in self._by_folder:
            self._by_folder[known] = _Rests(frozenset(self._patterns))
        found = self._by_folder[known]
        for name in folder[len(known) :].split("/")[:-1]:
            rests, known = found.below(name), f"{known}{name}/"
            if rests not in self._by_rests:
                self._by_rests[rests] = _Rests(rests)
            found = self._by_folder[known] = self._by_rests[rests]
        return found


class _Rests:
    """What is left of the patterns in one folder, sorted by their next part."""

    def __init__(self, rests: frozenset[str]) -> None:
        self.all = rests
        self._named: dict[str, list[str]] = {}
        self._starred: list[tuple[str, str, str]] = []
        self._any_depth: dict[str, list[str]] = {"**": [], "***": []}
        self._takes_text = False
        for rest in rests:
            self._add(rest)

    def _add(self, pattern: str) -> None:
        part, _, rest = pattern.partition("/")
        start, star, end = part.partition("*")
        if part in self._any_depth:
            self._any_depth[part].append(pattern)
            if pattern == "***/*":
                self._takes_text = True
            else:
                self._add(rest)
        elif star:
            self._starred.append((start, end, rest))
        else:
            self._named.setdefault(part, []).append(rest)

    def _after(self, name: str) -> list[str]:
        found = self._named.get(name, [])
        for start, end, rest in self._starred:
            if name.startswith(start) and name[len(start) :].endswith(end):
                found = [*found, rest]
        return found

    def end_with(self, name: str) -> bool:
        is_text = self._takes_text and not (name.startswith(".") or name.lower().endswith(_NO_TEXT))
        return is_text or "" in self._after(name)

    def below(self, name: str) -> frozenset[str]:
        found = [rest for rest in self._after(name) if rest]
        found += self._any_depth["**"] if is_users_folder(name) else []
        found += [] if name in _LEFT_BY_TOOLS else self._any_depth["***"]
        return frozenset(found)


def fits_setting(path: str, patterns: list[str]) -> bool:
    """In the settings, `*` crosses folders, and a folder's name stands for all that is in it."""
    if not patterns:
        return False
    from fnmatch import fnmatchcase

    bare = [p.removeprefix("./").rstrip("/").replace("**/", "*") for p in patterns]
    return any(fnmatchcase(path, p) or fnmatchcase(path, f"{p}/*") for p in bare)


def was_tracked(tracking: dict[str, list[str]], paths: list[str]) -> set[str]:
    """Those of the paths that were in sight when `Layout.tracking` gave this."""
    patterns, folders = Patterns(tracking["patterns"]), tuple(tracking["folders"])
    return {
        path
        for path in paths
        if (
            patterns.match(path)
            or path.startswith(folders)
            or fits_setting(path, tracking["include"])
        )
        and not fits_setting(path, tracking["exclude"])
    }
