"""The input of `apply_patch`, a tool that OpenClaw and Codex share."""

from __future__ import annotations

from gitmem.features.turn.lifecycle import Write

_ADD, _UPDATE, _DELETE, _MOVE = "Add File", "Update File", "Delete File", "Move to"


def writes_of_patch(patch: str) -> list[Write]:
    """In the patch's order. Of a moved file's new name, only the path is known."""
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        action, _, path = line.strip().removeprefix("*** ").partition(": ")
        if line.lstrip().startswith("*** ") and action in (_ADD, _UPDATE, _DELETE, _MOVE):
            sections.append((action, path.strip(), []))
        elif line.strip() == "*** End Patch":
            break
        elif sections and not line.startswith("*** "):
            sections[-1][2].append(line)
    writes: list[Write] = []
    for action, path, body in sections:
        if action == _ADD:
            writes.append(Write(path=path, content=_side(body, "+")))
        elif action == _UPDATE:
            writes.append(Write(path=path, edits=_edits(body)))
        elif action == _DELETE:
            writes.append(Write(path=path, deletes=True))
        elif writes:
            writes[-1:] = [Write(path=writes[-1].path, deletes=True), Write(path=path)]
    return writes


def _edits(body: list[str]) -> list[tuple[str, str]]:
    hunks: list[list[str]] = [[]]
    for line in body:
        if line.startswith("@@"):
            hunks.append([])
        else:
            hunks[-1].append(line or " ")
    return [(_side(hunk, " -"), _side(hunk, " +")) for hunk in hunks if hunk]


def _side(hunk: list[str], marks: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk if line and line[0] in marks)
