"""A folder of Markdown that is no known host's: `init` tracks its notes."""

import os

from gitmem.store import settings
from gitmem.store.folder_kinds import holds_code
from gitmem.store.layout import ROOT_FILES
from gitmem.store.workspace import Store
from gitmem.system import disk

_AGENTS_OWN = ROOT_FILES - {"AGENTS.md", "CLAUDE.md"}
_HOMES_OWN = (".bashrc", ".zshrc", ".profile", ".ssh")
_NO_NOTES = [".obsidian", ".trash", ".venv", "node_modules", "*/node_modules"]


def track_if_plain_notes(store: Store, left_out: list[str]) -> None:
    """In the settings, so that a clone tracks the same."""
    root, names = store.root, disk.names_in(store.root)
    is_known = store.profiles or store.worktree.is_folder(store.layout.memory)
    is_home = f"{os.path.realpath(os.path.expanduser('~'))}/".startswith(f"{root.rstrip('/')}/")
    if not left_out or is_known or is_home or store.settings.include or store.settings.exclude:
        return
    if holds_code(names) or not {*_AGENTS_OWN, *_HOMES_OWN}.isdisjoint(names):
        return
    path = store.worktree.on_disk(settings.CONFIG_PATH)
    data = settings.with_value(disk.read(path), "include", ["*.md"])
    disk.replace(path, settings.with_value(data, "exclude", _NO_NOTES))
    store.use(store.settings.replace(include=["*.md"], exclude=_NO_NOTES))
