"""Opening a workspace for one piece of work, for the library and for the hooks alike."""

from __future__ import annotations

from gitmem.errors import StorageFault, storage_fault, unless_indexing
from gitmem.store import copies
from gitmem.store.listing import keep_listed
from gitmem.store.workspace import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.store.scope import Caller
    from gitmem.store.workspace import Mode

_SEE_WHAT_IS_LEFT = "Mend the cause. Before you repeat the command, see what was done: gitmem log"


class open_store:
    """Opened afresh each time, so that no call works from another's stale settings.

    An error of the operating system leaves as a `StorageFault`, which names a change already made.
    """

    def __init__(self, root: str, caller: Caller, mode: Mode = "working") -> None:
        try:
            self._store = Store(root, caller, _inspect_edits, mode)
        except OSError as error:
            raise storage_fault(error) from error

    def __enter__(self) -> Store:
        keep_listed(self._store.root, self._store.state)
        return self._store

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if error is None and not self._store.packs_in_background:
            from gitmem.store import spare

            spare.try_update(self._store)
        copies.start_if_due(self._store)
        self._store.close()
        if isinstance(error, OSError):
            fault = storage_fault(error)
            if self._store.made:
                done = f"{self._store.made[-1]} is recorded, but the rest could not be done"
                fault = StorageFault(fault.code, f"{done}: {fault.message}", _SEE_WHAT_IS_LEFT)
            raise fault from error


def _inspect_edits(store: Store, edits: Mapping[str, bytes | None]) -> tuple[list[str], list[str]]:
    from gitmem.features.watchdog.verify import inspect_edits

    # The edit is recorded in any case, and the watchdog finds its losses later.
    return unless_indexing(lambda: inspect_edits(store, edits), None) or ([], [])
