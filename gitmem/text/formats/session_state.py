"""What a session file says about its session, in labelled lines above the entries."""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.text import markdown

LABELS = {
    "name": "Name",
    "goal": "Goal",
    "phase": "Phase",
    "plan": "Plan",
    "questions": "Open question",
    "topics": "Active topic",
}


def single_field(line: str) -> str | None:
    """The field that this line sets, if a session has only one of it."""
    label = line.partition(": ")[0]
    return next((f for f in ("name", "goal", "phase", "plan") if LABELS[f] == label), None)


def _spans(lines: Sequence[str], field: str) -> list[range]:
    return [
        range(index, markdown.block_end(lines, index, len(lines)))
        for index, line in enumerate(lines)
        if line.startswith(f"{LABELS[field]}: ")
    ]


def values(lines: Sequence[str], field: str) -> list[str]:
    skip = len(LABELS[field]) + 2
    return [markdown.read_item(lines[s.start : s.stop], skip)[0] for s in _spans(lines, field)]


def with_values(lines: Sequence[str], field: str, texts: Sequence[str]) -> list[str]:
    """The file with one field replaced by tidy `texts`; none clears it."""
    old = _spans(lines, field)
    order = list(LABELS)
    above = [span.stop for name in order[: order.index(field)] for span in _spans(lines, name)]
    at = old[0].start if old else max(above, default=1)
    dropped = {index for span in old for index in span}
    new = [line for text in texts for line in markdown.item_lines(text, f"{LABELS[field]}: ")]
    rest = [line for index, line in enumerate(lines[at:], at) if index not in dropped]
    return [*lines[:at], *new, *rest]
