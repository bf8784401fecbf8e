"""How much of what stands under each heading and parent another version still says."""

from __future__ import annotations

from collections import Counter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.text.outline import Outline


class Counts:
    """For each heading and parent: how many lines say something under it, and how many are kept."""

    def __init__(self, outline: Outline, owners: dict[int, int], kept: Collection[int]) -> None:
        self._total: Counter[int] = Counter()
        self._kept: Counter[int] = Counter()
        for index, owner in reversed(owners.items()):
            is_content = outline.is_content(index)
            self._total[owner] += self._total.get(index, 0) + is_content
            self._kept[owner] += self._kept.get(index, 0) + (is_content and index in kept)

    def total(self, owner: int) -> int:
        return self._total[owner]

    def gone(self, owner: int) -> int:
        return self._total[owner] - self._kept[owner]

    def share(self, owner: int) -> float:
        return self._kept[owner] / self._total[owner] if self._total[owner] else 1
