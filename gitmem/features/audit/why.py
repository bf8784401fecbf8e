"""`why`: a line's story, back to the conversation that it came from."""

from __future__ import annotations

from itertools import islice

from gitmem.errors import BadInput, GitmemError
from gitmem.features.audit.log import UNRECORDED, LogEntry, log_entry
from gitmem.git import trees
from gitmem.history import conversations, names, queries
from gitmem.history.lineage import Lineage, LineChange
from gitmem.history.versions import LIVE, Versions
from gitmem.record import Record, Result
from gitmem.store.index import Step
from gitmem.text.formats.entries import entry_id, parse_entries, parse_entry
from gitmem.text.formats.keys import file_stem, key_of
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.lines.likeness import fingerprint
from gitmem.text.markdown import is_bullet
from gitmem.text.plain import shorten
from gitmem.text.times import from_stamp
from gitmem.transcripts.model import Cursor, FileWrite, Message

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.index import Change
    from gitmem.store.workspace import Store

_EVENTS_SEARCHED = 20_000
_TRANSCRIPTS_SEARCHED = 50


class Link(LogEntry):
    """One change in the story. `text` is the line as it left it, if the caller may see it."""

    action: str  # added, reworded, moved, restored, distilled, gathered or logged
    link: str  # recorded, or inferred from likeness of text
    path: str
    text: str | None
    session_link: str = "recorded"  # or inferred from a transcript's tool call, or unknown


class Quote(Record):
    """The transcript message that the entry answers."""

    role: str
    id: str
    time: str | None
    text: str
    link: str


class Story(Result):
    path: str
    line: int
    text: str
    chain: list[Link]
    message: Quote | None = None


def why(store: Store, target: str) -> Story:
    with store.transaction():
        versions = Versions(store).with_all_edits()
        path, index = names.line_named(store, target) or _find_text(versions, target)
    return Storyteller(versions).story(path, index)


def _find_text(versions: Versions, text: str) -> tuple[str, int]:
    """The one visible line that holds the text. Shared memory goes before a session's copy."""
    store = versions.store
    wanted = " ".join(text.casefold().split())
    hits = []
    for path, (_, blob) in sorted(versions.found.files.items() if versions.found else ()):
        if wanted and store.scope.sees(path, versions.data(blob)):
            rank = store.layout.is_private(path) + store.layout.is_checkpoint(path)
            hits += [
                (rank, fingerprint(line) != fingerprint(text), path, index)
                for index, line in enumerate(versions.lines(blob))
                if wanted in " ".join(line.casefold().split())
            ]
    best = [(path, index) for *order, path, index in hits if tuple(order) == min(hits)[:2]]
    if not best:
        raise BadInput(
            "no-such-line",
            "No line that this session can see holds that text.",
            "Give PATH:LINE, or look through removed text with: gitmem search WORDS --history",
        )
    if len(best) > 1:
        places = ", ".join(f"{path}:{index + 1}" for path, index in best[:5])
        problem = f"That text stands in {len(best)} places: {places}."
        raise BadInput("ambiguous-line", problem, "Name one as PATH:LINE.")
    return best[0]


