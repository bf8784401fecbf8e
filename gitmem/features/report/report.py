"""`report`: the history as one HTML file, scoped like every other read."""

import os
import time

from gitmem.errors import BadInput, Refused
from gitmem.features.report import attention, page
from gitmem.features.report.files import mark_partly_undone, shared_files, shared_paths
from gitmem.features.report.reading import Limits, Reading
from gitmem.features.report.timeline import timeline
from gitmem.features.review.review import review
from gitmem.features.sharing.distill import pending
from gitmem.features.watchdog.verify import verify
from gitmem.history.delivery import Delivery
from gitmem.record import Notice, Result
from gitmem.store.create import enclosing_repository
from gitmem.store.layout import REPORT
from gitmem.store.project import Project
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.text.plain import well_formed

_ELSEWHERE = "Name another file, for example: gitmem report -o ~/gitmem-report.html"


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
    path = _default_path(store) if output is None else _checked_path(store, output)
    reading = Reading(store, Limits())
    verified, offered = verify(store), pending(store)
    alarms = sum(change.alarm for change in verified.changes)
    reading.omitted["hidden-alarms"] = verified.alarms - alarms
    reading.omitted["hidden-proposals"] = offered.hidden
    reading.omitted["untracked"] = len(reading.moment.skipped)
    past = timeline(reading, {})
    changes = past["changes"]
    mark_partly_undone(reading, changes)
    files, unlisted = shared_files(reading, shared_paths(reading), changes)
    waiting = attention.inbox(
        reading, attention.unwatched(reading, store, reading.moment.skipped, "")
    )
    # Writing the page is not reading it, so the findings stay new to their owner.
    reviewed = review(store.acting_as(person=None), None, None, None, None, Delivery())
    session, name = store.scope.session, reading.text(os.path.basename(store.root))
    data = {
        "workspace": name,
        "made": int(time.time()),
        "session": session and reading.text(session),
        "allSessions": store.scope.all_sessions,
        "folders": [{"name": name, "top": ""}],
        **waiting,
        "hiddenAlarms": verified.alarms - alarms,
        "findings": attention.findings(reading, reviewed),
        "entries": attention.unshared_entries(reading),
        **past,
        "unlisted": unlisted,
        "paths": [file["path"] for file in files],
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
        unapproved=len(reviewed.unapproved),
        waiting=len(waiting["inbox"]) + len(waiting["unwatched"]),
        left_out=left_out,
    )


def _default_path(store: Store) -> str:
    """In the current folder, unless `git add -A` would publish it from there."""
    here = os.path.realpath(".")
    is_in_project = store.layout.is_software_project and f"{here}/".startswith(f"{store.root}/")
    if is_in_project or enclosing_repository(here):
        return f"{store.home}/.gitmem/{REPORT}"
    return _checked_path(store, REPORT)


def _checked_path(store: Store, given: str) -> str:
    """The real path of the file to write. A report quotes private notes, so it is no memory."""
    if given in ("", "-") or "\0" in given or given.endswith("/"):
        raise BadInput("bad-path", "The report needs the name of a file.", _ELSEWHERE)
    path = os.path.realpath(os.path.expanduser(given))
    if _is_kept(store, path):
        problem = f"{path} is a place for memory or its history, and a report would spoil it."
        raise Refused("report-in-memory", problem, _ELSEWHERE)
    if os.path.lexists(path) and not os.path.isfile(path):
        raise BadInput("bad-path", f"{path} is not a regular file.", _ELSEWHERE)
    if not os.path.isdir(folder := os.path.dirname(path)):
        raise BadInput("bad-path", f"There is no folder {folder}.", _ELSEWHERE)
    return path


def _is_kept(store: Store, path: str) -> bool:
    """Judged in lower case too, as macOS would. A Markdown file may be another workspace's."""
    parts = path.lower().split("/")
    if parts[-1].endswith(".md") or ".git" in parts or ".gitmem" in parts:
        return True
    root = f"{store.root.rstrip('/')}/"
    inner = path[len(root) :]
    is_inside = path.lower().startswith(root.lower())
    return is_inside and (store.layout.covers(inner) or store.layout.covers(inner.lower()))
