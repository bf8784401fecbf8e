"""Where a report may be written. It quotes private notes, so it must never become memory."""

from __future__ import annotations

import os

from gitmem.errors import BadInput, Refused
from gitmem.store.create import enclosing_repository
from gitmem.store.layout import REPORT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_ELSEWHERE = "Name another file, for example: gitmem report -o ~/gitmem-report.html"


def default(store: Store) -> str:
    """In the current folder, unless `git add -A` would publish it from there."""
    here = os.path.realpath(".")
    is_in_project = store.layout.is_software_project and f"{here}/".startswith(f"{store.root}/")
    if is_in_project or enclosing_repository(here):
        return f"{store.home}/.gitmem/{REPORT}"
    return checked(store, REPORT)


def checked(store: Store, given: str) -> str:
    """The real path of the file to write."""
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
