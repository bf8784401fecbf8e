"""Which of a remote's files may be written here. Its tree and its settings are not trusted."""

import glob
import os
from collections.abc import Iterable, Mapping

from gitmem.git import trees
from gitmem.git.objects import Objects
from gitmem.git.trees import TreeEntry
from gitmem.store import journal, settings, switching
from gitmem.store.layout import MAX_FILE_BYTES, ROOT_FILES, Layout
from gitmem.store.profiles import profiles_of
from gitmem.store.scan import Skipped
from gitmem.store.settings import CONFIG_PATH, LOCAL_PATH
from gitmem.store.state import home_of
from gitmem.store.swapping import FileUpdate
from gitmem.store.workspace import Store
from gitmem.store.worktree import Untracked, Worktree, same_name_as
from gitmem.system import disk, spelling

_INERT = (".md", ".markdown", ".txt", ".csv", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp")
NO_NOTE = "it is no note and lies outside the memory folder"


def is_storable(objects: Objects, item: TreeEntry) -> bool:
    """Not a link, another repository, or larger than gitmem would ever record."""
    is_file = item[0] in trees.FILE_MODES
    return is_file and len(objects.read(item[1])) <= MAX_FILE_BYTES


class Gate:
    def __init__(self, root: str, config: bytes, home: str | None = None) -> None:
        """`home` is where `.gitmem/` lies while a clone is being built."""
        self._root, self._local_path = root, f"{home or home_of(root)}/{LOCAL_PATH}"
        profiles = profiles_of(root).values()
        self._local = disk.read(self._local_path) or b""
        self.settings = settings.load(config, self._local)
        self.layout = Layout(self.settings, profiles)
        self.worktree = Worktree(root, self.layout, home_of(root))
        # Only this machine's own settings can widen it.
        self._invited = Layout(settings.load(None, self._local), profiles)
        self.held: list[str] = []
        self._scratch = f"{home or home_of(root)}/.gitmem"
        self._taken: dict[str, str] = {}

    def settle_spellings(self, paths: Iterable[str]) -> None:
        """Of the names that this disk cannot tell apart, the one that is here is written."""
        alike: dict[str, list[str]] = {}
        for path in paths:
            alike.setdefault(spelling.folded(path), []).append(path)
        for names in alike.values():
            tracked = [p for p in names if len(names) > 1 and not self.layout.why_untracked(p)]
            tracked.sort(key=lambda path: (bool(self.worktree.other_spelling(path)), path))
            for position, path in enumerate(tracked):
                for earlier in tracked[:position]:
                    if spelling.are_one_name(self._scratch, earlier, path):
                        self._taken.setdefault(path, earlier)

    def why_not(self, path: str, *, is_final: bool = True) -> str | None:
        """Why a tracked file is not written. Until `is_final`, a file in its way may still go."""
        if not self._is_memory(path):
            self.held.append(path)
            return NO_NOTE
        if path in self._taken:
            self.held.append(path)
            return f"{same_name_as(self._taken[path])}; give it a new name on the other machine"
        try:
            self.worktree.read(path)
        except Untracked as error:
            return error.reason
        folder = os.path.dirname(path)
        while folder and not self.worktree.exists(folder):
            folder = os.path.dirname(folder)
        if self.worktree.is_folder(folder):
            return None
        if is_final:
            self.held.append(path)
        return f"{folder} is a file here"

    def _is_memory(self, path: str) -> bool:
        """`include` could name a hook, a script or an editor's settings, which something runs."""
        if path == CONFIG_PATH or path in ROOT_FILES or self._invited.covers(path):
            return True
        parts = path.lower().split("/")
        if any(part.startswith(".") for part in parts):
            return False
        if os.path.basename(self._root) == "memory" and not self.layout.memory:
            return True
        return "hooks" not in parts[:-1] and parts[-1].endswith(_INERT)

    def exclude_held(self) -> None:
        """Or they would count as deleted here, and the next sync would delete them everywhere."""
        patterns = list(dict.fromkeys([*self.settings.exclude, *map(glob.escape, self.held)]))
        if set(patterns) == set(self.settings.exclude):
            return
        data = settings.with_value(self._local, "exclude", patterns)
        settings.parse(data, LOCAL_PATH)  # settings that do not open would stop every command
        settings.write_local(self._local_path, data)
        self._local = data
        self.settings = self.settings.replace(exclude=patterns)


def write_late(
    store: Store, gate: Gate, tip: str, recorded: Mapping[str, TreeEntry | None]
) -> tuple[list[FileUpdate], list[Skipped]]:
    """Write files that history has already, and this machine has never had. Needs the lock.

    Returns what was written, and what the gate refused. `tip` is `main`.
    """
    objects, files, skipped = store.repo.objects, [], []
    for path, item in recorded.items():
        # A file that has just gone may have stood where a folder belongs, or the reverse.
        if item and path not in gate.held:
            switching.remove_empty_folders(store, path)
        if reason := gate.why_not(path, is_final=item is not None):
            is_private = gate.layout.is_private(path)
            name = "a session's file" if is_private else store.secrets.mask_text(path)
            skipped.append(Skipped(path=name, reason=reason))
        elif item:
            data, is_executable = objects.read(item[1]), item[0] == trees.EXECUTABLE
            files.append(switching.file_update(store, path, None, data, is_executable))
    gate.exclude_held()
    store.use(gate.settings)
    if files:
        journal.publish(store, journal.Intent(content=objects.read(tip), files=files), tip)
    return files, skipped
