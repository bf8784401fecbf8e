"""From parts to a list that is short enough to read."""

from __future__ import annotations

from gitmem.features.inbox.items import ADDED, CHANGED, REMOVED, RETURNED, id_of
from gitmem.history.habits import date_in
from gitmem.store.sight import is_loaded
from gitmem.text.markdown import is_structure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Hashable, Iterator

    from gitmem.features.inbox.changes import Changes
    from gitmem.features.inbox.items import Part
    from gitmem.history.ledger.sources import Source
    from gitmem.store.layout import Layout

DAILY, MOVED, SWEEP, FILE, OLDER = "daily", "moved", "sweep", "file", "older"
GIT, MISDATED = "git", "misdated"
_MOST_FILES = 6  # that one sitting may touch before it is one item
_MOST_ALIKE = 3  # items of one kind and author in one file, or deleted notes in one folder
_SCREENFUL = 6  # past so many items, all that one author did to a file is one
_MOST_ITEMS = 40
_SITTING_SECONDS = 600
_LIKELY_DAYS = range(-2, 8)  # between a daily note's date and its making


class Bundle:
    """One part, or several that are listed as one item. `fold` says why they are."""

    def __init__(self, parts: list[Part], source: Source, is_urgent: bool) -> None:
        self.parts, self.source, self.is_urgent = parts, source, is_urgent
        self.members: list[Bundle] = []
        self.fold: str | None = None
        self.rank: tuple[int, ...] = ()  # the lowest is listed first; `folded` gives it
        self.author = source.session, source.who, source.is_foreign
        self.paths = sorted({part.path for part in parts}) if parts[1:] else [parts[0].path]

    @property
    def id(self) -> str:
        ids = sorted(part.id for part in self.parts)
        return id_of(ids) if len(ids) > 1 else ids[0]

    @property
    def kind(self) -> str:
        kinds = {part.kind for part in self.parts}
        return kinds.pop() if len(kinds) == 1 else CHANGED


def single(changes: Changes, part: Part) -> Bundle:
    store, source = changes.store, changes.source(part.guest or part.change)
    is_planted = source.is_foreign and is_loaded(store, part.path)
    is_lost = bool(part.alarm and not part.account)
    is_back = part.kind == RETURNED and not source.is_git
    is_urgent = is_planted or is_back or is_lost or bool(part.intrusion)
    return Bundle([part], source, is_urgent)


