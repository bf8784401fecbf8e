"""`report`: the history as one HTML file, scoped like every other read."""

from __future__ import annotations

import os
import time

from gitmem.features.inbox.review import unapproved_lines
from gitmem.features.report import attention, destination, page
from gitmem.features.report.files import shared_files
from gitmem.features.report.reading import Limits, Reading
from gitmem.features.report.timeline import timeline
from gitmem.features.sharing.distill import pending
from gitmem.features.watchdog.verify import verify
from gitmem.record import Notice, Result
from gitmem.store.project import Project
from gitmem.system import disk
from gitmem.text.plain import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


class Report(Result):
    """The file that was written, and how much of each thing it shows."""

    path: str
    bytes: int
    all_sessions: bool
    changes: int
    files: int
    alarms: int
    proposals: int
    unapproved: int
    waiting: int  # the items of the inbox, and the notes that are not watched
    left_out: list[Notice]


def report(store: Store, output: str | None) -> Report:
    path = destination.default(store) if output is None else destination.checked(store, output)
    reading = Reading(store, Limits())
    verified, offered = verify(store), pending(store)
    alarms = sum(change.alarm for change in verified.changes)
    reading.omitted["hidden-alarms"] = verified.alarms - alarms
    reading.omitted["hidden-proposals"] = offered.hidden
    changes, texts = timeline(reading)
    files, unlisted = shared_files(reading, changes)
    inbox = attention.inbox(reading, files)
    unwatched = attention.unwatched(reading, inbox)
    session = store.scope.session
    data = {
        "workspace": reading.text(os.path.basename(store.root)),
        "made": int(time.time()),
        "session": session and reading.text(session),
        "allSessions": store.scope.all_sessions,
        "inbox": inbox,
        "unwatched": unwatched,
        "waiting": len(inbox) + len(unwatched),
        "hiddenItems": reading.omitted.pop("hidden-items"),
        "entries": attention.unshared_entries(reading),
        "changes": changes,
        "texts": texts,
        "unlisted": unlisted,
        "files": files,
    }
    left_out = reading.left_out() + [
        folder.notice("The history of", f"report{reading.scope_flag()}")
        for folder in Project(store).other_folders()
    ]
    content = well_formed(page.render(data, left_out)).encode()
    disk.replace(path, content)  # mode 600, whatever stood there before
    return Report(
        path=path,
        bytes=len(content),
        all_sessions=store.scope.all_sessions,
        changes=len(changes),
        files=len(files),
        alarms=alarms,
        proposals=len(offered.proposals),
        unapproved=len(unapproved_lines(store)),
        waiting=len(inbox) + len(unwatched),
        left_out=left_out,
    )
