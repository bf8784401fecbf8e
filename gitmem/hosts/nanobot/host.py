"""nanobot as a `Host`."""

from __future__ import annotations

import os

from gitmem.store.host import Host
from gitmem.store.profiles import Profile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat

_MEMORY = "memory/MEMORY.md"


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
            not_memory=["memory/.cursor", "memory/.dream_cursor"],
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

    def own_copies(self, store: Store) -> list[str]:
        if self.name in store.profiles and os.path.isdir(f"{store.root}/.git"):
            return [f"nanobot's own history, in {store.root}/.git"]
        return []


HOST = Nanobot()
