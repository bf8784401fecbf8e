"""A change as two trees, in which a line has one key however it is moved or reworded."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from gitmem.note.reading import FRAMES, GAP, TOP
from gitmem.text.matching import longest_rise

if TYPE_CHECKING:
    from collections.abc import Collection, Container, Iterable, Mapping, Sequence

    from gitmem.note.note import Note

END = -3  # the key of a node that only holds the blank lines at the end

Position = tuple[int, ...]
LAST_TURN = 2**32
_AFTER_ALL: Position = (2**40,)


class Node(NamedTuple):
    """One line that is not blank, in one version."""

    text: str
    kind: str
    parent: int
    position: Position  # orders siblings, also those of different versions
    above: int  # the line before it, or TOP
    gap: tuple[str, ...]  # the blank lines between the two

    @property
    def place(self) -> tuple[int, Position]:
        return self.parent, self.position

    def says_the_same(self, other: Node) -> bool:
        return self.text == other.text or self.text.rstrip() == other.text.rstrip()

    def placed_as(self, other: Node) -> Node:
        return other._replace(text=self.text)

    def worded_as(self, other: Node) -> Node:
        kind = other.kind if self.parent == other.parent else self.kind
        return self._replace(text=other.text, kind=kind)


Tree = dict[int, Node]


class Version:
    """A tree. If it was read from a note, `keys` has the key of each of that note's lines."""

    def __init__(self, tree: Tree, note: Note | None = None, keys: Sequence[int] = ()) -> None:
        self.tree, self.note, self.keys = tree, note, keys


class Change:
    """`slides` and `spacings` name lines that got another parent, or other blanks, only because
    of another line, and that line. `context` holds further versions, for what a line needs.
    """

    def __init__(
        self,
        before: Version,
        after: Version,
        slides: Mapping[int, int] | None = None,
        spacings: Mapping[int, int] | None = None,
        context: Sequence[Tree] = (),
    ) -> None:
        self.before, self.after = before, after
        self.slides, self.spacings, self.context = slides or {}, spacings or {}, context

    def inverse(self) -> Change:
        return Change(self.after, self.before, self.slides, self.spacings, self.context)

    def differing(self) -> list[int]:
        """The lines that came, went, moved or read otherwise."""
        old, new = self.before.tree, self.after.tree
        found = [key for key, node in new.items() if key not in old or _differs(old[key], node)]
        return found + [key for key in old if key not in new]

    @property
    def is_empty(self) -> bool:
        return self.before.tree.keys() == self.after.tree.keys() and not self.differing()

    def only(self, keys: Collection[int]) -> Change:
        """What happens to these lines, with their frames and with the lines that they shift."""
        old, new = self.before.tree, self.after.tree
        chosen = set(keys)
        flipped = {key for key in chosen if (key in old) != (key in new)}
        for key in old.keys() ^ new.keys():
            node = old.get(key) or new[key]
            if node.kind in FRAMES and node.parent in flipped:
                chosen.add(key)
        tree = dict(old)
        for key in chosen:
            if key not in new:
                tree.pop(key, None)
            elif key in old and self.slides.get(key, key) not in chosen:
                tree[key] = old[key].worded_as(new[key])
            else:
                tree[key] = new[key]
        for key, cause in self.slides.items():
            if cause in chosen and key in tree and key in new:
                tree[key] = tree[key].placed_as(new[key])
        for key, cause in self.spacings.items():
            if cause in chosen and key in tree and key in new:
                tree[key] = respaced(tree[key], new[key])
        return Change(self.before, Version(tree), self.slides, None, [new, *self.context])


def removal(note: Note, indexes: Collection[int]) -> Change:
    start = unchanged(note)
    return Change(start, Version({k: n for k, n in start.tree.items() if k not in indexes}))


def respaced(node: Node, like: Node) -> Node:
    text = like.text if node.says_the_same(like) else node.text
    return node._replace(text=text, gap=like.gap if like.above == node.above else node.gap)


def _differs(old: Node, new: Node) -> bool:
    return old != new and (old.place != new.place or not old.says_the_same(new))


def unchanged(note: Note) -> Version:
    """The note with each line's index as its key."""
    return version_of(note, range(len(note.lines)), [(index,) for index in range(len(note.lines))])


def version_of(note: Note, keys: Sequence[int], positions: Sequence[Position]) -> Version:
    lines, kinds, parents = note.lines, note.kinds, note.parents
    tree: Tree = {}
    above, start = TOP, 0
    make = tuple.__new__  # a third of the time that `Node(...)` takes
    for index in note.filled:
        parent = TOP if parents[index] == TOP else keys[parents[index]]
        gap = tuple(lines[start:index]) if start < index else ()
        fields = lines[index], kinds[index], parent, positions[index], above, gap
        tree[keys[index]] = make(Node, fields)
        above, start = keys[index], index + 1
    tree[END] = Node("", GAP, TOP, _AFTER_ALL, above, tuple(lines[start:]))
    return Version(tree, note, keys)


def just_before(position: Position, turn: int = LAST_TURN + 1, number: int = 0) -> Position:
    """After every position below this one that was given out in an earlier turn."""
    return (*position[:-1], position[-1] - 1, turn, number)


def just_after(position: Position) -> Position:
    return (*position, -1)


def positions_among(
    note: Note, keys: Sequence[int], earlier: Iterable[Tree], steady: Container[int], turn: int
) -> list[Position]:
    """Each line takes a position that it had in one of the `earlier` trees, if that still fits.

    Of two lines that passed each other, the one has not moved whose index is `steady`, and on which
    the first two trees agree. A line without a position goes after all that ever stood in its gap,
    so `turn` must be higher than it was before.
    """
    positions: list[Position] = [()] * len(note.lines)
    first, *others = earlier
    for parent, children in note.children.items():
        home = TOP if parent == TOP else keys[parent]
        own = [keys[index] for index in children]
        found = _positions_in(first, own, home)
        known = list(filter(None, found))
        if known != sorted(known):
            last = _positions_in(others[0], own, home) if others else found
            rows = zip(children, found, last, strict=True)
            kept = [
                position if i in steady and position == was else () for i, position, was in rows
            ]
            found = _filled(_filled([()] * len(own), kept), found)
        for tree in others:
            if not all(found):
                found = _filled(found, _positions_in(tree, own, home))
        following = _AFTER_ALL
        for number in reversed(range(len(children))):
            if position := found[number]:
                following = position
            else:
                position = just_before(following, turn, number)
            positions[children[number]] = position
    return positions


def _positions_in(tree: Tree, keys: list[int], parent: int) -> list[Position]:
    return [node.position if node and node.parent == parent else () for node in map(tree.get, keys)]


def _filled(fixed: list[Position], offered: list[Position]) -> list[Position]:
    """`fixed`, with as many of the offered positions as keep it in rising order."""
    if not any(offered):
        return fixed
    ceilings, ceiling = [], _AFTER_ALL
    for position in reversed(fixed):
        ceiling = position or ceiling
        ceilings.append(ceiling)
    fitting: list[int] = []
    floor: Position = ()
    for number, position in enumerate(offered):
        floor = fixed[number] or floor
        if not fixed[number] and floor < position < ceilings[-1 - number]:
            fitting.append(number)
    result = list(fixed)
    for at in longest_rise([offered[number] for number in fitting]):
        result[fitting[at]] = offered[fitting[at]]
    return result
