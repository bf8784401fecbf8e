"""Scratch folders in which `sync` and `forget` make history, before `switching.py` takes it in."""

from __future__ import annotations

import contextlib
import os
import shutil

from gitmem.git.draft_objects import DraftObjects
from gitmem.store.switching import SCRATCH_PREFIX, STATE
from gitmem.system import lock

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.workspace import Store


@contextlib.contextmanager
def drafting(store: Store) -> Iterator[DraftObjects]:
    """A scratch folder of this process's own. Those of killed processes are deleted."""
    with store.locked():
        for name in store.state.names():
            place = store.state.path(name)
            if name.startswith(SCRATCH_PREFIX) and not lock.is_held(f"{place}/in-use"):
                shutil.rmtree(place, ignore_errors=True)
        place = store.state.path(SCRATCH_PREFIX + os.urandom(6).hex())
        objects = DraftObjects(store.git_dir, place)
        held = lock.acquire(f"{place}/in-use", 0)
    try:
        yield objects
    finally:
        if os.path.basename(place) not in (store.state.read(STATE) or ""):
            objects.delete()
        os.close(held)


def is_overtaken(store: Store, objects: DraftObjects) -> bool:
    """Whether a `forget` has replaced the history under a draft, and so caused its error."""
    with store.locked():  # it deletes the drafts last
        return not objects.is_intact()
