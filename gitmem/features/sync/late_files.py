"""Writing files that history has already, and this machine has never had."""

from __future__ import annotations

from gitmem.git import trees
from gitmem.store import journal, switching
from gitmem.store.scan import Skipped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.features.sync.gate import Gate
    from gitmem.git.trees import TreeEntry
    from gitmem.store.swapping import FileUpdate
    from gitmem.store.workspace import Store


def write_late(
    store: Store, gate: Gate, tip: str, recorded: Mapping[str, TreeEntry | None]
) -> tuple[list[FileUpdate], list[Skipped]]:
    """What was written, and what the gate refused. `tip` is `main`. Needs the lock."""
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
