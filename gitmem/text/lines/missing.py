"""What a later version of a note no longer says, and that version with it said again."""

from __future__ import annotations

import re
from functools import cached_property

from gitmem.text.lines.broken_units import Closed
from gitmem.text.lines.columns import in_other_columns
from gitmem.text.lines.cuts import has_unpaired_fence
from gitmem.text.lines.difference import is_cut_short
from gitmem.text.lines.matching import GONE
from gitmem.text.lines.places import TOP, Places
from gitmem.text.lines.placing import Placed, put_back

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.text.lines.align import Alignment

_MAX_SEARCH = 50_000_000  # characters that the search for re-wrapped lines may read
_SHORTEST_WRAP = 20  # characters; fewer are found in a text by chance
_STATUS_LINES = 3
_STAMP = r"^\D+:\D{1,4}\d{4}-\d\d-\d\d\D{1,3}\d\d?:\d\d"  # as in "Last checked: 2026-03-02 17:15"
_MAX_STUB_PAIRS = 250_000


class Missing:
    """The options are as for `Places`. All numbers are indexes of old lines."""

    def __init__(
        self,
        sides: Alignment,
        *,
        entries: bool = False,
        missed: Collection[int] = (),
        is_diary: bool = False,
    ) -> None:
        self.sides = sides
        self._entries, self._missed, self._is_diary = entries, missed, is_diary

    @cached_property
    def _closed(self) -> Closed:
        return Closed(self.sides)

    @property
    def _closing(self) -> Collection[int]:
        """The lines that go back in any case, since they close a broken fence or table."""
        return self._closed.positions

    @cached_property
    def places(self) -> Places:
        sides = self._closed.sides
        return Places(sides, entries=self._entries, missed=self._missed, is_diary=self._is_diary)

    @cached_property
    def is_untouched(self) -> bool:
        """Whether lines were only added. That needs no outline."""
        return not any(self.sides.old[index].strip() for index in self.sides.left)

    @cached_property
    def content(self) -> list[int]:
        """The lines that said something, and that nothing in their place says now."""
        if self.is_untouched:
            return []
        places = self.places
        gone = [i for i in places.old.content if places.wrapped.get(i, i) not in places.pairs]
        doubles = self._doubles(gone)
        gone = [index for index in gone if index not in doubles]
        rewrapped = self._rewrapped(gone)
        closing = filter(places.old.is_content, self._closing)
        return sorted({*gone, *closing} - rewrapped - in_other_columns(places, gone))

    def with_headings(self, content: Collection[int]) -> list[int]:
        """These lines, and the headings that are lost with them or on their own.

        A heading whose lines have all moved elsewhere is no loss.
        """
        if self.is_untouched:
            return []
        places, old = self.places, self.places.old
        gone = [index for index in old.all_headings() if index not in places.pairs]
        torn = (index for index in self._closed.torn if places.sides.stayed[index] == GONE)
        broken = (*self._closing, *torn)
        content = {*content, *(index for index in broken if old.lines[index].strip())}
        if not gone:
            return sorted(content)
        orphans = (index for index in places.pairs if places.is_orphan(index))
        lost = {index for index in gone if len(old.block(index)) == 1}
        lost -= self._doubles(lost)
        above = {old.heading(index) for index in (*content, *orphans, *lost)}
        lost.update(h for i in above if i is not None for h in (i, *old.headings(i)))
        return sorted({*content, *lost.intersection(gone)})

    def are_updated(self, lost: list[int]) -> bool:
        """Whether these, as all that is missing, were brought up to date and so are no loss.

        That is one line that differs in one fact, or the figures of a short status report.
        """
        if not lost or len(lost) > _STATUS_LINES or any(i in self._missed for i in lost):
            return False
        places = self.places
        if not all(index in places.look_alikes for index in lost):
            return False
        differences = [places.difference(index) for index in lost]
        if any(difference.is_cut for difference in differences):
            return False
        if len(lost) == 1 and differences[0].facts < 2:
            return True
        is_report = not self._is_diary and any(re.search(_STAMP, places.old.lines[i]) for i in lost)
        return is_report and all(difference.is_recounted for difference in differences)

    @cached_property
    def stubs(self) -> dict[int, int]:
        """The lines that were cut short or blanked, each with what is left of it."""
        if not self.content:
            return {}
        places, old, new = self.places, self.sides.old, self.places.new.lines
        fresh: dict[tuple[int, str], list[int]] = {}
        for index, owner in places.new_owners.items():
            if places.is_fresh(index):
                fresh.setdefault((owner, places.new_forms[index][:2]), []).append(index)
        found, budget = {}, _MAX_STUB_PAIRS
        for index in self.content:
            home = places.homes.get(places.old_owners[index], GONE)
            candidates = fresh.get((home, places.old_forms[index][:2]), [])
            if (budget := budget - len(candidates)) < 0:
                break
            stubs = [other for other in candidates if is_cut_short(old[index], new[other])]
            if stubs:
                found[index] = max(stubs, key=lambda other: len(new[other]))
                candidates.remove(found[index])
        return found

    @cached_property
    def front_matter(self) -> list[int]:
        """The lines of its keys that are gone. A key with another value is not."""
        if self.is_untouched or self.places.old.body_start < 2:
            return []
        old, new = self.places.old, self.places.new
        if new.body_start < 2:
            return [] if new.body_start else list(range(old.body_start))
        keys = {line.partition(":")[0] for line in new.lines[: new.body_start]}
        gone, is_gone = [], False
        for index in range(1, old.body_start - 1):
            if not old.lines[index].startswith((" ", "-")):  # else it belongs to the key above
                is_gone = old.lines[index].partition(":")[0] not in keys
            gone += [index] if is_gone else []
        return gone

    def restored(self, lost: Collection[int]) -> Placed:
        """The new version with these lines back, and the rules and gaps that went with them."""
        placed, old, new = self._placed(lost), self.sides.old, self.sides.new
        if has_unpaired_fence(placed.lines) and not any(map(has_unpaired_fence, (old, new))):
            # A stray mark would turn all that follows into code.
            shifted = {index: index for index in range(len(new))}
            return Placed(lines=list(new), unplaced=sorted(lost), shifted=shifted)
        return placed

    def _placed(self, lost: Collection[int]) -> Placed:
        torn = self._closed.torn
        bring = {*lost, *self.front_matter}.difference(self._closing, torn)
        placed = put_back(self.places, self._with_structure(bring) - torn, self._replaceable(bring))
        placed = placed.replace(unplaced=sorted({*placed.unplaced, *torn.intersection(lost)}))
        if not self._closing:
            return placed
        kept, back = self._closed.shifted.items(), self._closed.positions.items()
        shifted = placed.shifted
        return placed.replace(
            positions=placed.positions | {i: shifted[j] for i, j in back if j in shifted},
            shifted={i: shifted[j] for i, j in kept if j in shifted},
        )

    def _replaceable(self, bring: set[int]) -> list[int]:
        """A stub gives way to its whole line, unless it is part of other text written since."""
        places = self.places
        stubs = set(self.stubs.values())
        written = {j for j in places.new.content if places.is_fresh(j) and j not in stubs}
        parents = {places.new_owners[index] for index in written}
        is_overwritten = len(written) > len(stubs)
        return [
            stub
            for index, stub in self.stubs.items()
            if index in bring
            and stub not in parents
            and not (is_overwritten and places.is_replaced(index))
        ]

    def _with_structure(self, lost: set[int]) -> set[int]:
        old, wanted = self.places.old, set(lost)
        for start in lost:
            for direction in (-1, 1):
                index = start + direction
                while 0 <= index < len(old.lines) and index not in wanted:
                    if not self._is_missing_structure(index):
                        break
                    wanted.add(index)
                    index += direction
        return wanted

    def _is_missing_structure(self, index: int) -> bool:
        places, old = self.places, self.places.old
        if index not in places.old_owners:
            return places.sides.stayed[index] == GONE
        if old.is_generated(index):  # the host's present block stands for the old one
            return old.lines[old.unit(index).start] not in self.sides.new
        is_structure = index >= old.body_start and not (old.is_content(index) or old.level(index))
        return is_structure and index not in places.pairs

    def _doubles(self, gone: Collection[int]) -> set[int]:
        """Those that stood twice in one place, and still stand there once."""
        places, old = self.places, self.places.old
        twins = {index for index in gone if places.old_forms[index] in places.new_form_set}
        if twins:
            present = {(old.place(index), places.old_forms[index]) for index in places.pairs}
            twins = {
                index for index in twins if (old.place(index), places.old_forms[index]) in present
            }
        # A line that is repeated in a record which went, or in code, said something there.
        owners = places.old_owners
        emptied = {owners[i] for i in gone if i not in twins} if twins else set()
        return {
            index
            for index in twins
            if index not in emptied
            and (owners[index] in places.homes or owners[index] not in emptied)
            and not (old.unit_kind(index) == "fence" and owners[index] in places.homes)
        }

    def _rewrapped(self, gone: list[int]) -> set[int]:
        """Those whose words stand in their own section still, broken into other lines."""
        places, old, new = self.places, self.places.old, self.places.new
        if len(gone) * sum(map(len, new.lines)) > _MAX_SEARCH:
            return set()
        sections: dict[int, list[str]] = {}
        for index in new.content:
            heading = new.heading(index)
            sections.setdefault(TOP if heading is None else heading, []).append(
                places.new_forms[index]
            )
        flows = {heading: _flow(forms) for heading, forms in sections.items()}
        found = set()
        for index in gone:
            heading, form = old.heading(index), places.old_forms[index]
            flow = flows.get(places.homes.get(TOP if heading is None else heading, GONE), "")
            paragraph = [places.old_forms[line] for line in old.paragraph(index)]
            # A line that stands whole under another parent is not this one wrapped anew.
            runs = [[form], paragraph] if form not in places.new_form_set else []
            if any(len(text) > _SHORTEST_WRAP and text in flow for text in map(_flow, runs)):
                found.add(index)
        return found


def _flow(forms: list[str]) -> str:
    return f" {' '.join(forms).replace('. ', ' ')} "
