"""OpenClaw as a `Host`."""

from __future__ import annotations

import os

from gitmem.errors import BadInput
from gitmem.record import Notice
from gitmem.store.host import Folder, Host
from gitmem.store.profiles import SKILLS_FOLDER, Profile, skills_in
from gitmem.store.state import home_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from gitmem.hosts.openclaw.agents import Roster
    from gitmem.store.host import Cap
    from gitmem.store.workspace import Store, Transaction
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat


class OpenClaw(Host):
    name = "openclaw"
    serves_many_chats = True

    def is_on_this_machine(self) -> bool:
        from gitmem.hosts.openclaw.installation import from_environment

        found = from_environment()
        return os.path.isfile(found.config) or os.path.isdir(found.default_workspace)

    def owns(self, root: str) -> bool:
        from gitmem.hosts.openclaw.places import is_workspace

        return is_workspace(root)

    def profile(self, root: str, is_installed: bool) -> Profile | None:
        parent, name = os.path.split(root)
        is_in_state = name.startswith("workspace") and "/.openclaw" in parent[parent.rfind("/") :]
        if not (is_installed or is_in_state) or name == "memory":
            return None
        if home_of(root) != root:
            return SKILLS_FOLDER
        return Profile(
            skills=skills_in("skills/", ".agents/skills/"),
            notes=["*.md"],
            rule_file="MEMORY.md",
        )

    def folders(self, root: str) -> list[Folder]:
        from gitmem.hosts.openclaw.places import other_folders

        return other_folders(root) if home_of(root) == root else []

    def unguarded(self, store: Store) -> list[str]:
        from gitmem.hosts.openclaw.unguarded import loaded_elsewhere

        return loaded_elsewhere(store.root)

    def agent_in(self, root: str) -> str:
        from gitmem.hosts.openclaw import agents, installation

        folder, name = installation.agents_folder(root), os.path.basename(root)
        known = agents.read(installation.of_folder(root))[0]
        by_place = agents.MAIN if name == "workspace" else name.removeprefix("workspace-")
        return next((agent.id for agent in known if agent.workspace == folder), by_place)

    def caps(self, store: Store) -> list[Cap]:
        from gitmem.hosts.openclaw import agents, loading

        roster = _roster(store)
        if roster.folder != store.root or not (roster.ours or self.owns(store.root)):
            return []
        working_here = roster.ours or [agents.unlisted(roster.installation.stores, agents.MAIN)]
        caps = (cap for agent in working_here for cap in loading.caps(store.root, agent))
        return sorted(caps, key=lambda cap: cap.most)

    def locate(self, store: Store, path: str) -> str | None:
        from gitmem.hosts.openclaw.places import locate

        key = store.scope.session or ""
        return locate(store, key, path) if key == "global" or key.startswith("agent:") else path

    def untrusted(self, store: Store, paths: Collection[str]) -> set[str]:
        from gitmem.hosts.openclaw import trust

        return trust.untrusted(store, paths)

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
        roster = _roster(store)
        paths = (path for agent in roster.ours for path in (*agent.databases, *agent.indexes))
        return os.path.isdir(roster.installation.stores) or any(map(os.path.exists, paths))

    def transcript(self, store: Store, key: str) -> Transcript:
        from gitmem.hosts.openclaw.transcripts import find

        agent = _roster(store).agent_of(key)
        if agent is None:
            raise BadInput(
                "no-transcript",
                f"Each of OpenClaw's agents has its own {key!r}, and this folder is not "
                "the workspace of exactly one.",
                "Run this in the agent's workspace, or name a file with --transcript FILE.",
            )
        return find(key, agent=agent)

    def conversations(self, store: Store) -> list[Found]:
        from gitmem.hosts.openclaw.transcripts import discover

        roster = _roster(store)
        found = discover(roster.installation.stores, roster.agents)
        return [each for each in found if not roster.works_elsewhere(roster.named(each.agent))]

    def read(self, store: Store, found: Found) -> Transcript | None:
        from gitmem.hosts.openclaw.transcripts import find

        if not found.key or found.state not in ("live", "cold"):
            return None
        return find(found.key, agent=_roster(store).named(found.agent))

    def newest_transcript(self, store: Store, installed: dict[str, Any]) -> Transcript | None:
        ours = [
            found
            for found in self.conversations(store)
            if found.key and found.state == "live" and found.agent in installed.get("agents", ())
        ]
        return self.read(store, max(ours, key=lambda found: found.updated or "")) if ours else None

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

        return trust.notices(store)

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


def _roster(store: Store) -> Roster:
    from gitmem.hosts.openclaw.agents import Roster

    return Roster(store)


HOST = OpenClaw()
