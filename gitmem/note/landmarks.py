"""The order of a line that returns and of a later one, where the line between them has gone.

Two versions cannot tell on which side of that line the later one was written. Those between can.
"""

from __future__ import annotations

from itertools import count

from gitmem.note.change import LAST_TURN
from gitmem.note.diff import diff

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.note.change import Tree, Version
    from gitmem.note.note import Note


def gone(base: Tree, theirs: Tree, ours: Tree) -> set[int]:
    """The lines that went from above a returning one, in a gap into which others were written."""
    nodes, found = theirs | base | ours, set[int]()
    passed: list[int] = []
    above_returning, parent = 0, None
    for key in sorted(nodes, key=lambda key: nodes[key].place):
        if nodes[key].parent != parent:
            passed, above_returning, parent = [], 0, nodes[key].parent
        if key in ours:
            found.update(passed[:above_returning] if key not in base else ())
            passed, above_returning = [], 0
        elif key in base:
            passed.append(key)
        else:
            above_returning = len(passed)
    return found


def placed(start: Version, between: Iterable[Note], ours: Version, marks: set[int]) -> Tree:
    """Our lines, each with the position that it got when it was written beside the `marks`."""
    version, unused = start, count(1 + max(start.keys, default=0))

    def at(note: Note | None, turn: int) -> Version:
        assert version.note is not None and note is not None
        sides = diff(version.note, note)
        keys = sides.keys_after(version.keys, unused)
        return sides.version_after(keys, [start.tree, version.tree], turn)

    for turn, note in enumerate(between, 1):
        version = at(note, turn)
        if marks.isdisjoint(version.tree):
            break
    version = at(ours.note, LAST_TURN)
    return {
        key: ours.tree[key]._replace(position=version.tree[own].position)
        for key, own in zip(ours.keys, version.keys, strict=True)
        if key in ours.tree and own in version.tree
    }
