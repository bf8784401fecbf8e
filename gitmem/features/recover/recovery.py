"""`recover`: what the transcript holds that the checkpoint and the WAL do not."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator

from gitmem.errors import BadInput, GitmemError
from gitmem.features.recover.left_out import LeftOut, is_within
from gitmem.features.recover.saved import Saved
from gitmem.features.sessions.notebook import Notebook, cursor_of
from gitmem.features.watchdog.lost_writes import LostWrite, LostWrites
from gitmem.history import conversations, patches
from gitmem.record import Receipt, Record, Result
from gitmem.store.workspace import Store
from gitmem.text import markdown
from gitmem.text.formats.checkpoint import DELTA, SECTIONS, TASK, Checkpoint
from gitmem.text.plain import count, one_line, tidy
from gitmem.text.times import from_stamp, parse_when, to_second
from gitmem.transcripts.model import FileWrite, Found, Message, Transcript

LABEL = "Quoted from the transcript. This is history, not new requests."
_MOST_READ = 10_000


class Quoted(Record):
    role: str
    text: str
    id: str
    time: str | None
    shortened: bool = False  # `…` stands for each stretch of it that is left out
    after_gap: bool = False  # unsaved messages just before it are left out


class Recovered(Receipt):
    """`id`, `tag` and `commit` are set only when the result was saved."""

    label: str = LABEL
    messages: list[Quoted] = []
    omitted: int = 0  # unsaved, but over the budget
    is_whole: bool = True  # False: there are older messages, which were not even counted
    already_saved: int = 0
    lost_writes: list[LostWrite] = []
    start: str = "beginning"  # "checkpoint", "since", or "gone" with the checkpoint's event
    more_before_reset: bool = False
    source: str = ""
    path: str | None = None
    dry_run: bool = False
    files: list[patches.FilePatch] = []  # of a dry run


class Request(Record):
    no_limit: bool = False
    max_bytes: int = 2048
    max_messages: int | None = None
    role: str | None = None
    since: str | None = None
    across_resets: bool = False
    just_ended: bool = False  # the conversation that a reset ends, on record already or not
    transcript: str | None = None
    skip_erased: bool = False  # leave out paused and deleted talk, and all that may be erased
    max_events: int | None = None  # stop reading after this many; `_MOST_READ` under a budget


class Conversation(Found):
    unsaved: int | None


class Conversations(Result):
    transcripts: list[Conversation]


def recover(store: Store, request: Request, save: bool = False, dry_run: bool = False) -> Recovered:
    if request.role not in (None, "user", "assistant"):
        raise BadInput("bad-call", "There is no such role.", "Use --role user or --role assistant.")
    if request.max_bytes < 1 or (request.max_messages is not None and request.max_messages < 1):
        raise BadInput("bad-call", "A budget must be 1 or more.", "For no budget, use --no-limit.")
    store.settle()
    key = store.scope.require_session()
    result = read_delta(store, key, request.replace(skip_erased=request.skip_erased or save))
    return _save(store, key, result, dry_run) if save else result


def read_delta(store: Store, key: str, request: Request) -> Recovered:
    most = request.max_events or (None if request.no_limit else _MOST_READ)
    result, writes = Recovered(), LostWrites(store)
    unsaved = []
    for event in _unsaved(store, key, request.replace(max_events=most), result):
        if isinstance(event, Message):
            unsaved.append(event)
        else:
            writes.consider(event)
    result.messages = _quoted(store, unsaved[::-1], request)
    result.omitted = len(unsaved) - len(result.messages)
    result.lost_writes = writes.lost()
    return result


def _unsaved(
    store: Store, key: str, request: Request, result: Recovered
) -> Iterator[Message | FileWrite]:
    """Newest first. Once it is exhausted, `result` says where the reading began and ended."""
    transcript = conversations.open_transcript(store, key, request.transcript)
    notebook = Notebook(store, key)
    checkpoint = notebook.checkpoint()[1]
    saved = _saved(notebook, checkpoint)
    # --since asks for a stretch of time, whatever the checkpoint has seen of it.
    since = parse_when(request.since, time.time()) if request.since else None
    cursor = None if since else cursor_of(checkpoint)
    left_out = LeftOut(store)
    erased_until = left_out.erased.suspect_until if request.skip_erased else None
    events = transcript.events(cursor, across_resets=request.across_resets or request.just_ended)
    cut, read, erased = None, 0, 0
    for event in _last_conversation(transcript, events) if request.just_ended else events:
        moment = from_stamp(event.time) if since or erased_until else None
        if erased_until and (moment or 0) <= erased_until:
            cut = "What was said before a `gitmem forget` may hold erased text"
            break
        if since and moment and moment < since:
            continue
        if read == request.max_events:
            cut = "The conversation is long"
            break
        read += 1
        if not isinstance(event, Message):
            yield event
        elif request.role in (None, event.role):
            if request.skip_erased and is_within(event, left_out.spans(key)):
                continue
            if left_out.erased.holds(event, key):
                erased += not request.skip_erased
            elif saved.holds(event.text):
                result.already_saved += 1
            else:
                yield event
    if cut:
        store.warnings.append(
            f"{cut}, so older messages are left out. See: gitmem recover --no-limit"
        )
    if erased:
        store.warnings.append(f"Left out: {count(erased, 'message')} with text that was erased.")
    store.warnings += transcript.warnings
    result.source, result.is_whole = transcript.source, cut is None
    result.more_before_reset = result.is_whole and transcript.stopped == "reset"
    if since:
        result.start = "since"
    elif cursor:
        is_gone = result.is_whole and transcript.stopped == "start" and not request.just_ended
        result.start = "gone" if is_gone else "checkpoint"


def _last_conversation(
    transcript: Transcript, events: Iterator[Message | FileWrite]
) -> Iterator[Message | FileWrite]:
    """The newest in which the user spoke. A host may have recorded its end, and greeted, by now."""
    spoke_after: int | None = None
    for event in events:
        if spoke_after not in (None, transcript.endings):
            return
        if isinstance(event, Message) and event.role == "user":
            spoke_after = transcript.endings
        yield event


def _saved(notebook: Notebook, checkpoint: Checkpoint) -> Saved:
    """The saved delta does not count: the next `--save` replaces it."""
    entries = [entry for _, _, entry in notebook.entries()]
    logged = [text for entry in entries for text in dict.fromkeys((entry.statement, entry.text))]
    ids = {entry.id for entry in entries if entry.id}
    items = [item for name in SECTIONS if name != DELTA for item in checkpoint.items(name)]
    undated = [markdown.unescape(line) for line in checkpoint.body(TASK)]
    # A copy of an entry is as old as the entry.
    undated += [text for _, text, comments in items if comments.get("id") not in ids]
    return Saved(logged, undated)


def _quoted(store: Store, messages: list[Message], request: Request) -> list[Quoted]:
    """Oldest first. Each is masked before any cut, which could leave half a secret unrecognised."""
    mask = store.secrets.mask_text
    if request.no_limit:
        return [Quoted(**vars(message.replace(text=mask(message.text)))) for message in messages]
    from gitmem.features.recover.choosing import choose

    quoted, last = [], -1
    for index, text, shortened in choose(messages, mask, request.max_bytes, request.max_messages):
        fields = vars(messages[index].replace(text=text))
        quoted.append(Quoted(**fields, shortened=shortened, after_gap=index > last + 1))
        last = index
    return quoted


def quoted_lines(messages: list[Quoted]) -> list[str]:
    """Messages as list items, so that none can pose as a heading or as another message.

    A time is given once for each hour.
    """
    lines, hour = [], None
    for message in messages:
        stamp = one_line(message.time or "")[:16]
        when = f"[{stamp}Z] " if stamp and stamp[:13] != hour else ""
        lines += ["- …"] if message.after_gap else []
        lines += markdown.item_lines(f"{when}{message.role}: {tidy(message.text)}")
        hour = stamp[:13]
    return lines


def _save(store: Store, key: str, result: Recovered, dry_run: bool) -> Recovered:
    from gitmem.features.sessions.checkpoint import refuse_if_breaker_open

    refuse_if_breaker_open(store)
    with store.transaction() as change:
        notebook = Notebook(store, key, change)
        notebook.refuse_if_paused()
        path, checkpoint = notebook.checkpoint()
        more = f" {count(result.omitted, 'more message')}: gitmem recover --no-limit"
        head = f"_{LABEL}{more if result.omitted else ''}_"
        body = [head, *quoted_lines(result.messages)] if result.messages else []
        if body == checkpoint.body(DELTA):
            return result.replace(path=path)
        checkpoint.set_body(DELTA, body)
        if checkpoint.updated is None:
            checkpoint.set_updated(to_second(change.now))
        path = notebook.write_checkpoint(change, checkpoint)
        if dry_run:
            return result.replace(path=path, dry_run=True, files=patches.preview(change)[0])
        gist = f"{count(len(result.messages), 'message')} recovered"
        receipt = change.commit(store.draft("checkpoint", gist, ("Trigger", "recover")))
    return result.replace(**vars(receipt), path=path)


def list_transcripts(store: Store) -> Conversations:
    """Keys and counts only: no conversation's text."""
    store.settle()
    listed, every = [], conversations.discover(store)
    sharing = Counter(found.key for found in every if found.state in ("live", "cold"))
    for found in every:
        unsaved = None
        if found.key and found.state in ("live", "cold"):
            try:
                reader = store
                if sharing[found.key] > 1:  # as in a project, where each has its own cursor
                    reader = store.acting_as(session=found.key, transcript=found.source)
                events = _unsaved(reader, found.key, Request(), Recovered())
                unsaved = sum(isinstance(event, Message) for event in events)
            except GitmemError as error:
                store.warnings.append(error.message)
        listed.append(Conversation(**vars(found), unsaved=unsaved))
    return Conversations(transcripts=listed)
