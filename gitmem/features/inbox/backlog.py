"""One file's text as it was last ruled on, and which change made each difference since.

A ruling names lines by the change that added or removed them, never by their words or by a
hash. So it means the same on every machine, and after `forget` has rewritten history.
"""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.lines.matching import GONE, match

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterator, Sequence

    # A change's ID, a line's place among those that it added or removed, and their number.
    # Plain tuples, since thousands go through the cache at each call.
    Mark = tuple[str, int, int]
    Marks = dict[int, list[Mark]]  # by line; the last mark is the one that counts

UNKNOWN_MARK = ("?", 0, 0)  # of a difference that no single change accounts for


class Backlog(Record):
    blob: str | None  # the file now
    ruled_blob: str | None  # the last version that was ruled on whole
    ruled_lines: list[str] | None = None  # set once only some differences from it are ruled on
    is_executable: bool = False
    last: list[str] = []  # the IDs of the last guest's change to it, and of the last of all
    came: dict[str, list[Mark]] = {}
    went: dict[str, list[Mark]] = {}
    was: dict[str, str] = {}  # a reworded line's first form
    corrected: dict[str, str] = {}  # the form that a person's correction gave a waiting line

    @property
    def is_clear(self) -> bool:
        return self.ruled_lines is None and self.blob == self.ruled_blob

    def rule_whole(self, blob: str | None) -> None:
        self.ruled_blob, self.ruled_lines = blob, None

    def note(self, change: str, old: list[str], new: list[str], other: list[str] | None) -> None:
        """Mark the lines that a change added and removed. `other` is a merge's second parent."""
        left, came = unmatched(old, new, match(old, new))
        before, after = set(map(str.rstrip, old)), set(map(str.rstrip, new))
        if other is not None:
            theirs = set(map(str.rstrip, other))
            left = [i for i in left if (x := old[i].rstrip()) in theirs and x not in after]
            came = [i for i in came if (x := new[i].rstrip()) not in theirs and x not in before]
        gone = {old[index].rstrip() for index in left}
        inherited = self._follow_rewordings(old, new) if left and came else {}
        for number, index in enumerate(left):
            text = old[index].rstrip()
            if text not in after and text in self.came:
                self.went.pop(text, None)
            self.went.setdefault(text, []).append((change, number, len(left)))
        for number, index in enumerate(came):
            text = new[index].rstrip()
            if text in gone and self.came.get(text):
                continue  # whoever moved it did not write it
            if text not in before and text in self.went:
                del self.went[text]
                self.came.pop(text, None)
            marks = self.came.setdefault(text, [])
            marks += [*inherited.get(index, ()), (change, number, len(came))]

    def _follow_rewordings(self, old: list[str], new: list[str]) -> Marks:
        """A guest's line stays a guest's, whoever rewords it."""
        from gitmem.text.lines.align import Alignment

        inherited = {}
        for source, target in Alignment(old, new).reworded.items():
            text = old[source].rstrip()
            inherited[target] = list(self.came.get(text, ()))
            self.was[new[target].rstrip()] = self.was.get(text, text)
            if text in self.corrected:
                self.corrected[new[target].rstrip()] = self.corrected[text]
        return inherited

    def carry_over(self, waiting: Sides, corrected: list[str]) -> list[str]:
        """A waiting line stays its writer's when a person corrects some of its words.

        Returns the text before the correction, with only those lines corrected.
        """
        old, lines = waiting.new, []
        for old_gap, new_gap in Sides(self, old, corrected).gaps():
            forms = _forms(old, old_gap, corrected, new_gap)
            for index in old_gap:
                if index not in waiting.came or index not in forms:
                    lines.append(old[index])
                    continue
                text, line = old[index].rstrip(), corrected[forms[index]]
                self.came.setdefault(line.rstrip(), []).extend(waiting.came[index])
                self.was[line.rstrip()] = self.was.get(text, text)
                self.corrected[line.rstrip()] = line
                lines.append(line)
            lines += old[old_gap.stop : old_gap.stop + 1]
        return lines

    def settle(
        self, sides: Sides, blob: str | None, is_ruled: Callable[[str, list[Mark]], bool]
    ) -> None:
        """Rule on those differences from the version `blob` whose sign and marks say so."""
        came = {index for index, marks in sides.came.items() if is_ruled("+", marks)}
        left = {index for index, marks in sides.left.items() if is_ruled("-", marks)}
        first_forms = {self.was.get(sides.new[index].rstrip()) for index in came}
        left.update(index for index in sides.left if sides.old[index].rstrip() in first_forms)
        for indexes, lines, marked, known in (
            (came, sides.new, sides.came, self.came),
            (left, sides.old, sides.left, self.went),
        ):
            for index in indexes:
                text = lines[index].rstrip()
                known[text] = [mark for mark in known.get(text, ()) if mark not in marked[index]]
        for index in came:
            self.was.pop(sides.new[index].rstrip(), None)
            self.corrected.pop(sides.new[index].rstrip(), None)
        self._accept(sides, blob, left, came)

    def reorder(self, sides: Sides, blob: str | None, mover: str | None = None) -> None:
        """Accept the new place of each line that no change is known to have moved, or `mover`."""
        movers = (UNKNOWN_MARK[0], mover)
        left, came = (
            {index: lines[index].rstrip() for index in marked if marked[index][-1][0] in movers}
            for lines, marked in ((sides.old, sides.left), (sides.new, sides.came))
        )
        places: dict[str, list[int]] = {}
        for index, text in came.items():
            places.setdefault(text, []).append(index)
        moves = {index: free.pop() for index, text in left.items() if (free := places.get(text))}
        self._accept(sides, blob, set(moves), set(moves.values()))

    def accept_brought(self, sides: Sides, blob: str | None, change: str) -> None:
        """Accept the lines that a change added, unless they repeat one that was ruled on."""
        ruled = set(map(str.rstrip, sides.old))
        brought = {index for index, marks in sides.came.items() if marks[-1][0] == change}
        self._accept(sides, blob, set(), {i for i in brought if sides.new[i].rstrip() not in ruled})

    def _accept(self, sides: Sides, blob: str | None, left: set[int], came: set[int]) -> None:
        if len(came) == len(sides.came) and len(left) == len(sides.left):
            self.rule_whole(blob)
        elif came or left:
            self.ruled_lines = sides.mixed(sides.left.keys() - left, came)

    def prune(self, ruled: list[str], now: list[str]) -> None:
        """Drop what is known of lines that came and went."""
        before, after = set(map(str.rstrip, ruled)), set(map(str.rstrip, now))
        self.came = {text: marks for text, marks in self.came.items() if marks and text in after}
        self.went = {text: marks for text, marks in self.went.items() if marks and text in before}
        self.was = {text: first for text, first in self.was.items() if text in after}
        self.corrected = {text: form for text, form in self.corrected.items() if text in after}


