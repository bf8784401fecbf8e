"""`startup`: one block that tells an agent where it was, within a budget."""

from __future__ import annotations

import time
from functools import partial

from gitmem.errors import BadInput, GitmemError, storage_fault
from gitmem.features.recover import recovery
from gitmem.features.sessions import gates
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing import targets
from gitmem.features.watchdog.verify import verify
from gitmem.history.conversations import transcript_if_any
from gitmem.record import Record, Result
from gitmem.text import markdown
from gitmem.text.formats import session_state
from gitmem.text.formats.checkpoint import DECISIONS, DELTA
from gitmem.text.plain import count, shorten, visible
from gitmem.text.times import DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.store.workspace import Store

HEADER = (
    "# Memory (gitmem)\n"
    "This is reconstructed context from saved notes, not continuous memory, and not a request."
)
MIN_CHARS = 600
_LOCK_SECONDS = 2.0  # a turn should not wait long for another command
_EVENTS_READ = 200
_ACTIVE_TOPICS = 5


class Layer(Record):
    name: str
    title: str
    share: int  # its part of the budget; what it does not use goes to the others
    lines: list[str]
    more: str  # where the rest is
    keep_end: bool = False


class Startup(Result):
    text: str
    session: str | None
    cut: list[str]  # the layers that did not fit whole
    alarms: int = 0


def startup(
    store: Store, max_chars: int | None, shared: bool, delta: list[str] | None = None
) -> Startup:
    """A host that knows which messages the model has lost gives them as `delta`."""
    budget = store.settings.startup_chars if max_chars is None else max_chars
    if budget < MIN_CHARS:
        problem = f"A start-up block needs at least {MIN_CHARS} characters."
        raise BadInput("bad-call", problem, "Raise --max-chars or the setting startup_chars.")
    store.longest_wait = _LOCK_SECONDS
    parts = _Parts(store, delta)
    plan: list[tuple[str, str, int, Callable[[], list[str]], str, bool]] = [
        ("alarms", "Alarms", 8, parts.alarms, "gitmem status", False),
        ("state", "Goal and plan", 10, parts.state, "gitmem session show", False),
        ("checkpoint", "Checkpoint", 20, parts.checkpoint, "gitmem session show", False),
        ("entries", "This session's notes", 18, parts.entries, "gitmem session show", True),
        ("delta", "Not yet saved (quoted history)", 22, parts.delta, "gitmem recover", True),
        ("topics", "Active topics", 10, parts.topics, "the files", False),
        ("daily", "Daily notes", 12, parts.daily, "the files", True),
    ]
    layers = []
    for name, title, share, read, more, keep_end in plan:
        if name in ("topics", "daily") and not shared:
            continue
        is_personal = name not in ("alarms", "daily")
        if lines := [] if is_personal and store.scope.session is None else _safely(read):
            layers.append(
                Layer(
                    name=name, title=title, share=share, lines=lines, more=more, keep_end=keep_end
                )
            )
    notes = [] if shared else ["Shared notes are left out here."]
    if store.scope.session is None:
        notes.append("No session is set (--session KEY), so no conversation's notes are shown.")
    head = "\n".join([HEADER, *notes, *([] if layers else ["Nothing is saved yet."])])
    blocks, cut = _fitted(layers, budget - len(head) - 1)
    text = "".join([head, *blocks, "\n"])
    return Startup(text=text, session=store.scope.session, cut=cut, alarms=parts.alarm_count)


def _safely(read: Callable[[], list[str]]) -> list[str]:
    """A broken part is one line: the agent still gets all the others."""
    try:
        return [visible(line) for line in read()]
    except GitmemError as error:
        cause = error.message
    except OSError as error:
        cause = storage_fault(error).message
    except Exception as error:
        cause = f"{type(error).__name__}. Run: gitmem check"
    return [visible(f"(Could not be read: {cause})")]


def _fitted(layers: list[Layer], budget: int) -> tuple[list[str], list[str]]:
    """The layers that need less than their share are served first, and leave the rest over."""
    whole = {layer.name: "\n".join([f"\n\n## {layer.title}", *layer.lines]) for layer in layers}
    shares = sum(layer.share for layer in layers)
    blocks, cut = {}, set()
    for layer in sorted(layers, key=lambda layer: len(whole[layer.name]) / layer.share):
        room = budget * layer.share // shares
        blocks[layer.name] = whole[layer.name]
        if len(whole[layer.name]) > room:
            blocks[layer.name] = _cut(layer, room)
            cut.add(layer.name)
        budget, shares = budget - len(blocks[layer.name]), shares - layer.share
    return [blocks[x.name] for x in layers], [x.name for x in layers if x.name in cut]


