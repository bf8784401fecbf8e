"""What a file would hold if no outside edit had lost anything.

That is its text at the start, plus every line added since, minus what gitmem removed on
purpose. A file that passed from one session to another has one baseline for each.
"""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.formats.keys import key_of
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.missing import Missing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.versions import Versions
    from gitmem.store.index import Step
    from gitmem.store.layout import Layout


class Baseline(Record):
    lines: list[str]
    missed: frozenset[int] = frozenset()  # the lines that earlier edits lost
    homeless: list[str] = []  # lost too, and with no place in `lines` that keeps their meaning

    @property
    def key(self) -> str | None:
        return key_in(self.lines)

    def against(self, lines: list[str], layout: Layout, path: str) -> Missing:
        """Its key line is taken to be in place, since nothing else can be mended without it."""
        if (key := self.key) and key_in(lines) is None:
            lines = [self.lines[0], *(line for line in lines if key_in([line]) != key)]
        return Missing(
            Alignment(self.lines, lines),
            entries=layout.is_entry_file(path),
            missed=self.missed,
            is_diary=layout.is_daily_note(path),
        )


def key_in(lines: list[str]) -> str | None:
    return key_of(lines[0].encode(errors="replace")) if lines else None


class Replay:
    """One file's steps, in order."""

    def __init__(self, versions: Versions, steps: list[Step]) -> None:
        self._versions = versions
        self._path, self._layout = steps[0].path, versions.store.layout
        self._with_losses: dict[str | None, Baseline] = {}
        self.displaced: list[Baseline] = []  # of the sessions that no longer have this file
        *earlier, last = steps
        for step in earlier:
            self._take(step)
        current = versions.current(self._path)
        is_plain_edit = last.kind in OUTSIDE_KINDS and last.new == current and not last.other
        # The newest outside edit is left to the caller, who also wants to know what it added.
        self.baseline = self._of(last.old)
        if (
            not is_plain_edit
            or current in self._with_losses
            or self._changes_hands(self.baseline, last)
        ):
            self._take(last)
            self.baseline = self._of(current)

    def _of(self, blob: str | None) -> Baseline:
        return self._with_losses.get(blob) or Baseline(lines=self._versions.lines(blob))

    def _changes_hands(self, before: Baseline, step: Step) -> bool:
        if not (self._layout.is_private(self._path) and before.key):
            return False
        if step.new is None:  # as when its folder is relocated
            return step.kind not in OUTSIDE_KINDS and step.kind != "merge"
        return key_in(self._versions.lines(step.new)) not in (None, before.key)

    def _take(self, step: Step) -> None:
        is_outside = step.kind in OUTSIDE_KINDS
        # The other side of a merge may have deleted the file, and so have no blob.
        sources = [step.old, step.other] if step.other or step.kind == "merge" else [step.old]
        result = Baseline(lines=self._versions.lines(step.new))
        for source in dict.fromkeys([*sources, step.new]):
            # Two machines may come to the same bytes, each by losing lines of its own.
            loses = is_outside and source in sources
            if not (loses or source in self._with_losses):
                continue
            before = self._of(source)
            if not self._changes_hands(before, step):
                result = self._with_lost(before, result, loses)
            elif source in sources:
                missed = frozenset(range(1, len(before.lines))) if loses else before.missed
                self.displaced.append(before.replace(missed=missed))
                self._with_losses.pop(source, None)
        if result.missed or result.homeless or result.key != key_in(self._versions.lines(step.new)):
            self._with_losses[step.new] = result
        else:
            self._with_losses.pop(step.new, None)

    def _with_lost(self, before: Baseline, after: Baseline, loses: bool) -> Baseline:
        """`after` with what it lacks of `before`: anything if it `loses`, else what was missed."""
        missing = before.against(after.lines, self._layout, self._path)
        lines = list(missing.sides.new)
        content = [index for index in missing.content if loses or index in before.missed]
        if missing.are_updated(content):
            content = []
        lost = [i for i in missing.with_headings(content) if loses or i in before.missed]
        homeless = [line for line in (*before.homeless, *after.homeless) if line not in lines]
        shift = len(lines) - len(after.lines)
        missed = {index + shift for index in after.missed}
        if lost:
            placed = missing.restored(lost)
            lines = placed.lines
            missed = {placed.shifted[index] for index in missed if index in placed.shifted}
            missed.update(placed.positions.values())
            homeless += [before.lines[index] for index in lost if index not in placed.positions]
        return Baseline(lines=lines, missed=frozenset(missed), homeless=homeless)
