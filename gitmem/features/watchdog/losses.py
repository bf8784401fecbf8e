"""What each file has lost to outside edits, and whether that is cause for alarm.

A file is compared with its baseline, which starts at the last snapshot. While an alarm stands,
it reaches back to before that alarm.
"""

from __future__ import annotations

from functools import cached_property

from gitmem.features.watchdog.baseline import Replay, key_in
from gitmem.features.watchdog.moves import excuse_moves
from gitmem.history.session_files import file_of
from gitmem.history.versions import LIVE
from gitmem.store.layout import FIRST_RUN_FILE
from gitmem.store.settings import CONFIG_PATH
from gitmem.text import markdown
from gitmem.text.document import is_binary
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.outline import is_prose
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.features.watchdog.baseline import Baseline
    from gitmem.features.watchdog.verify import Window
    from gitmem.history.versions import Versions
    from gitmem.store.index import Step

_NET_LINES = 10  # a note that is this much shorter has lost something, however long it is
_CUT_LINES = 3
_LONG_TEXT = 200  # characters; from here on, a share of the text counts as one of the lines does


class Loss:
    """One file against its baseline. `lost` and `moved` index the baseline's lines.

    `home` is the file in which their reader would look for them now.
    """

    def __init__(
        self,
        versions: Versions,
        steps: list[Step],
        since: int,
        baseline: Baseline,
        home: str | None = None,
    ) -> None:
        self._versions = versions
        self._steps = steps
        self.path = steps[0].path
        self.since = since
        self.first = steps[0].old
        self.began_at = steps[0].seq
        self.mode = steps[-1].mode
        self.is_recorded = steps[-1].seq != LIVE
        self.is_displaced = home is not None  # the session no longer has the file at `path`
        self.baseline = baseline
        self.moved: dict[int, str] = {}
        self.is_renamed = False
        self.compare_with(home or self.path)

    def compare_with(self, home: str) -> None:
        self.home = home
        self.current = self._versions.current(home)
        lines = self._versions.lines(self.current)
        self._missing = self.baseline.against(lines, self._versions.store.layout, home)
        self.sides = self._missing.sides
        self._is_empty = not any(map(str.strip, lines))
        key = self.baseline.key
        # Anywhere but on line 1 it claims nothing, and the session no longer reads the file.
        self.lost_its_key = bool(key) and key_in(lines) != key and not self.is_displaced
        self.homeless = [line for line in self.baseline.homeless if line not in lines]
        self.weigh()

    def weigh(self) -> None:
        """Work out `lost`, leaving aside what `moved` has found in other files."""
        old, missing, moved = self.sides.old, self._missing, self.moved
        self._content: list[int] = []
        if self._is_empty and not (moved or self.is_displaced):
            self.lost = [index for index, line in enumerate(old) if line.strip()]
            return
        if not self.is_prose:
            gone = range(len(old)) if self._is_empty else ()
            self.lost = [index for index in gone if old[index].strip() and index not in moved]
            return
        wanted = self.baseline.missed if self.is_displaced else range(len(old))
        content = [index for index in missing.content if index in wanted and index not in moved]
        self._content = [] if missing.are_updated(content) else content
        lost = [i for i in missing.with_headings(self._content) if i in wanted and i not in moved]
        has_left = self._is_empty and not lost  # for another file, which has a key line of its own
        self.lost = [0, *lost] if self.lost_its_key and not has_left else lost

    @property
    def lost_lines(self) -> list[str]:
        return [*(self.sides.old[index] for index in self.lost), *self.homeless]

    @cached_property
    def source(self) -> str | None:
        """The past version that is most like the baseline: restored lines take its bytes."""
        past = [b for step in reversed(self._steps) for b in (step.old, step.other) if b]
        if len(past) < 2:
            return past[0] if past else None
        lines, data, key = self._versions.lines, self._versions.data, self.baseline.key
        filled = [blob for blob in past if data(blob) and key_in(lines(blob)) == key] or past
        return max(filled, key=lambda b: (lines(b) == self.baseline.lines, len(lines(b))))

    @property
    def last_version(self) -> str | None:
        return next((step.old for step in reversed(self._steps) if step.old), None)

    @cached_property
    def is_prose(self) -> bool:
        """Judged by what the file was: a note stays one when a number is written over it."""
        return is_prose(self.path, self.baseline.lines)

    @property
    def is_wiped(self) -> bool:
        """Deleted or emptied, and not by moving its lines elsewhere."""
        data = self._versions.data
        if not self._is_empty or self.is_displaced or is_binary(data(self.current)):
            return False
        if self.lost:
            return True
        was_removed_on_purpose = self._steps[-1].kind not in OUTSIDE_KINDS
        return not (was_removed_on_purpose or self.is_renamed) and is_binary(data(self.source))

    @property
    def is_hurt(self) -> bool:
        """Whether `restore` has anything to bring back."""
        if self.lost or self.homeless or self.is_wiped:
            return True
        return self.is_prose and not self._is_empty and bool(self._missing.front_matter)

    @property
    def has_other_front_matter(self) -> bool:
        """Whether a key has another value now. It cannot have both."""
        old, new = (
            side[1 : max(markdown.preamble_end(side) - 1, 0)]
            for side in (self.sides.old, self.sides.new)
        )
        keys = {line.partition(":")[0] for line in new}
        return any(line not in new and line.partition(":")[0] in keys for line in old)

    def mended(self, lines: list[str]) -> tuple[list[str], list[str]]:
        """`lines` with the lost ones back, and those that have no place to go."""
        if not (lines or self.is_displaced or (self.moved and self.lost)):
            return list(self.baseline.lines), self.homeless
        missing, lost = self._missing, set(self.lost)
        if lines != self._versions.lines(self.current):
            missing = self.baseline.against(lines, self._versions.store.layout, self.home)
        if missing is not self._missing or self._is_empty:
            lost.intersection_update(missing.with_headings(lost.intersection(missing.content)))
        if self.lost_its_key:
            lost.discard(0)
        placed = missing.restored(lost)
        unplaced = [self.sides.old[index] for index in placed.unplaced if index in lost]
        return placed.lines, [*unplaced, *self.homeless]

    def alarm_reason(self) -> str | None:
        layout, settings = self._versions.store.layout, self._versions.store.settings
        if self.path in (CONFIG_PATH, FIRST_RUN_FILE):
            return None
        if self.is_wiped:
            return "deleted" if self.current is None else "emptied"
        if self.lost_its_key and self.lost and layout.is_private(self.path):
            return "its key line is lost"
        if not self.lost_lines or layout.is_checkpoint(self.path):
            return None
        if layout.is_session_file(self.path):
            lost = set(self.lost)
            entries = sum(not lost.isdisjoint(span) for span in markdown.item_spans(self.sides.old))
            if entries >= max(settings.alarm_wal_entries, 1):
                return f"{count(entries, 'WAL entry')} lost"
        return f"{count(len(self.lost_lines), 'line')} lost" if self._is_grave() else None

    def _is_grave(self) -> bool:
        layout, settings = self._versions.store.layout, self._versions.store.settings
        if self._is_empty or self.homeless:
            return True
        is_daily = layout.is_daily_note(self.path)
        if is_daily and len(self.lost) >= settings.alarm_daily_lines:
            return True
        if not self._content:
            return False
        places, old, gone = self._missing.places, self.sides.old, len(self._content)
        said = places.old.content
        written = sum(map(places.is_fresh, places.new.content))
        if gone == len(said) or gone - written >= _NET_LINES:
            return True
        stubs = {i: j for i, j in self._missing.stubs.items() if i not in self.moved}
        left = sum(len(places.new.lines[index]) for index in stubs.values())
        letters = sum(len(old[index]) for index in self._content) - left
        is_most_text = letters > max(
            _LONG_TEXT, settings.alarm_share * sum(len(old[i]) for i in said)
        )
        is_most_lines = not is_daily and gone > settings.alarm_share * len(said)
        return is_most_text or is_most_lines or len(stubs) >= _CUT_LINES


