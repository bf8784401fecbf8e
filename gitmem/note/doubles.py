"""Lines that were written although the note said them already."""

from __future__ import annotations

from itertools import pairwise

from gitmem.note.reading import FENCE
from gitmem.text.document import MASK_PREFIX
from gitmem.text.markdown import heading_level

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from gitmem.note.note import Note

_SHORTEST_DOUBLE = 20  # characters; shorter lines repeat by nature


def doubled(note: Note, added: Collection[int]) -> set[int]:
    """The added lines that only repeat what stands in the same place, or a whole passage."""
    texts = list(map(str.strip, note.lines))
    if not _repeats(texts):
        return set()
    first: dict[str, int] = {}
    for index in sorted(range(len(texts)), key=set(added).__contains__):
        first.setdefault(texts[index], index)
    found = {
        index
        for index in added
        if first[text := texts[index]] != index
        and len(text) >= _SHORTEST_DOUBLE
        and MASK_PREFIX not in text  # their values may differ
        and note.is_content(index)
        and note.unit_kind(index) != FENCE
        and note.place(index) == note.place(first[text])
    }
    block = doubled_block(note.lines, added)
    if block and note.unit_kind(last := block[-1]) != FENCE:
        found.update(block if note.titles(last) == note.titles(first[texts[last]]) else ())
    return found


def _repeats(texts: list[str]) -> int:
    """How many lines, of those that are not blank, read as an earlier one."""
    filled = list(filter(None, texts))
    return len(filled) - len(set(filled))


def doubled_block(lines: Sequence[str], fresh: Iterable[int]) -> list[int]:
    """The longest run of `fresh` lines that repeats an earlier run, if it is two or more."""
    if _repeats(list(map(str.strip, lines))) < 2:
        return []
    filled = [index for index, line in enumerate(lines) if line.strip()]
    is_fresh = set(fresh)
    first_seen: dict[tuple[str, str], int] = {}
    best: list[int] = []
    run: list[int] = []
    for position, (a, b) in enumerate(pairwise(filled)):
        first = first_seen.setdefault((lines[a].strip(), lines[b].strip()), position)
        if first < position - 1 and a in is_fresh and b in is_fresh:
            run = run or [a]
            run.append(b)
            best = run if len(run) > len(best) else best
        else:
            run = []
    says_something = sum(
        len(lines[i])
        for i in best
        if not (heading_level(lines[i]) or lines[i].startswith(("|", "`")))
        and MASK_PREFIX not in lines[i]
    )
    return best if says_something >= 12 else []
