"""Lines that read alike under several records, such as `- Status: open`.

A diff pairs any two of them. Here a line is first looked for under its own heading or parent.
Every comparison of two versions comes this way, so places go by marks and indents, unparsed.
"""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise

from gitmem.record import Record
from gitmem.text.lines.likeness import words
from gitmem.text.markdown import heading_level
from gitmem.text.outline_blocks import is_field, is_label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

_LABEL, _TEXT = 7, 8  # ranks below that of any heading
_TOP = -1
_MOST_PAIRS = 2500  # of names that are compared word by word
# What changes about a record while it stays the same one: its number, its tick, its level.
_MARKS = re.compile(r"\s*(?:(?:[-*+]|#{1,6})\s+)?(?:\d{1,3}[.)]\s+)?(?:\[[ xX]\]\s+)?")


class Keyed(Record):
    """Both versions, written so that a line can only equal its counterpart in the same place."""

    old: list[str]
    new: list[str]
    revalued: dict[int, int]  # lines that kept their place and name, and read otherwise


def has_owner(lines: Sequence[str], indexes: Iterable[int]) -> bool:
    """Whether one of these lines is a heading or a parent."""
    return any(
        lines[index].strip() and _rank(lines[index]) < max(_LABEL, _next_rank(lines, index))
        for index in indexes
        # An item above another like it owns nothing, and most lines of a long note are such.
        if not (index + 1 < len(lines) and lines[index][:2] == lines[index + 1][:2] == "- ")
    )


def own_other_lines(lines: Sequence[str], indexes: list[int]) -> bool:
    """Whether a run of these lines holds the heading or parent of the line after it."""
    if not indexes:
        return False
    gaps = [(a, b) for a, b in pairwise(indexes) if b != a + 1]
    firsts, lasts = [indexes[0], *(b for _, b in gaps)], [*(a for a, _ in gaps), indexes[-1]]
    return any(
        (below := _next_rank(lines, last))
        and any(line.strip() and _rank(line) < below for line in lines[first : last + 1])
        for first, last in zip(firsts, lasts, strict=True)
    )


def in_own_places(
    old_lines: Sequence[str],
    new_lines: Sequence[str],
    stayed: Mapping[int, int],
    moved: Mapping[int, int],
) -> Keyed | None:
    """None unless the diff has mixed up two records, and a better match stands in place."""
    old, new = _Records(old_lines), _Records(new_lines)
    pairs = {i: j for i, j in (*stayed.items(), *moved.items()) if i in old.owners}
    homes = _homes(old, new, pairs)
    same = {i: j for i, j in pairs.items() if _is_in_place(old, new, homes, i, j)}
    strays = {i: j for i, j in pairs.items() if i not in same}
    shifted = {i for i in old.children if i in homes and stayed.get(i) != homes[i]} - {_TOP}
    if not (strays or shifted):
        return None
    targets, taken = set(strays.values()), set(same.values())
    found = {
        i: j
        for owner, home in homes.items()
        for i, j in _by_name(
            old,
            [i for i in old.children.get(owner, ()) if i not in same],
            new,
            [j for j in new.children.get(home, ()) if j not in taken],
        ).items()
    }
    better = {
        i: j
        for i, j in found.items()
        if i in strays or j in targets or (old.owners[i] in shifted and old.is_repeated(i))
    }
    if not better:
        return None
    # Their owners too, where the one name is the other or a part of it.
    for owner in shifted.difference(same):
        if homes[owner] not in taken and _is_part(old.name(owner), new.name(homes[owner])):
            better = {i: j for i, j in better.items() if j != homes[owner]} | {owner: homes[owner]}
    return _keyed(old_lines, new_lines, same | better)


def same_owners(
    old_lines: Sequence[str], new_lines: Sequence[str], pairs: Mapping[int, int]
) -> dict[int, int]:
    """The headings and parents that are known by their own name, or by their records' names."""
    old, new = _Records(old_lines), _Records(new_lines)
    homes = _homes(old, new, {i: j for i, j in pairs.items() if i in old.owners})
    del homes[_TOP]
    homes = {i: j for i, j in homes.items() if _rank(old_lines[i]) == _rank(new_lines[j])}
    named = {i: j for i, j in homes.items() if old.name(i) == new.name(j) or pairs.get(i) == j}
    above = {old.owners[i] for i, j in named.items() if homes.get(old.owners[i]) == new.owners[j]}
    return named | {i: homes[i] for i in above if heading_level(old_lines[i])}


def _keyed(old: Sequence[str], new: Sequence[str], pairs: dict[int, int]) -> Keyed:
    keyed = Keyed(old=list(old), new=list(new), revalued={})
    for i, j in pairs.items():
        if old[i].rstrip() == new[j].rstrip():
            keyed.old[i] = keyed.new[j] = f"\n{i}"
        else:
            keyed.revalued[i] = j
            keyed.old[i], keyed.new[j] = f"\n-{i}", f"\n+{j}"
    return keyed


def _rank(line: str) -> int:
    if line[0] == "#" and (level := heading_level(line)):
        return level
    if line[0] not in " \t-+" and line[:2] != "* " and is_label(line):
        return _LABEL
    return _TEXT + len(line) - len(line.lstrip())


