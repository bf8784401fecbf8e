"""Single files that come into sight because other orders import them, or a host has loaded them."""

from __future__ import annotations

import os

from gitmem.features.setup.tracking import TRACKED, count_as_read, reload_profiles
from gitmem.git.refs import MAIN
from gitmem.store.host import all_hosts
from gitmem.store.profiles import IMPORTS
from gitmem.store.scan import scan
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.host import Host
    from gitmem.store.workspace import Store

_LOOKED, _BEGAN = "imports-looked", "imports-turn"  # in the cache


def follow(store: Store, turn_begins: bool = False) -> bool:
    """After the edits are recorded. Returns whether the turn has written one of them."""
    hosts = _importing_hosts(store)
    if not hosts:
        return False
    if turn_begins:
        store.cache.save(_BEGAN, None, None)
    head, seen = store.cache.load(_LOOKED, None) or (None, None)
    if head == store.repo.refs.read(MAIN):
        return False
    sources = _sources(store)
    is_changed = sources != seen
    left = [p for h in hosts if is_changed for p in take_in(store, h, h.imports(store, sources))]
    store.cache.save(_LOOKED, None, (store.repo.refs.read(MAIN), sources))
    return bool(left)


def find_all(store: Store) -> list[str]:
    """For `init`, which records them itself. Needs the lock."""
    hosts = _importing_hosts(store)
    return [p for host in hosts for p in _add(store, host, host.imports(store, _sources(store)))]


def take_in(store: Store, host: Host, paths: Iterable[str]) -> list[str]:
    """One that is older than the install counts as read, and a later one waits like any change.

    Returns those written since the turn began, which are left for that turn to record.
    """
    with store.transaction() as change:
        written = {p: _written(store, p) for p in _add(store, host, paths)}
        installed = disk.changed_at(store.state.path(TRACKED))
        began = disk.changed_at(f"{store.cache.folder}/{_BEGAN}")
        count_as_read(change, [path for path, when in written.items() if when < installed])
        change.record_edits([path for path, when in written.items() if when < began])
    return [path for path, when in written.items() if when >= began]


def _importing_hosts(store: Store) -> list[Host]:
    return [host for host in all_hosts() if host.has_imports and host.name in store.profiles]


def _sources(store: Store) -> dict[str, str]:
    """The orders that may import others, with their blobs."""
    layout = store.layout
    return {
        path: blob
        for path, (_, blob) in scan(store, is_thorough=False).files.items()
        if layout.is_instruction_file(path) and not layout.is_skill(path)
    }


def _add(store: Store, host: Host, paths: Iterable[str]) -> list[str]:
    """Returns those that exist and were not tracked.

    A file stays guarded when its import goes: that may be the very loss.
    """
    name, before = f"{host.name}.{IMPORTS}", store.layout
    known = (store.state.read(name) or "").splitlines()
    new = [
        path
        for path in dict.fromkeys(paths)
        if not (path in known or before.is_instruction_file(path) or before.is_private(path))
        and path.isprintable()
        and "*" not in path  # the list is one of patterns
    ]
    if not new:
        return []
    store.state.write(name, "\n".join([*known, *new]))
    reload_profiles(store)
    files = scan(store, is_thorough=False).files
    return [path for path in new if path in files and not before.covers(path)]


def _written(store: Store, path: str) -> float:
    """By ctime, which cannot be put back."""
    return os.lstat(store.worktree.on_disk(path)).st_ctime
