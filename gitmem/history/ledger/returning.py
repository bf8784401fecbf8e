"""A line with the words of one that went, or of one as it was ruled on, is that line again."""

from __future__ import annotations

from gitmem.note.change import END
from gitmem.note.identity import is_detail
from gitmem.note.reading import FENCE, FRAMES, HEADINGS, TOP
from gitmem.text.markdown import bare, says_something

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gitmem.note.change import Node, Tree
    from gitmem.note.diff import Diff
    from gitmem.note.note import Note


def give_old_keys(
    keys: list[int], sides: Diff, old: Tree, earlier: Sequence[Tree], unused: Iterator[int]
) -> None:
    """`keys` are those of the new lines, and `old` is the version before them."""
    written = [
        index
        for index in sides.inserted
        if (line := sides.new[index].rstrip())
        and (keys[index] not in old or old[keys[index]].text.rstrip() != line)
    ]
    if not written:
        return
    staying = set(keys).difference(keys[index] for index in written)
    forms = [
        (key, node)
        for tree in earlier
        if tree is not old
        for key, node in tree.items()
        if key not in staying and key != END and not (key in old and old[key].says_the_same(node))
    ]
    if not forms:
        return
    note, found = sides.after, _EarlierForms(forms, sides.after)
    holders = {keys[index]: index for index in written}
    for index in written:
        parent = note.parents[index]
        key = found.take(index, TOP if parent == TOP else keys[parent])
        if key is not None and key != keys[index]:
            if key in holders:  # what was taken for its rewording is another line
                keys[holders.pop(key)] = next(unused)
            holders.pop(keys[index], None)
            keys[index] = key


class _EarlierForms:
    def __init__(self, forms: list[tuple[int, Node]], note: Note) -> None:
        self._note = note
        self._taken: set[int] = set()
        self._by_words: dict[str, list[tuple[int, Node]]] = {}
        self._lines_under: dict[int, set[str]] = {}
        for key, node in sorted(forms, key=lambda form: form[1].position):
            self._by_words.setdefault(bare(node.text), []).append((key, node))
            self._lines_under.setdefault(node.parent, set()).add(node.text)

    def take(self, index: int, parent: int) -> int | None:
        """The key that this line had, if it had one. `parent` is its parent's."""
        line = self._note.lines[index]
        ranked = [
            ((node.parent == parent, self._shared(key, index), node.text == line), key)
            for key, node in self._by_words.get(bare(line), ())
            if key not in self._taken and self._may_be(key, node, index, parent)
        ]
        if not ranked:
            return None
        _, key = max(ranked, key=lambda pair: pair[0])
        self._taken.add(key)
        return key

    def _may_be(self, key: int, node: Node, index: int, parent: int) -> bool:
        note = self._note
        if (node.kind in HEADINGS) != bool(note.level(index)):
            return False
        if node.kind == FENCE or (node.kind in HEADINGS and node.parent != parent):
            is_empty = key not in self._lines_under and node.parent == parent
            return is_empty or self._shared(key, index) > 0
        return node.parent == parent or (says_something(node.text) and not is_detail(note, index))

    def _shared(self, key: int, index: int) -> int:
        note, earlier = self._note, self._lines_under.get(key, ())
        below = (i for i in note.children.get(index, ()) if note.kinds[i] not in FRAMES)
        return sum(note.lines[i] in earlier for i in below)
