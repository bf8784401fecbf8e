"""Claude Code as a `Host`."""

from __future__ import annotations

import os

from gitmem.hosts.claude_code import places
from gitmem.hosts.worktrees import worktrees_of
from gitmem.store.host import Cap, Folder, Host
from gitmem.store.profiles import IMPORTS, Profile, skills_in
from gitmem.store.state import State, home_of
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Found, Transcript
    from gitmem.transcripts.rows import RowFormat

_INDEX = "MEMORY.md"
_INDEX_LINES, _INDEX_CHARACTERS = 200, 25_000
_AGENTS_MEMORY = (".claude/agent-memory", ".claude/agent-memory-local", "agent-memory")


def _imported(root: str) -> list[str]:
    return (State(root).read(f"claude-code.{IMPORTS}") or "").splitlines()


def _skills(folder: str) -> list[str]:
    kinds = ("commands", "agents", "output-styles")
    return [*skills_in(f"{folder}skills/"), *(f"{folder}{kind}/***/*.md" for kind in kinds)]


def _project(root: str) -> Profile:
    return Profile(
        instructions=[
            *("**/CLAUDE.md", "**/CLAUDE.local.md", "**/AGENTS.md", ".claude/AGENTS.md"),
            *("**/.claude/CLAUDE.md", "**/.claude/rules/***/*.md"),
        ],
        skills=_skills("**/.claude/"),
        imported=_imported(root),
        long_term=[f".claude/agent-memory*/*/{_INDEX}"],
        notes=[".claude/agent-memory*/**/*.md"],
        rule_file=_rule_file(root),
        is_software_project=True,
    )


def _rule_file(root: str) -> str:
    for name in ("CLAUDE.md", ".claude/CLAUDE.md"):
        target = os.path.realpath(f"{root}/{name}")
        if os.path.isfile(target) and target.startswith(f"{root}/"):
            return target[len(root) + 1 :]
    # It loads AGENTS.md only while there is no CLAUDE.md, so none must be made beside that.
    is_taken = any(os.path.lexists(f"{root}/{name}") for name in ("CLAUDE.md", "AGENTS.md"))
    return ".claude/rules/approved.md" if is_taken else "CLAUDE.md"


def _users_own(root: str) -> Profile:
    return Profile(
        instructions=["CLAUDE.md", "rules/***/*.md"],
        skills=_skills(""),
        imported=_imported(root),
        long_term=[f"agent-memory/*/{_INDEX}"],
        notes=["agent-memory/**/*.md"],
        rule_file="CLAUDE.md",
        has_default_layout=False,
        is_hosts_own=True,
    )


def _auto_memory(is_in_usual_place: bool) -> Profile:
    return Profile(
        notes=["**/*.md"],
        not_memory=[".consolidate-lock"],
        rule_file=_INDEX,
        memory_dir=".",
        has_default_layout=is_in_usual_place,  # elsewhere, other things may lie there
        is_hosts_own=is_in_usual_place,
    )


