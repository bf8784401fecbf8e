"""`init`: start keeping a folder's history. It changes no note and can be run again."""

from __future__ import annotations

import os

from gitmem.history import watchdog
from gitmem.record import Receipt
from gitmem.store import create
from gitmem.store.scan import Skipped, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


class Initialized(Receipt):
    root: str
    created: bool  # False when the folder was a workspace already
    files: int
    skipped: list[Skipped]
    sessions_dir: str
    default_session: str | None
    plain_git: bool  # whether plain git in the folder reads gitmem's history
    importable: int = 0  # commits of the folder's own repository that could be imported
    imported: int = 0


def finish_init(store: Store, import_history: bool) -> Initialized:
    """Import what was asked for and take a snapshot, in a store that `create` has laid out."""
    with store.locked():
        is_new = store.index.newest("kind = 'snapshot'") is None
        imported = importable = 0
        sessions = f"{store.root}/{store.settings.sessions_dir}"
        if os.path.isdir(sessions) and not os.path.islink(sessions):
            os.chmod(sessions, 0o700)
        snapshot = watchdog.snapshot(store, "start of history" if is_new else None)
        found = scan(store)
    if os.stat(store.root).st_uid != os.geteuid():
        store.warnings.append(
            "This folder is owned by another user, who cannot use a history that you own. "
            "If the agent runs as that user, chown .gitmem to them."
        )
    return Initialized(
        id=snapshot.id,
        tag=snapshot.tag,
        commit=snapshot.commit,
        root=store.root,
        created=is_new,
        files=len(found.files) - 1,  # the settings are not the user's notes
        skipped=found.skipped,
        sessions_dir=store.settings.sessions_dir,
        default_session=store.settings.default_session or None,
        plain_git=create.has_pointer(store.root),
        importable=importable,
        imported=imported,
    )
