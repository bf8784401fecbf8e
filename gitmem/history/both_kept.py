from __future__ import annotations

from gitmem.record import Notice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


def notices(store: Store) -> list[Notice]:
    return []
