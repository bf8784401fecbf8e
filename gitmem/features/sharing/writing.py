"""Putting a proposal's items into the files: under their headings, or in place of old lines."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gitmem.errors import Refused
from gitmem.features.sharing.shared_notes import is_outdated, note_of
from gitmem.note.forms import ENTRIES, ENTRY_SEPARATOR
from gitmem.text import markdown
from gitmem.text.likeness import fingerprint

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitmem.note.note import Note
    from gitmem.store.pending import ProposedItem
    from gitmem.store.workspace import Store

_MARKER = r"\s*(?:(?:[-*+]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?)?"


def is_there(note: Note, text: str, heading: str | None) -> bool:
    """Whether the note says this already: under that heading, or with None, as a live fact."""
    wanted, lines = fingerprint(text), note.lines
    section = note.find_heading(heading) if heading else None
    if heading and section is None:
        return False
    for index in range(len(lines)) if section is None else note.block(section):
        if not note.is_content(index) or note.unit_kind(index) not in (None, "entry"):
            continue
        block = note.block(index)
        for stop in {index + 1, block.stop}:
            held = markdown.unescape(" ".join(lines[index:stop]))
            forms = (held, held.partition(" Reasoning: ")[0])
            is_live = section is not None or not is_outdated(note, index)
            if (
                is_live
                and note.parents[index] == note.heading(index)
                and wanted in map(fingerprint, forms)
            ):
                return True
    return False


def with_added(note: Note, item: ProposedItem) -> tuple[list[str], str]:
    """The note's next lines, and the first of those that are the item's."""
    if note.form == ENTRIES:
        lines = [f"\\{x}" if x.strip() == ENTRY_SEPARATOR else x for x in item.text.split("\n")]
        return note.with_added(lines), lines[0]
    new = markdown.item_lines(item.text)
    if item.heading is None and note.open_fence is None and not _ends_in_table(note):
        return [*note.lines, *new], new[0]
    return note.with_added(new, item.heading), new[0]


def with_block(note: Note, new: list[str], heading: str | None) -> list[str]:
    """A fix's lines, added as they are. A pointer is added only once."""
    if not new or (len(new) == 1 and new[0] in note.lines):
        return list(note.lines)
    return note.with_added(new, heading)


def _ends_in_table(note: Note) -> bool:
    return bool(note.lines) and note.unit_kind(len(note.lines) - 1) == "table"


def restated(old: str, text: str) -> list[str]:
    """A new statement with the old line's indent and bullet."""
    marker = re.match(_MARKER, old)
    prefix = marker[0] if marker else ""
    first, *rest = markdown.escape(text).split("\n")
    return [prefix + first, *(" " * len(prefix) + line if line else "" for line in rest)]


def place_of(lines: Sequence[str], item: ProposedItem, taken: Sequence[range] = ()) -> range | None:
    """Where the lines that the item replaces stand now. Of several copies, the nearest."""
    old = (item.replaces or "").split("\n")
    spans = [
        range(index, index + len(old))
        for index, line in enumerate(lines)
        if line == old[0] and list(lines[index : index + len(old)]) == old
    ]
    free = [span for span in spans if span not in taken]
    if len(free) > 1 and item.copies != len(spans):
        return None  # one has come or gone, so nothing says which was meant
    return min(free, key=lambda span: abs(span.start + 1 - (item.line or 1)), default=None)


def with_replaced(
    store: Store, path: str, lines: list[str], changes: Sequence[tuple[ProposedItem, list[str]]]
) -> list[str]:
    """Each item's old lines give way to the new ones, of which there may be none."""
    places: list[range] = []
    for item, _ in changes:
        if (span := place_of(lines, item, places)) is None:
            raise Refused(
                "stale-proposal",
                f"The line of item {item.n} has changed in {path} since it was proposed.",
                "Nothing was written. Propose again, or leave that item out with --only.",
            )
        places.append(span)
    gone = {index for span in places for index in span}
    new = {span.start: text for span, (_, text) in zip(places, changes, strict=True) if text}
    emptied = {i for span in places if span.start not in new for i in span}
    gone |= _left_over(note_of(store, path, lines), emptied)
    return [
        line
        for index, old in enumerate(lines)
        for line in new.get(index, [] if index in gone else [old])
    ]


def _left_over(note: Note, gone: set[int]) -> set[int]:
    """The separators and blank lines that would part nothing any more."""
    lines = note.lines
    if note.form == ENTRIES:
        kept = [entry for entry in note.entries if not gone.issuperset(entry)]
        marks = [i for i, line in enumerate(lines) if line == ENTRY_SEPARATOR]
        needed = {next(i for i in marks if i >= entry.stop) for entry in kept[:-1]}
        return set(marks) - needed
    spare: set[int] = set()
    for index in sorted(gone):
        above = next((i for i in reversed(range(index)) if i not in gone and i not in spare), None)
        is_gap_below = index + 1 < len(lines) and not lines[index + 1].strip()
        if is_gap_below and (above is None or not lines[above].strip()):
            spare.add(index + 1)
    return spare
