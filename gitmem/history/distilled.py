"""Which lines of shared memory each entry of a distillation became."""

from __future__ import annotations

from gitmem.history import queries
from gitmem.history.pending import read_proposal
from gitmem.history.queries import LIVE
from gitmem.text import markdown
from gitmem.text.formats.message import source_entry
from gitmem.text.likeness import fingerprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.versions import Versions
    from gitmem.store.index import Change, Step


def shared_lines(versions: Versions, seq: int) -> dict[str | None, tuple[Step, range]]:
    """Found by the words that were approved, wherever they were put.

    An entry whose words stood in the file already has no lines.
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
