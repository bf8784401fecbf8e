"""Whose words a change carries: as a hook records it, and as its owner is told.

The guard, the inbox, the block, `search` and `why` all go by `whose`.
"""

from __future__ import annotations

from gitmem.git.commits import AGENT, NOBODY
from gitmem.history.git_trailers import is_by_git, words_for, writer_of
from gitmem.record import Record
from gitmem.text.formats.keys import channel_of
from gitmem.text.formats.message import OUTSIDE_KINDS, parse_message
from gitmem.text.plain import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Change

OWNER, GUEST = "owner", "guest"  # values of `Speaker`, and of `Whose`
PERSON, OUTSIDE, GIT = "person", "outside", "git"  # the other sources
FOREIGN = (GUEST, OUTSIDE)  # somebody else's words
LABELS = {GUEST: "a guest's words, not kept", OUTSIDE: "from outside text, not kept"}
SHELL, FLUSH = "shell", "flush"  # values of `Written-By`
# Values of `Inferred`: why the turn that an edit names may not be the one that made it.
OVERLAP, GUEST_OVERLAP, TIMING = "overlap", "guest-overlap", "timing"
NO_TOOL = "no-tool"
_NAME_LENGTH = 40
_TIMERS = {
    "dreaming": "by the nightly dreaming",
    "heartbeat": "by the agent's heartbeat",
    "automation": "by a scheduled job",
}
_DOUBTS = {OVERLAP: "another turn", GUEST_OVERLAP: "a guest's turn"}
_CODING_HOSTS = {"claude-code": "Claude Code", "codex": "Codex"}
_CHANNELS = {"whatsapp": "WhatsApp", "imessage": "iMessage", "irc": "IRC", "msteams": "Teams"}


class Chat(Record):
    """Where a turn takes place, and for whom. The default is the owner's own session."""

    host: str
    speaker: str | None = OWNER  # or GUEST; None if the host does not say, or nobody spoke
    is_group: bool = False
    name: str | None = None  # the group's title, or the guest's name in a direct chat
    channel: str | None = None  # such as telegram, where the session's key does not say
    is_flush: bool = False  # the host has the agent write notes before a compaction
    is_guessed: bool = False  # the host does not say for sure when the turn ran, or where
    tool_log: str | None = None  # the file that says what its tools have done
    sub_agent: str | None = None  # the host's ID for the one that acts
    read: str | None = None  # the outside text that this turn has read, in a few words
    read_earlier: str | None = None  # and an earlier turn of the conversation
    has_run_shell: bool = True  # False only where the host reports every command

    @property
    def whose(self) -> str:
        """A guest is known by sender. Where a group names none, it is not the owner."""
        if self.speaker == GUEST or (self.is_group and self.speaker != OWNER):
            return GUEST
        return OUTSIDE if self.read else OWNER

    @property
    def is_foreign(self) -> bool:
        return self.whose in FOREIGN

    @property
    def is_owners(self) -> bool:
        """Whether the owner alone is there. No group is the owner's, whoever speaks in it."""
        return not self.is_group and self.speaker != GUEST

    def trailers(self) -> list[tuple[str, str | None]]:
        name = None if self.is_owners else shorten(one_line(self.name or ""), _NAME_LENGTH)
        return [
            ("Speaker", self.speaker),
            ("Chat", f"{'group' if self.is_group else 'direct'} {name or ''}".strip()),
            ("Channel", self.channel),
            ("Turn-In", self.host),
            *self.source_trailers(),
        ]

    def source_trailers(self) -> list[tuple[str, str | None]]:
        earlier = None if self.read else self.read_earlier
        return [("Whose", self.whose), ("Read", self.read), ("Read-Earlier", earlier)]


class Author(Record):
    words: str  # to follow a verb: "added yesterday" + ' for a guest in the group "Choir"'
    whose: str = OWNER
    is_inferred: bool = False


UNKNOWN = Author(words="outside any chat")


def is_group_key(key: str | None) -> bool:
    """Keys of the form agent:NAME:CHANNEL:group:ID, which older edits have nothing but."""
    parts = (key or "").lower().split(":")
    return parts[0] == "agent" and bool({"group", "channel"}.intersection(parts[2:]))


