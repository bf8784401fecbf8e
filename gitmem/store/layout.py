"""Which paths are tracked, and what each is for. Paths are relative, with slashes."""

from __future__ import annotations

from gitmem.note import forms
from gitmem.store.profiles import WITHOUT_HOOKS, skills_in
from gitmem.store.settings import CONFIG_PATH, Settings
from gitmem.text.path_patterns import Patterns, fits_setting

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
_TOPIC_FOLDERS = ("topics", "contacts", "people", "projects")
_DEFAULTS = sorted({*ROOT_FILES, *_INSTRUCTIONS})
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
        defaults = _DEFAULTS if self._has_default else []
        self._patterns = [*dict.fromkeys([*instructions, *long_term, *notes]), *defaults]
        self._files = Patterns([*self._patterns, *imported])
        self.skills = [pattern for pattern in skills if pattern not in _DEFAULTS]
        self._skills = Patterns(self.skills)
        self._instructions = Patterns([*_INSTRUCTIONS, *instructions, *imported])
        self._long_term = Patterns([ROUTING_TABLE, *long_term])
        self._either = Patterns(
            [*_INSTRUCTIONS, *instructions, *imported, ROUTING_TABLE, *long_term]
        )
        self._loaded = [*_INSTRUCTIONS, *instructions, *long_term]
        self._deep = Patterns([pattern for pattern in self._patterns if _is_deep(pattern)])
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
            "patterns": self._patterns,
            "folders": [*folders, *self.private_folders, CONFIG_PATH],
            "include": self._settings.include,
            "exclude": self._settings.exclude,
        }

    def is_instruction_file(self, path: str) -> bool:
        """Whether a host gives the file to its agent as orders: a skill's files count too."""
        return self._instructions.match(path)

    def is_skill(self, path: str) -> bool:
        """Whether these orders are loaded only on use, as commands and sub-agents are too."""
        return self._skills.match(path)

    def is_long_term_memory(self, path: str) -> bool:
        return self._long_term.match(path)

    def is_orders_or_long_term(self, path: str) -> bool:
        return self._either.match(path)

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

    def is_topic(self, path: str) -> bool:
        is_in_folder = path.startswith(tuple(f"{self.memory}{name}/" for name in _TOPIC_FOLDERS))
        return is_in_folder or not self.memory or "agent-memory" in path

    def is_standing_note(self, path: str) -> bool:
        """Other folders hold the agent's work, such as drafts, clippings and reports."""
        is_near = self.is_topic(path) or "/" not in path.removeprefix(self.memory)
        return is_near and path.endswith(".md") and not self.is_skill(path)

    def is_daily_note(self, path: str) -> bool:
        folder, slash, name = path.rpartition("/")
        is_dated = name[4:5] == name[7:8] == "-" and (name[:4] + name[5:7] + name[8:10]).isdigit()
        in_place = folder + slash in (self.memory, f"{self.memory}daily/")
        return is_dated and in_place and name.endswith(".md")

    def covers(self, path: str) -> bool:
        """Whether the path lies where gitmem looks. `why_skipped` may still rule it out."""
        if path.startswith(".gitmem/"):
            return path == CONFIG_PATH
        is_named = (
            (self._has_default and path.startswith(self.memory))
            or path.startswith(self.private_folders)
            or self._files.match(path)
            or fits_setting(path, self._settings.include)
        )
        if not is_named or self._not_memory.match(path):
            return False
        # A host loads `rules/._a.md` too.
        is_order = path.endswith(".md") and self.is_instruction_file(path)
        return is_order or not _is_litter(path.rpartition("/")[2])

    def leads_to_covered(self, folder: str) -> bool:
        """Whether a scan has to enter this folder, given with its final slash."""
        if self._files.may_match_in(folder):
            return True
        roots = [self.memory, *self.private_folders] if self._has_default else [self.sessions]
        for pattern in self._settings.include:
            fixed = pattern.removeprefix("./")
            for wildcard in "*?[":
                fixed = fixed.partition(wildcard)[0]
            roots.append(fixed)
        return any(folder.startswith(root) or root.startswith(folder) for root in roots)

    def holds_loaded_files(self, folder: str) -> bool:
        """Whether a host names this very folder, given with its final slash, for what it loads."""
        named = Patterns([pattern.removeprefix("**/") for pattern in self._loaded])
        return named.may_match_in(folder) or named.may_match_in(folder[len(_place(folder)) :])

    def place_of_deep_file(self, path: str) -> str | None:
        """For a file that a host finds at any depth: the subfolder that it belongs to."""
        return _place(path) if self._deep.match(path) else None

    def starts(self, places: Collection[str]) -> set[str] | None:
        """The files and folders that hold all that is tracked, if deep files lie only in `places`.

        None where that spares no walk.
        """
        if not any(map(_is_deep, self._patterns)):
            return None
        tracking = self.tracking()
        patterns = [*self._imported, *(folder.rstrip("/") for folder in tracking["folders"])]
        for pattern in tracking["patterns"]:
            patterns += [p + pattern[3:] for p in ("", *places)] if _is_deep(pattern) else [pattern]
        for pattern in tracking["include"]:
            patterns.append(pattern.removeprefix("./").replace("?", "*").replace("[", "*"))
        found = {
            (fixed.rpartition("/")[0] if star else fixed).rstrip("/")
            for fixed, star, _ in (pattern.partition("*") for pattern in patterns)
        }
        return None if "" in found else found

    def is_root_folder(self, folder: str) -> bool:
        """A folder that is scanned even when it is a repository of its own, as a skill often is."""
        is_ours = self.memory.startswith(folder) or self.sessions.startswith(folder)
        return is_ours or self._skills.match(f"{folder}SKILL.md")

    def why_skipped(self, path: str) -> str | None:
        """Why a covered file or folder is not tracked, going by its last name."""
        name = path.rpartition("/")[2].lower()
        if path == CONFIG_PATH or (self.is_private(path) and name.endswith(".md")):
            return _why_unstorable(name)
        if fits_setting(path, self._settings.exclude):
            return EXCLUDED
        for pattern, reason in self._left_out:
            if pattern.match(path):
                return reason
        is_code = name.endswith(SOURCE_CODE) or name == "__pycache__"
        is_code = is_code and self.is_software_project and not self._skills.match(path)
        if is_code and not fits_setting(path, self._settings.include):
            return "source code"
        if name == ".dreams":
            return "holds raw transcripts"
        if name.endswith(_DATABASES):
            return "a database"
        if may_hold_keys(name):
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


def _is_deep(pattern: str) -> bool:
    """Whether it names a file that may lie in any folder of a project."""
    return pattern.startswith("**/") and not pattern.startswith("**/*")


def _place(path: str) -> str:
    """`a/b/` for `a/b/CLAUDE.md`, and for `a/b/.claude/rules/c.md`."""
    hidden = f"/{path}".find("/.")
    return path[:hidden] if hidden >= 0 else path[: path.rfind("/") + 1]


def may_hold_keys(name: str) -> bool:
    return name.startswith(".env") or name.endswith(_KEY_FILES) or name in _KEY_NAMES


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
