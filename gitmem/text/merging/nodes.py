"""A version of a note as a tree, and which of its nodes an earlier version had too."""

from __future__ import annotations

from collections import Counter

from gitmem.record import Record
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE
from gitmem.text.lines.phrases import is_distinctive
from gitmem.text.markdown import FENCE_MARKS, cells_of
from gitmem.text.outline import ENTRY_SEPARATOR, Outline
from gitmem.text.outline_blocks import is_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

ROOT = -1
WHOLE_KINDS = ("fence", "comment", "front matter", "entry", "generated")


class Node(Record):
    """One line, or lines that only mean something together."""

    kind: str  # one of WHOLE_KINDS, or key line, heading, item, table (its head), row or text
    lines: tuple[str, ...]
    gap: tuple[str, ...] = ()  # the blank lines before it
    level: int = 0
    owner: int = ROOT


class Tree:
    """Nodes by number. A node that `base` has too has its number; new ones count from `offset`."""

    def __init__(
        self, lines: Sequence[str], entries: bool, base: Tree | None = None, offset: int = 0
    ) -> None:
        self.lines = lines
        self.nodes: dict[int, Node] = {}
        self.start_of: dict[int, int] = {}  # for each line, where its node starts
        self.last_gap: tuple[str, ...] = ()
        self._read(Outline(lines, entries=entries))
        if base:
            numbers = {start: start + offset for start in self.nodes} | _same_nodes(base, self)
            self.nodes = {
                numbers[start]: node.replace(owner=numbers.get(node.owner, ROOT))
                for start, node in self.nodes.items()
            }
        self.children: dict[int, list[int]] = {}
        for number, node in self.nodes.items():
            self.children.setdefault(node.owner, []).append(number)

    def _read(self, outline: Outline) -> None:
        index, gap = 0, []
        while index < len(self.lines):
            line = self.lines[index]
            if not line.strip() or (line == ENTRY_SEPARATOR and outline.has_entries):
                gap.append(line)
                index += 1
                continue
            kind, end = _kind_and_end(outline, index)
            owner = outline.unit(index).start if kind == "row" else outline.owner(index)
            self.nodes[index] = Node(
                kind=kind,
                lines=tuple(self.lines[index:end]),
                gap=tuple(gap),
                level=outline.level(index),
                owner=ROOT if owner is None else self.start_of.get(owner, ROOT),
            )
            self.start_of |= dict.fromkeys(range(index, end), index)
            index, gap = end, []
        self.last_gap = tuple(gap)

    def texts_under(self, number: int) -> set[tuple[str, ...]]:
        return {self.nodes[child].lines for child in self.children.get(number, ())}

    def above(self, number: int) -> Iterator[int]:
        """A node's owners, the nearest first, and then ROOT."""
        while number != ROOT:
            number = self.nodes[number].owner
            yield number


def _kind_and_end(outline: Outline, index: int) -> tuple[str, int]:
    kind, unit = outline.unit_kind(index), outline.unit(index)
    if kind == "table":
        return ("table", index + 2) if index == unit.start else ("row", index + 1)
    if kind and unit.start != outline.open_fence:
        return kind, unit.stop
    if index < outline.body_start:
        return "key line", index + 1
    if outline.level(index):
        is_underlined = not outline.lines[index].lstrip().startswith("#")
        return "heading", index + 1 + is_underlined
    return "item" if outline.is_item(index) else "text", index + 1


def _same_nodes(base: Tree, side: Tree) -> dict[int, int]:
    """From a node's start in `side` to its start in `base`."""
    sides = Alignment(base.lines, side.lines)
    votes: Counter[tuple[int, int]] = Counter()
    for index, old in base.start_of.items():
        now = sides.follow(index)
        new = side.start_of.get(now, GONE)
        if new == GONE or _family(base.nodes[old]) != _family(side.nodes[new]):
            continue
        # Fences and rules all look alike, so they count only if all else is equal.
        line = base.lines[index].strip()
        is_frame = len(base.nodes[old].lines) > 1 and (
            line[:3] in FENCE_MARKS or not line.strip("|-:= ")
        )
        if not is_frame or base.nodes[old].lines == side.nodes[new].lines:
            votes[new, old] += 1
    for (new, old), shared in list(votes.items()):
        inside = min(len(base.nodes[old].lines), len(side.nodes[new].lines)) - 2
        is_rewritten = base.nodes[old].kind in ("fence", "entry") and 2 * shared < inside
        if is_rewritten or not _has_same_columns(_head(base, old), _head(side, new)):
            del votes[new, old]
    if all(0 in tree.nodes and tree.nodes[0].kind == "front matter" for tree in (base, side)):
        votes[0, 0] += 1
    same: dict[int, int] = {}
    _pair(same, [pair for pair, _ in votes.most_common()])
    _pair(same, _renamed_owners(base, side, same))
    for new in side.nodes:  # from the top, since a line's place depends on the lines above it
        if new in same and _is_another_field(base, side, same, new):
            del same[new]
    return same


def _head(tree: Tree, number: int) -> list[str]:
    """The columns' names, for a table or one of its rows."""
    node = tree.nodes[number]
    if node.kind not in ("table", "row"):
        return []
    head = tree.nodes[node.owner] if node.kind == "row" else node
    return cells_of(head.lines[0])


def _has_same_columns(old: list[str], new: list[str]) -> bool:
    """A column may get another name. With one more, or in another order, a row says otherwise."""
    if not (old and new):
        return True
    is_in_place = (a == b or (a not in new and b not in old) for a, b in zip(old, new, strict=True))
    return len(old) == len(new) and all(is_in_place)


def _family(node: Node) -> str:
    return node.kind if node.kind in WHOLE_KINDS or len(node.lines) > 1 else "line"


def _pair(same: dict[int, int], pairs: list[tuple[int, int]]) -> None:
    taken = set(same.values())
    for new, old in pairs:
        if new not in same and old not in taken:
            same[new] = old
            taken.add(old)


def _renamed_owners(base: Tree, side: Tree, same: dict[int, int]) -> list[tuple[int, int]]:
    """A heading or parent in quite other words is the same one if it has most of its lines."""
    carried: dict[tuple[int, int], list[str]] = {}
    for new, old in same.items():
        owners = side.nodes[new].owner, base.nodes[old].owner
        if ROOT not in owners and not is_field(line := base.nodes[old].lines[0]):
            carried.setdefault(owners, []).append(line)
    return [
        (new, old)
        for (new, old), lines in carried.items()
        if 2 * len(lines) > len(base.children[old])
        and is_distinctive("".join(lines))
        and side.nodes[new].kind == base.nodes[old].kind
    ]


def _is_another_field(base: Tree, side: Tree, same: dict[int, int], new: int) -> bool:
    """`- Status: paid` under another order is another line, and did not move there."""
    old = same[new]
    if not is_field(base.nodes[old].lines[0]):
        return False
    now_above = [ROOT if owner == ROOT else same.get(owner) for owner in side.above(new)]
    return base.nodes[old].owner not in now_above and now_above[0] not in set(base.above(old))
