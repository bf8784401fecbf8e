"""A record of a nanobot session file as a `Row`."""

from __future__ import annotations

import datetime

from gitmem.transcripts import times
from gitmem.transcripts.rows import (
    Row,
    RowFormat,
    add_call,
    as_object,
    as_string,
    changes_of,
    function_calls,
    say,
    text_of,
    without_spans,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.transcripts.rows import Json

_NOBODY_SAID_IT = ("_hidden_history", "_automation_turn", "_cron_turn", "_command")


def _row(record: Json, fallback_id: str) -> Row | None:
    role, stamp = record.get("role"), as_string(record.get("timestamp"))
    if role is None:
        return None
    # Each save rewrites the first line, so a row's offset cannot serve as its id.
    row = Row("event", f"{stamp}-{fallback_id.partition('-')[2]}" if stamp else fallback_id)
    row.time = _from_local(stamp)
    text = text_of(record.get("content"))
    if any(record.get(flag) for flag in _NOBODY_SAID_IT):
        return row
    if role == "user":
        text = text.removesuffix(as_string(as_object(record.get("_runtime_context")).get("suffix")))
        say(row, "user", without_spans(text, "[Runtime Context", "[/Runtime Context]").strip())
    elif role == "assistant":
        say(row, "assistant", text.strip())
        for call_id, tool, arguments in function_calls(record.get("tool_calls")):
            add_call(row, call_id, changes_of(tool, arguments))
    elif role == "tool":
        row.results.append((as_string(record.get("tool_call_id")), text.startswith("Error")))
    return row


def _from_local(stamp: str) -> str | None:
    """nanobot writes the machine's own time, without a zone."""
    try:
        return times.iso(datetime.datetime.fromisoformat(stamp).timestamp())
    except (ValueError, OverflowError):
        return None


class _Format(RowFormat):
    is_exclusive = True  # its rows look like those of any flat log

    def marks_a_transcript(self, record: Json) -> bool:
        return record.get("_type") == "metadata"

    def claims(self, record: Json) -> bool:
        return any(flag in record for flag in _NOBODY_SAID_IT)

    def parse(self, record: Json, fallback_id: str) -> Row | None:
        return _row(record, fallback_id)

    def session_id(self, mark: Json) -> str:
        return "".join(as_string(mark.get("key")).split())


FORMAT = _Format()