def losses(versions: Versions, windows: Mapping[str, Window]) -> list[Loss]:
    """Examine each file from where its window starts. A file may have one for each session."""
    found = []
    for path, window in windows.items():
        settled = {seq for end in window.settled for seq in versions.leading_to(end, window.since)}
        steps = [step for step in versions.steps_of(path, window.since) if step.seq not in settled]
        first = next((i for i, step in enumerate(steps) if step.kind in OUTSIDE_KINDS), None)
        if first is None:
            continue
        steps = steps[first:]
        replay = Replay(versions, steps)
        found.append(Loss(versions, steps, window.since, replay.baseline))
        for baseline in replay.displaced:
            home = _home_of_session(versions, path, baseline.key or "")
            loss = Loss(versions, steps, window.since, baseline, home)
            found += [loss] if loss.lost_lines else []
    shrunk = [loss for loss in found if loss.lost or loss.is_wiped]
    for since in {loss.since for loss in shrunk}:
        excuse_moves(versions, [loss for loss in shrunk if loss.since == since], since)
    return found


def _home_of_session(versions: Versions, path: str, key: str) -> str:
    layout = versions.with_all_edits().store.layout
    folder = layout.checkpoints if layout.is_checkpoint(path) else layout.sessions
    return file_of(versions.store, key, folder)
