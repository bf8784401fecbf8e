"""Which paths are tracked, and what each is for. Paths are relative, with slashes."""

from __future__ import annotations

from gitmem.store.settings import CONFIG_PATH, Settings

MAX_FILE_BYTES = 2 * 1024 * 1024
ROUTING_TABLE = "MEMORY.md"
EXCLUDED = "excluded in the settings"
STAGED_SUFFIX = ".gitmem-staged"
ROOT_FILES = frozenset(
    f"{name}.md"
    for name in (
        *("MEMORY", "AGENTS", "SOUL", "USER", "IDENTITY", "TOOLS"),
        *("HEARTBEAT", "BOOT", "PRINCIPLES", "LEARNINGS", "CLAUDE"),
    )
)
_DATABASES = tuple(
    f".{kind}{sidecar}"
    for kind in ("db", "sqlite", "sqlite3", "duckdb")
    for sidecar in ("", "-wal", "-shm", "-journal")
)
_KEY_FILES = (".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".env")
_KEY_NAMES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".ssh", ".aws", ".gnupg")


class Layout:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.memory = "" if settings.memory_dir == "." else f"{settings.memory_dir}/"
        self.sessions = f"{settings.sessions_dir}/"
        self.checkpoints = f"{self.sessions}checkpoints/"
        self.knowledge = f"{self.memory}knowledge-graph.md"
        # History keeps the paths from before a `session relocate`, and they stay private.
        self.private_folders = (self.sessions, f"{self.memory}sessions/", "memory-sessions/")

    def is_private(self, path: str) -> bool:
        """Whether the path alone says that this is one conversation's file."""
        return path.startswith(self.private_folders) or path == f"{self.memory}working-buffer.md"

    def is_checkpoint(self, path: str) -> bool:
        return path.startswith(tuple(f"{folder}checkpoints/" for folder in self.private_folders))

    def is_session_file(self, path: str) -> bool:
        return path.endswith(".md") and f"{path.rpartition('/')[0]}/" in self.private_folders

    def is_daily_note(self, path: str) -> bool:
        folder, slash, name = path.rpartition("/")
        is_dated = name[4:5] == name[7:8] == "-" and (name[:4] + name[5:7] + name[8:10]).isdigit()
        in_place = folder + slash in (self.memory, f"{self.memory}daily/")
        return is_dated and in_place and name.endswith(".md")

    def covers(self, path: str) -> bool:
        """Whether the path lies where gitmem looks. `why_skipped` may still rule it out."""
        if path.startswith(".gitmem/"):
            return path == CONFIG_PATH
        return (
            path in ROOT_FILES
            or path.startswith((self.memory, *self.private_folders))
            or _matches(path, self._settings.include)
        )

    def leads_to_covered(self, folder: str) -> bool:
        """Whether a scan has to enter this folder, given with its final slash."""
        roots = [self.memory, *self.private_folders]
        for pattern in self._settings.include:
            fixed = pattern.removeprefix("./")
            for wildcard in "*?[":
                fixed = fixed.partition(wildcard)[0]
            roots.append(fixed)
        return any(folder.startswith(root) or root.startswith(folder) for root in roots)

    def is_root_folder(self, folder: str) -> bool:
        """A folder that is scanned even when it is a repository of its own."""
        return self.memory.startswith(folder) or self.sessions.startswith(folder)

    def why_skipped(self, path: str) -> str | None:
        """Why a covered file or folder is not tracked, going by its last name."""
        name = path.rpartition("/")[2].lower()
        if path == CONFIG_PATH or (self.is_private(path) and name.endswith(".md")):
            return _why_unstorable(name)
        if _matches(path, self._settings.exclude):
            return EXCLUDED
        if name == ".dreams":
            return "holds raw transcripts"
        if name.endswith(_DATABASES):
            return "a database"
        if name.startswith(".env") or name.endswith(_KEY_FILES) or name in _KEY_NAMES:
            return "may hold keys"
        return _why_unstorable(name)

    def why_untracked(self, path: str) -> str | None:
        """Why a path from a user or from a tree may not be read or written, if so."""
        parts = path.split("/")
        if any(part in ("", ".", "..") for part in parts):
            return "outside the workspace"
        if not self.covers(path):
            return "not among the tracked files"
        first = len(parts) if path == CONFIG_PATH else 1
        for depth in range(first, len(parts) + 1):
            if reason := self.why_skipped("/".join(parts[:depth])):
                return reason
        return None


def _why_unstorable(name: str) -> str | None:
    if not name.isprintable() and any(c < " " or c in "\x7f\u2028\u2029" for c in name):
        return "a control character in its name"
    if "git" in name or not name.isascii():
        # git refuses these names in a tree, also in the disguises of HFS+ and NTFS.
        for part in "".join(c for c in name if c.isprintable()).split("\\"):
            bare = part.partition(":")[0].rstrip(". ")
            if bare in (".git", ".gitmem", ".gitmodules", ".gitattributes", "git~1"):
                return "a name that git reserves"
    return "a leftover of an interrupted write" if name.endswith(STAGED_SUFFIX) else None


def _matches(path: str, patterns: list[str]) -> bool:
    """`*` crosses folders, and a folder's name stands for all that is in it."""
    if not patterns:
        return False
    from fnmatch import fnmatchcase

    bare = [p.removeprefix("./").rstrip("/").replace("**/", "*") for p in patterns]
    return any(fnmatchcase(path, p) or fnmatchcase(path, f"{p}/*") for p in bare)
