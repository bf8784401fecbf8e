"""The buttons under a reply. Each stands for a command that the owner could type.

A button's data is those words and a seal. An agent can send buttons too, under any label, and
the seal keeps them from ruling.
"""

from __future__ import annotations

import hmac
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from gitmem.features.inbox.items import HELD, NOTICE, PROPOSAL
from gitmem.features.inbox.seen import Seen
from gitmem.system import disk
from gitmem.text.plain import raw

if TYPE_CHECKING:
    from gitmem.features.findings.finding import Concern
    from gitmem.features.inbox.items import Item
    from gitmem.store.workspace import Store

Row = list[tuple[str, str]]  # each button's label and words

_MOST_ROWS, _SEAL_LENGTH, _MOST_REMEMBERED = 15, 6, 200
_KEY, _PRESSED = "button-key", "buttons-pressed"
_DONE = {"keep": "kept", "undo": "undone", "fix": "fixed", "dismiss": "dismissed"}
_ALL_SESSIONS = " --all-sessions"


def under(command: str, result: Any, flag: str) -> list[Row]:
    """For the result of a terminal's command. `flag` ends the words of each button."""
    rows: list[Row] = []
    if command == "inbox":
        rows = for_items(result.items)
        if result.all_takes > 1:
            rows.append([("Keep all", "keep all")])
        if result.omitted:
            more = 3 * sum(item.kind != NOTICE for item in result.items)
            rows.append([("More", f"inbox --limit {more}")])
    elif command == "inbox show":
        rows = [row[:2] for row in for_items([result.item])] + for_items(result.item.parts)
    elif command in ("inbox keep", "inbox undo") and result.waiting:
        rows = [[("The rest", "inbox")]]
    elif command == "review" and (result.fixed or result.dismissed):
        rows = [[("The rest", "review")]]
    elif command == "review":
        rows = list(map(_for_finding, result.findings[: min(result.listed, _MOST_ROWS)]))
    return [[(label, words + flag) for label, words in row] for row in rows]


def for_items(items: list[Item]) -> list[Row]:
    """A label has the number that the text shows, and the words have the ID."""
    rows = []
    for item in [item for item in items if not item.ruled and item.kind != NOTICE][:_MOST_ROWS]:
        yes, no = ("Allow", "Refuse") if item.kind in (PROPOSAL, HELD) else ("Keep", "Undo")
        verbs = ((yes, "keep"), (no, "undo"), ("Show", "show"))
        rows.append([(f"{label} {item.n or item.id}", f"{v} {item.id}") for label, v in verbs])
    return rows


def _for_finding(found: Concern) -> Row:
    verbs = ("fix", "dismiss") if found.fix else ("dismiss",)
    return [(f"{verb.capitalize()} {found.id}", f"{verb} {found.id}") for verb in verbs]


def for_a_host(store: Store, rows: list[Row]) -> list[list[dict[str, str]]]:
    return [
        [{"label": label, "data": sealed(store, words)} for label, words in row] for row in rows
    ]


def sealed(store: Store, words: str) -> str:
    """`all` means the list last seen, so its seal holds only while that is the button's list."""
    seen = Seen(store).last(None, was_told=False) if "all" in words.split() else None
    meant = "\n".join([words, *sorted(seen.counted if seen else ())])
    return f"{words} {hmac.digest(_key(store), raw(meant), 'sha256').hex()[:_SEAL_LENGTH]}"


def is_sealed(store: Store, data: str) -> bool:
    return data == sealed(store, data.rpartition(" ")[0])


def _key(store: Store) -> bytes:
    path = store.state.path(_KEY)
    if not os.path.exists(path):
        with suppress(FileExistsError):
            disk.write(path, os.urandom(16).hex().encode(), exclusive=True)
    return disk.read(path) or b""


def is_ruling(words: str) -> bool:
    return words.partition(" ")[0] in _DONE


def list_behind(words: str) -> str:
    """The command whose reply has such a button."""
    listing = "review" if words.startswith(("fix ", "dismiss ")) else "inbox"
    return listing + _ALL_SESSIONS * words.endswith(_ALL_SESSIONS)


def note_ruling(store: Store, words: str) -> None:
    """Only for the wording of `why_gone`: the inbox itself decides what still waits."""
    verb, name = words.split()[:2]
    pressed = [*(store.cache.load(_PRESSED, None) or ()), (name, verb)]
    store.cache.save(_PRESSED, None, pressed[-_MOST_REMEMBERED:])


def why_gone(store: Store, words: str) -> str:
    name = words.partition(" ")[2].partition(" ")[0]
    if name == "all":
        return "That list has changed since it was shown, so nothing was done."
    if verb := dict(store.cache.load(_PRESSED, None) or ()).get(name):
        return f"Already {_DONE[verb]}, so nothing was done."
    return "That has changed since it was shown, or has been ruled on, so nothing was done."
