"""Every shared file's ledger, worked out from history and carried forward in a cache."""

from __future__ import annotations

import os
import time
from functools import cached_property

from gitmem.git import trees
from gitmem.history import git_trailers, queries
from gitmem.history.alarms import Alarms
from gitmem.history.authors import FOREIGN
from gitmem.history.ledger import kept, tidying
from gitmem.history.ledger.foreign import ForeignLines
from gitmem.history.ledger.saved import CACHE, SavedLedgers
from gitmem.history.ledger.sources import BEARING_KINDS, Source, is_listed, source_of
from gitmem.history.ledger.state import FileLedger
from gitmem.history.ledger.steps import Steps
from gitmem.history.reopened import cancelled_steps, reopened
from gitmem.history.versions import Versions
from gitmem.store import indexing
from gitmem.store.layout import FIRST_RUN_FILE
from gitmem.text.likeness import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container
    from typing import Any

    from gitmem.store.index import Change, Step
    from gitmem.store.workspace import Store

_SECONDS_UNSAVED = 2


def prepare(store: Store) -> None:
    """Go through a long history before the lock is taken, so that it holds up no writer."""
    store.catch_up()
    if not os.path.exists(store.cache.path(CACHE)):
        Ledger(Versions(store))


class _Sources(dict[str, Source]):
    """Few of those in the cache are asked for in one call."""

    def __init__(self, saved: dict[str, dict[str, Any]]) -> None:
        self.saved = saved

    def __missing__(self, name: str) -> Source:
        return self.setdefault(name, Source.restored(self.saved[name]))

    def fields_of(self, name: str) -> dict[str, Any]:
        return vars(self[name]) if name in self else self.saved[name]


