"""nanobot as a `Host`."""

from __future__ import annotations

import os

from gitmem.store.host import Host
from gitmem.store.profiles import Profile
from gitmem.store.sight import is_loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store, Transaction
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat

_MEMORY = "memory/MEMORY.md"
_DREAM_CURSOR = "memory/.dream_cursor"


class Nanobot(Host):
    name = "nanobot"

    def owns(self, root: str) -> bool:
        if root.endswith("/.nanobot/workspace") or os.path.isfile(f"{root}/.nanobot/workspace-id"):
            return True
        return all(os.path.isfile(f"{root}/{path}") for path in (_MEMORY, "memory/history.jsonl"))

    def profile(self, root: str, is_installed: bool) -> Profile | None:
        if not self.owns(root):
            return None
        return Profile(
            long_term=[_MEMORY],
            not_memory=["memory/.cursor", _DREAM_CURSOR],
            rule_file=_MEMORY,
            has_own_repository=True,
        )

    def row_format(self) -> RowFormat:
        from gitmem.hosts.nanobot.rows import FORMAT

        return FORMAT

    def keeps_transcripts(self, store: Store) -> bool:
        return self.name in store.profiles

    def transcript(self, store: Store, key: str) -> Transcript | None:
        if not self.keeps_transcripts(store):
            return None
        from gitmem.hosts.nanobot import sessions

        return sessions.find(store, key)

    def conversations(self, store: Store) -> list[Found]:
        if not self.keeps_transcripts(store):
            return []
        from gitmem.hosts.nanobot import sessions

        return sessions.discover(store)

    def check_write(self, change: Transaction, path: str, kind: str) -> None:
        """The cursor is nanobot's to move, and one that went back would bring the line back."""
        store = change.store
        is_dreaming = self.name in store.profiles and store.worktree.exists(_DREAM_CURSOR)
        if kind == "rollback" and is_dreaming and is_loaded(store, path):
            warning = (
                f"Dream's cursor ({_DREAM_CURSOR}) stays where it is, so Dream does not read that "
                "talk again. Tell the agent whatever it should still remember of it."
            )
            store.warnings += [] if warning in store.warnings else [warning]

    def own_copies(self, store: Store) -> list[str]:
        if self.name in store.profiles and os.path.isdir(f"{store.root}/.git"):
            return [f"nanobot's own history, in {store.root}/.git"]
        return []


HOST = Nanobot()
