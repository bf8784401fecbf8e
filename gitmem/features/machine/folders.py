"""`folders`: what gitmem guards on this machine, and how each folder is doing."""

from gitmem.errors import GitmemError, storage_fault
from gitmem.features.inbox.gathering import Gathered, overview_of
from gitmem.features.watchdog.verify import inspect_edits
from gitmem.record import Record, Result
from gitmem.store import folder_list
from gitmem.store.folder_list import PRESENT, Listed
from gitmem.store.project import damaged_entry
from gitmem.store.scope import Caller
from gitmem.store.workspace import Store

BROKEN = "broken"


class GuardedFolder(Record):
    path: str
    hosts: list[str]
    project: str | None  # the one that it belongs to, if it is not that project's own folder
    state: str  # present, gone, away (on a disk that is not mounted) or broken
    problem: str | None = None
    waiting: int = 0
    urgent: int = 0


class Folders(Result):
    folders: list[GuardedFolder]

    def has_findings(self) -> bool:
        return any(folder.state != PRESENT or folder.problem for folder in self.folders)


def folders(caller: Caller) -> Folders:
    listed, damaged = folder_list.read_all()
    rows = [_row(each, caller) for each in listed]
    return Folders(folders=rows, warnings=list(map(damaged_entry, damaged)))


def _row(listed: Listed, caller: Caller) -> GuardedFolder:
    row = GuardedFolder(
        path=listed.root,
        hosts=listed.hosts,
        project=listed.project or None,
        state=listed.presence(),
    )
    if row.state != PRESENT:
        return row
    try:
        store = Store(listed.root, caller.replace(all_sessions=True), inspect_edits)
        try:
            overview = overview_of(Gathered(store))
        finally:
            store.close()
    except (GitmemError, OSError) as error:
        fault = storage_fault(error) if isinstance(error, OSError) else error
        return row.replace(state=BROKEN, problem=fault.message)
    return row.replace(waiting=overview.waiting, urgent=overview.urgent)
