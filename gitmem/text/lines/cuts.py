"""Where a note was cut, when repeated lines leave a diff the choice.

One fence's mark or table's rule reads like the next. A diff may pair any two of them, but a
repair has to know whose mark is gone.
"""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE, common_length, match
from gitmem.text.markdown import FENCE_MARKS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitmem.text.outline import Outline


def has_unpaired_fence(lines: Sequence[str]) -> bool:
    return sum(line.lstrip().startswith(FENCE_MARKS) for line in lines) % 2 == 1


def aligned_by_neighbours(sides: Alignment, outline: Outline) -> Alignment:
    """The same versions, with each repeated line following the unique lines that it touches."""
    old, new = ([line.rstrip() for line in side] for side in (sides.old, sides.new))
    in_old, in_new = Counter(old), Counter(new)
    anchors = [
        (i, j)
        for i, j in enumerate(sides.stayed)
        if j != GONE and in_old[old[i]] == in_new[old[i]] == 1 and _says_something(old[i])
    ]
    stayed = list(sides.stayed)
    for (a, b), (a_end, b_end) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
        if a + 1 < a_end:
            found = _match_between(old[a + 1 : a_end], new[b + 1 : b_end], outline, a + 1)
            stayed[a + 1 : a_end] = [GONE if j == GONE else b + 1 + j for j in found]
    for index in _borrowed_marks(outline, stayed, new):
        stayed[index] = GONE
    return Alignment(sides.old, sides.new, stayed)


def _borrowed_marks(outline: Outline, stayed: list[int], new: list[str]) -> list[int]:
    """The marks that alone seem to stay of their fence, but frame newly written lines.

    A mark without its pair may be what a cut left, unless new lines stand on both its sides.
    """
    taken, found, is_cut = set(stayed), [], has_unpaired_fence(new)
    for unit in outline.units():
        if outline.unit_kind(unit.start) != "fence" or unit.start == outline.open_fence:
            continue
        kept = [i for i in unit if stayed[i] != GONE and outline.lines[i].strip()]
        if kept in ([unit[0]], [unit[-1]]):
            inward = 1 if kept[0] == unit[0] else -1
            now = stayed[kept[0]]
            outside = range(now - 1, -1, -1) if inward > 0 else range(now + 1, len(new))
            beside = next((index for index in outside if new[index]), None)
            is_among_new = not is_cut or (beside is not None and beside not in taken)
            found += kept * (is_among_new and now + inward not in taken)
    return found


def _says_something(line: str) -> bool:
    return any(map(str.isalnum, line)) and not line.lstrip().startswith(FENCE_MARKS)


def _match_between(old: list[str], new: list[str], outline: Outline, start: int) -> list[int]:
    """As `match`, for the lines between two anchors. `old` begins at line `start`."""
    head, tail = common_length(old, new), common_length(old[::-1], new[::-1])
    if head + tail >= len(new) and (size := len(old) - len(new)) > 0:
        # Lines were only cut. Of the places that give this text, take one that splits least.
        at = min(
            range(head, len(new) - tail - 1, -1),
            key=lambda at: _splits(outline, start + at) + _splits(outline, start + at + size),
        )
        return [*range(at), *[GONE] * size, *range(at, len(new))]
    tail = min(tail, len(old) - head, len(new) - head)
    if start + len(old) == len(outline.lines):
        tail = 0  # what ends the note now may have been appended
    went, came = old[head : len(old) - tail], new[head : len(new) - tail]
    is_rule_gone = bool(went) and _is_table_rule(outline, start + head)
    if is_rule_gone or (has_unpaired_fence(went) and not has_unpaired_fence(came)):
        middle = [GONE] * len(went)
    else:
        middle = [GONE if j == GONE else head + j for j in match(went, came)]
    return [*range(head), *middle, *range(len(new) - tail, len(new))]


def _splits(outline: Outline, index: int) -> bool:
    return index < len(outline.lines) and outline.unit(index).start < index


def _is_table_rule(outline: Outline, index: int) -> bool:
    return outline.unit_kind(index) == "table" and outline.unit(index).start == index - 1
