"""Lines that a restore or a rollback put back, and the changes that had removed them."""

from __future__ import annotations

from functools import cache

from gitmem.history import queries
from gitmem.history.queries import LIVE
from gitmem.history.session_files import identify
from gitmem.store.index import Step
from gitmem.text.formats.message import UNDO_KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.history.moved_lines import Place
    from gitmem.history.versions import Versions


class ReturnedLines:
    def __init__(self, versions: Versions) -> None:
        self._versions, self._store = versions, versions.store
        self._reverted = cache(self._find_reverted)
        self._private_steps = cache(self._find_private_steps)
        self._steps_of = cache(versions.steps_of)
        self._returns: dict[tuple[int, str], dict[int, Place]] = {}

    def of(self, step: Step) -> dict[int, Place]:
        """For each line that a restore or rollback put back: who removed it, and its old index."""
        if step.kind not in UNDO_KINDS:
            return {}
        if (step.seq, step.path) not in self._returns:
            self._returns[step.seq, step.path] = self._find_returned(step)
        return self._returns[step.seq, step.path]

    def _find_returned(self, step: Step) -> dict[int, Place]:
        sides = self._versions.diff_of(step)
        waiting: dict[str, list[int]] = {}
        for index in sides.inserted:
            waiting.setdefault(sides.new[index], []).append(index)
        found: dict[int, Place] = {}
        for remover in self._possible_removers(step):
            # Blank lines are everywhere, and no reason to read all of history.
            if found and not any(text.strip() for text in waiting):
                break
            if not waiting.keys().isdisjoint(self._versions.lines(remover.old)):
                removal = self._versions.diff_of(remover)
                for old in removal.deleted:
                    text = removal.old[old]
                    if text in waiting:
                        found[waiting[text].pop(0)] = (remover, old)
                        if not waiting[text]:
                            del waiting[text]
        return found

    def _possible_removers(self, step: Step) -> Iterator[Step]:
        """Newest first: the steps that this restore or rollback may have undone."""
        layout, data = self._store.layout, self._versions.data
        reverted = self._reverted(step.seq)
        own = self._under_all_names(step.path)
        file = identify(layout, step.path, data(step.new))
        # A session's file may have had any name.
        private = self._private_steps(reverted) if file else []
        others = [other for other in private if other.path != step.path]
        for other in sorted([*own, *others], key=lambda other: other.seq, reverse=True):
            # A restore names no change, and neither does an undo from the inbox.
            if other.seq < step.seq and other.old and (reverted is None or other.seq in reverted):
                is_other_file = file and other.path != step.path
                if not is_other_file or identify(layout, other.path, data(other.old)) == file:
                    yield other

    def _find_reverted(self, seq: int) -> frozenset[int] | None:
        store = self._store
        names = queries.change(store, seq).trailers("Reverts")
        found = (queries.newest(store, id=n) or queries.newest(store, commit=n) for n in names)
        return frozenset(change.seq for change in found if change) if names else None

    def _find_private_steps(self, among: frozenset[int] | None) -> list[Step]:
        store, layout = self._store, self._store.layout
        if among is None:
            folders = set(layout.private_folders)
            return [step for top in folders for step in queries.uncommon_steps_under(store, top)]
        steps = (step for seq in among for step in self._versions.steps_in(seq))
        return [step for step in steps if layout.is_private(step.path)]

    def _under_all_names(self, path: str, before: int = LIVE + 1) -> list[Step]:
        """A note's steps, with those from before it was renamed."""
        steps = [step for step in self._steps_of(path) if step.seq < before]
        if steps and steps[0].old is None and not self._store.layout.is_private(path):
            for old, new in self._versions.renames(steps[0].seq).items():
                if new == path:
                    return [*self._under_all_names(old, steps[0].seq), *steps]
        return steps
