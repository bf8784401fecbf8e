"""The session file: its key line and its WAL entries."""

from __future__ import annotations

from collections.abc import Sequence

from gitmem.record import Record
from gitmem.text import markdown

ENTRY_TYPES = ("decision", "correction", "constraint", "preference", "value", "name", "note")
PAUSED_LINE = "<!-- notes: paused -->"

_DASH = " — "
_REASONING = " Reasoning: "


class Entry(Record):
    """One WAL entry. One typed into the file has no `id` until history gives it one."""

    id: str | None = None
    time: str | None = None
    channel: str | None = None
    type: str = "note"
    text: str
    reason: str | None = None
    topic: str | None = None
    contact: str | None = None
    private: bool = False

    @property
    def statement(self) -> str:
        """The text and its reasoning, without time, channel or type."""
        return f"{self.text}{_REASONING}{self.reason}" if self.reason else self.text


def sentence(text: str) -> str:
    """End with a full stop, unless there is one or it would spoil a link or an address."""
    last_word = text.split()[-1]
    is_ended = last_word.rstrip("\"'”’)").endswith(tuple(".!?…。！？"))
    return text if is_ended or any(mark in last_word for mark in ("/", "@", "```")) else f"{text}."


def entry_lines(entry: Entry) -> list[str]:
    text = entry.text
    if "Reasoning" in text:
        text = markdown.substitute(r"Reasoning(\\*:)", r"Reasoning\\\1", text)
    channel = (entry.channel or "").replace("—", "-")
    return markdown.item_lines(
        f"{entry.time}{_DASH}{channel}{_DASH}{entry.type.capitalize()}: "
        + entry.replace(text=text).statement,
        topic=entry.topic,
        contact=entry.contact,
        private="yes" if entry.private else None,
        id=entry.id,
    )


def parse_entry(lines: Sequence[str]) -> Entry:
    """Read an entry as gitmem writes it, or as an agent types one: any bullet will do."""
    text, comments = markdown.read_item(lines)
    time = channel = None
    fields = text.split(_DASH, 2)
    if len(fields) == 3 and _is_time(fields[0]) and "\n" not in fields[1]:
        time, channel, text = fields[0].strip("[]"), _unbracketed(fields[1]), fields[2]
    label, colon, rest = text.partition(":")
    kind = label.strip("*").lower()
    rest = (rest.removeprefix("**") if label.startswith("**") else rest).strip()
    if colon and kind in ENTRY_TYPES and rest:
        text = rest
    else:
        kind = "note"
    text, _, reason = text.partition(_REASONING)
    if "Reasoning\\" in text:
        text = markdown.substitute(r"Reasoning\\(\\*:)", r"Reasoning\1", text)
    return Entry(
        id=comments.get("id"),
        time=time,
        channel=channel,
        type=kind,
        text=text,
        reason=reason or None,
        topic=comments.get("topic"),
        contact=comments.get("contact"),
        private=comments.get("private", "no").lower() not in ("no", "false"),
    )


def _is_time(field: str) -> bool:
    return len(field) <= 40 and field.lstrip("[")[:1].isdigit()


def _unbracketed(field: str) -> str:
    return field[1:-1] if field.startswith("[") and field.endswith("]") else field


def parse_entries(lines: Sequence[str]) -> list[tuple[range, Entry]]:
    """Every entry of a session file, with the lines that it takes."""
    return [(s, parse_entry(lines[s.start : s.stop])) for s in markdown.item_spans(lines)]


def entry_id(line: str) -> str | None:
    """The ID that a line carries, in a session file or quoted in a checkpoint."""
    _, marker, rest = line.rpartition("<!-- id:")
    return rest.partition("-->")[0].strip() if marker else None
