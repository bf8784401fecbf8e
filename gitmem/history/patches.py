"""Differences between versions, as text and as data, with other sessions' files left out."""

from __future__ import annotations

from gitmem.record import Record
from gitmem.text.document import is_binary, plain_text, read_lines
from gitmem.text.plain import raw

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.store.workspace import Store, Transaction


class PatchLine(Record):
    sign: str  # "+", "-" or " "
    text: str


class Hunk(Record):
    old_start: int
    new_start: int
    lines: list[PatchLine]


class FilePatch(Record):
    path: str
    change: str  # created, modified or deleted
    added: int
    removed: int
    hunks: list[Hunk]
    patch: str


def change_name(old: object, new: object) -> str:
    return "deleted" if new is None else "created" if old is None else "modified"


def _as_plain_text(data: bytes | None) -> bytes:
    if data and data.endswith(b"\n") and plain_text(data):
        return data
    # unidiff and terminals both take a bare carriage return for a line's end.
    return raw("\n".join([*read_lines(data), ""]).replace("\r", "␍"))


def file_patch(path: str, old: bytes | None, new: bytes | None) -> FilePatch:
    """Compares decoded lines, so that UTF-16 reads as text and line ends make no noise."""
    from unidiff.patch import PatchSet

    from gitmem.git.libgit import hunks

    body = hunks(_as_plain_text(old), _as_plain_text(new))
    parsed = [
        Hunk(
            old_start=hunk.source_start,
            new_start=hunk.target_start,
            lines=[PatchLine(sign=line.line_type, text=line.value[:-1]) for line in hunk],
        )
        for file in PatchSet(f"--- a/f\n+++ b/f\n{body}" if body else "")
        for hunk in file
    ]
    if not body:
        is_data = is_binary(old) or is_binary(new)
        body = "(binary file)\n" if is_data else "(the same lines; encoding, line ends or mode)\n"
    signs = [line.sign for hunk in parsed for line in hunk.lines]
    source = "/dev/null" if old is None else f"a/{path}"
    target = "/dev/null" if new is None else f"b/{path}"
    return FilePatch(
        path=path,
        change=change_name(old, new),
        added=signs.count("+"),
        removed=signs.count("-"),
        hunks=parsed,
        patch=f"--- {source}\n+++ {target}\n{body}",
    )


def visible_patches(
    store: Store, versions: Iterable[tuple[str, bytes | None, bytes | None]]
) -> tuple[list[FilePatch], int]:
    """The patches that the caller may see, and how many files were hidden."""
    patches, hidden = [], 0
    for path, old, new in versions:
        if store.scope.sees(path, old, new):
            # History may hold in the clear what only today's rules know for a secret.
            before, after = (data and store.secrets.mask(data) for data in (old, new))
            patches.append(file_patch(path, before, after))
        else:
            hidden += 1
    return patches, hidden


def preview(change: Transaction) -> tuple[list[FilePatch], int]:
    """The same, for what a transaction is about to write."""
    store = change.store
    versions = (
        (path, change.read(path).masked, None if data is None else store.secrets.mask(data))
        for path, data in change.writes.items()
    )
    return visible_patches(store, versions)