class ClaudeCode(Host):
    name = "claude-code"
    has_imports = works_in_projects = True

    def is_on_this_machine(self) -> bool:
        import shutil

        return os.path.isdir(places.config_dir()) or bool(shutil.which("claude"))

    def profile(self, root: str, is_installed: bool) -> Profile | None:
        if places.is_auto_memory(root):
            return _auto_memory(is_in_usual_place=True)
        if places.is_config_dir(root):
            return _users_own(root)
        if not is_installed:
            return None
        if home_of(root) == root or places.is_in_worktree(root):
            return _project(root)
        # One of a project's other folders, in a place of the user's choice.
        return _users_own(root) if os.path.isdir(f"{root}/projects") else _auto_memory(False)

    def imports(self, store: Store, sources: Collection[str]) -> list[str]:
        from gitmem.hosts.claude_code.imports import notes_named_by

        return notes_named_by(store, sources)

    def loads(self, root: str, path: str) -> bool:
        from gitmem.hosts.claude_code.imports import always_loaded

        return os.path.isfile(full := os.path.realpath(f"{root}/{path}")) and full in always_loaded(
            root
        )

    def unguarded(self, store: Store) -> list[str]:
        from gitmem.hosts.claude_code import loading

        return loading.unguarded(store)

    def caps(self, store: Store) -> list[Cap]:
        profile = store.profiles.get(self.name)
        if profile is None:
            return []
        indexes = [_INDEX] * (profile.rule_file == _INDEX) + [
            f"{folder}/{agent}/{_INDEX}"
            for folder in _AGENTS_MEMORY
            for agent in sorted(disk.names_in(f"{store.root}/{folder}"))
        ]
        by_lines = Cap(
            path=_INDEX,
            most=_INDEX_LINES,
            unit="lines",
            effect="Claude Code loads none of the rest",
            counts_utf16=True,
            skips_comments=True,
        )
        by_size = by_lines.replace(most=_INDEX_CHARACTERS, unit="characters")
        paths = filter(store.layout.is_long_term_memory, indexes)
        return [cap.replace(path=path) for path in paths for cap in (by_lines, by_size)]

    def folders(self, root: str) -> list[Folder]:
        if home_of(root) != root:
            return []  # it is such a folder itself
        found = [Folder(root=places.auto_memory(root), label="Claude Code's auto-memory")]
        if places.config_dir(root) != f"{root}/.claude":
            label = "your own CLAUDE.md, rules and skills"
            found.append(Folder(root=places.config_dir(root), label=label))
        return [*found, *worktrees_of(root)]

    # Transcripts

    def row_format(self) -> RowFormat:
        from gitmem.hosts.claude_code.rows import FORMAT

        return FORMAT

    def keeps_transcripts(self, store: Store) -> bool:
        from gitmem.history.project_conversations import has_any

        return self.name in store.profiles or has_any(store)

    def _files(self, store: Store) -> dict[str, str]:
        """With each one's session. Those from before the install are the project's."""
        from gitmem.history.project_conversations import files_by_key

        key = store.settings.default_session or f"{self.name}:project"
        earlier = _transcripts_in(store.root) if self.name in store.profiles else []
        seen = files_by_key(store, self.name)
        same = set(map(os.path.realpath, seen))
        return {file: key for file in earlier if os.path.realpath(file) not in same} | seen

    def transcript(self, store: Store, key: str) -> Transcript | None:
        from gitmem.errors import BadInput
        from gitmem.history.project_conversations import AllConversations

        if files := [file for file, its_key in self._files(store).items() if its_key == key]:
            return AllConversations(store, key, files)
        if self.name not in store.profiles:
            return None
        problem = f"Claude Code has no conversation in {store.root} for the session {key}."
        raise BadInput("no-transcript", problem, "Start one there, or give --transcript FILE.")

    def conversations(self, store: Store) -> list[Found]:
        from gitmem.history.project_conversations import as_found
        from gitmem.text.plain import shell_word

        files = self._files(store)
        return [
            as_found(self.name, file, files[file], f"claude --resume {shell_word(_id_of(file))}")
            for file in sorted(files, key=disk.changed_at, reverse=True)
        ]

    def newest_transcript(self, store: Store, installed: dict[str, Any]) -> Transcript | None:
        from gitmem.transcripts.jsonl import open_file

        paths = _transcripts_in(store.root)
        return open_file(max(paths, key=disk.changed_at), [self.row_format()]) if paths else None


def _transcripts_in(root: str) -> list[str]:
    folder = places.project_dir(root, root)
    return [f"{folder}/{name}" for name in disk.names_in(folder) if name.endswith(".jsonl")]


def _id_of(file: str) -> str:
    return os.path.basename(file).removesuffix(".jsonl")


HOST = ClaudeCode()
