"""What a word that stands nowhere may have been meant as."""

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import closing
from difflib import SequenceMatcher

from gitmem.features.search.words import TOKENIZER, phrase

_SHORTEST = 5  # one letter off, a shorter word is nearly always another word
_LIKENESS = 0.8
_MOST = 3


def near_spellings(
    databases: Iterable[sqlite3.Connection], word: str, finds: Callable[[str], object] = bool
) -> tuple[str, list[str]]:
    """An FTS5 query for the nearest indexed words with the same first letter, and those words.

    A number is never guessed at: another number is another fact. `finds` says whether a query
    finds a line that the caller may see.
    """
    if len(word) < _SHORTEST or not word.isalpha():
        return "", []
    indexed: set[str] = set()
    for database in databases:
        database.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.stems USING fts5vocab (main, words, row)"
        )
        query = "SELECT term FROM temp.stems WHERE term > ? AND term < ?"
        indexed.update(
            term for (term,) in database.execute(query, (word[0], chr(ord(word[0]) + 1)))
        )
    likeness: dict[str, float] = {}
    for form in {word, *_as_indexed(word)}:
        matcher = SequenceMatcher(b=form)
        for term in indexed:
            matcher.set_seq1(term)
            if len(term) >= _SHORTEST - 1 and term.isalpha() and _is_near(matcher):
                likeness[term] = max(likeness.get(term, 0), matcher.ratio())
    known = [term for term in likeness if finds(f"{phrase(term)} *")]
    nearest = sorted(known, key=lambda term: (-likeness[term], term))[:_MOST]
    nearest = [term for term in nearest if likeness[term] > likeness[nearest[0]] - 0.05]
    # As prefixes, because a stem that is looked up is stemmed once more.
    return " OR ".join(f"{phrase(term)} *" for term in nearest), nearest


def _as_indexed(word: str) -> list[str]:
    """Its stem, which only SQLite's own tokenizer can tell."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE VIRTUAL TABLE one USING fts5 (body, {TOKENIZER})")
        database.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (one, row)")
        database.execute("INSERT INTO one VALUES (?)", (word,))
        return [term for (term,) in database.execute("SELECT term FROM stems")]


def _is_near(matcher: SequenceMatcher[str]) -> bool:
    tests = (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
    return all(test() >= _LIKENESS for test in tests)
