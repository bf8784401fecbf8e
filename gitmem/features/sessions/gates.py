"""When a timed checkpoint is due, and when checkpoints are off."""

from __future__ import annotations

import time

from gitmem.errors import GitmemError
from gitmem.history import patches
from gitmem.record import Receipt
from gitmem.store.workspace import Store
from gitmem.text.document import read_lines

BREAKER = "breaker"
HOW_TO_RESET = "Mend the cause, then run: gitmem checkpoint --reset-breaker"
FAILURES_TO_OPEN = 3


class Checkpointed(Receipt):
    path: str | None = None
    messages: int = 0  # counted since the checkpoint before
    skipped: str | None = None  # why nothing was written
    decisions: int = 0  # gathered from the WAL
    cursor_moved: bool = False
    done: list[str] = []
    dry_run: bool = False
    files: list[patches.FilePatch] = []  # of a dry run


def count_messages(store: Store, more: int = 0) -> int:
    """The session's messages since its last checkpoint, after counting `more`."""
    return store.cache.count(store.scope.require_session(), more)


def closed_gate(store: Store, key: str, messages: int) -> str | None:
    settings = store.settings
    if messages < settings.checkpoint_messages:
        return f"Not due: {messages} of {settings.checkpoint_messages} messages."
    for path in store.worktree.files_of(key, store.layout.checkpoints)[:1]:
        from gitmem.text.formats.checkpoint import Checkpoint
        from gitmem.text.times import from_stamp

        updated = from_stamp(
            Checkpoint(read_lines(store.worktree.read_checked(path, 8192))).updated
        )
        # A time in the future means that the clock was set back, and must not hold us up.
        if updated and 0 <= time.time() - updated < settings.checkpoint_minutes * 60:
            return f"Not due: under {settings.checkpoint_minutes:g} minutes since the last one."
    return None


def _failures(store: Store) -> tuple[int, str]:
    number, _, cause = (store.state.read(BREAKER) or "").partition(" ")
    return int(number) if number.isdigit() else 0, cause


def open_breaker(store: Store) -> str | None:
    """Why checkpoints are off, if they are."""
    failures, cause = _failures(store)
    if failures < FAILURES_TO_OPEN:
        return None
    return f"Checkpoints are off after {failures} failures in a row. The last: {cause}"


def note_failure(store: Store, error: GitmemError) -> None:
    try:
        store.state.write(BREAKER, f"{_failures(store)[0] + 1} {error.message}")
    except OSError:
        return  # a full disk cannot count; the error itself still reaches the caller


def close_breaker(store: Store) -> None:
    try:
        store.state.write(BREAKER, None)
    except OSError as error:  # the checkpoint is made, and must not be reported as failed
        store.warnings.append(f"The count of failed checkpoints was not reset: {error.strerror}.")
