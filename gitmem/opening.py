"""Opening a workspace for one piece of work, for the library and for the hooks alike."""

from __future__ import annotations

from gitmem.errors import GitmemError, StorageFault, storage_fault
from gitmem.features.setup import tracking
from gitmem.store.state import home_of
from gitmem.store.workspace import Store
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from gitmem.store.scope import Caller
    from gitmem.store.transaction import OutsideEdit
    from gitmem.store.workspace import Mode

_SEE_WHAT_IS_LEFT = "Mend the cause. Before you repeat the command, see what was done: gitmem log"


class open_store:
    """Opened afresh each time, so that no call works from another's stale settings.

    An error of the operating system leaves as a `StorageFault`, which names a change already made.
    """

    def __init__(self, root: str, caller: Caller, mode: Mode = "working") -> None:
        try:
            self._store = _opened(root, caller, mode)
        except OSError as error:
            raise storage_fault(error) from error

    def __enter__(self) -> Store:
        return self._store

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._store.close()
        if isinstance(error, OSError):
            fault = storage_fault(error)
            if self._store.made:
                done = f"{self._store.made[-1]} is recorded, but the rest could not be done"
                fault = StorageFault(fault.code, f"{done}: {fault.message}", _SEE_WHAT_IS_LEFT)
            raise fault from error


def _opened(root: str, caller: Caller, mode: Mode) -> Store:
    running = None
    if any(name.startswith("turn-") for name in disk.names_in(f"{home_of(root)}/.gitmem/cache")):
        from gitmem.features.turn.running import RunningTurns

        (running := RunningTurns(root, caller)).put_settings_back()
    store = Store(root, caller, _inspect_edits, mode)
    store.opener = _opened
    # Before anything else could take a newly tracked file for a new one.
    if tracking.is_outdated(store):
        from gitmem.features.setup.widening import take_in

        try:
            take_in(store)
        except (GitmemError, OSError):
            return store  # a history that cannot be written can be read; the next call tries again
    return running.entered(store) if running else store


def _inspect_edits(
    store: Store, edits: Mapping[str, bytes | None], is_tools: bool
) -> Iterable[OutsideEdit]:
    from gitmem.features.watchdog.verify import inspect_edits

    return inspect_edits(store, edits, is_tools)