class Storyteller:
    def __init__(self, versions: Versions, *, use_transcripts: bool = True) -> None:
        self._versions, self._store = versions, versions.store
        self._lineage = Lineage(versions)
        self._use_transcripts = use_transcripts

    def story(self, path: str, index: int) -> Story:
        text = self._versions.lines(self._versions.current(path))[index]
        chain = list(self._chain(self._lineage.trace(path, index)))
        message = self._message(chain[-1]) if chain and self._use_transcripts else None
        return Story(path=path, line=index + 1, text=text, chain=chain, message=message)

    def _chain(self, events: Iterator[LineChange], is_inferred: bool = False) -> Iterator[Link]:
        for event in events:
            step = event.step
            action = event.action
            if action == "added":
                by_kind = {"distill": "distilled", "wal": "logged", "checkpoint": "gathered"}
                action = by_kind.get(step.kind, action)
            source = self._source(event) if action in ("distilled", "gathered") else None
            if action == "gathered" and source is None:
                action = "added"
            # That a changed or moved line is the same line is our reading, not a record.
            is_guess = action in ("reworded", "moved") and step.kind != "session"
            yield self._link(event, action, is_guess or is_inferred)
            if source:
                yield from self._chain(source)

    def _link(self, event: LineChange, action: str, is_inferred: bool) -> Link:
        step, store = event.step, self._store
        change = None if step.seq == LIVE else queries.change(store, step.seq)
        entry = log_entry(store, change) if change else UNRECORDED
        text = self._versions.lines(step.new)[event.index]
        is_visible = store.scope.sees(step.path, self._versions.data(step.new))
        link = Link(
            **vars(entry),
            action=action,
            link="inferred" if is_inferred else "recorded",
            path=step.path,
            text=text if is_visible else None,
        )
        if link.session is None:
            is_outside = step.kind in OUTSIDE_KINDS and self._use_transcripts
            link.session = self._writer_of(step.path, text, change) if is_outside else None
            link.session_link = "inferred" if link.session else "unknown"
        return link

    def _source(self, event: LineChange) -> Iterator[LineChange] | None:
        """The story of the entry that a distilled or gathered line was made from."""
        step, store = event.step, self._store
        line = self._versions.lines(step.new)[event.index]
        entry = entry_id(line)
        if step.kind == "distill":
            blocks = self._lineage.distilled(step.seq).items()
            entry = next((e for e, (s, at) in blocks if s == step and event.index in at), None)
        change = queries.change(store, step.seq)
        if entry:
            for path, index, before in self._entries_before(change):
                first_line = self._versions.lines(before.old)[index]
                if self._lineage.identify(path, index, entry_id(first_line), before) == entry:
                    return self._lineage.trace(path, index, before)
        logged = queries.newest(store, id=entry, kind="wal")
        if logged:
            for written in self._versions.steps_in(logged.seq):
                for span, found in parse_entries(self._versions.lines(written.new)):
                    if found.id == entry:
                        return iter([LineChange(step=written, index=span.start, action="added")])
        return None

    def _entries_before(self, change: Change) -> Iterator[tuple[str, int, Step]]:
        """The session's entries and checkpoint items as a change found them."""
        store = self._store
        parents = store.repo.commit(change.commit).parents
        files = (
            trees.files(store.repo.objects, store.repo.commit(parents[0]).tree) if parents else {}
        )
        stem = file_stem(change.session or "")
        for path in sorted(files, key=store.layout.is_checkpoint):
            blob = files[path][1]
            is_near = store.layout.is_private(path) and stem in path
            if is_near and key_of(self._versions.data(blob)) == change.session:
                before = Step(
                    seq=change.seq, kind="", path=path, old=blob, new=None, other=None, mode=""
                )
                for span, _ in parse_entries(self._versions.lines(blob)):
                    yield path, span.start, before

    def _writer_of(self, path: str, line: str, change: Change | None) -> str | None:
        """The one session whose transcript shows a tool call writing this line."""
        store = self._store
        wanted = parse_entry([line]).text if is_bullet(line) else line.strip()
        if len(wanted) < 8:
            return None
        try:
            found = conversations.discover(store)
        except (GitmemError, OSError):
            found = []
        recent = sorted((f for f in found if f.key), key=lambda f: f.updated or "", reverse=True)
        keys = {f.key for f in recent[:_TRANSCRIPTS_SEARCHED]} | {store.scope.session}
        writers = [
            key
            for key in keys
            if key
            and any(
                isinstance(event, FileWrite)
                and any(wanted in text for text in event.texts)
                and conversations.memory_path(store, event.path) == path
                and (change is None or (from_stamp(event.time) or 0) <= change.time + 1)
                for event in self._events(key)
            )
        ]
        return writers[0] if len(writers) == 1 else None

    def _events(self, key: str) -> Iterator[Message | FileWrite]:
        transcript = conversations.transcript_if_any(self._store, key)
        return islice(transcript.events(across_resets=True) if transcript else (), _EVENTS_SEARCHED)

    def _message(self, origin: Link) -> Quote | None:
        """The user's message that was the newest when the entry was logged."""
        store = self._store
        if (
            origin.kind != "wal"
            or not origin.session
            or not store.scope.sees_session(origin.session)
        ):
            return None
        change = names.resolve(store, origin.commit or "")
        transcript = conversations.transcript_if_any(store, origin.session)
        marks = [value.split(" ") for value in change.trailers("Transcript")]
        if transcript is None:
            return None
        later: set[str] | None = None
        if marks:
            cursor = Cursor(
                session_id=marks[0][0], generation=None, seq=None, event_id=marks[0][-1]
            )
            later = {event.id for event in transcript.events(cursor, across_resets=True)}
            if transcript.stopped != "cursor":
                return None  # that part of the conversation is gone
        for event in self._events(origin.session):
            if not isinstance(event, Message) or event.role != "user":
                continue
            age = change.time - (from_stamp(event.time) or 0)
            if event.id not in later if later is not None else -1 <= age < 600:
                text = shorten(store.secrets.mask_text(event.text), 500)
                link = "inferred" if later is None else "recorded"
                return Quote(role=event.role, id=event.id, time=event.time, text=text, link=link)
        return None
