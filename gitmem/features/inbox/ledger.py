"""Every shared file's backlog, worked out from history and carried forward in a cache."""

from __future__ import annotations

import marshal
import os
import time

from gitmem.features.inbox import kept
from gitmem.features.inbox.backlog import Backlog, Sides
from gitmem.features.inbox.items import BEARING_KINDS, id_of, is_listed
from gitmem.git import trees
from gitmem.history import queries
from gitmem.history.authors import SHELL, UNKNOWN, author_of
from gitmem.history.cached import HistoryCache
from gitmem.history.versions import Versions
from gitmem.record import Record
from gitmem.store import indexing
from gitmem.store.layout import FIRST_RUN_FILE
from gitmem.text.document import is_binary
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.outline import is_prose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.store.index import Change, Step
    from gitmem.store.workspace import Store

LIVE_ID = ""  # stands for the change that the unrecorded edits will be
_CACHE = "inbox-ledger-7"
_SECONDS_UNSAVED = 2


class Source(Record):
    """What the inbox needs to know of a change."""

    id: str
    kind: str
    seq: int
    time: int
    session: str | None
    who: str
    is_guest: bool
    is_shell: bool  # no guard can stop such a write


def source_of(change: Change | None) -> Source:
    """None stands for the edits that are not recorded yet."""
    author = author_of(change)
    if change and change.kind in ("rollback", "restore"):
        author = author.replace(words=f"by a {change.kind}")
    return Source(
        id=(change.id or change.commit) if change else LIVE_ID,
        kind=change.kind if change else "edit",
        seq=change.seq if change else 2**62,
        time=change.time if change else int(time.time()),
        session=change.session if change else None,
        who="" if author == UNKNOWN else author.words,
        is_guest=author.is_guest,
        is_shell=change is not None and change.trailers("Written-By") == [SHELL],
    )


def _is_a_persons(change: Change) -> bool:
    """Whether a person made the change or approved it, or it is where a history starts."""
    if change.kind in ("import", "forget") or change.trailers("Gitmem-Format"):
        return True
    is_own_doing = change.kind not in (*OUTSIDE_KINDS, "merge", "unknown")
    return is_own_doing and bool(change.approver or change.origin == "human-directed")


def _is_correction(change: Change | None) -> bool:
    """Of some words only. An approved entry that replaces a line is a whole new one."""
    return bool(change and change.trailers("Corrects") and not change.trailers("Source-Entry"))


def _shelved(backlog: Backlog) -> dict[str, Any]:
    """Packed, since few of a thousand files are opened in one call."""
    marks = (*backlog.came.values(), *backlog.went.values())
    ruled = backlog.ruled_blob if backlog.ruled_lines is None else id_of(backlog.ruled_lines)
    return {
        "state": None if backlog.is_clear else (backlog.blob, ruled),
        "changes": {mark[0] for some in marks for mark in some}.union(backlog.last),
        "packed": marshal.dumps(vars(backlog)),
    }


def prepare(store: Store) -> None:
    """Go through a long history before the lock is taken, so that it holds up no writer."""
    store.catch_up()
    if not os.path.exists(store.cache.path(_CACHE)):
        Ledger(Versions(store))


