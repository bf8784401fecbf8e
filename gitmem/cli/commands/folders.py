"""folders."""

from __future__ import annotations

from gitmem.cli.declare import Command
from gitmem.cli.screen import dim, next_step, red, table, yellow
from gitmem.store.project import from_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.machine.folders import Folders, GuardedFolder

_STATES = {"gone": "gone", "away": "not mounted", "broken": "broken"}


def _waiting(folder: GuardedFolder) -> str:
    if folder.state in _STATES:
        return red(_STATES[folder.state])
    if folder.urgent:
        return red(f"{folder.waiting}, {folder.urgent} urgent")
    return str(folder.waiting or "-")


def show_folders(result: Folders) -> Iterator[Line]:
    if not result.folders:
        yield next_step("No folder is guarded yet. To start", "install HOST")
        return
    rows = [
        [from_home(each.path), ", ".join(each.hosts) or "-", _waiting(each)]
        for each in result.folders
    ]
    yield from table([list(map(dim, ("folder", "host", "waiting"))), *rows])
    for each in result.folders:
        if each.problem:
            yield [yellow(f"{each.path}: "), each.problem]
    if any(each.waiting for each in result.folders):
        yield next_step("See what waits", "inbox --all-folders")


COMMANDS = [
    Command(
        name="folders",
        call="folders",
        help="Every folder that gitmem guards on this machine.",
        example="folders",
        show=show_folders,
    ),
]
