"""A record of OpenClaw's transcripts, or of a flat log of roles and contents, as a `Row`."""

from __future__ import annotations

from gitmem.hosts.openclaw import envelopes
from gitmem.transcripts.rows import (
    AUTOMATIC_RESETS,
    PREVIOUS,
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
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.transcripts.rows import Json


_MESSAGE_TYPES = ("message", "user", "assistant", None)


_ROLES = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
}


def parse(record: Json, fallback_id: str) -> Row | None:
    """The record as a row, or None when it is no part of the conversation tree."""
    kind = record.get("type")
    linked = "parentId" in record
    if "role" in record:
        message = record
    else:
        message = as_object(record.get("message")) if kind in _MESSAGE_TYPES else {}
    if kind == "session" or not (message or linked or kind in ("reset", "leaf")):
        return None
    # The `id` of a flat record is anyone's: it may repeat, or name the conversation.
    own_id = as_string(record.get("id")) if linked or message is not record else ""
    row = Row("event", own_id or fallback_id, link_in(record, "parentId"))
    row.time = time_of(record) or time_of(message)
    if kind == "leaf":
        row.kind, row.parent = "leaf", link_in(record, "targetId")
    elif kind in ("reset", "compaction"):
        row.parent = row.parent or PREVIOUS
        if kind == "reset" and record.get("reason") not in AUTOMATIC_RESETS:
            row.kind = "reset"
    elif record.get("appendMode") == "side":
        row.kind = "side"
    if message:
        _read_message(row, message)
    return row


def _read_message(row: Row, message: Json) -> None:
    role = as_string(message.get("role")).strip().lower()
    content = message.get("content")
    row.is_marked = as_object(message.get("__openclaw")).get("resultContentSource") == "network"
    if role == "toolresult":
        failed = (
            message.get("isError") or as_object(message.get("details")).get("status") == "error"
        )
        row.results.append((as_string(message.get("toolCallId")), bool(failed)))
    elif _ROLES.get(role) == "user":
        read_results(row, content)
        if as_object(message.get("provenance")).get("kind") != "internal_system":
            say(row, "user", envelopes.user_text(text_of(content)))
    elif _ROLES.get(role) == "assistant":
        say(row, "assistant", envelopes.assistant_text(text_of(content)))
        if message.get("stopReason") not in ("error", "aborted"):  # their calls never ran
            read_calls(row, content)


class _Format(RowFormat):
    is_fallback = True

    def marks_a_transcript(self, record: Json) -> bool:
        return (
            record.get("type") == "session"
            or (record.get("kind") == "header" and "sessionId" in record)
            or ("parentId" in record and "type" in record)
            or {"role", "content"} <= (as_object(record.get("message")) or record).keys()
        )

    def claims(self, record: Json) -> bool:
        return True

    def parse(self, record: Json, fallback_id: str) -> Row | None:
        return parse(record, fallback_id)


FORMAT = _Format()
