"""What the owner is told without asking."""

from __future__ import annotations

from gitmem.features.turn import projects
from gitmem.features.turn.pinned_owner import PinnedOwner
from gitmem.hosts.chat import alerts
from gitmem.hosts.openclaw import chat_source, trust
from gitmem.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.hosts.openclaw.chat_source import Source
    from gitmem.store.workspace import Store

_HOW_TO_NAME = "To name the owners yourself, list them in OpenClaw's commands.ownerAllowFrom."
WITH_BUTTONS = ("telegram",)  # the channels whose presses the plugin answers


def spelling_on(channel: str | None) -> str:
    """Slack knows only the commands in its app's manifest."""
    return "/openclaw /gitmem" if channel == "slack" else "/gitmem"


def answer(event: HookCall, source: Source) -> Json:
    work = _with_reply if event.name == "news" else _without_waiting
    return event.run(source.caller(), work, event, source)


def _with_reply(store: Store, event: HookCall, source: Source) -> Json:
    """The agent's reply to the owner is about to go out, perhaps before its turn has ended."""
    if not source.is_owners_chat:
        return {}
    owner, channel = store.acting_as(person=event.text("sender")), source.chat.channel
    projects.record_turn(Project(store), source.chat)
    withheld = trust_lines(store, trust.needing_the_owner(store))
    pinned = PinnedOwner(store.root, event.host).news(_HOW_TO_NAME)
    told = alerts.with_reply(
        owner, pinned, spelling_on(channel), has_buttons=channel in WITH_BUTTONS
    )
    return {**told, "withheld": withheld}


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
    if not (is_due or alerts.unheard(Project(owner), mark=False).urgent):
        return {}
    channel = address["route"].get("channel")
    told = alerts.of_the_inbox(owner, spelling_on(channel), has_buttons=channel in WITH_BUTTONS)
    return {**told, "route": address["route"]}


def trust_lines(store: Store, endangered: list[str]) -> list[str]:
    notices = [*trust.withheld_notices(store), *trust.danger_notices(endangered)]
    return [f"{notice.message} {notice.hint}" for notice in notices]
