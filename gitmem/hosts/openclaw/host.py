"""OpenClaw as a `Host`."""

from __future__ import annotations

import os

from gitmem.hosts.openclaw import places
from gitmem.record import Notice
from gitmem.store.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat


class OpenClaw(Host):
    name = "openclaw"
    serves_many_chats = True

    def owns(self, root: str) -> bool:
        return places.is_workspace(root)

    def is_dreamt(self, path: str, old: bytes, new: bytes) -> bool:
        """Dreaming writes its reports, and marks each line that it promotes or puts in a note."""
        if path in ("DREAMS.md", "dreams.md") or "/dreaming/" in f"/{path}":
            return bool(new)
        marks = (b"<!-- openclaw-memory-promotion:", b"<!-- openclaw:dreaming:")
        added = set(new.splitlines()).difference(old.splitlines())
        return any(mark in line for line in added for mark in marks)

    def row_format(self) -> RowFormat:
        from gitmem.hosts.openclaw.rows import FORMAT

        return FORMAT

    def keeps_transcripts(self, store: Store) -> bool:
        return os.path.isdir(places.agents_dir(store))

    def transcript(self, store: Store, key: str) -> Transcript:
        from gitmem.hosts.openclaw.transcripts import find

        return find(key, places.agents_dir(store))

    def conversations(self, store: Store) -> list[Found]:
        from gitmem.hosts.openclaw.transcripts import discover

        return discover(places.agents_dir(store))

    def newest_transcript(self, store: Store, installed: dict[str, Any]) -> Transcript | None:
        from gitmem.hosts.openclaw.transcripts import discover, find

        agents = f"{installed.get('state')}/agents"
        ours = [
            (found.updated or "", found.key)
            for found in discover(agents)
            if found.key and found.state == "live" and found.agent in installed.get("agents", ())
        ]
        return find(max(ours)[1], agents) if ours else None

    def files_to_hand_over(self, change: Transaction) -> list[str]:
        from gitmem.hosts.openclaw import trust

        return trust.files_to_hand_over(change)

    def check_write(self, change: Transaction, path: str, kind: str) -> None:
        from gitmem.hosts.openclaw import trust

        if path in trust.GUARDED_FILES:
            trust.check_direct_write(change, path, kind)

    def warn_of_writes(self, store: Store, paths: Collection[str]) -> None:
        from gitmem.hosts.openclaw import trust

        trust.warn_of_writes(store, paths)

    def notices(self, store: Store) -> list[Notice]:
        from gitmem.hosts.openclaw import trust

        return trust.withheld_notices(store)

    def own_copies(self, store: Store) -> list[str]:
        return ["OpenClaw's search index, until it is rebuilt"] if self.owns(store.root) else []

    def findings(self, store: Store) -> list[Notice]:
        layout = store.layout
        served = [folder for folder in layout.private_folders if folder.startswith(layout.memory)]
        folders = [folder + inner for folder in served for inner in ("", "checkpoints/")]
        if not (any(map(store.worktree.notes_in, folders)) and self.owns(store.root)):
            return []
        message = f"OpenClaw's memory_search serves the files in {served[0]} to every channel."
        hint = "Move them out of its reach: gitmem session relocate"
        return [Notice(code="sessions-exposed", message=message, hint=hint)]


HOST = OpenClaw()
