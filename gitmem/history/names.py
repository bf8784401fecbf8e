"""From what a person typed to a change, a moment or a line."""

from __future__ import annotations

import time

from gitmem.errors import BadInput
from gitmem.git import trees
from gitmem.history import queries
from gitmem.text.formats.message import PRIVATE_KINDS
from gitmem.text.plain import one_line, shell_path, shorten
from gitmem.text.times import parse_when

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.git.trees import TreeEntry
    from gitmem.store.index import Change
    from gitmem.store.project import Project
    from gitmem.store.workspace import Store

SHORTEST_NAME = 6


def lookup(store: Store, name: str) -> Change | None:
    """The change with this tag, ID, end of an ID, or start of a hash."""
    if name == "HEAD":
        return queries.newest(store)
    kind, _, bare = name.strip().lower().removeprefix("refs/tags/").rpartition("/")
    if len(bare) < SHORTEST_NAME or not bare.isascii():
        return None
    found = queries.changes(store, id=bare) or queries.partly_named(store, bare)
    found = [change for change in found if kind in ("", change.kind)]
    if len(found) > 1:
        raise BadInput(
            "ambiguous-change",
            f"{name!r} could mean {', '.join(change.name for change in found[:5])}.",
            "Give the whole tag or ID.",
        )
    return found[0] if found else None


def roots_of(project: Project, names: Iterable[str]) -> set[str]:
    """The folders whose histories have these changes. The first that knows a name has it."""
    roots = set()
    if project.other_folders():
        for name in names:
            if name != "HEAD" and (root := _root_of(project, name)):  # every folder has a HEAD
                roots.add(root)
    return roots


def _root_of(project: Project, name: str) -> str | None:
    for store in project.stores():
        store.settle()
        if lookup(store, name):
            return store.root
    return None


def resolve(store: Store, name: str) -> Change:
    if change := lookup(store, name):
        return change
    raise BadInput(
        "unknown-change",
        f"There is no change named {quoted(store, name)}.",
        "Find it with `gitmem log`; give its tag, or 6 or more of its last letters.",
    )


def quoted(store: Store, given: str) -> str:
    """What the user typed, fit for an error message."""
    return repr(shorten(one_line(store.secrets.mask_text(given)), 60))


def may_see(store: Store, change: Change) -> bool:
    return change.kind not in PRIVATE_KINDS or store.scope.sees_session(change.session)


def state_at(store: Store, when: str) -> Change | None:
    """The change that `when` names, or the last one made by then. None before the first."""
    if change := lookup(store, when):
        return change
    return queries.last_made_by(store, parse_when(when, time.time(), end_of_day=True))


def state_before(store: Store, when: str) -> Change | None:
    """The state from which "since `when`" counts."""
    return lookup(store, when) or queries.last_made_by(
        store, int(parse_when(when, time.time())) - 1
    )


def from_then_on(store: Store, when: str) -> queries.Which:
    """The changes after a named one, or from a time on."""
    if change := lookup(store, when):
        return {"after": change.seq}
    return {"since": int(parse_when(when, time.time()))}


def files_at(store: Store, change: Change | None) -> dict[str, TreeEntry]:
    return trees.files(store.repo.objects, store.repo.commit(change.commit).tree) if change else {}


def is_under(path: str, given: list[str]) -> bool:
    """Whether `path` is one of the given files, or lies in one of the given folders."""
    return any(top in (".", path) or path.startswith(f"{top}/") for top in given)


def line_named(store: Store, spec: str) -> tuple[str, int] | None:
    """`PATH:LINE` as a path and an index into the live file; None if it is not of that form."""
    given, _, number = spec.rpartition(":")
    if not (given and number.isascii() and number.isdigit()):
        return None
    path = store.worktree.relative(given)
    if not store.worktree.exists(path) and not given.endswith(".md"):
        return None
    lines = visible_lines(store, path)
    if not 1 <= int(number) <= len(lines):
        raise BadInput(
            "no-such-line",
            f"{path} has no line {number}; its last is {len(lines)}.",
            f"See the numbers with: gitmem blame {shell_path(path)}",
        )
    return path, int(number) - 1


def visible_lines(store: Store, path: str) -> list[str]:
    document = store.read(path)
    if document.data is None:
        raise no_such_file(path)
    store.scope.require_sight(path, document.data)
    return document.lines


def no_such_file(path: str) -> BadInput:
    return BadInput(
        "no-such-file",
        f"There is no memory file {path}.",
        f"If it was there once, see: gitmem log --path {shell_path(path)}",
    )
