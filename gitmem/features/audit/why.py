"""`why`: a line's story, back to the conversation that it came from."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import islice

from gitmem.errors import BadInput, GitmemError
from gitmem.features.audit.log import Credits, LineEntry
from gitmem.git import trees
from gitmem.history import conversations, names, queries
from gitmem.history.asked import EVENTS_SEARCHED, Quote, message_behind
from gitmem.history.authors import author_of
from gitmem.history.git_trailers import words_for, writer_of
from gitmem.history.lineage import Lineage, LineChange
from gitmem.history.queries import LIVE
from gitmem.history.versions import Versions
from gitmem.record import Record, Result
from gitmem.store.index import Change, Step
from gitmem.store.project import Project
from gitmem.store.sight import hides_past
from gitmem.store.workspace import Store
from gitmem.text.formats.entries import entry_id, parse_entries, parse_entry
from gitmem.text.formats.keys import file_stem, key_of
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.likeness import fingerprint
from gitmem.text.markdown import is_bullet
from gitmem.text.matching import GONE
from gitmem.text.plain import hint_in, one_line, shell_path, shorten
from gitmem.text.times import from_stamp
from gitmem.transcripts.model import FileWrite, Message

_TRANSCRIPTS_SEARCHED = 50
_PLACES_LISTED = 10
# Entries and checkpoints are nearly all of a history, and drop no note.
_REMOVING_KINDS = (
    *("edit", "snapshot", "rollback", "restore", "distill", "merge", "import", "prune", "proposal"),
)


class Link(LineEntry):
    """One change in the story. `text` is the line as it left it, if the caller may see it."""

    # added, reworded, moved, restored, distilled, gathered or logged; last, removed or replaced
    action: str
    link: str  # recorded, or inferred from likeness of text
    path: str
    text: str | None
    session_link: str = "recorded"  # or inferred from a tool call or the time, or unknown
    who: str | None = None  # for whom it was written, in plain words
    message: Quote | None = None


class Story(Result):
    path: str
    line: int
    text: str
    chain: list[Link]
    message: Quote | None = None  # the one behind the line's first writing
    is_removed: bool = False  # then `line` is the number that it last had


def why(own: Store, target: str) -> Story:
    """Words that the project's own folder lacks are looked for in its others."""
    project = Project(own)
    if target.rpartition(":")[2].isdecimal():
        with project.holder_of([target]) as (store, (place,)):
            if store is not own or project.is_machine:
                return _as_seen_from(project, store, _story_in(store, place))
    try:
        story = _as_seen_from(project, own, _story_in(own, target))
    except BadInput as error:
        if error.code == "no-such-line" and (elsewhere := _story_elsewhere(project, target)):
            return elsewhere
        raise
    standing = _story_elsewhere(project, target) if story.is_removed else None
    return standing if standing and not standing.is_removed else story


def _story_elsewhere(project: Project, words: str) -> Story | None:
    if words.rpartition(":")[2].isdecimal() and ".md:" in words:
        return None  # a line that the project's file lacks; another folder's namesake is no answer
    removed = None
    for folder, store in project.others():
        try:
            story = _as_seen_from(project, store, _story_in(store, words))
            if not story.is_removed:
                return story
            removed = removed or story
        except BadInput as error:
            if error.code == "ambiguous-line":
                error.message = f"In {folder.label}: {error.message}"
                error.hint = hint_in(store.root, error.hint)
            if error.code != "no-such-line":
                raise
    return removed


def _as_seen_from(project: Project, store: Store, story: Story) -> Story:
    chain = [link.replace(path=project.shown(store.root, link.path)) for link in story.chain]
    return story.replace(path=project.shown(store.root, story.path), chain=chain)


def _story_in(store: Store, target: str) -> Story:
    with store.transaction():
        versions = Versions(store).with_all_edits()
        named = names.line_named(store, target)
    if named:
        return Storyteller(versions).story(*named)
    found = _find(versions, target)
    return Storyteller(versions).story(found.path, found.index, found.remover)


def _may_name_chat(store: Store, change: Change) -> bool:
    """The words name other people and speak to the owner, so they are the owner's."""
    return store.scope.is_owners and change.kind in OUTSIDE_KINDS


