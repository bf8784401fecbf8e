"""What the installers share: a plan that is told to the user, and carried out or not."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gitmem.api import Memory
from gitmem.errors import GitmemError
from gitmem.features.check import hook_health
from gitmem.hosts.events import unknown_host
from gitmem.record import Result

if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.store.workspace import Store


class Plan(Result):
    """`changes` were made, or with `dry_run` would be."""

    host: str
    dry_run: bool
    workspaces: list[str] = []
    changes: list[str] = []
    permissions: list[str] = []
    next: str | None = None

    def step(self, description: str, action: Callable[[], object]) -> None:
        if not self.dry_run:
            try:
                action()
            except GitmemError as error:
                if self.changes:
                    error.hint += f" Done so far: {'; '.join(self.changes)}."
                raise
        self.changes.append(description)

    def start_history(self, root: str) -> None:
        self.step(f"start the history of {root} (gitmem init)", Memory(root).init)

    def note(self, root: str, record: dict[str, Any] | None) -> None:
        """Tell `status` and `check` that hooks are to be expected here, or no longer."""

        def work(store: Store) -> Result:
            hook_health.note_installed(store, self.host, record)
            return Result()

        if not self.dry_run:
            Memory(root)._run(work)


def install(memory: Memory, host: str, dry_run: bool = False, no_plugin: bool = False) -> Plan:
    from gitmem.errors import BadInput
    from gitmem.hosts.claude_code import install as install_claude_code
    from gitmem.hosts.openclaw import install as install_openclaw

    plan = _plan(host, dry_run)
    if host == "openclaw":
        install_openclaw.install(plan, memory._directory, as_pack=no_plugin)
    elif no_plugin:
        raise BadInput("bad-call", "--no-plugin is for OpenClaw only.", "Leave it out.")
    else:
        install_claude_code.install(plan, memory)
    return plan


def uninstall(memory: Memory, host: str, dry_run: bool = False) -> Plan:
    from gitmem.hosts.claude_code import install as install_claude_code
    from gitmem.hosts.openclaw import install as install_openclaw

    plan = _plan(host, dry_run)
    if host == "openclaw":
        install_openclaw.uninstall(plan, memory._directory)
    else:
        install_claude_code.uninstall(plan, memory)
    plan.next = "Your notes and their history stay." if plan.changes else None
    return plan


def _plan(host: str, dry_run: bool) -> Plan:
    if host not in hook_health.HOSTS:
        raise unknown_host(host)
    return Plan(host=host, dry_run=dry_run)
