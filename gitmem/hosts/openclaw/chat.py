"""`/gitmem ...`: the owner's commands in an OpenClaw chat, which bypass the model."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from gitmem.api import Memory, memory_for
from gitmem.errors import BadInput, GitmemError, Refused
from gitmem.features.turn import writes
from gitmem.history import names, queries
from gitmem.history.authors import author_of
from gitmem.hosts.chat import chat_views, chat_words
from gitmem.hosts.chat.chat_words import VERBS, in_chat_words, reworded
from gitmem.hosts.openclaw import chat_source, chat_trust
from gitmem.record import Receipt
from gitmem.store import handover
from gitmem.store.sight import hides_past
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.plain import visible
from gitmem.text.secrets.detect import mask

if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.features.audit.log import Log
    from gitmem.hosts.events import HookCall, Json
    from gitmem.hosts.openclaw.chat_source import Source
    from gitmem.record import Result
    from gitmem.store.scope import Caller
    from gitmem.store.workspace import Store

_LIMITS = {"inbox": 5, "log": 8, "search": 8}  # what fits a phone's screen
_QUOTING = ("show", "diff", "search", "blame", "review")  # a line of theirs may start with a note
_LONGEST_REPLY = 12_000  # OpenClaw sends it as several messages


def answer(event: HookCall, source: Source) -> Json:
    """With `handover` in the reply, `text` is true only once the plugin has written the files."""
    try:
        if event.fields.get("is_owner") is not True:
            raise Refused("not-owner", "Only the owner can use /gitmem.", "Ask the owner.")
        owner = source.caller().replace(
            person=event.need("sender"), via="chat-command", origin=None
        )
        if event.name == "command":
            return _Command(event, source, owner).run()
    except GitmemError as error:
        text = visible(mask(f"{error.message}\n{in_chat_words(error.hint)}"))
        return {"text": text, "is_error": True}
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


class _Command:
    def __init__(self, event: HookCall, source: Source, owner: Caller) -> None:
        self._event, self._source, self._owner = event, source, owner
        self._can_write = event.fields.get("can_write") is True

    @property
    def _memory(self) -> Memory:
        return memory_for(self._event.root, self._owner)

    def run(self) -> Json:
        args = self._event.text("args") or ""
        verb, values = chat_words.parse(args)
        if verb is None:
            return {"text": chat_words.USAGE, "is_error": args.strip().lower() != "help"}
        if values.pop("all_sessions", False):
            self._require_own_chat("--all-sessions")
            self._owner = self._owner.replace(all_sessions=True)
        if verb == "status" and not self._source.is_owners_chat:
            verb = "inbox"  # the owner's alarms are not for a group
        if verb in _LIMITS:
            values.setdefault("limit", _LIMITS[verb])
        if "direct" in VERBS[verb].flags and not values.get("direct"):
            values["handover"] = self._can_write
        self._event.run(self._owner, self._prepare)
        if VERBS[verb].command == "review":
            self._require_own_chat(f"/gitmem {verb}")
        if verb == "trust":
            self._require_own_chat("/gitmem trust")
            return self._event.run(self._owner, chat_trust.begin, self._can_write)
        command, result = self._call(verb, values)
        if command in ("show", "diff") and not self._source.is_owners_chat:
            paths = [file.path for file in result.files]
            paths += [values["target"]] if values.get("at") and values.get("target") else []
            if self._event.run(self._owner, _is_past_hidden, paths):
                self._require_own_chat("What an instruction file or long-term memory once said")
        return self._reply(command, result)

    def _require_own_chat(self, what: str) -> None:
        if not self._source.is_owners_chat:
            raise Refused(
                "not-own-chat", f"{what} is not for a group.", "Send it in your own chat."
            )

    def _prepare(self, store: Store) -> None:
        """The chat has no `snapshot`, so nothing is left unrecorded for a command to trip over."""
        chat_source.remember_address(store, self._event, self._source)
        writes.record_other_writes(store)

    def _call(self, verb: str, values: dict[str, Any]) -> tuple[str, Any]:
        """The terminal's command that was run, and its result."""
        command = VERBS[verb].command
        if verb == "show" and "at" not in values and self._is_item(values["target"]):
            # The owner may read the message behind any item, in whichever chat it was sent.
            self._owner = self._owner.replace(all_sessions=self._source.is_owners_chat)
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
        return {**reply, "text": text.strip("\n")}

    def _lines(self, command: str, result: Any) -> Iterable[str]:
        if command == "inbox":
            flag = " --all-sessions" if self._owner.all_sessions else ""
            return chat_views.inbox(result, self._source.is_owners_chat, flag)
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
