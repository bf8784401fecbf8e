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

_CACHE = "inbox-summary-3"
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
    guests: dict[str, set[str]] = {}
    urgent_paths: set[str]


def summary_of(store: Store, project: Project | None = None, *, exact: bool = False) -> Summary:
    """Give the `project` for one of its other folders, since paths are shown from there."""
    project = project or Project(store)
    name = _CACHE if project.root == store.root else f"{_CACHE}-beside"
    cache = HistoryCache(store, name, (local_day(time.time()), store.settings.guard, project.root))
    if saved := cache.load():
        seq, summary = saved[0], Summary(**saved[1])
        changes = queries.changes(store, after=seq, kind=BEARING_KINDS, limit=_MOST_FOLLOWED)
        if not changes and (summary.is_exact or not exact):
            return summary
        if not exact and len(changes) < _MOST_FOLLOWED and _follow(store, summary, changes):
            cache.save(changes[0], vars(summary))
            return summary
    last, summary = _worked_out(store, project)
    if last:
        cache.save(last, vars(summary))
    return summary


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
    from gitmem.history.authors import SHELL, is_from_guest
    from gitmem.history.withdrawn import Withdrawn

    if step.path in summary.urgent_paths:
        return False
    if not is_listed(store, step.path):
        return not is_intrusion(store, change, step)
    old, new = (read_lines(store.repo.objects.blob(blob)) for blob in (step.old, step.new))
    is_guests = is_from_guest(change)
    is_past_guard = store.settings.guard == "all" and change.trailers("Written-By") == [SHELL]
    if (is_guests or is_past_guard) and is_loaded(store, step.path):
        return False
    if (is_guests or step.path in summary.guests) and new[: len(old)] != old:
        return False
    added = {line.rstrip() for line in set(new).difference(old) if line.strip()}
    if any(map(Withdrawn(store).find, added)):
        return False
    if is_guests:
        summary.guests.setdefault(step.path, set()).update(added)
    summary.is_exact, summary.newest = False, change.id or change.commit
    return True


def _worked_out(store: Store, project: Project) -> tuple[Change | None, Summary]:
    """With the newest change that it takes in."""
    from gitmem.features.inbox.gathering import Folder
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
        audiences = sorted({audience for part in parts for audience in part.audiences})
        if subject.is_urgent or subject.is_held:
            entry = Entry(
                item=subject.item().as_dict(),
                audiences=audiences,
                part_ids=subject.part_ids,
                events=[f"{part.id} {part.guest or ''}" for part in parts]
                or [write.change.commit for write in subject.pending if write.change],
            )
            summary.pressing.append(vars(entry))
            summary.urgent_paths.update(part.path for part in parts)
        else:
            entry = Entry(item=subject.item().replace(files=[]).as_dict(), audiences=audiences)
            summary.others.append(vars(entry))
    for part in folder.changes.parts:
        if part.guest:
            written = set(map(str.rstrip, part.added)).difference(map(str.rstrip, part.removed))
            summary.guests.setdefault(part.path, set()).update(written)
    return last, summary
