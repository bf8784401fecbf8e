"""The files of session-persistence and of ArrowCode, read into one shape."""

import ast
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gitmem.record import Record
from gitmem.text.formats.checkpoint import DECISIONS, DELTA, DONE, NOTES, TASK, TODOS, section_named
from gitmem.text.markdown import heading_level
from gitmem.text.times import from_stamp
from gitmem.transcripts.rows import as_object

# What the scripts leave in their checkpoint besides notes.
_NOISE = (
    r"Recovered \d+ message|No new delta messages|No \.jsonl session files|ERROR: No _last_updated"
    r"|_last_updated:|_session_id:|_delta_since_last:|<!-- checkpoint:|---+$|# Session Checkpoint"
)


class OldSession(Record):
    state: dict[str, list[str]] = {}  # by the fields of `session_state`
    entries: list[tuple[str, float | None, str]] = []  # type, time, text
    sections: dict[str, list[str]] = {}  # by the sections of a checkpoint
    summary: str | None = None


def read_checkpoint(lines: Sequence[str]) -> OldSession | None:
    """None if this is no session-checkpoint.md. Sections may repeat and come in any order."""
    if not any(section_named(line) or line.startswith("_last_updated:") for line in lines):
        return None
    sections: dict[str, list[str]] = {}
    section = NOTES
    for line in lines:
        text = line.strip()
        if not text or re.match(_NOISE, text):
            continue
        if heading_level(line) >= 4 and section != DELTA:
            continue
        if heading_level(line) >= 2 and (section != DELTA or heading_level(line) == 3):
            section = section_named(line) or NOTES  # what was pulled, and headings of their own
            continue
        if section == DELTA and not text.startswith("**[") and sections.get(DELTA):
            sections[DELTA][-1] += f"\n{line}"
            continue
        if line[0] in " \t" and section in (DECISIONS, NOTES) and sections.get(section):
            sections[section][-1] += f"\n{text}"  # "Rejected:" and its list are one decision
            continue
        item = re.fullmatch(r"(?:[-*+] +(?:\[([ xX])\] +)?)?(.*)", text, re.DOTALL)
        assert item is not None
        is_done = section == TODOS and item[1] in ("x", "X")
        if item[2].strip("-*+ "):
            sections.setdefault(DONE if is_done else section, []).append(item[2])
    sections[DELTA] = [_readable(text) for text in sections.get(DELTA, [])]
    return OldSession(sections=sections)


def _readable(message: str) -> str:
    """The script wrote content blocks as a Python list."""
    label, marker, rest = message.partition("]** ")
    try:
        blocks = ast.literal_eval(rest) if rest.startswith("[{") else None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return message
    texts = [_text(block.get("text")) for block in _list(blocks) if isinstance(block, dict)]
    return label + marker + " ".join(filter(None, texts)) if any(texts) else message


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _texts(value: object) -> list[str]:
    """Steps and the like come as texts, or as objects that have one."""
    named = (
        ": ".join(filter(None, (_text(item.get(k)) for k in ("title", "text", "detail"))))
        if isinstance(item, dict)
        else _text(item)
        for item in _list(value)
    )
    return [text for text in named if text]


def read_arrowcode(files: Mapping[str, Any]) -> OldSession:
    """From one session folder: its JSON files parsed, and `memory.md` as text."""
    meta, plan = as_object(files.get("meta.json")), as_object(files.get("plan.json"))
    memory = as_object(files.get("memory.json")) or {"notes": files.get("memory.md")}
    goal = as_object(meta.get("goal"))
    checklist = [as_object(item) for item in _list(goal.get("checklist"))]
    updated = meta.get("updatedAt")
    moment = updated / 1000 if isinstance(updated, int) and 0 < updated < 10**14 else None
    plan_lines = [
        *(_text(plan.get(key)) for key in ("title", "summary")),
        *(f"{number}. {step}" for number, step in enumerate(_texts(plan.get("steps")), 1)),
        *(f"Risk: {text}" for text in _texts(plan.get("risks"))),
        *(f"Accepted when: {text}" for text in _texts(plan.get("acceptance"))),
        *(f"For {agent}: {_text(text)}" for agent, text in as_object(plan.get("agents")).items()),
    ]
    touched = _texts(memory.get("filesTouched"))
    digests = as_object(files.get("digests.json")).items()
    return OldSession(
        state={
            "name": [_text(meta.get("name"))],
            "goal": [_text(goal.get("text"))],
            "phase": [_text(meta.get("phase"))],
            "plan": ["\n".join(filter(None, plan_lines)) or _text(plan.get("raw"))],
            "questions": _texts(memory.get("openQuestions")),
        },
        entries=[
            *(("decision", moment, text) for text in _texts(memory.get("decisions"))),
            *_dated_notes(_text(memory.get("notes")), moment),
        ],
        sections={
            TASK: [_text(goal.get("text"))],
            TODOS: _texts([item for item in checklist if not item.get("done")]),
            DONE: _texts([item for item in checklist if item.get("done")]),
            DECISIONS: [],
            NOTES: [
                *([f"Files touched: {', '.join(touched)}"] if touched else []),
                *(f"{agent}: {_text(text)}" for agent, text in digests if _text(text)),
            ],
        },
        summary=_text(memory.get("lastSummary")) or None,
    )


def _dated_notes(notes: str, default: float | None) -> list[tuple[str, float | None, str]]:
    first, *rest = re.split(r"(?m)^### (\d{4}-\d\d-\d\dT\S+)[ \t]*$", notes)
    dated = [(default, first), *zip(map(from_stamp, rest[::2]), rest[1::2], strict=True)]
    return [("note", moment, text.strip()) for moment, text in dated if text.strip()]