class Ledger:
    """With `since`, a change's number, it starts there and takes no ruling into account."""

    def __init__(self, versions: Versions, since: int | None = None) -> None:
        self.versions, self._store = versions, versions.store
        self._heeds_rulings = since is None
        self._files: dict[str, dict[str, Any]] = {}  # as the cache has them
        self._sources: dict[str, dict[str, Any]] = {}
        self._open: dict[str, Backlog] = {}
        self._live: dict[str, Step] = {}
        self._turns: dict[str, int] = {}  # by path: the recorded change that last bore on it
        self._seq = max(queries.first_snapshot(self._store), since or 0)
        settings = self._store.settings
        self._cache = HistoryCache(
            self._store, _CACHE, (settings.memory_dir, settings.sessions_dir)
        )
        if self._heeds_rulings:
            self._load()
        self._walk()
        # Taken in only when a file's backlog is asked for, since its parts may be cached.
        self._live = {p: s for p, s in versions.live_steps.items() if is_listed(self._store, p)}
        self._sources[LIVE_ID] = vars(source_of(None))

    def states(self) -> dict[str, object]:
        """For each file that may differ from what was ruled on, all that its parts depend on."""
        found: dict[str, object] = {}
        for path in sorted({*self._files, *self._live}):
            file, step = self._files.get(path), self._live.get(path)
            if step or (file and file["state"]):
                state = file and file["state"]
                found[path] = self._turns.get(path), state, step and (step.old, step.new)
        return found

    def backlog(self, path: str) -> Backlog:
        if step := self._live.pop(path, None):
            self._take(step, None)
        if path not in self._open:
            self._open[path] = Backlog(**marshal.loads(self._files[path]["packed"]))
        return self._open[path]

    def source(self, change_id: str) -> Source:
        return Source(**self._sources[change_id])

    def ruled_lines(self, backlog: Backlog) -> list[str]:
        if backlog.ruled_lines is None:
            return self.versions.lines(backlog.ruled_blob)
        return backlog.ruled_lines

    def sides(self, path: str) -> Sides:
        backlog = self.backlog(path)
        return Sides(backlog, self.ruled_lines(backlog), self.versions.lines(backlog.blob))

    def changes_whole(self, path: str, *blobs: str | None) -> bool:
        """Whether this is no prose, so that its lines cannot be ruled on one by one."""
        versions = self.versions
        return not is_prose(path) or any(
            not is_prose(path, lines := versions.lines(blob))
            or (not lines and is_binary(versions.data(blob)))
            for blob in blobs
            if blob
        )

    # The cache

    def _load(self) -> None:
        if saved := self._cache.load():
            self._seq, (self._files, self._sources, self._turns) = saved

    def _save(self, change: Change) -> None:
        for path, backlog in self._open.items():
            if backlog.is_clear:
                backlog.prune([], [])
                backlog.last = []
            else:
                backlog.prune(self.ruled_lines(backlog), self.versions.lines(backlog.blob))
            self._files[path] = _shelved(backlog)
        named = set().union(*(file["changes"] for file in self._files.values()))
        self._sources = {name: fields for name, fields in self._sources.items() if name in named}
        self._open = {}
        if self._heeds_rulings:
            self._cache.save(change, (self._files, self._sources, self._turns))

    # Going through history

    def _walk(self) -> None:
        store = self._store
        is_hurried = self._heeds_rulings and not store.caller.can_wait
        most = indexing.MOST_CHANGES + 1 if is_hurried else -1
        changes = queries.changes(store, after=self._seq, kind=BEARING_KINDS, limit=most)[::-1]
        if not changes:
            return
        if is_hurried:
            indexing.refuse_too_many(store, len(changes))
        steps: dict[int, list[Step]] = {}
        for step in queries.steps(store, after=self._seq, kind=BEARING_KINDS):
            if is_listed(store, step.path):
                steps.setdefault(step.seq, []).append(step)
        saved_at = time.monotonic()
        for done, change in enumerate(changes, 1):
            is_older_history = change.kind == "import" and any(
                value.startswith("commit ") for value in change.trailers("Imported-From")
            )
            for step in () if is_older_history else steps.get(change.seq, ()):
                self._take(step, change)
            if self._heeds_rulings and change.kind == "review":
                self._take_ruling(change)
            if len(changes) > 2000 and (done % 500 == 0 or done == len(changes)):
                store.report("Reading history for the inbox", done, len(changes))
            # A hook that its host cuts short goes on from here the next time.
            if self._heeds_rulings and time.monotonic() - saved_at > _SECONDS_UNSAVED:
                self._save(change)
                saved_at = time.monotonic()
        self._save(changes[-1])

    def _take(self, step: Step, change: Change | None) -> None:
        if step.path not in self._files and step.path not in self._open:
            self._open[step.path] = Backlog(blob=step.old, ruled_blob=step.old)
        backlog, lines = self.backlog(step.path), self.versions.lines
        backlog.blob, backlog.is_executable = step.new, step.mode == trees.EXECUTABLE
        if change:
            self._turns[step.path] = change.seq
        if step.path == FIRST_RUN_FILE and step.new is None:
            backlog.rule_whole(None)  # as it should be, and whatever is there next is new
            return
        is_ruled = self._heeds_rulings and change is not None and _is_a_persons(change)
        if is_ruled and backlog.ruled_lines is None and backlog.ruled_blob == step.old:
            backlog.rule_whole(step.new)
            return
        is_merge = step.kind == "merge"
        if is_merge and backlog.is_clear:
            return
        if is_merge and step.new in (step.old, step.other) and backlog.last:
            self._follow_merge(step)
            return
        source = source_of(change)
        self._sources[source.id] = vars(source)
        guests = [name for name in backlog.last if self._sources[name]["is_guest"]]
        backlog.last = [*guests[-1:], source.id]
        is_correction = is_ruled and _is_correction(change)
        if self.changes_whole(step.path, step.old, step.new):
            if is_ruled and not is_correction:
                backlog.rule_whole(step.new)
            return
        old, other = lines(step.old), lines(step.other) if is_merge else None
        if is_correction:
            waiting = Sides(backlog, self.ruled_lines(backlog), old)
            old = backlog.carry_over(waiting, lines(step.new))
        backlog.note(source.id, old, lines(step.new), other)
        if is_ruled and change and change.kind == "rollback" and change.approver:
            self._take_undo(step, change)
        elif is_ruled:
            sides = self.sides(step.path)
            backlog.settle(sides, step.new, lambda _, marks: marks[-1][0] == source.id)
        elif lines(step.new) == self.ruled_lines(backlog) and step.new and backlog.ruled_blob:
            backlog.rule_whole(step.new)  # so an undo keeps the encoding that it has by now
        elif is_merge:
            self._follow_merge(step)

    def _take_undo(self, step: Step, change: Change) -> None:
        """`inbox undo` rules on nothing new, but for the lost lines that it brings back.

        Among lines that repeat, it may take another copy than the one listed. That must show.
        """
        backlog = self.backlog(step.path)
        backlog.reorder(self.sides(step.path), step.new, change.id or "")
        if any(value.partition(" ")[2] == step.path for value in change.trailers("Resolves")):
            backlog.accept_brought(self.sides(step.path), step.new, change.id or "")

    def _follow_merge(self, step: Step) -> None:
        """Lines that two machines ruled on apart take the order that the merge gave them."""
        backlog = self.backlog(step.path)
        if not self.changes_whole(step.path, step.new):
            backlog.reorder(self.sides(step.path), step.new)

    def _take_ruling(self, change: Change) -> None:
        rulings = [value.partition(" ")[::2] for value in change.trailers(kept.KEPT)]
        rulings += [(kept.WHOLE_FILE, path) for path in change.trailers("Reviewed")]
        tree = self._store.repo.commit(change.commit).tree
        for names, path in rulings:
            if path not in self._files and path not in self._open:
                continue
            backlog = self.backlog(path)
            entry = trees.lookup(self._store.repo.objects, tree, path)
            blob = entry[1] if entry else None
            self._turns[path] = change.seq
            if names == kept.WHOLE_FILE:
                backlog.rule_whole(blob)
            else:
                sides = Sides(backlog, self.ruled_lines(backlog), self.versions.lines(blob))
                backlog.settle(sides, blob, kept.matcher(names))
