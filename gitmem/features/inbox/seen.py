"""The list that each person last saw, so that a number means the item that they read."""

from __future__ import annotations

import json

from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_STATE = "inbox-lists"
_TOLD_ONLY = ""  # the list of whoever has been sent alerts, and has not asked for the inbox yet
_MOST_READERS = 20


class SeenList(Record):
    numbers: dict[str, str] = {}  # each number's ID
    parts: dict[str, list[str]] = {}  # by ID, of the items that were folded from several
    counted: dict[str, list[str]] = {}  # what `all` means: each ID, with its item's paths
    all_sessions: bool = False
    all_folders: bool = False
    ruled: list[str] = []  # the IDs that were listed only for `--since`


class Seen:
    """Holds only IDs and paths. Change it under the lock."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._text = store.state.read(_STATE)
        try:
            saved = json.loads(self._text or "{}")
            self._lists = {reader: SeenList(**fields) for reader, fields in saved.items()}
        except (ValueError, TypeError, AttributeError):
            self._lists = {}

    def _reader(self, person: str | None) -> str:
        """An agent that lists the inbox never renumbers the list of a person in its chat."""
        return f"{person or ''}\n{self._store.scope.session or ''}"

    def last(self, by: str | None, was_told: bool) -> SeenList | None:
        """The caller's own list, else that of the person named, else the alerts' numbers."""
        readers = [self._reader(self._store.caller.person), *([self._reader(by)] if by else [])]
        readers += [_TOLD_ONLY] if was_told else []
        return next((self._lists[reader] for reader in readers if reader in self._lists), None)

    def as_listed(self, by: str | None = None) -> Store:
        """The store for ruling on the last list: over all folders, if that one was."""
        seen, store = self.last(by, was_told=False), self._store
        is_wide = seen and seen.all_folders and store.caller.may_leave_project
        return store.acting_as(all_folders=True) if is_wide else store

    def remember(self, seen: SeenList) -> None:
        reader = self._reader(self._store.caller.person)
        if self._lists.get(reader) == seen:
            return
        self._lists.pop(reader, None)
        self._lists[reader] = seen
        for oldest in [name for name in self._lists if name != _TOLD_ONLY][:-_MOST_READERS]:
            del self._lists[oldest]
        self.save()

    def number_for_alert(self, item_id: str, part_ids: list[str]) -> int:
        """One that means no other item on any list, since an alert does not say who reads it."""
        self._lists.setdefault(_TOLD_ONLY, SeenList())
        lists = self._lists.values()
        number = 1
        while any(seen.numbers.get(str(number), item_id) != item_id for seen in lists):
            number += 1
        for seen in lists:
            seen.numbers[str(number)] = item_id
            seen.parts[item_id] = part_ids
        return number

    def forget_alerts(self) -> None:
        """Once a person has the whole list, their numbers come from there."""
        if self._lists.pop(_TOLD_ONLY, None) is not None:
            self.save()

    def strike(self, item_ids: list[str]) -> None:
        """What has been ruled on is no longer part of anybody's `all`."""
        for seen in self._lists.values():
            seen.counted = {i: paths for i, paths in seen.counted.items() if i not in item_ids}
        self.save()

    def save(self) -> None:
        text = json.dumps({reader: vars(seen) for reader, seen in self._lists.items()})
        if text != self._text:
            self._store.state.write(_STATE, text)
            self._text = text
