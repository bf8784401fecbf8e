"""Putting lines back under their own heading and parent, or saying that it cannot be done.

The note is taken apart into a tree, changed, and written out. The result is then read again,
and whatever would give any line another owner is tried elsewhere or left undone.
"""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.lines.matching import GONE
from gitmem.text.lines.note_tree import Line, Node, Rendering
from gitmem.text.lines.places import TOP, Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.text.lines.align import Alignment

_NEAR, _LAST, _FIRST, _NOWHERE = range(4)  # where among its siblings a line is tried, in turn
_ROUNDS = 12


class Placed(Record):
    lines: list[str]
    unplaced: list[int] = []  # old lines that have no place where they would mean the same
    kept: list[int] = []  # lines to drop that stay, since one that stays needs them
    positions: dict[int, int] = {}  # where each old line that came back is in `lines`
    shifted: dict[int, int] = {}  # and where each new line that stays is


def put_back(
    sides: Alignment | Places,
    bring: Collection[int],
    drop: Collection[int] = (),
    *,
    entries: bool = False,
) -> Placed:
    """The new version without its lines `drop`, and with the lines `bring` of the old one.

    A missing heading or parent comes along, as does the rest of a missing unit.
    """
    aligned = sides.sides if isinstance(sides, Places) else sides
    bring, drop = set(bring), set(drop)
    stayed = {new: old for old, new in enumerate(aligned.stayed) if new != GONE}
    if bring == set(aligned.left) and drop == set(aligned.came):
        lines = [
            aligned.new[j] if j != GONE else aligned.old[i] for i, j in enumerate(aligned.stayed)
        ]
        return Placed(lines=lines, positions={i: i for i in bring}, shifted=stayed)
    places = sides if isinstance(sides, Places) else Places(sides, entries=entries, by_names=True)
    tries: dict[int, int] = {}
    kept: set[int] = set()
    for _ in range(_ROUNDS):
        tree = _Rebuilding(places, bring, drop - kept, tries)
        written = Rendering(places, tree.top, bring, tree.drop)
        culprits = written.culprits()
        if not culprits:
            return Placed(
                lines=written.lines,
                unplaced=sorted(bring.intersection(places.old_owners) - written.positions.keys()),
                kept=sorted(drop.intersection(written.shifted, places.new_owners)),
                positions=written.positions,
                shifted=written.shifted,
            )
        for node in culprits:
            brought = [line.old for line in node.lines if line.new is None and line.old is not None]
            if node.came_from is not None or brought:
                start = places.old.unit(brought[0]).start if brought else node.came_from or 0
                tries[start] = tries.get(start, _NEAR) + 1
            else:
                kept.update(line.new for line in node.lines if line.new is not None)
    return Placed(
        lines=list(aligned.new),
        unplaced=sorted(bring.intersection(places.old_owners)),
        kept=sorted(drop.intersection(places.new_owners)),
        shifted={index: index for index in range(len(aligned.new))},
    )


