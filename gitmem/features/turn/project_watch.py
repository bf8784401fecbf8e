"""Watching all of a project's folders: `verify`, `snapshot`, `restore`, and where a turn looks."""

from __future__ import annotations

import os

from gitmem.errors import BadInput
from gitmem.store.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.watchdog.restore import Restored
    from gitmem.features.watchdog.verify import Snapshot, Verification
    from gitmem.history.delivery import Delivery
    from gitmem.store.workspace import Store


def look_everywhere(project: Project, cwd: str | None) -> None:
    """When a conversation starts. Its turns then look only where this has found a host's files."""
    from gitmem.store.scan import scan

    in_use = (f.root for f in project.other_folders() if f.worktree_id and f.is_in_use(cwd))
    for store in project.stores_at([project.root, *in_use]):
        scan(store, is_thorough=True)


def through_link(project: Project, given: str) -> str:
    """A file with its links resolved, but for a link to it that one of the folders follows."""
    from gitmem.store.links import Links
    from gitmem.store.state import State

    full = os.path.realpath(given)
    for root in (project.root, *(folder.root for folder in project.other_folders())):
        if path := Links(root, State(root).folder).path_to(full):
            return f"{root}/{path}"
    return full


def holder_of(project: Project, path: str) -> str | None:
    """The folder of a path from `through_link` that leads through a link."""
    if os.path.realpath(path) == path:
        return None
    roots = (project.root, *(folder.root for folder in project.other_folders()))
    return max((root for root in roots if path.startswith(f"{root}/")), key=len, default=None)


def verify(own: Store, strict: bool) -> Verification:
    from gitmem.features.watchdog import verify as watchdog

    return Project(own).joined(lambda store: watchdog.verify(store, strict))


def snapshot(own: Store, label: str | None, accept: bool) -> Snapshot:
    from gitmem.features.watchdog import verify as watchdog

    return Project(own).joined(lambda store: watchdog.snapshot(store, label, accept))


def restore(
    own: Store,
    paths: list[str],
    at: str | None,
    from_transcript: bool,
    delivery: Delivery,
    old: str | None = None,
) -> Restored:
    """Named files are restored in the folder that holds them; with none named, all folders are."""
    from gitmem.features.machine.returning import join_pasts, return_notes
    from gitmem.features.watchdog.restore import restore

    is_whole = not (paths or at or from_transcript)
    joined = join_pasts(own, old) if is_whole and not delivery.dry_run else None
    project = Project(own)
    places = [project.place_of(path) for path in paths]
    roots = {root for root, _ in places}
    if len(roots) > 1:
        problem = "These files lie in different folders, each with a history of its own."
        raise BadInput("bad-call", problem, "Restore those of one folder at a time.")

    def restore_in(store: Store) -> Restored:
        if is_whole and (returned := return_notes(store, delivery)):
            return returned
        if from_transcript and store is not own and not store.caller.transcript:
            store = store.acting_as(transcript=_newest_file(own))
        return restore(store, [path for _, path in places], at, from_transcript, delivery)

    result = project.joined(restore_in, roots)
    if joined and joined.commit:
        result.files += joined.files
        result.id, result.tag, result.commit = joined.id, joined.tag, joined.commit
    return result


def _newest_file(own: Store) -> str:
    """The conversations are the project's, whichever folder they wrote to."""
    from gitmem.history.conversations import open_transcript

    return open_transcript(own, own.scope.require_session()).source
