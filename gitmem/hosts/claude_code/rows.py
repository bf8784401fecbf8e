"""A record of Claude Code's transcripts as a `Row`."""

from __future__ import annotations

from gitmem.transcripts.rows import (
    Row,
    RowFormat,
    as_object,
    as_objects,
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
_REJECTION, _OBJECTION = "The user doesn't want to proceed with this tool use", "the user said:"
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
        said = [*_answers(record), *_objections(content), _user_text(text_of(content))]
        say(row, "user", "\n".join(filter(None, said)))
    elif kind == "attachment":
        say(row, "user", _queued(as_object(record.get("attachment"))))
    elif kind == "assistant" and message.get("model") != "<synthetic>":
        row.group = as_string(message.get("id"))
        say(row, "assistant", text_of(content).strip())
        read_calls(row, content)
    return row


def _queued(attachment: Json) -> str:
    """A message sent while a tool ran. Other agents and finished tasks send such rows too."""
    is_typed = (
        attachment.get("type") == "queued_command"
        and attachment.get("commandMode") in ("prompt", None)
        and as_object(attachment.get("origin")).get("kind") in ("human", None)
        and not attachment.get("isMeta")
    )
    return _user_text(text_of(attachment.get("prompt"))) if is_typed else ""


def _answers(record: Json) -> list[str]:
    """To the tool AskUserQuestion, each after its question, without which it says little."""
    result = as_object(record.get("toolUseResult"))
    if "questions" not in result:
        return []
    said = []
    for question, answer in as_object(result.get("answers")).items():
        chosen = ", ".join(map(as_string, answer if isinstance(answer, list) else [answer]))
        remark = as_string(
            as_object(as_object(result.get("annotations")).get(question)).get("notes")
        )
        if chosen or remark:
            said.append(
                f'Asked "{as_string(question)}": {" - ".join(filter(None, [chosen, remark]))}'
            )
    return [*said, as_string(result.get("response"))]


def _objections(content: object) -> list[str]:
    """What the user typed when they turned a tool call down."""
    results = (text_of(b.get("content")) for b in as_objects(content) if b.get("is_error"))
    return [
        _user_text(text.partition(_OBJECTION)[2]) for text in results if text.startswith(_REJECTION)
    ]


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
