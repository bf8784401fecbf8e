"""Codex as a `Host`."""

from __future__ import annotations

import os

from gitmem.hosts.codex import places
from gitmem.hosts.worktrees import worktrees_of
from gitmem.store.host import Cap, Folder, Host
from gitmem.store.profiles import SKILLS_FOLDER, Profile, skills_in
from gitmem.store.state import home_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.record import Notice
    from gitmem.store.workspace import Store, Transaction
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat

_FILES = [places.AGENTS, places.OVERRIDE]
_SUMMARY_CAP = Cap(
    path=places.SUMMARY,
    most=10_000,
    unit="bytes",
    effect="Codex leaves out its middle",
    hint="Move the detail into MEMORY.md beside it.",
    loses="middle",
)
_COPIES = ("raw_memories.md", "rollout_summaries")


class Codex(Host):
    name = "codex"
    works_in_projects = True

    def is_on_this_machine(self) -> bool:
        import shutil

        return os.path.isdir(places.home()) or bool(shutil.which("codex"))

    def owns(self, root: str) -> bool:
        return root in (places.home(), *places.memories(), places.users_skills())

    def profile(self, root: str, is_installed: bool) -> Profile | None:
        if root in places.memories():
            return Profile(
                skills=skills_in("skills/"),
                long_term=[places.SUMMARY, "MEMORY.md"],
                notes=["*.md", "extensions/**/*.md", "skills/**/*", "rollout_summaries/*"],
                left_out=dict.fromkeys(_COPIES, "Codex rebuilds it from its transcripts"),
                not_memory=["phase2_workspace_diff.md"],
                rule_file=places.SUMMARY,
                has_default_layout=False,
                has_own_repository=True,
                is_hosts_own=True,
            )
        if root == places.home():
            rule_file = places.loaded_in(root)
            return Profile(
                instructions=_FILES,
                skills=[*skills_in("skills/"), "prompts/*.md", "agents/***/*.toml"],
                rule_file=rule_file,
                has_default_layout=False,
                is_hosts_own=True,
            )
        if not is_installed:
            return None
        if root == places.users_skills():
            return SKILLS_FOLDER
        return Profile(
            instructions=[f"**/{name}" for name in _FILES],
            skills=[
                *skills_in("**/.agents/skills/", "**/.codex/skills/"),
                ".codex/agents/***/*.toml",
            ],
            rule_file=places.loaded_in(root),
            is_software_project=True,
        )

    def folders(self, root: str) -> list[Folder]:
        if home_of(root) != root or self.owns(root):
            return []  # it is such a folder itself
        return [
            Folder(root=places.home(), label="Codex's global instructions"),
            *(Folder(root=each, label="Codex's memories") for each in places.memories_in_use()),
            Folder(root=places.users_skills(), label="your own skills"),
            *worktrees_of(root),
        ]

    def _is_project(self, store: Store) -> bool:
        return self.name in store.profiles and not self.owns(store.root)

    def caps(self, store: Store) -> list[Cap]:
        if store.root in places.memories():
            return [_SUMMARY_CAP]
        if not self._is_project(store):
            return []
        from gitmem.hosts.codex import loading

        return loading.caps(store)

    def check_write(self, change: Transaction, path: str, kind: str) -> None:
        if self.name in change.store.profiles and path in (places.AGENTS, places.SUMMARY):
            from gitmem.hosts.codex import loading

            loading.check_write(change, path)

    def row_format(self) -> RowFormat:
        from gitmem.hosts.codex.rows import FORMAT

        return FORMAT

    def keeps_transcripts(self, store: Store) -> bool:
        return self._is_project(store) and os.path.isdir(f"{places.home()}/sessions")

    def transcript(self, store: Store, key: str) -> Transcript | None:
        if not self._is_project(store):
            return None
        from gitmem.hosts.codex import rollouts

        return rollouts.find(store, key)

    def conversations(self, store: Store) -> list[Found]:
        if not self._is_project(store):
            return []
        from gitmem.hosts.codex import rollouts

        return rollouts.discover(store)

    def newest_transcript(self, store: Store, installed: dict[str, Any]) -> Transcript | None:
        from gitmem.hosts.codex import rollouts, trust

        return None if trust.notices(store) else rollouts.newest(store)  # that names the cause

    def notices(self, store: Store) -> list[Notice]:
        if not self._is_project(store):
            return []
        from gitmem.hosts.codex import loading, trust

        return [*trust.notices(store), *loading.notices(store)]

    def unguarded(self, store: Store) -> list[str]:
        if not self._is_project(store):
            return []
        from gitmem.hosts.codex import loading

        return [f"{path}, which Codex loads" for path in loading.above(store.root)]

    def own_copies(self, store: Store) -> list[str]:
        if self.name not in store.profiles:
            return []
        copies = [f"Codex's transcripts, in {places.home()}/sessions"]
        repositories = filter(os.path.isdir, (f"{each}/.git" for each in places.memories()))
        return [*copies, *(f"Codex's own repository, in {each}" for each in repositories)]


HOST = Codex()
