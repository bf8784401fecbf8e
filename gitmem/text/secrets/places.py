"""Which value belongs behind a mask. Equal masked lines are told apart by where they stand."""

from __future__ import annotations

from collections import Counter

import xxhash

from gitmem.text.markdown import heading_level

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    # Digests of its heading and of the plain line above it, then "2/3" for the second of three
    # equal lines there.
    Place = tuple[str, ...]

# The parts of a place that must agree, from the best evidence to the least.
_EXACT = (0, 1, 2)
UNDER_ITS_HEADING = (_EXACT, (0, 1), (0, 2), (0,))
ANYWHERE = (*UNDER_ITS_HEADING, (1, 2), (2,), ())


def digest(text: str) -> str:
    """Short, so that it is no copy of words that were erased since."""
    return xxhash.xxh32_hexdigest(text.strip().encode(errors="replace"))


def places_of(lines: Sequence[str], masked: Collection[int]) -> dict[int, Place]:
    """For the lines with these indexes."""
    heading = above = ""
    found: dict[int, tuple[tuple[str, str, str], int]] = {}
    seen: Counter[tuple[str, str, str]] = Counter()
    for index, line in enumerate(lines):
        if index in masked:
            group = (heading, above, line.strip())
            seen[group] += 1
            found[index] = group, seen[group]
        elif line.lstrip().startswith("#") and heading_level(line):
            heading = above = line
        elif any(map(str.isalnum, line)) and not line.lstrip().startswith(("```", "~~~")):
            above = line
    return {
        index: (digest(group[0]), digest(group[1]), f"{number}/{seen[group]}")
        for index, (group, number) in found.items()
    }


def assign(
    slots: Mapping[int, Place],
    present: Mapping[int, str],
    known: Mapping[str | None, Sequence[Place]],
    evidence: Sequence[Sequence[int]] = ANYWHERE,
) -> dict[int, str]:
    """The whole line for each of some equal masked lines, where only one can be meant.

    `present` has those that are whole already, and `known` where each value has stood. Its key
    None stands for the values that this machine lacks, so that no other takes their place.
    """
    chosen: dict[int, str] = {}
    for index, fitting in _fitting(slots, known, _EXACT).items():
        if present.get(index) in fitting - {None}:
            chosen[index] = present[index]
        elif len(fitting) == 1 and (only := next(iter(fitting))) is not None:
            chosen[index] = only
    used = set(chosen.values())
    # Lines are paired by their masked text, so one may have come along with the wrong value.
    for index, line in present.items():
        is_at_home = any(place[0] == slots[index][0] for place in known.get(line, ()))
        if line not in used and (is_at_home or index not in chosen):
            chosen[index] = line
    for parts in evidence:
        used = set(chosen.values())
        left = {index: place for index, place in slots.items() if index not in chosen}
        unused = {line: places for line, places in known.items() if line not in used}
        fits = _fitting(left, unused, parts)
        claims = Counter(line for fitting in fits.values() for line in fitting)
        for index, fitting in fits.items():
            only = next(iter(fitting)) if len(fitting) == 1 else None
            if only is not None and claims[only] == 1:
                chosen[index] = only
    return chosen


def _fitting(
    slots: Mapping[int, Place], known: Mapping[str | None, Sequence[Place]], parts: Sequence[int]
) -> dict[int, set[str | None]]:
    by_place: dict[Place, set[str | None]] = {}
    for line, places in known.items():
        for place in places:
            by_place.setdefault(tuple(place[part] for part in parts), set()).add(line)
    return {i: by_place.get(tuple(p[part] for part in parts), set()) for i, p in slots.items()}
