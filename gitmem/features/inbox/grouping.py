"""Which of a file's waiting lines make one item: one kind of difference, from one change.

Lines that cannot be kept or undone apart go together. No group depends on a ruling on another, so
an item's ID holds for as long as its text does.
"""

from __future__ import annotations

from gitmem.features.inbox.items import ADDED, CHANGED, DOUBLED, REMOVED, RETURNED
from gitmem.history.ledger import rulings
from gitmem.note.forms import DIARY
from gitmem.note.reading import FRAMES, INSIDE
from gitmem.text.markdown import field_name, is_structure
from gitmem.text.secrets.masking import is_masked, remasked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable

    from gitmem.history.ledger.kept import Mark
    from gitmem.history.ledger.walk import Ledger
    from gitmem.history.withdrawn import Withdrawal, Withdrawn
    from gitmem.note.change import Node

_LOST = "lost"


class Group:
    """`tag` sets apart what must stay in sight: the lost lines, or those of one withdrawal."""

    def __init__(self, kind: str, change: str, tag: str, came_back: int) -> None:
        self.kind, self.change, self.tag = kind, change, tag
        self.origin = change, came_back  # lines that an undo has brought back join no older item
        self.is_lost = tag == _LOST
        self.keys: list[int] = []
        self.back_early: list[int] = []  # of its removals, those that other lines brought back
        self.withdrawals: list[Withdrawal] = []


