"""Where a wrong fact stands in one note, and what each of those lines would become."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from gitmem.features.sharing.shared_notes import note_of
from gitmem.features.sharing.writing import restated
from gitmem.note.forms import is_prose
from gitmem.note.note import Note
from gitmem.store.pending import ProposedItem
from gitmem.store.workspace import Store
from gitmem.text import markdown
from gitmem.text.document import Document
from gitmem.text.gist import gist, stem
from gitmem.text.likeness import words

# gitmem's own words: comments, masks, and in a session's files the times and labels.
_MARKS = r"<!-- [a-z-]+:[^\n]*?-->|\[gitmem:[\w:-]+\]"
_SESSION_MARKS = r"(?m)^(?:#.*|_last_updated:.*|- \d{4}-\S+ — [^—\n]* — \w+:|- \[\d{4}-\S+\] \w+:)"
_SPACED = r"[^\W_\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"  # a letter of a script with spaces
_EMPHASIS = r"[*_`\\]*"
_ALIKE = ("'’‘", '"“”„', "-‐‑–—")
_MOST_OF_THEM = 0.75  # of a sentence's words, that a look-alike has


class Occurrences:
    """`items` have no numbers yet. `left` says where the words stand and cannot be touched."""

    def __init__(
        self, store: Store, path: str, document: Document, correction: Correction, new: str | None
    ) -> None:
        self._path, self._document, self._correction, self._new = path, document, correction, new
        self._lines = document.lines
        self.items: list[ProposedItem] = []
        self.left: list[str] = []
        self._listed: set[int] = set()
        self._runs: dict[int, Counter[tuple[str, ...]]] = {}  # by their number of lines
        marks = f"{_SESSION_MARKS}|{_MARKS}" if store.layout.is_private(path) else _MARKS
        blanked = re.sub(marks, lambda mark: "\0" * len(mark[0]), "\n".join(self._lines))
        self._searched = blanked.split("\n")
        exact = list(_line_spans(blanked, correction))
        taken = {index for span in exact for index in span}
        alike = [
            range(index, index + 1)
            for index, line in enumerate(self._searched)
            if index not in taken and correction.resembles(line)
        ]
        if not is_prose(path, self._lines):
            self.left = [
                f"{path}:{span.start + 1} is in a file that is not prose" for span in exact
            ]
        elif exact or alike:
            self._note: Note = note_of(store, path, self._lines)
            for span in exact:
                self._consider(span, is_lookalike=False)
            for span in alike:
                self._consider(span, is_lookalike=True)

    def _consider(self, span: range, is_lookalike: bool) -> None:
        if self._new is None:
            span = self._whole(span)
        if not self._listed.isdisjoint(span):
            return  # it goes with a line that is listed already
        old = "\n".join(self._lines[span.start : span.stop])
        text = self._next_text(span, old, is_lookalike)
        if cause := self._obstacle(span, text):
            if not is_lookalike:
                self.left.append(f"{self._path}:{span.start + 1} {cause}")
        elif text != old:
            item = ProposedItem(n=0, entry="", target=self._path, text=text, replaces=old)
            copies = self._copies(span)
            self.items.append(
                item.replace(line=span.start + 1, copies=copies, lookalike=is_lookalike)
            )
            self._listed.update(span)

    def _copies(self, span: range) -> int:
        size, lines = len(span), self._lines
        if size not in self._runs:
            self._runs[size] = Counter(tuple(lines[at : at + size]) for at in range(len(lines)))
        return self._runs[size][tuple(lines[span.start : span.stop])]

    def _whole(self, span: range) -> range:
        """A wrapped list item goes whole. Lines of running text may each be a note of their own."""
        note = self._note
        paragraph = note.paragraph(span.start)
        is_wrapped = note.is_item(paragraph.start) and all(
            self._lines[index][:1] in " \t" for index in paragraph[1:]
        )
        return range(paragraph.start, max(paragraph.stop, span.stop)) if is_wrapped else span

    def _next_text(self, span: range, old: str, is_lookalike: bool) -> str:
        if self._new is None:
            return ""
        searched = "\n".join(self._searched[span.start : span.stop])
        in_table = self._note.unit_kind(span.start) == "table"
        if not is_lookalike:
            return self._correction.applied(old, searched, in_table)
        if text := self._correction.applied_to_lookalike(old, searched, in_table):
            return text
        is_plain = searched == old and not in_table and not self._note.level(span.start)
        return restated(old, self._new)[0] if is_plain else old

    def _obstacle(self, span: range, text: str) -> str | None:
        note = self._note
        if any(map(self._document.holds_secret, span)):
            return "holds a secret too, which history could not bring back"
        if text:
            return None
        kind, unit = note.unit_kind(span.start), note.unit(span.start)
        if kind == "table" and span.start > unit.start + 1:
            return None
        if kind == "entry" and (span.start > unit.start or span == unit):
            return None
        if kind is not None and span != unit:
            return f"is part of a {'block of code' if kind == 'fence' else kind}; give --to NEW"
        if note.block(span.start).stop > span.stop:
            return "has lines under it, which would come to mean something else; give --to NEW"
        return None


def _line_spans(text: str, correction: Correction) -> Iterator[range]:
    """The lines that hold the words. Occurrences that share a line are one."""
    span, line, position = None, 0, 0
    for match in correction.places(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        stop = line + match[0].count("\n") + 1
        if span and line >= span.stop:
            yield span
        span = range(span.start if span and line < span.stop else line, stop)
    if span:
        yield span


# The wrong words in a text, as given or put another way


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
