"""`search`: lines by their words, in the files and in what was removed from them."""

import sqlite3
from itertools import zip_longest

from gitmem.errors import BadInput
from gitmem.features.search import fulltext
from gitmem.features.search.database import Budget, use_index
from gitmem.features.search.fulltext import Lines, unreadable_notes
from gitmem.features.search.lookup import Lookup, Match, large_data_files, likely_lines
from gitmem.features.search.related import Effort, Ranking, heading_of
from gitmem.features.search.said import Said, find
from gitmem.features.search.words import EXCERPT_CHARS, all_of, excerpt
from gitmem.history import queries
from gitmem.history.versions import Versions
from gitmem.history.withdrawn import Withdrawn
from gitmem.record import Record, Result
from gitmem.store.layout import ROUTING_TABLE
from gitmem.store.project import Project
from gitmem.store.workspace import Store
from gitmem.text.document import read_lines
from gitmem.text.times import to_second

_EFFORT = Effort(notes=20, lines=1500, is_thorough=True)
_MOST_RELATED = 20  # where there is no limit
_SAID_AS_FALLBACK, _RELATED_BESIDE_SAID = 5, 10
_BYTES_WITHOUT_WAITING = 3_000_000  # under a second
_UNINDEXED_BYTES = 1_000_000


class _Request(Record):
    words: str
    history: bool
    limit: int


class Hit(Record):
    """`line` is None for removed text. A time is None while that edit is not recorded."""

    path: str
    line: int | None
    text: str
    added: str | None
    removed: str | None
    excerpt: str = ""  # the part that matched
    heading: str | None = None
    withdrawn: str | None = None  # when a person undid or corrected what it says
    corrected: str | None = None  # when a person's correction wrote it
    whose: str | None = None  # `guest` or `outside`, until a person keeps it


class Hits(Result):
    hits: list[Hit] = []
    related: list[Hit] = []
    said: list[Said] = []
    omitted: int = 0
    hidden: int = 0
    history: bool = False
    searched: list[str] = ["notes"]  # and "said"


def search(
    store: Store,
    words: str,
    history: bool,
    limit: int,
    *,
    said: bool = False,
    or_said: bool = False,
    wait: bool = True,
) -> Hits:
    if not all_of(words) or limit < 0:
        problem = "The limit is below 0." if limit < 0 else "There is no word to search for."
        raise BadInput("bad-call", problem, "For example: gitmem search launch date")
    size = None if wait else _BYTES_WITHOUT_WAITING
    if said:
        if not store.scope.all_sessions:
            store.scope.require_session()
        store.settle()
        messages, omitted = find(store, words, limit, Budget(size))
        return Hits(said=messages, omitted=omitted, searched=["said"])
    request = _Request(words=words, history=history, limit=limit)
    found = _in_folder(store, request, Budget(size))
    project = Project(store)
    for _, other in project.others():
        _add(found, _in_folder(other, request, Budget(size)), project, other, limit)
    if or_said and not found.hits and store.scope.session:
        own = store.acting_as(all_sessions=False)
        try:
            found.said, _ = find(own, words, _SAID_AS_FALLBACK, Budget(size))
            found.searched.append("said")
        except BadInput as error:
            if error.code != "no-transcript-store":
                store.warnings.append(error.message)
        del found.related[_RELATED_BESIDE_SAID if found.said else len(found.related) :]
    return found


def _in_folder(store: Store, request: _Request, budget: Budget) -> Hits:
    with store.transaction():
        versions = Versions(store).with_all_edits()
        live = {path: versions.data(step.new) for path, step in versions.live_steps.items()}
    notes = _Notes(versions, live, request)
    return use_index(store, fulltext.NAME, lambda database: notes.find(database, budget))


def _add(found: Hits, more: Hits, project: Project, folder: Store, limit: int) -> None:
    """Add what another folder of the project has. Scores do not compare, so they take turns."""

    def merged(ours: list[Hit], theirs: list[Hit]) -> list[Hit]:
        known = {(hit.path, hit.text) for hit in ours}  # as in a worktree
        new = [
            hit.replace(path=project.shown(folder.root, hit.path))
            for hit in theirs
            if (hit.path, hit.text) not in known
        ]
        return [hit for pair in zip_longest(ours, new) for hit in pair if hit]

    hits = merged(found.hits, more.hits)
    found.hits = hits[: limit or None]
    room = max(0, (limit or _MOST_RELATED) - len(found.hits))
    found.related = merged(found.related, more.related)[:room]
    found.omitted += more.omitted + len(hits) - len(found.hits)
    found.hidden += more.hidden