def _forms(old: list[str], old_gap: range, new: list[str], new_gap: range) -> dict[int, int]:
    """Which line a correction made of which. It works in place, however unlike the two are."""
    if len(old_gap) == len(new_gap):
        return dict(zip(old_gap, new_gap, strict=True))
    from gitmem.text.lines.align import Alignment

    sides = Alignment([old[index] for index in old_gap], [new[index] for index in new_gap])
    return {old_gap[source]: new_gap[target] for source, target in sides.reworded.items()}


def unmatched(
    old: Sequence[str], new: Sequence[str], stayed: list[int]
) -> tuple[list[int], list[int]]:
    """The lines that left and those that came, without blank ones."""
    kept = set(stayed)
    return (
        [index for index, place in enumerate(stayed) if place == GONE and old[index].strip()],
        [index for index, line in enumerate(new) if index not in kept and line.strip()],
    )


class Sides:
    """The text that was ruled on beside a later one, with the marks of each differing line."""

    def __init__(self, backlog: Backlog, old: list[str], new: list[str]) -> None:
        self.old, self.new, self.was = old, new, backlog.was
        if new[: len(old)] == old:  # as after most changes, and then there is nothing to compare
            self.stayed = list(range(len(old)))
        else:
            from gitmem.text.lines.align import Alignment

            self.stayed = Alignment(old, new).stayed
        left, came = unmatched(old, new, self.stayed)
        self.left = _marked(old, left, backlog.went)
        self.came = _marked(new, came, backlog.came)

    def mixed(self, old_lines: Collection[int], new_lines: Collection[int]) -> list[str]:
        """The lines that both sides have, and of the others only those given."""
        result: list[str] = []
        for old_gap, new_gap in self.gaps():
            is_old = any(index in old_lines for index in old_gap)
            is_new = all(index in new_lines for index in new_gap if index in self.came)
            olds = _with_blanks(self.old, old_gap, old_lines, is_old)
            news = _with_blanks(self.new, new_gap, new_lines, is_new and not is_old)
            result += self._interleaved(old_gap, new_gap, olds, news)
            result += self.new[new_gap.stop : new_gap.stop + 1]
        return result

    def with_their_blanks(self, new_lines: Collection[int]) -> list[int]:
        """These new lines, and the blank ones that came with them."""
        gaps = (gap for _, gap in self.gaps() if gap)
        return [index for gap in gaps for index in _with_blanks(self.new, gap, new_lines, False)]

    def gaps(self) -> Iterator[tuple[range, range]]:
        """What stands on each side before each common line, and after the last."""
        old = new = 0
        for index, place in [*enumerate(self.stayed), (len(self.old), len(self.new))]:
            if place != GONE:
                yield range(old, index), range(new, place)
                old, new = index + 1, place + 1

    def _interleaved(
        self, old_gap: range, new_gap: range, olds: list[int], news: list[int]
    ) -> list[str]:
        """A reworded line shows where the old lines around it belong among the new."""
        order = [(0, 0, index, self.old[index]) for index in olds]
        if olds and news:
            from gitmem.text.lines.align import Alignment

            old, new = (
                self.old[old_gap.start : old_gap.stop],
                self.new[new_gap.start : new_gap.stop],
            )
            pairs = Alignment(old, new).reworded
            places, place = {}, 0
            for index in old_gap:
                paired = pairs.get(index - old_gap.start)
                if paired is not None:
                    place = max(place, new_gap.start + paired)
                places[index] = (place, 0 if paired is not None else 2 if place else 0)
            order = [(*places[index], index, self.old[index]) for index in olds]
        order += [(index, 1, index, self.new[index]) for index in news]
        return [line for *_, line in sorted(order)]


