"""Merging two versions of a file line by line. There are no conflicts and no markers.

The result does not depend on which version is called ours.
"""

from __future__ import annotations

import heapq
import re
from collections import Counter
from itertools import accumulate

from gitmem.record import Record
from gitmem.text import markdown
from gitmem.text.formats.checkpoint import Checkpoint
from gitmem.text.formats.entries import entry_id, parse_entry
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE
from gitmem.text.lines.phrases import is_distinctive
from gitmem.text.markdown import heading_level, is_bullet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

Block = tuple[str, ...]  # a line with its indented lines, or a fenced run of code
Headings = tuple[str, ...]  # outermost first
_FENCES = ("```", "~~~")
_BOOKKEEPING = ("_last_updated:", "<!-- cursor:")


class MergedLines(Record):
    lines: list[str]
    both_kept: list[tuple[str, str]] = []  # two rewordings of one line
    revived: int = 0  # lines that one side removed, kept because the other reworded them


class _Side:
    """One side's change: what became of each base line, and what stands before it."""

    def __init__(self, base: Sequence[str], lines: Sequence[str]) -> None:
        sides = Alignment(base, lines)
        self.lines = lines
        self.now = {i: j for i in range(len(base)) if (j := sides.follow(i)) != GONE}
        self.in_place = _in_place(sides)
        self.gaps: dict[int, list[int]] = {}
        anchors = {j: i for i, j in self.in_place.items()}
        gap = 0
        for index in range(len(lines)):
            if index in anchors:
                gap = anchors[index] + 1
            else:
                self.gaps.setdefault(gap, []).append(index)
        self.texts: dict[int, list[str]] = {}  # what stands for a line that moved
        top: Headings = ()
        self._headings = list(accumulate(lines, _headings_after, initial=top))

    def text(self, index: int) -> str | None:
        return self.lines[self.now[index]] if index in self.now else None

    def inserted(self, gap: int) -> Iterator[tuple[Headings, Block]]:
        """What this side put in a gap, each block with the headings that it stands under."""
        indexes = self.gaps.get(gap, [])
        above = self._headings[indexes[0]] if indexes else ()
        for block in _blocks([x for j in indexes for x in self.texts.get(j, [self.lines[j]])]):
            yield () if entry_id(block[0]) else above, block  # an ID is one entry anywhere
            above = _headings_after(above, block[0])


def _headings_after(above: Headings, line: str) -> Headings:
    level = heading_level(line)
    return (*(x for x in above if heading_level(x) < level), line.rstrip()) if level else above


def _in_place(sides: Alignment) -> dict[int, int]:
    """The base lines that kept their place among the others, reworded or not."""
    places: dict[int, int] = {}
    ceilings, ceiling = [0] * len(sides.old), len(sides.new)
    for index in reversed(range(len(sides.old))):
        ceilings[index] = ceiling
        ceiling = ceiling if sides.stayed[index] == GONE else sides.stayed[index]
    floor = GONE
    for index, stayed in enumerate(sides.stayed):
        now = stayed if stayed != GONE else sides.reworded.get(index, GONE)
        if floor < now < ceilings[index]:
            places[index] = floor = now
    return places


