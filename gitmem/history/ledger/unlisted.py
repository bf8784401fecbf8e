"""The ledger of a file that waits for no ruling, such as a session's. It starts at a given step.

A file that passed from one session to another has a ledger for each. They are saved after the last
recorded edit, so that no look at the file goes through the earlier edits again.
"""

from __future__ import annotations

import xxhash

from gitmem.history import queries
from gitmem.history.cached import HistoryCache
from gitmem.history.ledger.recording import pass_to
from gitmem.history.ledger.sources import Source
from gitmem.history.ledger.state import FileLedger
from gitmem.history.ledger.steps import Steps
from gitmem.text.formats.keys import key_in
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.plain import raw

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
        self._form = versions.store.layout.form_of(self._path)
        self._keys: dict[str | None, str | None] = {}  # by blob, also where the key line is lost
        self.ledgers: dict[str | None, FileLedger] = {}
        self.key = self._key_of(steps[0].old)
        steps = _without_routine(steps)
        self._steps = Steps(versions, {source.id: source for source in map(_source_of, steps)})
        name = f"unlisted-{xxhash.xxh3_128_hexdigest(raw(self._path))}"
        self._cache = HistoryCache(versions.store, name, (self._is_private, self._form))
        edits = (s.seq for s in steps if s.kind in OUTSIDE_KINDS and s.seq != queries.LIVE)
        last_edit, seqs = max(edits, default=None), [step.seq for step in steps]
        for index in range(self._resume(seqs), len(steps)):
            self._take(steps[index])
            if seqs[index] == last_edit:
                self._save(seqs[: index + 1])

    def _resume(self, seqs: list[int]) -> int:
        """Go on from what is saved, if these changes start with its. Returns how many it took."""
        if not (saved := self._cache.load()):
            return 0
        taken, key, keys, packed = saved[1]
        if taken != seqs[: len(taken)]:
            return 0
        notes, self.key, self._keys = self._versions.note, key, keys
        self.ledgers = {key: FileLedger.unpacked(notes, data) for key, data in packed.items()}
        return len(taken)

    def _save(self, taken: list[int]) -> None:
        packed = {key: ledger.packed() for key, ledger in self.ledgers.items()}
        change = queries.change(self._versions.store, taken[-1])
        self._cache.save(change, (taken, self.key, self._keys, packed))

    def _key_of(self, blob: str | None) -> str | None:
        own = key_in(self._versions.lines(blob)) if self._is_private else None
        return own or self._keys.get(blob)

    def _ledger(self, key: str | None, blob: str | None) -> FileLedger:
        if key not in self.ledgers:
            self.ledgers[key] = FileLedger(self._versions.note, self._form, blob, has_rulings=False)
        return self.ledgers[key]

    def _take(self, step: Step) -> None:
        is_outside, source = step.kind in OUTSIDE_KINDS, _source_of(step)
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


def _source_of(step: Step) -> Source:
    is_ruling = step.kind not in OUTSIDE_KINDS
    return Source(id=str(step.seq), kind=step.kind, seq=step.seq, is_ruling=is_ruling)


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
