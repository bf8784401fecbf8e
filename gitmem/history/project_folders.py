"""Which of a project's folders a command means, and how to name those that it leaves out."""

from __future__ import annotations

from contextlib import contextmanager

from gitmem.errors import BadInput, GitmemError
from gitmem.history import names
from gitmem.record import Notice
from gitmem.store import folders
from gitmem.text.hints import command_in, hint_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gitmem.store.host import Folder
    from gitmem.store.workspace import Store


def notice(folder: Folder, opening: str, command: str) -> Notice:
    hint = command_in(folder.root, f"gitmem {command}")
    return Notice(code="other-folder", message=f"{opening} {folder.label}", hint=hint)


@contextmanager
def holder_of(
    project: Store, changes: Sequence[str] = (), places: Sequence[str] = ()
) -> Iterator[tuple[Store, list[str]]]:
    """The folder with these changes and places (`PATH` or `PATH:LINE`), and the places as it
    takes them. What no folder knows is left to the project, whose command says so.
    """
    if not folders.named_by_hosts(project.root):
        yield project, list(places)
        return
    found = [_place_of(project, place) for place in places]
    roots = {root for root, _ in found if root != project.root}
    of_changes = {root for name in changes if (root := _root_of_change(project, name))}
    # A bare `CLAUDE.md` is the project's, unless a change says which folder is meant.
    roots |= of_changes or {root for root, _ in found}
    if len(roots) > 1:
        problem = "These lie in different folders, each with a history of its own."
        raise BadInput("bad-call", problem, "Name those of one folder at a time.")
    if roots <= {project.root}:
        yield project, list(places)
        return
    store = folders.open_other(project, roots.pop())
    project.warnings.append(f"This is from the history of {store.root}.")
    try:
        yield store, [place for _, place in found]
    except GitmemError as error:
        error.hint = hint_in(store.root, error.hint)
        raise
    finally:
        store.close()


def _place_of(project: Store, place: str) -> tuple[str, str]:
    given, colon, line = place.partition(":")
    root, path = folders.place_of(project, given)
    return root, path + colon + line


def _root_of_change(project: Store, name: str) -> str | None:
    if name == "HEAD":
        return None  # every folder has one
    project.settle()
    if names.lookup(project, name):
        return project.root
    for _, store in folders.others(project):
        store.settle()
        if names.lookup(store, name):
            return store.root
    return None
