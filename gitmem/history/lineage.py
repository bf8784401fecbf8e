"""A line's life: followed forward for rollback, and backward for `why`."""

from __future__ import annotations

from contextlib import contextmanager
from functools import cache, partial

import xxhash

from gitmem.history import queries
from gitmem.history.cached import HistoryCache
from gitmem.history.moved_lines import MovedLines, Place, ReturnedLines, shared_lines
from gitmem.history.queries import LIVE
from gitmem.record import Record
from gitmem.store.index import Step
from gitmem.text import markdown
from gitmem.text.formats.entries import entry_id
from gitmem.text.formats.message import UNDO_KINDS, is_id, make_id
from gitmem.text.matching import GONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gitmem.history.versions import Versions

_MOVES = "moved-lines"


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
        self.versions = versions
        self._store = versions.store
        # Followed lines that a step took away, by its number, path and old index.
        self.taken: dict[tuple[int, str, int], list[FollowedLine]] = {}
        # Thousands of lines ask the same questions, so a lineage holds for one state of history.
        self._change = cache(partial(queries.change, self._store))
        self._steps_of = cache(versions.steps_of)
        self._counterparts = MovedLines(versions).counterparts
        self.returned = ReturnedLines(versions).of
        self._current = cache(versions.current)
        self.distilled = cache(partial(shared_lines, versions))
        self._moves: dict[tuple[int, str], dict[int, Place]] = {}

    # Forward

    def follow(self, followed_lines: Iterable[FollowedLine]) -> None:
        """Find where each line stands now, through every later version and across moves."""
        pending = [((followed.step, followed.index), followed) for followed in followed_lines]
        seen: set[tuple[int, str, int]] = set()
        while pending:
            seeds: dict[str, dict[int, list[tuple[int, FollowedLine]]]] = {}
            for (step, index), followed in pending:
                if (step.seq, step.path, id(followed)) not in seen:
                    seen.add((step.seq, step.path, id(followed)))
                    in_file = seeds.setdefault(step.path, {})
                    in_file.setdefault(step.seq, []).append((index, followed))
            pending = [line for path in seeds for line in self._follow_in_file(path, seeds[path])]

    def _follow_in_file(
        self, path: str, seeds: dict[int, list[tuple[int, FollowedLine]]]
    ) -> list[tuple[Place, FollowedLine]]:
        """Returns the lines that went on in other files."""
        # Kept by blob, so that the two sides of a merge are followed apart.
        held: dict[str | None, list[tuple[int, FollowedLine]]] = {}
        removed_lines: dict[tuple[int, int], list[FollowedLine]] = {}  # by change and old index
        moved_out: list[tuple[Place, FollowedLine]] = []
        for step in self.versions.steps_of(path, min(seeds) - 1):
            here = list(seeds.get(step.seq, ()))
            for source in {step.old, step.other} - {None}:
                if not held.get(source):
                    continue
                sides = self.versions.diff(step.path, source, step.new)
                gone = []
                for index, followed in held[source]:
                    if (now := sides.follow(index)) != GONE:
                        here.append((now, followed))
                    else:
                        gone.append((index, followed))
                        self.taken.setdefault((step.seq, path, index), []).append(followed)
                moved = self._arrivals(step, [i for i, _ in gone]) if source == step.old else {}
                moved_out += [
                    (moved[index], followed) for index, followed in gone if index in moved
                ]
                for index, followed in gone if source == step.old else ():
                    removed_lines.setdefault((step.seq, index), []).append(followed)
            here += self._revived(step, path, removed_lines)
            held[step.new] = list(dict.fromkeys(here))
        for index, followed in held.get(self._current(path), ()):
            if (path, index) not in followed.places:
                followed.places.append((path, index))
        if removed_lines and self._store.layout.is_private(path):
            # A session's lines may have come back in a file of another name.
            for step in queries.steps(self._store, kind=UNDO_KINDS, after=min(seeds)):
                if step.path != path and self._store.layout.is_private(step.path):
                    revived = self._revived(step, path, removed_lines)
                    moved_out += [((step, index), followed) for index, followed in revived]
        return moved_out

    def _revived(
        self, step: Step, path: str, removed_lines: dict[tuple[int, int], list[FollowedLine]]
    ) -> list[tuple[int, FollowedLine]]:
        """The followed lines, once removed from `path`, that this step brought back."""
        take = removed_lines.pop if step.kind in UNDO_KINDS else removed_lines.get  # git repeats
        return [
            (index, followed)
            for index, (remover, old) in (self.returned(step) if removed_lines else {}).items()
            if remover.path == path
            for followed in take((remover.seq, old), [])
        ]

    def back_again(self, steps: list[Step]) -> dict[tuple[int, str, int], list[tuple[str, int]]]:
        """Lines that these steps removed and an undo has returned, and where they stand now.

        They are given by change number, path and old index.
        """
        removers = {(step.seq, step.path) for step in steps if step.old}
        paths, is_private = {path for _, path in removers}, self._store.layout.is_private
        has_private = any(map(is_private, paths))
        after = min((seq for seq, _ in removers), default=LIVE)
        found = []
        for step in queries.steps(self._store, kind=UNDO_KINDS, after=after):
            if step.path in paths or (has_private and is_private(step.path)):
                for index, (remover, old) in self.returned(step).items():
                    if (remover.seq, remover.path) in removers:
                        found.append(
                            ((remover.seq, remover.path, old), FollowedLine(step, index, ""))
                        )
        self.follow(followed for _, followed in found)
        places: dict[tuple[int, str, int], list[tuple[str, int]]] = {}
        for line, followed in found:
            places.setdefault(line, []).extend(followed.places)
        return places

    def _arrivals(self, step: Step, gone: list[int]) -> dict[int, Place]:
        """Where lines that left a file in this step turned up in another."""
        if not gone:
            return {}
        if step.kind == "distill":
            return self._distilled_to(step, gone)
        lines = self.versions.lines(step.old)
        removed = self.versions.diff_of(step).removed
        pairs = self._counterparts(step, {index: lines[index] for index in removed}, forward=True)
        return {index: pairs[index] for index in gone if index in pairs}

    def _distilled_to(self, step: Step, gone: list[int]) -> dict[int, Place]:
        blocks = self.distilled(step.seq)
        moved: dict[int, Place] = {}
        old_lines = self.versions.lines(step.old)
        for span in markdown.item_spans(old_lines) if blocks else ():
            if span.start not in gone:
                continue
            entry = self.identify(step.path, span.start, entry_id(old_lines[span.start]), step)
            if entry in blocks:
                target, lines = blocks[entry]
                moved |= {old: (target, new) for old, new in zip(span, lines, strict=False)}
        return moved

    # Renamed files

    def renamed_to(self, step: Step) -> str | None:
        """Where a file that this step deleted went, in the same change."""
        return None if step.new else self.versions.renames(step.seq).get(step.path)

    def present_name(self, step: Step) -> str:
        """The file that a step changed, through any later renames."""
        path, after = step.path, step.seq
        while self.versions.current(path) is None:
            later = self.versions.steps_of(path, after)
            target = self.renamed_to(later[-1]) if later else None
            if target is None:
                return step.path
            path, after = target, later[-1].seq
        return path

    # Backward

    def trace(self, path: str, index: int, before: Step | None = None) -> Iterator[LineChange]:
        """What made a line, newest first, down to the change that added it.

        The line is one of the live file, or of the version that `before` started from.
        """
        blob = before.old if before else self._current(path)
        limit = before.seq if before else LIVE + 1
        visited = set()
        while (path, limit) not in visited:
            visited.add((path, limit))
            for step in reversed(self._steps_of(path)):
                if step.seq >= limit or step.new != blob:
                    continue  # later, or the other side of a merge
                source, origin = self._source(step, index)
                if origin == GONE or (step.kind == "edit" and index in self.returned(step)):
                    break
                sides = self.versions.diff(step.path, source, step.new)
                if sides.old[origin].rstrip() != sides.new[index].rstrip():
                    yield LineChange(step=step, index=index, action="reworded")
                blob, index = source, origin
            else:
                return
            action, place = self._came_from(step, index)
            yield LineChange(step=step, index=index, action=action)
            if place is None:
                return
            path, blob, limit, index = place[0].path, place[0].old, place[0].seq, place[1]

    def _source(self, step: Step, index: int) -> tuple[str | None, int]:
        """The parent version that had this line, preferring one that had it word for word."""
        text = self.versions.lines(step.new)[index]
        sources = filter(None, (step.old, step.other))
        origins = ((b, self.versions.diff(step.path, b, step.new).origin(index)) for b in sources)
        options = [(source, origin) for source, origin in origins if origin != GONE]
        exact = [option for option in options if self.versions.lines(option[0])[option[1]] == text]
        return (exact or options)[0] if options else (None, GONE)

    def _came_from(self, step: Step, index: int) -> tuple[str, Place | None]:
        """The action, and the line's place in the version that some step started from."""
        if place := self.returned(step).get(index):
            return "restored", place
        if step.kind in ("wal", "checkpoint", "distill"):
            return "added", None
        if (step.seq, step.path) not in self._moves:
            sides = self.versions.diff_of(step)
            added = {i: sides.new[i] for i in sides.added}
            self._moves[step.seq, step.path] = self._counterparts(step, added, forward=False)
        place = self._moves[step.seq, step.path].get(index)
        return "moved" if place else "added", place

    @contextmanager
    def remembering_moves(self) -> Iterator[None]:
        """For many traces. Up to the last snapshot, it is settled where each line came from."""
        saved = HistoryCache(self._store, _MOVES, vars(self._store.settings))
        snapshot = queries.newest(self._store, kind="snapshot")
        rows = (saved.load() or (0, {}))[1]
        for key, moves in rows.items():
            self._moves[key] = {index: (Step(**step), old) for index, step, old in moves}
        yield
        fresh = {
            key: [(index, vars(step), old) for index, (step, old) in moves.items()]
            for key, moves in self._moves.items()
            if snapshot and key[0] <= snapshot.seq and key not in rows
        }
        if snapshot and fresh:
            saved.save(snapshot, rows | fresh)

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
        change = self._change(birth.step.seq)
        seed = f"{change.id or change.commit} {birth.step.path} {birth.index}"
        day = (change.id or "00000000")[:8]
        return make_id(day, xxhash.xxh3_64_digest(seed.encode(errors="replace")))
