"""A file's differences from what was ruled on, as the smallest items: one kind, one change."""

from __future__ import annotations

from functools import cached_property

from gitmem.features.inbox.backlog import UNKNOWN_MARK, Sides
from gitmem.features.inbox.items import ADDED, CHANGED, DOUBLED, REMOVED, RETURNED, Part, id_of
from gitmem.features.inbox.places import Places
from gitmem.store.scope import EVERYBODY, OWNER
from gitmem.store.sight import is_loaded
from gitmem.text import markdown
from gitmem.text.lines import likeness
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE
from gitmem.text.outline import Outline
from gitmem.text.outline_blocks import is_field
from gitmem.text.secrets.masking import remasked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

    from gitmem.features.inbox.backlog import Mark
    from gitmem.features.inbox.ledger import Ledger
    from gitmem.history.withdrawn import Withdrawal, Withdrawn

    # A line of the text that was ruled on, and one of the present text. Either may be missing.
    Difference = tuple[int | None, int | None]
    Key = tuple[str, str, str]  # kind, change, and the withdrawal that has returned

_MOST_DATA_BYTES = 16 * 1024  # of a file that is no prose; past it, its lines are not listed
_SHORTEST_DOUBLE = 20  # characters; shorter lines repeat by nature


def parts_of(ledger: Ledger, path: str, withdrawn: Withdrawn, lost: Collection[str]) -> list[Part]:
    """`lost` holds the lines for which the watchdog has an alarm up."""
    file = _File(ledger, path, withdrawn, set(lost))
    return file.whole() if file.changes_whole else file.parts()


def _by_field(outline: Outline, lines: Collection[int]) -> dict[tuple[int | None, str], list[int]]:
    """The `Name: value` lines among these, by their owner and their name."""
    found: dict[tuple[int | None, str], list[int]] = {}
    for index in lines:
        if is_field(line := outline.lines[index]):
            name = line.replace("：", ":").partition(":")[0]
            found.setdefault((outline.owner(index), name), []).append(index)
    return found


