"""The ledger of a file that waits for no ruling, such as a session's. It starts at a given step.

A file that passed from one session to another has a ledger for each.
"""

from __future__ import annotations

from gitmem.history.ledger.recording import pass_to
from gitmem.history.ledger.sources import Source
from gitmem.history.ledger.state import FileLedger
from gitmem.history.ledger.steps import Steps
from gitmem.text.formats.keys import key_in
from gitmem.text.formats.message import OUTSIDE_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.versions import Versions
    from gitmem.store.index import Step

_ROUTINE_KINDS = ("wal", "checkpoint")


class UnlistedFile:
    """`ledgers` is by session key, or None for a file without one. `key` is the present one."""

    def __init__(self, versions: Versions, steps: list[Step]) -> None:
        self._versions, self._path = versions, steps[0].path
        self._is_private = versions.store.layout.is_private(self._path)
        self._steps = Steps(versions, {})
        self._keys: dict[str | None, str | None] = {}  # by blob, also where the key line is lost
        self.ledgers: dict[str | None, FileLedger] = {}
        self.key = self._key_of(steps[0].old)
        for step in _without_routine(steps):
            self._take(step)

    def _key_of(self, blob: str | None) -> str | None:
        own = key_in(self._versions.lines(blob)) if self._is_private else None
        return own or self._keys.get(blob)

    def _ledger(self, key: str | None, blob: str | None) -> FileLedger:
        if key not in self.ledgers:
            form = self._versions.store.layout.form_of(self._path)
            self.ledgers[key] = FileLedger(self._versions.note, form, blob, has_rulings=False)
        return self.ledgers[key]

    def _take(self, step: Step) -> None:
        is_outside = step.kind in OUTSIDE_KINDS
        source = Source(id=str(step.seq), kind=step.kind, seq=step.seq, is_ruling=not is_outside)
        before = self._key_of(step.old) or self._key_of(step.other)
        is_moved_away = step.new is None and not is_outside and step.kind != "merge"
        self._keys.pop(step.new, None)
        self.key = self._keys[step.new] = self._key_of(step.new) or (
            None if is_moved_away else before
        )
        if before is None and self.key not in self.ledgers:  # it was adopted, or is new
            self.ledgers[self.key] = self._ledger(None, step.old)
            if self.key:
                del self.ledgers[None]
        elif self.key != before:
            if is_outside:
                self._steps.take(self._ledger(before, step.old), step.replace(new=None), source)
            pass_to(self._ledger(self.key, step.new), step.new)
            return
        self._steps.take(self._ledger(self.key, step.old), step, source)


def _without_routine(steps: list[Step]) -> list[Step]:
    """A run of entries or checkpoints is one step, since it loses nothing."""
    joined = steps[:1]
    for step in steps[1:]:
        last = joined[-1]
        if step.kind == last.kind in _ROUTINE_KINDS and step.old == last.new:
            joined[-1] = step.replace(old=last.old)
        else:
            joined.append(step)
    return joined
