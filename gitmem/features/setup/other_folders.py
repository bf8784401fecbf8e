"""Starting the history of a project's other folders, which may appear after the install."""

from __future__ import annotations

from gitmem.errors import GitmemError
from gitmem.store import folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.host import Folder
    from gitmem.store.workspace import Store


def start_missing(project: Store, host: str, cwd: str) -> None:
    """One that cannot be started keeps no hook from the project itself; `status` names it."""
    for folder in folders.named_by_hosts(project.root, host):
        if folders.is_in_use(folder, cwd) and not folders.is_guarded(folder):
            try:
                _start(project, folder, host)
            except (GitmemError, OSError):
                continue


def _start(project: Store, folder: Folder, host: str) -> None:
    from gitmem.features.setup.widening import take_in
    from gitmem.features.watchdog.verify import snapshot
    from gitmem.store.create import create_other

    create_other(folder, host)
    store = project.beside(folder.root)
    try:
        take_in(store)
        snapshot(store.acting_as(origin=None), "start of history")
    finally:
        store.close()
