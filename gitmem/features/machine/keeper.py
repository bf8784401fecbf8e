"""The process that a turn leaves behind: it writes the spare copy, and then syncs."""

import contextlib
import os
import sys
import time

from gitmem.errors import GitmemError
from gitmem.git.refs import MAIN
from gitmem.store import copies, spare
from gitmem.store.copies import DUE, SYNC_TRIED, SYNCING
from gitmem.store.folder_list import LISTED
from gitmem.store.scope import Caller
from gitmem.store.state import data_folder, has_repository
from gitmem.store.storage import Shared, Storage
from gitmem.store.workspace import Store
from gitmem.system import disk, lock

_SECONDS_BETWEEN_SYNCS = 60


def keep(root: str) -> None:
    if not has_repository(root):
        return
    store = Storage(root, Shared())  # opening a `Store` mends files, in a folder that may be going
    if store.state.read(LISTED) and not os.path.isdir(data_folder()):
        return  # somebody is deleting it; the next command makes it anew
    disk.remove(store.state.path(DUE))  # what is written from now on starts another process
    if not spare.try_update(store):
        disk.write(store.state.path(DUE), b".")  # so that it is not tried at every turn
    if copies.is_sync_due(store, store.repo.refs.read(MAIN)):
        _sync_when_due(store)


def _sync_when_due(waiting: Storage) -> None:
    held = lock.acquire(waiting.state.path(SYNCING), 0)
    try:
        since = abs(time.time() - disk.changed_at(waiting.state.path(SYNC_TRIED)))
        time.sleep(max(0, _SECONDS_BETWEEN_SYNCS - since))
        if has_repository(waiting.root):
            from gitmem.features.sync.folders import sync_unasked
            from gitmem.features.watchdog.verify import inspect_edits

            sync_unasked(Store(waiting.root, Caller(origin="automation"), inspect_edits))
    finally:
        os.close(held)


if __name__ == "__main__":
    with contextlib.suppress(GitmemError, OSError):  # what matters is saved for `status`
        keep(sys.argv[1])
