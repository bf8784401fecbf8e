"""`/gitmem ...` and its buttons in an OpenClaw chat: who may use them, and the hand-overs."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from gitmem.errors import GitmemError, Refused
from gitmem.history.authors import OWNER
from gitmem.hosts.chat import command
from gitmem.hosts.openclaw import chat_news, chat_source, chat_trust
from gitmem.store import handover

if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.hosts.openclaw.chat_source import Source
    from gitmem.store.workspace import Store


def answer(event: HookCall, source: Source) -> Json:
    """With `handover` in the reply, `text` is true only once the plugin has written the files."""
    is_press = event.fields.get("is_press") is True
    if is_press and source.chat.speaker != OWNER:  # OpenClaw lets anybody press
        return {}
    try:
        if not (is_press or event.fields.get("is_owner") is True):
            raise Refused("not-owner", "Only the owner can use /gitmem.", "Ask the owner.")
        owner = source.caller().replace(
            person=event.need("sender"), via="chat-command", origin=None
        )
        if event.name == "command":
            event.run(owner, chat_source.remember_address, event, source)
            channel, can_write = source.chat.channel, event.fields.get("can_write") is True
            place = command.Place(
                owner=owner,
                is_owners_alone=source.is_owners_chat,
                spelling=chat_news.spelling_on(channel),
                has_buttons=channel in chat_news.WITH_BUTTONS,
                can_hand_over=can_write,
                trust=partial(event.run, owner, chat_trust.begin, can_write),
            )
            return command.answer(event, place, event.text("args") or "", is_press=is_press)
    except GitmemError as error:
        return command.refusal(error)
    if event.name == "trusted":
        return event.run(owner, chat_trust.finish)
    return {"is_committed": event.run(owner, _finish_handover, event.need("pending"))}


def _finish_handover(store: Store, tag: str) -> bool:
    """The plugin has written the files, or has failed to: commit the change, or drop it."""
    with store.transaction():
        is_committed = store.repo.refs.read(f"refs/tags/{tag}") is not None
        if not is_committed:
            handover.cancel(store)
    return is_committed
