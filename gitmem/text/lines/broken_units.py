"""A cut through a fence or a table's head changes how all that follows is read.

Such a note has no outline to trust, so those units are closed again by the order of lines alone.
"""

from __future__ import annotations

from gitmem.text.lines.matching import GONE
from gitmem.text.outline import Outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.text.lines.align import Alignment

_MARKS = {"fence": ("```", "~~~"), "table": ("|",)}


def lines_of_broken_units(sides: Alignment) -> list[int]:
    """All that is gone of each unit which lost part of its frame and kept other lines."""
    marks = tuple(mark for some in _MARKS.values() for mark in some)
    if not any(sides.old[index].lstrip().startswith(marks) for index in sides.left):
        return []
    outline, found = Outline(sides.old), []
    is_unpaired = sum(line.lstrip().startswith(_MARKS["fence"]) for line in sides.new) % 2
    for unit in outline.units():
        kind = outline.unit_kind(unit.start)
        if kind not in _MARKS or unit.start == outline.open_fence:
            continue
        frame = unit[:2] if kind == "table" else (unit[0], unit[-1])
        gone = [index for index in frame if sides.stayed[index] == GONE]
        stayed = [index for index in unit if sides.stayed[index] != GONE]
        if not gone or (kind == "fence" and len(gone) > 1):
            continue
        is_left_open = any(map(outline.is_content, stayed)) or (kind == "fence" and is_unpaired)
        if is_left_open and not _is_replaced(sides, gone[0], stayed, _MARKS[kind]):
            is_after_gap = (
                unit.start in gone and unit.start and not sides.old[unit.start - 1].strip()
            )
            found += [unit.start - 1] if is_after_gap else []
            found += [index for index in unit if sides.follow(index) == GONE or index in frame]
    return [index for index in found if sides.stayed[index] == GONE]


def _is_replaced(sides: Alignment, gone: int, stayed: list[int], marks: tuple[str, ...]) -> bool:
    """Whether another such line frames what stayed, as when a fence got a language."""
    filled = [index for index in stayed if sides.old[index].strip()]
    step = -1 if gone < filled[-1] else 1  # from what stayed towards what is gone
    nearest = next(index for index in filled[::-step] if (index - gone) * step < 0)
    index, came = sides.stayed[nearest] + step, set(sides.came)
    while 0 <= index < len(sides.new) and (index in came or not sides.new[index].strip()):
        line = sides.new[index].strip()
        if line.startswith(marks):
            return True
        if not line and marks == _MARKS["table"]:
            return False
        index += step
    return False
