"""Whose chat a hook's event belongs to. The event has an id alone; `state.db` has the rest."""

from __future__ import annotations

import os

from gitmem.history.authors import GUEST, OWNER, Chat
from gitmem.hosts.hermes.database import Conversation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.hermes.database import Database

TIMER = "cron"


def conversation_of(database: Database, session_id: str, platform: str | None) -> Conversation:
    """A subagent works for the chat that sent it, and a compacted chat stays the same chat."""
    own = database.conversation(session_id) or Conversation(id=session_id, source=platform)
    for found in (own, *database.ancestors(own)):
        if found.source != "subagent" and (found.session_key or not found.parent_session_id):
            return found
    return own


def chat_of(conversation: Conversation, sender: str | None = None) -> Chat:
    if conversation.is_local:
        return Chat(host="hermes")
    if conversation.source == TIMER:
        return Chat(host="hermes", speaker=None)
    platform = conversation.source or ""
    is_group = conversation.chat_type not in (None, "dm")
    # A group has a conversation for each member, unless its settings have them share one.
    if (conversation.session_key or "").endswith(f":{conversation.user_id}"):
        sender = sender or conversation.user_id
    names = {sender} if is_group else {sender, conversation.user_id, conversation.chat_id}
    is_owner = bool(names & _owners(platform))
    return Chat(
        host="hermes",
        speaker=OWNER if is_owner else None if is_group and not sender else GUEST,
        is_group=is_group,
        name=conversation.display_name,
        channel=platform or None,
    )


def _owners(platform: str) -> set[str | None]:
    """Hermes has no owner: it is whoever has the home channel, or is the only one let in."""
    allowed = os.environ.get(f"{platform.upper()}_ALLOWED_USERS", "").replace(",", " ").split()
    home = os.environ.get(f"{platform.upper()}_HOME_CHANNEL", "").split()
    return {*home, *(allowed if len(allowed) == 1 else ())}
