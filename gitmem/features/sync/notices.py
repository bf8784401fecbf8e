"""What is wrong with a history's copies. Each notice stands until the copy is made."""

from __future__ import annotations

from gitmem.record import Notice
from gitmem.store.copies import SPARE_FAILED
from gitmem.store.state import data_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.workspace import Store

FAILED = "sync-failed"  # a state file: the error's message, and its hint


def notices(store: Store) -> Iterator[Notice]:
    if failure := store.state.read(FAILED):
        message, _, hint = failure.rpartition("\n")
        yield Notice(
            code="sync-failed",
            message=f"The last sync failed: {message}",
            hint=f"{hint.removesuffix('.')}. To try again: gitmem sync",
        )
    if cause := store.state.read(SPARE_FAILED):
        yield Notice(
            code="spare-failed",
            message=f"The spare copy of this history could not be written: {cause}",
            hint=f"See that {data_folder()} can be written. It is tried again after the next turn.",
        )
