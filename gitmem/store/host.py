"""What gitmem needs to know of a program that runs agents.

A host is one folder in `hosts/` and one row in `profiles.FOLDERS`. The folder has `host.py`
with a `HOST`, `hook.py` for its events and `install.py`. Every write loads each `host.py`, so it
imports the rest of its folder only on use.
"""

from __future__ import annotations

import os

from gitmem.record import Notice, Record
from gitmem.store.profiles import FOLDERS, module_of
from gitmem.store.state import GIT_DIR, State, home_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any, Literal, Protocol

    from gitmem.store.profiles import Profile
    from gitmem.store.workspace import Store, Transaction
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat
else:
    Protocol = object  # importing `typing` takes as long as a write

WORKTREE_ID = "worktree-id"  # a state file


class Cap(Record):
    """How much of a file a host loads."""

    path: str
    most: int
    unit: Literal["lines", "characters", "bytes"]
    effect: str  # ends the sentence "MEMORY.md has 230 lines; past 200, ..."
    hint: str = "Move the detail into other notes, and keep one line for each."
    loses: Literal["end", "middle", "all", "nothing"] = "end"  # of a file that is past it
    counts_utf16: bool = False  # as JavaScript does, so an emoji is two characters
    skips_comments: bool = False  # it takes HTML comments out first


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
        from gitmem.text.plain import command_in

        hint = command_in(self.root, f"gitmem {command}")
        return Notice(code="other-folder", message=f"{opening} {self.label}", hint=hint)


class Host(Protocol):
    """A host subclasses this, and overrides what is particular to it."""

    name: str  # as in `gitmem install NAME`
    # Strangers talk to its agent, and its search serves `memory/` to every chat. So its
    # workspace gets no default session, and keeps session files elsewhere.
    serves_many_chats: bool = False
    works_in_projects: bool = False  # so it is installed for each of them
    has_imports: bool = False  # its orders can name other files to be loaded

    def is_on_this_machine(self) -> bool:
        """Whether `install` is to set it up without being told to."""
        return False

    def owns(self, root: str) -> bool:
        """Whether the folder is one of this host's workspaces."""
        return False

    def agent_in(self, root: str) -> str:
        """The name of the agent in a workspace that it owns, the same on every machine."""
        return os.path.basename(root).lstrip(".")

    # What it loads

    def profile(self, root: str, is_installed: bool) -> Profile | None:
        """None unless it keeps memory in this folder. Every command asks, so only `stat`.

        `is_installed` says whether its installer has been run for the folder.
        """
        return None

    def imports(self, store: Store, sources: Collection[str]) -> list[str]:
        """The notes in the folder that these files bring in. They need not exist yet."""
        return []

    def loads(self, root: str, path: str) -> bool:
        """Whether it loads this file, which is another host's for rules, in every conversation."""
        return False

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

    def blocked(self, store: Store, path: str, texts: list[str]) -> list[str]:
        """A sentence for each of these new entries that it would keep out of the prompt."""
        return []

    # What needs the owner's hand

    def notices(self, store: Store) -> list[Notice]:
        """For `status` and `check`."""
        return []

    def unguarded(self, store: Store) -> list[str]:
        """What it loads for a folder in which it is installed, and gitmem does not guard.

        For `install` and `status`. Each ends the sentence "Not guarded: ...".
        """
        return []

    def own_copies(self, store: Store) -> list[str]:
        """Where it keeps copies of notes, which `forget` cannot reach."""
        return []

    def findings(self, store: Store) -> list[Notice]:
        """For `check` alone."""
        return []


def all_hosts() -> list[Host]:
    return [module_of(name, "host").HOST for name in FOLDERS]


def serves_many_chats(root: str) -> bool:
    return any(host.serves_many_chats and host.owns(root) for host in all_hosts())
