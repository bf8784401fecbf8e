"""Files that come into gitmem's sight after `init`, through a host or the setting `include`.

Nobody has just written them, so they must not wait in the inbox as new, to be undone.
"""

from __future__ import annotations

from gitmem.git.commits import Draft
from gitmem.store import settings
from gitmem.store.layout import Layout
from gitmem.store.scan import scan, unrecorded
from gitmem.system import disk
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_TAKEN_IN = "taken-in"  # with a dot and a host's name, a state file


def new_hosts(store: Store) -> list[str]:
    return [name for name in store.profiles if store.state.read(f"{_TAKEN_IN}.{name}") is None]


def take_in(store: Store) -> None:
    """Once for each host, so that it is no way to get an agent's new file past the inbox."""
    hosts = new_hosts(store)
    with store.transaction() as change:
        if config := store.repo.recorded(settings.CONFIG_PATH):
            local = disk.read(store.worktree.on_disk(settings.LOCAL_PATH))
            earlier = settings.load(store.repo.objects.read(config[1]), local)
            before = Layout(
                store.settings.replace(include=earlier.include),
                [profile for name, profile in store.profiles.items() if name not in hosts],
            )
            edits = unrecorded(store, scan(store))
            paths = [path for path, (old, _) in edits.items() if not (old or before.covers(path))]
            draft = Draft(kind="import", gist=f"{count(len(paths), 'file')} tracked from now on")
            change.commit(draft, outside=paths)
        for name in hosts:
            store.state.write(f"{_TAKEN_IN}.{name}", "")
