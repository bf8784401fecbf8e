"""From what a person typed to items: an ID, a number from their last list, or `all`."""

from __future__ import annotations

from gitmem.errors import BadInput, Refused
from gitmem.features.inbox.gathering import find
from gitmem.features.inbox.items import is_others_chat
from gitmem.features.inbox.seen import Seen
from gitmem.history.names import quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.inbox.gathering import Subject
    from gitmem.features.inbox.seen import SeenList
    from gitmem.store.workspace import Store

ALL = "all"
_LOOK_AGAIN = "Nothing was changed. See what waits now with: gitmem inbox"


def chosen(
    store: Store, subjects: list[Subject], names: list[str], by: str | None = None
) -> list[Subject]:
    words = [word for name in names for word in name.lower().replace(",", " ").split()]
    if not words:
        hint = "Give its number or ID, or `all`. See them with: gitmem inbox"
        raise BadInput("bad-call", "No item is named.", hint)
    seen = Seen(store).last(by, was_told=not is_others_chat(store))
    found: dict[str, Subject] = {}
    for word in words:
        some = _all(subjects, seen) if word == ALL else [_one(store, subjects, seen, word)]
        found |= {subject.id: subject for subject in some}
    return list(found.values())


def _no_list(word: str) -> BadInput:
    problem = f"`{word}` refers to the list that you last saw, and you have seen none here."
    return BadInput("unknown-item", problem, _LOOK_AGAIN)


def _one(store: Store, subjects: list[Subject], seen: SeenList | None, word: str) -> Subject:
    number = word.lstrip("#").rstrip(".").lstrip("0")
    if not word.lstrip("#").rstrip(".").isdecimal():
        if subject := find(subjects, word):
            return subject
        problem = f"No item {quoted(store, word)} waits; it may have changed, or been ruled on."
        raise BadInput("unknown-item", problem, _LOOK_AGAIN)
    if seen is None:
        raise _no_list(word[:20])
    if number not in seen.numbers:
        problem = f"The list that you last saw has no item {word[:20]}."
        raise BadInput("unknown-item", problem, _LOOK_AGAIN)
    if subject := find(subjects, seen.numbers[number]):
        return subject
    problem = f"Item {number} has changed since you saw it, or has been ruled on."
    raise Refused("stale-item", problem, _LOOK_AGAIN)


def _all(subjects: list[Subject], seen: SeenList | None) -> list[Subject]:
    """An item that is gone without a trace is passed over; one that has changed is not."""
    if seen is None:
        raise _no_list(ALL)
    by_id = {subject.id: subject for subject in subjects}
    found = {item_id: by_id.get(item_id) or find(subjects, item_id) for item_id in seen.counted}
    unseen = {path for s in subjects if s.id not in seen.counted for path in s.paths}
    for item_id, paths in seen.counted.items():
        if found[item_id] is None and (changed := unseen.intersection(paths)):
            problem = f"{min(changed)} has changed since you saw the list."
            raise Refused("stale-item", problem, _LOOK_AGAIN)
    return [subject for subject in found.values() if subject]
