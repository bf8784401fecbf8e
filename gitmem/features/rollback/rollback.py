"""`rollback`: undoing changes line by line, so that whatever came later stays."""

from __future__ import annotations

from gitmem.features.rollback.plan import RolledBack, Undo
from gitmem.features.rollback.selection import Selection, select
from gitmem.features.watchdog.restore import masked_lines
from gitmem.history import names, queries
from gitmem.history.delivery import deliver
from gitmem.history.lineage import Lineage
from gitmem.history.queries import LIVE
from gitmem.history.reopened import REOPENS
from gitmem.history.versions import Versions
from gitmem.store.project import Project
from gitmem.text.formats.entries import entry_id
from gitmem.text.plain import count, shell_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.delivery import Delivery
    from gitmem.store.workspace import Store, Transaction

_UNRECORDED = "an unrecorded edit"


def rollback(
    own: Store,
    changes: list[str],
    *,
    entry: str | None,
    lines: list[str],
    from_session: str | None,
    since: str | None,
    force: bool,
    reopen: bool,
    delivery: Delivery,
) -> RolledBack:
    """In the one of the project's folders that has the changes or the lines."""
    project = Project(own)
    with project.holder_of(lines, names.roots_of(project, changes)) as (store, lines):
        store.catch_up()
        with store.transaction() as change:
            versions = Versions(store).with_all_edits()
            lineage = Lineage(versions)
            chosen = select(lineage, versions, changes, entry, lines, from_session, since, force)
            return _undo(change, versions, lineage, chosen, force, reopen, delivery)


def _undo(
    change: Transaction,
    versions: Versions,
    lineage: Lineage,
    chosen: Selection,
    force: bool,
    reopen: bool,
    delivery: Delivery,
) -> RolledBack:
    store = change.store
    result = Undo(
        change, versions, lineage, chosen, force=force, is_preview=delivery.dry_run
    ).work_out()
    if chosen.left_alone:
        files = count(chosen.left_alone, "file")
        result.skipped.append(f"{files} of other sessions; add --all-sessions to include them.")
    reverted = [item.name for item in chosen.changes]
    trailers: list[tuple[str, str | None]] = [
        ("Reverts", item.id or item.commit) for item in chosen.changes
    ]
    unrecorded = [step.path for step in chosen.steps if step.seq == LIVE]
    if unrecorded and change.writes and not delivery.dry_run:
        edit = change.record_edits(unrecorded)
        reverted.append(edit.tag or _UNRECORDED)
        trailers.append(("Reverts", edit.id))
    elif unrecorded:
        reverted.append(_UNRECORDED)
    gist = reverted[0] if len(reverted) == 1 else count(len(reverted), "change")
    undone = queries.undone(store)
    # To undo a ruling that is in no file can only mean that its question is open again.
    reopens = [
        (REOPENS, item.id)
        for item in (chosen.changes if chosen.is_whole else ())
        if item.seq not in undone and item.kind in ("review", "decline", "distill", "rollback")
        if reopen or (item.kind in ("review", "decline") and not versions.steps_in(item.seq))
    ]
    draft = store.draft("rollback", gist, *trailers, *reopens, ("Reverted-Entry", chosen.entry))
    # A proposal or a refusal is in no file: recording the rollback is what undoes it.
    is_ruling = not chosen.steps and any(
        item.kind in ("proposal", "decline", "rollback") and item.seq not in undone
        for item in chosen.changes
    )
    is_due = is_ruling or bool(reopens and not chosen.steps)
    _point_out_quotes(store, chosen)
    result = result.replace(reverts=reverted, masked=masked_lines(change))
    return result.replace(**vars(deliver(change, draft, delivery, allow_empty=is_due)))


def _point_out_quotes(store: Store, chosen: Selection) -> None:
    """A checkpoint's copy of an entry is the checkpoint's line, so it is named, not removed."""
    for item in chosen.changes:
        if item.kind == "wal" and item.session:
            for path in store.worktree.files_of(item.session, store.layout.checkpoints):
                for number, line in enumerate(store.read(path).lines, 1):
                    if entry_id(line) == item.id:
                        store.warnings.append(
                            "The checkpoint quotes this entry. To take that out too: "
                            f"gitmem rollback --line {shell_path(path)}:{number}"
                        )
