"""`folders`: what gitmem guards on this machine, and how each folder is doing."""

from gitmem.errors import GitmemError, storage_fault
from gitmem.features.inbox.gathering import Folder
from gitmem.features.machine import past
from gitmem.features.machine.dropping import drop
from gitmem.features.sync.notices import notices
from gitmem.features.sync.sync import SYNCED
from gitmem.features.watchdog.verify import inspect_edits
from gitmem.history.ledger.walk import prepare
from gitmem.history.versions import Versions
from gitmem.record import Record, Result
from gitmem.store import copies
from gitmem.store.copies import COPIED, REMOTE
from gitmem.store.folder_list import PRESENT, Listed
from gitmem.store.listing import read_list
from gitmem.store.project import Excusing, Project, any_listed_root, damaged_entry, not_the_owner
from gitmem.store.scope import Caller
from gitmem.store.sight import is_others_chat
from gitmem.store.state import home_of
from gitmem.store.workspace import Store
from gitmem.system import disk
from gitmem.text.times import to_second

BROKEN = "broken"


class GuardedFolder(Record):
    path: str
    hosts: list[str]
    project: str | None  # the one that it belongs to, if it is not that project's own folder
    state: str  # present, gone, away (on a disk that is not mounted) or broken
    problem: str | None = None
    waiting: int = 0
    urgent: int = 0
    copied: str | None = None  # when its spare copy was last written
    is_outside: bool = False  # its history lies outside it, and needs no spare copy
    remote: str | None = None
    synced: str | None = None


class Folders(Result):
    folders: list[GuardedFolder]

    def has_findings(self) -> bool:
        return any(folder.state != PRESENT or folder.problem for folder in self.folders)


def folders(caller: Caller, to_drop: str | None = None, yes: bool = False) -> Folders:
    if _is_others_chat(caller):
        raise not_the_owner()
    said = [] if to_drop is None else drop(to_drop, caller, yes)
    listed, damaged = read_list()
    rows = [_row(each, caller) for each in listed]
    return Folders(folders=rows, warnings=[*said, *map(damaged_entry, damaged)])


def _is_others_chat(caller: Caller) -> bool:
    with Excusing([], ""):
        return is_others_chat(Store(any_listed_root(caller, None), caller))
    return False


def _row(listed: Listed, caller: Caller) -> GuardedFolder:
    root = listed.root
    row = GuardedFolder(
        path=listed.root,
        hosts=listed.hosts,
        project=listed.project or None,
        state=listed.presence(),
        copied=_when(f"{copies.place_of(root)}/{COPIED}") if copies.copies_of(root) else None,
        is_outside=home_of(root) != root,
    )
    if row.state != PRESENT:
        return row
    try:
        store = Store(listed.root, caller.replace(all_sessions=True), inspect_edits)
        try:
            prepare(store)
            with store.transaction():
                found = Folder(Versions(store).with_all_edits(), Project(store)).subjects
            row.problem = (
                " ".join(n.message for n in (*notices(store), *past.notices(store))) or None
            )
            row.remote = store.state.read(REMOTE)
            row.synced = _when(store.state.path(SYNCED))
        finally:
            store.close()
    except (GitmemError, OSError) as error:
        fault = storage_fault(error) if isinstance(error, OSError) else error
        return row.replace(state=BROKEN, problem=fault.message)
    waiting = [subject for subject in found if not subject.notice]
    return row.replace(waiting=len(waiting), urgent=sum(each.is_urgent for each in waiting))


def _when(file: str) -> str | None:
    return to_second(moment) if (moment := disk.changed_at(file)) else None
