"""Lines that a step brought from elsewhere: another file, an earlier version, or a session."""

from __future__ import annotations

from functools import cache

from gitmem.history import queries
from gitmem.history.git_trailers import GIT
from gitmem.history.pending import read_proposal
from gitmem.history.queries import LIVE
from gitmem.history.session_files import identify
from gitmem.note.diff import moved_between
from gitmem.note.forms import is_prose
from gitmem.store.index import Step
from gitmem.text import likeness, markdown
from gitmem.text.formats.message import OUTSIDE_KINDS, UNDO_KINDS, source_entry
from gitmem.text.likeness import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterator

    from gitmem.history.versions import Versions
    from gitmem.note.note import Note
    from gitmem.store.index import Change

Place = tuple[Step, int]  # a line of the version that a step left
_NEARBY = 3  # a hook records the two halves of a move this few edits apart


class MovedLines:
    """Lines that left one file and arrived in another."""

    def __init__(self, versions: Versions) -> None:
        self._versions, self._store = versions, versions.store
        self._whole_files = cache(self._find_whole_files)
        self._offers = cache(self._find_offers)

    def counterparts(self, step: Step, texts: dict[int, str], forward: bool) -> dict[int, Place]:
        """Pair lines with those that other files gained (`forward`) or lost, at the time."""
        found: dict[int, Place] = {}
        is_checkpoint = cache(self._store.layout.is_checkpoint)  # asked for each line on offer
        is_in_checkpoint = is_checkpoint(step.path)
        for seq in (step.seq, *self._nearby(step)):
            whole = self._whole_files(seq, forward).get(step.old if forward else step.new)
            is_rename = whole and whole.path != step.path and not (step.old and step.new)
            if whole and is_rename and is_checkpoint(whole.path) == is_in_checkpoint:
                return {index: (whole, index) for index in texts}  # each line is in its place
            places: list[Place] = []
            offered: dict[int, str] = {}
            for other, index, text in self._offers(seq, forward):
                if other.path != step.path and is_checkpoint(other.path) == is_in_checkpoint:
                    offered[len(places)] = text
                    places.append((other, index))
            if not offered:
                continue
            wanted = {
                index: text
                for index, text in texts.items()
                if index not in found and not markdown.is_structure(text)
            }
            # Across changes, only the very same words are evidence of a move.
            may_be_reworded = seq == step.seq and step.kind != "rollback"
            by_file: dict[str, tuple[Step, dict[int, int]]] = {}
            for index, position in likeness.moves(wanted, offered, may_be_reworded).items():
                other, there = places[position]
                by_file.setdefault(other.path, (other, {}))[1][index] = there
            for other, alike in by_file.values():
                pairs = self._by_structure(step, other, alike, forward)
                found = {i: (other, j) for i, j in pairs.items() if i in texts} | found
        return found

    def _by_structure(
        self, step: Step, other: Step, alike: dict[int, int], forward: bool
    ) -> dict[int, int]:
        """Marks and details have gone to another file only with their parents."""
        giver, taker = map(self._versions.diff_of, (step, other) if forward else (other, step))
        alike = alike if forward else {there: index for index, there in alike.items()}
        pairs = moved_between(giver, taker, alike)
        return pairs if forward else {now: index for index, now in pairs.items()}

    def _find_whole_files(self, seq: int, made: bool) -> dict[str | None, Step]:
        """By blob, the files that a change made, or else those that it deleted."""
        return {
            step.new if made else step.old: step
            for step in reversed(self._versions.steps_in(seq))
            if not (step.old if made else step.new)
        }

    def _find_offers(self, seq: int, gained: bool) -> list[tuple[Step, int, str]]:
        """The lines that the files of a change gained, or else those that they lost."""
        offers = []
        for step in self._versions.steps_in(seq):
            if (step.new if gained else step.old) and is_prose(step.path):
                sides = self._versions.diff_of(step)
                lines, indexes = (sides.new, sides.added) if gained else (sides.old, sides.removed)
                offers += [(step, index, lines[index]) for index in indexes]
        return offers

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


