"""The lines that bear on a question, by BM25 with each line's context.

A line gets a term's full weight if it holds the term, and a share of it if its headings, its
parent, its file's name or a line near it does. Only the best source of each term counts, so
the line that covers most of the question wins.
"""

from __future__ import annotations

from itertools import islice
from math import log

from gitmem.features.search.words import any_of, day_in, folded, terms_of
from gitmem.record import Record
from gitmem.text import markdown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.features.search.lookup import Lookup, Match

# The share of a term's weight that a line gets for a term elsewhere.
_ABOVE = 0.7  # in a heading or a parent
_ASKED_BEFORE = 0.8  # in the question that it answers
_LINES_BEFORE, _LINES_AFTER = (0.5, 0.45, 0.15), (0.5, 0.3, 0.15)  # the nearest first
_IN_THE_NOTE, _IN_ITS_NAME = 0.15, 1.1
GUESSED = 0.7  # for a near spelling
# What a line's shape makes of its score.
_AS_A_QUESTION, _IN_ITS_LABEL = 0.8, 1.5
_OLDEST_LOSES = 0.04  # of two lines that are much alike, the one of a later day goes first
_FLOOR = 0.25  # of the best score, for a line that has only its neighbours to go by
_MOST_BELOW = 400  # lines that get anything from one heading or name


class Effort(Record):
    """How far a ranking goes. A term in more than `lines` lines is too common to pick notes by."""

    notes: int
    lines: int
    is_thorough: bool  # also weighs common terms, and guesses at misspelt ones


class Term(Record):
    words: list[str]  # as they may stand in a line
    query: str
    uses: int
    weight: float


class Ranked(Record):
    path: str
    index: int
    lines: list[str]  # of the whole note
    score: float
    own: list[Term]  # those that the line, its headings or its file's name hold


def rarity(uses: int, size: int) -> float:
    """BM25's weight of a term that stands in `uses` of `size` texts."""
    return log(1 + (max(size - uses, 0) + 0.5) / (uses + 0.5))


