"""What a rollback leaves as it is in a session's own files."""

from __future__ import annotations

from gitmem.history import queries
from gitmem.text import markdown
from gitmem.text.formats.checkpoint import Checkpoint, is_frame
from gitmem.text.formats.entries import entry_id
from gitmem.text.formats.keys import key_in
from gitmem.text.formats.message import source_entry
from gitmem.text.formats.session_state import single_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from gitmem.features.rollback.note_draft import NoteDraft
    from gitmem.features.rollback.selection import Selection
    from gitmem.history.lineage import FollowedLine, Lineage
    from gitmem.note.diff import Diff
    from gitmem.store.index import Step
    from gitmem.store.workspace import Store


def spared(
    store: Store,
    path: str,
    draft: NoteDraft,
    sides: Diff,
    going: set[int],
    returning: set[int],
    names: Mapping[int, int],
) -> tuple[set[int], set[int]]:
    """`going` without the sections that a later checkpoint needs, and `returning` without a goal
    or task that would stand beside a later one. `names` says where the step's lines are.
    """
    is_checkpoint = store.layout.is_checkpoint(path)
    if not (is_checkpoint or key_in(draft.lines)):
        return going, returning
    leaving = {draft.places.get(names[index]) for index in going if sides.new[index] in draft.lines}
    staying = [i for i, line in enumerate(draft.lines) if i not in leaving and line.strip()]
    if is_checkpoint:
        later = [draft.lines[index] for index in staying if draft.lines[index] not in sides.old]
        if not all(map(is_frame, later)):
            going = {index for index in going if not is_frame(sides.new[index])}
            returning = {index for index in returning if not is_frame(sides.old[index])}
    taken = {_single_value(draft.lines, index, is_checkpoint) for index in staying} - {None}
    # A value that was reworded in place returns in the same way.
    going = {
        index
        for index in going
        if names[index] in draft.places
        or _single_value(sides.new, index, is_checkpoint) not in taken
    }
    return going, {i for i in returning if _single_value(sides.old, i, is_checkpoint) not in taken}


def _single_value(lines: Sequence[str], index: int, is_checkpoint: bool) -> str | None:
    return Checkpoint(lines).single_value(index) if is_checkpoint else single_field(lines[index])


def shared_entries(
    lineage: Lineage, chosen: Selection, step: Step, standing: list[FollowedLine]
) -> set[int]:
    """An entry does not return while its shared line stays, or once it is shared anew."""
    versions = lineage.versions
    if step.kind != "distill" or not versions.store.layout.is_private(step.path):
        return set()
    staying = {(line.step.path, line.index) for line in standing}
    shared = {
        entry
        for entry, (target, span) in lineage.distilled(step.seq).items()
        if (target.path, span.start) in staying
    }
    ended = {*queries.undone(versions.store), *(item.seq for item in chosen.changes)}
    shared.update(
        source_entry(value)[0]
        for value, seq in queries.links(versions.store, "Source-Entry")
        if seq > step.seq and seq not in ended
    )
    sides = versions.diff_of(step)
    return {
        index
        for span in (markdown.item_spans(sides.old) if shared else ())
        if span.start not in sides.pairs
        and lineage.identify(step.path, span.start, entry_id(sides.old[span.start]), step) in shared
        for index in span
    }
