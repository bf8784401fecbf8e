"""What gitmem does at each point of a host's conversation, whichever the host."""

from __future__ import annotations

import os

import xxhash

from gitmem.errors import GitmemError, unless_indexing
from gitmem.features.setup import imported
from gitmem.features.turn import writes
from gitmem.features.turn.open_turns import OpenTurns
from gitmem.history import queries
from gitmem.history.authors import Chat
from gitmem.record import Result
from gitmem.text.formats.message import action_of
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.sessions.notebook import Notebook
    from gitmem.store.project import Project
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import FileChange

OFFERED_TURNS = 10
_PROMPT_CHARS = 2000  # enough to find the notes that bear on it
_NOTES_ARE_OFF = ("paused", "breaker-open")  # `status` says so; neither is a hook's failure
_NO_TRANSCRIPT = ("no-transcript", "no-transcript-store", "no-transcript-file", "not-a-transcript")


class Outcome(Result):
    context: str | None = None  # for the model
    alerts: list[str] | None = None  # for the owner; None when nobody has looked
    refusal: str | None = None  # for the model: why its write may not go ahead


def start_turn(store: Store, chat: Chat, project: Project | None = None) -> Outcome:
    """What was written before now is not this turn's, so it is recorded first."""
    from gitmem.features.turn.guard import take_out_planted
    from gitmem.features.turn.running import settings_of

    turns = OpenTurns(store.root)
    try:
        if store.caller.origin == "heartbeat":
            from gitmem.features.watchdog.verify import snapshot

            writes.record_known_writes(store)
            snapshot(store)
        else:
            writes.record_other_writes(store)
        imported.follow(store, turn_begins=True)
        turns.end_overdue()
        take_out_planted(store, project)
    finally:
        turn = writes.callers_turn(store, chat)
        turns.begin(turn.replace(chat=chat, settings=settings_of(store.root)))
    return Outcome()


def before_write(store: Store, chat: Chat, intended: list[FileChange]) -> Outcome:
    """Record what the files hold now, so that only the tool's own change is laid to the tool.

    With a `refusal` in the outcome, the host must stop the tool.
    """
    from gitmem.features.turn import guard

    by_path: dict[str, list[FileChange]] = {}
    for change in intended:
        for path in tracked(store, [change.path]):
            by_path.setdefault(path, []).append(change)
    if refusal := guard.own_folder_refusal(store, [change.path for change in intended]):
        return Outcome(refusal=refusal)
    if not by_path:
        return Outcome()
    turn = writes.with_transcript_read(store, writes.callers_turn(store, chat))
    writes.record_other_writes(store, turn, list(by_path))
    return Outcome(refusal=guard.refusal(store, turn.chat, by_path))


def after_write(store: Store, chat: Chat, given: list[str]) -> Outcome:
    paths = tracked(store, given)
    made = paths and writes.record_tool_write(store, writes.callers_turn(store, chat), paths)
    if made:
        imported.follow(store)
    is_alarm = made and store.repo.commit(made).trailer("Alarm")
    return Outcome(alerts=loss_alerts(store) if is_alarm else None)


def tracked(store: Store, given: list[str]) -> list[str]:
    """The memory files among those that a tool names."""
    from gitmem.history.conversations import memory_path

    files = (os.path.join(store.root, name) for name in given if "\0" not in name)
    behind_links = [os.path.realpath(file) for file in files if os.path.islink(file)]
    return [path for name in (*given, *behind_links) if (path := memory_path(store, name))]


def record_turn(store: Store, chat: Chat) -> Outcome:
    """Record the shell's writes so far, as for a reply that goes out before the turn ends."""
    writes.record_other_writes(store, writes.callers_turn(store, chat))
    if imported.follow(store):
        writes.record_other_writes(store, writes.callers_turn(store, chat))
    return Outcome()


def close_turn(store: Store, chat: Chat) -> Outcome:
    record_turn(store, chat)
    OpenTurns(store.root).end(writes.callers_turn(store, chat))
    return Outcome()


def news_for_owner(store: Store, chat: Chat, project: Project | None = None) -> list[str]:
    """What the owner has yet to hear, for a host with a terminal beside it.

    It counts as heard, so call this only where the host will show it to them. For another
    folder of a project, give the `project` too.
    """
    from gitmem.features.inbox.news import News, unheard
    from gitmem.features.machine import past

    if not chat.is_owners:
        return []
    owners = store.acting_as(in_owners_chat=True)
    news = unless_indexing(lambda: unheard(owners, project=project), News())
    lines = past.news(store)
    if news.urgent:
        from gitmem.features.inbox.previews import preview

        for item in news.urgent:
            name = item.n or item.id
            lines.append(f"{item.title}: {item.summary}. See: gitmem inbox show {name}")
            lines += [f"  {line}" for line in preview(item, most=2)]
            lines += [f"Keep: gitmem inbox keep {name}", f"Undo: gitmem inbox undo {name}"]
    lines += [f"{news.review} See: gitmem review"] if news.review else []
    return [*lines, f"{news.digest} See: gitmem inbox"] if news.digest else lines


def turn_context(
    store: Store,
    max_chars: int,
    shared: bool,
    prompt: str = "",
    conversation: str | None = None,
    *,
    is_kept: bool = False,
) -> Outcome:
    """For a host that forgets the block after each turn, unless it says that it `is_kept`.

    The live delta would only repeat the conversation. In its place stands the delta that was
    saved before the last compaction or reset, until the agent has given an account of its own
    or `OFFERED_TURNS` have passed.
    """
    from gitmem.features.sessions.notebook import Notebook
    from gitmem.features.turn.block import Turn, turn_block

    key = store.scope.require_session()
    delta: list[str] = []
    if offer := store.state.read(_offer_name(key)):
        notebook = Notebook(store, key)
        if offer == _place(notebook) and store.cache.count(_offer_name(key)) < OFFERED_TURNS:
            delta = saved_delta(notebook)
        else:
            store.state.write(_offer_name(key), None)
    turn = Turn(
        prompt=prompt[:_PROMPT_CHARS],
        conversation=conversation,
        shared=shared,
        max_chars=max_chars,
        delta=delta,
        is_kept=is_kept,
    )
    return Outcome(context=turn_block(store, turn).text)


def saved_delta(notebook: Notebook) -> list[str]:
    from gitmem.text.formats.checkpoint import DELTA

    return notebook.checkpoint()[1].body(DELTA)


def _offer_name(key: str) -> str:
    return f"offer.{xxhash.xxh3_64_hexdigest(key.encode())}"


def _place(notebook: Notebook) -> str:
    return f"after {notebook.checkpoint()[1].cursor.get('event')}"


def end_turn(store: Store) -> Outcome:
    """Count a message of the conversation, once its turn is closed."""
    from gitmem.features.sessions.tick import tick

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
    from gitmem.features.turn.block import expect_opening

    key = store.scope.require_session()
    expect_opening(store)
    try:
        write_checkpoint(store, Additions(), "compaction")
        # The host does not wait for us, so its reset may be on record already.
        request = recovery.Request(since=notes_wanted_since(store, key), just_ended=is_reset)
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


def loss_alerts(store: Store) -> list[str]:
    """One line for each standing alarm. None quotes a note."""
    from gitmem.features.watchdog.verify import verify

    found = unless_indexing(lambda: verify(store), None)
    if found is None:
        return []
    lines = [f"{item.path}: {item.reason}." for item in found.changes if item.alarm]
    if hidden := found.alarms - len(lines):
        lines.append(f"{count(hidden, 'file')} of other sessions lost notes.")
    return lines