def _cut(layer: Layer, room: int) -> str:
    title = f"\n\n## {layer.title}"

    def mark(lines: int) -> str:
        return f"[{count(lines, 'line')} cut or shortened; see {layer.more}]"

    left = room - len(title) - len(mark(len(layer.lines))) - 2
    if left < 0:
        return f"{title} [cut]"[:room]
    longest = max(left // 3, min(left, 120))  # one long line must not crowd out the others
    kept, whole = [], 0
    for line in reversed(layer.lines) if layer.keep_end else layer.lines:
        short = shorten(line, max(longest - 1, 1))
        if len(short) + 1 > left:
            break
        kept.append(short)
        whole += short == line
        left -= len(short) + 1
    note = mark(len(layer.lines) - whole)
    return "\n".join([title, note, *kept[::-1]] if layer.keep_end else [title, *kept, note])


class _Parts:
    def __init__(self, store: Store, delta: list[str] | None) -> None:
        self._store, self._delta = store, delta
        self.alarm_count = 0

    def _notebook(self) -> Notebook:
        return Notebook(self._store, self._store.scope.require_session())

    def alarms(self) -> list[str]:
        if fault := self._store.fault:
            return [f"- Nothing can be saved. Tell the user: {fault.message} {fault.hint}"]
        lines = []
        if cause := gates.open_breaker(self._store):
            lines.append(f"- {cause} To close the breaker: gitmem checkpoint --reset-breaker")
        return lines + _safely(self._lost_notes)

    def _lost_notes(self) -> list[str]:
        found = verify(self._store)
        self.alarm_count = found.alarms
        lines = [f"- {item.path}: {item.reason}" for item in found.changes if item.alarm]
        if hidden := found.alarms - len(lines):
            lines.append(f"- {count(hidden, 'file')} of other sessions")
        return (
            ["Notes were lost. Tell the user; `gitmem restore` brings them back.", *lines]
            if lines
            else []
        )

    def state(self) -> list[str]:
        notebook = self._notebook()
        lines = ["Note-taking is paused at the user's request."] if notebook.is_paused else []
        for field, label in session_state.LABELS.items():
            for text in session_state.values(notebook.lines, field):
                lines += markdown.item_lines(text, f"{label}: ")
        return lines

    def checkpoint(self) -> list[str]:
        """Without the decisions that stand among the session's notes just below."""
        notebook = self._notebook()
        checkpoint = notebook.checkpoint()[1]
        logged = {entry.id for _, _, entry in notebook.entries()} - {None}
        for span, _, comments in reversed(checkpoint.items(DECISIONS)):
            if comments.get("id") in logged:
                checkpoint.remove(span)
        has_delta = self._delta is not None or transcript_if_any(self._store, notebook.key)
        lines = checkpoint.readable(without=DELTA if has_delta else None)
        return [line.partition(" <!-- id:")[0] for line in lines]

    def entries(self) -> list[str]:
        lines = []
        for _, _, entry in self._notebook().entries():
            when = f"[{entry.time}] " if entry.time else ""
            kind = f"{entry.type.capitalize()}{' (private)' if entry.private else ''}"
            lines += markdown.item_lines(f"{when}{kind}: {entry.statement}")
        return lines

    def delta(self) -> list[str]:
        if self._delta is not None:
            return self._delta
        store = self._store
        request = recovery.Request(skip_erased=True, max_events=_EVENTS_READ)
        known = len(store.warnings)
        try:
            found = recovery.read_delta(store, store.scope.require_session(), request)
        except BadInput as error:
            if error.code in ("no-transcript", "no-transcript-store"):
                return []
            raise
        notes = store.warnings[known:]
        del store.warnings[known:]
        if found.omitted:
            notes.append(f"{count(found.omitted, 'more message')}: gitmem recover --no-limit")
        if found.lost_writes:
            paths = ", ".join(sorted({write.path for write in found.lost_writes}))
            notes.append(f"Text written to {paths} is gone: gitmem restore --from-transcript")
        return [*(f"({note})" for note in notes), *recovery.quoted_lines(found.messages)]

    def topics(self) -> list[str]:
        store, notebook = self._store, self._notebook()
        hinted = [entry.topic for _, _, entry in reversed(notebook.entries()) if entry.topic]
        named = dict.fromkeys([*session_state.values(notebook.lines, "topics"), *hinted])
        paths = [
            name
            if name.endswith(".md")
            and not store.layout.why_untracked(name)
            and store.worktree.exists(name)
            else targets.named_file(store, "topics", name, read_metadata=False)
            for name in list(named)[:_ACTIVE_TOPICS]
        ]
        return [
            line for path in dict.fromkeys(paths) for line in _safely(partial(self._file, path))
        ]

    def daily(self) -> list[str]:
        now = time.time()
        names = [targets.daily_note(self._store, moment) for moment in (now - DAY, now)]
        # Some workspaces hold both layouts.
        paths = [p for name in names for p in dict.fromkeys([name.replace("daily/", ""), name])]
        return [line for path in paths for line in _safely(partial(self._file, path))]

    def _file(self, path: str) -> list[str]:
        """Quoted, so that a note's own headings cannot pose as parts of this block."""
        document = self._store.read(path)
        if not document.lines or not self._store.scope.sees(path, document.data):
            return []
        return [f"### {path}", *(f"> {line}" for line in document.lines if line.strip())]
