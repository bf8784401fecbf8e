"""The patches that file tools take (`*** Begin Patch`) and report (unified hunks)."""

from __future__ import annotations

from gitmem.transcripts.model import FileChange

_ADD, _UPDATE, _DELETE = "Add File", "Update File", "Delete File"
_MOVE_TO, _MOVE = "Move to", "Move File"


def changes_in(patch: str) -> list[FileChange]:
    """In the patch's order."""
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").rstrip("\n").split("\n"):
        action, _, path = line.strip().removeprefix("*** ").partition(": ")
        if line.lstrip().startswith("*** ") and action in (_ADD, _UPDATE, _DELETE, _MOVE_TO, _MOVE):
            sections.append((action, path.strip(), []))
        elif line.strip() == "*** End Patch":
            break
        elif sections and not line.startswith("*** "):
            sections[-1][2].append(line)
    changes: list[FileChange] = []
    for action, path, body in sections:
        if action == _ADD:
            changes.append(FileChange(path=path, content=_side(body, "+")))
        elif action == _UPDATE:
            changes.append(FileChange(path=path, edits=_edits(body), is_patch=True))
        elif action == _DELETE:
            changes.append(FileChange(path=path, deletes=True))
        elif action == _MOVE:
            changes += _moved(*path.partition(" -> ")[::2], [])
        elif changes:
            changes[-1:] = _moved(changes[-1].path, path, changes[-1].edits + _edits(body))
    return changes


def _moved(old: str, new: str, edits: list[tuple[str, str]]) -> list[FileChange]:
    arrival = FileChange(path=new, edits=edits, is_patch=True, moved_from=old)
    return [FileChange(path=old, deletes=True), arrival]


def _edits(body: list[str]) -> list[tuple[str, str]]:
    return edits_in(body, has_anchors=True)


def edits_in(body: list[str], has_anchors: bool = False) -> list[tuple[str, str]]:
    """Each hunk's old and new text, both with its unchanged lines.

    With `has_anchors`, words after `@@` name a line above the hunk, and become an edit that
    changes nothing.
    """
    hunks: list[list[str]] = [[]]
    for line in body:
        if line.startswith("@@"):
            anchor = line.strip("@ ") if has_anchors else ""
            hunks += [[f" {anchor}"] if anchor else [], []]
        else:
            hunks[-1].append(line or " ")
    return [(_side(hunk, " -"), _side(hunk, " +")) for hunk in hunks if hunk]


def _side(hunk: list[str], marks: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk if line and line[0] in marks)
