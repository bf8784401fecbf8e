"""When a new file is an old one under another name."""

from collections import Counter
from collections.abc import Mapping, Sequence

from gitmem.text import markdown
from gitmem.text.document import read_lines


def renames(old: Mapping[str, bytes | None], new: Mapping[str, bytes | None]) -> dict[str, str]:
    """Old name to new, for files with the same bytes or with over half their notes in common.

    Empty files all look alike, so none of them is paired.
    """
    sources: dict[bytes, list[str]] = {}
    for path, data in sorted(old.items(), reverse=True):
        if data:
            sources.setdefault(data, []).append(path)
    pairs = {}
    for path, data in sorted(new.items()):
        if data and sources.get(data):
            pairs[sources[data].pop()] = path
    taken = set(pairs.values())
    gone = {path: read_lines(data) for path, data in old.items() if path not in pairs}
    if not gone:
        return pairs
    made = {path: read_lines(data) for path, data in new.items() if path not in taken}
    return pairs | _edited_renames(gone, made)


def _edited_renames(
    old: Mapping[str, Sequence[str]], new: Mapping[str, Sequence[str]]
) -> dict[str, str]:
    old_notes = {path: notes_of(lines) for path, lines in old.items()}
    holders: dict[str, list[str]] = {}
    for path, notes in old_notes.items():
        for note in notes:
            holders.setdefault(note, []).append(path)
    ranked = []
    for path, lines in new.items():
        notes = notes_of(lines)
        shared = Counter(source for note in notes for source in holders.get(note, ()))
        for source, number in shared.items():
            if (share := number / max(len(notes), len(old_notes[source]))) > 0.5:
                ranked.append((-share, source, path))
    pairs: dict[str, str] = {}
    taken = set()
    for _, source, path in sorted(ranked):
        if source not in pairs and path not in taken:
            pairs[source] = path
            taken.add(path)
    return pairs


def notes_of(lines: Sequence[str]) -> set[str]:
    return {line.rstrip() for line in lines if not markdown.is_structure(line)}
