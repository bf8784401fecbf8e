"""The `Kept` and `Undone` trailers: which of a file's differences a person ruled on.

    Kept: +20261225-k7f3q9xd,-20261225-k7f3q9xd:0.2/5 MEMORY.md

That is every line which the change added, and the first and third of the five that it removed.
A ruling names lines by the change that added or removed them, never by their words or by a
hash. So it means the same on every machine, and after `forget` has rewritten history.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    # A change's ID, a line's place among those that it added or removed, and their number.
    # Plain tuples, since thousands go through the cache at each call.
    Mark = tuple[str, int, int]
    Marks = Mapping[int, list[Mark]]  # by a line's key; the last one counts

KEPT, UNDONE = "Kept", "Undone"
WHOLE_FILE = "="
ADDED, REMOVED, LOST = "+", "-", "!"  # the last is for a line that returns in its last form
UNKNOWN = "?"  # in place of an ID, for a difference that no single change accounts for
UNKNOWN_MARK = (UNKNOWN, 0, 0)


def names_of(sign: str, marked: Marks, chosen: Collection[int], live: str) -> list[str]:
    """For the `chosen` among the `marked` lines. `live` is the ID of the unrecorded edit."""
    unchosen = {mark[0] for key, marks in marked.items() if key not in chosen for mark in marks}
    numbers: dict[tuple[str, int], list[int]] = {}
    for key in chosen:
        if key in marked:
            change, number, total = marked[key][-1]
            numbers.setdefault((change, total), []).append(number)
    return [
        f"{sign}{change or live}"
        + (f":{'.'.join(map(str, sorted(some)))}/{total}" if change in unchosen else "")
        for (change, total), some in sorted(numbers.items())
    ]


def named(names: str, sign: str, marked: Marks) -> set[int]:
    """The lines that a trailer's list names with this sign.

    If `forget` took lines out of a change, their number differs, and the rest wait again
    rather than pass for their neighbours.
    """
    whole, single = set(), set()
    for name in names.split(","):
        if name.startswith(sign):
            change, colon, lines = name[1:].partition(":")
            numbers, _, total = lines.partition("/")
            single |= {f"{change}:{number}/{total}" for number in numbers.split(".")}
            whole |= set() if colon else {change}
    return {
        key
        for key, marks in marked.items()
        if any(mark[0] in whole or "{}:{}/{}".format(*mark) in single for mark in marks)
    }
