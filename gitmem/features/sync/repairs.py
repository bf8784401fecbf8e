"""What a merge must know of the way to each side, since the two ends do not show it.

When two machines mend the same loss, the lines that come back are the same lines. To a plain merge
each side has added lines of its own, and any later edit would double them. And a line that one side
corrected and then removed must not come back, for the other's sake, in its wrong words.
"""

from collections.abc import Iterator
from functools import cached_property

from gitmem.git import trees
from gitmem.git.commits import Commit
from gitmem.git.draft_objects import DraftObjects
from gitmem.note.apply import Merged, carry, merge
from gitmem.text.document import read_lines
from gitmem.text.formats.message import UNDO_KINDS


class Repairs:
    """Those that either side has made since they parted."""

    def __init__(self, objects: DraftObjects, ours: str, theirs: str) -> None:
        self._sides = _Side(objects, ours, theirs), _Side(objects, theirs, ours)

    def merged(self, path: str, base: list[str], tips: list[list[str]], form: str) -> Merged:
        if all(path in side.last_repairs for side in self._sides):
            starts = [side.lines(side.last_repairs[path]) for side in self._sides]
            merged = _merged_after(base, starts, tips, form)
        else:
            starts, merged = [base, base], merge(base, tips[0], tips[1], form)
        if merged.revived:
            sides = zip(self._sides, starts, strict=True)
            corrected = [side.with_corrections(path, start, form) for side, start in sides]
            if corrected != starts:
                return _merged_after(base, corrected, tips, form)
        return merged


class _Side:
    def __init__(self, objects: DraftObjects, tip: str, other: str) -> None:
        self._objects, self._ends = objects, (tip, other)

    @cached_property
    def _commits(self) -> list[Commit]:
        return [self._objects.commit(oid) for oid in self._objects.commits(*self._ends)]

    @cached_property
    def last_repairs(self) -> dict[str, str]:
        """By path: the blob that the last one left."""
        if any(len(commit.parents) != 1 for commit in self._commits):
            return {}  # a repair on a third machine may lack what the base has
        repairs = (commit for commit in self._commits if commit.kind in UNDO_KINDS)
        return {path: now for commit in repairs for path, _, now in self._written_by(commit)}

    def with_corrections(self, path: str, lines: list[str], form: str) -> list[str]:
        made = set()
        for commit in self._commits:
            if commit.trailer("Corrects") or commit.trailer("Reverts") in made:
                made.add(commit.id or commit.oid)
                for written, was, now in self._written_by(commit):
                    if written == path:
                        lines = carry(self.lines(was), self.lines(now), lines, form)
        return lines

    def lines(self, blob: str | None) -> list[str]:
        return read_lines(self._objects.read(blob)) if blob else []

    def _written_by(self, commit: Commit) -> Iterator[tuple[str, str | None, str]]:
        before = self._objects.commit(commit.parents[0]).tree if commit.parents else None
        for path, was, now in trees.differences(self._objects, before, commit.tree):
            if now and now[0] in trees.FILE_MODES:
                yield path, was[1] if was and was[0] in trees.FILE_MODES else None, now[1]


def _merged_after(
    base: list[str], repaired: list[list[str]], tips: list[list[str]], form: str
) -> Merged:
    """The two repairs are merged first, and then what each side has done since."""
    mended = merge(base, repaired[0], repaired[1], form)
    ours, theirs = (
        merge(start, tip, mended.lines, form) for start, tip in zip(repaired, tips, strict=True)
    )
    final = merge(mended.lines, ours.lines, theirs.lines, form)
    steps = (mended, ours, theirs, final)
    final.both_kept = sorted({pair for step in steps for pair in step.both_kept})
    final.revived = sum(step.revived for step in steps)
    return final
