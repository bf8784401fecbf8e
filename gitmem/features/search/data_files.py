"""Large data files, such as machine logs, which are read at each search and never indexed."""

from __future__ import annotations

from gitmem.features.search import fulltext
from gitmem.features.search.words import folded, stem_of
from gitmem.text.document import read_lines, sniff
from gitmem.text.vocabulary import bare_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.search.fulltext import Lines
    from gitmem.history.versions import Versions

_MOST_LINES = 5000


def likely_lines(versions: Versions, paths: list[str], words: str) -> dict[str, Lines]:
    """By path, the lines that hold the start of each word. The index has the last word on them."""
    store = versions.store
    stems = sorted({stem_of(word) for word in bare_words(folded(words))}, key=len, reverse=True)
    found: dict[str, Lines] = {}
    room = _MOST_LINES
    for path in paths:
        found[path] = {}
        if room < 0 or not _may_hold(store.worktree.read(path) or b"", stems):
            continue
        data = versions.data(versions.current(path))  # masked
        for audience, texts in fulltext.lines_of(store, path, data).items():
            likely = list(texts)
            for stem in stems:
                likely = [text for text in likely if stem in text.casefold()]
            found[path][audience] = dict.fromkeys(likely[::-1][: max(room, 0)])  # a log ends newest
            room -= len(likely)
    if room < 0:
        store.warnings.append(
            f"Only {_MOST_LINES:,} lines of logs and data files were searched. Add a rarer word."
        )
    return found


def _may_hold(data: bytes, stems: list[str]) -> bool:
    if all(map(str.isascii, stems)) and sniff(data)[1] == "utf-8":
        lowered = data.lower()
        return all(stem.encode() in lowered for stem in stems)
    text = "\n".join(read_lines(data)).casefold()
    return all(stem in text for stem in stems)
