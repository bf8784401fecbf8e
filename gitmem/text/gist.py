"""The words that carry a statement, so that two wordings of it can be compared."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from gitmem.text.formats.entries import parse_entry
from gitmem.text.likeness import words
from gitmem.text.markdown import is_bullet, is_structure, without_markers
from gitmem.text.phrases import is_distinctive
from gitmem.text.vocabulary import MONTHS, word_set

_FILLERS = word_set(
    """a an the is are was were be been being am of in on at to for from by with as and or but it
    its this that these those we i you he she they our my your his her their will would has have
    had do does did s"""
)
_SHORT_MONTHS = {month[:3]: month for month in MONTHS} | {"sept": "september"}
SHARE_SAID_AGAIN = 0.7  # of the weight of the earlier line's words
_SHARE_OF_LINE = 0.25  # the least of a line that those words must be
_FEWEST_WORDS = 3  # a shorter line is only known word for word
_DENIALS = frozenset(("no", "not", "never", "t", "cannot", "without", "wrong", "不", "没"))


def gist(text: str) -> frozenset[str]:
    """Without fillers, endings or order: `March 12th`, `12 Mar` and `2026-03-12` share two."""
    spelled = re.sub(
        r"\b(\d{4})-(0[1-9]|1[0-2])-(\d\d)\b",
        lambda day: f"{day[1]} {MONTHS[int(day[2]) - 1]} {day[3]}",
        re.sub(r"<!--.*?-->", " ", text),
    )
    return frozenset(stem(word) for word in words(spelled) if word not in _FILLERS)


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    if number := re.fullmatch(r"0?(\d+)(?:st|nd|rd|th)?", word):
        return number[1]
    word = _SHORT_MONTHS.get(word, word)
    return re.sub(r"(?<=...)(?:ing|e?d|e?s|e)$", "", word) if word.isascii() else word


def said_by(line: str) -> set[str]:
    """The gist of a line, without an entry's time, channel and ID, and without a host's markers."""
    text = without_markers(line).strip()
    return set(gist(parse_entry([text]).text if is_bullet(text) else text))


def says_again(said: set[str], earlier: set[str], share: float = SHARE_SAID_AGAIN) -> bool:
    if said == earlier:
        return True
    if len(earlier) < _FEWEST_WORDS or bool(said & _DENIALS) != bool(earlier & _DENIALS):
        return False
    shared = _weight(said & earlier)
    return shared >= share * _weight(earlier) and shared >= _SHARE_OF_LINE * _weight(said)


def _weight(said: set[str]) -> int:
    return sum(min(max(len(word), 3), 6) for word in said)


def heavier_half(said: Collection[str]) -> list[str]:
    """A line that says these words again has at least one of those returned."""
    return sorted(said, key=len, reverse=True)[: len(said) // 2 + 1]


class Statements:
    """Lines that another may repeat. Headings and short lines recur by chance, and do not count."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._by_word: dict[str, list[tuple[str, set[str]]]] = {}
        for line in lines:
            said = said_by(line) if is_distinctive(line) and not is_structure(line) else set()
            for word in heavier_half(said):
                self._by_word.setdefault(word, []).append((line, said))

    def repeated_by(self, line: str) -> str | None:
        said = said_by(line) if self._by_word else set()
        candidates = (each for word in sorted(said) for each in self._by_word.get(word, ()))
        return next((text for text, earlier in candidates if says_again(said, earlier)), None)
