"""Merging two versions of a note. There are no conflicts and no markers.

Each version is a tree of headings, items and units, and each node's children are merged apart,
so a line stays under what it was written under. It does not matter which version is called ours.
"""

from __future__ import annotations

import re
from collections import Counter

from gitmem.record import Record
from gitmem.text.formats.checkpoint import Checkpoint
from gitmem.text.formats.entries import entry_id
from gitmem.text.lines.matching import GONE, match
from gitmem.text.merging.additions import Block, joined, whole_records, without_repeated_runs
from gitmem.text.merging.nodes import ROOT, WHOLE_KINDS, Node, Tree
from gitmem.text.merging.units import merge_front_matter, merge_plain
from gitmem.text.outline import ENTRY_SEPARATOR, has_entries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_BOOKKEEPING = ("_last_updated:", "<!-- cursor:")


class MergedLines(Record):
    lines: list[str]
    both_kept: list[tuple[str, str]] = []  # two rewordings of one line
    revived: int = 0  # lines that one side removed, and that the other reworded or added to


def merge_lines(
    base: Sequence[str], ours: Sequence[str], theirs: Sequence[str], *, entries: bool = False
) -> MergedLines:
    """`entries` says that this is a `§` file, even if no version has two entries yet."""
    if ours == theirs or base in (ours, theirs):
        return MergedLines(lines=list(theirs if base == ours else ours))
    entries = entries or any(map(has_entries, (base, ours, theirs)))
    return _Merge(base, *sorted((list(ours), list(theirs))), entries=entries).result


class _Merge:
    def __init__(
        self, base: Sequence[str], one: Sequence[str], other: Sequence[str], *, entries: bool
    ) -> None:
        self._base = Tree(base, entries)
        self._first = Tree(one, entries, self._base, len(base))
        self._second = Tree(other, entries, self._base, len(base) + len(one))
        self._sides = (self._first, self._second)
        self._movers = self._find_movers()
        self.result = MergedLines(lines=[])
        blocks = self._children(ROOT, ROOT)
        if entries:
            blocks = _separated(blocks)
        gap = _chosen(self._base.last_gap, self._first.last_gap, self._second.last_gap)
        self.result.lines = [*_lines_of(blocks), *(x for x in gap if x != ENTRY_SEPARATOR)]

    def _find_movers(self) -> dict[int, Tree]:
        """The nodes that get another owner, each with the side that gave it that."""
        owners = {number: node.owner for number, node in self._base.nodes.items()}
        movers: dict[int, Tree] = {}
        for side in self._sides:
            for number, node in side.nodes.items():
                if number not in self._base.nodes:
                    owners[number] = node.owner
                elif node.owner != owners[number] == self._base.nodes[number].owner:
                    above = node.owner
                    while above not in (ROOT, number):
                        above = owners[above]
                    if above == ROOT:  # else each side has put the one under the other
                        owners[number], movers[number] = node.owner, side
        return movers

    def _children(self, number: int, twin: int) -> list[Block]:
        """`twin` is the node's number on the second side: another one, if both sides added it."""
        old = self._base.children.get(number, [])
        lists = (self._first.children.get(number, []), self._second.children.get(twin, []))
        if not (old or any(lists)):
            return []
        placed: set[int] = set()
        runs = [
            self._runs(side, old, now, placed) for side, now in zip(self._sides, lists, strict=True)
        ]
        twins: dict[int, int] = {}
        for gap in runs[0].keys() & runs[1].keys():
            twins |= self._twins(runs[0][gap], runs[1][gap])
        twins |= self._distant_twins(runs, twins)
        taken = set(twins.values())
        first, second = (
            {
                gap: [b for n in run if n not in taken for b in self._blocks(n, twins.get(n, n))]
                for gap, run in side.items()
            }
            for side in runs
        )
        second = without_repeated_runs(second, first)
        known = Counter(block.lines for run in first.values() for block in whole_records(run))
        blocks = []
        for gap, stayer in enumerate([*old, None]):
            if gap in first or gap in second:
                blocks += joined(first.get(gap, []), second.get(gap, []), known)
            if stayer is not None and stayer not in placed and stayer not in self._movers:
                blocks += self._blocks(stayer, stayer)
        return sorted(blocks, key=_standing)

    def _runs(
        self, side: Tree, old: list[int], now: list[int], placed: set[int]
    ) -> dict[int, list[int]]:
        """The nodes that a side added or moved here, by how many old ones stand before them."""
        if old == now:
            return {}
        stayed = match(list(map(str, old)), list(map(str, now)))
        anchors = {new: index for index, new in enumerate(stayed) if new != GONE}
        was_here = set(old)
        runs: dict[int, list[int]] = {}
        gap = 0
        for index, number in enumerate(now):
            is_reordered = number in was_here and not (number in self._movers or number in placed)
            if index in anchors:
                gap = anchors[index] + 1
            elif is_reordered or number not in self._base.nodes or self._movers.get(number) is side:
                runs.setdefault(gap, []).append(number)
                placed.add(number)
        return runs

    def _twins(self, one: list[int], other: list[int]) -> dict[int, int]:
        """A section, an entry with an ID or front matter that both sides added becomes one."""
        free: dict[tuple[str, ...], list[int]] = {}
        for number in other:
            if name := self._name(self._second, number):
                free.setdefault(name, []).append(number)
        return {n: same.pop(0) for n in one if (same := free.get(self._name(self._first, n)))}

    def _distant_twins(
        self, runs: list[dict[int, list[int]]], twins: dict[int, int]
    ) -> dict[int, int]:
        """The same in different places, as when both sides restored it. Names alone do not do."""
        paired = {*twins, *twins.values()}
        one, other = ([n for run in side.values() for n in run if n not in paired] for side in runs)
        return {
            number: twin
            for number, twin in self._twins(one, other).items()
            if self._first.nodes[number].kind != "heading"
            or not self._first.texts_under(number).isdisjoint(self._second.texts_under(twin))
        }

    def _name(self, side: Tree, number: int) -> tuple[str, ...]:
        node = side.nodes[number]
        if number in self._base.nodes:
            return ()
        if node.kind in ("front matter", "generated"):
            return (node.kind, node.lines[0].rstrip())
        is_named = node.kind in ("heading", "key line") or entry_id(node.lines[0])
        return _words(node) if is_named else ()

    def _blocks(self, number: int, twin: int) -> list[Block]:
        """A node as merged: not at all, once, or in both sides' wording."""
        old = self._base.nodes.get(number)
        one, other = self._first.nodes.get(number), self._second.nodes.get(twin)
        nodes = self._fate(old, one, other)
        below = _lines_of(self._children(number, twin))
        if below and not nodes and (needed := one or other or old):
            nodes = [needed]  # or what the other side added would belong to the line above
            self.result.revived += needed.kind != "heading"
        return [
            Block(node=node, lines=(*node.lines, *(below if node is nodes[-1] else ())))
            for node in nodes
        ]

    def _fate(self, old: Node | None, one: Node | None, other: Node | None) -> list[Node]:
        changed = [n for n in (one, other) if n and (old is None or _words(n) != _words(old))]
        if one is None or other is None:
            self.result.revived += bool(old and changed)  # new words are an addition, and stay
            return changed
        gap = _chosen(old.gap if old else (), one.gap, other.gap)
        if len(changed) < 2 or _words(one) == _words(other):
            kept = changed[0] if changed else other if old and one.lines == old.lines else one
            return [kept.replace(gap=gap)]
        was = old.lines if old else ()
        if one.kind == "generated":  # its host writes it anew, and knows only one
            return [one.replace(gap=gap)]
        if one.kind == "front matter":
            lines, pairs = merge_front_matter(was, one.lines, other.lines)
            self.result.both_kept += pairs
            return [one.replace(lines=tuple(lines))]
        if (
            one.kind in WHOLE_KINDS
            and not (inside := merge_plain(was, one.lines, other.lines)).has_clash
        ):
            return [one.replace(lines=tuple(inside.lines), gap=gap)]
        if entry_id(one.lines[0]) and entry_id(one.lines[0]) == entry_id(other.lines[0]):
            bare = re.sub(r" ?<!-- id:[^>]*-->", "", other.lines[0])  # an ID names one entry
            other = other.replace(lines=(bare, *other.lines[1:]))
        self.result.both_kept.append((_own_line(one, other), _own_line(other, one)))
        return [one.replace(gap=gap), other.replace(gap=gap if one.kind in WHOLE_KINDS else ())]


