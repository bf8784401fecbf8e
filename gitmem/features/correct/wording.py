"""Finding the wrong words in a text, as given or put another way, and putting new ones there."""

from __future__ import annotations

import re

from gitmem.text import markdown
from gitmem.text.gist import gist, stem
from gitmem.text.likeness import words

_SPACED = r"[^\W_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"  # a letter of a script with spaces
_EMPHASIS = r"[*_`\\]*"
_ALIKE = ("'’‘", '"“”„', "-‐‑–—")
_MOST_OF_THEM = 0.75  # of a sentence's words, that a look-alike has


class Correction:
    """The wrong words, and the new ones or None."""

    def __init__(self, wrong: str, new: str | None) -> None:
        self._wrong, self._new = wrong, new
        self._gist = gist(wrong)
        self._pattern = _pattern(wrong)

    def places(self, text: str) -> list[re.Match[str]]:
        """In any case, across a wrapped line or emphasis, but never inside a word or a number."""
        found = list(self._pattern.finditer(text))
        if found and self._new and self._pattern.search(self._new):
            # "June" becomes "12 June": where that stands already, it is right.
            right = [match.span() for match in re.finditer(re.escape(self._new), text)]
            found = [m for m in found if not any(a <= m.start() < m.end() <= b for a, b in right)]
        return found

    def applied(self, text: str, searched: str, in_table: bool) -> str:
        """`searched` is the text with blanks over whatever is not to be changed."""
        for match in reversed(self.places(searched)):
            text = _spliced(text, match.start(), match.end(), self._new or "", in_table)
        return text

    def resembles(self, text: str) -> bool:
        """Whether the text has the same words in another order or form, or most of a sentence's."""
        held = gist(text)
        shared = self._gist & held
        if self._new and gist(self._new) - self._gist and gist(self._new) <= held:
            return False
        has_numbers = all(word in held for word in self._gist if word.isdigit())
        is_most = len(self._gist) >= 4 and len(shared) >= _MOST_OF_THEM * len(self._gist)
        return bool(shared) and has_numbers and (shared == self._gist or is_most)

    def applied_to_lookalike(self, text: str, searched: str, in_table: bool) -> str | None:
        """Only the words that differ between wrong and new change. None if it lacks those."""
        old, new = self._wrong.split(), (self._new or "").split()
        while len(old) > 1 and len(new) > 1 and words(old[0]) == words(new[0]):
            old, new = old[1:], new[1:]
        while len(old) > 1 and len(new) > 1 and words(old[-1]) == words(new[-1]):
            old, new = old[:-1], new[:-1]
        wanted = gist(" ".join(old))
        if not wanted:
            return None
        tokens = [m for m in re.finditer(r"\w+", searched) if stem(m[0].casefold()) in wanted]
        runs = [tokens[at : at + len(wanted)] for at in range(len(tokens) - len(wanted) + 1)]
        for run in runs:
            start, end = run[0].start(), run[-1].end()
            if gist(searched[start:end]) == wanted:
                return _spliced(text, start, end, " ".join(new).rstrip(".,;"), in_table)
        return None


def _pattern(wrong: str) -> re.Pattern[str]:
    parts = []
    for piece in re.findall(r"\s+|.", wrong):
        if piece.isspace():
            parts.append(rf"{_EMPHASIS}(?:[^\S\n]+|[^\S\n]*\n[^\S\n]*){_EMPHASIS}")
        elif alike := next((group for group in _ALIKE if piece in group), None):
            parts.append(rf"\\*[{re.escape(alike)}]")
        else:
            parts.append((r"" if piece.isalnum() or not parts else r"\\*") + re.escape(piece))
    before = rf"(?<!{_SPACED})" if re.match(_SPACED, wrong) else ""
    after = rf"(?!{_SPACED})" if re.match(_SPACED, wrong[-1]) else ""
    # 12 is not in 3.12, 12,000 or 12:30.
    before += r"(?<!\d[.,:])" if wrong[0].isdigit() else ""
    after += r"(?![.,:]\d)" if wrong[-1].isdigit() else ""
    return re.compile(before + "".join(parts) + after, re.IGNORECASE)


def _spliced(text: str, start: int, end: int, new: str, in_table: bool) -> str:
    """The new words stay text, and emphasis that began or ended among the old ones stays whole."""
    at_margin = not text[:start].rpartition("\n")[2].strip()
    new = markdown.escape(new) if at_margin else markdown.escape(f"x{new}")[1:]
    if in_table:
        new = new.replace("|", "\\|")
    for mark in ("**", "`"):
        if text[start:end].count(mark) % 2 and not new.count(mark) % 2:
            new = new + mark if text[:start].count(mark) % 2 else mark + new
    return text[:start] + new + text[end:]
