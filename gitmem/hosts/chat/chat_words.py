"""What follows `/gitmem`, as typed on a phone; and a terminal's command as it is typed there."""

from __future__ import annotations

import re
from typing import Any

from gitmem.errors import BadInput
from gitmem.history.names import SHORTEST_NAME
from gitmem.record import Record


class Verb(Record):
    usage: str
    command: str  # the terminal's, which names the library's method too
    takes: str | None = None  # the argument that the bare words go to
    is_list: bool = False  # they stay apart, and are not joined into one text
    is_required: bool = False
    flags: tuple[str, ...] = ()


DELIVERY = ("dry_run", "direct")
_RULING: dict[str, Any] = {"takes": "items", "is_list": True, "is_required": True}
_IDS: dict[str, Any] = {"is_list": True, "is_required": True}
_LOG_FLAGS = ("path", "since", "until", "kind", "from_session", "limit")
VERBS = {
    "inbox": Verb(
        usage="inbox [--since WHEN] [--limit N]", command="inbox", flags=("since", "limit")
    ),
    "show": Verb(
        usage="show 3, or a change, or a file [--at WHEN]",
        command="show",
        takes="target",
        is_required=True,
        flags=("at",),
    ),
    "keep": Verb(
        usage="keep 1 2, or all [--always]",
        command="inbox keep",
        flags=("always", *DELIVERY),
        **_RULING,
    ),
    "undo": Verb(usage="undo 1 2, or all", command="inbox undo", flags=DELIVERY, **_RULING),
    "correct": Verb(
        usage="correct WRONG WORDS [--to RIGHT WORDS]",
        command="correct",
        takes="words",
        is_required=True,
        flags=("to",),
    ),
    "review": Verb(usage="review [--all]", command="review", flags=("all",)),
    "fix": Verb(usage="fix ID...", command="review", flags=DELIVERY, takes="fix", **_IDS),
    "dismiss": Verb(usage="dismiss ID...", command="review", takes="dismiss", **_IDS),
    "approve": Verb(
        usage="approve [PROPOSAL] [--only 1,3]",
        command="distill approve",
        takes="proposal",
        is_list=True,
        flags=("only", *DELIVERY),
    ),
    "decline": Verb(
        usage="decline [PROPOSAL] [--only 2]",
        command="distill decline",
        takes="proposal",
        is_list=True,
        flags=("only",),
    ),
    "search": Verb(
        usage="search WORDS [--history] [--said]",
        command="search",
        takes="words",
        is_required=True,
        flags=("history", "said", "limit"),
    ),
    "why": Verb(usage="why WORDS, or PATH:LINE", command="why", takes="target", is_required=True),
    "log": Verb(usage="log [PATH] [--since WHEN]", command="log", takes="path", flags=_LOG_FLAGS),
    "status": Verb(usage="status", command="status"),
    "rollback": Verb(
        usage="rollback CHANGE... [--entry ID] [--line PATH:LINE] [--force]",
        command="rollback",
        takes="changes",
        is_list=True,
        flags=("entry", "line", "from_session", "since", "force", *DELIVERY),
    ),
    "restore": Verb(
        usage="restore [PATH...] [--at WHEN]",
        command="restore",
        takes="paths",
        is_list=True,
        flags=("at", "from_transcript", *DELIVERY),
    ),
    "accept": Verb(usage="accept (the lost lines were meant to go)", command="snapshot"),
    "trust": Verb(usage="trust (MEMORY.md and USER.md are all yours)", command="trust"),
    "diff": Verb(
        usage="diff [PATH] [--since WHEN]",
        command="diff",
        takes="targets",
        is_list=True,
        flags=("since",),
    ),
    "blame": Verb(usage="blame PATH", command="blame", takes="path", is_required=True),
}
USAGE = "\n".join(
    [
        "/gitmem alone shows what waits.",
        *(f"/gitmem {verb.usage}" for verb in VERBS.values()),
        "What changes notes also takes --dry-run and --direct.",
        "Erasing and syncing need a terminal.",
    ]
)
_SWITCHES = (
    *("force", "history", "said", "from_transcript", "all_sessions", "all", "always"),
    *DELIVERY,
)
_ONE_WORD = ("entry", "line", "limit", "kind", "from_session")  # other values may have blanks
_SAME_IN_CHAT = {
    "inbox show": "show",
    "snapshot --accept": "accept",
    "review --fix": "fix",
    "review --dismiss": "dismiss",
    **{verb.command: name for name, verb in VERBS.items() if name not in ("accept", "inbox")},
    **dict.fromkeys(("distill list", "verify", "inbox"), "inbox"),
    "review": "review",
    "snapshot": "inbox",  # every command in the chat records the edits first
}
# A phone curls quotes and joins two dashes. An apostrophe inside a word quotes nothing.
_QUOTES = '"“”„«»'
_WORD = re.compile(rf"[{_QUOTES}]([^{_QUOTES}]*)[{_QUOTES}]|['‘]((?:'\\''|.)*?)['’](?!\S)|(\S+)")
_FLAG = re.compile(r"(?:--|—|–)([A-Za-z][\w-]*)")
_PATH = re.compile(r"\.[a-z]+$|[a-z]/")  # it ends a time of several words
_ELSEWHERE = " (in a terminal)"
_ARROWS = ("->", "→", "=>")


