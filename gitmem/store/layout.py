"""Which paths are tracked, and what each is for. Paths are relative, with slashes."""

from __future__ import annotations

from gitmem.note import forms
from gitmem.store.profiles import WITHOUT_HOOKS, skills_in
from gitmem.store.settings import CONFIG_PATH, Settings
from gitmem.text.path_patterns import Patterns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.store.profiles import Profile

MAX_FILE_BYTES = 16 * 1024 * 1024
MAX_FILE_SIZE = f"{MAX_FILE_BYTES >> 20} MiB"  # for messages
ROUTING_TABLE = "MEMORY.md"
EXCLUDED = "excluded in the settings"
STAGED_SUFFIX = ".gitmem-staged"
REPORT = "gitmem-report.html"
# OpenClaw loads it for as long as it is there, and deletes it once the agent is set up.
FIRST_RUN_FILE = "BOOTSTRAP.md"
ROOT_FILES = frozenset(
    f"{name}.md"
    for name in (
        *("MEMORY", "AGENTS", "SOUL", "USER", "IDENTITY", "TOOLS"),
        *("HEARTBEAT", "BOOT", "PRINCIPLES", "LEARNINGS", "CLAUDE"),
    )
)
GIT_IGNORE = ".gitignore"  # in a sessions folder it is gitmem's own, and no note
SOURCE_CODE = (
    *(".py", ".pyc", ".pyi", ".js", ".jsx", ".mjs", ".ts", ".tsx", ".go", ".rs", ".rb", ".php"),
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".cs", ".java", ".kt", ".scala", ".swift", ".zig"),
)
_INSTRUCTIONS = [
    *sorted(ROOT_FILES - {ROUTING_TABLE, "LEARNINGS.md"}),
    *("users/*/USER.md", FIRST_RUN_FILE),
]
_DEFAULTS = sorted({*ROOT_FILES, *_INSTRUCTIONS})
_DEFAULT_FILES = Patterns(_DEFAULTS)
_AGENTS_SKILLS = skills_in(
    "skills/", ".agents/skills/"
)  # as OpenClaw, Hermes and nanobot have them
# These may turn up in any folder at any time, and no hook would tell of it.
_OTHER_HOSTS_ORDERS = [
    pattern.removeprefix("**/")
    for _, profile in WITHOUT_HOOKS.values()
    for pattern in (*profile.instructions, *profile.skills)
]
_LITTER = (".DS_Store", "Thumbs.db", "ehthumbs.db", "desktop.ini", ".directory", "Icon\r")
_LITTER_STARTS = ("._", ".#", ".~lock.", ".nfs", ".fuse_hidden", ".syncthing.")
_LITTER_ENDS = (".swp", ".swo", "~", ":Zone.Identifier")
_DATABASES = tuple(
    f".{kind}{sidecar}"
    for kind in ("db", "sqlite", "sqlite3", "duckdb")
    for sidecar in ("", "-wal", "-shm", "-journal")
)
_KEY_FILES = (".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".env")
_KEY_NAMES = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".netrc", ".ssh", ".aws", ".gnupg")


