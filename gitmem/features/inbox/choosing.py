"""From what a person typed to items: an ID, a number from their last list, or `all`."""

from __future__ import annotations

from functools import cached_property

from gitmem.errors import BadInput, Refused
from gitmem.features.inbox import folding
from gitmem.features.inbox.gathering import Gathered, Subject, unfolded
from gitmem.features.inbox.seen import Seen
from gitmem.history.names import quoted
from gitmem.store.sight import is_others_chat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.inbox.seen import SeenList
    from gitmem.store.workspace import Store

ALL = "all"
_LOOK_AGAIN = "Nothing was changed. See what waits now with: gitmem inbox"


def chosen(
    store: Store, gathered: Gathered, names: list[str], by: str | None = None
) -> list[Subject]:
    words = [word for name in names for word in name.lower().replace(",", " ").split()]
    if not words:
        hint = "Give its number or ID, or `all`. See them with: gitmem inbox"
        raise BadInput("bad-call", "No item is named.", hint)
    seen = Seen(store).last(by, was_told=not is_others_chat(store))
    waiting = _Waiting(gathered, seen)
    if seen and seen.all_sessions and not store.scope.all_sessions:
        _require_sight(waiting, seen, words)
    found: dict[str, Subject] = {}
    for word in words:
        some = _all(waiting, seen) if word == ALL else _one(store, waiting, seen, word)
        if not some and word != ALL:
            store.warnings.append(f"Item {word} went with your other rulings; none of it waits.")
        found |= {subject.id: subject for subject in some}
    return list(found.values())


class _Waiting:
    """Finds an item again. Folds shift as other items come and go, so it goes by the parts."""

    def __init__(self, gathered: Gathered, seen: SeenList | None) -> None:
        self._gathered, self._subjects = gathered, gathered.subjects
        self._seen_parts = seen.parts if seen else {}
        listed = (*seen.numbers.values(), *seen.counted) if seen else ()
        self._known = {part for item in listed for part in self._seen_parts.get(item, [item])}

    @cached_property
    def _by_id(self) -> dict[str, Subject]:
        return {subject.id: subject for subject in reversed(list(unfolded(self._subjects)))}

    @cached_property
    def _holders(self) -> dict[str, Subject]:
        return {part: subject for subject in self._subjects for part in subject.part_ids}

    def find(self, item_id: str, *, may_have_grown: bool = False) -> list[Subject] | None:
        """An ID names exactly its lines. A number may be taken for all that the item holds now.

        The list is empty if rulings on other items have left nothing of it.
        """
        if (found := self._part(item_id)) is not None:
            return found
        if item_id not in self._seen_parts:
            fold = self._gathered.as_folded_earlier(item_id)
            return [fold] if fold else None
        ids = self._seen_parts[item_id]
        rests = [rest for i in ids if (rest := self._part(i)) is not None]
        holders = {self._holders[part] for part in ids if part in self._holders}
        if len(rests) < len(ids) or (not may_have_grown and any(map(self._has_grown, holders))):
            return None
        left = [subject for rest in rests for subject in rest]
        if not (parts := [subject.bundle for subject in left if subject.bundle]):
            return None if left else []
        return [Subject(left[0].project, left[0].root, bundle=folding.joined(parts, folding.SWEEP))]

    def _part(self, part_id: str) -> list[Subject] | None:
        found = self._by_id.get(part_id)
        return [found] if found else self._gathered.as_before_rulings(part_id)

    def _has_grown(self, subject: Subject) -> bool:
        is_older = subject.bundle is not None and subject.bundle.fold == folding.OLDER
        return not is_older and any(map(self._is_unseen, subject.part_ids))

    def _is_unseen(self, part_id: str) -> bool:
        lines = set() if part_id in self._known else _lines_of([self._by_id[part_id]])
        return part_id not in self._known and not (lines and lines <= self._lines_renamed)

    @cached_property
    def _lines_renamed(self) -> set[tuple[str, int]]:
        """Those that were listed, and that a ruling has put under another ID."""
        return _lines_of([s for i in self._known - self._by_id.keys() for s in self._part(i) or ()])

    def rest_of(self, item_id: str) -> list[Subject]:
        """Those of an item's parts that still wait."""
        return [s for i in self._seen_parts.get(item_id, ()) for s in self._part(i) or ()]

    def unseen_paths(self) -> set[str]:
        unseen = (self._by_id[part] for part in self._holders if self._is_unseen(part))
        return {path for subject in unseen for path in subject.paths}


def _lines_of(subjects: list[Subject]) -> set[tuple[str, int]]:
    parts = ((s, part) for s in subjects if s.bundle for part in s.bundle.parts)
    return {(subject.shown(part.path), key) for subject, part in parts for key in part.keys}


def _require_sight(waiting: _Waiting, seen: SeenList, words: list[str]) -> None:
    named = [seen.numbers[word] for word in words if word in seen.numbers]
    if None in map(waiting.find, [*named, *(seen.counted if ALL in words else ())]):
        problem = "Your last list showed all sessions, and not all that you name is found here."
        raise Refused("other-session", problem, "Nothing was changed. Add --all-sessions.")


def _no_list(word: str) -> BadInput:
    problem = f"`{word}` refers to the list that you last saw, and you have seen none here."
    return BadInput("unknown-item", problem, _LOOK_AGAIN)


def _one(store: Store, waiting: _Waiting, seen: SeenList | None, word: str) -> list[Subject]:
    number = word.lstrip("#").rstrip(".").lstrip("0")
    if seen and seen.numbers.get(number, word) in seen.ruled:
        hint = "To take one of its lines out all the same: gitmem correct 'ITS WORDS'"
        raise BadInput("already-ruled", f"Item {word} has been ruled on already.", hint)
    if not word.lstrip("#").rstrip(".").isdecimal():
        if (found := waiting.find(word, may_have_grown=True)) is not None:
            return found
        problem = f"No item {quoted(store, word)} waits; it may have changed, or been ruled on."
        raise BadInput("unknown-item", problem, _LOOK_AGAIN)
    if seen is None:
        raise _no_list(word[:20])
    if number not in seen.numbers:
        problem = f"The list that you last saw has no item {word[:20]}."
        raise BadInput("unknown-item", problem, _LOOK_AGAIN)
    if (found := waiting.find(seen.numbers[number])) is not None:
        return found
    problem = f"Item {number} has changed since you saw it, or has been ruled on."
    raise Refused("stale-item", problem, _LOOK_AGAIN)


def _all(waiting: _Waiting, seen: SeenList | None) -> list[Subject]:
    """What has been ruled on or is simply gone is passed over; what has changed is not."""
    if seen is None:
        raise _no_list(ALL)
    found = []
    for item_id, paths in seen.counted.items():
        if (some := waiting.find(item_id)) is not None:
            found += some
        elif changed := waiting.unseen_paths().intersection(paths):
            problem = f"{min(changed)} has changed since you saw the list."
            raise Refused("stale-item", problem, _LOOK_AGAIN)
        else:
            found += waiting.rest_of(item_id)
    return found
