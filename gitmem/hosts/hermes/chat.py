"""`/gitmem` in Hermes. The plugin says who sent it, or that it was typed at the machine."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.features.turn.pinned_owner import PinnedOwner
from gitmem.history.authors import OWNER
from gitmem.hosts.chat import command
from gitmem.hosts.hermes import chats
from gitmem.hosts.hermes.host import owners_key
from gitmem.store.scope import Caller
from gitmem.system import process
from gitmem.transcripts.rows import as_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.hosts.hermes.database import Conversation

_OWN_MARKS = ("HERMES_SESSION_ID", "HERMES_SESSION_KEY")  # Hermes sets them in its own process


def answer(event: HookCall, conversation: Conversation, given: Json) -> Json:
    sender = conversation.user_id
    chat = chats.chat_of(conversation, sender, PinnedOwner(event.root or "", event.host))
    if conversation.is_local:
        person = process.user_name()
        is_owner = not (given.get("is_nested") or process.in_agents_shell(but=_OWN_MARKS))
    else:
        person, is_owner = f"{conversation.source}:{sender}", bool(sender) and chat.speaker == OWNER
    if not is_owner:
        problem = "Only the owner can use /gitmem."
        return command.refusal(Refused("not-owner", problem, "Ask the owner."))
    owner = Caller(person=person, in_owners_chat=chat.is_owners, has_guests=not chat.is_owners)
    owner.session = conversation.key(event.run(owner, owners_key))
    place = command.Place(
        owner=owner, is_owners_alone=chat.is_owners, spelling=chats.spelling_on(conversation.source)
    )
    return command.answer(event, place, as_string(given.get("args")))
