"""What Claude Code says that it has loaded, and which of its files no history has."""

from __future__ import annotations

import os

from gitmem.features.setup import imported
from gitmem.features.turn.project_watch import holder_of, through_link
from gitmem.features.turn.projects import project_at
from gitmem.hosts.claude_code import imports
from gitmem.store.host import all_hosts
from gitmem.store.project import Project, shown_path
from gitmem.store.scan import keep_in_sight, scan
from gitmem.store.scope import Caller
from gitmem.store.worktree import Untracked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.events import HookCall
    from gitmem.store.workspace import Store

_REPORTED = "claude-code.loaded"  # a state file: what it has loaded and no folder tracks


def answer(event: HookCall) -> None:
    """The event `InstructionsLoaded` is believed over our own search."""
    event.name = event.need("hook_event_name")
    event.root = project_at(event.need("cwd")) or project_at(os.environ.get("CLAUDE_PROJECT_DIR"))
    if event.root:
        event.run(Caller(), _take_note, os.path.join(event.need("cwd"), event.need("file_path")))


def _take_note(own: Store, file: str) -> None:
    project, full = Project(own), os.path.realpath(file)
    (host,) = (host for host in all_hosts() if host.name == "claude-code")
    root = holder_of(project, through_link(project, full)) or project.place_of(full)[0]
    for store in project.stores_at([root]):
        path = imports.note_in(store, full)
        if path and host.name in store.profiles and not store.layout.is_instruction_file(path):
            imported.take_in(store, host, [path])
        if path and _is_tracked(store, path):
            keep_in_sight(store, [path])
            return
    with own.locked():
        if full not in (known := _reported(own)) and full.isprintable():
            own.state.write(_REPORTED, "\n".join([*filter(os.path.exists, known), full]))


def _reported(store: Store) -> list[str]:
    return (store.state.read(_REPORTED) or "").splitlines()


def _is_tracked(store: Store, path: str) -> bool:
    try:
        store.worktree.check(path)
    except Untracked:
        return False
    return True


def unguarded(own: Store) -> list[str]:
    tracked, sources = set(), _reported(own)
    for store in Project(own).stores():
        files = {
            path: store.worktree.on_disk(path) for path in scan(store, is_thorough=False).files
        }
        tracked |= set(files.values())
        layout = store.layout
        sources += [
            full
            for path, full in files.items()
            if layout.is_instruction_file(path) and not layout.is_skill(path)
        ]
    beyond = [path for path in imports.loaded_for(own.root, sources) if path not in tracked]
    return [f"{shown_path(own.root, path)}, which Claude Code loads" for path in beyond]
