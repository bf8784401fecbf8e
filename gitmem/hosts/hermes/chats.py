"""Whose chat a hook's event belongs to. The event has an id alone; `state.db` has the rest."""

from __future__ import annotations

import os

from gitmem.history.authors import GUEST, OWNER, Chat
from gitmem.hosts.hermes.database import Conversation
from gitmem.transcripts.rows import as_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.turn.pinned_owner import PinnedOwner
    from gitmem.hosts.hermes.database import Database

TIMER = "cron"
HOW_TO_NAME = "To name the owner yourself, send /sethome in the owner's direct chat."
_HOMES = {"matrix": "MATRIX_HOME_ROOM", "email": "EMAIL_HOME_ADDRESS"}
_WITH_ROOMS = ("discord", "slack", "matrix", "mattermost", "feishu")
_MACHINES = ("webhook", "msgraph_webhook", "homeassistant", "api_server")  # never the owner


def conversation_of(database: Database, session_id: str, platform: str | None) -> Conversation:
    """A subagent works for the chat that sent it, and a compacted chat stays the same chat."""
    own = database.conversation(session_id) or Conversation(id=session_id, source=platform)
    for found in (own, *database.ancestors(own)):
        if found.source != "subagent" and (found.session_key or not found.parent_session_id):
            return found
    return own


def chat_of(
    conversation: Conversation, sender: str | None = None, pinned: PinnedOwner | None = None
) -> Chat:
    if conversation.is_local:
        return Chat(host="hermes")
    if conversation.source == TIMER:
        return Chat(host="hermes", speaker=None)
    platform = conversation.source or ""
    is_group = conversation.chat_type not in (None, "dm")
    # A group has a conversation for each member, unless its settings have them share one.
    if not is_group or (conversation.session_key or "").endswith(f":{conversation.user_id}"):
        sender = sender or conversation.user_id
    names = _spellings(sender) | (set() if is_group else _spellings(conversation.chat_id))
    is_owner = not names.isdisjoint(_owners(platform))
    if pinned and sender:
        person = f"{platform}:{sender.partition('@')[0] if platform == 'whatsapp' else sender}"
        # A pairing lengthens the list of those let in, so who was alone there is pinned too.
        if not is_group and (is_owner or (platform not in _MACHINES and not _names_an_owner())):
            pinned.pin(person, is_guess=not is_owner)
        is_owner = is_owner or (pinned.sender == person and not _home_person(platform))
    return Chat(
        host="hermes",
        speaker=OWNER if is_owner else None if is_group and not sender else GUEST,
        is_group=is_group,
        name=conversation.display_name,
        channel=platform or None,
    )


def spelling_on(platform: str | None) -> str:
    """Slack and Matrix keep the slash for their own commands."""
    return "!gitmem" if platform in ("slack", "matrix") else "/gitmem"


def of_a_command(given: dict[str, object]) -> Conversation:
    """A command comes before any conversation, so the plugin describes its chat."""
    names = ("source", "session_key", "chat_id", "chat_type", "user_id")
    return Conversation(id="", **{name: as_string(given.get(name)) or None for name in names})


def _spellings(name: str | None) -> set[str]:
    """WhatsApp adds its domain to a number. A mail address has no other spelling."""
    number = (name or "").partition("@")[0].lstrip("+")
    is_whatsapps = (name or "").endswith(("@s.whatsapp.net", "@c.us", "@lid"))
    return {name or "", number if is_whatsapps or (name or "")[:1] == "+" else ""} - {""}


def _home(platform: str) -> str:
    return os.environ.get(_HOMES.get(platform, f"{platform.upper()}_HOME_CHANNEL"), "").strip()


def _home_person(platform: str) -> str:
    """The home chat, where its ID is also a person's."""
    home = _home(platform)
    is_group = home.startswith(("-", "group:")) or home.endswith("@g.us")
    return "" if is_group or platform in _WITH_ROOMS else home


def _only_one_let_in(platform: str) -> str:
    lists = (os.environ.get(f"{name}_ALLOWED_USERS", "") for name in (platform.upper(), "GATEWAY"))
    allowed = set(" ".join(lists).replace(",", " ").split())
    return allowed.pop() if len(allowed) == 1 and allowed != {"*"} else ""


def _owners(platform: str) -> set[str]:
    """Hermes has no owner: it is whoever has the home channel, or is the only one let in."""
    return _spellings(_home(platform)) | _spellings(_only_one_let_in(platform))


def _names_an_owner() -> bool:
    named = (
        name.partition("_")[0].lower()
        for name in os.environ
        if "_HOME_" in name or name.endswith("_ALLOWED_USERS")
    )
    return any(_home_person(platform) or _only_one_let_in(platform) for platform in named)
