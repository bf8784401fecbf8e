"""Every history on this machine, and which of them an erasure covers."""

import contextlib
import os
from collections.abc import Iterator

from gitmem.record import Record
from gitmem.store import copies, spare, switching
from gitmem.store.folder_list import AWAY, GONE, LISTED, NEVER, Listed
from gitmem.store.listing import read_list
from gitmem.store.project import Project, damaged_entry, from_home
from gitmem.store.sight import is_others_chat
from gitmem.store.state import State, data_folder, has_history, name_for
from gitmem.store.workspace import Store
from gitmem.system import disk


class History(Record):
    root: str  # the folder whose history it is, or was
    place: str  # what a store opens: that folder, a spare copy, or a history that was set aside
    is_covered: bool

    @property
    def is_live(self) -> bool:
        return self.place == self.root

    @property
    def name(self) -> str:
        return from_home(self.root) if self.is_live else f"a copy of {from_home(self.root)}"

    @contextlib.contextmanager
    def opened(self, project: Project) -> Iterator[Store]:
        if self.is_live:
            for store in project.stores_at([self.root]):
                yield store
            return
        with spare.holding(self.root):
            plain = project.own.acting_as()
            plain.opener = None  # a copy has no notes to take in, and no turns
            store = plain.beside(self.place)
            store.packs_in_background = False
            try:
                yield store
            finally:
                store.close()


class Reach:
    def __init__(self, project: Project) -> None:
        own = project.own
        roots = {own.root, *(folder.root for folder in project.other_folders())}
        listed, damaged = read_list()
        roots |= {e.root for e in listed if project.is_machine or e.project == own.root}
        stays_here = is_others_chat(own) or own.state.read(LISTED) == NEVER
        may_look = project.is_machine or (own.caller.may_leave_project and not stays_here)
        known = {root: Listed(root=root) for root in roots} | {e.root: e for e in listed}
        self.unreached: list[str] = []
        self.gone = [from_home(root) for root in sorted(roots) if known[root].presence() == GONE]
        found = []
        for root, each in sorted(known.items()):
            if root in roots or may_look:
                if os.path.lexists(State(root).path(switching.STATE)):
                    with project.excusing(root):  # until then, its own copy looks like another's
                        for store in project.stores_at([root]):
                            store.settle()
                found += _histories_of(root, root in roots)
                if each.presence() == AWAY:
                    self.unreached.append(f"perhaps {from_home(root)}, whose disk is not mounted")
        if may_look:
            own.warnings += map(damaged_entry, damaged)
            found += _of_unlisted_folders(set(map(name_for, known)), project.is_machine)
        self.covered = [history for history in found if history.is_covered]
        self.beyond = [history for history in found if not history.is_covered]


def _histories_of(root: str, is_covered: bool) -> list[History]:
    """The copy of a folder's present history follows that, and is not erased by itself."""
    places = copies.copies_of(root)
    if has_history(root):
        places = [root, *spare.other_histories(root)]
    data, start = data_folder(), f"{name_for(root)}-"
    places += [f"{data}/{name}" for name in disk.names_in(data) if name.startswith(start)]
    return [History(root=root, place=place, is_covered=is_covered) for place in places]


def _of_unlisted_folders(listed: set[str], is_covered: bool) -> Iterator[History]:
    """Somebody has edited the list, and the copies are still there."""
    top = f"{data_folder()}/spare"
    for name in sorted(set(disk.names_in(top)) - listed):
        root = os.fsdecode(disk.read(f"{top}/{name}/{copies.FOLDER}") or b"")
        if name == name_for(root):
            yield from _histories_of(root, is_covered)
