"""Whether more is tracked than when gitmem last looked. Every command asks this."""

from __future__ import annotations

import xxhash

from gitmem.text.plain import raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

TRACKED, TRACKED_DIGEST = "tracked", "tracked-digest"  # state files


def digest_of(store: Store) -> str:
    return xxhash.xxh3_128_hexdigest(raw(repr(store.layout.tracking())))


def is_outdated(store: Store) -> bool:
    may_write = store.mode != "examining" and not store.fault
    return may_write and store.state.read(TRACKED_DIGEST) != digest_of(store)
