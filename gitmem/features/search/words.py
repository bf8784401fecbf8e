"""Text as the indexes read it, and a question as the terms to look for.

The block before a turn uses this, so nothing here imports `re` for ordinary text.
"""

import time

from gitmem.text.markdown import substitute
from gitmem.text.times import DAY, local_day
from gitmem.text.vocabulary import COMMON_WORDS, MONTHS, bare_words, is_unspaced

TOKENIZER = "tokenize = 'porter unicode61 remove_diacritics 2'"
_MAX_TERMS = 32
EXCERPT_CHARS = 200
# The forms that no stemmer can bring together.
_IRREGULAR = (
    "go went gone|buy bought|bring brought|think thought|teach taught|catch caught|find found"
    "|make made|take took taken|give gave given|get got gotten|see saw seen|meet met|pay paid"
    "|say said|tell told|sell sold|send sent|spend spent|build built|lose lost|win won|run ran"
    "|write wrote written|choose chose chosen|begin began begun|break broke broken|keep kept"
    "|leave left|feel felt|hold held|eat ate eaten|drive drove driven|fly flew flown|come came"
    "|speak spoke spoken|know knew known|grow grew grown|draw drew drawn|sleep slept|hear heard"
    "|forget forgot forgotten|child children kid|person people|woman women|man men"
)
_DIGITS_AS_ZERO = str.maketrans("123456789", "0" * 9)
_DAYS_BACK = {"today": 0, "yesterday": 1, "今天": 0, "今日": 0, "昨天": 1, "昨日": 1}


class _Spacing(dict[int, str]):
    """For `str.translate`. Where a script has no spaces, each character is indexed as a word."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        spaced = self[code] = f" {character} " if is_unspaced(character) else character
        return spaced


_SPACING = _Spacing()


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return normalize("NFKC", text).casefold()


def is_plain(text: str) -> bool:
    """Whether `searchable` leaves every part of it as it is."""
    return text.isascii() and "<!--" not in text and "_last_updated:" not in text


def searchable(text: str) -> str:
    """A line without gitmem's own marks."""
    if "<!--" in text:
        text = substitute(r"<!-- (?:id|cursor|session-key):[^>]*>", "", text)
    if text.isascii():
        return "" if text.startswith("_last_updated:") else text
    return folded(text).translate(_SPACING)


def phrase(word: str) -> str:
    """Quoted, so that nothing a user types is FTS5 syntax."""
    text = searchable(word.encode(errors="replace").decode())
    return '"' + text.replace('"', " ").replace("\0", " ") + '"'


def all_of(words: str) -> str:
    """The FTS5 query for lines that hold every word. It is empty if there is no word."""
    return " ".join(p for p in map(phrase, words.split()) if any(map(str.isalnum, p)))


def any_of(forms: list[str]) -> str:
    return " OR ".join(map(phrase, forms))


def terms_of(question: str) -> dict[str, list[str]]:
    """What is worth looking for, each with the forms in which it may stand.

    Unspaced text gives its pairs of characters, since nothing marks where its words end.
    """
    words = bare_words(folded(question))
    found = {}
    for word in words:
        if word not in COMMON_WORDS:
            found[word] = _forms(word)
    for word in folded(question).split():
        parts = bare_words(word)
        is_compound = len(parts) > 1 and word.isascii() and "'" not in word
        if is_compound and any(part in found for part in parts):
            found[" ".join(parts)] = [" ".join(parts)]  # a path, a version, an identifier
    return dict(list(found.items())[:_MAX_TERMS])


def _forms(word: str) -> list[str]:
    if word in _DAYS_BACK:
        return [word, local_day(time.time() - _DAYS_BACK[word] * DAY)]
    if word[-2:] in ("st", "nd", "rd", "th") and word[:-2].isdigit():
        return [word, word[:-2]]
    if word in _IRREGULAR:
        for group in _IRREGULAR.split("|"):
            if word in group.split():
                return group.split()
    return [word]


def name_words(path: str) -> str:
    """What a file's name says of its lines: its own words, and its date as people write it."""
    name = path.removeprefix("memory/").rpartition(".")[0] or path
    if not (day := day_in(path)):
        return name
    month = MONTHS[int(day[5:7]) - 1]
    return f"{name} {int(day[8:])} {month} {month[:3]}"


def day_in(path: str) -> str | None:
    """The last date of the form 2026-03-04 in a path."""
    start = path.translate(_DIGITS_AS_ZERO).rfind("0000-00-00")
    day = path[start : start + 10]
    return day if start >= 0 and "01" <= day[5:7] <= "12" else None


def stem_of(word: str) -> str:
    """A start that the word's other forms share. For where no index does the stemming."""
    for ending in ("ations", "ation", "ings", "ing", "ies", "ied", "ed", "es", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            stem = word[: -len(ending)]
            return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] else stem
    return word


def excerpt(text: str, words: list[str], limit: int) -> str:
    """The stretch of a long text in which most of the words stand, with `…` at each cut."""
    text = " ".join(text.split())
    if len(text) <= limit:
        return text
    plain = _one_for_one(text)
    places = []
    for stem in {_one_for_one(stem_of(word)) for word in words if word}:
        found = [place := plain.find(stem)]
        while place >= 0 and len(found) < 50:
            found.append(place := plain.find(stem, place + len(stem)))
        places += [(place, stem) for place in found if place >= 0]
    lead, reach = limit // 4, limit * 3 // 5

    def words_from(start: int) -> int:
        return sum(map(len, {stem for place, stem in places if start <= place < start + reach}))

    first = max(sorted(place for place, _ in places), key=words_from, default=0)
    start = max(0, min(first - lead, len(text) - limit + 1))
    end = start + limit - 1 - (0 < start < len(text) - limit + 1)
    # Half a word or number would read as another value.
    if start and (space := text.find(" ", start - 1, first)) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", end - 30, end + 1)) > first:
        end = space
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")


def _one_for_one(text: str) -> str:
    """Without case and accents, and with every character in its place."""
    if text.isascii():
        return text.lower()
    from unicodedata import normalize

    return text.translate({ord(c): normalize("NFKD", c).casefold()[0] for c in set(text)})
