"""Lines that a rollback leaves, because what was written later would change its meaning."""

from __future__ import annotations

from gitmem.text.lines.matching import GONE
from gitmem.text.outline import Outline

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.text.lines.align import Alignment


def rest_of_units(outline: Outline, drop: Collection[int], later: Collection[int]) -> set[int]:
    """Half a code block, `§` entry or wrapped sentence is worse than all of it."""
    spans = set()
    for index in later:
        if outline.unit_kind(index) in ("fence", "entry", "comment"):
            if outline.unit(index).start in drop or outline.unit(index).start in later:
                spans.add(outline.unit(index))
        elif outline.is_item(outline.paragraph(index).start):
            start, *rest = outline.paragraph(index)
            wrapped = [i for i in rest if outline.parent(i) == start]
            if wrapped and (index == start or index in wrapped):
                spans.add(range(start, wrapped[-1] + 1))
    return {index for span in spans for index in span if index in drop}


def changed_owners(outline: Outline, drop: Collection[int], since: Alignment) -> dict[int, bool]:
    """Headings and parents that a later line hangs on, and that were about something else before.

    `since` leads from before the change to now. The value says whether the earlier line had lines
    of its own, and so returns as a record beside this one.
    """
    origins = {new: old for old in since.changed if (new := since.follow(old)) in drop}
    if not origins:
        return {}
    before = Outline(since.old, entries=outline.has_entries)
    was_there = {new for new in since.stayed if new != GONE}
    found = {}
    for owner, old in origins.items():
        below = [i for i in outline.block(owner)[1:] if outline.is_content(i) and i not in drop]
        if below and was_there.isdisjoint(below) and outline.unit_kind(owner) is None:
            found[owner] = len(before.block(old)) > 1
    return found
