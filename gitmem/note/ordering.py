"""The order in which a tree's lines are written."""

from __future__ import annotations

from itertools import takewhile

from gitmem.note.change import END, Node, just_after
from gitmem.note.reading import (
    CLOSING,
    FENCE,
    FRAMES,
    FRONT_MATTER,
    GAP,
    HEADINGS,
    ITEM,
    KEY_LINE,
    TEXT,
    TOP,
    UNDERLINE,
    fence_mark,
)
from gitmem.text.markdown import is_label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence

    from gitmem.note.change import Position, Tree

# Text goes before the headings beside it, and a deeper heading before a higher one.
_RANKS = {KEY_LINE: -2, FRONT_MATTER: -2, UNDERLINE: -1, CLOSING: 8, GAP: 9}
_RANKS |= {kind: 7 - level for kind, level in HEADINGS.items()}


def by_parents(tree: Tree) -> list[int]:
    """Each line before those that hang on it. One that hangs on nothing in the tree is left out."""
    children: dict[int, list[tuple[int, Position, int]]] = {}
    for key, node in tree.items():
        children.setdefault(node.parent, []).append((_RANKS.get(node.kind, 0), node.position, key))
    order, pending = [], [TOP]
    while pending:
        order.append(key := pending.pop())
        if key in children:
            pending += [child for _, _, child in sorted(children[key], reverse=True)]
    return order[1:]


def bare_labels_moved_down(tree: Tree, order: list[int]) -> Tree:
    """A label without a list of its own would lead the list below it, so it goes after that."""
    moved = {}
    for at, key in enumerate(order):
        label = tree[key]
        if label.kind != TEXT or (below := tree[order[at + 1]]).kind != ITEM:
            continue
        if below.parent == label.parent and below.above != key and is_label(label.text):
            siblings = (tree[k] for k in order[at + 1 :] if tree[k].parent == label.parent)
            *_, last = takewhile(lambda node: node.kind == ITEM, siblings)
            moved[key] = label._replace(position=just_after(last.position))
    return moved


def missing_closings(tree: Tree, order: list[int]) -> list[Node]:
    """For each code block that was never closed, and that would now take in other lines."""
    fences = {key for key, node in tree.items() if node.kind == FENCE}
    if fences:
        fences -= {node.parent for node in tree.values() if node.kind == CLOSING}
        fences -= {order[-2], tree[order[-2]].parent}
    return [Node(fence_mark(tree[key].text), CLOSING, key, (0,), TOP, ()) for key in sorted(fences)]


def is_reframed(before: Tree, after: Tree) -> bool:
    """Whether a unit gains or loses one of its marks, while other lines of it stay.

    That changes how all lines below are read, so the trees say nothing of their places.
    """
    flipped = before.keys() ^ after.keys()
    for tree in (after, before):
        frames = {node.parent: key for key, node in tree.items() if node.kind in FRAMES}
        for start, frame in frames.items():
            if start in tree and (start in flipped) != (frame in flipped):
                return True
    return any(before[key].kind == FENCE for key in flipped & before.keys() - frames.keys())


def as_written(
    tree: Tree, before: Tree, versions: Sequence[Tree], slides: Container[int]
) -> list[int]:
    """The order of `before`, with each line that arrives after the one that it once followed."""
    arriving = {
        key
        for key, node in tree.items()
        if key not in before or (node.place != before[key].place and key not in slides)
    }
    followers: dict[int, list[int]] = {}
    for key in sorted(arriving, key=lambda key: tree[key].position, reverse=True):
        above, passed = tree[key].above, set()
        while above not in tree and above not in passed:
            passed.add(above)
            above = next((version[above].above for version in versions if above in version), TOP)
        followers.setdefault(above if above in tree else TOP, []).append(key)
    staying = [key for key in before if key in tree and key not in arriving and key != END]
    order, pending = [], [*reversed(staying), TOP]
    while pending:
        order.append(key := pending.pop())
        pending += followers.pop(key, ())
    # Lines of two versions may each have followed the other.
    return [*order[1:], *(key for keys in followers.values() for key in keys), END]
