"""Opening a workspace for one piece of work, for the library and for the hooks alike."""

from __future__ import annotations

from gitmem.errors import storage_fault
from gitmem.store.workspace import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.store.scope import Caller
    from gitmem.store.workspace import Mode


class open_store:
    """Opened afresh each time, so that no call works from another's stale settings.

    An error of the operating system leaves as a `StorageFault`.
    """

    def __init__(self, root: str, caller: Caller, mode: Mode = "working") -> None:
        try:
            self._store = Store(root, caller, _inspect_edits, mode)
        except OSError as error:
            raise storage_fault(error) from error

    def __enter__(self) -> Store:
        return self._store

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._store.close()
        if isinstance(error, OSError):
            raise storage_fault(error) from error


def _inspect_edits(store: Store, edits: Mapping[str, bytes | None]) -> tuple[list[str], list[str]]:
    from gitmem.features.watchdog.verify import inspect_edits

    return inspect_edits(store, edits)
