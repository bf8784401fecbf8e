"""`checkpoint`: where a session stands, in six sections."""

from __future__ import annotations

from itertools import islice

from gitmem.errors import BadInput, GitmemError, Refused, storage_fault
from gitmem.features.sessions import gates, given
from gitmem.features.sessions.gates import Checkpointed
from gitmem.features.sessions.notebook import Notebook, cursor_of
from gitmem.history import conversations
from gitmem.history.patches import preview
from gitmem.history.project_conversations import make_own
from gitmem.record import Record
from gitmem.text import markdown
from gitmem.text.formats.checkpoint import DECISIONS, DONE, NOTES, TASK, TODOS, Checkpoint
from gitmem.text.plain import count, one_line, shorten
from gitmem.text.times import to_second
from gitmem.transcripts.model import FileWrite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store, Transaction
    from gitmem.transcripts.model import Transcript

TRIGGERS = ("heartbeat", "toolchain-end", "decision", "compaction")
GATHERED_TYPES = ("decision", "correction", "constraint")
_SUMMARY, _TOUCHED = "Summary: ", "Files touched: "
_RECENT_EVENTS, _TOUCHED_FILES = 40, 20
_PRIORITY = r"(?is)(?:[(\[]?(P\d)[)\]:]+\s+)?(.*?)(?:\s*[(\[](P\d)[)\]])?"


class Additions(Record):
    task: str | None = None
    summary: str | None = None
    todos: list[str] = []
    done: list[str] = []
    decisions: list[str] = []
    notes: list[str] = []

    @property
    def is_account(self) -> bool:
        """Whether these say where things stand."""
        return self.task is not None or self.summary is not None


def checkpoint(
    store: Store,
    additions: Additions,
    sparse: bool,
    trigger: str | None,
    reset_breaker: bool,
    dry_run: bool,
) -> Checkpointed:
    if trigger is not None and trigger not in TRIGGERS:
        problem = f"There is no trigger {store.secrets.mask_text(trigger)[:40]!r}."
        raise BadInput("bad-call", problem, f"Use one of: {', '.join(TRIGGERS)}.")
    is_bare = additions == Additions() and trigger is None
    if sparse and not is_bare:
        raise BadInput(
            "bad-call",
            "--sparse may skip the checkpoint, so it takes no text and no trigger.",
            "Leave out --sparse to save this now.",
        )
    if reset_breaker and dry_run:
        raise BadInput("bad-call", "--reset-breaker has no dry run.", "Leave out one of the two.")
    if reset_breaker:
        gates.close_breaker(store)
        if is_bare:
            return Checkpointed(skipped="The breaker is closed: checkpoints are on.")
    key = store.scope.require_session()
    if sparse:
        messages = gates.count_messages(store)
        if closed := gates.closed_gate(store, key, messages):
            return Checkpointed(messages=messages, skipped=closed)
        return write_checkpoint(store, Additions(), "sparse", dry_run)
    return write_checkpoint(store, _checked(store, additions), trigger, dry_run)


def _checked(store: Store, raw: Additions) -> Additions:
    return Additions(
        task=None if raw.task is None else one_line(given.text(store, raw.task, "task")),
        summary=None if raw.summary is None else given.text(store, raw.summary, "summary"),
        todos=[one_line(given.text(store, text, "todo")) for text in raw.todos],
        done=[one_line(given.text(store, text, "finished task")) for text in raw.done],
        decisions=[given.text(store, text, "decision") for text in raw.decisions],
        notes=[given.text(store, text, "note") for text in raw.notes],
    )


def refuse_if_breaker_open(store: Store) -> None:
    if cause := gates.open_breaker(store):
        raise Refused("breaker-open", cause, gates.HOW_TO_RESET)


