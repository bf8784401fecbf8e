"""What `status` says is not guarded, beyond the files that it lists as skipped."""

from __future__ import annotations

from gitmem.store.host import all_hosts
from gitmem.store.profiles import WITHOUT_HOOKS, installed_hosts
from gitmem.store.project import Project
from gitmem.store.scan import scan
from gitmem.store.settings import CONFIG_PATH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


def unguarded(store: Store) -> list[str]:
    installed = installed_hosts(store.root)
    found = [
        what for host in all_hosts() if host.name in installed for what in host.unguarded(store)
    ]
    found += [
        f"what {name.capitalize()} writes: it has no hooks, so a change is only recorded"
        for name in WITHOUT_HOOKS
        if name in store.profiles
    ]
    if not any(map(_has_notes, Project(store).stores())):
        found.insert(0, f"no note is tracked here; name yours with `include` in {CONFIG_PATH}")
    return found


def _has_notes(store: Store) -> bool:
    return any(
        not (p == CONFIG_PATH or store.layout.is_private(p))
        for p in scan(store, is_thorough=False).files
    )
