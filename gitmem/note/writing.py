"""A tree written out as lines, and the check that they are read as the tree meant them."""

from __future__ import annotations

from functools import cached_property

from gitmem.note.change import END
from gitmem.note.forms import ENTRIES, ENTRY_SEPARATOR, RECORDS
from gitmem.note.note import Note
from gitmem.note.reading import (
    CLOSING,
    ENTRY,
    HEADINGS,
    INSIDE,
    ITEM,
    TABLE,
    TEXT,
    TOP,
    UNDERLINE,
)
from gitmem.text.markdown import is_label

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from gitmem.note.change import Node, Tree

NO_KEY = -1  # of a line that is in no tree, such as a blank one


class Written:
    """The lines in this `order`. Two that were neighbours in one of `versions` keep that gap."""

    def __init__(
        self, tree: Tree, order: Iterable[int], versions: Sequence[Tree], form: str
    ) -> None:
        self._tree, self._versions, self._form = tree, versions, form
        self._firsts: dict[int, Node] | None = None
        self.lines: list[str] = []
        self.keys: list[int] = []
        above, self._has_blanks = TOP, False
        for key in order:
            node = tree[key]
            if gap := node.gap if node.above == above else self._gap(above, key):
                self.lines += gap
                self.keys += [NO_KEY] * len(gap)
                self._has_blanks = True
            if key != END:
                self.lines.append(node.text)
                self.keys.append(above := key)

    def misread(self) -> list[int]:
        """The lines that now stand under another heading or parent than they were given."""
        note, tree, keys = Note(self.lines, self._form), self._tree, self.keys
        read = ((keys[index], note.parents[index]) for index in note.filled)
        return [
            key
            for key, parent in read
            if key != NO_KEY and tree[key].parent != (TOP if parent == TOP else keys[parent])
        ]

    def _gap(self, above: int, key: int) -> Sequence[str]:
        """For a line that has another one above it than its node says."""
        tree, node = self._tree, self._tree[key]
        for version in self._versions:
            known = version.get(key)
            if not known or known.above != above or known.parent != node.parent:
                continue
            if above == TOP or version.get(above, tree[above]).parent == tree[above].parent:
                return known.gap
        if above == TOP:
            return ()
        present = self._versions[0].get(key) if self._versions else None
        if present and present.place == node.place and node.above == TOP:
            node = present  # the first line of a note has no gap to go by
        if self._form == RECORDS:
            return node.gap
        if self._form == ENTRIES:
            if node.kind == ENTRY and tree[above].kind in (ENTRY, INSIDE):
                return node.gap if ENTRY_SEPARATOR in node.gap else (ENTRY_SEPARATOR,)
            return () if ENTRY_SEPARATOR in node.gap else node.gap
        if key == END:
            return node.gap
        if self._must_touch(above, node):
            return ()
        if node.above == node.parent and node.kind == ITEM and self._is_in_list(above):
            return self._parting(above, node)  # its gap was that of the list's start
        if above == node.parent and node.kind == ITEM and (first := self._first_under(above)):
            return first.gap  # the list's start has gone, and its gap stays
        was_first = node.above == TOP and node.kind in HEADINGS and self._has_blanks
        return node.gap or (("",) if was_first else self._parting(above, node))

    def _first_under(self, parent: int) -> Node | None:
        if self._firsts is None:
            nodes = reversed(self._versions[0].values()) if self._versions else ()
            self._firsts = {node.parent: node for node in nodes if node.above == node.parent}
        first = self._firsts.get(parent)
        return first if first and first.kind == ITEM else None

    def _parting(self, above: int, node: Node) -> Sequence[str]:
        return ("",) if self._must_part(above, node) else ()

    def _must_touch(self, above: int, node: Node) -> bool:
        is_later_item = self._is_label(node.parent) and above != node.parent
        return node.kind == UNDERLINE or self._kind(node.parent) == TABLE or is_later_item

    def _must_part(self, above: int, node: Node) -> bool:
        """Whether the two would be read as one thing if they touched."""
        tree = self._tree
        if node.kind in HEADINGS or node.kind in (INSIDE, CLOSING) or above == node.parent:
            return False
        ended = [above]  # the line above, and those of its parents that this line is outside of
        while (parent := tree[ended[-1]].parent) != node.parent and parent in tree:
            if parent in ended:
                break
            ended.append(parent)
        if any(tree[key].kind == TABLE for key in ended) or not node.text.strip(" -="):
            return tree[above].kind not in HEADINGS
        if node.kind == ITEM:
            return any(map(self._is_label, ended))
        starts_paragraph = node.above == node.parent and node.kind == TEXT
        if starts_paragraph and tree[above].kind == TEXT and above in self._before_blanks:
            return True
        return node.kind in (TEXT, TABLE) and self._is_in_list(above) and not node.text[0].isspace()

    @cached_property
    def _before_blanks(self) -> set[int]:
        return {node.above for version in self._versions for node in version.values() if node.gap}

    def _is_label(self, key: int) -> bool:
        node = self._tree.get(key)
        return node is not None and node.kind == TEXT and is_label(node.text)

    def _is_in_list(self, key: int) -> bool:
        return ITEM in (self._kind(key), self._kind(self._tree[key].parent))

    def _kind(self, key: int) -> str | None:
        return self._tree[key].kind if key in self._tree else None
