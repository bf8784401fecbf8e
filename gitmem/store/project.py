"""A project: its own folder, and those where its hosts keep memory for it.

Each folder has a history of its own, and is a workspace like any other. A workspace for which
no host names another folder is a project of one. For a caller with `all_folders`, the project
is the machine's whole list.
"""

from __future__ import annotations

import os

from gitmem.errors import BadInput, GitmemError, Refused, storage_fault
from gitmem.record import LeftOut
from gitmem.store import copies
from gitmem.store.folder_list import AWAY, PRESENT
from gitmem.store.host import Folder, all_hosts
from gitmem.store.listing import read_list
from gitmem.store.profiles import installed_hosts
from gitmem.store.settings import Settings
from gitmem.store.sight import is_others_chat
from gitmem.store.state import has_history
from gitmem.store.workspace import Store, find_root
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
    from typing import Any, TypeVar

    from gitmem.record import Result
    from gitmem.store.scope import Caller

    R = TypeVar("R", bound=Result)
    T = TypeVar("T")


class Project:
    def __init__(self, own: Store, *, reaches_missing: bool = False) -> None:
        """`reaches_missing`: the command sees for itself to the folders that are not there."""
        self.own, self._reaches_missing = own, reaches_missing
        self.root = own.root
        self.is_machine = own.caller.all_folders
        self._listed: list[Folder] | None = None

    # Its folders

    def named_folders(self, host: str | None = None) -> list[Folder]:
        """The other folders that its hosts name, or this one does, with or without a history."""
        installed = installed_hosts(self.root)
        found = {
            folder.root: folder
            for each in all_hosts()
            if each.name in installed and host in (None, each.name)
            for folder in each.folders(self.root)
        }
        return [folder for folder in found.values() if folder.root != self.root]

    def other_folders(self) -> list[Folder]:
        """Those that have a history."""
        if not self.is_machine:
            return [folder for folder in self.named_folders() if folder.is_guarded()]
        if self._listed is None:
            self._listed = list(self._listed_folders())
        return self._listed

    def _listed_folders(self) -> Iterator[Folder]:
        if is_others_chat(self.own):
            raise not_the_owner()
        listed, damaged = read_list()
        self.own.warnings += map(damaged_entry, damaged)
        for each in listed:
            if each.root == self.root:
                continue
            if (presence := each.presence()) == PRESENT:
                if os.path.isdir(each.root) or not each.is_worktree:
                    yield Folder(root=each.root, label=each.label or each.root)
            elif not self._reaches_missing:
                self.own.warnings.append(missing_folder(each.root, presence))

    def includes(self, root: str) -> bool:
        return root in (self.root, *(folder.root for folder in self.named_folders()))

    # Their stores. Each is open, for the same caller, until the next is asked for.

    def stores(self) -> Iterator[Store]:
        """Its own, and then the others."""
        yield self.own
        yield from (store for _, store in self.others())

    def others(self) -> Iterator[tuple[Folder, Store]]:
        """One that does not open is named in the warnings, and left out."""
        for folder in self.other_folders():
            with self.excusing(folder.root):
                store = self._open(folder.root)
                try:
                    yield folder, store
                finally:
                    copies.start_if_due(store)
                    store.close()

    def each(self, work: Callable[[Store], T]) -> list[T]:
        """The work's results. A folder in which it fails does not stop the others."""
        results = []
        for store in self.stores():
            with self.excusing(store.root):
                results.append(work(store))
        return results

    def excusing(self, root: str) -> Excusing:
        """For a `with` around the work in one folder. A fault of the project's own is raised."""
        is_excused = root != self.root or (self.is_machine and bool(self.other_folders()))
        return Excusing(self.own.warnings if is_excused else None, root)

    def stores_at(self, roots: Iterable[str]) -> Iterator[Store]:
        """Exactly these, or an error."""
        for root in roots:
            if root == self.root:
                yield self.own
                continue
            store = self._open(root)
            try:
                yield store
            finally:
                copies.start_if_due(store)
                store.close()

    def _open(self, root: str) -> Store:
        """The project's guard holds there too, unless the folder sets one."""
        if self.is_machine:
            return self.own.beside(root, is_same_project=False)
        store, guard = self.own.beside(root), self.own.settings.guard
        if store.settings.guard == Settings.guard != guard:
            store.use(store.settings.replace(guard=guard))
        return store

    def joined(self, work: Callable[[Store], R], roots: Collection[str] = ()) -> R:
        """One result for the work done in each of these folders; with none given, in all.

        Counts are added, lists are joined with their paths as shown, and a receipt fills a gap.
        """
        fields: dict[str, Any] = {}

        def done_in(store: Store) -> tuple[str, R]:
            return store.root, work(store)

        results = list(map(done_in, self.stores_at(roots))) if roots else self.each(done_in)
        for root, result in results or [done_in(self.own)]:
            for name, value in vars(result).items():
                if isinstance(value, list):
                    shown = [self._with_shown_path(root, item) for item in value]
                    fields[name] = fields.get(name, []) + shown
                elif type(value) is int:
                    fields[name] = fields.get(name, 0) + value
                else:
                    fields[name] = fields.get(name) or value
        return result.replace(**fields)

    def _with_shown_path(self, root: str, item: Any) -> Any:
        return item.replace(path=self.shown(root, item.path)) if hasattr(item, "path") else item

    # Paths

    def shown(self, root: str, path: str) -> str:
        """A file of the folder `root`, as a person in the project would type it."""
        if self.is_machine:
            return from_home(f"{root}/{path}")
        return path if root == self.root else shown_path(self.root, f"{root}/{path}")

    def place_of(self, given: str) -> tuple[str, str]:
        """The folder that holds a path as `shown` gives it, and the path to give that folder."""
        if "\0" in given:
            return self.root, given
        full = os.path.realpath(os.path.join(self.root, os.path.expanduser(given)))
        roots = [self.root, *(folder.root for folder in self.other_folders())]
        holding = [root for root in roots if f"{full}/".startswith(f"{root}/")]
        root = max(holding, key=len, default=self.root)
        return root, given if root == self.root and not given.startswith("~") else full

    def holder_of(self, places: Sequence[str], named_roots: Collection[str] = ()) -> Holder:
        """The one folder with these places, each `PATH` or `PATH:LINE`.

        `named_roots` are the folders of the changes that the command names too. What no folder
        knows is left to the project's own, whose command says so.
        """
        if not self.other_folders():
            return Holder(self.own, list(places))
        roots_of_places, its_places = set(), []
        for place in places:
            given, colon, line = place.partition(":")
            root, path = self.place_of(given)
            roots_of_places.add(root)
            its_places.append(path + colon + line)
        # A bare `CLAUDE.md` is the project's, unless a change says which folder is meant.
        roots = (roots_of_places - {self.root}).union(named_roots or roots_of_places)
        if len(roots) > 1:
            problem = "These lie in different folders, each with a history of its own."
            raise BadInput("bad-call", problem, "Name those of one folder at a time.")
        if roots <= {self.root}:
            return Holder(self.own, its_places)
        store = self._open(roots.pop())
        store.warnings.append(f"This is from the history of {store.root}.")
        return Holder(store, its_places, is_other=True)


