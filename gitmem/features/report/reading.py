"""One reading of a workspace for the page: its moment, its limits, and what they left out."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from gitmem.history import queries
from gitmem.history.queries import LIVE
from gitmem.history.versions import Versions
from gitmem.record import Notice, Record
from gitmem.store.index import Step
from gitmem.store.scan import scan, unrecorded
from gitmem.store.workspace import Store
from gitmem.text.document import plain_text
from gitmem.text.plain import count, shell_path, shell_word, shorten, visible

Data = dict[str, Any]  # an object of the JSON that the page's scripts read


class Limits(Record):
    """These keep the page quick to open, and the command quick to end."""

    changes: int = 20_000
    diff_lines: int = 400  # of one change
    diff_characters: int = 6_000_000  # of all changes, a repeated line counted once
    word_characters: int = 1_500_000  # of the words in diffs that are not shown whole
    file_characters: int = 6_000_000  # of all shared files, with their blame
    line_characters: int = 4_000
    listed_lines: int = 2_000  # of one inbox item; findings; and entries that are not shared
    tracing_seconds: float = 15.0


_KEPT_BYTES = 64 * 2**20
_OWNER = "gitmem report --all-sessions"
# What can be left out: the thing counted, a sentence about it, and the command that shows it.
_OMISSIONS = {
    "hidden-changes": ("change", "{} of other sessions", _OWNER),
    "hidden-diffs": ("diff", "{} of other sessions' files", _OWNER),
    "hidden-files": ("file", "{} with another session's key line", _OWNER),
    "hidden-alarms": ("alarm", "{} about other sessions' files", _OWNER),
    "hidden-proposals": ("proposal", "{} of other sessions", _OWNER),
    "old-changes": ("older change", "{}", "gitmem log --limit 0"),
    "diffs": ("change", "Some or all of the diff of {}", "gitmem show CHANGE"),
    "files": ("shared file", "{}, for want of room", "gitmem blame PATH"),
    "binaries": ("binary file", "{}", "gitmem git show main:PATH"),
    "untracked": ("untracked path", "{}", "gitmem status"),
    "stories": ("line", "The earlier story of {}", "gitmem why PATH:LINE"),
    "line-ends": ("very long line", "The end of {}", "gitmem show PATH"),
    "item-lines": ("line", "The text of {} in the inbox", "gitmem inbox show ITEM"),
    "findings": ("finding", "{}", "gitmem review --all"),
    "entries": ("older entry", "{}", "gitmem session show"),
}


class Moment(Versions):
    """The files at one moment, while others write on. Many lines ask it the same questions."""

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._read: dict[str | None, bytes | None] = {}
        self._bytes_read = 0
        # Asked before the lock is taken, since a long history may have to be indexed first.
        self.first_snapshot = queries.first_snapshot(store)
        with store.transaction():
            found = scan(store)
            self.with_edits({path: store.read_masked(path) for path in unrecorded(store, found)})
            newest = queries.newest(store)
        self.skipped = found.skipped
        self.last = newest.seq if newest else 0
        self.blobs = {path: item[1] for path, item in found.files.items()}
        for path, step in self.live_steps.items():
            self.blobs[path] = step.new or ""
        self.masked_lines = lru_cache(maxsize=256)(self._masked_lines)
        self.lines = lru_cache(maxsize=128)(self._lines)
        self.note = lru_cache(maxsize=128)(self._note)
        self.diff = lru_cache(maxsize=128)(self._diff)
        self._steps: dict[str, list[Step]] = {}

    def data(self, blob: str | None) -> bytes | None:
        """The diffs and the lines' stories read the same versions."""
        if blob not in self._read:
            if self._bytes_read > _KEPT_BYTES:
                self._read, self._bytes_read = {}, 0
            self._read[blob] = super().data(blob)
            self._bytes_read += len(self._read[blob] or b"")
        return self._read[blob]

    def steps_of(self, path: str, after: int = 0) -> list[Step]:
        if path not in self._steps:
            steps = super().steps_of(path)
            self._steps[path] = [s for s in steps if s.seq <= self.last or s.seq == LIVE]
        return [s for s in self._steps[path] if s.seq > after] if after else self._steps[path]

    def _masked_lines(self, path: str) -> frozenset[str]:
        """Those of the live file, which the scan has just masked by today's rules and settings."""
        blob = self.current(path)
        is_plain = plain_text(self.data(blob) or b"") is not None
        return frozenset(self.lines(blob) if is_plain else ())

    def current(self, path: str) -> str | None:
        return self.blobs.get(path) or None


class Reading:
    """All text reaches the page through here.

    It is masked once more, since history may be older than a rule or than a setting.
    """

    def __init__(self, store: Store, limits: Limits) -> None:
        self.store, self.limits = store, limits
        self.omitted: Counter[str] = Counter()
        self.text = lru_cache(maxsize=4096)(self._text)
        self._shortened: set[int] = set()

    @cached_property
    def moment(self) -> Moment:
        return Moment(self.store)

    def _text(self, text: str) -> str:
        return visible(self.store.secrets.mask_text(text))

    def masked(self, lines: Sequence[str], path: str | None = None) -> Sequence[str]:
        """Together, since a secret can span lines. `path` names the file that they are from."""
        if not lines or (path and self.moment.masked_lines(path).issuperset(lines)):
            return lines
        return self.store.secrets.mask_text("\n".join(lines)).split("\n")

    def lines(
        self, lines: Sequence[str], path: str | None = None, most: int | None = None
    ) -> list[str]:
        """Masked, and only then cut and shortened."""
        return list(map(self.shortened, self.masked(lines, path)[:most]))

    def shortened(self, masked: str) -> str:
        if len(masked) > (most := self.limits.line_characters):
            self._shortened.add(hash(masked))
        return visible(shorten(masked, most))

    def word(self, name: str) -> str:
        """A path or a key as a shell takes it. Bytes that cannot be shown are spelled out."""
        return shell_word(self.store.secrets.mask_text(name))

    def path_word(self, path: str) -> str:
        return shell_path(self.store.secrets.mask_text(path))

    def scope_flag(self) -> str:
        """What gives a pasted command the sight that this report has."""
        scope = self.store.scope
        if scope.all_sessions:
            return " --all-sessions"
        return f" --session {self.word(scope.session)}" if scope.session else ""

    def left_out(self) -> list[Notice]:
        self.omitted["line-ends"] = len(self._shortened)
        return [
            Notice(code=code, message=sentence.format(count(number, noun)), hint=command)
            for code, (noun, sentence, command) in _OMISSIONS.items()
            if (number := self.omitted[code])
        ]
