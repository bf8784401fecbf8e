"""`gitmem hook claude-code`: Claude Code's own hook events."""

from __future__ import annotations

import os

from gitmem.hosts.claude_code import places
from gitmem.hosts.project_hooks import ProjectHook
from gitmem.hosts.project_hooks import failed as failed
from gitmem.system import process
from gitmem.text.plain import shell_word
from gitmem.transcripts.model import FileChange
from gitmem.transcripts.rows import as_object, as_string, changes_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.workspace import Store

WRITING_TOOLS = ("Write", "Edit", "MultiEdit")
LOADED_EVENT = "InstructionsLoaded"


def handle(event: HookCall) -> Json | None:
    if event.text("hook_event_name") == LOADED_EVENT:
        from gitmem.hosts.claude_code import loading

        loading.answer(event)
        return None
    return _Hook(event).answer()


class _Hook(ProjectHook):
    def started_in(self) -> str | None:
        return os.environ.get("CLAUDE_PROJECT_DIR")

    def spelling(self) -> str | None:
        return "/gitmem" if os.path.isfile(f"{self.event.root}/{places.COMMAND_FILE}") else None

    def is_run_by_an_agent(self) -> bool:
        """Claude Code marks its hooks as it does its shell, which alone gets its program's path."""
        own = ("CLAUDECODE", "CLAUDE_CODE_SESSION_ID")
        return "CLAUDE_CODE_EXECPATH" in os.environ or process.in_agents_shell(but=own)

    def writes(self) -> list[FileChange]:
        tool, given = self.event.text("tool_name") or "", self.event.fields.get("tool_input")
        if tool not in WRITING_TOOLS:
            return []
        path = as_string(as_object(given).get("file_path"))
        return changes_of(tool, as_object(given)) or ([FileChange(path=path)] if path else [])

    def prepare(self, project: Store) -> None:
        if self.event.host in project.profiles:
            places.remember_config_dir(project.root)
        self._export(project)

    def _export(self, project: Store) -> None:
        """Let the agent's shell commands find the project, the session and its transcript."""
        values = {
            "GITMEM_SESSION": project.scope.session,
            "GITMEM_TRANSCRIPT": project.caller.transcript,
        }
        if places.is_in_worktree(self.event.need("cwd")):
            values["GITMEM_DIR"] = project.root
        if path := os.environ.get("CLAUDE_ENV_FILE"):
            with open(path, "a", encoding="utf-8", errors="surrogateescape") as file:
                file.writelines(
                    f"export {shell_word(k)}={shell_word(v or '')}\n" for k, v in values.items()
                )

    def guidance(self, project: Store) -> str:
        from gitmem.hosts.claude_code.permissions import allowed_command

        mode = self.event.text("permission_mode")
        asked = []
        if wal := allowed_command(project.root, "wal", mode):
            asked.append(
                "Before you reply, log any new decision, correction or constraint: "
                f"`{wal} TEXT --reason WHY`. Never log a secret."
            )
        if checkpoint := allowed_command(project.root, "checkpoint", mode):
            asked.append(f"Save where a task stands: `{checkpoint} --task TEXT`.")
        return " ".join([*asked, "Any other gitmem command named here is for the user to run."])