def _with_blanks(lines: list[str], gap: range, wanted: Collection[int], alone: bool) -> list[int]:
    """A blank line goes with the next line of its gap, or else the one before.

    `alone` says whether to take a gap that has nothing but blank lines.
    """
    filled = [index for index in gap if lines[index].strip()]
    is_taken = filled[-1] in wanted if filled else alone
    taken = []
    for index in reversed(gap):
        if lines[index].strip():
            is_taken = index in wanted
        if is_taken:
            taken.append(index)
    return taken[::-1]


def _marked(lines: list[str], indexes: list[int], known: dict[str, list[Mark]]) -> Marks:
    """Where one text differs in several places, each takes the mark that fits its neighbours."""
    places: dict[str, list[int]] = {}
    for index in indexes:
        places.setdefault(lines[index].rstrip(), []).append(index)
    found = {
        where[0]: known.get(text) or [UNKNOWN_MARK]
        for text, where in places.items()
        if len(where) == 1
    }
    free = {text: list(known.get(text, ())) for text, where in places.items() if len(where) > 1}
    for position, index in enumerate(indexes if free else ()):
        if index in found:
            continue
        text = lines[index].rstrip()
        fitting = [
            (change, number - step, total)
            for step in (-1, 1)
            if 0 <= position + step < len(indexes)
            for change, number, total in found.get(indexes[position + step], [])[-1:]
        ]
        options = [mark for mark in fitting if mark in free[text]] or free[text][:1]
        if options:
            free[text].remove(options[0])
        found[index] = options[:1] or known.get(text, [])[-1:] or [UNKNOWN_MARK]
    return dict(sorted(found.items()))
