"""When two different lines are the same note in other words.

Calling a lost line reworded would hide a loss, so every doubt ends in "not the same".
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from functools import cached_property, lru_cache
from itertools import chain, compress
from operator import itemgetter

import xxhash

from gitmem.text.difference import WORD
from gitmem.text.formats.entries import entry_id, parse_entry
from gitmem.text.formats.keys import KEY_LINE_START
from gitmem.text.markdown import heading_level, is_bullet
from gitmem.text.secrets.masking import remasked

_IN_PLACE = 0.55  # enough where the old line stood, if no fewer lines came than went
_ELSEWHERE = 0.72
_ALONE = 0.8  # for lines off one template, where nothing around them has stayed
_MARGIN = 0.03  # by which a pair must beat its rivals, or lines off one template would pair
_LEAST = _IN_PLACE - _MARGIN  # below this, a line is not even a rival
_ALL_PAIRS = 2500  # up to here every pair is compared, and by letters as well as by words
_LONG, _FEW_WORDS = 6, 0.15  # lines of so many words that share so few are unlike by letters too
_CANDIDATES = 6
MANY_LINES = 4000  # beyond this, a rewording must keep its line's first or last characters
_END = 20
_REMEMBERED = 20_000


def words(text: str) -> list[str]:
    """Lower-case words. Each Chinese or Japanese character counts as one."""
    if text.isascii():
        return re.findall(r"\w+", text.lower())
    return re.findall(WORD, text.casefold())


@lru_cache(maxsize=_REMEMBERED)
def fingerprint(text: str) -> int:
    """Equal for texts that differ only in case, spacing, bullet or final stop."""
    bare = re.sub(r"^(?:[-*+]|\d{1,3}[.)])\s+", "", text.strip())
    normal = " ".join(bare.casefold().split()).rstrip(".。")
    return xxhash.xxh3_64_intdigest(normal.encode(errors="replace"))


def _content(line: str) -> str:
    """What a line says. All WAL entries start alike, so that part is left out."""
    return parse_entry([line]).statement if is_bullet(line) and " — " in line else line


class _Line:
    def __init__(self, text: str) -> None:
        self.text, self.id = text, entry_id(text)
        # A key line says whose file this is, so another key is never the same line.
        self.in_order = [] if text.startswith(KEY_LINE_START) else words(_content(text))
        self.words = frozenset(self.in_order)

    @cached_property
    def weight(self) -> int:
        return _weight(self.words)

    def is_extended_by(self, other: _Line) -> bool:
        return len(self.words) > 1 and self.words <= other.words


# One change's lines are offered to each file that it touched.
_line = lru_cache(maxsize=_REMEMBERED)(_Line)


@lru_cache(maxsize=_ALL_PAIRS)
def _trigrams(line: _Line) -> set[str]:
    spaced = f" {' '.join(line.in_order)} "
    return {spaced[index : index + 3] for index in range(len(spaced) - 2)}


def _own_words(lines: Iterable[_Line], family: list[_Line]) -> dict[_Line, frozenset[str]]:
    """Lines made off one template are told apart only by the words that are their own."""
    spread = Counter(chain.from_iterable(line.words for line in family))
    least = max(3, len(family) // 20)
    common = {word for word, number in spread.items() if number >= least}
    return {
        line: line.words - common
        for line in lines
        if common and _weight(line.words & common) >= _IN_PLACE * line.weight
    }


@lru_cache(maxsize=_REMEMBERED)
def _word_weight(word: str) -> int:
    """Long words say more than `the` and `is`."""
    return 3 if word >= "\u3040" else min(len(word), 8)


def _weight(some: Iterable[str]) -> int:
    return sum(map(_word_weight, some))


def _by_words(old: _Line, new: _Line) -> float:
    return 2 * _weight(old.words & new.words) / (old.weight + new.weight or 1)


def _by_letters(old: _Line, new: _Line) -> float:
    ours, theirs = _trigrams(old), _trigrams(new)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)


def _likeness(old: _Line, new: _Line, by_words: float, by_letters: float = 0) -> float:
    if old.id and new.id:
        return float(old.id == new.id and max(by_words, by_letters) >= 0.25)
    if old.is_extended_by(new):
        return 0.8 + by_words / 5
    if heading_level(old.text) and any(w.isdigit() for w in old.words - new.words):
        return 0  # another day's or another hour's heading
    return max(by_words, by_letters)


def _is_only_template(old: _Line, new: _Line, own: Set[str]) -> bool:
    """Whether two lines are alike in nothing but what all lines around them say."""
    is_known = bool(old.id and new.id) or old.is_extended_by(new)
    return bool(own) and not is_known and own.isdisjoint(new.words)


def _scores(old: dict[int, _Line], new: dict[int, _Line]) -> Iterator[tuple[float, int, int]]:
    if len(old) * len(new) <= _ALL_PAIRS:
        for i, line in old.items():
            for j, other in new.items():
                is_long = len(line.words) >= _LONG and len(other.words) >= _LONG
                by_words = 0 if line.words.isdisjoint(other.words) else _by_words(line, other)
                if by_words >= _FEW_WORDS or not is_long or line.id or line.is_extended_by(other):
                    yield _likeness(line, other, by_words, _by_letters(line, other)), i, j
        return
    asked = frozenset().union(*(line.words for line in old.values()))
    holders: dict[str, list[int]] = {}
    for j, line in new.items():
        for word in (line.words & asked) | {line.id or ""} - {""}:
            holders.setdefault(word, []).append(j)
    rare = {word for word, group in holders.items() if len(group) <= _CANDIDATES * 4}
    for i, line in old.items():
        if telling := [line.id or ""] * (line.id in rare) + sorted(line.words & rare):
            votes = Counter(chain.from_iterable(map(holders.__getitem__, telling)))
            for j, _ in votes.most_common(_CANDIDATES):
                yield _likeness(line, new[j], _by_words(line, new[j])), i, j


def with_a_shared_end(
    old: Mapping[int, str], new: Mapping[int, str]
) -> tuple[dict[int, str], dict[int, str]]:
    """The lines that start or end as a few lines of the other side do."""
    kept: tuple[dict[int, str], dict[int, str]] = ({}, {})
    for part in (slice(2, 2 + _END), slice(-_END, None)):
        ends = [list(map(itemgetter(part), side.values())) for side in (old, new)]
        if shared := set(ends[0]).intersection(ends[1]):
            uses = Counter(filter(shared.__contains__, chain(*ends)))
            shared = {end for end in shared if uses[end] <= _CANDIDATES * 4}
            for side, its_ends, found in zip((old, new), ends, kept, strict=True):
                found.update(compress(side.items(), map(shared.__contains__, its_ends)))
    return dict(sorted(kept[0].items())), dict(sorted(kept[1].items()))


def rewordings(
    old_texts: Mapping[int, str],
    new_texts: Mapping[int, str],
    old_places: Mapping[int, int] | None = None,
    new_places: Mapping[int, int] | None = None,
    context: Collection[str] = (),
) -> dict[int, int]:
    """Pair old lines with new ones.

    Equal places mean "between the same unchanged lines"; `context` holds those nearby.
    """
    if not (old_texts and new_texts):
        return {}
    old_places, new_places = old_places or {}, new_places or {}
    pairs = remasked(old_texts, new_texts)
    if len(old_texts) + len(new_texts) > MANY_LINES:
        old_texts, new_texts = with_a_shared_end(old_texts, new_texts)
    old = {index: _line(text) for index, text in old_texts.items()}
    new = {index: _line(text) for index, text in new_texts.items()}
    alike = [(score, i, j) for score, i, j in _scores(old, new) if score >= _LEAST]
    if not alike:
        return pairs
    own = _own_words({old[i] for _, i, _ in alike}, [*old.values(), *map(_line, context)])
    growth = Counter(new_places.values())
    growth.subtract(old_places.values())
    scores = sorted(
        (
            (s, i, j)
            for s, i, j in alike
            if not _is_only_template(old[i], new[j], own.get(old[i], set()))
        ),
        key=lambda s: (-s[0], s[1], s[2]),
    )
    by_old: dict[int, list[tuple[float, int]]] = {}
    by_new: dict[int, list[tuple[float, int]]] = {}
    for score, i, j in scores:
        by_old.setdefault(i, []).append((score, j))
        by_new.setdefault(j, []).append((score, i))
    taken = set(pairs.values())

    def standing(score: float, i: int, j: int) -> float:
        """Between equal scores, the line that stands in the old one's place wins."""
        return score + 2 * _MARGIN * (old_places.get(i, -1) == new_places.get(j, -2))

    def needed(i: int, j: int) -> float:
        place = old_places.get(i, -1)
        in_place = place == new_places.get(j) and growth[place] >= 0
        if old[i].is_extended_by(new[j]):  # a few short words are found in many lines
            return _IN_PLACE if place == new_places.get(j) or old[i].weight >= 12 else 1
        if old[i] not in own:
            return _IN_PLACE if in_place else _ELSEWHERE
        return 1 if not in_place else _IN_PLACE if context else _ALONE

    for score, i, j in scores:
        if i in pairs or j in taken or score < needed(i, j):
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


def moves(
    gone: Mapping[int, str], arrived: Mapping[int, str], may_be_reworded: bool = True
) -> dict[int, int]:
    """Pair lines that left one file with lines that arrived in another."""
    places: dict[int, list[int]] = {}
    for index, text in reversed(list(arrived.items())):
        if text.strip() and not text.startswith(KEY_LINE_START):
            places.setdefault(fingerprint(text), []).append(index)
    pairs = {i: free.pop() for i, text in gone.items() if (free := places.get(fingerprint(text)))}
    if not may_be_reworded:
        return pairs
    return pairs | rewordings(
        {i: text for i, text in gone.items() if i not in pairs and text.strip()},
        {j: arrived[j] for free in places.values() for j in free},
    )