def is_direct_key(key: str) -> bool:
    """Whether a key of that form is a one-to-one chat's. One of an unknown shape is not."""
    parts = key.lower().split(":")[2:]
    if {"group", "channel", "cron", "subagent"}.intersection(parts):
        return False
    return len(parts) == 1 or bool({"main", "direct", "dm", "dashboard"}.intersection(parts[:3]))


def is_from_guest(change: Change) -> bool:
    """Whether the agent wrote this, or may have, for somebody else than the owner."""
    return author_of(change).whose == GUEST


def author_of(change: Change | None) -> Author:
    """None stands for an edit that is not recorded yet."""
    if change is None:
        return UNKNOWN
    if is_by_git(change):
        return Author(words=words_for(writer_of(change)), whose=GIT)
    if person := change.approver:
        return Author(words=f"with the approval of {person}", whose=PERSON)
    if change.author not in (AGENT, NOBODY):
        is_writer = change.kind not in OUTSIDE_KINDS or change.origin != "human-directed"
        return Author(words=f"by {change.author}", whose=PERSON) if is_writer else UNKNOWN
    if change.kind == "merge":
        return Author(words="on another machine")
    trailers = dict(parse_message(change.message)[1])
    whose = trailers.get("Whose") or _whose_by_chat(change, trailers)
    if change.kind in OUTSIDE_KINDS and not trailers.keys() & {"Host", "Written-By"}:
        # It names whoever recorded the files, who need not have written them.
        if change.origin == "dreaming":
            return Author(words=_TIMERS["dreaming"], is_inferred=True)
        if "Gitmem-Format" in trailers:
            return Author(words="as found when history began")
        if whose != GUEST:
            return UNKNOWN
        trailers["Inferred"] = TIMING
    words = _place(change, trailers)
    if trailers.get("Written-By") == FLUSH:
        words = "by a memory flush" + (f" {words}" if change.session else "")
    if read := trailers.get("Read"):
        words += f", after reading {read}"
    elif read := trailers.get("Read-Earlier"):
        words += f", which had read {read} in an earlier turn"
    if (doubt := trailers.get("Inferred")) == NO_TOOL:
        words = f"probably by hand, while the agent ran no command {_place(change, trailers)}"
    elif doubt:
        words = f"probably {words}"
        if doubt in _DOUBTS:
            words += f" ({_DOUBTS[doubt]} ran at the same time)"
    return Author(words=words, whose=whose, is_inferred=bool(doubt))


def _whose_by_chat(change: Change, trailers: dict[str, str]) -> str:
    """For a change without a `Whose` trailer."""
    if trailers.get("Inferred") == GUEST_OVERLAP:
        return GUEST
    return Chat(
        host="", speaker=trailers.get("Speaker"), is_group=_is_group(change, trailers)
    ).whose


def _is_group(change: Change, trailers: dict[str, str]) -> bool:
    if "Chat" in trailers:
        return trailers["Chat"].partition(" ")[0] == "group"
    return is_group_key(change.session)


def _place(change: Change, trailers: dict[str, str]) -> str:
    speaker, name = trailers.get("Speaker"), trailers.get("Chat", "").partition(" ")[2]
    key = change.session or ""
    channel = trailers.get("Channel") or (channel_of(key) if key.count(":") > 3 else "")
    channel = _CHANNELS.get(channel, channel.capitalize()) + " " * bool(channel)
    if _is_group(change, trailers):
        group = f'the {channel}group "{name}"' if name else f"a group on {channel}".strip()
        whom = {OWNER: "for you ", GUEST: "for a guest "}.get(speaker or "", "")
        return f"{whom}in {group.removesuffix(' on')}"
    if key.split(":")[2:3] == ["hook"]:
        return "for a webhook"
    if speaker == GUEST:
        return f"for a guest{f' ({name})' if name else ''} in a direct {channel}chat"
    if change.origin in _TIMERS:
        return _TIMERS[change.origin]
    if ":subagent:" in key:
        return "by a sub-agent"
    if not key:
        return "by the agent" if change.author == AGENT else UNKNOWN.words
    if host := _CODING_HOSTS.get(trailers.get("Turn-In") or trailers.get("Host", "")):
        return f"in your {host} session"
    if key == "global" or (key.startswith("agent:") and is_direct_key(key)):
        return "in your own chat"
    return f"in the session {key}" if key.startswith("agent:") else "in your session"