class Ledger:
    """With `since`, a change's number, it starts there and takes no ruling into account."""

    def __init__(self, versions: Versions, since: int | None = None) -> None:
        self.versions, store = versions, versions.store
        self._store, self._heeds_rulings = store, since is None
        layout = store.settings.memory_dir, store.settings.sessions_dir, sorted(store.profiles)
        self.reopened = reopened(store)
        self._saved = saved = SavedLedgers(store, (layout, self.reopened))
        if self._heeds_rulings:
            saved.load()
        start = max(queries.first_snapshot(store), since or 0)
        self._seq, self._shelf = start if saved.seq is None else saved.seq, saved.rows
        self.sources = _Sources(saved.sources)
        self.foreign = ForeignLines(saved.foreign)
        self._steps = Steps(versions, self.sources)
        self._open: dict[str, FileLedger] = {}
        self._touched_at: dict[str, int] = {}
        self._walk()
        live = source_of(None)
        self.sources[live.id] = live
        self._up_to_date: set[str] = set()

    def states(self) -> dict[str, object]:
        """For each file in which something may wait, all that this depends on."""
        live = self.versions.live_steps
        found: dict[str, object] = {}
        for path in sorted(self._shelf.keys() | live.keys()):
            seq, is_waiting, _, _ = self._shelf.get(path, (0, False, None, None))
            step = live.get(path)
            if is_waiting or (step and is_listed(self._store, path)):
                stages = self.versions.stages_of(path)
                found[path] = (
                    seq,
                    [(s.old, s.new, self._live_source(c).who, c and c.commit) for s, c in stages],
                )
        return found

    def of(self, path: str) -> FileLedger:
        """With its unrecorded edit, which is taken in only now, since what waits may be cached."""
        if path in self.versions.live_steps and path not in self._up_to_date:
            self._up_to_date.add(path)
            for step, change in self.versions.stages_of(path):
                self._take(step, self._live_source(change), change)
        return self._opened(path, self.versions.current(path))

    def ruling_on(self, path: str, line: str, after: int) -> Change | None:
        """The one that kept a line which change number `after` wrote."""
        file = self._opened(path, None) if path in self._shelf else None
        seq = file.kept_in.get(fingerprint(line), 0) if file and line.strip() else 0
        return queries.change(self._store, seq) if seq > after else None

    def names_others(self) -> bool:
        """Whether somebody else made any of the changes that may still bear on a file."""
        saved = (fields.get("whose") for fields in self.sources.saved.values())
        return not {*saved, *(each.whose for each in self.sources.values())}.isdisjoint(FOREIGN)

    def _live_source(self, change: Change | None) -> Source:
        source = source_of(change)
        return self.sources.setdefault(source.id, source)

    def _opened(self, path: str, blob: str | None) -> FileLedger:
        if path not in self._open:
            notes = self.versions.note
            if path in self._shelf:
                self._open[path] = FileLedger.unpacked(notes, self._shelf[path][3])
            else:
                self._open[path] = FileLedger(notes, self._store.layout.form_of(path), blob)
        return self._open[path]

    @cached_property
    def _alarms(self) -> Alarms:
        return Alarms(self._store)

    def _walk(self) -> None:
        store = self._store
        is_hurried = self._heeds_rulings and not store.caller.can_wait
        most = indexing.MOST_CHANGES + 1 if is_hurried else -1
        changes = queries.changes(store, after=self._seq, kind=BEARING_KINDS, limit=most)[::-1]
        if not changes:
            return
        if is_hurried:
            indexing.refuse_too_many(store, len(changes))
        steps: dict[int, list[Step]] = {}
        cancelled = cancelled_steps(store, self.reopened)
        for step in queries.steps(store, after=self._seq, kind=BEARING_KINDS):
            if is_listed(store, step.path) and (step.seq, step.path) not in cancelled:
                steps.setdefault(step.seq, []).append(step)
        saved_at = time.monotonic()
        for done, change in enumerate(changes, 1):
            self._take_change(change, steps.get(change.seq, []))
            if len(changes) > 2000 and (done % 500 == 0 or done == len(changes)):
                store.report("Reading history for the inbox", done, len(changes))
            # A hook that its host cuts short goes on from here the next time.
            if done == len(changes) or time.monotonic() - saved_at > _SECONDS_UNSAVED:
                self._save(change)
                saved_at = time.monotonic()

    def _take_change(self, change: Change, steps: list[Step]) -> None:
        is_older_history = change.kind == "import" and any(
            value.startswith("commit ") for value in change.trailers("Imported-From")
        )
        if steps and not is_older_history:
            source, undone = source_of(change), {}
            if self._heeds_rulings:
                undone = dict(value.partition(" ")[::-2] for value in change.trailers(kept.UNDONE))
            else:
                source = source.replace(is_ruling=False, returns_lines=False)
            undid = (ruling for ruling, seq in self.reopened.items() if seq == change.seq)
            if any(queries.change(self._store, seq).kind == "rollback" for seq in undid):
                source = source.replace(is_ruling=False)  # taking an undo back keeps nothing
            gits = change.trailers(git_trailers.KEEPS) if change.kind == "merge" else []
            for step in steps:
                own = source.replace(whose=git_trailers.GIT) if step.path in gits else source
                self._take(step, own, change, undone.get(step.path, ""))
                self._touched_at[step.path] = change.seq
        if self._heeds_rulings and change.kind == "review" and change.seq not in self.reopened:
            self._take_ruling(change)

    def _take(self, step: Step, source: Source, change: Change | None, undone: str = "") -> None:
        ledger = self._opened(step.path, step.old or self._as_at_start(step, source))
        if step.path == FIRST_RUN_FILE and step.new is None:
            ledger.blob = None  # as it should be, and whatever is there next is new
            ledger.start_afresh()
            return
        if ledger.losses:
            tidying.forget_losses(ledger, self._alarms.earliest_start(step.path, step.seq))
        lacking: Container[int] = ()
        if change and source.is_git:
            lacking = git_trailers.lacking(change, step.path, len(self.versions.lines(step.old)))
        leaving = self.foreign.standing_in(ledger, self.sources) if source.is_take_out else set()
        self._steps.take(ledger, step, source, undone, lacking)
        self.foreign.follow(ledger, step.path, source)
        self.foreign.release(leaving, ledger, self.sources, step.path)

    def _as_at_start(self, step: Step, source: Source) -> str | None:
        """A history that began apart makes anew a file that this one may have had all along."""
        if not source.is_ruling or step.path in self._open or step.path in self._shelf:
            return None
        earlier = [each for each in queries.steps(self._store, step.path) if each.seq < step.seq]
        return earlier[-1].new if earlier else None

    def _take_ruling(self, change: Change) -> None:
        rulings = [value.partition(" ")[::2] for value in change.trailers(kept.KEPT)]
        rulings += [(kept.WHOLE_FILE, path) for path in change.trailers("Reviewed")]
        repo = self._store.repo
        for names, path in rulings:
            if path in self._shelf or path in self._open:
                entry = trees.lookup(repo.objects, repo.commit(change.commit).tree, path)
                blob = entry[1] if entry else None
                ledger = self._opened(path, blob)
                unkept = self.foreign.standing_in(ledger, self.sources)
                self._steps.take_ruling(ledger, path, blob, names, change.seq)
                self.foreign.release(unkept, ledger, self.sources)
                self._touched_at[path] = change.seq

    def _save(self, change: Change) -> None:
        changed = {}
        for path, seq in self._touched_at.items():
            ledger = self._open[path]
            changed[path] = seq, not ledger.is_clear, tuple(ledger.changes_named()), ledger.packed()
        self._shelf |= changed
        self._touched_at = {}
        if len(self._open) > 100:  # their trees would fill the memory
            self._open = {}
        if self._heeds_rulings:
            self._saved.save(change, changed, self.foreign, self.sources.fields_of)
