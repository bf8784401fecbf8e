"""The inbox as every turn needs it: saved, and seldom worked out anew."""

from __future__ import annotations

import time

from gitmem.history import queries
from gitmem.history.cached import HistoryCache
from gitmem.history.ledger.sources import BEARING_KINDS, is_listed
from gitmem.record import Record
from gitmem.store.project import Project
from gitmem.store.sight import is_loaded
from gitmem.text.document import read_lines
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.times import local_day

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.store.index import Change, Step
    from gitmem.store.workspace import Store

_CACHE = "inbox-summary-5"
_MOST_FOLLOWED = 20


class Entry(Record):
    item: dict[str, Any]
    audiences: list[str]
    part_ids: list[str] = []
    events: list[str] = []  # for "heard once": the same words from a new guest's edit are news


class Summary(Record):
    """The entries are kept as plain fields, which is how the cache takes them."""

    pressing: list[dict[str, Any]] = []  # urgent items and held writes
    others: list[dict[str, Any]] = []  # without their lines
    is_exact: bool = True  # False: `others` lacks the latest changes
    newest: str = ""  # the ID of the newest change among the others
    foreign: dict[str, dict[str, str]] = {}  # by path: each unkept line of others, and whose
    planted: list[str] = []  # the files in which a write stands that the guard is to hold
    has_foreign_lines: bool = False  # also ones that have gone since
    urgent_paths: set[str]


def summary_of(store: Store, project: Project | None = None, *, exact: bool = False) -> Summary:
    """Give the `project` for one of its other folders, since paths are shown from there."""
    project = project or Project(store)
    cache = _cache_of(store, project)
    return _saved(store, cache, exact) or _worked_out(store, project, cache)


def foreign_lines(store: Store) -> dict[str, dict[str, str]]:
    """By path: each line of somebody else's that nobody has kept, and whose it is."""
    cache = _cache_of(store, project := Project(store))
    if summary := _saved(store, cache, exact=False):
        return summary.foreign
    return _worked_out(store, project, cache).foreign if _may_others_wait(store) else {}


def _may_others_wait(store: Store) -> bool:
    """That is known long before the whole list is."""
    from gitmem.features.inbox import intrusions
    from gitmem.history.ledger.walk import Ledger, prepare
    from gitmem.history.versions import Versions

    prepare(store)
    with store.locked():
        versions = Versions(store)
        return Ledger(versions).names_others() or any(intrusions.waiting(versions))


def _cache_of(store: Store, project: Project) -> HistoryCache:
    name = _CACHE if project.root == store.root else f"{_CACHE}-beside"
    return HistoryCache(store, name, (local_day(time.time()), store.settings.guard, project.root))


def _saved(store: Store, cache: HistoryCache, exact: bool) -> Summary | None:
    if saved := cache.load():
        seq, summary = saved[0], Summary(**saved[1])
        changes = queries.changes(store, after=seq, kind=BEARING_KINDS, limit=_MOST_FOLLOWED)
        if not changes and (summary.is_exact or not exact):
            return summary
        if not exact and len(changes) < _MOST_FOLLOWED and _follow(store, summary, changes):
            cache.save(changes[0], vars(summary))
            return summary
    return None


def _follow(store: Store, summary: Summary, changes: list[Change]) -> bool:
    """Bring it up to date, if nothing has happened that could be urgent. That is most turns."""
    for change in reversed(changes):
        is_plain = change.kind in (*OUTSIDE_KINDS, "proposal") and not any(
            map(change.trailers, ("Alarm", "Resolves", "Held", "Git-Commit"))
        )
        steps = queries.steps(store, seq=change.seq) if is_plain else []
        if not (is_plain and all(_follow_step(store, summary, change, step) for step in steps)):
            return False
    return True


def _follow_step(store: Store, summary: Summary, change: Change, step: Step) -> bool:
    from gitmem.features.inbox.intrusions import is_intrusion
    from gitmem.history.authors import FOREIGN, author_of
    from gitmem.history.withdrawn import Withdrawn

    if step.path in summary.urgent_paths:
        return False
    if not is_listed(store, step.path):
        return not is_intrusion(store, change, step)
    old, new = (read_lines(store.repo.objects.blob(blob)) for blob in (step.old, step.new))
    is_foreign = (whose := author_of(change).whose) in FOREIGN
    if is_foreign and is_loaded(store, step.path):
        return False
    if (is_foreign or step.path in summary.foreign) and new[: len(old)] != old:
        return False
    added = {line.rstrip() for line in set(new).difference(old) if line.strip()}
    if any(map(Withdrawn(store).find, added)):
        return False
    if is_foreign:
        summary.foreign.setdefault(step.path, {}).update(dict.fromkeys(added, whose))
    elif summary.has_foreign_lines:
        return False  # only the ledger can tell whether these are copies
    summary.has_foreign_lines |= is_foreign
    summary.is_exact, summary.newest = False, change.id or change.commit
    return True


def _worked_out(store: Store, project: Project, cache: HistoryCache) -> Summary:
    from gitmem.features.inbox.gathering import Folder
    from gitmem.features.inbox.planted import foreign_among, planted_in
    from gitmem.history.ledger.walk import prepare
    from gitmem.history.versions import Versions

    prepare(store)
    with store.locked():
        last = queries.newest(store, kind=BEARING_KINDS)
        folder = Folder(Versions(store.acting_as(all_sessions=True)), project, is_whole=False)
    summary = Summary(urgent_paths=set())
    others = [s.bundle.source for s in folder.subjects if s.bundle and not s.is_urgent]
    summary.newest = max(others, key=lambda source: source.seq).id if others else ""
    for subject in folder.subjects:
        parts = subject.bundle.parts if subject.bundle else []
        summary.urgent_paths.update(p.path for p in parts if subject.is_urgent or p.alarm)
        audiences = sorted({audience for part in parts for audience in part.audiences})
        if subject.is_urgent or subject.is_held:
            entry = Entry(
                item=subject.item().as_dict(),
                audiences=audiences,
                part_ids=subject.part_ids,
                events=[f"{e} {p.guest or ''}" for p in parts for e in p.occasions or [p.id]]
                or [write.change.commit for write in subject.pending if write.change],
            )
            summary.pressing.append(vars(entry))
        else:
            entry = Entry(item=subject.item().replace(files=[]).as_dict(), audiences=audiences)
            summary.others.append(vars(entry))
    ledger = folder.changes.ledger
    for part in folder.changes.parts:
        if part.guest:
            written = set(map(str.rstrip, part.added)).difference(map(str.rstrip, part.removed))
            whose = folder.changes.source(part.guest).whose
            if part.keys:
                written &= {line.rstrip() for line in foreign_among(ledger, part.path, part.keys)}
            summary.foreign.setdefault(part.path, {}).update(dict.fromkeys(written, whose))
    suspects = sorted({part.path for part in folder.changes.parts if part.guest})
    summary.planted = [path for path in suspects if any(planted_in(ledger, path))]
    summary.has_foreign_lines = bool(ledger.foreign.lines)
    if last:
        cache.save(last, vars(summary))
    return summary
