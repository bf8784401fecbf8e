"""Lines that read alike under several records, such as `- Status: open`.

A diff pairs any two of them. Here a line is first looked for under its own heading and parent.
Every comparison of two versions comes this way, so places go by marks and indents, unparsed.
"""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.markdown import heading_level
from gitmem.text.outline_blocks import is_field, is_label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    Spots = dict[tuple[str, str], list[int]]

_LABEL, _TEXT = 7, 8  # ranks below that of any heading


class Keyed(Record):
    """Both versions, written so that a line can only equal its counterpart in the same place."""

    old: list[str]
    new: list[str]
    revalued: dict[int, int]  # fields that kept their place and name, and have another value


def has_owner(lines: Sequence[str], indexes: Iterable[int]) -> bool:
    """Whether one of these lines is a heading or a parent."""
    return any(
        lines[index].strip() and _rank(lines[index]) < max(_LABEL, _next_rank(lines, index))
        for index in indexes
    )


def in_own_places(old: Sequence[str], new: Sequence[str], pairs: Mapping[int, int]) -> Keyed | None:
    """None unless one of the `pairs` joins two records while a better match stands in place."""
    old_places, new_places = _places(old), _places(new)
    strays = {i: j for i, j in pairs.items() if old_places[i] != new_places[j]}
    if not strays:
        return None
    same = {i: j for i, j in pairs.items() if i not in strays}
    old_spots = _free_spots(old, old_places, set(same))
    new_spots = _free_spots(new, new_places, set(same.values()))
    found: dict[int, int] = {}
    for spot in old_spots.keys() & new_spots.keys():
        found |= _paired(old, old_spots[spot], new, new_spots[spot])
    targets = set(strays.values())
    better = {i: j for i, j in found.items() if i in strays or j in targets}
    if not better:
        return None
    keyed = Keyed(old=list(old), new=list(new), revalued={})
    for i, j in (same | better).items():
        if old[i].rstrip() != new[j].rstrip():
            keyed.revalued[i] = j
            keyed.old[i], keyed.new[j] = f"\n-{i}", f"\n+{j}"
        elif old[i].strip():
            keyed.old[i] = keyed.new[j] = f"\n{i}"
    return keyed


def _rank(line: str) -> int:
    if line[0] == "#" and (level := heading_level(line)):
        return level
    if line[0] not in " \t-+" and line[:2] != "* " and is_label(line):
        return _LABEL
    return _TEXT + len(line) - len(line.lstrip())


def _next_rank(lines: Sequence[str], index: int) -> int:
    return next((_rank(line) for line in lines[index + 1 : index + 3] if line.strip()), 0)


def _places(lines: Sequence[str]) -> list[str]:
    """The words of each line's headings and parents. A blank line is in place anywhere."""
    places, above = [], [(0, "", "")]
    for line in lines:
        if not line.strip():
            places.append("")
            continue
        rank = _rank(line)
        while above[-1][0] >= rank:
            above.pop()
        _, place, owner = above[-1]
        places.append(place := f"{place}\n{owner}")
        above.append((rank, place, line.rstrip()))
    return places


def _free_spots(lines: Sequence[str], places: list[str], taken: set[int]) -> Spots:
    spots: Spots = {}
    for index, line in enumerate(lines):
        if index not in taken and line.strip():
            text = line.rstrip().replace("：", ":")
            name = text.partition(":")[0] if ":" in text and is_field(line) else text
            spots.setdefault((places[index], name), []).append(index)
    return spots


def _paired(
    old: Sequence[str], went: list[int], new: Sequence[str], came: list[int]
) -> dict[int, int]:
    """Equal lines in their order, and then the one line that is left on each side."""
    free: dict[str, list[int]] = {}
    for j in reversed(came):
        free.setdefault(new[j].rstrip(), []).append(j)
    pairs = {i: equal.pop() for i in went if (equal := free.get(old[i].rstrip()))}
    rest = [i for i in went if i not in pairs], [j for equal in free.values() for j in equal]
    return pairs | ({rest[0][0]: rest[1][0]} if len(rest[0]) == len(rest[1]) == 1 else {})