class ReturnedLines:
    """Lines that a restore, a rollback or git put back, and the changes that had removed them."""

    def __init__(self, versions: Versions) -> None:
        self._versions, self._store = versions, versions.store
        self._reverted = cache(self._find_reverted)
        self._private_steps = cache(self._find_private_steps)
        self._steps_of = cache(versions.steps_of)
        self._by_git = cache(self._find_returned_by_git)
        self._returns: dict[tuple[int, str], dict[int, Place]] = {}

    def of(self, step: Step) -> dict[int, Place]:
        """For each line that the step put back: who removed it, and its old index."""
        if step.kind == "edit":
            return self._by_git(step.path).get(step.seq, {})
        if step.kind not in UNDO_KINDS:
            return {}
        if (step.seq, step.path) not in self._returns:
            self._returns[step.seq, step.path] = self._find_returned(step)
        return self._returns[step.seq, step.path]

    def _find_returned_by_git(self, path: str) -> dict[int, dict[int, Place]]:
        """By change. However often git took a line away, the first time stands for all."""
        versions = self._versions
        by_git = queries.steps(self._store, path, trailer=("Written-By", GIT))
        gits = {step.seq for step in by_git}
        if (live := versions.live_steps.get(path)) and versions.by_git(live):
            gits.add(LIVE)
        away: dict[str, Place] = {}
        found: dict[int, dict[int, Place]] = {}
        for step in versions.steps_of(path, min(gits) - 1) if gits else ():
            if step.kind == "merge" or not (away or step.seq in gits):
                continue
            old, new = versions.lines(step.old), versions.lines(step.new)
            came, went = set(new).difference(old), set(old).difference(new)
            if step.seq not in gits:
                away = {text: away[text] for text in away.keys() - came}
                continue
            back = came & away.keys()
            found[step.seq] = {i: away[text] for i, text in enumerate(new) if text in back}
            away = {text: (step, i) for i, text in enumerate(old) if text in went} | away
        return found

    def _find_returned(self, step: Step) -> dict[int, Place]:
        """Of lines that read alike, it is the one that is under the same parents again."""
        sides = self._versions.diff_of(step)
        waiting: dict[str, list[int]] = {}
        placed: dict[tuple[str, ...], list[int]] = {}
        for index in reversed(sides.inserted):
            waiting.setdefault(sides.new[index], []).append(index)
            placed.setdefault(_with_parents(sides.after, index), []).append(index)
        found: dict[int, Place] = {}
        for remover in self._possible_removers(step):
            # Blank lines are everywhere, and no reason to read all of history.
            if found and not any(text.strip() for text in waiting):
                break
            if waiting.keys().isdisjoint(self._versions.lines(remover.old)):
                continue
            removal, elsewhere = self._versions.diff_of(remover), []
            for old in removal.deleted:
                if same := placed.get(_with_parents(removal.before, old)):
                    found[same.pop()] = (remover, old)
                else:
                    elsewhere.append(old)
            waiting = _without(waiting, found)
            for old in elsewhere:
                if alike := waiting.get(removal.old[old]):
                    found[alike.pop()] = (remover, old)
            waiting = _without(waiting, found)
        return found

    def _possible_removers(self, step: Step) -> Iterator[Step]:
        """Newest first: the steps that this restore or rollback may have undone."""
        layout, data = self._store.layout, self._versions.data
        reverted = self._reverted(step.seq)
        own = self._under_all_names(step.path)
        file = identify(layout, step.path, data(step.new))
        # A session's file may have had any name.
        private = self._private_steps(reverted) if file else []
        others = [other for other in private if other.path != step.path]
        for other in sorted([*own, *others], key=lambda other: other.seq, reverse=True):
            # A restore names no change, and neither does an undo from the inbox.
            if other.seq < step.seq and other.old and (reverted is None or other.seq in reverted):
                is_other_file = file and other.path != step.path
                if not is_other_file or identify(layout, other.path, data(other.old)) == file:
                    yield other

    def _find_reverted(self, seq: int) -> frozenset[int] | None:
        store = self._store
        names = queries.change(store, seq).trailers("Reverts")
        found = (queries.newest(store, id=n) or queries.newest(store, commit=n) for n in names)
        return frozenset(change.seq for change in found if change) if names else None

    def _find_private_steps(self, among: frozenset[int] | None) -> list[Step]:
        store, layout = self._store, self._store.layout
        if among is None:
            folders = set(layout.private_folders)
            return [step for top in folders for step in queries.uncommon_steps_under(store, top)]
        steps = (step for seq in among for step in self._versions.steps_in(seq))
        return [step for step in steps if layout.is_private(step.path)]

    def _under_all_names(self, path: str, before: int = LIVE + 1) -> list[Step]:
        """A note's steps, with those from before it was renamed."""
        steps = [step for step in self._steps_of(path) if step.seq < before]
        if steps and steps[0].old is None and not self._store.layout.is_private(path):
            for old, new in self._versions.renames(steps[0].seq).items():
                if new == path:
                    return [*self._under_all_names(old, steps[0].seq), *steps]
        return steps


