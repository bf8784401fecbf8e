"""What the owner is told without asking."""

from __future__ import annotations

from gitmem.features.inbox import news
from gitmem.features.machine import past
from gitmem.features.turn import lifecycle
from gitmem.hosts.openclaw import chat_source, trust
from gitmem.text.plain import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.hosts.openclaw.chat_source import Source
    from gitmem.store.workspace import Store


def answer(event: HookCall, source: Source) -> Json:
    work = _with_reply if event.name == "news" else _without_waiting
    return event.run(source.caller(), work, event, source)


def _with_reply(store: Store, event: HookCall, source: Source) -> Json:
    """The agent's reply to the owner is about to go out, perhaps before its turn has ended."""
    if not source.is_owners_chat:
        return {}
    lifecycle.record_turn(store, source.chat)
    owner = store.acting_as(person=event.text("sender"))
    withheld = trust_lines(store, trust.endangered(store))
    told = [line.replace(": gitmem restore", ": /gitmem restore") for line in past.news(store)]
    text = "\n".join(filter(None, [*told, _text(news.unheard(owner))]))
    return {"text": text or None, "withheld": withheld}


def _without_waiting(store: Store, event: HookCall, _: Source) -> Json:
    """Someone else's turn has ended. Only what is urgent is worth a message of its own."""
    address = chat_source.owners_address(store, event)
    if address is None:
        return {}
    owner = store.acting_as(
        session=address["session"], person=address["sender"], in_owners_chat=True, has_guests=False
    )
    if not news.unheard(owner, mark=False).urgent:
        return {}
    return {"text": _text(news.unheard(owner)), "route": address["route"]}


def _text(found: news.News) -> str | None:
    if not (found.urgent or found.digest):
        return None
    from gitmem.hosts.openclaw import chat_views

    return visible("\n".join(chat_views.news(found)))


def trust_lines(store: Store, endangered: list[str]) -> list[str]:
    notices = [*trust.withheld_notices(store), *trust.danger_notices(endangered)]
    return [f"{notice.message} {notice.hint}" for notice in notices]
