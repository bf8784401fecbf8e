"""Which value belongs behind a mask. Equal masked lines are told apart by where they stand."""

from __future__ import annotations

from collections import Counter

import xxhash

from gitmem.text.markdown import heading_level

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    # Digests of its heading and of the plain line above it, "2/3" for the second of three equal
    # lines there, and a digest of where all its equals stand in that version.
    Place = tuple[str, ...]

# The parts of a place that must agree, from the best evidence to the least.
_SAME_VERSION, _EXACT = (0, 1, 2, 3), (0, 1, 2)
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
    equals: dict[str, list[object]] = {}
    for group, size in seen.items():
        equals.setdefault(group[2], []).append((group[:2], size))
    versions = {line: digest(repr(groups)) for line, groups in equals.items()}
    return {
        index: (digest(group[0]), digest(group[1]), f"{number}/{seen[group]}", versions[group[2]])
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
    if len(same := _sole(_fitting(slots, known, _SAME_VERSION))) == len(slots):
        return same
    exact = _fitting(slots, known, _EXACT)
    chosen = _sole(exact)
    while more := _sole(_without(exact, chosen)):
        chosen |= more
    # Lines are paired by their masked text, so one may have come along with the wrong value.
    # It stays unless it is wanted elsewhere, or another value is known for a heading new to it.
    spare = Counter(present.values()) - Counter(chosen.values())
    for index, line in present.items():
        is_at_home = any(place[0] == slots[index][0] for place in known.get(line, ()))
        if spare[line] and chosen.get(index) != line and (is_at_home or index not in chosen):
            chosen[index] = line
            spare[line] -= 1
    for parts in evidence:
        if len(chosen) == len(slots):
            break
        chosen |= _undisputed(_without(_fitting(slots, known, parts), chosen))
    return _without_doubles(chosen, slots, known)


def _without_doubles(
    chosen: dict[int, str], slots: Mapping[int, Place], known: Mapping[str | None, Sequence[Place]]
) -> dict[int, str]:
    """No value stands more often than it ever did, while one of that heading's is left out.

    A line that slid under another heading may have been taken for a lost equal there.
    """
    surplus = Counter(chosen.values())
    for line in surplus:
        versions = Counter(place[3] for place in known.get(line, ()))
        surplus[line] -= max(versions.values(), default=1)
    for parts in UNDER_ITS_HEADING if +surplus else ():
        doubled = {index: slots[index] for index, line in chosen.items() if surplus[line] > 0}
        used = set(chosen.values())
        fits = {i: fitting - used for i, fitting in _fitting(doubled, known, parts).items()}
        for index, line in _undisputed(fits).items():
            if surplus[chosen[index]] > 0:
                surplus[chosen[index]] -= 1
                chosen[index] = line
    return chosen


def _undisputed(fits: Mapping[int, set[str | None]]) -> dict[int, str]:
    claims = Counter(line for fitting in fits.values() for line in fitting)
    return {index: line for index, line in _sole(fits).items() if claims[line] == 1}


def _sole(fits: Mapping[int, set[str | None]]) -> dict[int, str]:
    return {i: line for i, fitting in fits.items() if len(fitting) == 1 for line in fitting if line}


def _without(
    fits: Mapping[int, set[str | None]], chosen: Mapping[int, str]
) -> dict[int, set[str | None]]:
    used = set(chosen.values())
    return {index: fitting - used for index, fitting in fits.items() if index not in chosen}


def _fitting(
    slots: Mapping[int, Place], known: Mapping[str | None, Sequence[Place]], parts: Sequence[int]
) -> dict[int, set[str | None]]:
    by_place: dict[Place, set[str | None]] = {}
    for line, places in known.items():
        for place in places:
            by_place.setdefault(tuple(place[part] for part in parts), set()).add(line)
    return {i: by_place.get(tuple(p[part] for part in parts), set()) for i, p in slots.items()}
