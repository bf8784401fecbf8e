"""A cut through a fence or a table's head changes how all that follows is read.

Such a note has no outline to trust, so those units are closed again by the order of lines alone.
"""

from __future__ import annotations

from gitmem.text.lines.align import Alignment
from gitmem.text.lines.cuts import aligned_by_neighbours, has_unpaired_fence
from gitmem.text.lines.matching import GONE
from gitmem.text.markdown import FENCE_MARKS
from gitmem.text.outline import Outline

_MARKS = {"fence": FENCE_MARKS, "table": ("|",)}


class Closed:
    """The new version, with each unit whole that lost part of its frame and kept other lines."""

    def __init__(self, sides: Alignment) -> None:
        self.sides = sides
        self.positions: dict[int, int] = {}  # where each old line that came back is in `sides.new`
        self.shifted: dict[int, int] = {}  # and where each new line is, if any came back
        self.torn: set[int] = set()  # the lines of units that cannot be closed
        marks = tuple(mark for some in _MARKS.values() for mark in some)
        went, came = (sides.old[i] for i in sides.left), (sides.new[j] for j in sides.came)
        if not any(line.lstrip().startswith(marks) for line in (*went, *came)):
            return
        outline = Outline(sides.old)
        by_neighbours = aligned_by_neighbours(sides, outline)
        if by_neighbours.stayed != sides.stayed:
            self.sides = by_neighbours
        inserts: dict[int, list[int]] = {}
        for unit in outline.units():
            if not _is_broken(self.sides, outline, unit):
                continue
            if _is_torn(self.sides, outline, unit):
                self.torn.update(unit)
                continue
            for position, index in _insertions(self.sides, outline, unit):
                if index not in (waiting := inserts.setdefault(position, []))[-1:]:
                    waiting.append(index)
        if inserts:
            self._insert(inserts)

    def _insert(self, inserts: dict[int, list[int]]) -> None:
        old, new = self.sides.old, self.sides.new
        lines: list[str] = []
        for position in range(len(new) + 1):
            for index in inserts.get(position, ()):
                self.positions[index] = len(lines)
                lines.append(old[index])
            if position < len(new):
                self.shifted[position] = len(lines)
                lines.append(new[position])
        stayed = [
            self.positions.get(i, self.shifted.get(j, GONE))
            for i, j in enumerate(self.sides.stayed)
        ]
        self.sides = Alignment(old, lines, stayed)


def _is_broken(sides: Alignment, outline: Outline, unit: range) -> bool:
    kind, kept = outline.unit_kind(unit.start), _kept(sides, unit)
    if kind not in _MARKS or unit.start == outline.open_fence or not kept:
        return False
    gone = [index for index in _frame(outline, unit) if sides.stayed[index] == GONE]
    if not gone:
        return kind == "table" and _runs_into_next(sides, outline, unit)
    if kind == "table" and not any(map(outline.is_content, kept)):
        return False
    if kind == "fence" and len(gone) == 2 and not _is_cut_out(sides, unit, kept):
        return False
    return not _is_replaced(sides, gone[0], kept, kind)


def _kept(sides: Alignment, unit: range) -> list[int]:
    return [index for index in unit if sides.stayed[index] != GONE and sides.old[index].strip()]


def _is_cut_out(sides: Alignment, fence: range, kept: list[int]) -> bool:
    """Whether both marks went in cuts. If only they went, or text came, it was made prose."""
    first, last = sides.stayed[kept[0]], sides.stayed[kept[-1]]
    near = range(max(fence.start - 2, 0), min(fence.stop + 2, len(sides.old)))
    gone = [index for index in near if sides.stayed[index] == GONE and sides.old[index].strip()]
    return len(gone) > 2 and set(sides.came).isdisjoint(range(first - 1, last + 2))


def _is_torn(sides: Alignment, outline: Outline, unit: range) -> bool:
    """Whether a line was written into the unit that would end it, once it is closed."""
    kept = _kept(sides, unit)
    inside = range(sides.stayed[kept[0]], sides.stayed[kept[-1]])
    written = [sides.new[index].strip() for index in sides.came if index in inside]
    if outline.unit_kind(unit.start) == "table":
        return any("|" not in line for line in written)
    return any(line.startswith(FENCE_MARKS) for line in written)


def _runs_into_next(sides: Alignment, outline: Outline, table: range) -> bool:
    """Whether a table lost its last rows and the gap below, so that it takes in another's."""
    last = next(index for index in reversed(table) if sides.stayed[index] != GONE)
    following = next((i for i in range(last + 1, len(sides.old)) if sides.stayed[i] != GONE), None)
    if last == table[-1] or following is None:
        return False
    is_touching = sides.stayed[following] == sides.stayed[last] + 1
    return is_touching and outline.unit_kind(following) == "table"


def _frame(outline: Outline, unit: range) -> tuple[int, int]:
    return unit[0], unit[1 if outline.unit_kind(unit.start) == "table" else -1]


def _is_replaced(sides: Alignment, gone: int, stayed: list[int], kind: str) -> bool:
    """Whether another such line frames what stayed, as when a fence got a language."""
    step = -1 if gone < stayed[-1] else 1  # from what stayed towards what is gone
    nearest = next(index for index in stayed[::-step] if (index - gone) * step < 0)
    index, came = sides.stayed[nearest] + step, set(sides.came)
    written = []
    while 0 <= index < len(sides.new) and (index in came or not sides.new[index].strip()):
        written.append(sides.new[index].strip())
        index += step
    if kind == "table":
        return (
            bool(written)
            and written[0].startswith("|")
            and (step < 0 or not written[0].strip("|:- "))
        )
    if not any(line.startswith(FENCE_MARKS) for line in written):
        return False
    # Marks that pair among themselves are other fences', unless the whole note adds up.
    return has_unpaired_fence(written) or not has_unpaired_fence(sides.new)


def _insertions(sides: Alignment, outline: Outline, unit: range) -> list[tuple[int, int]]:
    """What is gone of a unit, each line with the new line that it goes before."""
    old, new, stayed = sides.old, sides.new, sides.stayed
    kept = _kept(sides, unit)
    position, found = stayed[kept[0]], []
    if unit.start < kept[0]:
        index = kept[0] - 1
        while position and stayed[index] == position - 1 and index > unit.start:
            position, index = position - 1, index - 1
        is_touching = position > 0 and new[position - 1].strip()
        if is_touching and unit.start and not old[unit.start - 1].strip():
            found.append((position, unit.start - 1))
    for index in unit:
        if stayed[index] == GONE:
            is_own = index in _frame(outline, unit) or not outline.is_content(index)
            found += [(position, index)] if is_own or sides.follow(index) == GONE else []
        elif old[index].strip() or stayed[index] == position:
            position = stayed[index] + 1
        elif index > kept[-1] or index < kept[0]:
            found.append((position, index))
    is_touching = position < len(new) and new[position].strip()
    if kept[-1] < unit[-1] and is_touching and unit.stop < len(old) and not old[unit.stop].strip():
        found.append((position, unit.stop))
    return found