def _words(node: Node) -> tuple[str, ...]:
    return tuple(line.rstrip() for line in node.lines)


def _own_line(node: Node, other: Node) -> str:
    return next((line for line in node.lines if line not in other.lines), node.lines[0])


def _chosen(old: tuple[str, ...], one: tuple[str, ...], other: tuple[str, ...]) -> tuple[str, ...]:
    """The blank lines that a side has changed to; of two, the more."""
    return max((gap for gap in (one, other) if gap != old), key=len, default=old)


def _standing(block: Block) -> tuple[int, int]:
    """Text goes before the headings beside it, and a deeper heading before a higher one."""
    if block.node.kind in ("key line", "front matter"):
        return 0, 0
    return (2, -block.node.level) if block.node.level else (1, 0)


def _lines_of(blocks: list[Block]) -> list[str]:
    lines: list[str] = []
    above = None
    for block in blocks:
        is_second_table = above == block.node.kind == "table"
        lines += [*(block.node.gap or ([""] if is_second_table else [])), *block.lines]
        above = block.node.kind
    return lines


def _separated(blocks: list[Block]) -> list[Block]:
    """With a `§` between any two entries, and none before the first."""
    result: list[Block] = []
    for block in blocks:
        gap = block.node.gap
        if not (result and result[-1].node.kind == "entry"):
            gap = () if ENTRY_SEPARATOR in gap else gap
        elif ENTRY_SEPARATOR not in gap:
            gap = (ENTRY_SEPARATOR,)
        result.append(block.replace(node=block.node.replace(gap=gap)))
    return result


def with_one_cursor(merged: MergedLines, ours: Sequence[str], theirs: Sequence[str]) -> MergedLines:
    """A checkpoint has one time and one cursor: those of the side that was saved last."""
    newest = max((ours, theirs), key=lambda lines: (Checkpoint(lines).updated or "", list(lines)))
    lines = list(merged.lines)
    for prefix in _BOOKKEEPING:
        places = [index for index, line in enumerate(lines) if line.startswith(prefix)]
        if len(places) > 1:
            lines[places[0]] = next((x for x in newest if x.startswith(prefix)), lines[places[0]])
            lines = [line for index, line in enumerate(lines) if index not in places[1:]]
    pairs = [pair for pair in merged.both_kept if not pair[0].startswith(_BOOKKEEPING)]
    return merged.replace(lines=lines, both_kept=pairs)
