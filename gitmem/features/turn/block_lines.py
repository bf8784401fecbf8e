"""The few lines of notes that bear on a prompt. In doubt there are none: each costs every turn."""

from __future__ import annotations

from gitmem.features.turn.block_screen import Screen
from gitmem.store.project import Project
from gitmem.text.formats.entries import parse_entry
from gitmem.text.plain import shorten
from gitmem.text.vocabulary import COMMON_WORDS, bare_words, is_unspaced, word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

    from gitmem.features.search.related import Ranked
    from gitmem.store.workspace import Store

_MOST_LINES, _LINE_CHARS, _PROMPT_CHARS = 3, 160, 2000
_NOTES_READ = 6
_LINES_READ, _LEAST_PER_WORD = 2500, 100  # a word in more lines than its share is passed over
_BYTES_INDEXED = 200_000  # before a turn; more is left to another process
_OF_THE_BEST = 0.6
# Said to an assistant all day, whatever the matter.
_SMALL_TALK = word_set(
    """hi hey hello good great nice fine cool morning afternoon evening night today tomorrow day
    time tell know want need think like get got give make let go going see look show help try use
    check put take say said sure yeah yep right well really still done work thing things new next
    back way remind remember continue sounds sorry bye later lot bit"""
)
_BUILDING = "(The notes are still being indexed, so some that bear on this may be missing.)"


def bearing_lines(store: Store, prompt: str, shared: bool, screen: Screen) -> list[str]:
    """Each with its source, the best first. Without `shared`, only of this session's notes."""
    words = [
        word
        for word in dict.fromkeys(bare_words(prompt[:_PROMPT_CHARS]))
        if word.lower() not in COMMON_WORDS and word.lower() not in _SMALL_TALK
    ]
    if not words:
        return []
    project = Project(store)
    finders = [_Finder(project, store, prompt, words, shared, screen).run()]
    if shared:
        for _, other in project.others():
            finders.append(_Finder(project, other, prompt, words, shared, Screen(other)).run())
    found = sorted((each for finder in finders for each in finder.found), reverse=True)
    best: dict[str, str] = {}
    for score, source, text in found:
        if score >= _OF_THE_BEST * found[0][0]:
            best.setdefault(text, f"- {source}: {text}")
    is_whole = all(finder.is_whole for finder in finders)
    return [*list(best.values())[:_MOST_LINES], *([] if is_whole else [_BUILDING])]


def text_of(line: str) -> str:
    """One of those lines without its source."""
    return (line.partition(": ")[2] or line).strip("…")


class _Finder:
    """In one folder of a project."""

    def __init__(
        self,
        project: Project,
        store: Store,
        prompt: str,
        words: list[str],
        shared: bool,
        screen: Screen,
    ) -> None:
        self._project, self._store, self._screen = project, store, screen
        self._words, self._shared = words, shared
        self._names = {
            word.lower()
            for word in words
            if (word[0].isupper() and not prompt.lstrip().startswith(word))
            or (len(word) > 3 and not word.isalpha())
        }
        self.found: list[tuple[float, str, str]] = []  # the score, the source and the text
        self.is_whole = True

    def run(self) -> _Finder:
        from gitmem.features.search import database, fulltext

        database.use_index(self._store, fulltext.NAME, self._search)
        return self

    def _search(self, index: sqlite3.Connection) -> None:
        from gitmem.features.search import fulltext
        from gitmem.features.search.database import Budget
        from gitmem.features.search.lookup import Lookup
        from gitmem.features.search.related import Effort, Ranking

        self.is_whole = fulltext.catch_up(self._store, index, Budget(_BYTES_INDEXED))
        index.execute("BEGIN")
        lines = max(_LEAST_PER_WORD, _LINES_READ // max(4, len(self._words)))
        effort = Effort(notes=_NOTES_READ, lines=lines, is_thorough=False)
        ranking = Ranking(Lookup(self._store, index, {}), " ".join(self._words), effort)
        ranked = ranking.best(self._screen.lines, self._is_wanted)
        close = [line for line in ranked if self._is_close(line)][: 4 * _MOST_LINES]
        untrusted = self._screen.untrusted(sorted({line.path for line in close}))
        self.found = [
            self._quoted(line)
            for line in close
            if line.path not in untrusted and self._screen.passes(line.path, line.lines[line.index])
        ]

    def _is_wanted(self, path: str) -> bool:
        """Not what the model has anyway: its checkpoint, and the files that its host loads."""
        layout = self._store.layout
        if layout.is_private(path):
            return layout.is_session_file(path)
        is_loaded = layout.is_orders_or_long_term(path)
        return self._shared and not is_loaded and not self._store.scope.is_copied(path)

    def _is_close(self, line: Ranked) -> bool:
        """The longer the prompt, the more of its words a line must share. A name counts twice."""
        shared = sum(1 + (not self._names.isdisjoint(term.words)) for term in line.own)
        # Unspaced text comes as overlapping pairs of characters, about two for each word.
        length = sum(0.5 if is_unspaced(word[0]) else 1 for word in self._words)
        return shared >= (1 if length <= 3 else 2 if length <= 15 else 3)

    def _quoted(self, line: Ranked) -> tuple[float, str, str]:
        from gitmem.features.search.related import heading_of
        from gitmem.features.search.words import excerpt

        text = line.lines[line.index].partition(" <!-- id:")[0].strip().removeprefix("- ")
        path = self._project.shown(self._store.root, line.path)
        source = f"{path}:{line.index + 1}"
        heading = heading_of(line.lines, line.index)
        if self._store.layout.is_private(line.path):
            source, text = "this session", parse_entry([f"- {text}"]).statement
        elif heading and heading.lower() not in line.path.lower():
            is_plain = all(
                self._screen.passes(line.path, f"{'#' * n} {heading}") for n in range(1, 7)
            )
            source += f" [{shorten(heading, 40).replace(': ', ' - ')}]" if is_plain else ""
        return (
            line.score,
            source,
            self._screen.label(line.path, line.lines[line.index])
            + excerpt(text, [w for t in line.own for w in t.words], _LINE_CHARS),
        )