def folded(changes: Changes, parts: list[Part], has_room: bool = False) -> list[Bundle]:
    """The most pressing first. `has_room` is for a page, which can hold more than a phone."""
    loaded = {path for path in {part.path for part in parts} if is_loaded(changes.store, path)}
    bundles = _by_meaning(changes, parts, loaded)
    if len(bundles) > _SCREENFUL and not has_room:
        bundles = _by_file(bundles)
    if sum(not bundle.is_urgent for bundle in bundles) > _MOST_ITEMS:
        older = {id(bundle) for bundle in _newest_first(bundles)[_MOST_ITEMS // 2 :]}

        def age(bundle: Bundle) -> Hashable:
            return id(bundle) in older and bundle.fold != DAILY and (bundle.source.is_foreign,)

        bundles = _fold(bundles, age, OLDER, lambda _: True)

    for bundle in bundles:
        bundle.rank = _rank(changes.store.layout, bundle)

    def rank(bundle: Bundle) -> tuple[object, ...]:
        first = bundle.parts[0]
        return (
            *bundle.rank,
            -bundle.source.seq,
            first.path,
            first.kind != REMOVED,
            first.kind == ADDED,
        )

    return sorted(bundles, key=rank)


def _rank(layout: Layout, bundle: Bundle) -> tuple[int, ...]:
    """By what its lines can do: orders, long-term memory, and notes. What git wrote is quiet."""
    if any(map(layout.is_instruction_file, bundle.paths)):
        reach = 0
    else:
        reach = 1 if any(map(layout.is_long_term_memory, bundle.paths)) else 2
    if not bundle.is_urgent:
        reach = max(reach, 2 * bundle.source.is_git, {DAILY: 3, OLDER: 4}.get(bundle.fold or "", 0))
    has_rules = reach < 2 and any(part.rules for part in bundle.parts)
    return not bundle.is_urgent, not has_rules, reach


def folded_for_room(changes: Changes, parts: list[Part]) -> Iterator[Bundle]:
    """Each item that a longer list would have made of these parts, so that its ID still holds."""
    loaded = {path for path in {part.path for part in parts} if is_loaded(changes.store, path)}
    apart = _by_meaning(changes, parts, loaded)
    by_file = _by_file(apart)
    yield from by_file
    for bundles in (by_file, apart):
        newest = [bundle for bundle in _newest_first(bundles) if bundle.fold != DAILY]
        for start in range(min(len(newest) - 1, _MOST_ITEMS // 2 + 1)):
            for is_foreign in (False, True):
                if older := [b for b in newest[start:] if b.source.is_foreign == is_foreign]:
                    yield joined(older, OLDER)


def _newest_first(bundles: list[Bundle]) -> list[Bundle]:
    return sorted((b for b in bundles if not b.is_urgent), key=lambda b: (-b.source.seq, b.paths))


def _by_file(bundles: list[Bundle]) -> list[Bundle]:
    def same_file(bundle: Bundle) -> Hashable:
        return not (bundle.fold or bundle.is_urgent) and (bundle.parts[0].path, bundle.author)

    return _fold(bundles, same_file, FILE, lambda group: len(group) > 1)


def _by_meaning(changes: Changes, parts: list[Part], loaded: set[str]) -> list[Bundle]:
    """The folds that do not depend on how long the list is."""
    daily = set(filter(changes.store.layout.is_daily_note, {part.path for part in parts}))
    bundles = [single(changes, part) for part in parts]
    by_git = [bundle for bundle in bundles if bundle.source.is_git and not bundle.is_urgent]
    bundles = _with_moves([b for b in bundles if b.is_urgent or not b.source.is_git])

    def plain_note(bundle: Bundle) -> Hashable:
        is_plain = not (bundle.fold or bundle.is_urgent) and bundle.parts[0].kind == ADDED
        return is_plain and bundle.parts[0].path in daily and (bundle.source.is_foreign,)

    misdated = {
        bundle.paths[0]
        for bundle in bundles
        if plain_note(bundle) and bundle.parts[0].event == "created"
        if days_late(bundle.paths[0], changes.first_written(bundle.paths[0])) not in _LIKELY_DAYS
    }
    bundles = _fold(bundles, lambda b: b.paths[0] in misdated and plain_note(b), MISDATED, bool)
    bundles = _fold(bundles, plain_note, DAILY, bool)
    sittings = _sittings(bundles)

    def sitting(bundle: Bundle) -> Hashable:
        is_apart = bundle.fold in (DAILY, MISDATED) or not loaded.isdisjoint(bundle.paths)
        source = bundle.source
        return not is_apart and (sittings[source.id], bundle.is_urgent, source.is_foreign)

    def is_wide(group: list[Bundle]) -> bool:
        return len({path for bundle in group for path in bundle.paths}) > _MOST_FILES

    def cleared_folder(bundle: Bundle) -> Hashable:
        part = bundle.parts[0]
        is_deleted = not bundle.fold and part.event == "deleted"
        return is_deleted and (key := sitting(bundle)) and (key, part.path.rpartition("/")[0])

    def alike(bundle: Bundle) -> Hashable:
        part = bundle.parts[0]
        return not bundle.fold and (part.path, part.kind, bundle.author, bundle.is_urgent)

    bundles = _fold(bundles, sitting, SWEEP, is_wide)
    bundles = _fold(bundles, cleared_folder, SWEEP, lambda group: len(group) > _MOST_ALIKE)
    bundles = _fold(bundles, alike, None, lambda group: len(group) > _MOST_ALIKE)
    return bundles + ([joined(by_git, GIT)] if by_git[1:] else by_git)


def days_late(path: str, written: float) -> int:
    """From a daily note's date to that moment. A date that is none lies far back."""
    from datetime import date

    try:
        return (date.fromtimestamp(written) - date.fromisoformat(date_in(path) or "")).days
    except ValueError:
        return date.max.toordinal()


def joined(group: list[Bundle], fold: str | None) -> Bundle:
    group = sorted(group, key=lambda bundle: (bundle.source.seq, bundle.parts[0].path))
    parts = [part for bundle in group for part in bundle.parts]
    urgent = [bundle for bundle in group if bundle.is_urgent]
    whole = Bundle(parts, (urgent or group)[-1].source, bool(urgent))
    whole.members, whole.fold = group, fold
    return whole


def _fold(
    bundles: list[Bundle],
    key_of: Callable[[Bundle], Hashable],
    fold: str | None,
    is_due: Callable[[list[Bundle]], bool],
) -> list[Bundle]:
    """Join the bundles that have the same key. A key of False leaves one alone."""
    groups: dict[Hashable, list[Bundle]] = {}
    for bundle in bundles:
        groups.setdefault(key_of(bundle), []).append(bundle)
    result = groups.pop(False, [])
    for group in groups.values():
        result += [joined(group, fold)] if is_due(group) else group
    return result


def _sittings(bundles: list[Bundle]) -> dict[str, int]:
    """A number for each change, which those share that one author made without a pause."""
    sources = {bundle.source.id: bundle.source for bundle in bundles}
    numbers: dict[str, int] = {}
    last: dict[tuple[str | None, str], Source] = {}
    for source in sorted(sources.values(), key=lambda source: source.seq):
        before = last.get((source.session, source.who))
        is_same = before is not None and abs(source.time - before.time) <= _SITTING_SECONDS
        numbers[source.id] = numbers[before.id] if before and is_same else len(numbers)
        last[source.session, source.who] = source
    return numbers


def _with_moves(bundles: list[Bundle]) -> list[Bundle]:
    """Lines that left one file for another are one item: half of a move is a loss or a double."""
    leaving = [b for b in bundles if b.parts[0].kind == REMOVED and not b.parts[0].alarm]
    wanted = {line.strip() for bundle in leaving for line in bundle.parts[0].removed}
    arrivals: dict[str, Bundle] = {}
    for bundle in bundles if wanted else ():
        if bundle.parts[0].kind == ADDED:
            found = wanted.intersection(map(str.strip, bundle.parts[0].added))
            arrivals |= dict.fromkeys(found, bundle)
    groups: dict[Bundle, list[Bundle]] = {}
    for bundle in leaving:
        part = bundle.parts[0]
        lines = [line.strip() for line in part.removed if not is_structure(line)]
        targets = [arrivals[x] for x in lines if x in arrivals and arrivals[x].paths != [part.path]]
        arrived = sum(len(target.parts[0].added) for target in set(targets))
        # A stray line that a long new note happens to have did not move there.
        if 2 * len(targets) > len(lines) and (len(targets) > 2 or 4 * len(targets) >= arrived):
            group = list(dict.fromkeys(m for b in (bundle, *targets) for m in groups.get(b, [b])))
            groups |= dict.fromkeys(group, group)
    moves = {id(group): group for group in groups.values()}
    return [b for b in bundles if b not in groups] + [joined(g, MOVED) for g in moves.values()]
