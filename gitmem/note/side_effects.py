"""Lines that a change only shifted: under another heading, or away from their neighbour.

Such a line is no difference of its own. It is kept or undone with the line that shifted it.
"""

from __future__ import annotations

from gitmem.note.reading import FRAMES, HEADINGS, TEXT, TOP, UNITS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from gitmem.note.change import Tree

_MARKS = (*FRAMES, *UNITS)


def side_effects(
    old: Tree, new: Tree, in_order: Container[int]
) -> tuple[dict[int, int], dict[int, int]]:
    """A change's `slides` and `spacings`. Both trees are in the order of their lines."""
    gone_after = _gone_after(old, new)
    slides: dict[int, int] = {}
    spacings: dict[int, int] = {}
    respaced: list[int] = []
    last = mark = None  # the nearest line above that differs, and the nearest such mark of a unit
    for key, node in new.items():
        for last in gone_after.get(node.above, ()):
            mark = last if old[last].kind in _MARKS else mark
        was = old.get(key)
        if was == node:
            continue
        differs = was is None or not was.says_the_same(node)
        if was and (was.place != node.place or (was.kind != node.kind and not differs)):
            cause = _cause(old, new, key, last, mark) if key in in_order else None
            if cause is not None:
                slides[key] = slides.get(cause, cause)
            differs = differs or cause is None
        elif was and not differs and (was.above == node.above or was.text != node.text):
            respaced.append(key)
        if differs:
            last, mark = key, key if node.kind in _MARKS else mark
        if last is not None:
            spacings |= dict.fromkeys(respaced, last)
            respaced = []
    return slides, spacings


def _gone_after(old: Tree, new: Tree) -> dict[int, list[int]]:
    """The removed lines, by the nearest line above them that stays."""
    found: dict[int, list[int]] = {}
    staying = TOP
    for key in old:
        if key in new:
            staying = key
        else:
            found.setdefault(staying, []).append(key)
    return found


def _cause(old: Tree, new: Tree, key: int, last: int | None, mark: int | None) -> int | None:
    was, node = old[key], new[key]
    if was.parent == node.parent:
        return mark if was.kind != node.kind else None
    parents = [parent for parent in (node.parent, was.parent) if parent != TOP]
    for parent in parents:
        if parent not in old or parent not in new:
            return parent
    for parent in parents:
        if _depth(old[parent].text) != _depth(new[parent].text):
            return parent
    if not was.says_the_same(node):
        return None
    kinds = {tree[parent].kind for parent in parents for tree in (old, new)}
    if was.kind != node.kind or any(old[p].kind != new[p].kind for p in parents):
        return mark
    # A label's list ends at a blank line, which may have come or gone with another line.
    return last if TEXT in kinds and node.kind not in HEADINGS else None


def _depth(line: str) -> int:
    """A heading's level, or an item's indent."""
    return len(line) - len(line.lstrip("# \t"))
