"""A project: its own folder, and those where its hosts keep memory for it.

Each folder has a history of its own, and is a workspace like any other. A workspace for which
no host names another folder is a project of one.
"""

from __future__ import annotations

import os

from gitmem.errors import BadInput, GitmemError
from gitmem.store.host import all_hosts
from gitmem.store.profiles import installed_hosts
from gitmem.store.settings import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
    from typing import Any, TypeVar

    from gitmem.record import Result
    from gitmem.store.host import Folder
    from gitmem.store.workspace import Store

    R = TypeVar("R", bound=Result)


class Project:
    def __init__(self, own: Store) -> None:
        self.own = own
        self.root = own.root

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
        return [folder for folder in self.named_folders() if folder.is_guarded()]

    def includes(self, root: str) -> bool:
        return root in (self.root, *(folder.root for folder in self.named_folders()))

    # Their stores. Each is open, for the same caller, until the next is asked for.

    def stores(self) -> Iterator[Store]:
        """Its own, and then the others."""
        return self.stores_at([self.root, *(folder.root for folder in self.other_folders())])

    def others(self) -> Iterator[tuple[Folder, Store]]:
        folders = self.other_folders()
        return zip(folders, self.stores_at([folder.root for folder in folders]), strict=True)

    def stores_at(self, roots: Iterable[str]) -> Iterator[Store]:
        for root in roots:
            if root == self.root:
                yield self.own
                continue
            store = self._open(root)
            try:
                yield store
            finally:
                store.close()

    def _open(self, root: str) -> Store:
        """The project's guard holds there too, unless the folder sets one."""
        store, guard = self.own.beside(root), self.own.settings.guard
        if store.settings.guard == Settings.guard != guard:
            store.use(store.settings.replace(guard=guard))
        return store

    def joined(self, work: Callable[[Store], R], roots: Collection[str] = ()) -> R:
        """One result for the work done in each of these folders; with none given, in all.

        Counts are added, lists are joined with their paths as shown, and a receipt fills a gap.
        """
        fields: dict[str, Any] = {}
        for store in self.stores_at(roots) if roots else self.stores():
            result = work(store)
            for name, value in vars(result).items():
                if isinstance(value, list):
                    shown = [self._with_shown_path(store.root, item) for item in value]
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
        return path if root == self.root else shown_path(self.root, f"{root}/{path}")

    def place_of(self, given: str) -> tuple[str, str]:
        """The folder that holds a path as `shown` gives it, and the path to give that folder."""
        if "\0" in given:
            return self.root, given
        full = os.path.realpath(os.path.join(self.root, os.path.expanduser(given)))
        roots = [self.root, *(folder.root for folder in self.other_folders())]
        holding = [root for root in roots if f"{full}/".startswith(f"{root}/")]
        root = max(holding, key=len, default=self.root)
        return root, given if root == self.root else full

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
            return Holder(self.own, list(places))
        store = self._open(roots.pop())
        store.warnings.append(f"This is from the history of {store.root}.")
        return Holder(store, its_places, is_other=True)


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
    home = os.path.realpath(os.path.expanduser("~"))
    return f"~{full[len(home) :]}" if full.startswith(f"{home}/") else full
