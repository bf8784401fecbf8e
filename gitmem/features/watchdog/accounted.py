"""A loss whose lines were said anew as they went: revised, summed up, or left at their source.

Its alarm stands, since the words did go. But the owner need not be interrupted for it.
"""

from __future__ import annotations

import re
from functools import cache
from itertools import islice

from gitmem.history import queries
from gitmem.history.habits import date_in, is_habit
from gitmem.store.sight import is_loaded
from gitmem.text.markdown import is_structure, without_markers
from gitmem.text.vocabulary import COMMON_WORDS, bare_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from gitmem.features.watchdog.losses import Loss
    from gitmem.history.versions import Versions

_SITTING_SECONDS = 600
_MOST_LINES = 2000  # a larger loss is worth a look in any case
_FEWEST_WORDS = 10  # that a summary has from a note; fewer come together by chance
_SOURCE = re.compile(r"(?:\bsource=|\bSource: )(\S+?\.md)(?::\d|#L\d)")


def _words(lines: Iterable[str]) -> set[str]:
    return {w for w in bare_words("\n".join(lines).casefold()) if w[1:]} - COMMON_WORDS


class Accounts:
    def __init__(self, versions: Versions) -> None:
        self._versions, self._store = versions, versions.store
        self._sitting = cache(self._find_sitting)
        self._written = cache(self._find_written)
        self._removed = cache(self._find_removed)

    def of(self, loss: Loss) -> str | None:
        """In a few words, what became of the lines. None if they are simply gone."""
        store, path = self._store, loss.path
        worded = (x for x in loss.lost_lines if not is_structure(without_markers(x)))
        said = list(islice(worded, _MOST_LINES + 1))
        if not 0 < len(said) <= _MOST_LINES or store.layout.is_private(path) or loss.is_foreign:
            return None
        if all(map(self._has_its_source, said)):
            return "the notes that they were promoted from still have them"
        if loss.is_wiped and is_habit(self._versions, path, is_wiped=False):
            return "it was replaced as a matter of course"
        if is_loaded(store, path) or loss.has_earlier_losses:
            return None
        seq, lost = loss.steps[-1].seq, _words(said)
        if not loss.is_wiped and store.layout.is_daily_note(path):
            return None  # a day's record is added to, and never revised
        if not loss.is_wiped and self._is_revised(path, lost, self._written(seq, path)[1]):
            return "it says much the same in other words"
        others = (other for other in self._sitting(seq) if other != path)
        summary = next((o for o in others if self._sums_up(seq, o, path, lost)), None)
        return summary and f"they are summed up in {summary}"

    def _has_its_source(self, line: str) -> bool:
        """OpenClaw's dreaming copies lines into long-term memory, and names where each is from."""
        found = _SOURCE.search(line)
        source = self._versions.lines(self._versions.current(found[1])) if found else []
        own = _words([without_markers(line)])
        return bool(source) and 3 * len(own & _words(source)) >= 2 * len(own)

    def _is_revised(self, path: str, lost: set[str], written: set[str]) -> bool:
        """A draft or a report changes more freely than a note on how things are."""
        shared = len(lost & written)
        if shared < _FEWEST_WORDS:
            return False
        is_redrafted = not self._store.layout.is_standing_note(path) and 2 * len(written) > len(
            lost
        )
        return 3 * shared >= len(lost) * (1 if is_redrafted else 2)

    def _sums_up(self, seq: int, summary: str, path: str, lost: set[str]) -> bool:
        """It draws on the note, and either says most of it or is tied to it by a name or a day."""
        text, written = self._written(seq, summary)
        shared = len(lost & written)
        if shared < _FEWEST_WORDS or self._store.layout.is_daily_note(summary):
            return False  # a diary mentions whatever was done that day
        if 3 * shared >= 2 * len(lost) and 2 * shared >= len(written):
            return True
        name, its_name = (each.rpartition("/")[2].removesuffix(".md") for each in (path, summary))
        is_tied = name in its_name or f"{its_name}.md" in self._written(seq, path)[0]
        is_tied = is_tied or (name if date_in(path) else f"{name}.md") in text
        if not (is_tied or date_in(summary) == (date_in(path) or "")):
            return False
        return 2 * len(written & self._removed(seq)) >= len(written)

    # What the writer did in the minutes around a change

    def _find_sitting(self, seq: int) -> dict[str, tuple[str | None, str | None]]:
        """Each shared file's version before, and after."""
        store, live = self._store, self._versions.live_steps
        made = queries.newest(store) if seq == queries.LIVE else queries.change(store, seq)
        moment = made.time if made else 0
        near = queries.steps(
            store,
            kind=("edit", "snapshot"),
            since=moment - _SITTING_SECONDS,
            until=moment + _SITTING_SECONDS,
            after=max(self._last_ruling(seq), queries.first_snapshot(store)),
        )
        found: dict[str, tuple[str | None, str | None]] = {}
        for step in (*near, *live.values()):
            if not store.layout.is_private(step.path):
                found[step.path] = found.get(step.path, (step.old,))[0], step.new
        return found

    def _last_ruling(self, seq: int) -> int:
        ruling = queries.newest(self._store, kind="review", before=seq)
        return ruling.seq if ruling else 0

    def _find_written(self, seq: int, path: str) -> tuple[str, set[str]]:
        old, new = map(self._versions.lines, self._sitting(seq).get(path, (None, None)))
        lines = set(new).difference(old)
        return "\n".join(lines), _words(lines)

    def _find_removed(self, seq: int) -> set[str]:
        lines = self._versions.lines
        sides = self._sitting(seq).values()
        return _words(x for old, new in sides for x in set(lines(old)).difference(lines(new)))
