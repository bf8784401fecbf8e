"""What every turn asks of the inbox. It goes by recorded changes, and is mostly a cache."""

from __future__ import annotations

import time

from gitmem.features.inbox.items import (
    BEARING_KINDS,
    IN_OVERVIEW,
    Item,
    ItemFile,
    Overview,
    Pair,
    is_others_chat,
)
from gitmem.history import queries
from gitmem.lean import json_text, parse_json
from gitmem.record import Record
from gitmem.text.plain import count
from gitmem.text.times import local_day
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.store.workspace import Store

_CACHE = "inbox-news-3"
_HEARD = "inbox-heard"


class News(Record):
    urgent: list[Item] = []  # with the held writes, for which an agent is waiting
    digest: str | None = None  # one line on the rest, once a day


class _Pressing(Record):
    item: dict[str, Any]
    part_ids: list[str]
    events: list[str]  # each part with its change: the same words a second time are news again
    audiences: list[str]


class _Summary(Record):
    pressing: list[dict[str, Any]]
    others: list[tuple[dict[str, Any], list[str]]]  # each without its lines, and its audiences
    newest: str  # the ID of the newest change among the others
    guests: dict[str, set[str]]


def guests_lines(store: Store) -> dict[str, set[str]]:
    """By path: the lines that came from somebody else's chat, and that nobody has kept."""
    return _summary(store).guests


def urgent_items(store: Store) -> list[Item]:
    """Those that the caller may see. Nothing is marked as heard."""
    return [_item(p) for p in _pressing(store, _summary(store)) if p.item["urgent"]]


def overview(store: Store) -> Overview:
    """Empty in a chat that is not the owner's."""
    summary = _summary(store)
    pressing = [_item(each) for each in _pressing(store, summary)]
    others = [] if is_others_chat(store) else summary.others
    audiences = store.scope.audiences()
    seen = [
        Item(**fields)
        for fields, needed in others
        if store.scope.all_sessions or audiences.issuperset(needed)
    ]
    return Overview(
        items=[item.replace(files=[]) for item in (*pressing, *seen)][:IN_OVERVIEW],
        waiting=len(pressing) + len(seen),
        urgent=sum(item.urgent for item in pressing),
    )


def unheard(store: Store, mark: bool = True, project: Store | None = None) -> News:
    """Ask only where the owner gets the answer. Each item has a number that can be ruled on.

    For another folder of a project, give the project's own store too.
    """
    project = project or store
    summary = _summary(store, project.root)
    try:
        heard = parse_json(store.state.read(_HEARD) or "{}")
        told, day, newest = set(heard["parts"]), heard["day"], heard["newest"]
    except (ValueError, TypeError, KeyError):
        told, day, newest = set(), "", ""
    pressing = _pressing(store, summary)
    news = News(urgent=[_item(p) for p in pressing if not told.issuperset(p.events)])
    today = local_day(time.time())
    is_due = day != today and newest != summary.newest
    if summary.others and is_due and not is_others_chat(store):
        verb = "waits" if len(summary.others) == 1 else "wait"
        news.digest = f"{count(len(summary.others), 'change')} to memory {verb} in your inbox."
        day, newest = today, summary.newest
    # One that was ruled on and happens again is news again.
    waiting = {part for fields in summary.pressing for part in fields["events"]}
    now_told = (told & waiting).union(*(p.events for p in pressing))
    if mark and (news.urgent or news.digest or now_told != told):
        from gitmem.features.inbox.seen import Seen

        with project.locked():
            seen = Seen(project)
            part_ids = {p.item["id"]: p.part_ids for p in pressing}
            for item in news.urgent:
                item.n = seen.number_for_alert(item.id, part_ids[item.id])
            seen.save()
        state = {"parts": sorted(now_told), "day": day, "newest": newest}
        store.state.write(_HEARD, json_text(state))
    return news


def _pressing(store: Store, summary: _Summary) -> list[_Pressing]:
    scope = store.scope
    return [
        pressing
        for pressing in (_Pressing(**fields) for fields in summary.pressing)
        if scope.all_sessions or scope.audiences().issuperset(pressing.audiences)
        if not is_others_chat(store)
    ]


def _item(pressing: _Pressing) -> Item:
    files = [
        ItemFile(**file | {"changed": [Pair(**pair) for pair in file["changed"]]})
        for file in pressing.item["files"]
    ]
    return Item(**pressing.item).replace(files=files)


def _summary(store: Store, project: str | None = None) -> _Summary:
    last = queries.newest(store, kind=BEARING_KINDS)
    project = project or store.root
    valid_for = (
        VERSION,
        last and last.commit,
        local_day(time.time()),
        project,
        store.settings.guard,
    )
    if saved := store.cache.load(_CACHE, valid_for):
        return _Summary(**saved)
    from gitmem.features.inbox.gathering import Folder
    from gitmem.history.versions import Versions

    with store.locked():
        owners = store.acting_as(all_sessions=True)
        folder = Folder(Versions(owners), project, is_whole=False)
    summary = _Summary(pressing=[], others=[], newest="", guests={})
    others = [s.bundle.source for s in folder.subjects if s.bundle and not s.is_urgent]
    summary.newest = max(others, key=lambda source: source.seq).id if others else ""
    for subject in folder.subjects:
        parts = subject.bundle.parts if subject.bundle else []
        audiences = sorted({audience for part in parts for audience in part.audiences})
        if not (subject.is_urgent or subject.writes):
            summary.others.append((subject.item().replace(files=[]).as_dict(), audiences))
        else:
            pressing = _Pressing(
                item=subject.item().as_dict(),
                part_ids=subject.part_ids,
                events=[f"{part.id} {part.guest or ''}" for part in parts] or [subject.id],
                audiences=audiences,
            )
            summary.pressing.append(vars(pressing))
    for part in folder.changes.parts:
        if part.guest:
            written = set(map(str.rstrip, part.added)).difference(map(str.rstrip, part.removed))
            summary.guests.setdefault(part.path, set()).update(written)
    store.cache.save(_CACHE, valid_for, vars(summary))
    return summary
