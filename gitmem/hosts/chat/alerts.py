"""What the owner is told in a chat without asking."""

from __future__ import annotations

from gitmem.features.inbox import news
from gitmem.features.machine import past
from gitmem.features.review import unwritten
from gitmem.store.project import Project
from gitmem.text.plain import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from gitmem.hosts.events import Json
    from gitmem.record import Notice
    from gitmem.store.workspace import Store


def with_reply(
    store: Store, notices: list[Notice], spelling: str, *, has_buttons: bool, quotes: bool = True
) -> Json:
    """All that the owner has yet to hear. It counts as heard."""
    first = [
        *(f"gitmem: {notice.message} {notice.hint}" for notice in notices),
        *(line.replace(": gitmem restore", ": /gitmem restore") for line in past.news(store)),
    ]
    last = [f"gitmem: {line}" for line in unwritten.notice(Project(store))]
    return of_the_inbox(
        store, spelling, has_buttons=has_buttons, quotes=quotes, first=first, last=last
    )


def of_the_inbox(
    store: Store,
    spelling: str,
    *,
    has_buttons: bool,
    quotes: bool = True,
    first: Sequence[str] = (),
    last: Sequence[str] = (),
) -> Json:
    """`text`, which is None if there is nothing to say, and perhaps rows of `buttons`."""
    found = unheard(Project(store))
    has_news = found.urgent or found.digest or found.review
    if not (has_news or first or last):
        return {"text": None}
    from gitmem.hosts.chat import buttons, chat_views, chat_words

    if not quotes:
        found.urgent = [item.replace(files=[], remarks=[]) for item in found.urgent]
    told = [*first, visible("\n".join(chat_views.news(found))), *last]
    reply: Json = {"text": chat_words.spelled("\n\n".join(filter(None, told)), spelling)}
    if has_buttons and has_news:
        offers = (("Inbox", found.digest), ("Review", found.review))
        lists = [(label, label.lower()) for label, line in offers if line]
        rows = filter(None, [*buttons.for_items(found.urgent), lists])
        reply["buttons"] = buttons.for_a_host(store, list(rows))
    return reply


def unheard(project: Project, mark: bool = True) -> news.News:
    found = [news.unheard(store, mark, project) for store in project.stores()]
    digest = next((each.digest for each in found if each.digest), None)
    urgent = [item for each in found for item in each.urgent]
    return news.News(urgent=urgent, digest=digest, review=found[0].review)
