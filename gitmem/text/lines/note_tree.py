"""A note as a tree of headings, items and units, and that tree written out as lines again."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from gitmem.text.lines.matching import GONE
from gitmem.text.outline import ENTRY_SEPARATOR, Outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from gitmem.text.lines.places import Places
    from gitmem.text.outline import UnitKind

_TEXT, _PREAMBLE = 7, 8  # the ranks after the six of headings; siblings stand in falling rank


class Line:
    """`new` is None for a line that is brought back, and `old` for one written since."""

    __slots__ = ("new", "old", "text")

    def __init__(self, text: str, old: int | None, new: int | None) -> None:
        self.text, self.old, self.new = text, old, new


class Node:
    """One line, or all the lines of a unit."""

    def __init__(self, lines: list[Line], rank: int, kind: UnitKind | None = None) -> None:
        self.lines, self.rank, self.kind = lines, rank, kind
        self.is_item = False
        self.children: list[Node] = []
        self.parent: Node | None = None
        self.position = 0  # among its siblings, before any arrived
        self.came_from: int | None = None  # the old line, if that decided where it stands

    @classmethod
    def of(cls, outline: Outline, index: int, lines: list[Line]) -> Node:
        node = cls(lines, cls.rank_of(outline, index), outline.unit_kind(index))
        node.is_item = outline.is_item(index)
        return node

    @staticmethod
    def rank_of(outline: Outline, index: int) -> int:
        return _PREAMBLE if index < outline.body_start else outline.level(index) or _TEXT

    def append(self, child: Node) -> None:
        child.parent, child.position = self, len(self.children)
        self.children.append(child)

    def take_in(self, arrivals: Iterable[tuple[int, Node]]) -> None:
        """Text stands before the first subheading, or it would be that heading's."""
        ranks = [-child.rank for child in self.children]
        order = [
            (min(max(at, bisect_left(ranks, -node.rank)), bisect_right(ranks, -node.rank)), 0, node)
            for at, node in arrivals
        ]
        order += [(at, 1, n) for at, n in enumerate(self.children) if n.came_from is None]
        order.sort(key=lambda row: (row[0], row[1], -row[2].rank))
        self.children = [node for _, _, node in order]

    def is_dropped(self, drop: Collection[int]) -> bool:
        return bool(self.lines) and all(line.new in drop for line in self.lines)

    def walk(self) -> list[Node]:
        """All below this node, in the order of the note."""
        found, pending = [], [self]
        while pending:
            found.append(node := pending.pop())
            node.children = [child for child in node.children if child.parent is node]
            pending += reversed(node.children)
        return found[1:]


