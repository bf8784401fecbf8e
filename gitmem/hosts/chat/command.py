"""`/gitmem ...` in any host: the owner's words, or their button, and the reply."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from gitmem.api import Memory, memory_for
from gitmem.errors import BadInput, GitmemError, Refused
from gitmem.features.turn import writes
from gitmem.history import names, queries
from gitmem.history.authors import author_of
from gitmem.hosts.chat import buttons, chat_views, chat_words
from gitmem.hosts.chat.chat_words import VERBS, in_chat_words, reworded, spelled
from gitmem.record import Receipt, Record
from gitmem.store.scope import Caller
from gitmem.store.sight import hides_past
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.plain import visible
from gitmem.text.secrets.detect import mask

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.features.audit.log import Log
    from gitmem.hosts.events import HookCall, Json
    from gitmem.record import Result
    from gitmem.store.workspace import Store

_LIMITS = {"inbox": 5, "log": 8, "search": 8}  # what fits a phone's screen
_QUOTING = ("show", "diff", "search", "blame", "review")  # a line of theirs may start with a note
_LONGEST_REPLY = 12_000  # a host sends it as several messages
_GONE = ("unknown-item", "already-ruled", "stale-item", "stale-finding")


class Place(Record):
    """Where the owner gives the command. The host has made sure that it is the owner."""

    owner: Caller
    is_owners_alone: bool = True  # nobody else reads the reply
    spelling: str = "/gitmem"
    has_buttons: bool = False
    can_hand_over: bool = False  # the host's own tools write the files
    trust: Callable[[], dict[str, Any]] | None = None  # answers that verb, where a host has it


def answer(event: HookCall, place: Place, typed: str, *, is_press: bool = False) -> Json:
    """The reply has `text`, and may have `is_error` and rows of `buttons`.

    With a `handover` in it, the text is true only once the host has written those files. Then
    `next` may hold the data of a button that the host presses for the owner.
    """
    try:
        reply = _pressed(event, place, typed) if is_press else _Command(event, place).run(typed)
    except GitmemError as error:
        reply = refusal(error)
    return {**reply, "text": spelled(reply["text"], place.spelling)}


def refusal(error: GitmemError) -> Json:
    text = visible(mask(f"{error.message}\n{in_chat_words(error.hint)}"))
    return {"text": text, "is_error": True}


def _pressed(event: HookCall, place: Place, data: str) -> Json:
    """A button runs its words as if they were typed. After a ruling, the rest is listed."""
    words = data.rpartition(" ")[0]
    reply = None
    if event.run(place.owner, buttons.is_sealed, data):
        try:
            reply = _Command(event, place).run(words)
        except GitmemError as error:
            if error.code not in _GONE:
                raise
    listing = buttons.list_behind(words)
    if reply is None:
        reply = {"text": event.run(place.owner, buttons.why_gone, words), "is_error": True}
    elif not buttons.is_ruling(words):
        return reply
    else:
        event.run(place.owner, buttons.note_ruling, words)
    if "handover" in reply:
        return {**reply, "next": event.run(place.owner, buttons.sealed, listing)}
    rest = _Command(event, place).run(listing)
    return {**reply, **rest, "text": f"{reply['text']}\n\n{rest['text']}"}


class _Command:
    def __init__(self, event: HookCall, place: Place) -> None:
        self._event, self._place, self._flag = event, place, ""
        self._owner = place.owner.replace(via="chat-command", origin=None)

    @property
    def _memory(self) -> Memory:
        return memory_for(self._event.root, self._owner)

    def run(self, typed: str) -> Json:
        place = self._place
        verb, values = chat_words.parse(typed)
        if verb is None or (verb == "trust" and not place.trust):
            usage = chat_words.USAGE.splitlines()
            offered = (line for line in usage if place.trust or " trust " not in line)
            return {"text": "\n".join(offered), "is_error": typed.strip().lower() != "help"}
        self._flag = " --all-sessions" if values.pop("all_sessions", False) else ""
        if self._flag:
            self._require_own_chat("--all-sessions")
            self._owner = self._owner.replace(all_sessions=True)
        if verb == "status" and not place.is_owners_alone:
            verb = "inbox"  # the owner's alarms are not for a group
        if verb in _LIMITS:
            values.setdefault("limit", _LIMITS[verb])
        if "direct" in VERBS[verb].flags and not values.get("direct"):
            values["handover"] = place.can_hand_over
        # The chat has no `snapshot`, so nothing is left unrecorded for a command to trip over.
        self._event.run(self._owner, writes.record_other_writes)
        if VERBS[verb].command in ("review", "trust"):
            self._require_own_chat(f"/gitmem {verb}")
        if verb == "trust" and place.trust:
            return place.trust()
        command, result = self._call(verb, values)
        if command in ("show", "diff") and not self._place.is_owners_alone:
            paths = [file.path for file in result.files]
            paths += [values["target"]] if values.get("at") and values.get("target") else []
            if self._event.run(self._owner, _is_past_hidden, paths):
                self._require_own_chat("What an instruction file or long-term memory once said")
        return self._reply(command, result)

    def _require_own_chat(self, what: str) -> None:
        if not self._place.is_owners_alone:
            raise Refused(
                "not-own-chat", f"{what} is not for a group.", "Send it in your own chat."
            )

    def _call(self, verb: str, values: dict[str, Any]) -> tuple[str, Any]:
        """The terminal's command that was run, and its result."""
        command = VERBS[verb].command
        if verb == "show" and "at" not in values and self._is_item(values["target"]):
            # The owner may read the message behind any item, in whichever chat it was sent.
            self._owner = self._owner.replace(all_sessions=self._place.is_owners_alone)
            return "inbox show", self._memory.inbox_show(values["target"].lower())
        if verb in ("approve", "decline") and values["proposal"] is None:
            values["proposal"] = self._only_proposal(verb)
        elif verb == "accept":
            values["accept"] = True
        elif verb == "search":
            values["wait"] = False
        return command, getattr(self._memory, command.replace(" ", "_"))(**values)

    def _is_item(self, name: str) -> bool:
        """A number, or an item's ID. A change's ID can consist of letters too."""
        if name.isdecimal() and len(name) < names.SHORTEST_NAME:
            return True
        return name.isalpha() and not self._event.run(self._owner, names.lookup, name)

    def _only_proposal(self, verb: str) -> str:
        """Of this chat: another chat's may have arrived unseen."""
        waiting = self._memory.distill_list().proposals
        if len(waiting) == 1:
            return waiting[0].id or ""
        if not waiting:
            ruling = "keep" if verb == "approve" else "undo"
            hint = f"Send /gitmem to see what waits, and then /gitmem {ruling} NUMBER."
            raise BadInput("no-proposal", "No proposal of this chat waits.", hint)
        choices = [
            f"/gitmem {verb} {(proposal.id or '').rpartition('-')[2]}\n  {first.target}: "
            f"{(first.text or first.replaces or '')[:80]}"
            for proposal in waiting
            for first in proposal.items[:1]
        ]
        problem = "\n".join([f"{len(waiting)} proposals wait, so name one:", *choices])
        raise BadInput("several-proposals", problem, "To read them first, send /gitmem.")

    def _reply(self, command: str, result: Any) -> Json:
        reply: Json = {}
        if tag := getattr(result, "pending", None):
            reply = {"handover": [file.as_dict() for file in result.handover], "pending": tag}
            made = Receipt(id=tag.partition("/")[2], tag=tag, commit=tag)
            result = result.replace(handover=[], id=made.id, tag=made.tag, commit=made.commit)
        notes = [f"Note: {in_chat_words(warning)}" for warning in result.warnings]
        text = visible("\n".join([*self._lines(command, result.replace(warnings=[])), *notes]))
        if len(text) > _LONGEST_REPLY:
            excess = len(text) - _LONGEST_REPLY
            text = f"{text[:_LONGEST_REPLY]}\n({excess:,} more characters are too many for a chat.)"
        if self._place.has_buttons and (rows := buttons.under(command, result, self._flag)):
            reply["buttons"] = self._event.run(self._owner, buttons.for_a_host, rows)
        return {**reply, "text": text.strip("\n")}

    def _lines(self, command: str, result: Any) -> Iterable[str]:
        if command == "inbox":
            return chat_views.inbox(result, self._place.is_owners_alone, self._flag)
        if command == "inbox show":
            return chat_views.shown_item(result)
        if command == "log":
            return chat_views.log(result, self._event.run(self._owner, _authors, result))
        if command == "why":
            return chat_views.story(result)
        if command == "status":
            result.notices = [n.replace(hint=in_chat_words(n.hint)) for n in result.notices]
        text = self._rendered(command, result)
        if command in ("status", "search", "blame"):  # a phone wraps the lines of a table
            text = re.sub(r" {3,}", "  ", text)
        if command == "status" and result.proposals:  # in full: this is the text to be approved
            text += "\n\n" + self._rendered("distill list", self._memory.distill_list())
        return [text]

    def _rendered(self, command: str, result: Result) -> str:
        text = self._event.render(command, result, reworded, False)
        if command in _QUOTING:
            return text
        # The others indent what they quote, so the rest is gitmem's own words.
        text = re.sub(r"(?m)^If the user agrees:", "To go ahead:", text)
        return re.sub(r"(?m)^[A-Z].*", lambda line: in_chat_words(line[0]), text)


def _is_past_hidden(store: Store, paths: list[str]) -> bool:
    return any(hides_past(store, store.worktree.relative(path)) for path in paths)


def _authors(store: Store, log: Log) -> dict[str | None, str]:
    changes = [queries.newest(store, commit=entry.commit or "") for entry in log.changes]
    return {
        change.commit: author_of(change).words
        for change in changes
        if change and (change.approver or (store.scope.is_owners and change.kind in OUTSIDE_KINDS))
    }
