"""A table's row says the same when its cells stand under the same names, in whatever order."""

from __future__ import annotations

from gitmem.text.lines.places import TOP
from gitmem.text.markdown import cells_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.text.lines.places import Places
    from gitmem.text.outline import Outline


def in_other_columns(places: Places, gone: Collection[int]) -> set[int]:
    """Those that a table in the same place still says, with more columns or in another order."""
    starts = {places.old.unit(i).start for i in gone if places.old.unit_kind(i) == "table"}
    found = set()
    for start in starts:
        home = places.homes.get(places.old_owners.get(start, TOP))
        names = cells_of(places.old.lines[start])
        for table in places.new.units():
            is_there = places.new.unit_kind(table.start) == "table"
            now = cells_of(places.new.lines[table.start])
            if not is_there or places.new_owners.get(table.start) != home or now == names:
                continue
            if len(set(names)) == len(names) and set(names) <= set(now):
                said = set(_rows(places.new, table, names).values())
                rows = _rows(places.old, places.old.unit(start), names)
                found |= {index for index, row in rows.items() if row in said}
    return found.intersection(gone)


def _rows(outline: Outline, table: range, names: list[str]) -> dict[int, tuple[str, ...]]:
    """A table's lines with their cells under these names, unless a cell is under no name."""
    head, rows = cells_of(outline.lines[table.start]), {}
    for index in table:
        if len(cells := cells_of(outline.lines[index])) == len(head):
            rows[index] = tuple(cells[head.index(name)] for name in names)
    return rows
