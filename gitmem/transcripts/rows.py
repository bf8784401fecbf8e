"""The `Row` that the branch walk understands, and the parts that hosts' parsers share.

Nothing here trusts a field's type: a record of the wrong shape gives an empty row.
"""

from __future__ import annotations

import json

from gitmem.text.plain import well_formed
from gitmem.transcripts import times
from gitmem.transcripts.model import FileChange, FileWrite, Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

# In place of a parent's id: whichever row comes before. No real id is empty.
PREVIOUS = ""

AUTOMATIC_RESETS = ("daily", "idle", "cron-stale", "rollover", "compaction", "recovery")

_TOOLS = {"write": "write", "write_file": "write"}
_TOOLS |= dict.fromkeys(("edit", "multiedit", "edit_file", "patch"), "edit")
_EVERYWHERE = ("replace_all", "replaceAll")
_EDIT_FIELDS = (("oldText", "newText"), ("old_string", "new_string"), ("old_text", "new_text"))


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
        self.tools: list[tuple[str, Json]] = []  # every call's name and arguments
        self.is_marked = False  # by the host, as text from the network
        self.group = ""  # shared by the rows of one Claude Code reply
        self.turns_undone = 0  # how many of the turns before it the user took back

    def outside_text(self) -> str | None:
        from gitmem.transcripts.outside_text import WEB, read_by

        found = (read_by(name, arguments) for name, arguments in self.tools)
        return next(filter(None, found), WEB if self.is_marked else None)


class RowFormat:
    """How one host writes its records."""

    is_fallback = False  # it gets only the records that no other format claims
    is_exclusive = False  # once its mark is seen, it gets every record of that file

    def marks_a_transcript(self, record: Json) -> bool:
        """Whether this record shows its file to be a transcript."""
        raise NotImplementedError

    def claims(self, record: Json) -> bool:
        raise NotImplementedError

    def parse(self, record: Json, fallback_id: str) -> Row | None:
        """None when the record is no part of the conversation tree."""
        raise NotImplementedError

    def session_id(self, mark: Json) -> str:
        """The conversation's id, if the record that marks its file has one."""
        named = mark.get("id" if mark.get("type") == "session" else "sessionId")
        return named if isinstance(named, str) else ""


def load(text: str) -> Json | None:
    """The JSON object in `text`, or None."""
    try:
        record = json.loads(text.lstrip("\ufeff"), strict=False)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def say(row: Row, role: str, text: str) -> None:
    if text:
        row.message = Message(role=role, text=text, id=row.id, time=row.time)


def read_results(row: Row, content: object) -> None:
    for block in as_objects(content):
        if block.get("type") == "tool_result":
            row.results.append((as_string(block.get("tool_use_id")), bool(block.get("is_error"))))


def read_calls(row: Row, content: object) -> None:
    for block in as_objects(content):
        if block.get("type") not in ("toolCall", "tool_use"):
            continue
        name = as_string(block.get("name"))
        arguments = _arguments(block.get("arguments") or block.get("input"))
        if name == "tool_call":  # its id is a name, or a catalogue path that ends in one
            name = as_string(arguments.get("id"))
            name = name.rpartition(":")[2] if name.startswith("openclaw:") else name
            arguments = _arguments(arguments.get("args"))
        row.tools.append((name, arguments))
        add_call(row, as_string(block.get("id")), changes_of(name, arguments))


def function_calls(tool_calls: object) -> list[tuple[str, str, Json]]:
    """The id, name and arguments of each call, as the Chat Completions API gives them."""
    calls = []
    for call in as_objects(tool_calls):
        function = as_object(call.get("function"))
        name, arguments = as_string(function.get("name")), _arguments(function.get("arguments"))
        calls.append((as_string(call.get("id")), name, arguments))
    return calls


def add_call(row: Row, call_id: str, changes: list[FileChange]) -> None:
    for change in changes:
        edits = [(old, new) for old, new in change.edits if old != new]
        if edits or change.content is not None:
            write = FileWrite(
                tool="edit" if change.content is None else "write",
                path=change.path,
                texts=[new for _, new in edits] or [change.content or ""],
                replaced=[old for old, _ in edits],
                id=row.id,
                time=row.time,
            )
            row.calls.append((call_id, write))


def changes_of(tool: str, arguments: Json) -> list[FileChange]:
    """What a call of one of the common file tools does."""
    kind = _TOOLS.get(tool.lower())
    path = as_string(arguments.get("path") or arguments.get("file_path"))
    if not (kind and path):
        return []
    if kind == "write":
        content = arguments.get("content")
        is_text = isinstance(content, str)
        return [FileChange(path=path, content=as_string(content))] if is_text else []
    # A host may spell a single edit both ways.
    change = FileChange(path=path)
    for edit in as_objects(arguments.get("edits")) or [arguments]:
        for old, new in [pair for pair in _EDIT_FIELDS if isinstance(edit.get(pair[1]), str)][:1]:
            if any(given.get(name) is True for given in (edit, arguments) for name in _EVERYWHERE):
                change.everywhere.append(len(change.edits))
            change.edits.append((as_string(edit.get(old)), as_string(edit[new])))
    return [change]


def text_of(content: object) -> str:
    if not isinstance(content, list):
        content = [content]
    parts = []
    for block in content:
        if not isinstance(block, dict):
            parts.append(as_string(block))
        elif block.get("type") in ("text", "input_text", "output_text", None):
            parts.append(as_string(block.get("text")))
    return "\n".join(filter(None, parts))


def time_of(record: Json) -> str | None:
    return times.iso(record.get("timestamp") or record.get("created_at") or record.get("ts"))


def link_in(record: Json, field: str) -> str | None:
    value = record.get(field, PREVIOUS)
    return None if value is None else as_string(value)


def _arguments(value: object) -> Json:
    return as_object(load(value) if isinstance(value, str) else value)


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_string(value: object) -> str:
    """Text that can be encoded: JavaScript leaves half an emoji behind when it cuts a string."""
    if type(value) is int:
        return str(value)
    if not isinstance(value, str):
        return ""
    return well_formed(value)


def without_spans(text: str, opening: str, closing: str) -> str:
    kept = []
    position = 0
    while (start := text.find(opening, position)) >= 0 and (end := text.find(closing, start)) >= 0:
        kept.append(text[position:start])
        position = end + len(closing)
    return "".join(kept) + text[position:]
