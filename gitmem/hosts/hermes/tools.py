"""What a call of one of Hermes's tools does to files."""

from __future__ import annotations

import os

from gitmem.hosts.hermes import places
from gitmem.transcripts import patches
from gitmem.transcripts.model import FileChange
from gitmem.transcripts.rows import as_objects, as_string, changes_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.transcripts.rows import Json

SEPARATOR = "\n§\n"


def file_changes(tool: str, arguments: Json) -> list[FileChange]:
    """Of `write_file` and `patch`."""
    if tool == "patch" and arguments.get("mode") == "patch":
        return patches.changes_in(as_string(arguments.get("patch")))
    return changes_of(tool, arguments)


def memory_file(arguments: Json) -> str:
    """The file that a call of `memory` acts on, from Hermes's home."""
    return places.USER if arguments.get("target") == "user" else places.MEMORY


def entries_of(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(SEPARATOR)))))


def memory_edits(arguments: Json, entries: list[str]) -> list[tuple[str, str]]:
    """Apply a call of `memory` to `entries`. Returns each entry that went, with its successor.

    `replace` and `remove` name an entry by any part of it.
    """
    edits = []
    for operation in as_objects(arguments.get("operations")) or [arguments]:
        action, part = operation.get("action"), as_string(operation.get("old_text")).strip()
        new = "" if action == "remove" else as_string(operation.get("content")).strip()
        if action == "add" and new and new not in entries:
            entries.append(new)
            edits.append(("", new))
        elif action in ("replace", "remove") and part:
            old = next((entry for entry in entries if part in entry), "")
            place = entries.index(old) if old else len(entries)
            entries[place : place + 1] = [new] if new else []
            edits.append((old, new))
    return edits


def skill_changes(skills: str, arguments: Json) -> list[FileChange]:
    """Of `skill_manage`, which finds a skill in any category by its folder's name."""
    action, name = arguments.get("action"), as_string(arguments.get("name"))
    found = (folder for folder, _, files in os.walk(skills) if "SKILL.md" in files)
    new = os.path.join(skills, as_string(arguments.get("category")), name)
    folder = next((f for f in found if os.path.basename(f) == name), new)
    path = os.path.join(folder, as_string(arguments.get("file_path")) or "SKILL.md")
    if action == "delete":
        files = (f"{top}/{file}" for top, _, names in os.walk(folder) for file in names)
        return [FileChange(path=file, deletes=True) for file in files]
    if action == "patch":
        return changes_of("edit", arguments | {"path": path})
    content = as_string(arguments.get("file_content" if action == "write_file" else "content"))
    is_removal = action == "remove_file"
    return [FileChange(path=path, content=None if is_removal else content, deletes=is_removal)]
