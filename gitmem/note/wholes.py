"""Code blocks, `§` entries and wrapped items: half of one is worse than all of it."""

from __future__ import annotations

from gitmem.note.reading import CLOSING, COMMENT, ENTRY, FENCE, GENERATED, ITEM, TEXT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.note.change import Tree

_KINDS = (FENCE, COMMENT, ENTRY, GENERATED)


class Whole:
    """One of them in three versions. `start` is its first line, and `keys` all that it ever had."""

    def __init__(self, start: int, base: Tree, theirs: Tree, ours: Tree) -> None:
        self.start, self.keys = start, {start}
        self._base, self._theirs, self._ours = base, theirs, ours

    def written_by(self, side: Tree) -> set[int]:
        """The lines that this side added or reworded."""
        base = self._base
        present = self.keys & side.keys()
        return {key for key in present if key not in base or not base[key].says_the_same(side[key])}

    def is_removed_by(self, side: Tree) -> bool:
        """A code block that was never closed only seemed to hold what stands below it."""
        base = self._base
        if self.start not in base or self.start in side:
            return False
        is_closed = any(base[key].kind == CLOSING for key in self.keys & base.keys())
        return is_closed or base[self.start].kind != FENCE

    def clash(self) -> tuple[str, str] | None:
        """If both sides altered one line of it: a line that only theirs has, and one of ours."""
        base, theirs, ours = self._base, self._theirs, self._ours
        if self.start not in theirs or self.start not in ours or ours[self.start].kind == ITEM:
            return None
        their_edits, our_edits = self.written_by(theirs), self.written_by(ours)
        same = {key for key in their_edits & our_edits if theirs[key].says_the_same(ours[key])}
        their_edits, our_edits = their_edits - same, our_edits - same
        is_replaced = any(key not in theirs and key not in ours for key in self.keys & base.keys())
        is_clash = is_replaced or their_edits & our_edits or ours[self.start].kind == GENERATED
        if not (their_edits and our_edits and is_clash):
            return None
        return theirs[min(their_edits)].text, ours[min(our_edits)].text


def wholes_with(keys: Iterable[int], base: Tree, theirs: Tree, ours: Tree) -> list[Whole]:
    """Those that hold one of these lines in any version."""
    versions = [_starts(tree) for tree in (base, theirs, ours)]
    wanted = {starts[key] for key in keys for starts in versions if key in starts}
    found = {start: Whole(start, base, theirs, ours) for start in sorted(wanted)}
    for starts in versions:
        for key, start in starts.items():
            if start in found:
                found[start].keys.add(key)
    return list(found.values())


def _starts(tree: Tree) -> dict[int, int]:
    found = {}
    for key, node in tree.items():
        if parent := tree.get(node.parent):
            is_wrapped = parent.kind == ITEM and node.kind == TEXT and not node.gap
            if is_wrapped or parent.kind in _KINDS:
                found[key] = found[node.parent] = node.parent
    return found
