"""When two different lines are the same note in other words.

Calling a lost line reworded would hide a loss, so every doubt ends in "not the same".
"""

from __future__ import annotations

import re
from collections import Counter
from itertools import pairwise

import xxhash

from gitmem.text.entries import entry_id, parse_entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence

_IN_PLACE = 0.55  # enough where the old line stood, if no fewer lines came than went
_ELSEWHERE = 0.72
_MARGIN = 0.03  # by which a pair must beat its rivals, or lines off one template would pair
_ALL_PAIRS = 2500  # up to here every pair is compared, and by letters as well as by words
_CANDIDATES = 6
_MAX_SEARCH = 200_000_000  # characters that the search for re-wrapped lines may read


def words(text: str) -> list[str]:
    """Lower-case words. Each Chinese or Japanese character counts as one."""
    if text.isascii():
        return re.findall(r"\w+", text.lower())
    return re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())


def fingerprint(text: str) -> int:
    """Equal for texts that differ only in case, spacing, bullet or final stop."""
    bare = re.sub(r"^(?:[-*+]|\d{1,3}[.)])\s+", "", text.strip())
    normal = " ".join(bare.casefold().split()).rstrip(".。")
    return xxhash.xxh3_64_intdigest(normal.encode(errors="replace"))


def _content(line: str) -> str:
    """What a line says. All WAL entries start alike, so that part is left out."""
    return parse_entry([line]).statement if line.startswith("- ") and " — " in line else line


class _Line:
    def __init__(self, text: str) -> None:
        self.text = text
        self.id = entry_id(text)
        self.in_order = words(_content(text))
        self.words = frozenset(self.in_order)
        self.weight = _weight(self.words)

    def trigrams(self) -> set[str]:
        spaced = f" {' '.join(self.in_order)} "
        return {spaced[index : index + 3] for index in range(len(spaced) - 2)}


def _weight(some: Iterable[str]) -> int:
    """Long words say more than `the` and `is`."""
    return sum(min(len(word), 8) if word < "\u3040" else 3 for word in some)


def _likeness(old: _Line, new: _Line) -> float:
    if old.id and new.id:
        return float(old.id == new.id)
    shared = _weight(old.words & new.words)
    score = 2 * shared / (old.weight + new.weight or 1)
    was_extended = shared == old.weight >= 12 and len(old.words) > 1
    return _ELSEWHERE + score / 4 if was_extended else score


def _scores(old: dict[int, _Line], new: dict[int, _Line]) -> Iterator[tuple[float, int, int]]:
    if len(old) * len(new) <= _ALL_PAIRS:
        new_grams = {j: line.trigrams() for j, line in new.items()}
        for i, line in old.items():
            grams = line.trigrams()
            for j, other in new.items():
                by_letters = 2 * len(grams & new_grams[j]) / (len(grams) + len(new_grams[j]) or 1)
                by_words = _likeness(line, other)
                yield by_words if line.id and other.id else max(by_words, by_letters), i, j
        return
    holders: dict[str, list[int]] = {}
    for j, line in new.items():
        for word in line.words | {line.id or ""} - {""}:
            holders.setdefault(word, []).append(j)
    for i, line in old.items():
        rare = [holders[w] for w in (line.id, *sorted(line.words)) if w and w in holders]
        votes = Counter(j for group in rare if len(group) <= _CANDIDATES * 4 for j in group)
        for j, _ in votes.most_common(_CANDIDATES):
            yield _likeness(line, new[j]), i, j


def rewordings(
    old_texts: Mapping[int, str],
    new_texts: Mapping[int, str],
    old_places: Mapping[int, int] | None = None,
    new_places: Mapping[int, int] | None = None,
) -> dict[int, int]:
    """Pair old lines with new ones. Equal places mean "between the same unchanged lines"."""
    old_places, new_places = old_places or {}, new_places or {}
    old = {index: _Line(text) for index, text in old_texts.items()}
    new = {index: _Line(text) for index, text in new_texts.items()}
    growth = Counter(new_places.values())
    growth.subtract(old_places.values())
    scores = sorted(
        (s for s in _scores(old, new) if s[0] >= _IN_PLACE - _MARGIN),
        key=lambda s: (-s[0], s[1], s[2]),
    )
    by_old: dict[int, list[tuple[float, int]]] = {}
    by_new: dict[int, list[tuple[float, int]]] = {}
    for score, i, j in scores:
        by_old.setdefault(i, []).append((score, j))
        by_new.setdefault(j, []).append((score, i))
    pairs: dict[int, int] = {}
    taken: set[int] = set()

    def standing(score: float, i: int, j: int) -> float:
        """Between equal scores, the line that stands in the old one's place wins."""
        return score + 2 * _MARGIN * (old_places.get(i, -1) == new_places.get(j, -2))

    for score, i, j in scores:
        place = old_places.get(i, -1)
        in_place = place == new_places.get(j) and growth[place] >= 0
        if i in pairs or j in taken or score < (_IN_PLACE if in_place else _ELSEWHERE):
            continue
        bar = standing(score, i, j) - _MARGIN
        has_rival = any(
            standing(s, i, k) > bar and k not in taken and new[k].text != new[j].text
            for s, k in by_old[i]
        ) or any(
            standing(s, k, j) > bar and k not in pairs and old[k].text != old[i].text
            for s, k in by_new[j]
        )
        if score == 1 or not has_rival:
            pairs[i] = j
            taken.add(j)
    return pairs


def moves(gone: Mapping[int, str], arrived: Mapping[int, str]) -> dict[int, int]:
    """Pair lines that left one file with lines that arrived in another, reworded or not."""
    places: dict[int, list[int]] = {}
    for index, text in reversed(list(arrived.items())):
        if text.strip():
            places.setdefault(fingerprint(text), []).append(index)
    pairs = {i: free.pop() for i, text in gone.items() if (free := places.get(fingerprint(text)))}
    return pairs | rewordings(
        {i: text for i, text in gone.items() if i not in pairs and text.strip()},
        {j: arrived[j] for free in places.values() for j in free},
    )


def still_said(gone: Mapping[int, str], lines: Sequence[str]) -> set[int]:
    """The removed lines whose text the file still holds: doubles, and re-wrapped lines."""
    present = {line.strip() for line in lines}
    found = {index for index, text in gone.items() if text.strip() in present}
    flow = f" {' '.join(' '.join(lines).split())} "
    if len(gone) * len(flow) <= _MAX_SEARCH:
        for index, text in gone.items():
            parts = text.split()
            if len(parts) > 4 and f" {' '.join(parts)} " in flow:
                found.add(index)
    return found


def doubled_block(lines: Sequence[str], fresh: Iterable[int]) -> list[int]:
    """The longest run of `fresh` lines that repeats an earlier run, if it is two or more."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    is_fresh = set(fresh)
    first_seen: dict[tuple[str, str], int] = {}
    best: list[int] = []
    run: list[int] = []
    for position, (a, b) in enumerate(pairwise(filled)):
        first = first_seen.setdefault((lines[a].strip(), lines[b].strip()), position)
        if first < position - 1 and a in is_fresh and b in is_fresh:
            run = run or [a]
            run.append(b)
            best = run if len(run) > len(best) else best
        else:
            run = []
    says_something = sum(len(lines[i]) for i in best if not lines[i].startswith(("#", "|", "`")))
    return best if says_something >= 20 else []
