"""One JSON record of any supported format, as a `Row` that the branch walk understands.

Nothing here trusts a field's type: a record of the wrong shape gives an empty row.
"""

from __future__ import annotations

from gitmem.hosts.openclaw import envelopes
from gitmem.lean import parse_json
from gitmem.transcripts import times
from gitmem.transcripts.model import FileWrite, Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

# In place of a parent's id: whichever row comes before. No real id is empty.
PREVIOUS = ""

AUTOMATIC_RESETS = ("daily", "idle", "cron-stale", "rollover", "compaction", "recovery")

_MESSAGE_TYPES = ("message", "user", "assistant", None)
_ROLES = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
}
_TOOLS = {"write": "write", "edit": "edit", "multiedit": "edit"}


class Row:
    """A node of the conversation tree. `kind` is event, leaf, side, reset or unreadable."""

    def __init__(self, kind: str, event_id: str = "", parent: str | None = PREVIOUS) -> None:
        self.kind = kind
        self.id = event_id
        self.parent = parent  # of a leaf: the event that it makes the tip
        self.position = 0  # grows along the transcript
        self.seq: int | None = None
        self.time: str | None = None
        self.message: Message | None = None
        self.calls: list[tuple[str, FileWrite]] = []  # by call id
        self.results: list[tuple[str, bool]] = []  # call id, and whether it failed
        self.group = ""  # shared by the rows of one Claude Code reply


def load(text: str) -> Json | None:
    """The JSON object in `text`, or None."""
    try:
        record = parse_json(text.lstrip("\ufeff"))
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def is_transcript_record(record: Json) -> bool:
    """Whether this record shows its file to be a transcript."""
    return (
        record.get("type") in ("session", "queue-operation", "file-history-snapshot")
        or (record.get("kind") == "header" and "sessionId" in record)
        or "parentUuid" in record
        or ("parentId" in record and "type" in record)
        or {"role", "content"} <= (_object(record.get("message")) or record).keys()
    )


def parse(record: Json, fallback_id: str) -> Row | None:
    """The record as a row, or None when it is no part of the conversation tree."""
    if "parentUuid" in record or ("uuid" in record and "message" in record):
        return _claude_row(record, fallback_id)
    kind = record.get("type")
    linked = "parentId" in record
    if "role" in record:
        message = record
    else:
        message = _object(record.get("message")) if kind in _MESSAGE_TYPES else {}
    if kind == "session" or not (message or linked or kind in ("reset", "leaf")):
        return None
    # The `id` of a flat record is anyone's: it may repeat, or name the conversation.
    own_id = _string(record.get("id")) if linked or message is not record else ""
    row = Row("event", own_id or fallback_id, _link(record, "parentId"))
    row.time = _time(record) or _time(message)
    if kind == "leaf":
        row.kind, row.parent = "leaf", _link(record, "targetId")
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
    role = _string(message.get("role")).strip().lower()
    content = message.get("content")
    if role == "toolresult":
        failed = message.get("isError") or _object(message.get("details")).get("status") == "error"
        row.results.append((_string(message.get("toolCallId")), bool(failed)))
    elif _ROLES.get(role) == "user":
        _read_results(row, content)
        if _object(message.get("provenance")).get("kind") != "internal_system":
            _say(row, "user", envelopes.user_text(_text(content)))
    elif _ROLES.get(role) == "assistant":
        _say(row, "assistant", envelopes.assistant_text(_text(content)))
        if message.get("stopReason") not in ("error", "aborted"):  # their calls never ran
            _read_calls(row, content)


def _claude_row(record: Json, fallback_id: str) -> Row:
    kind = record.get("type")
    parent = _link(record, "parentUuid")
    if record.get("subtype") == "compact_boundary":
        parent = _string(record.get("logicalParentUuid"))
    side = record.get("isSidechain") or kind == "progress"
    row = Row("side" if side else "event", _string(record.get("uuid")) or fallback_id, parent)
    row.time = _time(record)
    message = _object(record.get("message"))
    content = message.get("content")
    if record.get("isMeta") or record.get("isCompactSummary") or record.get("isApiErrorMessage"):
        return row
    if kind == "user":
        _read_results(row, content)
        _say(row, "user", envelopes.claude_user_text(_text(content)))
    elif kind == "assistant" and message.get("model") != "<synthetic>":
        row.group = _string(message.get("id"))
        _say(row, "assistant", _text(content).strip())
        _read_calls(row, content)
    return row


def _say(row: Row, role: str, text: str) -> None:
    if text:
        row.message = Message(role=role, text=text, id=row.id, time=row.time)


def _read_results(row: Row, content: object) -> None:
    for block in _objects(content):
        if block.get("type") == "tool_result":
            row.results.append((_string(block.get("tool_use_id")), bool(block.get("is_error"))))


def _read_calls(row: Row, content: object) -> None:
    for block in _objects(content):
        if block.get("type") not in ("toolCall", "tool_use"):
            continue
        name = _string(block.get("name"))
        arguments = _arguments(block.get("arguments") or block.get("input"))
        if name == "tool_call":  # its id is a name, or a catalogue path that ends in one
            name = _string(arguments.get("id"))
            name = name.rpartition(":")[2] if name.startswith("openclaw:") else name
            arguments = _arguments(arguments.get("args"))
        tool = _TOOLS.get(name.lower())
        path = _string(arguments.get("path") or arguments.get("file_path"))
        if tool and path and (pairs := _written(tool, arguments)):
            write = FileWrite(
                tool=tool,
                path=path,
                texts=[new for _, new in pairs],
                replaced=[old for old, _ in pairs if tool != "write"],
                id=row.id,
                time=row.time,
            )
            row.calls.append((_string(block.get("id")), write))


def _written(tool: str, arguments: Json) -> list[tuple[str, str]]:
    """Each new text, after the text that it replaces."""
    if tool == "write":
        pairs = [(None, arguments.get("content"))]
    else:
        pairs = [
            (
                edit.get("oldText", edit.get("old_string")),
                edit.get("newText", edit.get("new_string")),
            )
            for edit in (*_objects(arguments.get("edits")), arguments)
        ]
    return [(_string(old), _string(new)) for old, new in pairs if isinstance(new, str)]


def _text(content: object) -> str:
    if not isinstance(content, list):
        content = [content]
    parts = []
    for block in content:
        if not isinstance(block, dict):
            parts.append(_string(block))
        elif block.get("type") in ("text", "input_text", "output_text", None):
            parts.append(_string(block.get("text")))
    return "\n".join(filter(None, parts))


def _time(record: Json) -> str | None:
    return times.iso(record.get("timestamp") or record.get("created_at") or record.get("ts"))


def _link(record: Json, field: str) -> str | None:
    value = record.get(field, PREVIOUS)
    return None if value is None else _string(value)


def _arguments(value: object) -> Json:
    return _object(load(value) if isinstance(value, str) else value)


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _string(value: object) -> str:
    """Text that can be encoded: JavaScript leaves half an emoji behind when it cuts a string."""
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return ""
    if not value.isascii():
        try:
            value.encode()
        except UnicodeEncodeError:
            return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value
