"""`log`, `show`, `diff` and `blame`: reading history, scoped to the caller."""

import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gitmem.errors import BadInput
from gitmem.history import names, queries
from gitmem.history.git_trailers import Writer, is_by_git
from gitmem.history.patches import FilePatch, visible_patches
from gitmem.history.versions import Versions
from gitmem.record import Notice, Record, Result
from gitmem.store.index import Change
from gitmem.store.project import Project
from gitmem.store.scope import other_session
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.workspace import Store
from gitmem.text.document import decode_leniently, is_binary
from gitmem.text.formats.message import KINDS, ORIGINS, parse_message
from gitmem.text.plain import shell_path, shell_word
from gitmem.text.times import local_day, parse_when, to_second

if TYPE_CHECKING:
    from gitmem.history.ledger.walk import Ledger

HIDDEN_SUBJECT = "(another session's)"


class LogEntry(Record):
    """One change. An edit that is not recorded yet has no `id`, `tag`, `commit` or `time`."""

    id: str | None
    tag: str | None
    commit: str | None
    kind: str
    session: str | None
    time: str | None
    subject: str
    origin: str | None = None
    author: str | None = None
    approved_by: str | None = None
    approved_via: str | None = None


class Log(Result):
    changes: list[LogEntry]
    omitted: int  # all that match but are not listed, the hidden ones included
    hidden: int
    other_folders: list[Notice] = []  # those of the project whose changes are not listed


class Diff(Result):
    files: list[FilePatch] = []
    hidden: int = 0
    other_folders: list[Notice] = []  # those of the project that were not compared


class Shown(Diff):
    """A change with its trailers and patches, or a file's `text` as of a change."""

    change: LogEntry | None
    trailers: dict[str, list[str]] = {}
    path: str | None = None
    text: str | None = None


class LineEntry(LogEntry):
    """A change, as it bears on one line. With a `git_commit`, the `author` is that commit's."""

    git_commit: str | None = None  # the project's own, from which its git wrote the line
    kept_by: str | None = None  # the person who kept the line in the inbox


class BlameLine(LineEntry):
    line: int
    text: str


class Blame(Result):
    path: str
    lines: list[BlameLine]


UNRECORDED = LogEntry(
    id=None, tag=None, commit=None, kind="edit", session=None, time=None, subject="not recorded yet"
)


def log_entry(store: Store, change: Change) -> LogEntry:
    return LogEntry(
        id=change.id,
        tag=change.tag,
        commit=change.commit,
        kind=change.kind,
        session=change.session,
        time=to_second(change.time),
        subject=store.secrets.mask_text(change.subject)
        if names.may_see(store, change)
        else f"{change.kind}: {HIDDEN_SUBJECT}",
        origin=change.origin,
        author=change.author,
        approved_by=change.approver,
        approved_via=change.trailers("Approved-Via")[0]
        if change.approver and change.trailers("Approved-Via")
        else None,
    )


def log(own: Store, /, *, path: str | None, **filters: Any) -> Log:
    """A path picks its folder of the project. Without one, the other folders are named."""
    project = Project(own)
    if path is None:
        return _log(own, **filters).replace(other_folders=_left_out(project, "log"))
    with project.holder_of([path]) as (store, (its_path,)):
        return _log(store, path=its_path, **filters)


def _left_out(project: Project, command: str) -> list[Notice]:
    return [folder.notice("This leaves out", command) for folder in project.other_folders()]