def reworded(suggestion: str) -> str:
    """A suggested `gitmem ...` as the owner would send it in the chat, where there is a way."""
    words = suggestion.removeprefix("gitmem ").replace(" --by NAME", "")
    for command, verb in () if words == "review PATH" else _SAME_IN_CHAT.items():
        if re.match(rf"{command}(?![\w-])", words):
            return f"/gitmem {verb}{words.removeprefix(command)}"
    return f"{suggestion.removesuffix(_ELSEWHERE)}{_ELSEWHERE}"


def in_chat_words(hint: str) -> str:
    """The same for each command in a sentence of gitmem's own: quoted, or after a colon."""
    found = r"`(gitmem [^`]*)`|(?<=: )(gitmem .*)|^(gitmem (?:rollback|diff|inbox|forget) .*)"
    return re.sub(found, lambda match: reworded(match[match.lastindex or 0]), hint)


def parse(args: str) -> tuple[str | None, dict[str, Any]]:
    """The verb, or None if there is no such verb, and the library's arguments."""
    name, _, rest = " ".join(args.split()).partition(" ")
    name = name.lower() or "inbox"
    if name == "inbox" and rest.lower().partition(" ")[0] in ("show", "keep", "undo"):
        return parse(rest)
    if name.isdecimal() or _FLAG.fullmatch(name):
        return parse(f"{'show' if name.isdecimal() else 'inbox'} {name} {rest}")
    if name not in VERBS:
        return None, {}
    verb = VERBS[name]
    words, values = _split(name, rest)
    if name in ("approve", "decline"):
        return name, _proposal(name, words, values)
    if name in ("keep", "undo"):
        words = " ".join(words).lower().replace(",", " ").split()
    if (words and not verb.takes) or (verb.is_required and not any(words)):
        raise misuse(name)
    if words and verb.takes:
        values[verb.takes] = words if verb.is_list else " ".join(words)
    if "limit" in values:
        (values["limit"],) = _numbers(name, values["limit"], most=1)
    return name, values


def _split(name: str, rest: str) -> tuple[list[str], dict[str, Any]]:
    """A flag's value runs up to the next flag, so that `--to 19 March` needs no quotes."""
    words: list[str] = []
    flags: dict[str, list[str]] = {}
    flag = None
    allowed = (*VERBS[name].flags, "all_sessions")
    for quoted, single_quoted, bare in _WORD.findall(rest):
        match = _FLAG.fullmatch("--to" if name == "correct" and bare in _ARROWS else bare)
        named = match[1].lower().replace("-", "_") if match else None
        if named and (named in allowed or name not in ("why", "search")):
            if named not in allowed or (named in flags and named != "line"):
                raise misuse(name)
            flags.setdefault(named, [])
            flag = None if named in _SWITCHES else named
        elif bare.startswith(tuple(_QUOTES)) and VERBS[name].is_list:
            raise misuse(name)  # a quote that is never closed
        elif flag in ("at", "since", "until") and flags[flag] and _PATH.search(bare):
            words.append(bare)
        else:
            word = quoted or single_quoted.replace("'\\''", "'") or bare  # as we print it
            (flags[flag] if flag else words).append(word)
            flag = None if flag in _ONE_WORD or (flag and not bare) else flag
    if not all(any(given) for flag, given in flags.items() if flag not in _SWITCHES):
        raise misuse(name)
    return words, {
        flag: True if flag in _SWITCHES else given if flag == "line" else " ".join(given)
        for flag, given in flags.items()
    }


def _proposal(name: str, words: list[str], values: dict[str, Any]) -> dict[str, Any]:
    """`proposal` is None when no ID was given."""
    if words and len(words[0].partition(",")[0]) < SHORTEST_NAME and words[0] != "HEAD":
        ruling = "keep" if name == "approve" else "undo"
        hint = f"For a number in the inbox, send /gitmem {ruling} NUMBER. {misuse(name).hint}"
        raise BadInput("bad-call", "That is not a proposal's ID.", hint)
    numbers = _numbers(name, " ".join([*words[1:], values.get("only", "")]))
    return {**values, "proposal": words[0] if words else None, "only": numbers or None}


def _numbers(name: str, text: str, most: int = 1000) -> list[int]:
    numbers = text.replace(",", " ").split()
    is_valid = all(number.isdecimal() and len(number) < 9 for number in numbers)
    if not is_valid or len(numbers) > most or (most == 1 and not numbers):
        raise misuse(name)
    return [int(number) for number in numbers]


def misuse(name: str) -> BadInput:
    usage = f"Use: /gitmem {VERBS[name].usage}"
    return BadInput("bad-call", "That is not how this command goes.", usage)


def spelled(text: str, spelling: str) -> str:
    """With the command as this host lets it be typed. A quoted line stays as it is."""
    found = r"(?m)^[-+ ] .*|(?<!\S)(/gitmem)(?![\w/-]|\.\w)"
    return re.sub(found, lambda match: spelling if match[1] else match[0], text)
