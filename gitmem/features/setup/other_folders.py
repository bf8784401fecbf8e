"""Starting the history of a project's other folders, which may appear after the install."""

from __future__ import annotations

from gitmem.errors import GitmemError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.host import Folder
    from gitmem.store.project import Project


def start_missing(project: Project, host: str, cwd: str) -> None:
    """One that cannot be started keeps no hook from the project itself; `status` names it."""
    for folder in project.named_folders(host):
        if folder.is_in_use(cwd) and not folder.is_guarded():
            try:
                _start(project, folder, host)
            except (GitmemError, OSError):
                continue


def _start(project: Project, folder: Folder, host: str) -> None:
    from gitmem.features.setup.widening import take_in
    from gitmem.features.watchdog.verify import snapshot
    from gitmem.store.create import create_other

    create_other(folder, host, project.root)
    store = project.own.beside(folder.root)
    try:
        take_in(store)
        snapshot(store.acting_as(origin=None), "start of history")
    finally:
        store.close()