def _log(
    store: Store,
    *,
    kind: str | None = None,
    from_session: str | None = None,
    path: str | None = None,
    origin: str | None = None,
    approver: str | None = None,
    since: str | None = None,
    until: str | None = None,
    limit: int = 20,
) -> Log:
    store.settle()
    for name, value, allowed in (("kind", kind, KINDS), ("origin", origin, ORIGINS)):
        if value is not None and value not in allowed:
            problem = f"There is no {name} {names.quoted(store, value)}."
            raise BadInput("bad-call", problem, f"Use one of: {', '.join(allowed)}.")
    if limit < 0:
        raise BadInput("bad-call", "The limit is below 0.", "Use --limit 0 for every change.")
    equal = {"kind": kind, "session": from_session, "origin": origin, "approver": approver}
    which: queries.Which = {k: v for k, v in equal.items() if v is not None}  # type: ignore[assignment]
    if since is not None:
        which |= names.from_then_on(store, since)
    if until is not None:
        if last := names.lookup(store, until):
            which["before"] = last.seq + 1
        else:
            which["until"] = parse_when(until, time.time(), end_of_day=True)
    if path is not None and (top := store.worktree.relative(path)) != ".":
        which["touching"] = top
    total, shown = queries.count(store, **which)
    which["visible"] = True
    changes = queries.changes(store, limit=min(limit or total, total), **which)
    return Log(
        changes=[log_entry(store, change) for change in changes],
        omitted=total - len(changes),
        hidden=total - shown,
    )


def show(own: Store, target: str | None, at: str | None) -> Shown:
    if target is None:
        if at is None:
            return _show(own, "HEAD", None)
        raise BadInput("bad-call", "--at needs a file.", "Try: gitmem show MEMORY.md --at tuesday")
    project = Project(own)
    with project.holder_of([target], names.roots_of(project, [at or target])) as (store, places):
        return _show(store, places[0], at)


def _show(store: Store, target: str, at: str | None) -> Shown:
    store.settle()
    change = None if at else names.lookup(store, target)
    if change is None:
        path = store.worktree.relative(target)
        if at is None and not (store.worktree.exists(path) or path.endswith(".md")):
            names.resolve(store, target)
        return _show_file(store, path, at)
    if not names.may_see(store, change):
        raise other_session(change.name)
    trailers: dict[str, list[str]] = {}
    for name, value in parse_message(change.message)[1]:
        trailers.setdefault(name, []).append(store.secrets.mask_text(value))
    files, hidden = patches_of(store, change)
    return Shown(change=log_entry(store, change), trailers=trailers, files=files, hidden=hidden)


def patches_of(store: Store, change: Change) -> tuple[list[FilePatch], int]:
    blob = store.repo.objects.blob
    steps = queries.own_steps(store, change.seq)
    return visible_patches(
        store, ((s.path, blob(s.old), blob(s.new)) for s in steps if s.old or s.new)
    )


def _show_file(store: Store, path: str, at: str | None) -> Shown:
    change = names.state_at(store, at) if at else None
    if at is None:
        data = store.read_masked(path)
    else:
        item = names.files_at(store, change).get(path)
        data = store.repo.objects.read(item[1]) if item else None
    if data is None and at is not None:
        raise BadInput(
            "no-such-file",
            f"{path} was not in memory at {names.quoted(store, at)}.",
            f"See when it was with: gitmem log --path {shell_path(path)}",
        )
    if data is None:
        raise names.no_such_file(path)
    store.scope.require_sight(path, data)
    if is_binary(data):
        store.warnings.append(f"{path} is binary. Get it with: gitmem git show CHANGE:PATH")
    text = decode_leniently(store.secrets.mask(data))
    entry = log_entry(store, change) if change else None
    return Shown(change=entry, path=path, text=f"{text}\n" if text else "")


def diff(own: Store, targets: list[str], since: str | None) -> Diff:
    """A change or a file picks its folder. Without either, the other folders are named."""
    project = Project(own)
    named_roots = names.roots_of(project, [*targets, since] if since else targets)
    with project.holder_of(targets, named_roots) as (store, its_targets):
        result = _diff(store, its_targets, since)
        if targets or (since and names.lookup(store, since)):
            return result
    again = f"diff --since {shell_word(since)}" if since else "diff"
    return result.replace(other_folders=_left_out(project, again))


