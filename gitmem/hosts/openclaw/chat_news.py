"""What the owner is told without asking."""

from __future__ import annotations

from gitmem.features.inbox import news
from gitmem.features.machine import past
from gitmem.features.review import unwritten
from gitmem.features.turn import projects
from gitmem.features.turn.pinned_owner import PinnedOwner
from gitmem.hosts.openclaw import chat_source, trust
from gitmem.store.project import Project
from gitmem.text.plain import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.hosts.openclaw.chat_source import Source
    from gitmem.store.workspace import Store

_HOW_TO_NAME = "To name the owners yourself, list them in OpenClaw's commands.ownerAllowFrom."


def answer(event: HookCall, source: Source) -> Json:
    work = _with_reply if event.name == "news" else _without_waiting
    return event.run(source.caller(), work, event, source)


def _with_reply(store: Store, event: HookCall, source: Source) -> Json:
    """The agent's reply to the owner is about to go out, perhaps before its turn has ended."""
    if not source.is_owners_chat:
        return {}
    project = Project(store.acting_as(person=event.text("sender")))
    projects.record_turn(Project(store), source.chat)
    withheld = trust_lines(store, trust.needing_the_owner(store))
    pinned = PinnedOwner(store.root, event.host).news(_HOW_TO_NAME)
    told = [
        *(f"gitmem: {n.message} {n.hint}" for n in pinned),
        *(line.replace(": gitmem restore", ": /gitmem restore") for line in past.news(store)),
        _text(_unheard(project)),
        *(f"gitmem: {line}" for line in unwritten.notice(Project(store))),
    ]
    return {"text": "\n\n".join(filter(None, told)) or None, "withheld": withheld}


def _without_waiting(store: Store, event: HookCall, _: Source) -> Json:
    """A turn has ended that had no reply to the owner. Only what is urgent is worth a message."""
    address = chat_source.owners_address(store, event)
    if address is None:
        return {}
    owner = store.acting_as(
        session=address["session"], person=address["sender"], in_owners_chat=True, has_guests=False
    )
    # Where the agent replies by its message tool, there never is a reply to add to.
    is_due = event.fields.get("is_only_way") is True
    if not (is_due or _unheard(Project(owner), mark=False).urgent):
        return {}
    return {"text": _text(_unheard(Project(owner))), "route": address["route"]}


def _unheard(project: Project, mark: bool = True) -> news.News:
    found = [news.unheard(store, mark, project) for store in project.stores()]
    digest = next((each.digest for each in found if each.digest), None)
    urgent = [item for each in found for item in each.urgent]
    return news.News(urgent=urgent, digest=digest, review=found[0].review)


def _text(found: news.News) -> str | None:
    if not (found.urgent or found.digest or found.review):
        return None
    from gitmem.hosts.chat import chat_views

    return visible("\n".join(chat_views.news(found)))


def trust_lines(store: Store, endangered: list[str]) -> list[str]:
    notices = [*trust.withheld_notices(store), *trust.danger_notices(endangered)]
    return [f"{notice.message} {notice.hint}" for notice in notices]
