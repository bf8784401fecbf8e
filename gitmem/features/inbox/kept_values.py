"""How long this machine keeps a masked value that no file holds any more."""

from __future__ import annotations

import time
from functools import cached_property

from gitmem.errors import unless_indexing
from gitmem.features.inbox.changes import Changes
from gitmem.features.inbox.held import id_of_write
from gitmem.history.pending import held_writes
from gitmem.history.versions import Versions
from gitmem.store.scan import scan
from gitmem.text.times import DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.masked_values import Value
    from gitmem.store.workspace import Store

_DAYS_AFTER_UNDO = 30


def drop_settled(store: Store) -> None:
    """Drop each value whose line neither stands nor waits, nor was undone a short while ago."""
    if any(value.line for value in store.masked_values.all()):
        with store.locked():
            unless_indexing(lambda: store.masked_values.drop(_Judge(store).is_settled), 0)


class _Judge:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._values = store.masked_values

    def is_settled(self, value: Value) -> bool:
        if value.held:
            return value.held not in self._held
        if time.time() - value.undone < _DAYS_AFTER_UNDO * DAY or self._stands(value):
            return False
        paths = self._waiting.get(value.masked, set())
        may_be_renamed = not self._store.worktree.exists(value.path)
        return not (value.path in paths or (paths and may_be_renamed))

    def _stands(self, value: Value) -> bool:
        """In its own file, where a program may have put the mask in its place, or in another."""
        lines = self._values.lines_in(value.path)
        if lines is None or value.line in lines or value.masked in lines:
            return True
        return value.line in self._standing

    @cached_property
    def _standing(self) -> set[str | None]:
        scan(self._store)  # which notes the values of a file that a line has moved to
        return {value.line for value in self._values.all() if self._values.stands(value)}

    @cached_property
    def _held(self) -> set[str]:
        return {id_of_write(write.files[0]) for write in held_writes(self._store)}

    @cached_property
    def _waiting(self) -> dict[str, set[str]]:
        """The files that a masked line would come back to, if all that waits were ruled on."""
        held = [write.files[0] for write in held_writes(self._store)]
        returning = [(file.path, file.added) for file in held]
        changes = Changes(Versions(self._store).with_all_edits())
        returning += [(part.path, part.removed) for part in changes.parts]
        found: dict[str, set[str]] = {}
        for path, lines in returning:
            for line in lines:
                found.setdefault(line.strip(), set()).add(path)
        return found