def _with_parents(note: Note, index: int) -> tuple[str, ...]:
    return tuple(note.lines[each] for each in (index, *note.ancestors(index)))


def _without(waiting: dict[str, list[int]], found: Container[int]) -> dict[str, list[int]]:
    left = {text: [i for i in indexes if i not in found] for text, indexes in waiting.items()}
    return {text: indexes for text, indexes in left.items() if indexes}


def shared_lines(versions: Versions, seq: int) -> dict[str | None, tuple[Step, range]]:
    """Which lines of shared memory each entry of a distillation became.

    They are found by the words that were approved, wherever they were put. An entry whose words
    stood in the file already has no lines.
    """
    if seq == LIVE:
        return {}
    change = queries.change(versions.store, seq)
    by_target: dict[str, list[str]] = {}
    for value in change.trailers("Source-Entry"):
        entry, target = source_entry(value)
        by_target.setdefault(target, []).append(entry)
    if not by_target:
        return {}
    texts = _approved_texts(versions, change)
    return {
        entry: (step, span)
        for step in versions.steps_in(seq)
        if step.path in by_target
        for entry, span in _spans(versions, step, by_target[step.path], texts).items()
    }


def _approved_texts(versions: Versions, change: Change) -> dict[str, str]:
    texts: dict[str, str] = {}
    for name in change.trailers("Proposal"):
        if proposal := queries.newest(versions.store, id=name):
            texts |= {item.entry: item.text for item in read_proposal(proposal).items}
    return texts


def _spans(
    versions: Versions, step: Step, entries: list[str], texts: dict[str, str]
) -> dict[str, range]:
    sides = versions.diff_of(step)
    lines, came = sides.new, set(sides.inserted)
    starts: dict[int, list[int]] = {}
    for index in sides.inserted:
        starts.setdefault(fingerprint(markdown.unescape(lines[index])), []).append(index)
    spans = {}
    for entry in entries:
        first, *rest = texts.get(entry, "").split("\n")
        # The words may start with a bullet of their own, and they were written with or without one.
        free = starts.get(fingerprint(f"- {first}")) or starts.get(fingerprint(first))
        if first and free:
            start = free.pop(0)
            end = start + 1
            while end <= start + len(rest) and end in came:
                end += 1
            spans[entry] = range(start, end)
    # Where `forget` has changed the words, the remaining items stand in the entries' order.
    remaining = came.difference(*spans.values())
    unclaimed = [s for s in markdown.item_spans(lines) if s.start in remaining]
    unplaced = [entry for entry in entries if entry not in spans]
    if len(unplaced) != len(unclaimed):
        unplaced = [entry for entry in unplaced if entry not in texts]
    return spans | dict(zip(unplaced, unclaimed, strict=False))
