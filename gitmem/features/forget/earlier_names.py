"""The names that a file had before.

A rename that is missed leaves the text in history, so this looks further than the rule that
follows lines. What is only likely is named for the user, since an erasure cannot be undone.
"""

from collections.abc import Iterator

from gitmem.history import queries
from gitmem.history.queries import LIVE
from gitmem.history.versions import Versions
from gitmem.store.index import Step
from gitmem.text.phrases import is_distinctive
from gitmem.text.renames import notes_of, renames

_CHANGES_APART = 10  # a hook may record the two halves of a rename apart


class EarlierNames:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        live = [step for step in versions.live_steps.values() if step.new is None]
        self._deletions = [*queries.deletions(versions.store), *live]
        newest = queries.newest(versions.store)
        self._now = newest.seq if newest else 0

    def of(self, step: Step) -> Iterator[tuple[Step, bool]]:
        """The deletions that may have brought this step its text, and whether that is certain."""
        data = self._versions.data(step.new)
        if not data:
            return
        for deletion in self._deletions:
            if deletion.path == step.path:
                continue
            distance = abs(self._place(deletion.seq) - self._place(step.seq))
            if deletion.old == step.new and (step.old is None or distance == 0):
                yield deletion, True
            elif step.old is None and distance <= _CHANGES_APART:
                yield from self._compared(deletion, step)

    def _place(self, seq: int) -> int:
        return self._now if seq == LIVE else seq

    def _compared(self, deletion: Step, creation: Step) -> Iterator[tuple[Step, bool]]:
        versions = self._versions
        old, new = (notes_of(versions.lines(blob)) for blob in (deletion.old, creation.new))
        # Files made from one template share their short lines.
        telling_old, telling_new = (set(filter(is_distinctive, notes)) for notes in (old, new))
        shared = telling_old & telling_new
        is_renamed = renames({"": versions.data(deletion.old)}, {"": versions.data(creation.new)})
        if deletion.seq == creation.seq:
            went_to = versions.renames(creation.seq).get(deletion.path)
            if went_to:
                if went_to == creation.path:
                    yield deletion, True
                return
        if old and (old <= new or (shared and (is_renamed or shared == telling_old))):
            yield deletion, True
        elif (
            shared
            or len(versions.diff(deletion.path, deletion.old, creation.new).reworded) * 2
            > len(old)
            > 0
        ):
            yield deletion, False