class _Rebuilding:
    """The tree of the new version, with the old lines hung into it."""

    def __init__(
        self, places: Places, bring: set[int], drop: set[int], tries: dict[int, int]
    ) -> None:
        self._places, self._tries = places, tries
        self._old, self._new = places.old, places.new
        self.drop = set(drop)
        self.top = Node([], 0)
        self._of_new = {TOP: self.top}
        self._of_old: dict[int, Node] = {}
        self._arrivals: dict[Node, list[tuple[int, Node]]] = {}
        self._in_place: set[Node] = set()  # old lines that stand where their later form stood
        self._take_apart()
        self._wanted = self._with_owners(bring.intersection(places.old_owners))
        self._asked = bring
        self._slid: set[tuple[int, Node]] = set()  # an old owner, and where its lines are now
        self._bring()
        for parent, arrivals in self._arrivals.items():
            parent.take_in(arrivals)
        self._keep_what_is_needed()

    def _take_apart(self) -> None:
        origins = {new: old for old, new in self._places.pairs.items()}
        for index, owner in self._places.new_owners.items():
            line = Line(self._new.lines[index], origins.get(index), index)
            if (start := self._new.unit(index).start) < index:
                self._of_new[start].lines.append(line)
                self._of_new[index] = self._of_new[start]
            else:
                self._of_new[index] = node = Node.of(self._new, index, [line])
                self._of_new[owner].append(node)

    def _counterpart(self, index: int) -> Node | None:
        home = self._places.homes.get(index)
        return None if home is None else self._of_new[home]

    def _with_owners(self, bring: set[int]) -> set[int]:
        """The lines to bring, with the owners and the rest of the units that they need."""
        wanted = set(bring)
        owners = self._places.old_owners
        for index in sorted(bring, reverse=True):
            while (owner := owners[index]) != TOP and not self._fits_under(index, owner):
                if owner in wanted:
                    break
                wanted.add(index := owner)
        for unit in self._old.units():
            if unit.start in wanted and not self._is_mended_inside(unit.start):
                is_head_only = (
                    self._old.unit_kind(unit.start) == "table" and unit.start not in bring
                )
                wanted.update(i for i in (unit[:2] if is_head_only else unit) if i in owners)
                index = unit.start
                while (owner := owners[index]) != TOP and not self._fits_under(index, owner):
                    wanted.add(index := owner)
        return wanted

    def _is_mended_inside(self, start: int) -> bool:
        node = self._counterpart(start)
        return node is not None and node.kind == self._old.unit_kind(start)

    def _fits_under(self, index: int, owner: int) -> bool:
        """Whether the owner's counterpart can hold the line as it was written."""
        node = self._counterpart(owner)
        if node is None:
            return False
        if self._old.unit(index).start == owner and self._old.unit_kind(index):
            return self._is_mended_inside(owner)
        if self._old.level(owner):
            return node.rank < Node.rank_of(self._old, index)
        return not node.kind and _indent(node.lines[0].text) == _indent(self._old.lines[owner])

    def _bring(self) -> None:
        places = self._places
        after: dict[int, int] = {}  # for each old owner, the position after the last line seen
        waiting: dict[int, list[tuple[Node, Node]]] = {}
        for index, owner in places.old_owners.items():
            unit = self._old.unit(index)
            if index > unit.start:
                continue
            here = self._counterpart(index)
            parent = self._of_old.get(owner) or self._counterpart(owner)
            if index < self._old.body_start:
                parent = self.top
            if here and self._old.unit_kind(index) and self._is_mended_inside(index):
                self._mend_inside(unit, here)
                node = here if self._is_stray(index, here) else None
            elif index in self._wanted:
                node = self._brought(unit, parent)
            else:
                node = here if here and self._is_stray(index, here) else None
            if parent is None:
                continue
            if node and self._tries.get(index, _NEAR) < _NOWHERE and node not in self._in_place:
                node.came_from, node.parent = index, parent
                if owner in after:
                    self._arrive(parent, after[owner], node)
                else:
                    waiting.setdefault(owner, []).append((parent, node))
            elif (landmark := node or here) and self._marks_place(index, landmark, parent):
                for early_parent, early in waiting.pop(owner, ()):
                    self._arrive(early_parent, landmark.position, early)
                after[owner] = landmark.position + 1
        for rest in waiting.values():
            for parent, node in rest:
                self._arrive(parent, 0, node)

    def _marks_place(self, index: int, node: Node, parent: Node) -> bool:
        """One line that moved says nothing of where its neighbours belong; a section does."""
        moved, owner = self._places.sides.moved, self._places.old_owners[index]
        has_moved = index in moved and owner not in moved and not self._old.level(index)
        return node.parent is parent and node.came_from is None and not has_moved

    def _is_stray(self, index: int, node: Node) -> bool:
        """Whether a line that stays must go back to its old owner."""
        if node.parent is None or node.is_dropped(self.drop):
            return False
        owner = self._places.old_owners[index]
        if node.parent.is_dropped(self.drop):
            return node.parent is not self._counterpart(owner)
        if owner in self._of_old:
            return self._places.is_orphan(index)
        # With the lines above it gone, a list may have slid under another one's label.
        has_stayed = node.lines[0].new == self._places.sides.stayed[index]
        is_under_old = any(line.old is not None for line in node.parent.lines)
        if not (has_stayed and is_under_old) or self._counterpart(owner) in (None, node.parent):
            return False
        above = next((i for i in reversed(range(index)) if self._old.lines[i].strip()), 0)
        if not self._asked.isdisjoint([index - 1, above, *self._old.ancestors(above)]):
            self._slid.add((owner, node.parent))
        return (owner, node.parent) in self._slid

    def _brought(self, unit: range, parent: Node | None) -> Node:
        index = unit.start
        lines = [Line(self._old.lines[i], i, None) for i in unit if i in self._wanted]
        node = Node.of(self._old, index, lines)
        later = self._later_form(index)
        if later and later.parent is parent and later.rank == node.rank:
            is_move = later.lines[0].text.rstrip() == lines[0].text.rstrip()
            if not is_move and index not in self._tries:
                later.lines, later.kind, later.is_item = lines, node.kind, node.is_item
                self._in_place.add(later)
                node = later
        if later and later is not node and self._tries.get(index, _NEAR) < _NOWHERE:
            for child in later.children:
                if child.parent is later:
                    node.append(child)
            later.children = []
        self._of_old[index] = node
        return node

    def _later_form(self, index: int) -> Node | None:
        """The line to drop that this one became. What hangs on that goes to this one."""
        places = self._places
        forms = (places.homes.get(index), places.look_alikes.get(index), places.sides.follow(index))
        for form in forms:
            node = self._of_new.get(GONE if form is None else form)
            if node and node.is_dropped(self.drop):
                return node
        return None

    def _mend_inside(self, unit: range, node: Node) -> None:
        """Within a unit that is still there, a line goes after the one that it followed."""
        at = {line.old: position for position, line in enumerate(node.lines)}
        inserts: dict[int, list[Line]] = {}
        position = 0
        for index in unit:
            if index in at:
                position = at[index] + 1
            elif node.kind == "front matter" and index not in self._wanted:
                position = len(node.lines) - 1  # not between another key and its value
            stands = index in at and node.lines[at[index]].new not in self.drop
            is_frame = not self._old.is_content(index) and node.kind != "front matter"
            if index in self._wanted and not (stands and (is_frame or index == unit.start)):
                inserts.setdefault(position, []).append(Line(self._old.lines[index], index, None))
        if inserts and self._tries.get(unit.start, _NEAR) == _NEAR:
            mended = [
                line for p, old in enumerate(node.lines) for line in (*inserts.get(p, ()), old)
            ]
            node.lines = mended + inserts.get(len(node.lines), [])

    def _arrive(self, parent: Node, position: int, node: Node) -> None:
        assert node.came_from is not None
        where = self._tries.get(node.came_from, _NEAR)
        position = {_LAST: len(parent.children), _FIRST: 0}.get(where, position)
        paragraph = self._old.paragraph(node.came_from)
        last_position, last = self._arrivals.get(parent, [(0, node)])[-1]
        if last.came_from == node.came_from - 1 and last.came_from in paragraph:
            position = last_position  # a paragraph's lines go together
        # Nothing lands in the middle of a paragraph that it was no part of.
        is_wrapped = paragraph.start < node.came_from
        while not is_wrapped and 0 < position < len(parent.children):
            following = parent.children[position].lines[0].new
            if following is None or self._new.paragraph(following).start == following:
                break
            position += 1
        self._arrivals.setdefault(parent, []).append((position, node))

    def _keep_what_is_needed(self) -> None:
        for node in reversed(self.top.walk()):
            staying = [line for line in node.lines if line.new not in self.drop]
            if any(not child.is_dropped(self.drop) for child in node.children):
                self.drop.difference_update(line.new for line in node.lines)
            elif staying and len(staying) < len(node.lines):
                returning = {line.text.rstrip() for line in staying if line.new is None}
                frame = (line for line in self._frame(node) if line.text.rstrip() not in returning)
                self.drop.difference_update(line.new for line in frame)

    def _frame(self, node: Node) -> list[Line]:
        """The lines without which the rest of a unit would be none, unless others replace them."""
        if node.kind in (None, "entry"):
            return []
        own = [line for line in node.lines if line.new is not None]
        frame = own[:2] if node.kind == "table" else [own[0], own[-1]]
        back = {line.old for line in node.lines if line.new is None}
        return [line for line in frame if line.old is None or line.old not in back]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