class _File:
    def __init__(self, ledger: Ledger, path: str, withdrawn: Withdrawn, lost: set[str]) -> None:
        self._ledger, self._path, self._withdrawn, self._lost = ledger, path, withdrawn, lost
        self._store = ledger.versions.store
        self._backlog = backlog = ledger.backlog(path)
        self.changes_whole = ledger.changes_whole(path, backlog.ruled_blob, backlog.blob)
        versions = (
            ledger.versions.data(blob) or b"" for blob in (backlog.ruled_blob, backlog.blob)
        )
        is_bulk = self.changes_whole and max(map(len, versions)) > _MOST_DATA_BYTES
        self._sides = Sides(backlog, [], []) if is_bulk else ledger.sides(path)
        self._old, self._new = self._sides.old, self._sides.new
        self._is_daily = self._store.layout.is_daily_note(path)
        self._returns: dict[str, Withdrawal] = {}

    @cached_property
    def _outlines(self) -> tuple[Outline, Outline]:
        entries = self._store.layout.is_entry_file(self._path)
        return Outline(self._old, entries=entries), Outline(self._new, entries=entries)

    @cached_property
    def _audiences(self) -> tuple[list[str], list[str]]:
        """Of each line, on both sides. No text that a guest writes can hide standing orders."""
        scope, is_open = self._store.scope, is_loaded(self._store, self._path)
        found = []
        for lines in (self._old, self._new):
            data = "\n".join(lines).encode(errors="replace")
            audience = scope.audience_of(self._path, data)
            if is_open:
                each = [EVERYBODY] * len(lines)
            elif audience == OWNER and not scope.is_copied(self._path, data):
                each = [audience for audience, _ in scope.lines_with_audience(self._path, data)]
            else:
                each = [audience] * len(lines)
            found.append(each + [audience] * (len(lines) - len(each)))
        return found[0], found[1]

    def whole(self) -> list[Part]:
        backlog = self._backlog
        kind = ADDED if backlog.ruled_blob is None else CHANGED if backlog.blob else REMOVED
        part = self._part((kind, backlog.last[-1], ""), self._differences())
        guests = [name for name in backlog.last if self._ledger.source(name).is_guest]
        bound = id_of([self._path, backlog.ruled_blob or "", backlog.blob or ""])
        audience = self._store.scope.audience_of(self._path, None)
        guest, audiences = guests[-1] if guests else None, part.audiences or [audience]
        return [part.replace(id=bound, is_whole=True, guest=guest, audiences=audiences)]

    def parts(self) -> list[Part]:
        differences = self._differences()
        doubled = self._doubled([new for old, new in differences if old is None and new])
        keys = {difference: self._key(difference, doubled) for difference in differences}
        if self._sides.left or not self._is_daily:
            self._join_units(keys)
        self._join_frames(keys)
        grouped: dict[Key, list[Difference]] = {}
        for difference, key in keys.items():
            grouped.setdefault(key, []).append(difference)
        # The same words from two changes have one ID, so they are one item.
        twins: dict[str, tuple[Key, list[Difference]]] = {}
        parts = {}
        for key, members in grouped.items():
            part = self._part(key, members)
            if part.id in twins:
                members = [*twins[part.id][1], *members]
                parts[part.id] = self._part(key, members)
            else:
                parts[part.id] = part
            twins[part.id] = key, members
        if self._is_daily and not self._sides.left:
            return list(parts.values())
        places = Places(self._sides, *self._outlines)
        return [part.replace(moves=self._moves(places, part)) for part in parts.values()]

    def _moves(self, places: Places, part: Part) -> list[dict[str, str]]:
        mask = self._store.secrets.mask_text
        return [
            {"line": self._new[index], "old": mask(old), "new": new}
            for index, old, new in places.moved_by(part)
            if self._audiences[1][index] in (EVERYBODY, *part.audiences)
        ]

    # Pairing the two sides

    def _differences(self) -> list[Difference]:
        sides = self._sides
        pairs = self._pairs() if sides.left and sides.came else {}
        masks = remasked(
            {i: self._old[i] for i in sides.left}, {j: self._new[j] for j in sides.came}
        )
        masks = {a: b for a, b in masks.items() if self._old[a] != self._new[b]}
        pairs = {a: b for a, b in pairs.items() if a not in masks and b not in masks.values()}
        paired = {*pairs.values(), *masks.values()}
        found: list[Difference] = [(old, pairs.get(old)) for old in sides.left if old not in masks]
        found += [(None, new) for new in sides.came if new not in paired]
        return [difference for difference in found if not self._is_noise(difference)]

    def _pairs(self) -> dict[int, int]:
        sides, old, new = self._sides, self._old, self._new
        alignment = Alignment(old, new)
        pairs = alignment.moved | alignment.revalued
        free = {old[index].rstrip(): index for index in sides.left if index not in pairs}
        taken = set(pairs.values())
        for index in sides.came:  # reworded step by step, until little is left of its first form
            first = sides.was.get(new[index].rstrip(), "")
            if index not in taken and first in free:
                pairs[free.pop(first)] = index
                taken.add(index)
        for source, target in alignment.reworded.items():
            if source not in pairs and target not in taken:
                pairs[source] = target
                taken.add(target)
        for source, target in (*self._swapped_owners(), *self._revalued_fields()):
            if source not in pairs and target not in taken:
                pairs[source] = target
                taken.add(target)
        return {a: b for a, b in pairs.items() if old[a].rstrip() not in self._lost}

    def _swapped_owners(self) -> Iterator[tuple[int, int]]:
        """A heading or parent in the place of another gives the lines below it a new meaning."""
        sides, (before, after) = self._sides, self._outlines
        for old, new in enumerate(sides.stayed):
            if new != GONE and before.is_content(old):
                was, now = before.owner(old), after.owner(new)
                if was in sides.left and now in sides.came:
                    yield was, now

    def _revalued_fields(self) -> Iterator[tuple[int, int]]:
        """`Status: open` becomes `Status: cancelled` in its place, however unlike the two are."""
        sides = self._sides
        went, came = (
            _by_field(outline, indexes)
            for outline, indexes in zip(self._outlines, (sides.left, sides.came), strict=True)
        )
        for (owner, name), old in went.items():
            new = came.get((None if owner is None else sides.stayed[owner], name), [])
            if len(old) == len(new) == 1:
                yield old[0], new[0]

    def _is_noise(self, difference: Difference) -> bool:
        """A host's own report in a daily note, or an order that only a merge gave two lines."""
        old, new = difference
        if self._is_daily and OWNER in self._audience(difference):
            return not self._guests([difference])  # anybody can type a host's markers
        if old is None or new is None or self._old[old].rstrip() != self._new[new].rstrip():
            return False
        if self.changes_whole or self._marks(difference)[-1] != UNKNOWN_MARK:
            return False
        return self._outlines[0].place(old) == self._outlines[1].place(new)

    def _audience(self, difference: Difference) -> set[str]:
        return {
            side[index]
            for side, index in zip(self._audiences, difference, strict=True)
            if index is not None
        }

    def _marks(self, difference: Difference) -> list[Mark]:
        old, new = difference
        went = [] if old is None else self._sides.left[old]
        came = [] if new is None else self._sides.came[new]
        is_moved = old is not None and new is not None and self._old[old] == self._new[new]
        marks = [*came, *went] if is_moved else [*went, *came]
        return [mark for mark in marks if mark != UNKNOWN_MARK] or marks

    def _guests(self, differences: list[Difference]) -> list[str]:
        """The guests' changes that had a hand in these."""
        changes = {mark[0] for difference in differences for mark in self._marks(difference)}
        return [c for c in changes - {UNKNOWN_MARK[0]} if self._ledger.source(c).is_guest]

    # Sorting them into items

    def _doubled(self, added: list[int]) -> set[int]:
        """The added lines that only repeat what stands in the same place, or a whole passage."""
        first: dict[str, int] = {}
        fresh = set(added)
        for index in sorted(range(len(self._new)), key=fresh.__contains__):
            first.setdefault(self._new[index].strip(), index)
        repeats = [index for index in added if first[self._new[index].strip()] != index]
        if not repeats:
            return set()
        outline = self._outlines[1]
        return {
            index
            for index in repeats
            if len(text := self._new[index].strip()) >= _SHORTEST_DOUBLE
            and outline.is_content(index)
            and outline.unit_kind(index) != "fence"
            and outline.place(index) == outline.place(first[text])
        }.union(
            block
            if (block := likeness.doubled_block(self._new, added))
            and outline.titles(block[-1]) == outline.titles(first[self._new[block[-1]].strip()])
            and outline.unit_kind(block[-1]) != "fence"
            else ()
        )

    def _key(self, difference: Difference, doubled: set[int]) -> Key:
        old, new = difference
        change = self._marks(difference)[-1][0]
        if change == UNKNOWN_MARK[0]:
            change = self._backlog.last[-1]
        if new is None:
            is_lost = old is not None and self._old[old].rstrip() in self._lost
            return REMOVED, change, "lost" if is_lost else ""
        if withdrawal := self._returned(old, new, change):
            self._returns[withdrawal.name] = withdrawal
            return RETURNED, change, withdrawal.change_id
        return (CHANGED if old is not None else DOUBLED if new in doubled else ADDED), change, ""

    def _returned(self, old: int | None, new: int, change: str) -> Withdrawal | None:
        withdrawal = self._withdrawn.find(self._new[new])
        if withdrawal is None or self._ledger.source(change).seq <= withdrawal.seq:
            return None
        return None if old is not None and self._withdrawn.find(self._old[old]) else withdrawal

    def _join_units(self, keys: dict[Difference, Key]) -> None:
        """A fence, table or entry that came or went is one item, with all that it holds."""
        for side, outline in enumerate(self._outlines):
            by_line = {difference[side]: difference for difference in keys}
            for index, difference in by_line.items():
                head = None if index is None else by_line.get(outline.unit(index).start)
                is_marked = keys[difference][2]  # lost or returned: that must stay in sight
                if head and head[1 - side] is None and not is_marked:
                    keys[difference] = keys[head]

    def _join_frames(self, keys: dict[Difference, Key]) -> None:
        """A rule, a `§` or a heading that came or went with a line belongs to that line's item."""
        for side, lines in enumerate((self._old, self._new)):
            alone = {d[side]: d for d in keys if d[1 - side] is None}
            frames = {i for i in alone if i is not None and markdown.is_structure(lines[i])}
            with_notes = {key for d, key in keys.items() if d[side] not in frames}
            for step in (1, -1):  # the line below it, or else the one above
                for index in sorted(frames, reverse=step > 0):
                    beside = index + step
                    while 0 <= beside < len(lines) and not lines[beside].strip():
                        beside += step
                    key = keys[alone[beside]] if beside in alone and beside not in frames else None
                    own = keys[alone[index]]
                    if key and (key[1] == own[1] or own not in with_notes):
                        keys[alone[index]] = key
                        frames.remove(index)

    def _part(self, key: Key, differences: list[Difference]) -> Part:
        kind, change, returned = key
        left = sorted(old for old, _ in differences if old is not None)
        came = sorted(new for _, new in differences if new is not None)
        # An old version may hold in the clear what today's rules know for a secret.
        removed = [self._store.secrets.mask_text(self._old[index]) for index in left]
        added = [self._new[index] for index in came]
        if kind in (ADDED, REMOVED) and left and came:
            kind = CHANGED
        guests = self._guests(differences)
        withdrawals = [w for w in self._returns.values() if w.change_id == returned]
        is_new = self._backlog.ruled_blob is None and not self._old
        return Part(
            id=id_of([self._path, kind, *removed, "", *added]),
            kind=kind,
            path=self._path,
            change=change,
            guest=max(guests, key=lambda c: self._ledger.source(c).seq, default=None),
            left=left,
            came=came,
            removed=removed,
            added=added,
            pairs=[(old, new) for old, new in differences if old is not None and new is not None],
            sections=self._sections(left, came),
            event="deleted" if self._backlog.blob is None else "created" if is_new else None,
            audiences=sorted({a for d in differences for a in self._audience(d)}),
            is_lost=returned == "lost",
            withdrawals=[
                vars(w) for w in withdrawals if any(self._withdrawn.find(x) is w for x in added)
            ],
        )

    def _sections(self, left: list[int], came: list[int]) -> list[str]:
        """The heading over all the lines that left, and the one over all that came; else ""."""
        if self.changes_whole or (self._is_daily and not left):
            return ["", ""]
        found = []
        for outline, indexes in zip(self._outlines, (left, came), strict=True):
            shared: list[int] | None = None
            for index in indexes:
                if outline.level(index) or not markdown.is_structure(outline.lines[index]):
                    above = outline.headings(index)
                    shared = above if shared is None else [h for h in shared if h in above]
            # The note's own title says no more than its name does.
            named = [h for h in shared or () if h > outline.body_start or outline.level(h) > 1]
            # A field says nothing without its record.
            parents = {outline.parent(i) if is_field(outline.lines[i]) else None for i in indexes}
            named += [parent for parent in parents if parent is not None and len(parents) == 1]
            if outline is self._outlines[1]:  # a model reads the summary, so it quotes no guest
                waiting = self._sides.came
                named = [i for i in named if not (i in waiting and self._guests([(None, i)]))]
            found.append(self._store.secrets.mask_text(outline.name(named[-1])) if named else "")
        return found
