"""A line that the project's git takes away and brings back is the same line.

It waits under its writer's name if it did, and needs no ruling if it had one. Likewise a removal
that git takes back, and then makes again, is still its first remover's.
"""

from __future__ import annotations

import xxhash

from gitmem.history.ledger import rulings
from gitmem.history.ledger.state import Loss
from gitmem.note.change import END
from gitmem.text.likeness import fingerprint
from gitmem.text.markdown import is_structure
from gitmem.text.plain import raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from gitmem.history.ledger.kept import Mark
    from gitmem.history.ledger.sources import Source
    from gitmem.history.ledger.state import FileLedger
    from gitmem.note.change import Node, Tree

_MOST_VERSIONS = 8


def _name(node: Node) -> int:
    return xxhash.xxh3_64_intdigest(raw(node.text.rstrip()))


class RoundTrip:
    """For a ledger that has just moved on from `old`. Call `leave` before the lines are marked."""

    def __init__(
        self, ledger: FileLedger, old: Tree, differing: Iterable[int], sources: Mapping[str, Source]
    ) -> None:
        self._ledger, self._old, self._new, self._sources = ledger, old, ledger.now.tree, sources
        keys = [key for key in differing if key != END and not self._has_stayed(key)]
        self._left = {key: _name(old[key]) for key in keys if key in old}
        self._came = {key: _name(self._new[key]) for key in keys if key in self._new}
        self._writers: dict[int, list[Mark]] = {}

    def _has_stayed(self, key: int) -> bool:
        return (
            key in self._old and key in self._new and self._old[key].says_the_same(self._new[key])
        )

    def _by_others(self, marks: list[Mark] | None) -> list[Mark]:
        return list(marks) if marks and not self._sources[marks[-1][0]].is_git else []

    def leave(self, blob: str | None) -> None:
        """`blob` is the version that git replaces."""
        ledger = self._ledger
        for key, name in self._left.items():
            if marks := self._by_others(ledger.came.get(key)):
                ledger.away[name] = marks
            elif key in ledger.came:
                ledger.away.pop(name, None)
            else:
                ledger.away[name] = []
        back = {key: name for key, name in self._came.items() if key not in self._old}
        self._writers = {key: self._by_others(ledger.came.get(key)) for key in back}
        removers = {
            name: (marks, tuple(ledger.losses.get(key, ())))
            for key, name in back.items()
            if (marks := self._by_others(ledger.went.get(key)))
        }
        if removers and blob:
            ledger.removers = dict([*ledger.removers.items(), (blob, removers)][-_MOST_VERSIONS:])

    def arrive(self) -> None:
        ledger = self._ledger
        removers = ledger.removers.pop(ledger.blob or "", {})
        for key, name in self._left.items():
            if name in removers and key not in self._new:
                marks, loss = removers[name]
                ledger.went[key] = list(marks)
                if loss:
                    ledger.losses[key], ledger.gone[END] = Loss(*loss), self._old[END]
        # A heading or a fence is like many others, so it is back only with all that it holds.
        mixed = {self._outermost(k) for k, name in self._came.items() if name not in ledger.away}
        ruled, just_left, chosen = ledger.ruled, set(self._left.values()), []
        for key, name in self._came.items():
            node, writers = self._new[key], self._writers.get(key) or ledger.away.get(name)
            is_whole = self._outermost(key) not in mixed
            if key in ruled and ruled[key].says_the_same(node):
                continue
            was_ruled = writers == [] and name not in just_left
            if writers and (is_whole or self._writers.get(key) or not is_structure(node.text)):
                ledger.came[key] = list(writers)
            elif was_ruled and is_whole and fingerprint(node.text) not in ledger.taken_out:
                chosen.append(key)
        for name in set(self._came.values()) - just_left:
            ledger.away.pop(name, None)
        if chosen:
            rulings.keep(ledger, chosen)

    def _outermost(self, key: int) -> int:
        """Of the line and those above it that came with it."""
        while (parent := self._new[key].parent) in self._came and parent not in self._old:
            key = parent
        return key
