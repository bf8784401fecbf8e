"""What two sides both added stands once, and what each added in one place stays whole."""

from __future__ import annotations

import heapq
from itertools import takewhile

from gitmem.note.change import END, LAST_TURN
from gitmem.note.reading import (
    ENTRY,
    FENCE,
    FRAMES,
    FRONT_MATTER,
    GENERATED,
    HEADINGS,
    INSIDE,
    ITEM,
    KEY_LINE,
    TABLE,
    TEXT,
    TOP,
    UNITS,
)
from gitmem.text.formats.entries import entry_id, parse_entry
from gitmem.text.markdown import field_name, is_field
from gitmem.text.matching import common_length
from gitmem.text.phrases import is_distinctive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Hashable

    from gitmem.note.change import Position, Tree


class _Additions:
    """One side's new lines, by parent and in order."""

    def __init__(self, tree: Tree, base: Tree) -> None:
        self.tree = tree
        self.under: dict[int, list[int]] = {}
        for key, node in tree.items():
            if key not in base and key != END:
                self.under.setdefault(node.parent, []).append(key)
        for keys in self.under.values():
            keys.sort(key=lambda key: tree[key].position)

    def lines(self, *keys: int) -> tuple[str, ...]:
        """With all that hangs on them."""
        found, pending = [], list(reversed(keys))
        while pending:
            found.append(self.tree[key := pending.pop()].text.rstrip())
            pending += reversed(self.under.get(key, ()))
        return tuple(found)

    def runs(self, parent: int) -> dict[Position, list[int]]:
        """By the gap between old lines that they were put into."""
        found: dict[Position, list[int]] = {}
        for key in self.under.get(parent, ()):
            found.setdefault(self.tree[key].position[:-2], []).append(key)
        return found


def same_lines(base: Tree, theirs: Tree, ours: Tree, *, by_words_alone: bool) -> dict[int, int]:
    """From a key that `ours` added to the key under which `theirs` added the same line.

    Two writers' equal lines may belong to different records. But a line that an undo brings
    back, or one in a list of records, is known `by_words_alone`.
    """
    first, second = _Additions(theirs, base), _Additions(ours, base)
    same: dict[int, int] = {}
    pending = [(key, key) for key in first.under if key in base or key == TOP]
    while pending:
        one, other = pending.pop()
        if one not in first.under or other not in second.under:
            continue
        found = {} if by_words_alone else _same_runs(first, one, second, other)
        free: dict[Hashable, list[int]] = {}
        taken = set(found.values())
        for key, name in reversed(_names(first, one, by_words_alone).items()):
            if key not in taken:
                free.setdefault(name, []).append(key)
        for key, name in _names(second, other, by_words_alone).items():
            keys = None if key in found else free.get(name)
            if keys and (by_words_alone or not _is_namesake(first, keys[-1], second, key)):
                found[key] = keys.pop()
        same |= found
        pending += [(theirs_key, ours_key) for ours_key, theirs_key in found.items()]
    return same


def _same_runs(first: _Additions, one: int, second: _Additions, other: int) -> dict[int, int]:
    """A passage that starts the other side's in the same gap, or that equals one elsewhere."""
    found: dict[int, int] = {}
    their_runs = first.runs(one)
    elsewhere = {first.lines(*run): run for run in their_runs.values()}
    for gap, run in second.runs(other).items():
        lines, beside = second.lines(*run), their_runs.get(gap, [])
        theirs = first.lines(*beside)
        if beside and common_length(lines, theirs) == min(len(lines), len(theirs)):
            found |= zip(run, beside, strict=False)
            elsewhere.pop(theirs, None)
        elif len(lines) > 1 and lines in elsewhere and is_distinctive("".join(lines)):
            found |= zip(run, elsewhere.pop(lines), strict=False)
    return found


def _names(side: _Additions, parent: int, by_words_alone: bool) -> dict[int, Hashable]:
    """What each line is known by, if it means the same wherever it stands under its parent."""
    tree = side.tree
    names: dict[int, Hashable] = {}
    unit = tree[parent].kind if parent != TOP else ""
    has_caption = False
    for key in side.under[parent]:
        node = tree[key]
        text, is_parent = node.text.rstrip(), key in side.under
        if node.kind in (*FRAMES, FRONT_MATTER):
            names[key] = (node.kind,)
        elif unit == FRONT_MATTER:
            names[key] = field_name(text) or text
        elif node.kind in (*HEADINGS, KEY_LINE, GENERATED) or entry_id(text):
            names[key] = text
        elif by_words_alone:
            names[key] = side.lines(key) if node.kind == FENCE else text
        elif node.kind == ENTRY or (is_parent and node.kind not in UNITS and not has_caption):
            names[key] = side.lines(key)
        elif node.kind == TEXT:
            has_caption = True
        elif (node.kind == ITEM or unit == TABLE) and not (has_caption or is_field(text)):
            names[key] = text
    return names


def _is_namesake(first: _Additions, one: int, second: _Additions, other: int) -> bool:
    """Whether two headings in different places have only their words in common."""
    node, ours = first.tree[one], second.tree[other]
    if node.kind not in HEADINGS or node.position[:-2] == ours.position[:-2]:
        return False
    return set(first.lines(one)[1:]).isdisjoint(second.lines(other)[1:])


def join_runs(merged: Tree, base: Tree, theirs: Tree, ours: Tree) -> None:
    """Where both sides added lines in one gap, their lists go first, and entries by their time."""
    added = _Additions(merged, base)
    for parent in added.under:
        for gap, whole_run in added.runs(parent).items():
            shared = [at for at, key in enumerate(whole_run) if key in theirs and key in ours]
            run = whole_run[shared[-1] + 1 if shared else 0 :]
            sides = [k for k in run if k in theirs], [k for k in run if k not in theirs]
            if not all(sides) or any(merged[key].kind == INSIDE for key in run):
                continue
            lists = [list(takewhile(lambda k: merged[k].kind == ITEM, side)) for side in sides]
            times = {key: parse_entry([merged[key].text]).time or "" for key in lists[0] + lists[1]}
            is_timed = all(times.values())
            order = list(heapq.merge(*lists, key=times.__getitem__) if is_timed else times)
            for number, key in enumerate(order + [key for key in run if key not in times]):
                merged[key] = merged[key]._replace(position=(*gap, LAST_TURN + 1, number))
