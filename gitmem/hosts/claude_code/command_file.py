"""The file without which Claude Code refuses `/gitmem` before any hook sees it.

It is guarded like any skill, so it is written as a change that needs no ruling.
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import TYPE_CHECKING

from gitmem.hosts.claude_code.places import COMMAND_FILE
from gitmem.opening import open_store
from gitmem.store.scope import Caller
from gitmem.store.state import has_history
from gitmem.system import disk

if TYPE_CHECKING:
    from gitmem.hosts.installing import Plan

_FOLDER = os.path.dirname(COMMAND_FILE)
_MARK = b"# Written by gitmem install."
_FILES = {
    f"{_FOLDER}/.gitignore": _MARK + b"\n*\n",
    COMMAND_FILE: b"---\n"
    + _MARK
    + b"""
description: See what the agent learned and dropped, and keep or undo it
argument-hint: "[keep N | undo N | review | help]"
disable-model-invocation: true
---
gitmem's hook answers this command, and it has not run. Do nothing but tell the user so, and that
`gitmem status` in a terminal says why.
""",
}


def install(plan: Plan, root: str) -> None:
    present = disk.read(f"{root}/{COMMAND_FILE}")
    if present is not None and _MARK not in present:
        plan.warnings.append(f"{COMMAND_FILE} is your own, and stays. The hook answers /gitmem.")
    elif any(disk.read(f"{root}/{path}") != data for path, data in _FILES.items()):
        plan.step(f"add /gitmem with {COMMAND_FILE}", lambda: _put(root, dict(_FILES)))


def uninstall(plan: Plan, root: str) -> None:
    if _MARK in (disk.read(f"{root}/{COMMAND_FILE}") or b""):
        plan.step(f"remove {root}/{COMMAND_FILE}", lambda: _remove(root))


def _remove(root: str) -> None:
    _put(root, dict.fromkeys(_FILES))
    for folder in (_FOLDER, os.path.dirname(_FOLDER)):
        with suppress(OSError):  # it holds more
            os.rmdir(f"{root}/{folder}")


def _put(root: str, files: dict[str, bytes | None]) -> None:
    if has_history(root):
        with open_store(root, Caller()) as store, store.transaction() as change:
            for path in filter(store.layout.covers, list(files)):
                if os.path.realpath(f"{root}/{path}") == f"{root}/{path}":  # behind no link
                    change.write(path, files.pop(path))
            if change.writes:
                draft = store.draft("distill", "the file of /gitmem")
                change.commit(draft.replace(origin="human-directed"))
    for path, data in files.items():
        if data is None:
            disk.remove(f"{root}/{path}")
        else:
            disk.make_folders(f"{root}/{_FOLDER}")
            disk.write(f"{root}/{path}", data, 0o666)
