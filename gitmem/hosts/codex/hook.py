"""`gitmem hook codex`: Codex's hook events, which have the form of Claude Code's."""

from __future__ import annotations

import os

from gitmem.hosts.project_hooks import ProjectHook
from gitmem.hosts.project_hooks import failed as failed
from gitmem.store.profiles import INSTALLED
from gitmem.store.state import State
from gitmem.text.plain import shell_word
from gitmem.transcripts import patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import FileChange

WRITING_TOOL = "apply_patch"  # Codex also reports a patch that a shell command applies as this


def handle(event: HookCall) -> Json | None:
    return _Hook(event).answer()


class _Hook(ProjectHook):
    def serves(self, root: str) -> bool:
        """The hooks are the user's, so they fire in every project."""
        return os.path.exists(State(root).path(f"{INSTALLED}.{self.event.host}"))

    def spelling(self) -> str:
        """Codex refuses a slash command that is not its own."""
        return "$gitmem"

    def writes(self) -> list[FileChange]:
        event = self.event
        given = event.fields.get("tool_input")
        patch = given.get("command") if isinstance(given, dict) else None
        if event.text("tool_name") != WRITING_TOOL or event.fields.get("tool_target_is_remote"):
            return []
        return patches.changes_in(patch) if isinstance(patch, str) else []

    def guidance(self, project: Store) -> str:
        """Codex's shell has a PATH of its own, and nothing that names the transcript."""
        from gitmem.hosts.codex import config
        from gitmem.hosts.shipped import command_line

        # The usual sandbox lets the agent write only below the folder that Codex started in.
        is_at_root = os.path.realpath(self.event.need("cwd")) == project.root
        sandbox = config.of_project(project.root).get("sandbox_mode")
        if sandbox == "read-only" or not (is_at_root or sandbox == "danger-full-access"):
            return "Any gitmem command named here is for the user to run."
        gitmem, transcript = command_line(), shell_word(project.caller.transcript or "")
        return (
            f"Before you reply, log any new decision, correction or constraint: `{gitmem} wal TEXT "
            "--reason WHY`. Never log a secret. Save where a task stands: "
            f"`GITMEM_TRANSCRIPT={transcript} {gitmem} checkpoint --task TEXT`. "
            "Any other gitmem command named here is for the user to run."
        )
