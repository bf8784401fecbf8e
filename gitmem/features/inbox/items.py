"""What the inbox lists."""

from __future__ import annotations

import xxhash

from gitmem.record import Record
from gitmem.text.plain import raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


ADDED, REMOVED, CHANGED, RETURNED, DOUBLED = "added", "removed", "changed", "returned", "doubled"
PROPOSAL, HELD, NOTICE = "proposal", "held", "notice"  # the first two are a `Pending`'s kind
ID_LENGTH = 8
IN_OVERVIEW = 6
_LETTERS = "abcdefghjkmnpqrstvwxyz"


class Pair(Record):
    """The two forms of a line. They are equal where it only moved."""

    old: str
    new: str


class Move(Record):
    """A line with the same words under another heading or parent. "" stands for none."""

    line: str
    old: str
    new: str


class ItemFile(Record):
    """`added` and `removed` hold both forms of a changed line too."""

    path: str
    added: list[str] = []
    removed: list[str] = []
    changed: list[Pair] = []
    moved: list[Move] = []
    rules: list[str] = []  # those of its lines that are orders, in a file that a host loads
    markers: list[str] = []  # and those that are front matter, or a host's own marks


class Item(Record):
    n: int | None = None
    id: str
    kind: str
    urgent: bool = False
    is_foreign: bool = False  # it has somebody else's words, of which a preview hides no part
    session: str | None = None
    time: str | None = None
    files: list[ItemFile] = []
    title: str  # where: a file, or a name for several
    summary: str  # what happened, when, and for whom
    hint: str | None = None  # what to do about a notice
    remarks: list[str] = []  # the standing lines that it repeats or contradicts
    ruled: bool = False  # it no longer waits, and is listed for `--since`
    parts: list[Item] = []  # the items that are folded into this one; `inbox show` fills it


class Overview(Record):
    """The inbox in short, for the commands that point to it."""

    items: list[Item] = []  # the first few changes and held writes, without their lines
    waiting: int = 0
    urgent: int = 0


class Part(Record):
    """The smallest item of change: one kind of difference that one change made in one file."""

    id: str
    kind: str
    path: str
    change: str
    guest: str | None = None  # a guest's change that had a hand in these lines
    keys: list[int] = []  # its lines, as the ledger knows them
    removed: list[str] = []
    added: list[str] = []
    numbers: list[int] = []  # of the added lines, in the present file
    pairs: list[tuple[int, int]] = []  # indexes into `removed` and `added`
    moves: list[dict[str, str]] = []  # each the fields of a `Move`
    sections: list[str] = ["", ""]  # the heading over the lines that left, and that came
    event: str | None = None  # the file was created or deleted
    audiences: list[str] = []
    is_whole: bool = False  # the file is no prose
    is_lost: bool = False
    alarm: str | None = None  # the watchdog's reason
    account: str | None = None  # what became of the lost lines, if they were said anew
    occasions: list[str] = []  # of a loss: each is worth telling the owner once
    rules: list[str] = []
    markers: list[str] = []
    withdrawals: list[dict[str, Any]] = []  # those that have returned
    intrusion: list[list[str]] = []  # another chat's session file, before and after a guest's edit


def id_of(texts: Iterable[str]) -> str:
    """Letters only, so that no ID can be taken for a number."""
    number = xxhash.xxh3_64_intdigest(raw("\0".join(texts)))
    letters = []
    for _ in range(ID_LENGTH):
        number, digit = divmod(number, len(_LETTERS))
        letters.append(_LETTERS[digit])
    return "".join(letters)