class Storyteller:
    def __init__(self, versions: Versions, *, use_transcripts: bool = True) -> None:
        self._versions, self._store = versions, versions.store
        self.lineage = Lineage(versions)
        self._credits = Credits(versions)
        self._use_transcripts = use_transcripts

    def story(self, path: str, index: int, remover: Step | None = None) -> Story:
        """Of a line of the live file, or of the version that `remover` took it from."""
        text = self._versions.lines(remover.old if remover else self._versions.current(path))[index]
        chain = [self._ending(remover, index)] if remover else []
        chain += self._chain(self.lineage.trace(path, index, remover))
        for number, link in enumerate(chain):  # a line that came back was kept only once
            if any(older.text == link.text and older.kept_by for older in chain[number + 1 :]):
                link.kept_by = None
        return Story(
            path=path,
            line=index + 1,
            text=self._store.secrets.mask_text(text),
            chain=chain,
            message=chain[-1].message if chain else None,
            is_removed=remover is not None,
        )

    def _ending(self, step: Step, index: int) -> Link:
        """The change that removed the line, or gave it other words."""
        now = self._versions.diff_of(step).follow(index)
        if now == GONE:
            return self._link(
                LineChange(step=step, index=index, action="removed"), "removed", False
            )
        return self._link(LineChange(step=step, index=now, action="replaced"), "replaced", True)

    def _chain(self, events: Iterator[LineChange]) -> Iterator[Link]:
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
            yield self._link(event, action, is_guess)
            if source:
                yield from self._chain(source)

    def _link(self, event: LineChange, action: str, is_inferred: bool) -> Link:
        step, store = event.step, self._store
        change = None if step.seq == LIVE else queries.change(store, step.seq)
        blob = step.old if action == "removed" else step.new
        text = self._versions.lines(blob)[event.index]
        is_visible = store.scope.sees(step.path, self._versions.data(blob))
        if hides_past(store, step.path):
            is_visible &= text in self._versions.lines(self._versions.current(step.path))
        author, entry = author_of(change), self._credits.of(change, step.path, text)
        if action == "removed":
            entry.kept_by = None
            if by_git := self._versions.by_git(step):
                entry.git_commit, entry.author = writer_of(by_git)
        if entry.git_commit:
            author = author.replace(words=words_for((entry.git_commit, entry.author or "")))
        link = Link(
            **vars(entry),
            action=action,
            link="inferred" if is_inferred else "recorded",
            path=step.path,
            text=self._store.secrets.mask_text(text) if is_visible else None,
            who=author.words if change and _may_name_chat(store, change) else None,
            session_link="inferred" if author.is_inferred else "recorded",
            message=message_behind(store, change) if change and self._use_transcripts else None,
        )
        if link.session is None:
            is_outside = step.kind in OUTSIDE_KINDS and self._use_transcripts and blob == step.new
            is_outside &= not entry.git_commit
            link.session = self._writer_of(step.path, text, change) if is_outside else None
            link.session_link = "inferred" if link.session else "unknown"
        return link

    def _source(self, event: LineChange) -> Iterator[LineChange] | None:
        """The story of the entry that a distilled or gathered line was made from."""
        step, store = event.step, self._store
        line = self._versions.lines(step.new)[event.index]
        entry = entry_id(line)
        if step.kind == "distill":
            blocks = self.lineage.distilled(step.seq).items()
            entry = next((e for e, (s, at) in blocks if s == step and event.index in at), None)
        change = queries.change(store, step.seq)
        if entry:
            for path, index, before in self._entries_before(change):
                first_line = self._versions.lines(before.old)[index]
                if self.lineage.identify(path, index, entry_id(first_line), before) == entry:
                    return self.lineage.trace(path, index, before)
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
        return islice(transcript.events(across_resets=True) if transcript else (), EVENTS_SEARCHED)


# From the words that `why` was given to the one line that holds them, or once did


class Target(Record):
    """A line of the live file; or, with `remover`, of the version which that step changed."""

    path: str
    index: int
    text: str
    remover: Step | None = None


def _find(versions: Versions, words: str) -> Target:
    wanted = _folded(words)
    found = wanted and (_standing(versions, wanted) or _last_removed(versions, wanted))
    if not found:
        raise BadInput(
            "no-such-line",
            "No line that this session can see holds that text, or ever did.",
            "Give PATH:LINE, or look for single words with: gitmem search WORDS --history",
        )
    layout = versions.store.layout

    def rank(target: Target) -> tuple[int, bool]:
        """Shared memory goes before a session's copy, and a whole line before a part."""
        privacy = layout.is_private(target.path) + layout.is_checkpoint(target.path)
        return privacy, fingerprint(target.text) != fingerprint(words)

    first = min(map(rank, found))
    best = [target for target in found if rank(target) == first]
    # A removed line has no number to pick it by, so copies of it count as one.
    if best[1:] and (not best[0].remover or len({target.text for target in best}) > 1):
        raise _ambiguous(best, versions.store.secrets.mask_text)
    return best[0]


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _holding(versions: Versions, blob: str | None, wanted: str) -> list[tuple[int, str]]:
    lines = versions.lines(blob)
    if wanted not in _folded("\n".join(lines)):
        return []
    return [(index, line) for index, line in enumerate(lines) if wanted in _folded(line)]


def _standing(versions: Versions, wanted: str) -> list[Target]:
    return [
        Target(path=path, index=index, text=line)
        for path, (_, blob) in sorted(versions.found.files.items() if versions.found else ())
        if versions.store.scope.sees(path, versions.data(blob))
        for index, line in _holding(versions, blob, wanted)
    ]


def _last_removed(versions: Versions, wanted: str) -> list[Target]:
    """The lines with these words in the newest change that took any away."""
    store = versions.store
    holding = lru_cache(maxsize=None)(lambda blob: _holding(versions, blob, wanted))
    found: list[Target] = []
    steps = [*queries.steps(store, kind=_REMOVING_KINDS), *versions.live_steps.values()]
    for step in reversed(steps):
        if found and found[0].remover and found[0].remover.seq != step.seq:
            break
        if hides_past(store, step.path):
            continue
        is_removal = step.old and holding(step.old) and not holding(step.new)
        if is_removal and store.scope.sees(step.path, versions.data(step.old)):
            found += [
                Target(path=step.path, index=index, text=line, remover=step)
                for index, line in holding(step.old)
            ]
    return found


def _ambiguous(targets: list[Target], mask: Callable[[str], str]) -> BadInput:
    is_removed = targets[0].remover is not None
    rows = [
        f"  {t.path}{'' if is_removed else f':{t.index + 1}'}  "
        f"{shorten(one_line(mask(t.text)), 100)}"
        for t in targets[:_PLACES_LISTED]
    ]
    if more := len(targets[_PLACES_LISTED:]):
        rows.append(f"  and {more:,} more")
    head = f"That text {'stood' if is_removed else 'stands'} in {len(targets):,} places:"
    first = shell_path(f"{targets[0].path}:{targets[0].index + 1}")
    hint = "Give more of the line's words." if is_removed else f"Name one: gitmem why {first}"
    return BadInput("ambiguous-line", "\n".join([head, *rows]), hint)
