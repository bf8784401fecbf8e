"""Whether more is tracked than when gitmem last looked. Every command asks this."""

from __future__ import annotations

import xxhash

from gitmem.store.profiles import profiles_of
from gitmem.text.plain import count, raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store, Transaction

TRACKED, TRACKED_DIGEST = "tracked", "tracked-digest"  # state files


def digest_of(store: Store) -> str:
    return xxhash.xxh3_128_hexdigest(raw(repr(store.layout.tracking())))


def is_outdated(store: Store) -> bool:
    may_write = store.mode != "examining" and not store.fault
    return may_write and store.state.read(TRACKED_DIGEST) != digest_of(store)


def reload_profiles(store: Store) -> None:
    store.profiles.update(profiles_of(store.root))
    store.use(store.settings)


def count_as_read(change: Transaction, paths: list[str]) -> None:
    """Record files that have come into sight, so that they do not wait in the inbox as new."""
    from gitmem.git.commits import Draft

    new = [path for path in paths if not change.store.repo.recorded(path)]
    change.commit(
        Draft(kind="import", gist=f"{count(len(new), 'file')} tracked from now on"), outside=new
    )