class Layout:
    """The default layout is OpenClaw's. `profiles` add what other hosts keep in the folder."""

    def __init__(self, settings: Settings, profiles: Collection[Profile] = ()) -> None:
        self._settings = settings
        self.memory = "" if settings.memory_dir == "." else f"{settings.memory_dir}/"
        self.sessions = f"{settings.sessions_dir}/"
        self.checkpoints = f"{self.sessions}checkpoints/"
        self.knowledge = f"{self.memory}knowledge-graph.md"
        # History keeps the paths from before a `session relocate`, and they stay private.
        self.private_folders = (self.sessions, f"{self.memory}sessions/", "memory-sessions/")
        # Where an approved rule must go: one file for each host of the folder.
        self.rule_files = [p.rule_file for p in profiles if p.rule_file] or [ROUTING_TABLE]
        self.lock_files = [path for p in profiles for path in p.lock_files]
        self.is_software_project = any(p.is_software_project for p in profiles)
        self.has_many_chats = not settings.default_session
        self._has_default = all(p.has_default_layout for p in profiles)
        skills = [pattern for p in profiles for pattern in p.skills]
        if self._has_default:
            skills += _OTHER_HOSTS_ORDERS
            skills += [] if self.is_software_project else _AGENTS_SKILLS
        instructions = [*(pattern for p in profiles for pattern in p.instructions), *skills]
        imported = [path for p in profiles for path in p.imported]
        long_term = [pattern for p in profiles for pattern in p.long_term]
        notes = [pattern for p in profiles for pattern in p.notes]
        self._imported = imported
        self._patterns = list(dict.fromkeys([*instructions, *long_term, *notes]))
        self._hosts_files = Patterns([*self._patterns, *imported])
        self.skills = [pattern for pattern in skills if pattern not in _DEFAULTS]
        self._skills = Patterns(skills)
        self._instructions = Patterns([*_INSTRUCTIONS, *instructions, *imported])
        self._long_term = Patterns([ROUTING_TABLE, *long_term])
        self._entry_files = Patterns([pattern for p in profiles for pattern in p.entry_files])
        self._not_memory = Patterns(
            [f"{folder}{GIT_IGNORE}" for folder in self.private_folders]
            + [pattern for p in profiles for pattern in p.not_memory]
        )
        self._left_out = [
            (Patterns([pattern]), reason)
            for p in profiles
            for pattern, reason in p.left_out.items()
        ]

    def tracking(self) -> dict[str, list[str]]:
        """All that decides what is tracked, but for single imported files. See `was_tracked`."""
        folders = [self.memory] if self._has_default else []
        return {
            "patterns": [*self._patterns, *(_DEFAULTS if self._has_default else ())],
            "folders": [*folders, *self.private_folders, CONFIG_PATH],
            "include": self._settings.include,
            "exclude": self._settings.exclude,
        }

    def is_instruction_file(self, path: str) -> bool:
        """Whether a host gives the file to its agent as orders: a skill's files count too."""
        return self._instructions.match(path)

    def is_long_term_memory(self, path: str) -> bool:
        return self._long_term.match(path)

    def form_of(self, path: str) -> str:
        """How its lines are read. A host may read a file as entries even while it has only one."""
        if self._entry_files.match(path):
            return forms.ENTRIES
        if not forms.is_prose(path):
            return forms.RECORDS
        return forms.DIARY if self.is_daily_note(path) else forms.MARKDOWN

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
        if self._not_memory.match(path) or _is_litter(path.rpartition("/")[2]):
            return False
        if self._has_default and (path.startswith(self.memory) or _DEFAULT_FILES.match(path)):
            return True
        return (
            path.startswith(self.private_folders)
            or self._hosts_files.match(path)
            or _matches(path, self._settings.include)
        )

    def leads_to_covered(self, folder: str) -> bool:
        """Whether a scan has to enter this folder, given with its final slash."""
        if self._hosts_files.may_match_in(folder):
            return True
        if self._has_default and _DEFAULT_FILES.may_match_in(folder):
            return True
        roots = [self.memory, *self.private_folders] if self._has_default else [self.sessions]
        for pattern in self._settings.include:
            fixed = pattern.removeprefix("./")
            for wildcard in "*?[":
                fixed = fixed.partition(wildcard)[0]
            roots.append(fixed)
        return any(folder.startswith(root) or root.startswith(folder) for root in roots)

    def is_root_folder(self, folder: str) -> bool:
        """A folder that is scanned even when it is a repository of its own, as a skill often is."""
        is_ours = self.memory.startswith(folder) or self.sessions.startswith(folder)
        return is_ours or self._skills.match(f"{folder}SKILL.md")

    def why_skipped(self, path: str) -> str | None:
        """Why a covered file or folder is not tracked, going by its last name."""
        name = path.rpartition("/")[2].lower()
        if path == CONFIG_PATH or (self.is_private(path) and name.endswith(".md")):
            return _why_unstorable(name)
        if _matches(path, self._settings.exclude):
            return EXCLUDED
        for pattern, reason in self._left_out:
            if pattern.match(path):
                return reason
        is_code = name.endswith(SOURCE_CODE) or name == "__pycache__"
        is_code = is_code and self.is_software_project and not self._skills.match(path)
        if is_code and not _matches(path, self._settings.include):
            return "source code"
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


def was_tracked(tracking: dict[str, list[str]], paths: Collection[str]) -> set[str]:
    """Those of the paths that were in sight when `Layout.tracking` gave this."""
    patterns, folders = Patterns(tracking["patterns"]), tuple(tracking["folders"])
    return {
        path
        for path in paths
        if (patterns.match(path) or path.startswith(folders) or _matches(path, tracking["include"]))
        and not _matches(path, tracking["exclude"])
    }


def _is_litter(name: str) -> bool:
    """What a system or an editor leaves beside a file."""
    is_litter = name in _LITTER or name.startswith(_LITTER_STARTS) or name.endswith(_LITTER_ENDS)
    return is_litter and not (name.endswith(".md") and not name.startswith(("._", ".#")))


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
