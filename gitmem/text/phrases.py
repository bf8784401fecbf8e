"""Finding given words in every form that gitmem stores: wrapped, escaped or cut short."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from gitmem.text.document import is_unreadable
from gitmem.text.plain import from_raw

# Given a text and a stretch of it, the spans there that are not the user's words.
Marks = Callable[[str, int, int], list[tuple[int, int]]]

ERASED = "[gitmem:erased]"
_DISTINCTIVE_LENGTH = 16
_SHORTEST_START = 4  # of a phrase, before a cut; less than this tells nothing
_MANY = 8
# What a note is saved in is never guessed, so the words are looked for in each of these.
_CODE_PAGES = ("gbk", "cp1252", "cp1250", "cp1251", "cp932", "cp949")
_CODECS = ("utf-8", "utf-16-le", "utf-16-be", *_CODE_PAGES)
_BLANKS = " \t\r\n\xa0\u3000"
_ESCAPABLE = "!>#`~-=:"
CUT = re.compile(r"…|\s?\[\.\.\. \d+ bytes cut\]")
_COMMENTS = r"(?: <!-- [a-z]+:[^\n]*? -->)+(?=\n)"  # they end an item's first line


def is_distinctive(text: str) -> bool:
    """Whether the same words in another place are a copy, and not chance."""
    return sum(1 + (c >= "\u3040") for c in text if c.isalnum()) >= _DISTINCTIVE_LENGTH


def _folded(text: str) -> str:
    return " ".join(text.replace("\\", "").split())


def _pattern(phrase: str) -> str:
    """Any white space stands for any other, and an escape may have added backslashes."""
    parts: list[str] = []
    for piece in re.findall(r"(?s)\s+|\\+|.", phrase):
        if piece.isspace():
            parts.append(rf"(?:{_COMMENTS})?\s++")
        elif piece[0] == "\\":
            parts.append(r"\\++")
        else:
            parts.append((r"\\*+" if parts and piece in _ESCAPABLE else "") + re.escape(piece))
    return "".join(parts)


class Phrases:
    def __init__(self) -> None:
        self._words: dict[str, list[str]] = {}
        self._starts: dict[str, str] = {}
        self._patterns: dict[str, re.Pattern[str]] = {}
        self._by_word: dict[str, list[str]] | None = None
        self._clean: dict[str, set[str]] = {}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Phrases) and self._words == other._words

    def __iter__(self) -> Iterator[str]:
        return iter(self._words)

    def add(self, text: str) -> None:
        phrase = text.strip()
        self._add_form(phrase)
        if not phrase.isascii():
            for codec in _CODE_PAGES:
                if is_unreadable(form := from_raw(_encoded(phrase, codec))):
                    self._add_form(form)

    def _add_form(self, phrase: str) -> None:
        if phrase and phrase not in self._words:
            self._words[phrase] = sorted(re.findall(r"\w+", phrase), key=len, reverse=True)
            self._starts[phrase] = _folded(phrase)[:_SHORTEST_START]
            self._by_word, self._clean = None, {}

    def suspects(self, path: str, lines: list[str]) -> list[str]:
        """The phrases that these lines may hold, longest first. Most versions hold none."""
        if not (self._words and lines):
            return []
        text = "\n".join(lines)
        phrases = self._words if len(self._words) <= _MANY else self._narrowed(path, lines)
        found = {p for p in phrases if all(word in text for word in self._words[p])}
        if "…" in text or "bytes cut]" in text:
            folded = _folded(text)
            found.update(p for p, start in self._starts.items() if start in folded)
        return sorted(found, key=lambda phrase: (-len(phrase), phrase))

    def may_be_in(self, text: str) -> bool:
        return len(self._words) > _MANY or bool(self.suspects("", [text]))

    def _narrowed(self, path: str, lines: list[str]) -> set[str]:
        """Look up each phrase by its rarest word, in the lines that are new to this file."""
        if self._by_word is None:
            uses = Counter(word for words in self._words.values() for word in set(words))
            self._by_word = {}
            for phrase, words in self._words.items():
                rarest = min(words, key=uses.__getitem__, default="")
                self._by_word.setdefault(rarest if rarest.isascii() else "", []).append(phrase)
        found, clean = set(self._by_word.get("", ())), set(lines)
        for line in clean - self._clean.get(path, set()):
            for word in self._by_word.keys() & re.findall(r"\w+", line):
                found.update(self._by_word[word])
                clean.discard(line)
        self._clean[path] = clean
        return found

    def erased(self, text: str, phrases: Iterable[str], marks: Marks) -> tuple[str, int]:
        """The text with a marker for each phrase, and the number of them. `marks` all stay."""
        hits = 0

        def replacement(match: re.Match[str]) -> str:
            nonlocal hits
            left = _left_of(match.string, *match.span(), marks)
            hits += left != match[0]
            return left

        for phrase in phrases:
            if phrase not in self._patterns:
                self._patterns[phrase] = re.compile(_pattern(phrase))
            text = self._patterns[phrase].sub(replacement, text)
            for cut in reversed(list(CUT.finditer(text))):
                if (start := _start_before(text, cut.start(), phrase)) is not None:
                    left = _left_of(text, start, cut.start(), marks)
                    hits += left != text[start : cut.start()]
                    text = text[:start] + left + text[cut.start() :]
        return text, hits

    def starred(self, data: bytes) -> tuple[bytes, int]:
        """For binary files and mixed encodings, where any other length would shift the rest."""
        hits = 0
        for codec in _CODECS:
            for phrase in self._words:
                words = [_encoded(word, codec) for word in re.split(f"[{_BLANKS}]+", phrase)]
                if all(word and word in data for word in words):
                    data, found = _starred(data, words, codec)
                    hits += found
        return data, hits


def _encoded(text: str, codec: str) -> bytes:
    """Nothing, if the codec cannot hold the text."""
    try:
        return text.encode(codec, "surrogateescape" if codec == "utf-8" else "strict")
    except UnicodeEncodeError:
        return b""


def _starred(data: bytes, words: list[bytes], codec: str) -> tuple[bytes, int]:
    """The words, however they are wrapped. Line ends stay."""
    star, ends = "*".encode(codec), [end.encode(codec) for end in "\r\n"]
    blanks = filter(None, (_encoded(blank, codec) for blank in _BLANKS))
    gap = b"(?:%b)+" % b"|".join(map(re.escape, blanks))

    def stars(match: re.Match[bytes]) -> bytes:
        units = (match[0][at : at + len(star)] for at in range(0, len(match[0]), len(star)))
        return b"".join(unit if unit in ends else star for unit in units)

    return re.subn(gap.join(map(re.escape, words)), stars, data)


def _left_of(text: str, start: int, end: int, marks: Marks) -> str:
    """What takes the place of a stretch of the text."""
    kept = marks(text, start, end)
    wraps = list(re.compile(_COMMENTS).finditer(text, start, end))
    if all(any(wrap.start() <= at < wrap.end() for wrap in wraps) for at, _ in kept):
        goes_on = wraps and text[end : end + 1] not in ("", "\n")
        return ERASED + "".join(wrap[0] for wrap in wraps) + ("\n  " if goes_on else "")
    parts = []
    for first, last in [*kept, (end, end)]:
        words = text[start:first]
        if any(map(str.isalnum, words)):
            words = words.replace(words.strip(), ERASED, 1)
        first, start = max(first, start), max(min(last, end), start)
        parts += [words, text[first:start]]
    return "".join(parts)


def _start_before(text: str, cut: int, phrase: str) -> int | None:
    """Where the phrase begins, if the text is cut off in the middle of it."""
    whole = _folded(phrase)
    start = max(0, cut - 2 * len(phrase) - 64)
    while whole and (start := text.find(whole[0], start, cut)) >= 0:
        part = _folded(text[start:cut])
        if len(part) >= _SHORTEST_START and whole.startswith(part):
            return start
        start += 1
    return None