def write_checkpoint(
    store: Store, additions: Additions, trigger: str | None, dry_run: bool = False
) -> Checkpointed:
    """Write under the breaker: it counts faults of the storage, not mistakes of the caller."""
    refuse_if_breaker_open(store)
    with store.transaction() as change:
        try:
            result = _write(change, additions, trigger, dry_run)
        except (OSError, GitmemError) as error:
            fault = storage_fault(error) if isinstance(error, OSError) else error
            is_storages = fault.exit_code == 4 or fault.code == "untracked-path"
            if is_storages and not (dry_run or fault.will_pass):
                gates.note_failure(store, fault)
            raise
        if result.commit:
            gates.close_breaker(store)
    return result


def _write(
    change: Transaction, additions: Additions, trigger: str | None, dry_run: bool
) -> Checkpointed:
    store = change.store
    key = store.scope.require_session()
    messages = gates.count_messages(store)
    if trigger == "sparse" and (closed := gates.closed_gate(store, key, messages)):
        return Checkpointed(skipped=closed)  # a parallel tick got here first
    notebook = Notebook(store, key, change)
    notebook.refuse_if_paused()
    path, current = notebook.checkpoint()
    before = list(current.lines)
    transcript = conversations.transcript_if_any(store, key)
    if additions.is_account:
        make_own(store, key, current)  # or a summary would adopt another conversation's task
    done = add_all(current, additions)
    gathered = _gather_decisions(notebook, current)
    _note_touched_files(store, current, transcript)
    # Only an account may hide the messages before it from `recover`.
    tip = conversations.tip_of(transcript) if additions.is_account else None
    cursor_moved = tip is not None and tip != cursor_of(current)
    if tip:
        current.set_cursor(
            {
                "session": tip.session_id,
                "generation": tip.generation,
                "seq": tip.seq,
                "event": tip.event_id,
            }
        )
    if current.lines == before:
        return Checkpointed(path=path, messages=messages, skipped="Nothing new to save.")
    current.complete()
    current.set_updated(to_second(change.now))
    path = notebook.write_checkpoint(change, current)
    if dry_run:
        return Checkpointed(path=path, messages=messages, dry_run=True, files=preview(change)[0])
    gist = (
        additions.task
        or additions.summary
        or (count(gathered, "decision") if gathered else "progress")
    )
    draft = store.draft("checkpoint", gist, ("Trigger", trigger), conversations.trailer_for(tip))
    receipt = change.commit(draft)
    store.cache.reset(key)
    return Checkpointed(
        **vars(receipt),
        path=path,
        messages=messages,
        decisions=gathered,
        cursor_moved=cursor_moved,
        done=done,
    )


def add_all(current: Checkpoint, additions: Additions) -> list[str]:
    """Returns the finished tasks, as the checkpoint words them."""
    if additions.is_account:
        body = current.body(TASK)
        at = next((i for i, line in enumerate(body) if line.startswith(_SUMMARY)), len(body))
        task, summary = body[:at], body[at:]
        if additions.task is not None:
            # A task that starts like a summary must not be read back as one.
            line = markdown.escape(additions.task)
            task = [line.replace(":", "\\:", 1) if line.startswith(_SUMMARY) else line]
        if additions.summary is not None:
            summary = markdown.item_lines(additions.summary, _SUMMARY)
        current.set_body(TASK, [*task, *summary])
    for text in additions.todos:
        _add_todo(current, text)
    done = [_tick_off(current, text) for text in additions.done]
    for section, texts in ((DECISIONS, additions.decisions), (NOTES, additions.notes)):
        for text in texts:
            add_item(current, section, text)
    return done


def _spaced(text: str) -> str:
    """Case is kept: 5 MB is not 5 Mb."""
    return " ".join(text.split()).rstrip(".")


def _plain(text: str) -> str:
    return _spaced(text).casefold()


def add_item(current: Checkpoint, section: str, text: str, prefix: str = "- ") -> bool:
    """Add tidy text to a section, unless it is there."""
    if _spaced(text) in {_spaced(held) for _, held, _ in current.items(section)}:
        return False
    current.add(section, markdown.item_lines(text, prefix))
    return True


