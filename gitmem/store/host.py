"""What gitmem needs to know of a program that runs agents, and the table of those programs.

A host is one folder in `hosts/` and one row here. The folder has `host.py` with a `HOST`,
`hook.py` for its events and `install.py`. Every write loads each `host.py`, so it imports
the rest of its folder only on use.
"""

from __future__ import annotations

import os

from gitmem.errors import BadInput
from gitmem.record import Notice, Record
from gitmem.store.state import GIT_DIR, State, home_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any, Literal, Protocol

    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat
else:
    Protocol = object  # importing `typing` takes as long as a write

FOLDERS = {
    "openclaw": "openclaw",
    "claude-code": "claude_code",
    "codex": "codex",
    "hermes": "hermes",
    "nanobot": "nanobot",
}

INSTALLED = "hook-installed"  # with a dot and a host's name, a file in a workspace's state
USED_BY = "used-by"  # the same, but written before the first snapshot, and never removed
WORKTREE_ID = "worktree-id"  # a state file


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


class Cap(Record):
    """How much of a file a host loads."""

    path: str
    most: int
    unit: Literal["lines", "characters", "bytes"]
    effect: str  # ends the sentence "MEMORY.md has 230 lines; past 200, ..."
    hint: str = "Move the detail into other notes, and keep one line for each."


class Folder(Record):
    """Another folder from which a host loads memory for a project."""

    root: str  # with links resolved; it need not exist
    label: str  # "Claude Code's auto-memory"
    worktree_id: str = ""  # tells a worktree from an earlier one in the same place

    def is_guarded(self) -> bool:
        """Whether it has a whole repository, and not that of a worktree which was there before."""
        is_whole = os.path.isfile(f"{home_of(self.root)}/{GIT_DIR}/HEAD")
        return is_whole and State(self.root).read(WORKTREE_ID) in (None, self.worktree_id)

    def is_in_use(self, cwd: str | None) -> bool:
        """By a conversation that works in `cwd`. Other worktrees are other conversations'."""
        return not self.worktree_id or f"{cwd}/".startswith(f"{self.root}/")

    def notice(self, opening: str, command: str) -> Notice:
        """That a command has left this folder out, and how to run it there."""
        from gitmem.text.hints import command_in

        hint = command_in(self.root, f"gitmem {command}")
        return Notice(code="other-folder", message=f"{opening} {self.label}", hint=hint)


class Host(Protocol):
    """A host subclasses this, and overrides what is particular to it."""

    name: str  # as in `gitmem install NAME`
    # Strangers talk to its agent, and its search serves `memory/` to every chat. So its
    # workspace gets no default session, and keeps session files elsewhere.
    serves_many_chats: bool = False

    def owns(self, root: str) -> bool:
        """Whether the folder is one of this host's workspaces."""
        return False

    # What it loads

    def profile(self, root: str, is_installed: bool) -> Profile | None:
        """None unless it keeps memory in this folder. Every command asks, so only `stat`.

        `is_installed` says whether its installer has been run for the folder.
        """
        return None

    def caps(self, store: Store) -> list[Cap]:
        """Asked of every host in every workspace, but not on each message."""
        return []

    def folders(self, root: str) -> list[Folder]:
        """The other folders of a project in which it is installed."""
        return []

    def locate(self, store: Store, path: str) -> str | None:
        """The file that a path in the session's tool call means; None if it is not on this disk."""
        return path

    def is_dreamt(self, path: str, old: bytes, new: bytes) -> bool:
        """Whether this edit is the work of its own consolidation, which runs outside any turn."""
        return False

    def untrusted(self, store: Store, paths: Collection[str]) -> set[str]:
        """Those of the files that it would keep from the model, and so no block quotes."""
        return set()

    # Transcripts

    def row_format(self) -> RowFormat | None:
        """How to read the records of its JSONL transcripts."""
        return None

    def open_store(self, given: str, store: Store | None) -> Transcript | None:
        """What `--transcript` names, if that is a store of this host's and no JSONL file."""
        return None

    def keeps_transcripts(self, store: Store) -> bool:
        """Quickly, and without loading a reader: whether `transcript` could find anything."""
        return False

    def transcript(self, store: Store, key: str) -> Transcript | None:
        """None if it files none under such keys. `BadInput` says why it has none for this one."""
        return None

    def conversations(self, store: Store) -> list[Found]:
        """Each once. `BadInput` says why it has no store."""
        return []

    def read(self, store: Store, found: Found) -> Transcript | None:
        """One of its `conversations`. None where opening `found.source` is all it takes."""
        return None

    def newest_transcript(self, store: Store, installed: dict[str, Any]) -> Transcript | None:
        """Of this workspace. `installed` is what its installer put on record."""
        return None

    # Writes that the host would hold against a file

    def files_to_hand_over(self, change: Transaction) -> list[str]:
        """Those among the change's files that its own tool has to write."""
        return []

    def check_write(self, change: Transaction, path: str, kind: str) -> None:
        """Refuse, or warn of, gitmem's own write of this file."""
        return

    def warn_of_writes(self, store: Store, paths: Collection[str]) -> None:
        """For writes that cannot be refused or wait."""
        return

    # What needs the owner's hand

    def notices(self, store: Store) -> list[Notice]:
        """For `status` and `check`."""
        return []

    def own_copies(self, store: Store) -> list[str]:
        """Where it keeps copies of notes, which `forget` cannot reach."""
        return []

    def findings(self, store: Store) -> list[Notice]:
        """For `check` alone."""
        return []


def module_of(name: str, part: str) -> Any:
    """A host's `host`, `hook` or `install` module."""
    if name not in FOLDERS:
        hint = f"Use one of: {', '.join(FOLDERS)}."
        raise BadInput("unknown-host", f"There is no host {name[:40]!r}.", hint)
    return __import__(f"gitmem.hosts.{FOLDERS[name]}.{part}", fromlist=["_"])


def all_hosts() -> list[Host]:
    return [module_of(name, "host").HOST for name in FOLDERS]


def installed_hosts(root: str) -> set[str]:
    """The names of the hosts whose installer has been run for this folder."""
    marks = (name.partition(".") for name in State(root).names())
    return {host for kind, _, host in marks if kind in (INSTALLED, USED_BY)}


def profiles_of(root: str, installing: str | None = None) -> dict[str, Profile]:
    """By the name of each host that keeps memory in this folder, or is about to."""
    installed = {installing, *installed_hosts(root)}
    asked = {host.name: host.profile(root, host.name in installed) for host in all_hosts()}
    return {name: profile for name, profile in asked.items() if profile}


def serves_many_chats(root: str) -> bool:
    return any(host.serves_many_chats and host.owns(root) for host in all_hosts())