class Grouping:
    """`is_copy` tells the lines that are no memory, unless a guest had a hand in them."""

    def __init__(
        self,
        ledger: Ledger,
        path: str,
        withdrawn: Withdrawn,
        lost: Collection[int],
        is_copy: Callable[[int], bool],
    ) -> None:
        self._sources, self._withdrawn, self._is_copy = ledger.sources, withdrawn, is_copy
        self._file = file = ledger.of(path)
        self._now, self._ruled = file.now.tree, file.ruled
        missing = file.missing()
        self._lost = rulings.with_what_they_need(file, [key for key in lost if key in missing])
        self._dropped = [key for key, loss in missing.items() if loss.is_dropped]
        self._groups: dict[tuple[str, str, str, int], Group] = {}
        self._group_of: dict[int, Group] = {}

    def groups(self) -> list[Group]:
        file = self._file
        for key in dict.fromkeys((*file.differences(), *self._dropped, *sorted(self._lost))):
            is_copy = key not in self._lost and self._is_copy(key) and not self.guest_among([key])
            if not (is_copy or self._is_only_masked(key)):
                self._group_of[key] = self._own_group(key)
        self._join_look_alikes()
        self._join_units()
        self._join_parents()
        self._join_rules()
        for key, group in self._group_of.items():
            group.keys.append(key)
        for key, mark in file.back_early.items():
            is_lost = any(
                file.went[lost][-1][0] == mark[0] for lost in self._lost & file.losses.keys()
            )
            self._group(REMOVED, mark[0], _LOST * is_lost).back_early.append(key)
        return list(dict.fromkeys(self._group_of.values()))

    def guest_among(self, keys: Iterable[int]) -> str | None:
        """The last guest's change that had a hand in these lines."""
        changes = {mark[0] for key in keys for mark in self._marks(key)}
        guests = [source for name in changes if (source := self._sources[name]).is_foreign]
        return max(guests, key=lambda source: source.seq).id if guests else None

    def as_written(self, keys: Iterable[int]) -> list[int]:
        """In an order that no later move changes."""
        return sorted(keys, key=lambda key: self._rank(self._file.came.get(key, [])[-1:], key))

    def as_removed(self, keys: Iterable[int]) -> list[int]:
        went, early = self._file.went, self._file.back_early
        return sorted(
            keys, key=lambda k: self._rank([early[k]] if k in early else went.get(k, []), k)
        )

    def _rank(self, marks: list[Mark], key: int) -> tuple[int, int, int]:
        return (self._sources[marks[0][0]].seq, marks[0][1], key) if marks else (0, 0, key)

    def _marks(self, key: int) -> list[Mark]:
        came, went = self._file.came.get(key, []), self._file.went.get(key, [])
        if key in self._now:
            return [*went, *came]
        return went if key in self._ruled else [*came, *went]

    def _is_only_masked(self, key: int) -> bool:
        """Secret rules change, so one version may hold a mask where another holds the text."""
        old, new = self._ruled.get(key), self._now.get(key)
        if not (old and new) or old.text == new.text or not is_masked(old.text + new.text):
            return False
        return bool(remasked({0: old.text}, {0: new.text}))

    # Each line by itself

    def _own_group(self, key: int) -> Group:
        marks = self._marks(key)
        change = marks[-1][0] if marks else self._file.last[-1]
        if key in self._lost:
            return self._group(REMOVED, change, _LOST)
        if key not in self._now:
            return self._group(REMOVED, change)
        if withdrawal := self._returned(key, change):
            group = self._group(RETURNED, change, withdrawal.change_id)
            group.withdrawals += [] if withdrawal in group.withdrawals else [withdrawal]
            return group
        kind = CHANGED if key in self._ruled else DOUBLED if key in self._file.doubles else ADDED
        return self._group(kind, change, "", self._file.came_back.get(key, 0))

    def _group(self, kind: str, change: str, tag: str = "", came_back: int = 0) -> Group:
        name = kind, "" if tag == _LOST else change, tag, came_back
        group = self._groups.setdefault(name, Group(kind, change, tag, came_back))
        if self._sources[change].seq > self._sources[group.change].seq:
            group.change = change
        return group

    def _returned(self, key: int, change: str) -> Withdrawal | None:
        withdrawal = self._withdrawn.find(self._now[key].text)
        if withdrawal is None or self._sources[change].seq <= withdrawal.seq:
            return None
        was = self._ruled.get(key)
        return None if was and self._withdrawn.find(was.text) else withdrawal

    # What goes together

    def _join_look_alikes(self) -> None:
        """One goes with the line that it replaced. Under an alarm, only if both cannot stand."""
        file, group_of = self._file, self._group_of
        for key, was in file.replaced.items():
            if key not in group_of or was not in group_of or was in self._now:
                continue
            if group_of[was].is_lost:
                name = field_name(self._now[key].text) if file.form != DIARY else ""
                if key in file.stubs or (name and name == field_name(file.gone[was].text)):
                    group_of[key] = group_of[was]
            elif group_of[key].tag:
                group_of[was] = group_of[key]
            else:
                group_of[key] = group_of[was] = self._group(CHANGED, group_of[key].change)

    def _node(self, key: int) -> Node:
        return self._now.get(key) or self._ruled.get(key) or self._file.gone[key]

    def _came_or_went(self, key: int) -> bool:
        return key in self._group_of and (key not in self._now or key not in self._ruled)

    def _join_units(self) -> None:
        """A fence, table or entry that came or went is one item, with all that it holds."""
        for key, group in self._group_of.items():
            start = key
            while self._node(start).kind in (INSIDE, *FRAMES):
                start = self._node(start).parent
            is_free = start != key and not group.tag and start not in self._file.condemned
            if is_free and self._came_or_went(start) and self._came_or_went(key):
                self._group_of[key] = self._group_of[start]

    def _join_parents(self) -> None:
        """A heading or parent that came or went belongs with the lines that need it."""
        group_of, now, ruled = self._group_of, self._now, self._ruled
        needing: dict[int, list[int]] = {}
        slid = {key: rows[-1][0] for key, rows in self._file.slides.items()}
        for key in (*group_of, *slid):
            cause = slid.get(key, key)
            for parent in (tree[key].parent for tree in (now, ruled) if key in tree):
                if self._came_or_went(parent) and cause != parent and cause in group_of:
                    needing.setdefault(parent, []).append(cause)
        if not needing:
            return
        with_notes = {group for key, group in group_of.items() if key not in needing}
        for parent in sorted(needing, key=self._depth, reverse=True):
            own = group_of[parent]
            others = list(dict.fromkeys(group_of[key] for key in needing[parent]))
            same = [group for group in others if group.origin == own.origin]
            same = [group for group in same if not group.tag] or same[:1]
            if own.tag:
                continue
            if parent in self._file.condemned or not (same or own in with_notes):
                group_of[parent] = others[0]
            elif same:
                group_of[parent] = same[0]
                self._unite(same)

    def _depth(self, key: int) -> int:
        found = []
        while key not in found and (key in self._now or key in self._ruled):
            found.append(key)
            key = self._node(key).parent
        return len(found)

    def _unite(self, groups: list[Group]) -> None:
        whole, *others = groups
        if others:
            kinds = {group.kind for group in groups}
            whole.kind = ADDED if kinds <= {ADDED, DOUBLED} else CHANGED
            self._group_of |= {k: whole for k, group in self._group_of.items() if group in others}

    def _join_rules(self) -> None:
        """A rule or a bare heading goes with the line below it, or else with the one above."""
        group_of = self._group_of
        parents = {self._node(key).parent for key in group_of}
        rules = [
            key
            for key in group_of
            if self._came_or_went(key) and key not in parents and not group_of[key].tag
            if is_structure(self._node(key).text) and self._node(key).kind not in (INSIDE, *FRAMES)
        ]
        if not rules:
            return
        notes = group_of.keys() - set(rules)
        below = {(self._node(key).above, key in self._now): key for key in notes}
        for key in rules:
            for beside in (below.get((key, key in self._now), key), self._node(key).above):
                is_alike = beside in notes and (beside in self._now) == (key in self._now)
                if is_alike and group_of[beside].origin == group_of[key].origin:
                    group_of[key] = group_of[beside]
                    break
