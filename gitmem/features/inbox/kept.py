"""The `Kept` trailer: which of a file's differences a person accepted.

    Kept: +20261225-k7f3q9xd,-20261225-k7f3q9xd:0.2/5 MEMORY.md

That is every line which the change added, and the first and third of the five that it removed.
`=` in place of the list stands for the whole file.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from gitmem.features.inbox.backlog import Mark, Marks, Sides

KEPT = "Kept"
WHOLE_FILE = "="


def names_of(sides: Sides, left: Collection[int], came: Collection[int], live: str) -> str:
    """The list for these lines. `live` is the ID that the unrecorded edit has been given."""
    return ",".join([*_names("+", sides.came, came, live), *_names("-", sides.left, left, live)])


def _names(sign: str, marked: Marks, chosen: Collection[int], live: str) -> list[str]:
    unchosen = {mark[0] for i, marks in marked.items() if i not in chosen for mark in marks}
    numbers: dict[tuple[str, int], list[str]] = {}
    for index in sorted(chosen):
        change, number, total = marked[index][-1]
        numbers.setdefault((change, total), []).append(str(number))
    return [
        f"{sign}{change or live}" + (f":{'.'.join(some)}/{total}" if change in unchosen else "")
        for (change, total), some in numbers.items()
    ]


def matcher(names: str) -> Callable[[str, list[Mark]], bool]:
    """Says of a line's sign and marks whether the list names it.

    If `forget` took lines out of a change, their number differs, and the rest wait again
    rather than pass for their neighbours.
    """
    named = set()
    for name in names.split(","):
        change, colon, lines = name.partition(":")
        numbers, _, total = lines.partition("/")
        named |= {f"{change}:{n}/{total}" for n in numbers.split(".")} if colon else {change}

    def is_named(sign: str, marks: list[Mark]) -> bool:
        return any(
            f"{sign}{change}" in named or f"{sign}{change}:{number}/{total}" in named
            for change, number, total in marks
        )

    return is_named