def merge_lines(base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> MergedLines:
    if ours == theirs or base in (ours, theirs):
        return MergedLines(lines=list(theirs if base == ours else ours))
    first, second = (_Side(base, lines) for lines in sorted((list(ours), list(theirs))))
    result = MergedLines(lines=[])
    standing: dict[int, list[str]] = {}
    for index, line in enumerate(base):
        texts = _fate(line, first.text(index), second.text(index), result)
        movers = [s for s in (first, second) if index in s.now and index not in s.in_place]
        for side in movers:
            side.texts[side.now[index]] = texts if side is movers[0] else []
        standing[index] = [] if movers else texts
    # The same item, added on both sides in different places of one section, is kept once.
    added = Counter(item for gap in first.gaps for item in first.inserted(gap) if _is_item(item[1]))
    for gap in range(len(base) + 1):
        here = [block for _, block in first.inserted(gap)]
        others = []
        for headings, block in second.inserted(gap):
            added[headings, block] -= 1
            if added[headings, block] < 0 or block in here:
                others.append(block)
        result.lines += [x for block in _joined(here, others, gap == 0) for x in block]
        result.lines += standing.get(gap, ())
    return result


def _fate(line: str, one: str | None, other: str | None, result: MergedLines) -> list[str]:
    changed = [text for text in (one, other) if text is not None and text.rstrip() != line.rstrip()]
    if one is None or other is None:
        result.revived += bool(changed)  # the new words are an addition, and additions stay
        return changed
    if len(changed) < 2 or one.rstrip() == other.rstrip():
        return changed[:1] or [other if one == line else one]
    if entry_id(one) and entry_id(one) == entry_id(other):  # an ID names one entry
        other = re.sub(r" ?<!-- id:[^>]*-->", "", other)
    result.both_kept.append((one, other))
    return [one, other]


def _blocks(lines: list[str]) -> list[Block]:
    blocks, start = [], 0
    while start < len(lines):
        if lines[start].startswith(_FENCES):
            closing = (i for i in range(start + 1, len(lines)) if lines[i].startswith(_FENCES))
            end = next(closing, start) + 1
        else:
            end = (
                markdown.block_end(lines, start, len(lines)) if lines[start].strip() else start + 1
            )
        blocks.append(tuple(lines[start:end]))
        start = end
    return blocks


def _is_item(block: Block) -> bool:
    return is_bullet(block[0]) and is_distinctive("".join(block))


def _joined(one: list[Block], other: list[Block], is_top: bool) -> list[Block]:
    """What both sides put in one place. Sections with the same heading become one."""
    if not (one and other) or one == other:
        return one or other
    preambles: list[list[Block]] = []
    if is_top:
        ends = [_preamble_length(blocks) for blocks in (one, other)]
        preambles = [blocks[:end] for blocks, end in zip((one, other), ends, strict=True) if end]
        one, other = one[ends[0] :], other[ends[1] :]
    if len(preambles) == 2:
        preambles = [[*_union(preambles[0][:-1], preambles[1][:-1]), preambles[0][-1]]]
    return [*(preambles[0] if preambles else ()), *_joined_sections(one, other)]


def _joined_sections(one: list[Block], other: list[Block]) -> list[Block]:
    """Subsections are joined only within their own section."""
    (lead, sections), (other_lead, other_sections) = _outline(one), _outline(other)
    free = {heading: index for index, (heading, _) in reversed(list(enumerate(sections)))}
    for heading, body in other_sections:
        if heading in free:
            index = free.pop(heading)
            sections[index] = (heading, _joined_sections(sections[index][1], body))
        else:
            sections.append((heading, body))
    # A deeper heading belongs to what stands above, and must not fall under the other side's.
    sections.sort(key=lambda section: -heading_level(section[0][0]))
    return [*_union(lead, other_lead), *(b for heading, body in sections for b in (heading, *body))]


def _preamble_length(blocks: list[Block]) -> int:
    return markdown.preamble_end([block[0] for block in blocks])


def _outline(blocks: list[Block]) -> tuple[list[Block], list[tuple[Block, list[Block]]]]:
    """What stands before the first heading, and each section with its subsections."""
    lead: list[Block] = []
    sections: list[tuple[Block, list[Block]]] = []
    for block in blocks:
        level = heading_level(block[0])
        if level and (not sections or level <= heading_level(sections[-1][0][0])):
            sections.append((block, []))
        else:
            (sections[-1][1] if sections else lead).append(block)
    return lead, sections


def _union(one: list[Block], other: list[Block]) -> list[Block]:
    if other and other[0][0][:1] in (" ", "\t"):  # it continues the line above
        one, other = other, one
    held = Counter(one)
    new = []
    for block in other:
        held[block] -= 1
        if held[block] < 0 or not block[0].strip():
            new.append(block)
    filled = [index for index, block in enumerate(new) if "".join(block).strip()]
    if not (filled and one):
        return one or other
    end = max((i + 1 for i, block in enumerate(one) if "".join(block).strip()), default=0)
    closing = max(one[end:], new[filled[-1] + 1 :], key=len)
    one, new = one[:end], new[0 if end else filled[0] : filled[-1] + 1]
    times = {block: parse_entry(block).time or "" for block in (*one, *new)}
    if all(times.values()):
        return [*heapq.merge(one, new, key=times.__getitem__), *closing]
    return [*one, *new, *closing]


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