class _Notes:
    """One search of the notes. `live` holds the unrecorded edits, which are never kept."""

    def __init__(
        self, versions: Versions, live: dict[str, bytes | None], request: _Request
    ) -> None:
        self._store, self._versions = versions.store, versions
        self._live, self._request = live, request
        self._notes: dict[str, list[str]] = {}
        self._withdrawn = Withdrawn(self._store)
        corrections = queries.links(self._store, "Corrects")
        self._corrections = sorted({seq for _, seq in corrections})

    def find(self, database: sqlite3.Connection, budget: Budget) -> Hits:
        request, files = self._request, dict(self._live)
        is_whole = fulltext.catch_up(self._store, database, budget)
        database.execute("BEGIN")
        if not is_whole:
            files = self._unindexed(database) | files
            self._store.warnings.append(
                "The search index is still being built, so older notes may be missing here. "
                "Try again in a minute."
            )
        lookup = Lookup(self._store, database, self._fresh(database, files))
        try:
            matches, total, hidden = lookup.hits(
                all_of(request.words), request.history, request.limit
            )
            hits = [self._hit(match, request.words.split()) for match in matches]
            if not is_whole:  # the index may believe in a line that is gone
                hits = [hit for hit in hits if hit.line or hit.removed]
            room = (request.limit or _MOST_RELATED) - len(hits)
            related = self._related(lookup, hits, room) if room > 0 else []
            if not (hits and request.words.isascii()):
                notes = ((p, read_lines(self._data(p))) for p in lookup.with_unreadable_lines())
                self._store.warnings += unreadable_notes(self._store, request.words, notes)
        finally:
            lookup.close()
        return Hits(
            hits=hits,
            related=related,
            omitted=total - len(matches),
            hidden=hidden,
            history=request.history,
        )

    def _data(self, path: str) -> bytes | None:
        if path in self._live:
            return self._live[path]
        return self._versions.data(self._versions.current(path))

    def _lines(self, path: str) -> list[str]:
        if path not in self._notes:
            self._notes[path] = fulltext.visible_lines(self._store, path, self._data(path))
        return self._notes[path]

    def _unindexed(self, database: sqlite3.Connection) -> dict[str, bytes | None]:
        """Of the files that the index has not reached, long-term memory and the newest."""
        changed = queries.last_changed(
            self._store, fulltext.indexed_seq(self._store, database) or 0
        )
        files, room = {}, _UNINDEXED_BYTES
        for path in sorted(
            changed, key=lambda p: (p == ROUTING_TABLE, changed[p], p), reverse=True
        ):
            files[path] = self._data(path)
            if (room := room - len(files[path] or b"") - 1000) < 0:
                break
        return files

    def _fresh(
        self, database: sqlite3.Connection, files: dict[str, bytes | None]
    ) -> dict[str, tuple[int, Lines]]:
        kinds = dict.fromkeys(large_data_files(self._store, database), fulltext.LARGE_DATA)
        kinds |= {path: fulltext.kind_of(path, data) for path, data in files.items()}
        large = [path for path, kind in kinds.items() if kind == fulltext.LARGE_DATA]
        lines = likely_lines(self._versions, large, self._request.words)
        if large and self._request.history:
            self._store.warnings.append(
                f"Large logs and data files, such as {large[0]}, are searched only as they are now."
                if self._store.scope.sees(large[0], self._data(large[0]))
                else "Large logs and data files are searched only as they are now."
            )
        for path in files.keys() - lines.keys():
            lines[path] = fulltext.lines_of(self._store, path, files[path])
        return {path: (kind, lines[path]) for path, kind in kinds.items()}

    def _related(self, lookup: Lookup, hits: list[Hit], room: int) -> list[Hit]:
        ranking = Ranking(lookup, self._request.words, _EFFORT)
        shown = [word for term in ranking.terms for word in term.words]
        scored: list[tuple[float, str, str, int | Match]] = [
            (line.score, line.path, line.lines[line.index], line.index)
            for line in ranking.best(self._lines)
        ]
        if self._request.history:
            scored += [(score, m.path, m.text, m) for score, m in ranking.best_removed()]
            scored.sort(key=lambda each: -each[0])
        taken = {(hit.path, hit.line or hit.text) for hit in hits}
        related = []
        for _, path, text, place in scored:
            if (path, text if isinstance(place, Match) else place + 1) in taken:
                continue
            if isinstance(place, Match):
                related.append(self._hit(place, shown))
            else:
                match = Match(path=path, text=text, present=True, came=lookup.came(path, text))
                related.append(self._hit(match, shown, place))
            if len(related) == room:
                break
        return related

    def _hit(self, match: Match, words: list[str], index: int | None = None) -> Hit:
        lines = self._lines(match.path) if match.present else []
        if index is None and match.text in lines:
            index = lines.index(match.text)
        is_note = index is not None and match.kind == fulltext.NOTE
        # The secret rules may have improved since it was recorded.
        text = self._store.secrets.mask_text(match.text)
        withdrawal = self._withdrawn.find(text, match.path)
        return Hit(
            path=match.path,
            line=None if index is None else index + 1,
            text=text,
            added=None if match.came is None else to_second(match.came),
            removed=None if match.went is None or match.present else to_second(match.went),
            excerpt=excerpt(text, words, EXCERPT_CHARS),
            heading=heading_of(lines, index or 0) if is_note else None,
            withdrawn=to_second(withdrawal.time) if withdrawal else None,
            corrected=None if index is None else self._corrected(match),
        )

    def _corrected(self, match: Match) -> str | None:
        """When a correction last wrote this line, if one did."""
        for seq in reversed(self._corrections):
            for step in queries.steps(self._store, match.path, seq=seq):
                old, new = self._versions.lines(step.old), self._versions.lines(step.new)
                if match.text in new and match.text not in old:
                    return to_second(queries.change(self._store, seq).time)
        return None
