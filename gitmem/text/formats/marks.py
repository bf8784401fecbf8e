"""The parts of a note that are structure and not words: taking them out would change its meaning.

Each is a pattern. What its group `words` matches is the user's, and not part of the mark.
"""

import re

from gitmem.text.formats.checkpoint import SECTIONS
from gitmem.text.formats.entries import ENTRY_TYPES
from gitmem.text.formats.session_state import LABELS

_STAMP = r"\[?\d{4}-\d\d-\d\d[T ][\d:.]+Z?\]?"
_TYPES = "|".join(name.capitalize() for name in ENTRY_TYPES)
_ANYWHERE = (
    r"<!--\s*(?:(?:id|cursor|notes):[^\n>]*|private\s*(?::\s*\w+\s*)?)-->",
    r"<!-- (?:topic|contact):(?P<words>.*?) -->",
    rf"^[-*+] {_STAMP} — (?P<words>[^—\n]*) — (?:(?:{_TYPES}): )?",
    r"^ *(?:provenance: [\w-]+$|last-reviewed: [\dTZ:-]+$|reviewed-by: )|^<!--$|^-->$",
    # These tell a host's copy of a conversation from a shared note.
    r"^<!-- [\w:-]+:(?:start|end) -->|^# Session: |^- \*\*Session Key\*\*: ",
)
_IN_SESSION_FILES = (
    r"^_last_updated:.*|^# Session Checkpoint$",
    rf"^#+ \S* ?(?:{'|'.join(SECTIONS)})$",
    rf"^(?:{'|'.join(LABELS.values())}|Summary|- Files touched): ",
    rf"^- \[[ xX]\] |^- {_STAMP} \w+: |\(P\d\)$",
)
# These may stand in the middle of a sentence, and go with it.
_MASK, _REASONING = r"\[gitmem:[\w:-]+\]", " Reasoning: "


def marks_around(text: str, start: int, end: int, is_sessions: bool) -> list[tuple[int, int]]:
    """The marks that reach into this stretch of the text, in order."""
    first, last = text.rfind("\n", 0, start) + 1, text.find("\n", end)
    lines = text[first : len(text) if last < 0 else last]
    inner = (_MASK, _REASONING) if is_sessions else (_MASK,)
    found = []
    for pattern in (*_ANYWHERE, *(_IN_SESSION_FILES if is_sessions else ()), *inner):
        for match in re.finditer(pattern, lines, re.MULTILINE):
            left, right = first + match.start(), first + match.end()
            if match.lastgroup:
                found += [(left, first + match.start("words")), (first + match.end("words"), right)]
            elif pattern not in inner or not (start <= left and right <= end):
                found.append((left, right))
    return sorted(span for span in found if span[0] < end and start < span[1])
