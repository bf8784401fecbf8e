"""A secret typed into a file is in that file alone, so a sync must not drop it."""

from __future__ import annotations

import re

from gitmem.git.objects import blob_id
from gitmem.store import housekeeping, switching
from gitmem.text.document import Document, read_lines
from gitmem.text.likeness import moves
from gitmem.text.secrets.detect import MASK_PREFIX
from gitmem.text.secrets.masking import is_masked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.swapping import FileUpdate
    from gitmem.store.workspace import Store

_MASK = re.compile(rf"{re.escape(MASK_PREFIX)}[\w-]+\]")


def with_secrets(store: Store, files: list[FileUpdate], rescue: bool) -> list[FileUpdate]:
    """A secret goes along with its line, moved or reworded. Any other is set aside."""
    leaving = [pair for file in files for pair in _leaving(store, file)]
    masked = {index: pair[0] for index, pair in enumerate(leaving)}
    result = []
    for file in files:
        lines = read_lines(file.data) if masked else []
        held = set(read_lines(file.read)) if masked else set()
        arriving = {i: line for i, line in enumerate(lines) if is_masked(line) and line not in held}
        pairs = moves(masked, arriving) if arriving else {}
        for index, place in pairs.items():
            lines[place] = _filled(lines[place], *leaving[index])
        data = Document(file.data).rewritten(lines) if pairs else None
        # In its new words a secret may go unrecognised, and would then enter history.
        if (
            data
            and data != file.data
            and store.secrets.mask(data) == store.secrets.mask(file.data or b"")
        ):
            carried = {i for i, place in pairs.items() if lines[place] != arriving[place]}
            masked = {index: line for index, line in masked.items() if index not in carried}
            file = switching.file_update(store, file.path, file.read, data, file.executable)
        result.append(file)
    if masked and rescue:
        text = "".join(f"{leaving[index][1]}\n" for index in masked)
        store.warnings.append(
            "Another machine removed or changed a line whose secret only this one had. "
            f"It is kept in {housekeeping.rescue(store, text.encode(errors='replace'))}."
        )
    return result


def _leaving(store: Store, file: FileUpdate) -> list[tuple[str, str]]:
    """The lines with a secret that the file is about to lose: masked, and as typed."""
    if blob_id(file.read) == file.before:  # masking it changed nothing
        return []
    staying = set(read_lines(file.data))
    pairs = zip(store.document(file.read).lines, read_lines(file.read), strict=True)
    return [(masked, typed) for masked, typed in pairs if masked != typed and typed not in staying]


def _filled(line: str, masked: str, typed: str) -> str:
    """`line` with the values that `typed` has where `masked` has the same masks."""
    found = re.fullmatch("(.+?)".join(map(re.escape, _MASK.split(masked))), typed)
    if not found or _MASK.findall(line) != _MASK.findall(masked):
        return line
    values = iter(found.groups())
    return _MASK.sub(lambda _: next(values), line)
