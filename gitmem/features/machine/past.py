"""Finding a folder's past after a wipe, a move or a rename, and telling the owner. For hooks."""

from __future__ import annotations

import os
import time

from gitmem.errors import unless_indexing
from gitmem.record import Notice
from gitmem.store import copies, folder_list
from gitmem.store.folder_list import LISTED, MOVED, PRESENT, WIPED
from gitmem.store.project import Project, from_home
from gitmem.store.state import State, data_folder, has_history, has_repository, name_for
from gitmem.system import disk
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.store.host import Folder
    from gitmem.store.workspace import Store

_TOLD = "past-told"  # a state file
_SECONDS_BEFORE_ADVICE = 3 * 24 * 3600
_RESTORE = "To bring it all back: gitmem restore"


def wiped_folder_at(folder: str) -> str | None:
    """The folder at or above this one that has lost its history, unless a workspace is nearer."""
    folder = os.path.realpath(folder)
    while not has_repository(folder):
        if copies.copies_of(folder):
            return folder
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            break
    return None


def find_past(root: str | None) -> bool:
    """Give a wiped folder its history again. Its notes stay as they are, until `restore`."""
    if not root or has_repository(root) or not os.path.isdir(root):
        return False
    if not copies.copies_of(root := os.path.realpath(root)):
        return False
    from gitmem.features.machine.adopting import adopt

    adopt(root, root)
    return True


def is_wiped(store: Store) -> bool:
    """It ends with the last alarm, for the owner may have meant it."""
    if store.state.read(WIPED) is None:
        return False
    from gitmem.features.watchdog.verify import verify

    if unless_indexing(lambda: verify(store).alarms, 1):
        return True
    store.state.write(WIPED, None)
    return False


def stranded(store: Store) -> Iterator[tuple[str, Folder]]:
    """What a host kept for the project under its old path, and where it looks now."""
    if store.state.read(MOVED) is not None:
        now = {folder.label: folder for folder in Project(store).named_folders()}
        for listed in folder_list.read_all()[0]:
            new = now.get(listed.label)
            is_ours = listed.project == store.root and not listed.is_worktree
            if new and is_ours and new.root != listed.root and has_history(listed.root):
                yield listed.root, new


def notices(store: Store) -> Iterator[Notice]:
    where = from_home(store.root)
    if is_wiped(store):
        message = f"{where} was wiped. Its history is back from the spare copy; its notes are not."
        yield Notice(code="wiped", message=message, hint=_RESTORE)
    if copies.earlier_histories(store.root):
        yield Notice(
            code="earlier-history",
            message=f"{where} has begun a new history, and a spare copy has its earlier notes.",
            hint=f"{_RESTORE}. To drop the copy: gitmem folders --drop {shell_word(store.root)}",
        )
    for old, new in stranded(store):
        message = f"This project has moved, and {new.label} stayed behind in {from_home(old)}."
        yield Notice(code="stranded", message=message, hint=_RESTORE)


def news(store: Store) -> list[str]:
    """The sentences that the owner has yet to hear. They count as heard."""
    lines = [f"{notice.message} {notice.hint.partition('. ')[0]}" for notice in notices(store)]
    if not lines and (old := store.state.read(MOVED)):
        store.state.write(MOVED, None)
        return [f"This folder has moved from {from_home(old)}, and its history has come along."]
    told = store.state.read(_TOLD) or ""
    if told != (now := "\n".join(lines)):
        store.state.write(_TOLD, now or None)
    is_settled = time.time() - disk.changed_at(store.state.path(LISTED)) > _SECONDS_BEFORE_ADVICE
    advice = advice_on_copies(store) if is_settled else None
    return [line for line in (*lines, advice) if line and line not in told]


def advice_on_copies(store: Store) -> str | None:
    """Once on a machine."""
    if not (copies.is_on(store) and _is_first_time("no-remote")):
        return None
    if any(State(each.root).read(copies.REMOTE) for each in folder_list.read_all()[0]):
        return None
    return (
        "Your memory has no copy off this machine. To keep one in a private git repository, run "
        "in a terminal: gitmem sync URL --all-folders"
    )


def left_behind(workspace: str, agent: str) -> str | None:
    """For an agent, `HOST NAME`, that now works in a folder without a history. Said once."""
    listed = [each for each in folder_list.read_all()[0] if each.agent == agent]
    old = next((e for e in listed if e.presence() == PRESENT or copies.copies_of(e.root)), None)
    if old is None or not _is_first_time(name_for(workspace)):
        return None
    return (
        f"Your agent now works in {from_home(workspace)}, and its memory stayed behind in "
        f"{from_home(old.root)}. To bring it along, run in a terminal: "
        f"gitmem -C {shell_word(workspace)} restore --from-folder {shell_word(old.root)}"
    )


def _is_first_time(name: str) -> bool:
    try:
        if os.path.exists(mark := f"{data_folder()}/told-{name}"):
            return False
        disk.write(mark, b"", exclusive=True)
    except OSError:
        return False
    return True
