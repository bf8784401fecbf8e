"""A line's life: followed forward for rollback, and backward for `why`."""

from __future__ import annotations

import xxhash

from gitmem.history import queries
from gitmem.history.versions import LIVE
from gitmem.record import Record
from gitmem.store.index import Step
from gitmem.text import markdown
from gitmem.text.formats.entries import parse_entries
from gitmem.text.formats.message import OUTSIDE_KINDS, is_id, make_id
from gitmem.text.lines import likeness
from gitmem.text.lines.matching import GONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gitmem.history.versions import Versions

Place = tuple[Step, int]  # a line of the version that a step left
_NEARBY = 3  # a hook records the two halves of a move this few edits apart


class FollowedLine:
    """One line that a change added. `places` ends up holding where it stands now."""

    def __init__(self, step: Step, index: int, text: str) -> None:
        self.step, self.index, self.text = step, index, text
        self.places: list[tuple[str, int]] = []


class LineChange(Record):
    """A change that made a line what it is: added, reworded, moved or restored it."""

    step: Step
    index: int
    action: str


class Lineage:
    def __init__(self, versions: Versions) -> None:
        self._versions = versions
        self._store = versions.store
        # Followed lines that a step took away: its number, path and old index.
        self.taken: set[tuple[int, str, int]] = set()

    # Forward

    def follow(self, followed_lines: Iterable[FollowedLine]) -> None:
        """Find where each line stands now, through every later version and across moves."""
        pending = [((followed.step, followed.index), followed) for followed in followed_lines]
        seen: set[tuple[int, str, int]] = set()
        while pending:
            path = pending[0][0][0].path
            seeds: dict[int, list[tuple[int, FollowedLine]]] = {}
            for (step, index), followed in pending:
                if step.path == path and (step.seq, path, id(followed)) not in seen:
                    seen.add((step.seq, path, id(followed)))
                    seeds.setdefault(step.seq, []).append((index, followed))
            pending = [entry for entry in pending if entry[0][0].path != path]
            if seeds:
                pending += self._follow_in_file(path, seeds)

    def _follow_in_file(
        self, path: str, seeds: dict[int, list[tuple[int, FollowedLine]]]
    ) -> list[tuple[Place, FollowedLine]]:
        """Returns the lines that went on in other files."""
        # Kept by blob, so that the two sides of a merge are followed apart.
        held: dict[str | None, list[tuple[int, FollowedLine]]] = {}
        removed_lines: list[tuple[Step, str, FollowedLine]] = []
        moved_out: list[tuple[Place, FollowedLine]] = []
        for step in self._versions.steps_of(path, min(seeds) - 1):
            here = list(seeds.get(step.seq, ()))
            for source in {step.old, step.other} - {None}:
                if not held.get(source):
                    continue
                sides = self._versions.sides(source, step.new)
                gone = []
                for index, followed in held[source]:
                    if sides.stayed[index] == GONE:
                        self.taken.add((step.seq, path, index))
                    if (now := sides.follow(index)) != GONE:
                        here.append((now, followed))
                    else:
                        gone.append((index, followed))
                moved = self._arrivals(step, [i for i, _ in gone]) if source == step.old else {}
                moved_out += [
                    (moved[index], followed) for index, followed in gone if index in moved
                ]
                removed_lines += [(step, sides.old[i], followed) for i, followed in gone]
            if removed_lines and step.kind in ("restore", "rollback"):
                here += self._revived(step, removed_lines)
            held[step.new] = list(dict.fromkeys(here))
        for index, followed in held.get(self._versions.current(path), ()):
            if (path, index) not in followed.places:
                followed.places.append((path, index))
        return moved_out

    def _revived(
        self, step: Step, removed_lines: list[tuple[Step, str, FollowedLine]]
    ) -> Iterator[tuple[int, FollowedLine]]:
        sides = self._versions.sides(step.old, step.new)
        free = list(sides.came)
        for entry in list(removed_lines):
            remover, text, followed = entry
            index = next((i for i in free if sides.new[i] == text), None)
            if index is not None and remover.seq < step.seq and self._undoes(step, remover):
                free.remove(index)
                removed_lines.remove(entry)
                yield index, followed

    def _undoes(self, step: Step, earlier: Step) -> bool:
        if step.kind == "restore":
            return True
        reverted = queries.change(self._store, step.seq).trailers("Reverts")
        return queries.change(self._store, earlier.seq).id in reverted

    def _arrivals(self, step: Step, gone: list[int]) -> dict[int, Place]:
        """Where lines that left a file in this step turned up in another."""
        if not gone:
            return {}
        if step.kind == "distill":
            return self._distilled_to(step, gone)
        lines = self._versions.lines(step.old)
        removed = self._versions.sides(step.old, step.new).removed
        pairs = self._counterparts(step, {index: lines[index] for index in removed}, forward=True)
        return {index: pairs[index] for index in gone if index in pairs}

    def _distilled_to(self, step: Step, gone: list[int]) -> dict[int, Place]:
        blocks = self.distilled(step.seq)
        moved: dict[int, Place] = {}
        for span, entry in parse_entries(self._versions.lines(step.old)):
            if span.start in gone and entry.id in blocks:
                target, lines = blocks[entry.id]
                moved |= {old: (target, new) for old, new in zip(span, lines, strict=False)}
        return moved

    def distilled(self, seq: int) -> dict[str | None, tuple[Step, range]]:
        """For each entry of a distillation, the lines that it became."""
        sources = [
            v.split(" ", 1) for v in queries.change(self._store, seq).trailers("Source-Entry")
        ]
        blocks: dict[str | None, tuple[Step, range]] = {}
        for step in self._versions.steps_in(seq):
            entries = [entry for entry, *target in sources if target == [step.path]]
            if entries:
                # They were appended in the order of their trailers.
                lines, start = self._versions.lines(step.new), len(self._versions.lines(step.old))
                spans = markdown.item_spans(lines, start)
                blocks |= {e: (step, span) for e, span in zip(entries, spans, strict=False)}
        return blocks

    # Moves between files

    def renamed_to(self, step: Step) -> str | None:
        """Where a file that this step deleted went, in the same change."""
        return None if step.new else self._versions.renames(step.seq).get(step.path)

    def present_name(self, step: Step) -> str:
        """The file that a step changed, through any later renames."""
        path, after = step.path, step.seq
        while self._versions.current(path) is None:
            later = self._versions.steps_of(path, after)
            target = self.renamed_to(later[-1]) if later else None
            if target is None:
                return step.path
            path, after = target, later[-1].seq
        return path

    def _counterparts(self, step: Step, texts: dict[int, str], forward: bool) -> dict[int, Place]:
        """Pair lines with those that other files gained (`forward`) or lost, at the time."""
        found: dict[int, Place] = {}
        is_checkpoint = self._store.layout.is_checkpoint
        for seq in (step.seq, *self._nearby(step)):
            places: list[Place] = []
            offered: dict[int, str] = {}
            for other in self._versions.steps_in(seq):
                if other.path == step.path or is_checkpoint(other.path) != is_checkpoint(step.path):
                    continue
                pair = (step.old, other.new) if forward else (step.new, other.old)
                is_gone = (step.new or other.old) if forward else (step.old or other.new)
                if (
                    pair[0] == pair[1] and not is_gone
                ):  # renamed and no more, so each line is in its place
                    return {index: (other, index) for index in texts}
                sides = self._versions.sides(other.old, other.new)
                for index in sides.added if forward else sides.removed:
                    offered[len(places)] = (sides.new if forward else sides.old)[index]
                    places.append((other, index))
            wanted = {
                index: text
                for index, text in texts.items()
                if index not in found and not markdown.is_structure(text)
            }
            for index, position in likeness.moves(wanted, offered).items():
                # Across changes, only the very same words are evidence of a move.
                is_same = likeness.fingerprint(wanted[index]) == likeness.fingerprint(
                    offered[position]
                )
                if is_same or (seq == step.seq and step.kind != "rollback"):
                    found[index] = places[position]
        return found

    def _nearby(self, step: Step) -> list[int]:
        """The outside edits recorded around this one, with no snapshot in between."""
        if step.kind not in OUTSIDE_KINDS:
            return []
        nearby = []
        if step.kind == "edit" and step.seq != LIVE:
            later = queries.outside_changes_beside(self._store, step.seq, _NEARBY, later=True)
            for seq, kind in [*later, (LIVE, "edit")][:_NEARBY]:
                nearby.append(seq)
                if kind == "snapshot":
                    break
        for seq, kind in queries.outside_changes_beside(
            self._store, step.seq, _NEARBY, later=False
        ):
            if kind == "snapshot":
                break
            nearby.append(seq)
        return nearby

    # Backward

    def trace(self, path: str, index: int, before: Step | None = None) -> Iterator[LineChange]:
        """What made a line, newest first, down to the change that added it.

        The line is one of the live file, or of the version that `before` started from.
        """
        blob = before.old if before else self._versions.current(path)
        limit = before.seq if before else LIVE + 1
        visited = set()
        while (path, limit) not in visited:
            visited.add((path, limit))
            earlier = [step for step in self._versions.steps_of(path) if step.seq < limit]
            for position in reversed(range(len(earlier))):
                step = earlier[position]
                if step.new != blob:
                    continue  # the other side of a merge
                source, origin = self._source(step, index)
                if origin == GONE:
                    break
                sides = self._versions.sides(source, step.new)
                if sides.old[origin].rstrip() != sides.new[index].rstrip():
                    yield LineChange(step=step, index=index, action="reworded")
                blob, index = source, origin
            else:
                return
            action, place = self._came_from(step, index, earlier[:position])
            yield LineChange(step=step, index=index, action=action)
            if place is None:
                return
            path, blob, limit, index = place[0].path, place[0].old, place[0].seq, place[1]

    def _source(self, step: Step, index: int) -> tuple[str | None, int]:
        """The parent version that had this line, preferring one that had it word for word."""
        text = self._versions.lines(step.new)[index]
        options = [
            (source, origin)
            for source in (step.old, step.other)
            if source and (origin := self._versions.sides(source, step.new).origin(index)) != GONE
        ]
        exact = [option for option in options if self._versions.lines(option[0])[option[1]] == text]
        return (exact or options)[0] if options else (None, GONE)

    def _came_from(self, step: Step, index: int, earlier: list[Step]) -> tuple[str, Place | None]:
        """The action, and the line's place in the version that some step started from."""
        text = self._versions.lines(step.new)[index]
        if step.kind in ("restore", "rollback"):
            for remover in reversed(earlier):
                if text in self._versions.lines(remover.old) and self._undoes(step, remover):
                    sides = self._versions.sides(remover.old, remover.new)
                    for old in sides.left:
                        if sides.old[old] == text:
                            return "restored", (remover, old)
        is_new = step.kind in ("wal", "checkpoint", "distill")
        if not is_new and (place := self._counterparts(step, {index: text}, False).get(index)):
            return "moved", place
        return "added", None

    def identify(
        self, path: str, index: int, carried: str | None, before: Step | None = None
    ) -> str | None:
        """An entry's ID: the one it carries, or one derived from where it was first recorded."""
        if is_id(carried or ""):
            return carried
        events = list(self.trace(path, index, before))
        if not events or events[-1].step.seq == LIVE:
            return None
        birth = events[-1]
        change = queries.change(self._store, birth.step.seq)
        seed = f"{change.id or change.commit} {birth.step.path} {birth.index}"
        day = (change.id or "00000000")[:8]
        return make_id(day, xxhash.xxh3_64_digest(seed.encode(errors="replace")))
