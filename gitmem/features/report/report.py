"""`report`: the history as one HTML file, scoped like every other read."""

from __future__ import annotations

import os
import time

from gitmem.features.report import attention, destination, page
from gitmem.features.report.files import shared_files
from gitmem.features.report.reading import Limits, Reading
from gitmem.features.report.timeline import timeline
from gitmem.record import Notice, Result
from gitmem.system import disk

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
    left_out: list[Notice]


def report(store: Store, output: str) -> Report:
    path = destination.checked(store, output)
    reading = Reading(store, Limits())
    alarms = attention.alarms(reading)
    proposals = attention.proposals(reading)
    changes, texts = timeline(reading)
    files, unlisted = shared_files(reading, changes)
    unapproved, unapproved_total = attention.unapproved(reading, files)
    session = store.scope.session
    data = {
        "workspace": reading.text(os.path.basename(store.root)),
        "made": int(time.time()),
        "session": session and reading.text(session),
        "allSessions": store.scope.all_sessions,
        "alarms": alarms,
        "proposals": proposals,
        "unapproved": unapproved,
        "unapprovedTotal": unapproved_total,
        "changes": changes,
        "texts": texts,
        "unlisted": unlisted,
        "files": files,
    }
    left_out = reading.left_out()
    content = page.render(data, left_out).encode()
    disk.replace(path, content)  # mode 600, whatever stood there before
    return Report(
        path=path,
        bytes=len(content),
        all_sessions=store.scope.all_sessions,
        changes=len(changes),
        files=len(files),
        alarms=len(alarms),
        proposals=len(proposals),
        unapproved=unapproved_total,
        left_out=left_out,
    )
