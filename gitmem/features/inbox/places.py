"""The lines that kept their words and got another heading or parent, and so another meaning."""

from __future__ import annotations

from gitmem.text.lines.matching import GONE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.features.inbox.backlog import Sides
    from gitmem.features.inbox.items import Part
    from gitmem.text.outline import Outline


class Places:
    def __init__(self, sides: Sides, before: Outline, after: Outline) -> None:
        self._sides, self._before, self._after = sides, before, after
        self._texts = set(map(str.strip, sides.old)), set(map(str.strip, sides.new))
        owners = before.owners(), after.owners()
        # The lines that stayed, by the heading or parent that they had and have.
        self._stayed: dict[tuple[int | None, int | None], list[tuple[int, int]]] = {}
        for old, new in enumerate(sides.stayed):
            if new != GONE and (before.is_content(old) or before.level(old)):
                was, now = owners[0][old], owners[1][new]
                if was in sides.left or now in sides.came:
                    self._stayed.setdefault((was, now), []).append((old, new))

    def moved_by(self, part: Part) -> Iterator[tuple[int, str, str]]:
        """Each such line's present index, with the names of its old and its new place."""
        sides, left, came = self._sides, set(part.left), set(part.came)
        lines = [(a, b) for a, b in part.pairs if sides.old[a].strip() == sides.new[b].strip()]
        for (was, now), stayed in self._stayed.items():
            is_its_doing = was in left or (now in came and was not in sides.left)
            if is_its_doing and not self._is_renamed(part, was, now):
                lines += stayed
        for old, new in sorted(lines):
            had, has = _names(self._before, old), _names(self._after, new)
            if had[-1:] != has[-1:]:
                had, has = had[-1:], has[-1:]
            if had != has:
                yield new, " > ".join(had), " > ".join(has)

    def _is_renamed(self, part: Part, was: int | None, now: int | None) -> bool:
        """A heading with new words shows them itself. One that traded places does not."""
        if was is None or now is None or (was, now) not in part.pairs:
            return False
        old, new = self._sides.old[was].strip(), self._sides.new[now].strip()
        return old not in self._texts[1] and new not in self._texts[0]


def _names(outline: Outline, index: int) -> list[str]:
    """Of its headings and parents. The note's own title says no more than its name does."""
    return [
        outline.name(above)
        for above in outline.ancestors(index)
        if above > outline.body_start or outline.level(above) != 1 or _has_rivals(outline)
    ]


def _has_rivals(outline: Outline) -> bool:
    return sum(outline.level(heading) == 1 for heading in outline.all_headings()) > 1
