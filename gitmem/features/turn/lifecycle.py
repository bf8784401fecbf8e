"""What gitmem does at each point of a host's conversation, whichever the host."""

from __future__ import annotations

import xxhash

from gitmem.errors import GitmemError
from gitmem.features.turn import open_turns, writes
from gitmem.history import queries
from gitmem.history.authors import Chat
from gitmem.record import Record, Result
from gitmem.text.formats.message import action_of
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.sessions.notebook import Notebook
    from gitmem.store.workspace import Store

OFFERED_TURNS = 10
_NOTES_ARE_OFF = ("paused", "breaker-open")  # `status` says so; neither is a hook's failure
_NO_TRANSCRIPT = ("no-transcript", "no-transcript-store", "no-transcript-file", "not-a-transcript")


class Outcome(Result):
    context: str | None = None  # for the model
    alerts: list[str] | None = None  # for the owner; None when nobody has looked
    refusal: str | None = None  # for the model: why its write may not go ahead


class Write(Record):
    """What a file tool is about to do to one file. With a path alone, that is not known."""

    path: str  # as the tool names it
    content: str | None = None  # the whole new text
    edits: list[tuple[str, str]] = []  # old text, and its replacement; no old text appends
    deletes: bool = False


def start_turn(store: Store, chat: Chat) -> Outcome:
    """What was written before now is not this turn's, so it is recorded first."""
    turn = open_turns.callers_turn(store, chat)
    try:
        writes.record_other_writes(store, turn, is_cut_off=True)
    finally:
        open_turns.begin(store, turn)
    return Outcome()


def before_write(store: Store, chat: Chat, intended: list[Write]) -> Outcome:
    """Record what the files hold now, so that only the tool's own change is laid to the tool."""
    if paths := _tracked(store, [write.path for write in intended]):
        writes.record_other_writes(store, open_turns.callers_turn(store, chat), paths)
    return Outcome()


def after_write(store: Store, chat: Chat, given: list[str]) -> Outcome:
    paths = _tracked(store, given)
    made = paths and writes.record_tool_write(store, open_turns.callers_turn(store, chat), paths)
    is_alarm = made and store.repo.commit(made).trailer("Alarm")
    return Outcome(alerts=loss_alerts(store) if is_alarm else None)


def _tracked(store: Store, given: list[str]) -> list[str]:
    from gitmem.history.conversations import memory_path

    return [path for name in given if (path := memory_path(store, name))]


def record_turn(store: Store, chat: Chat) -> Outcome:
    """Record the shell's writes so far, as for a reply that goes out before the turn ends."""
    writes.record_other_writes(store, open_turns.callers_turn(store, chat))
    return Outcome()


def close_turn(store: Store, chat: Chat) -> Outcome:
    """End a turn that is no message of the conversation: a heartbeat's, or a flush."""
    record_turn(store, chat)
    open_turns.end(store, open_turns.callers_turn(store, chat))
    return Outcome()


def news_for_owner(store: Store, chat: Chat) -> list[str]:
    """What the owner has yet to hear. Call it only where the host will show it to them."""
    return loss_alerts(store) if chat.is_owners else []


def turn_context(store: Store, max_chars: int, shared: bool) -> Outcome:
    """For a host that forgets the block after each turn.

    The live delta would only repeat the conversation. In its place stands the delta that was
    saved before the last compaction or reset, until the agent has given an account of its own
    or `OFFERED_TURNS` have passed.
    """
    from gitmem.features.sessions.notebook import Notebook
    from gitmem.features.turn.startup import startup

    key = store.scope.require_session()
    delta: list[str] = []
    if offer := store.state.read(_offer_name(key)):
        notebook = Notebook(store, key)
        if offer == _place(notebook) and store.cache.count(_offer_name(key)) < OFFERED_TURNS:
            delta = saved_delta(notebook)
        else:
            store.state.write(_offer_name(key), None)
    block = startup(store, min(max_chars, store.settings.startup_chars), shared, delta)
    return Outcome(context=block.text, alerts=loss_alerts(store) if block.alarms else [])


def saved_delta(notebook: Notebook) -> list[str]:
    from gitmem.text.formats.checkpoint import DELTA

    return notebook.checkpoint()[1].body(DELTA)


def _offer_name(key: str) -> str:
    return f"offer.{xxhash.xxh3_64_hexdigest(key.encode())}"


def _place(notebook: Notebook) -> str:
    return f"after {notebook.checkpoint()[1].cursor.get('event')}"


def end_turn(store: Store, chat: Chat | None = None) -> Outcome:
    from gitmem.features.sessions.tick import tick

    if chat:
        close_turn(store, chat)
    name = _offer_name(store.scope.require_session())
    if store.state.read(name):
        store.cache.count(name, add=1)
    tick(store)
    return Outcome()


def save_everything(store: Store, is_reset: bool = False) -> Outcome:
    """A full checkpoint and the delta, before the host drops the conversation.

    The host's summary is no account of ours, so the cursor stays where it is.
    """
    from gitmem.features.recover import recovery
    from gitmem.features.sessions.checkpoint import Additions, write_checkpoint
    from gitmem.features.sessions.notebook import Notebook

    key = store.scope.require_session()
    try:
        write_checkpoint(store, Additions(), "compaction")
        request = recovery.Request(since=notes_wanted_since(store, key))
        if is_reset:  # the host does not wait for us, so its reset may be on record already
            found = recovery.read_delta(store, key, request)
            request.across_resets = not (found.messages or found.already_saved)
        recovery.recover(store, request, save=True)
    except GitmemError as error:
        if error.code not in (*_NOTES_ARE_OFF, *_NO_TRANSCRIPT):
            raise
        return Outcome()
    store.cache.reset(_offer_name(key))
    store.state.write(_offer_name(key), _place(Notebook(store, key)))
    return Outcome()


def notes_wanted_since(store: Store, key: str) -> str | None:
    """When a pause last ended or the notes were deleted, unless the cursor is past that.

    Nobody asks a hook to save, so it must not bring back what the user wanted left out.
    """
    from gitmem.text.times import to_second

    changes = queries.changes(store, kind="session", session=key)
    last = next((c for c in changes if action_of(c.message) in ("resume", "delete")), None)
    if last is None or queries.newest(
        store, kind="checkpoint", session=key, after=last.seq, trailer=("Transcript", None)
    ):
        return None
    return to_second(last.time + 1)


def record_files(store: Store, given: list[str], host: str | None = None) -> Outcome:
    """Record the tracked files among those that a tool names.

    Before the tool runs, an edit is nobody's. After it, with the `host`, it is the session's.
    """
    if host:
        return after_write(store, Chat(host=host, speaker=None), given)
    return before_write(store, Chat(host=""), [Write(path=path) for path in given])


def loss_alerts(store: Store) -> list[str]:
    """One line for each standing alarm. None quotes a note."""
    from gitmem.features.watchdog.verify import verify

    found = verify(store)
    lines = [f"{item.path}: {item.reason}." for item in found.changes if item.alarm]
    if hidden := found.alarms - len(lines):
        lines.append(f"{count(hidden, 'file')} of other sessions lost notes.")
    return lines
