"""Which chat an event comes from, and where the owner's own chat is."""

from __future__ import annotations

import json

from gitmem.errors import GitmemError
from gitmem.features.turn.open_turns import ToolLog
from gitmem.features.turn.pinned_owner import PinnedOwner
from gitmem.history.authors import GUEST, OWNER, Chat, is_direct_key, is_group_key
from gitmem.hosts.openclaw.host import HOST
from gitmem.record import Record
from gitmem.store.scope import Caller, is_main_chat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.workspace import Store

_ORIGINS = {"heartbeat": "heartbeat", "cron": "automation"}
_ADDRESS = "owner-chat.openclaw"
_IN_A_TURN = ("before-write", "after-write", "tool", "tool-use", "tool-end", "turn-end", "news")
_OF_THE_WHOLE_SESSION = ("compaction", "reset")


class Source(Record):
    key: str
    chat: Chat
    origin: str
    is_hook_pack: bool  # it has no tools, and cannot stop a write
    in_turn: bool = False

    @property
    def is_owners_chat(self) -> bool:
        """Scheduled jobs and sub-agents work for the owner too, but the owner is not there."""
        return _is_direct(self.key) and self.chat.is_owners

    @property
    def is_incognito(self) -> bool:
        """OpenClaw keeps such a thread off the disk, and so do we."""
        return ":incognito-" in self.key.lower()

    @property
    def is_throwaway(self) -> bool:
        """OpenClaw runs a memory flush under a key that it makes for the purpose."""
        return ":internal-session-effects:" in self.key

    def caller(self) -> Caller:
        is_verified = self.is_owners_chat and self.chat.speaker == OWNER
        return Caller(
            session=self.key,
            origin=self.origin,
            can_wait=False,
            in_owners_chat=is_verified,
            has_guests=not self.chat.is_owners,
            in_turn=self.in_turn,
        )


def source_of(event: HookCall, key: str | None = None) -> Source:
    """`key` stands in for the event's own."""
    key, trigger = key or event.need("session"), event.text("trigger")
    given = event.fields.get("chat")
    facts: Json = given if isinstance(given, dict) else {}
    is_hook_pack = event.fields.get("has_tools") is False
    speaker, is_group = (
        _text(facts.get("speaker")),
        is_group_key(key) or facts.get("is_group") is True,
    )
    if event.fields.get("is_owner") is True:
        speaker = OWNER
    elif key.split(":")[2:3] == ["hook"]:  # a webhook's text is a stranger's
        speaker = GUEST
    elif speaker is None and trigger in (None, "user"):
        speaker = _by_pinned_owner(event, is_direct=not is_group and _is_direct(key))
    chat = Chat(
        host=event.host,
        speaker=speaker if speaker in (OWNER, GUEST) else None,
        is_group=is_group,
        name=_text(facts.get("name")),
        channel=_text(facts.get("channel")),
        is_flush=trigger == "memory" or ":internal-session-effects:" in event.need("session"),
        # The hook pack hears of a turn's end only when a message goes out.
        is_guessed=is_hook_pack,
        has_run_shell=event.fields.get("reports_tools") is not True,
    )
    if not chat.is_owners and is_main_chat(key) and event.name not in _OF_THE_WHOLE_SESSION:
        key = _own_key(event, key, chat, _text(facts.get("id")))
    chat.tool_log = tool_log(event, key).path
    origin = _ORIGINS.get(trigger or "", "agent-autonomous")
    return Source(
        key=key,
        chat=chat,
        origin=origin,
        is_hook_pack=is_hook_pack,
        in_turn=event.name in _IN_A_TURN,
    )


def tool_log(event: HookCall, key: str) -> ToolLog:
    return ToolLog.of(event.root or "", key)


def _is_direct(key: str) -> bool:
    return is_direct_key(key) or key == "global"


def _by_pinned_owner(event: HookCall, is_direct: bool) -> str | None:
    """Where OpenClaw names no owner. Whoever uses the gateway's own interface stays unnamed."""
    sender = event.text("sender")
    if (
        event.text("owners")
        or not sender
        or sender.startswith("webchat:")
        or sender.endswith(":operator")
    ):
        return None
    pinned = PinnedOwner(event.root or "", event.host)
    if is_direct and event.name == "prompt":
        pinned.pin(sender, is_guess=True)
    return None if pinned.sender is None else OWNER if pinned.sender == sender else GUEST


def _own_key(event: HookCall, shared: str, chat: Chat, chat_id: str | None) -> str:
    """OpenClaw puts many chats into one session, whose notes and talk are the owner's alone.

    Any other gets the key that it would have if each chat had a session.
    """
    agent = shared.split(":")[1] if ":" in shared else event.text("agent") or "main"
    channel, _, person = (event.text("sender") or "").partition(":")
    kind, name = (
        ("group", chat_id or chat.name) if chat.is_group else ("direct", person or chat.name)
    )
    plain = "".join(c for c in name or "" if c.isalnum() or c in "-_@.+") or "unknown"
    return f"agent:{agent}:{chat.channel or channel or 'unknown'}:{kind}:{plain[:200]}"


def _text(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def flushed_key(store: Store) -> str | None:
    """For a flush that the plugin could not place: the chat that was last spoken in."""
    try:
        found = HOST.conversations(store)
    except (GitmemError, OSError):
        return None
    live = [(f.updated or "", f.key) for f in found if f.key and f.state == "live"]
    return max((pair for pair in live if ":internal-" not in pair[1]), default=("", None))[1]


def remember_address(store: Store, event: HookCall, source: Source) -> None:
    """Where the owner last wrote from, so that urgent news need not wait for them."""
    route = event.fields.get("route")
    is_owners = source.is_owners_chat and source.chat.speaker == OWNER
    if is_owners and isinstance(route, dict) and not source.is_incognito:
        named = {name: event.text(name) for name in ("session", "sender", "owners")}
        if store.state.read(_ADDRESS) != (address := json.dumps({**named, "route": route})):
            store.state.write(_ADDRESS, address)


def owners_address(store: Store, event: HookCall) -> Json | None:
    """With `session`, `sender` and `route`. It lapses when OpenClaw's list of owners changes."""
    try:
        address = json.loads(store.state.read(_ADDRESS) or "null")
    except ValueError:
        return None
    is_valid = isinstance(address, dict) and address.get("owners") == event.text("owners")
    return address if is_valid and address.keys() >= {"session", "sender", "route"} else None
