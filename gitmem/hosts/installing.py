"""What the installers share: a plan that is told to the user, and carried out or not."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from gitmem.api import Memory
from gitmem.errors import BadInput, GitmemError
from gitmem.features.check import hook_health
from gitmem.opening import open_store
from gitmem.record import Record, Result
from gitmem.store.host import module_of
from gitmem.store.scope import Caller
from gitmem.store.workspace import find_root

if TYPE_CHECKING:
    from collections.abc import Callable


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
        if not self.dry_run:
            with open_store(find_root(root), Caller()) as store:
                hook_health.note_installed(store, self.host, record)

    def noted(self, root: str) -> dict[str, Any]:
        """What an earlier install put on record."""
        with open_store(root, Caller()) as store:
            return hook_health.installed(store, self.host)


class Place(Record):
    """Where the command was given."""

    named: str | None  # the folder after -C

    def workspace(self) -> str | None:
        """The workspace at or above that folder."""
        try:
            return find_root(self.named)
        except BadInput:
            if not os.path.isdir(self.folder()):
                raise
            return None

    def folder(self) -> str:
        named = self.named or os.environ.get("GITMEM_DIR") or "."
        return os.path.realpath(os.path.expanduser(named))


def install(place: Place, host: str, dry_run: bool = False, no_plugin: bool = False) -> Plan:
    plan = Plan(host=host, dry_run=dry_run)
    module_of(host, "install").install(plan, place, no_plugin)
    return plan


def uninstall(place: Place, host: str, dry_run: bool = False) -> Plan:
    plan = Plan(host=host, dry_run=dry_run)
    module_of(host, "install").uninstall(plan, place)
    plan.next = "Your notes and their history stay." if plan.changes else None
    return plan
