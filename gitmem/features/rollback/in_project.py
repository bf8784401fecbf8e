"""`rollback` in a project with several folders: in the one that has the change or the line."""

from __future__ import annotations

from gitmem.features.rollback import rollback as one_folder
from gitmem.history.project_folders import holder_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.rollback.plan import RolledBack
    from gitmem.history.delivery import Delivery
    from gitmem.store.workspace import Store


def rollback(
    project: Store,
    changes: list[str],
    *,
    entry: str | None,
    lines: list[str],
    from_session: str | None,
    since: str | None,
    force: bool,
    delivery: Delivery,
) -> RolledBack:
    with holder_of(project, changes, lines) as (store, its_lines):
        return one_folder.rollback(
            store,
            changes,
            entry=entry,
            lines=its_lines,
            from_session=from_session,
            since=since,
            force=force,
            delivery=delivery,
        )
