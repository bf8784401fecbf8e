"""What gitmem needs to know of a program that runs agents, and the table of those programs.

A host is one folder in `hosts/` and one row here. The folder has `host.py` with a `HOST`,
`hook.py` for its events and `install.py`. Every write loads each `host.py`, so it imports
the rest of its folder only on use.
"""

from __future__ import annotations

from gitmem.errors import BadInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any, Protocol

    from gitmem.record import Notice
    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat
else:
    Protocol = object  # importing `typing` takes as long as a write

FOLDERS = {"openclaw": "openclaw", "claude-code": "claude_code"}


class Host(Protocol):
    """A host subclasses this, and overrides what is particular to it."""

    name: str  # as in `gitmem install NAME`
    # Strangers talk to its agent, and its search serves `memory/` to every chat. So its
    # workspace gets no default session, and keeps session files elsewhere.
    serves_many_chats: bool = False

    def owns(self, root: str) -> bool:
        """Whether the folder is one of this host's workspaces."""
        return False

    # Transcripts

    def row_format(self) -> RowFormat | None:
        """How to read the records of its JSONL transcripts."""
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


def serves_many_chats(root: str) -> bool:
    return any(host.serves_many_chats and host.owns(root) for host in all_hosts())
