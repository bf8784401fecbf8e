"""The user's message that led to a change."""

from __future__ import annotations

from itertools import islice

from gitmem.errors import GitmemError
from gitmem.history import conversations, queries
from gitmem.history.authors import FLUSH
from gitmem.history.erased_talk import ErasedTalk
from gitmem.record import Record
from gitmem.text.formats.message import action_of
from gitmem.text.plain import shorten
from gitmem.text.times import from_stamp
from gitmem.transcripts.model import Cursor, Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Change
    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Transcript

EVENTS_SEARCHED = 20_000
_TURN_SECONDS = 600
_QUOTED_CHARS = 500


class Quote(Record):
    """The transcript message that a change answers."""

    role: str
    id: str
    time: str | None
    text: str
    link: str  # recorded, or inferred from the time


def message_behind(store: Store, change: Change) -> Quote | None:
    """The user's newest message when the change was made, if the caller may see that chat."""
    key = change.session
    if not (key and _answers_a_message(change) and store.scope.sees_session(key)):
        return None
    if _is_off_the_record(store, change):
        return None
    transcript = conversations.transcript_if_any(store, key)
    try:
        quote = _newest_message(store, change, transcript) if transcript else None
    except (GitmemError, OSError):
        return None
    # The transcript still holds what `forget` erased.
    erased = ErasedTalk(store)
    if not quote or (from_stamp(quote.time) or 0) < (erased.suspect_until or 0):
        return None
    said = Message(role=quote.role, text=quote.text, id=quote.id, time=quote.time)
    return None if erased.holds(said, key) else quote


def _is_off_the_record(store: Store, change: Change) -> bool:
    """Whether the session's notes were paused at the time, or have been deleted since."""
    for wish in queries.changes(store, kind="session", session=change.session):
        action = action_of(wish.message)
        if wish.seq > change.seq:
            if action == "delete":
                return True
        elif action in ("pause", "resume"):
            return action == "pause"
    return False


def _answers_a_message(change: Change) -> bool:
    if change.kind != "edit":
        return change.kind == "wal" or bool(change.trailers("Held"))
    means = change.trailers("Written-By")
    is_a_turns = bool(means or change.trailers("Host")) and FLUSH not in means
    return is_a_turns and change.origin == "agent-autonomous"


def _newest_message(store: Store, change: Change, transcript: Transcript) -> Quote | None:
    later: set[str] | None = None
    for mark in change.trailers("Transcript")[:1]:
        session_id, _, event_id = mark.rpartition(" ")
        cursor = Cursor(session_id=session_id, event_id=event_id)
        later = {event.id for event in transcript.events(cursor, across_resets=True)}
        if transcript.stopped != "cursor":
            return None  # that part of the conversation is gone
    for event in islice(transcript.events(across_resets=True), EVENTS_SEARCHED):
        if not isinstance(event, Message) or event.role != "user":
            continue
        age = change.time - (from_stamp(event.time) or 0)
        if event.id not in later if later is not None else -1 <= age < _TURN_SECONDS:
            text = shorten(store.secrets.mask_text(event.text), _QUOTED_CHARS)
            link = "inferred" if later is None or change.trailers("Inferred") else "recorded"
            return Quote(role=event.role, id=event.id, time=event.time, text=text, link=link)
    return None