class Rendering:
    """The tree's lines, with the gaps that they had in either version."""

    def __init__(
        self, places: Places, top: Node, bring: Collection[int], drop: Collection[int]
    ) -> None:
        self._places, self._bring, self._drop = places, bring, drop
        self._old, self._new = places.old, places.new
        self._nodes = top.walk()
        self._spans: dict[Node, range] = {}
        self.lines: list[str] = []
        self.positions: dict[int, int] = {}
        self.shifted: dict[int, int] = {}
        last, last_node = Line("", -1, -1), None
        for node in self._nodes:
            start = None
            for line in node.lines:
                if line.new in drop:
                    continue
                self._write_gap(last, line, last_node, node)
                start = len(self.lines) if start is None else start
                if line.new is not None:
                    self.shifted[line.new] = len(self.lines)
                elif line.old is not None:
                    self.positions[line.old] = len(self.lines)
                self.lines.append(line.text)
                last, last_node = line, node
            if start is not None:
                self._spans[node] = range(start, len(self.lines))
        self._write_gap(last, Line("", len(self._old.lines), len(self._new.lines)), last_node, None)

    def culprits(self) -> set[Node]:
        """The nodes whose coming or going gives some line another owner, or breaks a unit."""
        result = Outline(self.lines, entries=self._new.has_entries)
        found: set[Node] = set()
        suspect, is_sound = None, True
        for node in self._nodes:
            is_touched = any(line.new is None or line.new in self._drop for line in node.lines)
            is_carried = node.parent is not None and node.parent.came_from is not None
            if (node.came_from is not None or is_touched) and not (is_carried and suspect):
                suspect = node
            if node in self._spans and not self._is_read_as_meant(node, result):
                if is_sound:  # what follows a fault often fails for the same reason
                    found.add(suspect or node)
                is_sound = False
            elif node in self._spans:
                is_sound = True
        return found

    def _is_read_as_meant(self, node: Node, result: Outline) -> bool:
        span = self._spans[node]
        if (
            result.unit_kind(span.start) != node.kind
            or Node.rank_of(result, span.start) != node.rank
        ):
            return False
        if node.kind and result.unit(span.start).start != span.start:
            return False
        owner = result.owner(span.start)
        meant = self._spans.get(node.parent) if node.parent else None
        if owner == (meant.start if meant else None):
            return True
        # Back under the owner that it had before is right too.
        before = None if node.lines[0].old is None else self._old.owner(node.lines[0].old)
        if before is None or owner is None:
            return False
        return owner in (
            self.positions.get(before),
            self.shifted.get(self._places.pairs.get(before, GONE)),
        )

    def _write_gap(self, a: Line, b: Line, above: Node | None, below: Node | None) -> None:
        in_new = self._between(a.new, b.new, self._places.new_owners, self._drop)
        in_old = self._between(a.old, b.old, self._places.old_owners, ())
        is_closed_up = in_new is not None and any(j in self._places.new_owners for j in in_new)
        if self._new.has_entries and above is not below and (in_new is None or is_closed_up):
            self.lines += [ENTRY_SEPARATOR] if above and below and above.kind == "entry" else []
        elif in_new is not None and not (is_closed_up and in_old is not None):
            gap = [index for index in in_new if index not in self._drop]
            if self._new.has_entries and above is not below:
                gap = list(in_new)
            self.shifted.update((j, len(self.lines) + n) for n, j in enumerate(gap))
            self.lines += [self._new.lines[index] for index in gap]
            returning = [
                i for i in in_old or () if i in self._bring and not self._old.lines[i].strip()
            ]
            self._write_old(returning[: max(0, len(in_old or ()) - len(gap))])
            if is_closed_up and not gap and above and below and _must_part(above, below, b):
                self.lines.append("")
        elif in_old is not None:
            self._write_old(in_old)
        elif above and below and above is not below and self._is_parted(a, b, above, below):
            self.lines.append("")

    def _write_old(self, indexes: Iterable[int]) -> None:
        for index in indexes:
            self.positions[index] = len(self.lines)
            self.lines.append(self._old.lines[index])

    @staticmethod
    def _between(
        a: int | None, b: int | None, filled: Collection[int], skipped: Collection[int]
    ) -> range | None:
        """The gap between two lines of one version, if they are neighbours there."""
        if a is None or b is None or b <= a:
            return None
        gap = range(a + 1, b)
        return None if any(i in filled and i not in skipped for i in gap) else gap

    def _is_parted(self, a: Line, b: Line, above: Node, below: Node) -> bool:
        """Whether a blank line goes between two lines that have never been neighbours."""
        if _must_part(above, below, b):
            return True
        after, before = self._has_gap(a, 1), self._has_gap(b, -1)
        if below.is_item and _in_list(above):
            return after and before and _label(below) is None
        if below.rank < _TEXT and (b.new if b.new is not None else b.old) == 0:
            return "" in self._old.lines or "" in self._new.lines
        return after if above.rank < _TEXT and below.rank == _TEXT else after or before

    def _has_gap(self, line: Line, direction: int) -> bool:
        outline, index = (self._old, line.old) if line.new is None else (self._new, line.new)
        beside = (index or 0) + direction
        return 0 <= beside < len(outline.lines) and not outline.lines[beside].strip()


def _in_list(node: Node) -> bool:
    return node.is_item or (node.parent is not None and node.parent.is_item)


def _label(node: Node) -> Node | None:
    """The line of plain text that leads the list which this node is in."""
    parent = node.parent
    while parent and parent.is_item:
        parent = parent.parent
    return parent if parent and parent.rank == _TEXT else None


def _must_part(above: Node, below: Node, line: Line) -> bool:
    """Whether Markdown would take the two for one thing if they touched."""
    if above is below or above.rank != _TEXT or below.rank != _TEXT or below.parent is above:
        return False
    if "table" in (above.kind, below.kind) or not line.text.strip(" -="):
        return True
    if below.is_item:
        return _label(above) is not _label(below) or not (_in_list(above) or above.kind)
    return _in_list(above) and not below.kind and not _in_list(below)
