"""What the installers share: a plan that is told to the user, and carried out or not."""

from __future__ import annotations

import os
from functools import partial
from typing import TYPE_CHECKING, Any

from gitmem.errors import BadInput, GitmemError
from gitmem.features.check import hook_health
from gitmem.features.machine.arriving import after_install
from gitmem.features.machine.dropping import remove_copies
from gitmem.features.setup.init import init_for_host
from gitmem.features.turn.projects import project_at
from gitmem.git.checkouts import checkout_of
from gitmem.opening import open_store
from gitmem.record import Record, Result
from gitmem.store import create, spare
from gitmem.store.copies import copies_of
from gitmem.store.host import Folder
from gitmem.store.housekeeping import wrong_repository_settings
from gitmem.store.profiles import module_of
from gitmem.store.scope import Caller
from gitmem.store.state import GIT_DIR, has_history
from gitmem.store.users_git import hide_sessions
from gitmem.store.workspace import find_root
from gitmem.system import disk
from gitmem.text.plain import count

if TYPE_CHECKING:
    from collections.abc import Callable


class Plan(Result):
    """`changes` were made, or with `dry_run` would be."""

    host: str
    dry_run: bool
    workspaces: list[str] = []
    guards: list[str] = []  # each host with its folders, where none was named
    changes: list[str] = []
    permissions: list[str] = []
    next: str | None = None
    progress: Callable[[str, int, int], None] | None = None

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in super().as_dict().items() if name != "progress"}

    def step(self, description: str, action: Callable[[], object]) -> None:
        if not self.dry_run:
            try:
                action()
            except GitmemError as error:
                if self.changes:
                    error.hint += f" Done so far: {'; '.join(self.changes)}."
                raise
        self.changes.append(description)

    def start_history(self, root: str, prepare: Callable[[], None] | None = None) -> None:
        """Guard this host's files in the folder, whether or not it has a history already.

        `prepare` runs once the folder has a place for state, and before its files are recorded.
        """
        self._start(root, None, prepare, root)

    def start_other_folders(self, root: str, prepare: Callable[[], None] | None = None) -> None:
        """The same for each other folder that the host names for this project."""
        self.start_folders(root, module_of(self.host, "host").HOST.folders(root), prepare)

    def start_folders(
        self, root: str, folders: list[Folder], prepare: Callable[[], None] | None = None
    ) -> None:
        for folder in folders:
            if os.path.isdir(f"{folder.root}/.gitmem") and create.is_kept_by_a_host(folder.root):
                move = partial(create.move_history_outside, folder.root)
                self.step(f"move the history of {folder.root} out of that folder", move)
            self._start(folder.root, folder, prepare, root)

    def _start(
        self, root: str, other: Folder | None, prepare: Callable[[], None] | None, project: str
    ) -> None:
        told: list[str] = []

        def start() -> None:
            if other:
                create.create_other(other, self.host, project)
            else:
                create.create(root, self.host)
            if prepare:
                prepare()
            with open_store(root, Caller(progress=self.progress)) as store:
                imported = init_for_host(store, is_project=other is None).imported
            self.warnings += store.warnings
            if imported:
                told.append(f"import {count(imported, 'commit')} from its repository")

        if not (other.is_guarded() if other else has_history(root)):
            name = f"{other.label}, {root}" if other else f"{root} (gitmem init)"
            if (told_once := f"start the history of {name}") not in self.changes:
                self.step(told_once, start)
        elif not self.dry_run:
            start()
        self.changes += told

    def name_unguarded(self, root: str) -> None:
        """Last of all, when the histories have begun. A dry run may have none to ask."""
        if has_history(root):
            with open_store(root, Caller()) as store:
                found = module_of(self.host, "host").HOST.unguarded(store)
            said = (f"Not guarded: {what}." for what in found)
            self.warnings += [sentence for sentence in said if sentence not in self.warnings]

    def note(self, root: str, record: dict[str, Any] | None) -> None:
        """Tell `status` and `check` that hooks are to be expected here, or no longer."""
        if record is not None and create.has_pointer(root):
            self._remove_pointer(root)
        if not self.dry_run:
            with open_store(find_root(root), Caller()) as store:
                hook_health.note_installed(store, self.host, record)
                hide_sessions(store.root, store.layout)
                spare.try_update(store)

    def _remove_pointer(self, root: str) -> None:
        told = f"remove the pointer {root}/.git; `gitmem git log` reads the history"
        self.step(told, partial(disk.remove, f"{root}/.git"))
        if "core.bare" in wrong_repository_settings(f"{root}/{GIT_DIR}"):
            self.warnings.append(
                "`git init` was run over that pointer, so whatever you committed here lies in "
                "gitmem's history (see: gitmem git log), and any push from here held your notes. "
                "Run `git init` again for a repository of your own, then: gitmem check --repair"
            )

    def noted(self, root: str) -> dict[str, Any]:
        """What an earlier install put on record."""
        if not has_history(root):
            return {}
        with open_store(root, Caller()) as store:
            return hook_health.installed(store, self.host)


class Place(Record):
    """Where the command was given."""

    named: str | None  # the folder after -C
    progress: Callable[[str, int, int], None] | None = None

    def workspace(self) -> str | None:
        """The workspace at or above that folder."""
        try:
            return find_root(self.named)
        except BadInput:
            if not os.path.isdir(self.folder()):
                raise
            return None

    def project(self) -> str:
        """That workspace, unless it lies above the folder's repository; else the folder."""
        checkout, found = checkout_of(self.folder()), self.workspace()
        found = project_at(self.folder()) or found
        if found is None or (checkout and checkout.main.startswith(f"{found}/")):
            return self.folder()
        return found

    def folder(self) -> str:
        named = self.named or os.environ.get("GITMEM_DIR") or "."
        return os.path.realpath(os.path.expanduser(named))


def install(place: Place, host: str, dry_run: bool = False, no_plugin: bool = False) -> Plan:
    plan = Plan(host=host, dry_run=dry_run, progress=place.progress)
    module_of(host, "install").install(plan, place, no_plugin)
    for root in filter(has_history, () if dry_run else plan.workspaces):
        with open_store(root, Caller(progress=place.progress)) as store:
            after_install(store)
        plan.warnings += store.warnings
    return plan


def uninstall(place: Place, host: str, dry_run: bool = False, purge: bool = False) -> Plan:
    plan = Plan(host=host, dry_run=dry_run)
    module_of(host, "install").uninstall(plan, place)
    for root in plan.workspaces if purge else ():
        if found := copies_of(root):
            plan.step(f"delete the spare copy in {', '.join(found)}", partial(remove_copies, root))
    plan.next = "Your notes and their history stay." if plan.changes else None
    return plan


def refuse_no_plugin(is_given: bool) -> None:
    if is_given:
        raise BadInput("bad-call", "--no-plugin is for OpenClaw only.", "Leave it out.")
