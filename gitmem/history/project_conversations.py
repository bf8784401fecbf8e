"""The many conversations of a project, which share one session and so one checkpoint.

Each keeps its own task and its own place in its transcript: those of the last checkpoint in
which it gave an account, which history knows by the `Transcript` trailer.
"""

from __future__ import annotations

import os
import time

import xxhash

from gitmem.errors import BadInput
from gitmem.record import Record
from gitmem.system import disk
from gitmem.text.formats.message import action_of
from gitmem.transcripts.model import Cursor, Found, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Generator

    from gitmem.store.index import Change
    from gitmem.store.workspace import Store
    from gitmem.text.formats.checkpoint import Checkpoint
    from gitmem.transcripts.model import FileWrite, Message

_FOLDER = "conversations"
_UNBEGUN_SECONDS = 7 * 24 * 3600  # how long one is remembered that has no transcript
_ACCOUNTS_READ = 500


class Conversation(Record):
    """What this machine's hooks have seen of one."""

    host: str
    key: str
    began: float
    ended: float = 0  # 0 while it is open, and if it was killed
    cwd: str  # at its latest event
    file: str


def id_of(file: str | None) -> str:
    """Of the conversation that has this transcript. It says nothing of the path."""
    return xxhash.xxh3_64_hexdigest(os.fsencode(file or ""))


def _name(file: str) -> str:
    return f"{_FOLDER}/{id_of(file)}"


def _read(store: Store, name: str) -> Conversation | None:
    text = os.fsdecode(disk.read(store.state.path(name)) or b"")
    try:
        host, key, began, ended, cwd, file = text.split("\0")
        return Conversation(
            host=host, key=key, began=float(began), ended=float(ended), cwd=cwd, file=file
        )
    except ValueError:
        return None


def known(store: Store, file: str | None) -> Conversation | None:
    return _read(store, _name(file)) if file else None


def with_id(store: Store, conversation: str) -> Conversation | None:
    return _read(store, f"{_FOLDER}/{conversation}") if conversation.isalnum() else None


def note(store: Store, host: str, cwd: str, *, has_ended: bool = False) -> None:
    """Remember the caller's conversation. Nothing is synced: the next event would do it again."""
    file, now = store.caller.transcript, time.time()
    if file and file != os.devnull:
        old = known(store, file)
        began, key = old.began if old else now, store.scope.require_session()
        new = Conversation(
            host=host, key=key, began=began, ended=now * has_ended, cwd=cwd, file=file
        )
        if new != old:
            disk.make_folders(store.state.path(_FOLDER))
            text = "\0".join(map(str, vars(new).values()))
            disk.replace(store.state.path(_name(file)), os.fsencode(text), durable=False)


def files_by_key(store: Store, host: str) -> dict[str, str]:
    """The transcripts that the host's hooks have named and that exist, each with its session."""
    found = {}
    for name in disk.names_in(store.state.path(_FOLDER)):
        if each := _read(store, f"{_FOLDER}/{name}"):
            if not os.path.isfile(each.file):
                if time.time() - each.began > _UNBEGUN_SECONDS:
                    disk.remove(store.state.path(f"{_FOLDER}/{name}"))
            elif each.host == host:
                found[each.file] = each.key
    return found


def has_any(store: Store) -> bool:
    return os.path.isdir(store.state.path(_FOLDER))


def as_found(host: str, file: str, key: str | None, resume: str | None = None) -> Found:
    from gitmem.text.times import to_second

    updated = to_second(disk.changed_at(file))
    return Found(key=key, agent=host, state="live", source=file, updated=updated, resume=resume)


# Each conversation's own account


def _accounts(store: Store, key: str) -> list[tuple[Cursor, Change]]:
    """Newest first, back to when the session's notes were last deleted."""
    from gitmem.history import queries

    deletions = queries.changes(store, kind="session", session=key)
    after = next((c.seq for c in deletions if action_of(c.message) == "delete"), 0)
    found = []
    for change in queries.changes(
        store,
        kind="checkpoint",
        session=key,
        after=after,
        trailer=("Transcript", None),
        limit=_ACCOUNTS_READ,
    ):
        session_id, _, event_id = change.trailers("Transcript")[0].rpartition(" ")
        cursor = Cursor(session_id=session_id, event_id=event_id)
        found.append((cursor, change))
    return found


def _task_in(store: Store, change: Change | None) -> list[str]:
    from gitmem.history import queries
    from gitmem.text.document import read_lines
    from gitmem.text.formats.checkpoint import TASK, Checkpoint

    if change:
        for step in queries.own_steps(store, change.seq):
            if store.layout.is_checkpoint(step.path):
                return Checkpoint(read_lines(store.repo.objects.blob(step.new))).body(TASK)
    return []


def make_own(store: Store, key: str, checkpoint: Checkpoint) -> None:
    """Where another conversation gave the last account, put this one's in its place.

    One that has given none has the task that stood when it began, and no cursor.
    """
    from gitmem.history.conversations import named_file, open_file
    from gitmem.text.formats.checkpoint import TASK

    theirs = checkpoint.cursor.get("session")
    seen = known(store, named_file(store, key)) if theirs else None
    if seen is None:
        return
    try:
        tip = open_file(seen.file).tip()
    except BadInput:
        return
    if tip is None or tip.session_id == theirs:
        return
    accounts = _accounts(store, key)
    own = next((pair for pair in accounts if pair[0].session_id == tip.session_id), None)
    checkpoint.set_cursor({"session": tip.session_id, "event": own[0].event_id} if own else {})
    if accounts and _task_in(store, accounts[0][1]) == checkpoint.body(TASK):  # not set by hand
        earlier = next((change for _, change in accounts if change.time <= seen.began), None)
        checkpoint.set_body(TASK, _task_in(store, own[1] if own else earlier))


class AllConversations(Transcript):
    """A session's conversations as one transcript, the most recently active first.

    Read back to a cursor, each gives what came after its own last account.
    """

    def __init__(self, store: Store, key: str, files: list[str]) -> None:
        self._store, self._key = store, key
        self._files = sorted(files, key=disk.changed_at, reverse=True)
        super().__init__(self._files[0])

    def _each(self) -> Generator[tuple[Transcript, Cursor], None, None]:
        from gitmem.history.conversations import open_file

        for file in self._files:
            try:
                transcript = open_file(file)
            except BadInput as error:
                if error.code != "not-a-transcript":  # as when nothing was said in it
                    self.warn(error.message)
                continue
            if tip := transcript.tip():
                yield transcript, tip

    def tip(self) -> Cursor | None:
        return next((tip for _, tip in self._each()), None)

    def events(
        self, after: Cursor | None = None, *, across_resets: bool = False
    ) -> Generator[Message | FileWrite, None, None]:
        places = {}
        if after and not across_resets:
            places = {at.session_id: at for at, _ in reversed(_accounts(self._store, self._key))}
        if after:
            places[after.session_id] = after
        self.stopped = "start"
        for transcript, tip in self._each():
            place = places.get(tip.session_id)
            yield from transcript.events(place, across_resets=across_resets)
            for warning in transcript.warnings:
                self.warn(warning)
            if place and place is after and transcript.stopped == "cursor":
                self.stopped = "cursor"
                if across_resets:
                    return
