"""The table of hosts, and what each of them keeps in a folder. It needs no open workspace."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.record import Record
from gitmem.store.state import State

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLDERS = {
    "openclaw": "openclaw",
    "claude-code": "claude_code",
    "codex": "codex",
    "hermes": "hermes",
    "nanobot": "nanobot",
}

INSTALLED = "hook-installed"  # with a dot and a host's name, a file in a workspace's state
USED_BY = "used-by"  # the same, but written before the first snapshot, and never removed
FOUND = "found"  # the same for a host that is not installed, but whose files `init` found here


class Profile(Record):
    """What a host keeps in one folder. The lists hold patterns, as in `text/path_patterns.py`.

    Orders, long-term memory and notes are tracked, besides the default layout. The first three
    lists are the orders.
    """

    instructions: list[str] = []
    skills: list[str] = []  # with commands and sub-agents: what it offers, and loads on use
    imported: list[str] = []  # single files that other orders name, or that it says it has loaded
    long_term: list[str] = []
    notes: list[str] = []
    entry_files: list[str] = []  # made of entries between `§` lines, even while they have one
    left_out: dict[str, str] = {}  # each with the reason, which `status` shows
    not_memory: list[str] = []  # the host's locks and counters: neither tracked nor mentioned
    rule_file: str | None = None  # where an approved rule must go to be loaded
    lock_files: list[str] = []  # the host's writers hold `flock` on these, and so does gitmem
    memory_dir: str | None = None  # these two are for the settings of a new workspace
    sessions_dir: str | None = None
    shell_session: str | None = None  # the chat whose agent runs this command, if the host says
    has_default_layout: bool = True  # False: nothing is tracked but the patterns and sessions
    is_software_project: bool = False  # source code is no note, and git must not see sessions
    has_own_repository: bool = False  # the host makes a `.git` here, so gitmem makes none
    is_hosts_own: bool = False  # the host may wipe it, so its history is kept outside


def skills_in(*folders: str) -> list[str]:
    """Patterns for all the text of the skills in these folders, each with its final slash."""
    return [folder + rest for folder in folders for rest in ("***/*", "*/SKILL.md")]


SKILLS_FOLDER = Profile(skills=skills_in(""), has_default_layout=False, is_hosts_own=True)

# The hosts for which gitmem has no hooks. A folder is one's project if it has any of the names.
WITHOUT_HOOKS = {
    "gemini": (
        ("GEMINI.md", ".gemini"),
        Profile(
            instructions=["**/GEMINI.md"],
            skills=[
                *skills_in(".gemini/skills/"),
                *(".gemini/commands/***/*.toml", ".gemini/agents/*.md"),
            ],
            rule_file="GEMINI.md",
            is_software_project=True,
        ),
    ),
    "cursor": (
        (".cursor", ".cursorrules"),
        Profile(
            instructions=[
                *(".cursorrules", "**/AGENTS.md"),
                *("**/.cursor/rules/***/*.mdc", "**/.cursor/rules/***/*.md"),
            ],
            skills=[*skills_in(".cursor/skills/"), ".cursor/commands/*.md", ".cursor/agents/*.md"],
            rule_file="AGENTS.md",
            is_software_project=True,
        ),
    ),
    "copilot": (
        (".github/copilot-instructions.md", ".github/instructions"),
        Profile(
            instructions=[
                *(".github/copilot-instructions.md", "**/AGENTS.md"),
                ".github/instructions/***/*.instructions.md",
            ],
            skills=[
                *skills_in(".github/skills/"),
                *(".github/prompts/*.prompt.md", ".github/agents/*.md"),
                ".github/chatmodes/*.chatmode.md",
            ],
            rule_file=".github/copilot-instructions.md",
            is_software_project=True,
        ),
    ),
}
_GEMINIS_HOME = Profile(
    instructions=["GEMINI.md"],
    skills=[*skills_in("skills/"), "commands/***/*.toml", "agents/*.md"],
    long_term=["tmp/*/memory/MEMORY.md"],
    notes=["tmp/*/memory/*.md"],
    rule_file="GEMINI.md",
    has_default_layout=False,
)


def module_of(name: str, part: str) -> Any:
    """A host's `host`, `hook` or `install` module."""
    if name not in FOLDERS:
        hint = f"Use one of: {', '.join(FOLDERS)}."
        raise BadInput("unknown-host", f"There is no host {name[:40]!r}.", hint)
    return __import__(f"gitmem.hosts.{FOLDERS[name]}.{part}", fromlist=["_"])


def _marked(names: list[str], *kinds: str) -> set[str]:
    return {host for kind, _, host in (name.partition(".") for name in names) if kind in kinds}


def installed_hosts(root: str) -> set[str]:
    """The names of the hosts whose installer has been run for this folder."""
    return _marked(State(root).names(), INSTALLED, USED_BY)


def profiles_of(root: str, installing: str | None = None) -> dict[str, Profile]:
    """By the name of each host that keeps memory in this folder, or is about to."""
    used = {installing, *_marked(State(root).names(), INSTALLED, USED_BY, FOUND)}
    asked = {name: module_of(name, "host").HOST.profile(root, name in used) for name in FOLDERS}
    asked |= {name: profile for name, (_, profile) in WITHOUT_HOOKS.items() if name in used}
    if root.endswith("/.gemini"):
        asked["gemini"] = _GEMINIS_HOME
    return {name: profile for name, profile in asked.items() if profile}
