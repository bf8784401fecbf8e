"""A record of Claude Code's transcripts as a `Row`."""

from __future__ import annotations

from gitmem.transcripts.rows import (
    Row,
    RowFormat,
    as_object,
    as_string,
    link_in,
    read_calls,
    read_results,
    say,
    text_of,
    time_of,
    without_spans,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.transcripts.rows import Json


_CHATTER = (
    "<command-name>",
    "<command-message>",
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<task-notification>",
    "[Request interrupted by user",
)
_INSERTS = ("system-reminder", "ide_opened_file", "ide_selection")


def _row(record: Json, fallback_id: str) -> Row:
    kind = record.get("type")
    parent = link_in(record, "parentUuid")
    if record.get("subtype") == "compact_boundary":
        parent = as_string(record.get("logicalParentUuid"))
    side = record.get("isSidechain") or kind == "progress"
    row = Row("side" if side else "event", as_string(record.get("uuid")) or fallback_id, parent)
    row.time = time_of(record)
    message = as_object(record.get("message"))
    content = message.get("content")
    if record.get("isMeta") or record.get("isCompactSummary") or record.get("isApiErrorMessage"):
        return row
    if kind == "user":
        read_results(row, content)
        say(row, "user", _user_text(text_of(content)))
    elif kind == "assistant" and message.get("model") != "<synthetic>":
        row.group = as_string(message.get("id"))
        say(row, "assistant", text_of(content).strip())
        read_calls(row, content)
    return row


def _user_text(text: str) -> str:
    """What a Claude Code user typed; empty for slash commands and their output."""
    for tag in _INSERTS:
        text = without_spans(text, f"<{tag}>", f"</{tag}>")
    text = text.strip()
    return "" if text.startswith(_CHATTER) else text


class _Format(RowFormat):
    def marks_a_transcript(self, record: Json) -> bool:
        is_header = record.get("type") in ("queue-operation", "file-history-snapshot")
        return is_header or "parentUuid" in record

    def claims(self, record: Json) -> bool:
        return "parentUuid" in record or ("uuid" in record and "message" in record)

    def parse(self, record: Json, fallback_id: str) -> Row:
        return _row(record, fallback_id)


FORMAT = _Format()
