"""What needs the owner's hand and is no change."""

from __future__ import annotations

from gitmem.features.check import caps, hook_health

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.versions import Versions
    from gitmem.record import Notice


def needing_a_hand(versions: Versions, project: str) -> list[Notice]:
    store = versions.store
    return [*hook_health.notices(store), *caps.notices(store)]