class Excusing:
    """Turns an error in one folder into a warning that sets the exit code."""

    def __init__(self, warnings: list[str] | None, root: str) -> None:
        self._warnings, self._root = warnings, root

    def __enter__(self) -> None:
        return None

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        from gitmem.text.plain import hint_in

        fault = storage_fault(error) if isinstance(error, OSError) else error
        if self._warnings is None or not isinstance(fault, GitmemError) or fault.will_pass:
            return False
        said = f"{fault.message} {hint_in(self._root, fault.hint)}"
        self._warnings.append(LeftOut.of(f"Left out {from_home(self._root)}: {said}", fault))
        return True


def damaged_entry(file: str) -> LeftOut:
    return LeftOut(
        f"{file} is damaged, so the folder that it lists was left out. Any gitmem command in that "
        "folder lists it again; then delete this file, if it is still named."
    )


def missing_folder(root: str, presence: str) -> LeftOut:
    if presence == AWAY:
        return LeftOut(f"Left out {from_home(root)}: its disk is not mounted.")
    return LeftOut(
        f"Left out {from_home(root)}: it is gone. To bring it back: "
        f"gitmem -C {shell_word(root)} restore"
    )


def not_the_owner() -> Refused:
    return Refused(
        "not-owner",
        "Only the owner can look beyond this project's folders.",
        "They can do that on a terminal of their own.",
    )


def any_listed_root(caller: Caller, directory: str | None) -> str:
    """A folder that opens, for a command over the whole list to start from: here, if it can."""
    listed = read_list()[0]
    roots = [each.root for each in listed if has_history(each.root)]
    with Excusing([], ""):
        roots.insert(0, find_root(directory))
    for root in roots:
        with Excusing([], root):
            Store(root, caller).close()
            return root
    if listed and not roots:
        problem = "Every folder that gitmem guarded on this machine is gone or out of reach."
        raise BadInput("no-workspace", problem, "See how to bring them back: gitmem folders")
    return roots[0] if roots else find_root(directory)


class Holder:
    """In a `with`: a folder's store, and the places as it takes them."""

    def __init__(self, store: Store, places: list[str], is_other: bool = False) -> None:
        self._store, self._places, self._is_other = store, places, is_other

    def __enter__(self) -> tuple[Store, list[str]]:
        return self._store, self._places

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if self._is_other:
            from gitmem.text.plain import hint_in

            self._store.close()
            if isinstance(error, GitmemError):
                error.hint = hint_in(self._store.root, error.hint)


def shown_path(project_root: str, full: str) -> str:
    """An absolute path, as a person in that project would type it."""
    if full.startswith(f"{project_root}/"):
        return full[len(project_root) + 1 :]
    return from_home(full)


def from_home(full: str) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    return f"~{full[len(home) :]}" if full.startswith(f"{home}/") else full
