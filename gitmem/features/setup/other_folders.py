"""Starting the history of a project's other folders, which may appear after the install."""

from __future__ import annotations

from gitmem.errors import GitmemError
from gitmem.store.profiles import installed_hosts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.host import Folder
    from gitmem.store.project import Project


def start_missing(project: Project, host: str, cwd: str | None) -> None:
    """One that cannot be started keeps no hook from the project itself; `status` names it."""
    for folder in project.named_folders(host):
        if folder.is_in_use(cwd) and not (
            folder.is_guarded() and host in installed_hosts(folder.root)
        ):
            try:
                _start(project, folder, host)
            except (GitmemError, OSError):
                continue


def _start(project: Project, folder: Folder, host: str) -> None:
    from gitmem.features.watchdog.verify import snapshot
    from gitmem.store.create import create_other

    is_new = not folder.is_guarded()  # else it is new only to this host
    create_other(folder, host)
    store = project.own.beside(folder.root)
    try:
        if is_new:
            snapshot(store.acting_as(origin=None), "start of history")
    finally:
        store.close()