def _diff(store: Store, targets: list[str], since: str | None) -> Diff:
    """From a change (the newest, if none is named) to another, or to the live files."""
    with store.transaction():
        versions = Versions(store).with_all_edits()
        ends: list[Change | None] = [names.state_before(store, since)] if since else []
        paths = []
        for target in targets:
            path = store.worktree.relative(target)
            if change := names.lookup(store, target):
                ends.append(change)
            elif store.worktree.exists(path) or queries.steps(store, path):
                paths.append(path)
            else:
                names.resolve(store, target)
        if len(ends) > 2:
            raise BadInput("bad-call", "A diff has two ends at most.", "Try: gitmem diff OLD NEW")
        head = queries.newest(store)
        old, new = (
            {path: item[1] for path, item in names.files_at(store, end).items()}
            for end in [*(ends or [head]), head][:2]
        )
        if since and not names.lookup(store, since):
            old = _here_before_gitmem(store, ends[0], old) | old
        live = {} if len(ends) == 2 else {p: s.new for p, s in versions.live_steps.items()}
        now = new | live
        files, hidden = visible_patches(
            store,
            (
                (path, versions.data(old.get(path)), versions.data(now.get(path)))
                for path in sorted(old.keys() | now.keys())
                if old.get(path) != now.get(path) and (not paths or names.is_under(path, paths))
            ),
        )
    return Diff(files=files, hidden=hidden)


def _here_before_gitmem(
    store: Store, start: Change | None, known: dict[str, str]
) -> dict[str, str]:
    """For a time before `init`, the files that it found and whose past nobody has recorded."""
    first = queries.newest(store, seq=queries.first_snapshot(store))
    if first is None or (start and (start.kind != "import" or start.time > first.time)):
        return {}
    found = {
        path: blob
        for path, (_, blob) in names.files_at(store, first).items()
        if path not in known and not queries.steps(store, path, kind="import", until=first.time)
    }
    if found.keys() - {CONFIG_PATH}:
        store.warnings.append(
            f"gitmem has watched since {local_day(first.time)}; the notes that it found then "
            "do not count as new."
        )
    return found


def blame(own: Store, given: str) -> Blame:
    with Project(own).holder_of([given]) as (store, (its_path,)):
        return _blame(store, its_path)


def _blame(store: Store, given: str) -> Blame:
    from gitmem.history.writers import Writers

    store.settle()
    path = store.worktree.relative(given)
    lines = names.visible_lines(store, path)
    versions = Versions(store).with_edits({path: store.read_masked(path)})
    head, item = store.repo.head(), store.repo.recorded(path)
    writers = Writers(store).of(head.oid, path, item[1]) if head and item else []
    stayed = versions.diff(path, item[1] if item else None, versions.current(path)).stayed
    known, credits = dict(zip(stayed, writers, strict=True)), Credits(versions)
    return Blame(
        path=path,
        lines=[
            BlameLine(**vars(credits.of(known.get(index), path, text)), line=index + 1, text=text)
            for index, text in enumerate(lines)
        ],
    )


class Credits:
    """Who wrote a line, and who kept it."""

    def __init__(self, versions: Versions) -> None:
        self._versions, self._store = versions, versions.store
        self._entries: dict[int, LogEntry] = {}
        self._gits: dict[tuple[int, str], dict[str, Writer]] = {}

    @cached_property
    def _ledger(self) -> "Ledger | None":
        from gitmem.history.ledger.walk import Ledger

        has_rulings = queries.newest(self._store, kind="review")
        return Ledger(Versions(self._store)) if has_rulings else None

    def of(self, change: Change | None, path: str, line: str) -> LineEntry:
        """For a line that this change wrote. None stands for the unrecorded edit."""
        seq = change.seq if change else queries.LIVE
        if seq not in self._entries:
            self._entries[seq] = log_entry(self._store, change) if change else UNRECORDED
        if (seq, path) not in self._gits:
            may_be_gits = change is None or is_by_git(change)
            self._gits[seq, path] = self._versions.git_writers(seq, path) if may_be_gits else {}
        entry = LineEntry(**vars(self._entries[seq]))
        if writer := self._gits[seq, path].get(line):
            entry.git_commit, entry.author = writer
        if change and self._ledger and (ruling := self._ledger.ruling_on(path, line, seq)):
            entry.kept_by = ruling.approver
        return entry