class Ranking:
    def __init__(self, lookup: Lookup, question: str, effort: Effort) -> None:
        self._lookup, self._effort = lookup, effort
        self.size = lookup.size()
        self._named: list[dict[str, int]] = []
        self.terms: list[Term] = []
        for word, forms in terms_of(question).items():
            query, trust = any_of(forms), 1.0
            uses = lookup.uses(query, -1 if effort.is_thorough else effort.lines + 1)
            if not effort.is_thorough and uses > effort.lines:
                continue
            named = lookup.named(query)
            if effort.is_thorough and not uses and not named:
                from gitmem.features.search.spelling import near_spellings

                query, forms = near_spellings(lookup.databases, word, lambda q: lookup.uses(q, 1))
                uses, trust = lookup.uses(query) if query else 0, GUESSED
            if uses or named:
                weight = trust * rarity(uses, self.size) if uses else 0
                self.terms.append(Term(words=forms, query=query, uses=uses, weight=weight))
                self._named.append(named)
        self._name_weights = [rarity(sum(named.values()), self.size) for named in self._named]

    def best(
        self, read: Callable[[str], list[str]], is_wanted: Callable[[str], bool] = bool
    ) -> list[Ranked]:
        """Best first. `read` gives a note's lines, with a blank for each that may not be shown."""
        held: dict[str, dict[str, set[int]]] = {}  # by path and text, the numbers of its terms

        def gather(numbers: list[int], paths: list[str] | None = None) -> None:
            for number in numbers:
                query = self.terms[number].query
                for path, text in self._lookup.holding(query, self._effort.lines, paths):
                    held.setdefault(path, {}).setdefault(text, set()).add(number)

        numbers = sorted(range(len(self.terms)), key=lambda number: self.terms[number].uses)
        rare = [n for n in numbers if self.terms[n].uses <= self._effort.lines]
        gather(rare)
        common = numbers[len(rare) :]
        if common and len(held) < self._effort.notes:
            gather(common[:1])
        paths = sorted({*held, *(path for named in self._named for path in named)}, reverse=True)
        paths.sort(key=lambda path: -self._promise(path, held.get(path, {})))
        paths = list(islice(filter(is_wanted, paths), self._effort.notes))
        gather(common, paths)
        ranked = [
            line for path in paths for line in self._in_note(path, read(path), held.get(path, {}))
        ]
        days = sorted(set(filter(None, map(day_in, paths))), reverse=True)
        ages = {path: days.index(day) / len(days) for path in paths if (day := day_in(path))}
        for line in ranked:
            line.score *= 1 - _OLDEST_LOSES * ages.get(line.path, 0)
        ranked.sort(key=lambda line: -line.score)
        return [line for line in ranked if line.own or line.score >= _FLOOR * ranked[0].score]

    def _promise(self, path: str, held: dict[str, set[int]]) -> float:
        """How well a note may do: by its best line, by all its lines, and by its name."""
        sums = [sum(self.terms[number].weight for number in numbers) for numbers in held.values()]
        anywhere = sum(self.terms[number].weight for number in set().union(*held.values()))
        named = zip(self._named, self._name_weights, strict=True)
        return max(sums, default=0) + 0.4 * anywhere + sum(w for paths, w in named if path in paths)

    def _in_note(self, path: str, lines: list[str], held: dict[str, set[int]]) -> list[Ranked]:
        filled = [index for index, line in enumerate(lines) if line.strip()]
        texts = [lines[index] for index in filled]
        # By place among `texts`, the share that a line has of each term.
        shares: dict[int, dict[int, float]] = {}
        own: dict[int, set[int]] = {}

        def give(place: int, numbers: set[int], share: float, is_own: bool) -> None:
            has = shares.setdefault(place, {})
            for number in numbers:
                if has.get(number, 0) < share:
                    has[number] = share
            if is_own:
                own.setdefault(place, set()).update(numbers)

        for place in [place for place, text in enumerate(texts) if text in held]:
            numbers = held[texts[place]]
            give(place, numbers, 1.0, True)
            for below in _hanging_on(texts, place):
                give(below, numbers, _ABOVE, True)
            for near, share in _neighbours(texts, place):
                give(near, numbers, share, share == _ASKED_BEFORE)
        by_name = {n for n, named in enumerate(self._named) if path in named}
        if by_name:
            for place in range(min(len(texts), _MOST_BELOW)):
                shares.setdefault(place, {})
        anywhere = {number for has in shares.values() for number in has}
        weights = [term.weight for term in self.terms]
        base = {number: _IN_THE_NOTE * weights[number] for number in anywhere}
        for number in by_name:
            base[number] = max(base.get(number, 0), _IN_ITS_NAME * self._name_weights[number])
        of_note = sum(base.values())
        ranked = []
        for place, has in shares.items():
            text = texts[place]
            is_bystander = place not in own and not by_name and len(has) < 2
            if is_bystander or markdown.is_structure(text):
                continue
            score = of_note + sum(max(0, share * weights[n] - base[n]) for n, share in has.items())
            score *= self._form(text, held.get(text, set()))
            terms = [self.terms[number] for number in sorted(own.get(place, set()) | by_name)]
            ranked.append(
                Ranked(path=path, index=filled[place], lines=lines, score=score, own=terms)
            )
        return ranked

    def _form(self, text: str, numbers: set[int]) -> float:
        """How much more or less a line is worth for its shape."""
        # A scrap says little, and a very long line holds words by chance.
        factor: float = (min(len(text), 200) / 120) ** 0.15 / max(1, len(text) / 500) ** 0.25
        if is_question(text):
            factor *= _AS_A_QUESTION
        label, colon, _ = text[:40].replace("：", ":").partition(":")
        if colon and any(word in folded(label) for n in numbers for word in self.terms[n].words):
            factor *= (
                _IN_ITS_LABEL  # in `Boiler: serviced in May`, the label is what the line is about
            )
        return factor

    def best_removed(self) -> list[tuple[float, Match]]:
        """Lines that are gone have no context, so only their own terms count."""
        found: dict[tuple[str, str], tuple[float, Match]] = {}
        for term in self.terms:
            for match in self._lookup.removed(term.query, self._effort.lines):
                score, _ = found.get((match.path, match.text), (0, match))
                found[match.path, match.text] = score + term.weight, match
        return [each for each in found.values() if not markdown.is_structure(each[1].text)]


def is_question(text: str) -> bool:
    return text.rstrip("*_ ").endswith(("?", "？"))


def _hanging_on(texts: list[str], place: int) -> range:
    """The lines under a heading, or those nested in a list item or led by a label."""
    text, end = texts[place], place + 1
    level, indent = markdown.heading_level(text), len(text) - len(text.lstrip())
    is_label = text.rstrip("*_ ").endswith((":", "：")) and not markdown.is_bullet(text.lstrip())
    for below in texts[end : end + _MOST_BELOW]:
        if level:
            is_under = not 0 < markdown.heading_level(below) <= level
        else:
            is_nested = len(below) - len(below.lstrip()) > indent
            is_under = is_nested or (is_label and markdown.is_bullet(below))
        if not is_under:
            break
        end += 1
    return range(place + 1, end)


def _neighbours(texts: list[str], place: int) -> list[tuple[int, float]]:
    """The lines on either side, up to a heading, with the share that each gets."""
    after = (_ASKED_BEFORE, *_LINES_BEFORE[1:]) if "?" in texts[place][-80:] else _LINES_BEFORE
    found = []
    for step, shares in ((1, after), (-1, _LINES_AFTER)):
        for distance, share in enumerate(shares, 1):
            near = place + step * distance
            if not 0 <= near < len(texts) or markdown.heading_level(texts[max(near, near - step)]):
                break
            found.append((near, share))
    return found


def heading_of(lines: list[str], index: int) -> str | None:
    """The nearest heading above a line, without its marks."""
    for line in reversed(lines[:index]):
        if line.startswith("#") and markdown.heading_level(line):
            return line.strip("# \t") or None
    return None
