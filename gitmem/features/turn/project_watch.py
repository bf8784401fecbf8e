"""`verify`, `snapshot` and `restore` over all of a project's folders."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.watchdog import verify as watchdog
from gitmem.store import folders

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from gitmem.features.watchdog.restore import Restored
    from gitmem.features.watchdog.verify import Snapshot, Verification
    from gitmem.history.delivery import Delivery
    from gitmem.record import Record, Result
    from gitmem.store.workspace import Store

    R = TypeVar("R", bound=Result)


def verify(project: Store, strict: bool) -> Verification:
    found = watchdog.verify(project, strict)
    for _, store in folders.others(project):
        found = _joined(found, watchdog.verify(store, strict), project, store)
    return found


def snapshot(project: Store, label: str | None, accept: bool) -> Snapshot:
    made = watchdog.snapshot(project, label, accept)
    for _, store in folders.others(project):
        made = _joined(made, watchdog.snapshot(store, label, accept), project, store)
    return made


def restore(
    project: Store, paths: list[str], at: str | None, from_transcript: bool, delivery: Delivery
) -> Restored:
    """Named files are restored in the folder that holds them; with none named, all folders are."""
    from gitmem.features.watchdog.restore import Restored, restore

    places = [folders.place_of(project, path) for path in paths]
    roots = {root for root, _ in places}
    if len(roots) > 1:
        problem = "These files lie in different folders, each with a history of its own."
        raise BadInput("bad-call", problem, "Restore those of one folder at a time.")
    named, done = [path for _, path in places], Restored(dry_run=delivery.dry_run)
    if roots <= {project.root}:
        done = restore(project, named, at, from_transcript, delivery)
    for _, store in folders.others(project):
        if roots <= {store.root}:
            is_unheard = from_transcript and not store.caller.transcript
            theirs = store.acting_as(transcript=_newest_file(project)) if is_unheard else store
            done = _joined(
                done, restore(theirs, named, at, from_transcript, delivery), project, store
            )
    return done


def _newest_file(project: Store) -> str:
    """The conversations are the project's, whichever folder they wrote to."""
    from gitmem.history.conversations import open_transcript

    return open_transcript(project, project.scope.require_session()).source


def _joined(ours: R, theirs: R, project: Store, store: Store) -> R:
    """Counts are added, lists are joined with their paths as shown, and a receipt fills a gap."""

    def shown(item: Record | str) -> Record | str:
        if isinstance(item, str) or "path" not in vars(item):
            return item
        return item.replace(path=folders.shown_path(project.root, store.root, vars(item)["path"]))

    fields = vars(ours).copy()
    for name, value in vars(theirs).items():
        if isinstance(value, list):
            fields[name] = [*fields[name], *map(shown, value)]
        elif type(value) is int:
            fields[name] += value
        else:
            fields[name] = fields[name] or value
    return ours.replace(**fields)
