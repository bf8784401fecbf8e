"""Checks on text that a caller gives, before any of it is stored."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.store.workspace import Store
from gitmem.text.plain import one_line, tidy

MAX_TEXT_BYTES = 64 * 1024
MAX_LABEL_LENGTH = 200


def text(store: Store, value: str, what: str) -> str:
    if len(value.encode(errors="replace")) > MAX_TEXT_BYTES:
        raise BadInput(
            "too-large",
            f"The {what} is longer than 64 KiB, the most that one note may hold.",
            "Put the long text in a file under memory/, and note where it is.",
        )
    cleaned = tidy(value)
    if not cleaned:
        raise BadInput("empty-text", f"The {what} is empty.", "Give its words, in quotes.")
    store.secrets.refuse(
        value, *{cleaned, one_line(cleaned)} - {value}
    )  # it may be stored on one line
    return cleaned


def label(store: Store, value: str | None, what: str) -> str | None:
    """A short name on one line."""
    if value is None:
        return None
    cleaned = one_line(text(store, value, what))
    if len(cleaned) > MAX_LABEL_LENGTH:
        raise BadInput(
            "too-large",
            f"The {what} is longer than {MAX_LABEL_LENGTH} characters.",
            "Use a shorter one.",
        )
    return cleaned
