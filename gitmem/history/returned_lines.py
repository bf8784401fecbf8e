"""Lines that a restore or a rollback put back, and the changes that had removed them."""

from __future__ import annotations

from functools import cache, partial

from gitmem.history import queries
from gitmem.history.session_files import identify
from gitmem.store.index import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.history.moved_lines import Place
    from gitmem.history.versions import Versions


UNDO_KINDS = ("restore", "rollback")


class ReturnedLines:
    def __init__(self, versions: Versions) -> None:
        self._versions, self._store = versions, versions.store
        self._change = cache(partial(queries.change, self._store))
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
        sides = self._versions.sides(step.old, step.new)
        waiting: dict[str, list[int]] = {}
        for index in sides.came:
            waiting.setdefault(sides.new[index], []).append(index)
        found: dict[int, Place] = {}
        for remover in self._possible_removers(step):
            # Blank lines are everywhere, and no reason to read all of history.
            if found and not any(text.strip() for text in waiting):
                break
            if not waiting.keys().isdisjoint(self._versions.lines(remover.old)):
                removal = self._versions.sides(remover.old, remover.new)
                for old in removal.left:
                    text = removal.old[old]
                    if text in waiting:
                        found[waiting[text].pop(0)] = (remover, old)
                        if not waiting[text]:
                            del waiting[text]
        return found

    def _possible_removers(self, step: Step) -> Iterator[Step]:
        """Newest first: the steps that this restore or rollback may have undone."""
        layout, data = self._store.layout, self._versions.data
        earlier = self._steps_of(step.path)
        if file := identify(layout, step.path, data(step.new)):
            others = (
                other
                for folder in set(layout.private_folders)
                for other in queries.uncommon_steps_under(self._store, folder)
                if other.path != step.path and identify(layout, other.path, data(other.old)) == file
            )
            earlier = sorted([*earlier, *others], key=lambda other: other.seq)
        reverted = self._change(step.seq).trailers("Reverts")
        for other in reversed(earlier):
            if other.seq < step.seq and other.old:
                change = self._change(other.seq)
                # A restore names no change, and neither does an undo from the inbox.
                if not reverted or (change.id or change.commit) in reverted:
                    yield other
