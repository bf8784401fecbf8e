"""A project as one session that runs on through many conversations, as in Claude Code."""

from __future__ import annotations

import os

from gitmem.errors import BadInput
from gitmem.features.turn import lifecycle
from gitmem.features.turn.lifecycle import Outcome
from gitmem.history.conversations import open_file
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

FALLBACK_SESSION = "claude-code:project"
_LAST_TRANSCRIPT = "last-transcript"
_BLOCK_CHARS = 9000  # Claude Code puts a longer context in a file, in place of the prompt


def entered(store: Store) -> Store:
    """The project's session is the default one, so that a terminal sees the same notes."""
    return store if store.scope.session else store.acting_as(session=FALLBACK_SESSION)


def remember_transcript(store: Store) -> None:
    last = f"{store.scope.session}\n{store.caller.transcript}"
    if os.path.isfile(store.caller.transcript or "") and store.state.read(_LAST_TRANSCRIPT) != last:
        store.state.write(_LAST_TRANSCRIPT, last)


def opening_context(store: Store, goes_on: bool) -> Outcome:
    """A new conversation gets what the last one left unsaved, even if that one was killed."""
    from gitmem.features.recover import recovery
    from gitmem.features.sessions.notebook import Notebook
    from gitmem.features.turn.startup import startup

    notebook = Notebook(store, store.scope.require_session())
    key, _, last = (store.state.read(_LAST_TRANSCRIPT) or "").partition("\n")
    if not goes_on and key == notebook.key and not _has_begun(store.caller.transcript):
        store = store.acting_as(transcript=last)
    # What is said during a pause is not carried into another conversation.
    is_readable = _has_begun(store.caller.transcript) and (goes_on or not notebook.is_paused)
    delta = None if is_readable else lifecycle.saved_delta(notebook)
    if is_readable and (since := lifecycle.notes_wanted_since(store, notebook.key)):
        request = recovery.Request(since=since, skip_erased=True)
        found = recovery.read_delta(store, notebook.key, request)
        delta = recovery.quoted_lines(found.messages)
        if found.omitted:
            delta.append(f"({count(found.omitted, 'more message')}: gitmem recover)")
    block = startup(store, min(_BLOCK_CHARS, store.settings.startup_chars), True, delta)
    return Outcome(context=block.text, alerts=lifecycle.loss_alerts(store) if block.alarms else [])


def _has_begun(path: str | None) -> bool:
    try:
        return os.path.isfile(path or "") and open_file(path or "").tip() is not None
    except BadInput:
        return False


def close(store: Store) -> Outcome:
    """A conversation ends. Nothing here has a heartbeat, so this does a heartbeat's saving."""
    from gitmem.features.sessions.checkpoint import Additions, write_checkpoint
    from gitmem.features.sessions.gates import open_breaker
    from gitmem.features.sessions.notebook import Notebook
    from gitmem.features.watchdog.verify import snapshot

    store = store.acting_as(origin="automation")
    snapshot(store)
    if not (open_breaker(store) or Notebook(store, store.scope.require_session()).is_paused):
        write_checkpoint(store, Additions(), "toolchain-end")
    return Outcome()
