"""The lines that files have gained. Under an old alarm, each turn asks that again."""

from __future__ import annotations

from functools import cached_property

from gitmem.note.forms import is_prose
from gitmem.note.reading import generated_blocks
from gitmem.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.versions import Versions

    Indexes = dict[tuple[str, str | None, str], list[int]]  # by path, old blob and new blob

_CACHE = "watchdog-gains"


class Gains:
    def __init__(self, versions: Versions) -> None:
        self._versions, self._cache = versions, versions.store.cache
        self._valid_for = VERSION, vars(versions.store.settings)
        self._has_news = False

    @cached_property
    def _saved(self) -> Indexes:
        return self._cache.load(_CACHE, self._valid_for) or {}

    def of(self, path: str, old: str | None, new: str) -> list[str]:
        if (key := (path, old, new)) not in self._saved:
            self._saved[key], self._has_news = self._indexes(path, old, new), True
        lines = self._versions.lines(new) if self._saved[key] else []
        return [lines[index] for index in self._saved[key]]

    def save(self) -> None:
        """Only what leads to each file's present version is asked again."""
        if self._has_news:
            current = self._versions.current
            rows = {key: row for key, row in self._saved.items() if key[2] == current(key[0])}
            self._cache.save(_CACHE, self._valid_for, rows)

    def _indexes(self, path: str, old: str | None, new: str) -> list[int]:
        """A log, or a block that a host generates, may quote a line but does not keep it."""
        sides = self._versions.diff(path, old, new)
        if not is_prose(path, sides.new):
            return []
        generated = {index for block in generated_blocks(sides.new) for index in block}
        return [i for i in sides.added if i not in generated and sides.new[i].strip()]
