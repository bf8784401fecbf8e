"""Joining what two sides added in one place, so that each side's records stay whole."""

from __future__ import annotations

import heapq
from collections import Counter
from itertools import takewhile

from gitmem.record import Record
from gitmem.text.formats.entries import entry_id, parse_entry
from gitmem.text.lines.matching import common_length
from gitmem.text.lines.phrases import is_distinctive
from gitmem.text.merging.nodes import Node
from gitmem.text.outline_blocks import is_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_LISTED = ("item", "row")


class Block(Record):
    """A merged node, and its lines with all that hangs on it."""

    node: Node
    lines: tuple[str, ...]


def whole_records(run: list[Block]) -> Iterator[Block]:
    """The blocks of a run that mean the same wherever they stand under their heading."""
    has_caption = False
    for block in run:
        kind, first = block.node.kind, block.lines[0]
        is_record = len(block.lines) > 1 and kind in ("item", "text")
        is_statement = kind in _LISTED and is_distinctive(first) and not is_field(first)
        if kind == "entry" or entry_id(first) or (not has_caption and (is_record or is_statement)):
            yield block
        elif kind == "text":
            has_caption = True


def without_repeats(run: list[Block], known: Counter[tuple[str, ...]]) -> list[Block]:
    """The run without the whole records that the other side has added too."""
    repeated = set()
    for block in whole_records(run):
        if known[block.lines] > 0:
            known[block.lines] -= 1
            repeated.add(id(block))
    kept: list[Block] = []
    gap: tuple[str, ...] = ()
    for block in run:
        if id(block) in repeated:
            gap = gap or block.node.gap
        else:
            kept.append(_with_gap(block, block.node.gap or gap))
            gap = ()
    return kept


def without_repeated_runs(
    runs: dict[int, list[Block]], others: dict[int, list[Block]]
) -> dict[int, list[Block]]:
    """A passage that the other side added word for word, in another place, stands once."""
    elsewhere = [_lines(run) for place, run in others.items() if place not in runs]
    kept = {}
    for place, run in runs.items():
        if len(lines := _lines(run)) > 1 and lines in elsewhere and is_distinctive("".join(lines)):
            elsewhere.remove(lines)
        else:
            kept[place] = run
    return kept


def _lines(run: list[Block]) -> list[str]:
    return [line for block in run for line in block.lines]


def joined(one: list[Block], other: list[Block], known: Counter[tuple[str, ...]]) -> list[Block]:
    """Both runs. `known` holds the whole records that `one`'s side added under this heading."""
    shared = _shared_start(one, other)
    start, one, other = one[:shared], one[shared:], other[shared:]
    known.subtract(block.lines for block in whole_records(start))
    ours, theirs = _lines(one), _lines(other)
    if one and other and common_length(ours, theirs) == min(len(ours), len(theirs)):
        return [
            *start,
            *(one if len(ours) >= len(theirs) else without_repeats(other, known - _count(one))),
        ]
    other = without_repeats(other, known)
    if not (one and other):
        return [*start, *one, *other]
    # A list item would fall under the other side's label, so the items of both go first.
    heads = [list(takewhile(lambda block: block.node.kind in _LISTED, run)) for run in (one, other)]
    rests = [one[len(heads[0]) :], other[len(heads[1]) :]]
    if all(parse_entry(block.lines).time for block in (*heads[0], *heads[1])):
        heads = [list(heapq.merge(*heads, key=lambda block: parse_entry(block.lines).time or ""))]
    elif all(heads) and not any(block.node.gap or is_field(block.lines[0]) for block in heads[1]):
        listed = {block.lines for block in heads[0]}
        heads[1] = [block for block in heads[1] if block.lines not in listed]
    result = start
    for number, part in enumerate(sorted(filter(None, [*heads, *rests]), key=_rank)):
        if number and _would_run_together(result[-1], part[0]):
            part = [_with_gap(part[0], ("",)), *part[1:]]
        result += part
    return result


def _count(run: list[Block]) -> Counter[tuple[str, ...]]:
    return Counter(block.lines for block in whole_records(run))


def _shared_start(one: list[Block], other: list[Block]) -> int:
    """How many blocks both runs start with, cut back to where a record ends."""
    length = common_length([b.lines for b in one], [b.lines for b in other])
    ends = {id(block) for block in whole_records(one[:length])}
    while length and id(one[length - 1]) not in ends:
        if all(len(run) == length or run[length].node.gap for run in (one, other)):
            break
        length -= 1
    return length


def _rank(part: list[Block]) -> tuple[int, int]:
    """What continues the lines above goes first, and among lists the most deeply indented."""
    first = part[0]
    if first.node.kind in _LISTED:
        return 2 if first.node.gap else 1, len(first.lines[0].lstrip()) - len(first.lines[0])
    is_plain_text = all(block.node.kind == "text" and len(block.lines) == 1 for block in part)
    return 0 if is_plain_text and not first.node.gap else 3, 0


def _would_run_together(above: Block, below: Block) -> bool:
    kinds = (above.node.kind, below.node.kind)
    if below.node.gap or below.node.kind in ("heading", "row") or "key line" in kinds:
        return False
    is_label = below.node.kind == "text" and len(below.lines) > 1
    return "table" in kinds or is_label or kinds == ("item", "text")


def _with_gap(block: Block, gap: tuple[str, ...]) -> Block:
    return block.replace(node=block.node.replace(gap=gap))
