"""A record of a Codex rollout as a `Row`.

Only `event_msg` records are read. The `response_item` ones repeat them, and also hold
AGENTS.md as a user's message and a compaction's summary as a reply.
"""

from __future__ import annotations

from gitmem.transcripts import patches
from gitmem.transcripts.model import FileChange
from gitmem.transcripts.rows import (
    Row,
    RowFormat,
    add_call,
    as_object,
    as_objects,
    as_string,
    say,
    time_of,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.transcripts.rows import Json

_ROLES = {"UserMessage": "user", "AgentMessage": "assistant"}
_OLDER_ROLES = {"user_message": "user", "agent_message": "assistant"}
_TOOLS = {"WebSearch": "web", "CommandExecution": "shell", "McpToolCall": "mcp__{server}__"}


def _row(record: Json, fallback_id: str) -> Row | None:
    event = as_object(record.get("payload"))
    if record.get("type") != "event_msg":
        return None
    kind = as_string(event.get("type"))
    item = as_object(event.get("item")) if kind == "item_completed" else {}
    # An item's own id is the model's, and some models number each answer from one.
    row = Row("event", fallback_id)
    row.time = time_of(record)
    if role := _ROLES.get(as_string(item.get("type"))):
        texts = [as_string(part.get("text")) for part in as_objects(item.get("content"))]
        say(row, role, "\n".join(filter(None, texts)).strip())
    elif role := _OLDER_ROLES.get(kind):
        say(row, role, as_string(event.get("message")).strip())
    elif item.get("type") == "FileChange" and item.get("status") == "completed":
        add_call(row, row.id, _changes(item))
    elif kind == "patch_apply_end" and event.get("success"):
        add_call(row, row.id, _changes(event))
    elif item.get("type") in _TOOLS:
        row.tools.append((_TOOLS[item["type"]].format(server=item.get("server")), item))
    elif kind == "thread_rolled_back" and isinstance(event.get("num_turns"), int):
        row.turns_undone = max(0, event["num_turns"])
    else:
        return None
    return row


def _changes(report: Json) -> list[FileChange]:
    changes = []
    for path, change in as_object(report.get("changes")).items():
        change = as_object(change)
        if change.get("type") == "add":
            changes.append(FileChange(path=path, content=as_string(change.get("content"))))
        elif change.get("type") == "update":
            hunks = as_string(change.get("unified_diff")).rstrip("\n").split("\n")
            path = as_string(change.get("move_path")) or path
            changes.append(FileChange(path=path, edits=patches.edits_in(hunks)))
    return changes


class _Format(RowFormat):
    is_exclusive = True

    def marks_a_transcript(self, record: Json) -> bool:
        return record.get("type") in ("session_meta", "event_msg") and self.claims(record)

    def claims(self, record: Json) -> bool:
        return "type" in record and isinstance(record.get("payload"), dict)

    def parse(self, record: Json, fallback_id: str) -> Row | None:
        return _row(record, fallback_id)

    def session_id(self, mark: Json) -> str:
        return as_string(mark["payload"].get("id") or mark["payload"].get("thread_id"))


FORMAT = _Format()
