"""What every turn asks of the inbox. It goes by the recorded changes."""

from __future__ import annotations

import json
import time

from gitmem.features.findings import weekly
from gitmem.features.inbox.items import IN_OVERVIEW, Item, ItemFile, Move, Overview, Pair
from gitmem.features.inbox.summary import Entry, summary_of
from gitmem.record import Record
from gitmem.store.sight import is_others_chat
from gitmem.text.plain import count
from gitmem.text.times import local_day

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.store.project import Project
    from gitmem.store.workspace import Store

_HEARD = "inbox-heard"


class News(Record):
    urgent: list[Item] = []  # with the held writes, for which an agent is waiting
    digest: str | None = None  # one line on the rest, once a day
    review: str | None = None  # that review has something new, once a week


class _Heard(Record):
    events: list[str] = []
    day: str = ""  # of the last digest, and the newest change that it counted
    newest: str = ""


def urgent_items(store: Store) -> list[Item]:
    """Those that the caller may see. Nothing is marked as heard."""
    items = map(_item, _visible(store, summary_of(store).pressing))
    return [item for item in items if item.urgent]


def overview(store: Store) -> Overview:
    """Empty in a chat that is not the owner's."""
    summary = summary_of(store, exact=True)
    items = list(map(_item, _visible(store, [*summary.pressing, *summary.others])))
    return Overview(
        items=[item.replace(files=[]) for item in items[:IN_OVERVIEW]],
        waiting=len(items),
        urgent=sum(item.urgent for item in items),
    )


def unheard(store: Store, mark: bool = True, project: Project | None = None) -> News:
    """Ask only where the owner gets the answer. Each item has a number that can be ruled on.

    For another folder of a project, give the `project` too.
    """
    if is_others_chat(store):
        return News()
    heard, summary = _heard(store), summary_of(store, project)
    now, news, today = heard.replace(), News(), local_day(time.time())
    if heard.day != today and summary.newest not in ("", heard.newest):
        summary = summary_of(store, project, exact=True)
        if number := len(_visible(store, summary.others)):
            verb = "waits" if number == 1 else "wait"
            news.digest = f"{count(number, 'change')} to memory {verb} in your inbox."
            now.day, now.newest = today, summary.newest
    news.review = weekly.line(store, mark)
    told = set(heard.events)
    fresh = [e for e in _visible(store, summary.pressing) if not told.issuperset(e.events)]
    news.urgent = list(map(_item, fresh))
    # What no longer waits is forgotten, so that it is news if it happens again.
    waiting = {event for fields in summary.pressing for event in fields["events"]}
    now.events = sorted((told & waiting).union(*(entry.events for entry in fresh)))
    if not mark or now == heard:
        return news
    from gitmem.features.inbox.seen import Seen

    own = project.own if project else store
    with own.locked():
        if _heard(store) != heard:  # another process has told them meanwhile
            return unheard(store, mark, project)
        seen = Seen(own)
        for item, entry in zip(news.urgent, fresh, strict=True):
            item.n = seen.number_for_alert(item.id, entry.part_ids)
        seen.save()
        store.state.write(_HEARD, json.dumps(vars(now)))
    return news


def _heard(store: Store) -> _Heard:
    try:
        return _Heard(**json.loads(store.state.read(_HEARD) or "{}"))
    except (ValueError, TypeError):
        return _Heard()


def _visible(store: Store, entries: list[dict[str, Any]]) -> list[Entry]:
    scope = store.scope
    return [
        Entry(**fields)
        for fields in (() if is_others_chat(store) else entries)
        if scope.all_sessions or scope.audiences().issuperset(fields["audiences"])
    ]


def _item(entry: Entry) -> Item:
    files = [
        ItemFile(**file).replace(
            changed=[Pair(**pair) for pair in file["changed"]],
            moved=[Move(**move) for move in file["moved"]],
        )
        for file in entry.item["files"]
    ]
    return Item(**entry.item).replace(files=files)