def _split_priority(text: str) -> tuple[str, str | None]:
    """`Ship it (P0)` and `P0: Ship it` alike."""
    import re

    parts = re.fullmatch(_PRIORITY, text)
    if not parts or not parts[2]:
        return text, None
    return parts[2], (parts[1] or parts[3] or "").upper() or None


def _add_todo(current: Checkpoint, given_text: str) -> None:
    text, priority = _split_priority(given_text)
    for span, held, _ in current.items(TODOS):
        held_text, held_priority = _split_priority(held)
        if _plain(held_text) == _plain(text):
            if priority in (None, held_priority):
                return
            current.remove(span)
            break
    priority = priority or "P1"
    lines = markdown.item_lines(f"{text} ({priority})", "- [ ] ")
    for span, held, _ in current.items(TODOS):
        if (_split_priority(held)[1] or "P1") > priority:
            current.lines[span.start : span.start] = lines
            return
    current.add(TODOS, lines)


def _tick_off(current: Checkpoint, given_text: str) -> str:
    """Move the matching todo to the completed ones; with no match, just note the work."""
    text = _split_priority(given_text)[0]
    todos = [(span, _split_priority(held)[0]) for span, held, _ in current.items(TODOS)]
    matches = [todo for todo in todos if _plain(todo[1]) == _plain(text)][:1] or [
        todo for todo in todos if f" {_plain(text)} " in f" {_plain(todo[1])} "
    ]
    if len(matches) > 1:
        options = "; ".join(shorten(held, 40) for _, held in matches[:4])
        raise BadInput(
            "ambiguous-todo", f"--done matches several todos: {options}.", "Give more of its words."
        )
    for span, held in matches:
        current.remove(span)
        text = held
    add_item(current, DONE, text, "- [x] ")
    return text


def _gather_decisions(notebook: Notebook, current: Checkpoint) -> int:
    """Quote the new entries in order, and keep each quote as its entry now reads."""
    entries = [e for _, _, e in notebook.entries() if e.type in GATHERED_TYPES and not e.private]
    statements = {entry.id: entry.statement for entry in entries if entry.id}
    held: set[str] = set()  # the IDs of quotes, and the texts of the other items
    for span, text, comments in reversed(current.items(DECISIONS)):
        quoted = comments.get("id")
        held.add(quoted or _spaced(text))
        if quoted in statements and statements[quoted] != text:
            current.lines[span.start : span.stop] = markdown.item_lines(
                statements[quoted], id=quoted
            )
    new = [
        entry
        for entry, before in zip(entries, [None, *entries], strict=False)
        if held.isdisjoint({entry.id, _spaced(entry.statement)})
        and not (before and before.statement == entry.statement)
    ]
    if new:
        current.add(DECISIONS, [x for e in new for x in markdown.item_lines(e.statement, id=e.id)])
    return len(new)


def _note_touched_files(store: Store, current: Checkpoint, transcript: Transcript | None) -> None:
    """Keep one line that names the files which the session's tools wrote lately."""
    events = islice(transcript.events(cursor_of(current)), _RECENT_EVENTS) if transcript else ()
    paths = [one_line(store.secrets.mask_text(e.path)) for e in events if isinstance(e, FileWrite)]
    paths = [path.removeprefix(f"{store.root}/") for path in reversed(paths) if path]
    old = next((item for item in current.items(NOTES) if item[1].startswith(_TOUCHED)), None)
    known = old[1].removeprefix(_TOUCHED).split(", ") if old else []
    if any(path not in (old[1] if old else "") for path in paths):
        if old:
            current.remove(old[0])
        newest = list(dict.fromkeys([*known, *paths]))[-max(_TOUCHED_FILES, len(set(paths))) :]
        current.add(NOTES, markdown.item_lines(_TOUCHED + ", ".join(newest)))
