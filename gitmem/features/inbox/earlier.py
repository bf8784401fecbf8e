"""What the IDs meant that a ruling on another item has changed.

A heading comes back with one line and leaves the item that listed it, or an alarm shrinks. The
person still means the lines that they saw. That holds until the file changes in any other way.
"""

from __future__ import annotations

import json

from gitmem.history import queries
from gitmem.history.versions import Versions
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from gitmem.features.inbox.changes import Changes
    from gitmem.features.inbox.items import Part

    # A part's kind, whether it is an alarm, and the keys of its present and its absent lines.
    Meaning = tuple[str, bool, list[int], list[int]]

_STATE = "inbox-earlier"


class Earlier:
    """Holds paths, IDs and numbers, and no words of notes. Needs the lock."""

    def __init__(self, changes: Changes) -> None:
        self._changes, self._store = changes, changes.store
        self._text = self._store.state.read(_STATE) or "{}"
        try:
            self._files: dict[str, dict[str, Meaning]] = {
                path: {i: (kind, alarm, here, away) for i, (kind, alarm, here, away) in ids.items()}
                for path, (stamp, ids) in json.loads(self._text).items()
                if stamp == _stamp(changes.versions, path)
            }
        except (ValueError, TypeError, AttributeError):
            self._files = {}

    def ids(self) -> list[str]:
        return [part_id for ids in self._files.values() for part_id in ids]

    def parts(self, part_id: str) -> list[Part] | None:
        """What still waits of it: one part under that ID, or none. None for an unknown ID."""
        from gitmem.features.inbox.parts import part_with

        path = next((path for path, ids in self._files.items() if part_id in ids), None)
        if path is None:
            return None
        kind, was_alarm, here, away = self._files[path][part_id]
        parts = [part for part in self._changes.parts if part.path == path]
        if was_alarm and (alarms := [part for part in parts if part.alarm]):
            return [alarms[0].replace(id=part_id)]
        # A removed line that is back may wait as an addition, which nobody has seen.
        now = self._changes.ledger.of(path).now.tree
        keys = {key for key in here if key in now} | {key for key in away if key not in now}
        if not (holders := [part for part in parts if not keys.isdisjoint(part.keys)]):
            return []
        keys &= {key for part in holders for key in part.keys}
        return [part_with(self._changes.ledger, holders, keys, kind).replace(id=part_id)]

    def before_ruling(self, chosen: Mapping[str, Collection[Part]]) -> None:
        """Take note of the other parts of these files."""
        ruled = {part.id for parts in chosen.values() for part in parts}
        for path in chosen:
            parts = [p for p in self._changes.parts if p.path == path and p.keys]
            ids = {i: old for i, old in self._files.pop(path, {}).items() if i not in ruled}
            if others := [part for part in parts if part.id not in ruled]:
                ids |= self._meanings(path, others)
            if ids:
                self._files[path] = ids

    def _meanings(self, path: str, parts: list[Part]) -> dict[str, Meaning]:
        """A line that another one only shifted belongs to that one's part."""
        file = self._changes.ledger.of(path)
        listed = {key for part in self._changes.parts if part.path == path for key in part.keys}
        shifted: dict[int, list[int]] = {}
        for key, cause in file.waiting().slides.items():
            shifted.setdefault(cause, []).extend({key} - listed)
        now, found = file.now.tree, {}
        for part in parts:
            keys = [*part.keys, *(key for cause in part.keys for key in shifted.get(cause, ()))]
            here, away = [key for key in keys if key in now], [k for k in keys if k not in now]
            found[part.id] = part.kind, bool(part.alarm), here, away
        return found

    def after_ruling(self) -> None:
        self._store.catch_up()
        versions = Versions(self._store)
        text = json.dumps(
            {path: (_stamp(versions, path), ids) for path, ids in self._files.items()}
        )
        if text != self._text:
            self._store.state.write(_STATE, text)


def _stamp(versions: Versions, path: str) -> str:
    """Keys follow from a file's whole history, so the same bytes again would not do."""
    steps = [] if path in versions.live_steps else queries.steps(versions.store, path)
    return f"{VERSION} {queries.change(versions.store, steps[-1].seq).commit}" if steps else ""
