"""folders."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import Command, option, switch
from gitmem.cli.screen import dim, next_step, red, table, yellow
from gitmem.store.project import from_home
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.inbox.folders import Folders, GuardedFolder

_STATES = {"gone": "gone", "away": "not mounted", "broken": "broken"}


def _waiting(folder: GuardedFolder) -> str:
    if folder.state in _STATES:
        return red(_STATES[folder.state])
    if folder.urgent:
        return red(f"{folder.waiting}, {folder.urgent} urgent")
    return str(folder.waiting or "-")


def _copied(folder: GuardedFolder) -> str:
    here = "kept outside" if folder.is_outside else views.ago(folder.copied) or "never"
    return f"{here}; synced {views.ago(folder.synced)}" if folder.synced else here


def show_folders(result: Folders) -> Iterator[Line]:
    if not result.folders:
        yield next_step("No folder is guarded yet. To start", "install")
        return
    rows = [
        [from_home(each.path), ", ".join(each.hosts) or "-", _waiting(each), _copied(each)]
        for each in result.folders
    ]
    yield from table([list(map(dim, ("folder", "host", "waiting", "copied"))), *rows])
    for each in result.folders:
        if each.problem:
            yield [yellow(f"{each.path}: "), each.problem]
    for each in result.folders:
        if each.state == "gone":
            path = shell_word(each.path)
            if each.copied:
                yield next_step("To bring it back", f"-C {path} restore")
            yield next_step("To take it off the list", f"folders --drop {path}")
    if any(each.waiting for each in result.folders):
        yield next_step("See what waits", "inbox --all-folders")


COMMANDS = [
    Command(
        name="folders",
        call="folders",
        help="Every folder that gitmem guards on this machine.",
        example="folders",
        params=[
            option("drop", "Delete what is kept of a folder's past, once that is gone.", "DIR"),
            switch("yes", "Do not ask."),
        ],
        show=show_folders,
    ),
]
