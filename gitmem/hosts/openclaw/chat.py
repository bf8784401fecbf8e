"""`/gitmem ...`: the owner's commands in an OpenClaw chat, which bypass the model."""

from __future__ import annotations

import shlex

from gitmem.api import Memory
from gitmem.errors import BadInput, GitmemError, Refused
from gitmem.hosts.events import cause_of
from gitmem.record import Receipt
from gitmem.store import handover
from gitmem.store.scope import Caller

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.hosts.events import HookCall, Json
    from gitmem.store.workspace import Store

USAGE = """\
/gitmem status
/gitmem approve PROPOSAL [1,3]
/gitmem decline PROPOSAL [2]
/gitmem why PATH:LINE, or words from the line
/gitmem rollback CHANGE... [--entry ID] [--line PATH:LINE] [--force]
/gitmem restore [PATH...] [--at WHEN]
/gitmem accept (the lost lines were meant to go)
approve, rollback and restore also take --dry-run and --direct."""
_DELIVERY = ("dry_run", "direct")
# Each chat command: the command that it stands for, and the flags that it takes.
_VERBS = {
    "status": ("status", ()),
    "approve": ("distill approve", ("only", *_DELIVERY)),
    "decline": ("distill decline", ("only",)),
    "why": ("why", ()),
    "rollback": ("rollback", ("entry", "line", "force", *_DELIVERY)),
    "restore": ("restore", ("at", *_DELIVERY)),
    "accept": ("snapshot", ()),
}
_SWITCHES = ("force", *_DELIVERY)
_SAME_IN_CHAT = {
    "distill list": "status",
    "snapshot --accept": "accept",
    **{name: verb for verb, (name, _) in _VERBS.items() if verb != "accept"},
}


def reworded(suggestion: str) -> str:
    """A suggested `gitmem ...` as the owner would type it in the chat, where there is a way."""
    words = suggestion.removeprefix("gitmem ").removesuffix(" --by NAME")
    for name, verb in _SAME_IN_CHAT.items():
        if f"{words} ".startswith(f"{name} "):
            return f"/gitmem {verb}{words.removeprefix(name)}"
    return suggestion


def _owner(event: HookCall) -> Caller:
    if event.fields.get("is_owner") is not True:
        raise Refused("not-owner", "Only the owner can use /gitmem.", "Ask the owner.")
    return Caller(session=event.need("session"), person=event.need("sender"), via="chat-command")


def command(event: HookCall) -> Json:
    """With `handover` in the reply, `text` is true only once the plugin has written the files."""
    verb, _, rest = " ".join((event.text("args") or "status").split()).partition(" ")
    verb = verb.lower() or "status"
    try:
        owner = _owner(event)
        memory = Memory(event.root, session=owner.session, person=owner.person, via=owner.via)
        if verb not in _VERBS:
            return {"text": USAGE, "is_error": verb != "help"}
        values = _values(verb, rest)
        if "direct" in _VERBS[verb][1] and not values.get("direct"):
            values["handover"] = event.fields.get("can_write") is True
        event.run(owner, lambda _: Receipt())
        name = _VERBS[verb][0]
        result = getattr(memory, name.replace(" ", "_"))(**values)
        reply: Json = {}
        if tag := getattr(result, "pending", None):
            reply = {"handover": [file.as_dict() for file in result.handover], "pending": tag}
            result = result.replace(handover=[], id=tag.partition("/")[2], tag=tag, commit=tag)
        text = event.render(name, result, reworded)
        if verb == "status" and result.proposals:  # in full: this is the text to be approved
            text += "\n\n" + event.render("distill list", memory.distill_list(), reworded)
    except GitmemError as error:
        return {"text": cause_of(error), "is_error": True}
    return {**reply, "text": text}


def handed(event: HookCall) -> Json:
    """The plugin has written the files, or has failed to: commit the change, or drop it."""

    def finish(store: Store) -> Receipt:
        with store.transaction():
            commit = store.repo.refs.read(f"refs/tags/{event.need('pending')}")
            if commit is None:
                handover.cancel(store)
        return Receipt(commit=commit)

    return {"is_committed": event.run(_owner(event), finish).commit is not None}


def _values(verb: str, rest: str) -> dict[str, Any]:
    """The library's arguments for what follows the verb."""
    if verb == "why":
        if not rest:
            raise _misuse(verb)
        return {"target": rest.strip("\"'“”")}
    words, flags = _split(verb, rest)
    if verb in ("approve", "decline"):
        numbers = " ".join([*words[1:], flags.pop("only", "")]).replace(",", " ").split()
        if not words or not all(n.isascii() and n.isdigit() and len(n) < 9 for n in numbers):
            raise _misuse(verb)
        return {"proposal": words[0], "only": [int(n) for n in numbers] or None, **flags}
    if verb in ("rollback", "restore"):
        return {"changes" if verb == "rollback" else "paths": words, **flags}
    if words:
        raise _misuse(verb)
    return {"accept": True} if verb == "accept" else {}


def _split(verb: str, rest: str) -> tuple[list[str], dict[str, Any]]:
    try:  # phones curl the quotes and join two dashes into one
        given = iter(shlex.split(rest.replace("“", '"').replace("”", '"').replace("—", "--")))
    except ValueError:
        raise _misuse(verb) from None
    words: list[str] = []
    flags: dict[str, Any] = {}
    for word in given:
        if not word.startswith("--"):
            words.append(word)
            continue
        name = word[2:].replace("-", "_")
        value = True if name in _SWITCHES else next(given, None)
        if name not in _VERBS[verb][1] or name in flags or not value:
            raise _misuse(verb)
        flags[name] = value
    return words, flags


def _misuse(verb: str) -> BadInput:
    usage = next(line for line in USAGE.split("\n") if line.startswith(f"/gitmem {verb}"))
    return BadInput("bad-call", "That is not how this command goes.", f"Use: {usage}")
