"""The words that carry a statement, so that two wordings of it can be compared."""

import re
from functools import lru_cache

from gitmem.text.likeness import words
from gitmem.text.vocabulary import MONTHS, word_set

_FILLERS = word_set(
    """a an the is are was were be been being am of in on at to for from by with as and or but it
    its this that these those we i you he she they our my your his her their will would has have
    had do does did s"""
)
_SHORT_MONTHS = {month[:3]: month for month in MONTHS} | {"sept": "september"}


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
