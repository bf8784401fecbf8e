"""The checkpoint file: a few lines about itself, then six sections.

It is edited as lines, so whatever a person added to it stays where it is.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from gitmem.text import markdown
from gitmem.text.formats.keys import KEY_LINE_START, key_line
from gitmem.text.markdown import heading_level

TASK, TODOS, DONE = "Current Task", "Task Stack", "This Session Completed"
DECISIONS, DELTA, NOTES = "Key Decisions", "Recovered Delta", "Notes & Blockers"
_ICONS = {TASK: "🎯", TODOS: "📋", DONE: "✅", DECISIONS: "🔑", DELTA: "📡", NOTES: "⚠️"}
SECTIONS = tuple(_ICONS)
_ENDINGS = {name.lower(): name for name in SECTIONS}

_TITLE = "# Session Checkpoint"
_UPDATED, _CURSOR = "_last_updated:", "<!-- cursor:"


def section_named(line: str) -> str | None:
    """Headings are known by their words, whatever their level, icon, case or spacing."""
    if not line.startswith("#"):
        return None
    words = line.lower().replace(" and ", " & ").rstrip(": ")
    for ending, name in _ENDINGS.items():
        if words.endswith(ending):
            return name
    return None


def is_frame(line: str) -> bool:
    """Whether the line is one that every checkpoint has, whatever it says."""
    is_fixed = line.startswith((_UPDATED, _CURSOR, KEY_LINE_START, _TITLE))
    return is_fixed or not line.strip() or section_named(line) is not None


class Checkpoint:
    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = list(lines)

    @classmethod
    def new(cls, key: str) -> Checkpoint:
        checkpoint = cls([key_line(key), _TITLE])
        checkpoint.complete()
        return checkpoint

    def complete(self) -> None:
        """Add the sections that are missing."""
        for name in SECTIONS:
            if self._span(name) is None:
                gap = [""] if self.lines and self.lines[-1].strip() else []
                self.lines += [*gap, f"### {_ICONS[name]} {name}"]

    def _span(self, name: str) -> range | None:
        """A section's body, without the blank lines at its end."""
        for index, line in enumerate(self.lines):
            if section_named(line) == name:
                start = end = index + 1
                while end < len(self.lines) and not self._ends_section(self.lines[end]):
                    end += 1
                while end > start and not self.lines[end - 1].strip():
                    end -= 1
                return range(start, end)
        return None

    @staticmethod
    def _ends_section(line: str) -> bool:
        return 1 <= heading_level(line) <= 3 or section_named(line) is not None

    def body(self, name: str) -> list[str]:
        span = self._span(name)
        return self.lines[span.start : span.stop] if span else []

    def set_body(self, name: str, lines: Sequence[str]) -> None:
        self.complete()
        span = self._span(name)
        assert span is not None
        self.lines[span.start : span.stop] = lines

    def add(self, name: str, lines: Sequence[str]) -> None:
        self.set_body(name, [*self.body(name), *lines])

    def item_spans(self, name: str) -> list[range]:
        span = self._span(name)
        return markdown.item_spans(self.lines, span.start, span.stop) if span else []

    def items(self, name: str) -> list[tuple[range, str, dict[str, str]]]:
        """Each item of a section: its lines, its text without a check box, its comments."""
        found = []
        for span in self.item_spans(name):
            has_box = self.lines[span.start][2:6].lower() in ("[ ] ", "[x] ")
            text, comments = markdown.read_item(self.lines[span.start : span.stop], 2 + 4 * has_box)
            found.append((span, text, comments))
        return found

    def single_value(self, index: int) -> str | None:
        """Which of the values that a checkpoint has only once this line holds, if any."""
        if index in (self._span(TASK) or ()):
            return TASK
        return next((p for p in (_UPDATED, _CURSOR) if self.lines[index].startswith(p)), None)

    def remove(self, span: range) -> None:
        del self.lines[span.start : span.stop]

    # The lines above the first section

    def _head_length(self) -> int:
        sections = (index for index, line in enumerate(self.lines) if section_named(line))
        return next(sections, len(self.lines))

    def _head_value(self, prefix: str) -> str | None:
        head = self.lines[: self._head_length()]
        return next((line[len(prefix) :] for line in head if line.startswith(prefix)), None)

    def _set_head(self, prefix: str, line: str) -> None:
        end = self._head_length()
        for index in range(end):
            if self.lines[index].startswith(prefix):
                self.lines[index] = line
                return
        while end > 1 and not self.lines[end - 1].strip():
            end -= 1
        self.lines.insert(end, line)

    @property
    def updated(self) -> str | None:
        return (self._head_value(_UPDATED) or "").strip(" _") or None

    def set_updated(self, stamp: str) -> None:
        self._set_head(_UPDATED, f"{_UPDATED} {stamp}_")

    @property
    def cursor(self) -> dict[str, str]:
        fields = (self._head_value(_CURSOR) or "").strip().removesuffix("-->").split()
        return {name: _unquoted(value) for name, _, value in (f.partition("=") for f in fields)}

    def set_cursor(self, fields: Mapping[str, object]) -> None:
        pairs = (f"{name}={_quoted(str(v))}" for name, v in fields.items() if v is not None)
        self._set_head(_CURSOR, f"{_CURSOR} {' '.join(pairs)} -->")

    def readable(self, *, without: str | None = None) -> list[str]:
        """The sections that say something, for a reader who needs no bookkeeping."""
        kept: list[str] = []
        heading: str | None = None
        is_left_out = False
        for line in self.lines[self._head_length() :]:
            if self._ends_section(line):
                heading, is_left_out = line, without is not None and section_named(line) == without
            elif line.strip() and not is_left_out:
                kept += [heading, line] if heading else [line]
                heading = None
        return kept


def _quoted(value: str) -> str:
    if value.isascii() and value.replace("-", "").isalnum():
        return value
    from urllib.parse import quote

    return quote(value, safe=":", errors="replace")


def _unquoted(value: str) -> str:
    if "%" not in value:
        return value
    from urllib.parse import unquote

    return unquote(value)
