"""Starting the history of a project's other folders, which may appear after the install."""

from __future__ import annotations

from gitmem.features.setup.widening import new_hosts, take_in
from gitmem.features.watchdog.verify import snapshot
from gitmem.store import folders
from gitmem.store.state import has_history

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


def start_missing(project: Store, host: str) -> None:
    if new_hosts(project):  # as under the hooks of a release that knew fewer of the host's files
        take_in(project)
    for folder in folders.named_by_hosts(project.root, host):
        if not has_history(folder.root):
            from gitmem.store.create import create

            create(folder.root, host, is_hosts_own=True)
            store = project.beside(folder.root)
            try:
                take_in(store)
                snapshot(store.acting_as(origin=None), "start of history")
            finally:
                store.close()