def _next_rank(lines: Sequence[str], index: int) -> int:
    return next((_rank(line) for line in lines[index + 1 : index + 3] if line.strip()), 0)


class _Records:
    """One version: what each line that is not blank hangs on."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.owners: dict[int, int] = {}
        self.children: dict[int, list[int]] = {}
        self._names: dict[int, str] = {}
        self._uses: Counter[str] | None = None
        above = [(0, _TOP)]
        for index, line in enumerate(lines):
            if line.strip():
                rank = _rank(line)
                while above[-1][0] >= rank:
                    above.pop()
                self.owners[index] = owner = above[-1][1]
                self.children.setdefault(owner, []).append(index)
                above.append((rank, index))

    def name(self, index: int) -> str:
        """What a line is known by. A field that has no lines of its own may change its value."""
        if index not in self._names:
            line = self.lines[index].replace("：", ": ")
            is_valued = ":" in line and index not in self.children and is_field(line)
            text = line.partition(":")[0] if is_valued else line
            self._names[index] = _MARKS.sub("", text, count=1).replace("**", "").strip()
        return self._names[index]

    def is_repeated(self, index: int) -> bool:
        self._uses = self._uses or Counter(map(self.name, self.owners))
        return self._uses[self.name(index)] > 1

    def owners_by_name(self) -> dict[str, int]:
        """The headings and parents that no other is named like."""
        owners = [index for index in self.children if index != _TOP]
        uses = Counter(map(self.name, owners))
        return {self.name(index): index for index in owners if uses[self.name(index)] == 1}


def _is_in_place(old: _Records, new: _Records, homes: dict[int, int], i: int, j: int) -> bool:
    return homes[i] == j if i in homes else homes.get(old.owners[i]) == new.owners[j]


def _homes(old: _Records, new: _Records, pairs: dict[int, int]) -> dict[int, int]:
    """For each old heading and parent, the new one."""
    old_named, new_named = old.owners_by_name(), new.owners_by_name()
    homes = {_TOP: _TOP} | {i: new_named[n] for n, i in old_named.items() if n in new_named}
    taken = set(homes.values())
    # One that was renamed is known by the lines under it that stand nowhere else.
    uses = Counter(old.lines)
    telling = {i: j for i, j in pairs.items() if uses[old.lines[i]] == 1} | homes
    for owner in sorted(old.children.keys() - homes.keys(), reverse=True):
        votes = Counter(
            new.owners[telling[i]]
            for i in old.children[owner]
            if i in telling and (i in homes or not is_field(old.lines[i]))
        )
        for heir, _ in votes.most_common(1):
            if heir not in taken and new.name(heir) not in old_named:
                homes[owner] = telling[owner] = heir
                taken.add(heir)
    # The rest, from the top: by its name under its own owner, or by a part of that name.
    for owner in sorted(old.children):
        went = [i for i in old.children[owner] if i in old.children and i not in homes]
        if went and owner in homes:
            free = set(new.children.get(homes[owner], ())) - taken
            found = {i: pairs[i] for i in went if pairs.get(i) in free}
            came = sorted(free.difference(found.values()))
            found |= _by_name(old, [i for i in went if i not in found], new, came)
            found |= _by_part_of_name(old, went, new, came, found)
            homes |= found
            taken.update(found.values())
    return homes


def _by_name(old: _Records, went: list[int], new: _Records, came: list[int]) -> dict[int, int]:
    """Equal lines in their order, and then a name that is left once on each side."""
    if not (went and came):
        return {}
    free: dict[str, list[int]] = {}
    for j in reversed(came):
        free.setdefault(new.lines[j].rstrip(), []).append(j)
    pairs = {i: equal.pop() for i in went if (equal := free.get(old.lines[i].rstrip()))}
    ours = _once((old.name(i), i) for i in went if i not in pairs)
    theirs = _once((new.name(j), j) for equal in free.values() for j in equal)
    return pairs | {i: theirs[name] for name, i in ours.items() if name in theirs}


def _by_part_of_name(
    old: _Records, went: list[int], new: _Records, came: list[int], paired: dict[int, int]
) -> dict[int, int]:
    """As `Rome` becomes `Rome trip`."""
    went = [i for i in went if i not in paired]
    came = list(set(came).difference(paired.values()).intersection(new.children))
    if len(went) * len(came) > _MOST_PAIRS:
        return {}
    alike = [(i, j) for i in went for j in came if _is_part(old.name(i), new.name(j))]
    ours, theirs = Counter(i for i, _ in alike), Counter(j for _, j in alike)
    return {i: j for i, j in alike if ours[i] == theirs[j] == 1}


def _is_part(one: str, other: str) -> bool:
    """Whether all words of one name are in the other."""
    first, second = set(words(one)), set(words(other))
    return bool(first and second) and (first <= second or second <= first)


def _once(named: Iterable[tuple[str, int]]) -> dict[str, int]:
    rows = list(named)
    uses = Counter(name for name, _ in rows)
    return {name: index for name, index in rows if name and uses[name] == 1}
