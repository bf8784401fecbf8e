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


class Profile(Record):
    """What a host keeps in one folder. The lists hold patterns, as in `text/path_patterns.py`.

    Instruction files, long-term memory and notes are tracked, besides the default layout.
    """

    instructions: list[str] = []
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


def module_of(name: str, part: str) -> Any:
    """A host's `host`, `hook` or `install` module."""
    if name not in FOLDERS:
        hint = f"Use one of: {', '.join(FOLDERS)}."
        raise BadInput("unknown-host", f"There is no host {name[:40]!r}.", hint)
    return __import__(f"gitmem.hosts.{FOLDERS[name]}.{part}", fromlist=["_"])


def installed_hosts(root: str) -> set[str]:
    """The names of the hosts whose installer has been run for this folder."""
    marks = (name.partition(".") for name in State(root).names())
    return {host for kind, _, host in marks if kind in (INSTALLED, USED_BY)}


def profiles_of(root: str, installing: str | None = None) -> dict[str, Profile]:
    """By the name of each host that keeps memory in this folder, or is about to."""
    installed = {installing, *installed_hosts(root)}
    asked = {
        name: module_of(name, "host").HOST.profile(root, name in installed) for name in FOLDERS
    }
    return {name: profile for name, profile in asked.items() if profile}
