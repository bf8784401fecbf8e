"""What each file has lost to outside edits, and whether that is cause for alarm.

The file's ledger has the lines that went. Those count that went since the last snapshot, or while
an alarm stands, since the one before that alarm.
"""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from gitmem.history import git_trailers, habits, queries
from gitmem.history.authors import is_foreign
from gitmem.history.ledger import rulings
from gitmem.history.ledger.recording import pass_to
from gitmem.history.queries import LIVE
from gitmem.note import losses, ordering
from gitmem.note.apply import KEEP_LATER, apply
from gitmem.note.change import END
from gitmem.note.forms import is_prose
from gitmem.note.note import Note
from gitmem.note.reading import HEADINGS, KEY_LINE
from gitmem.store.layout import FIRST_RUN_FILE
from gitmem.store.settings import CONFIG_PATH
from gitmem.text import markdown
from gitmem.text.difference import Difference
from gitmem.text.document import is_binary
from gitmem.text.formats.keys import key_in, key_line
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.alarms import Window
    from gitmem.history.ledger.state import FileLedger
    from gitmem.history.versions import Versions
    from gitmem.store.index import Step

_CUT_LINES = 3
_LONG_TEXT = 200  # characters; from here on, a share of the text counts as one of the lines does


class Loss:
    """`lines` is the note with all that it has lost, and `lost` and `moved` index those.

    `steps` are the file's, from the window's first outside edit on. `key` is the session whose
    file it was, and `home` the file in which its reader would look for the lines now.
    """

    def __init__(
        self,
        versions: Versions,
        steps: list[Step],
        window: Window,
        ledger: FileLedger,
        key: str | None = None,
        home: str | None = None,
    ) -> None:
        self._versions, self.steps, self.ledger, self.key = versions, steps, ledger, key
        self.path, self.since = steps[0].path, window.since
        self.first, self.mode = steps[0].old, steps[-1].mode
        self.is_recorded = steps[-1].seq != LIVE
        self.is_displaced = home is not None  # the session no longer has the file at `path`
        self.moved: dict[int, str] = {}
        self.is_renamed = False
        self.compare_with(home or self.path)

    def compare_with(self, home: str) -> None:
        self.home, self.current = home, self._versions.current(home)
        now = self._versions.lines(self.current)
        self._is_empty = not any(map(str.strip, now))
        # Anywhere but on line 1 it claims nothing, and the session no longer reads the file.
        self.lost_its_key = bool(self.key) and key_in(now) != self.key and not self.is_displaced
        self._keys: list[int] = []
        self._counting: list[int] = []
        self._front_matter: list[int] = []
        self.lines = now
        if self.ledger.losses and self.is_prose:
            if self.ledger.blob != self.current:
                self.ledger = self.ledger.copy()
                pass_to(self.ledger, self.current)
            self._read_ledger(now)
        elif self._is_empty and not self.is_prose and self._was_emptied_from_outside():
            self.lines = self._versions.lines(self.last_filled)
            self._counting = [index for index, line in enumerate(self.lines) if line.strip()]
        self.weigh()

    def _read_ledger(self, now: list[str]) -> None:
        ledger, within = self.ledger, {step.seq for step in self.steps}
        comments = {line for line in now if line.startswith("# ") or line.endswith("-->")}
        missing = {
            key: loss
            for key, loss in ledger.missing().items()
            if loss.seq in within
            if not comments or comments.isdisjoint(losses.as_comments(ledger.gone[key].text))
        }
        counting = {key for key, loss in missing.items() if loss.counts}
        if self.is_displaced:
            counting = {key for key in counting if ledger.gone[key].kind != KEY_LINE}
        self._front_matter = rulings.lost_front_matter(ledger, missing.keys() - counting)
        if counting:
            returning = rulings.with_what_they_need(ledger, counting)
            stubs = {stub for stub in ledger.stubs if ledger.replaced[stub] in returning}
            tree, wanted = ledger.gone | ledger.now.tree, ledger.now.tree.keys() - stubs | returning
            self._keys = [key for key in ordering.by_parents(tree) if key in wanted and key != END]
            self.lines = [tree[key].text for key in self._keys]
            self._counting = [index for index, key in enumerate(self._keys) if key in counting]

    def _was_emptied_from_outside(self) -> bool:
        filled = (step for step in reversed(self.steps) if self._versions.data(step.old))
        step = next(filled, None)
        return bool(step and step.kind in OUTSIDE_KINDS and not self._does_git_hold(step))

    def _does_git_hold(self, step: Step) -> bool:
        """Whether the project's own git made this step, and has all that it took away."""
        change, total = self._versions.by_git(step), len(self._versions.lines(step.old))
        return change is not None and not git_trailers.lacking(change, step.path, total)

    def weigh(self) -> None:
        """Work out `lost`, leaving aside what `moved` has found in other files."""
        lost = [index for index in self._counting if index not in self.moved]
        if not self._keys:
            self.lost = lost
            return
        gone, now, keys = self.ledger.gone, self.ledger.now.tree, self._keys
        if self.moved:
            lost = self._lost_beside_moves(lost)
        found = rulings.with_parents(gone, now, [keys[index] for index in lost])
        listed = {keys[index] for index in lost} | {k for k in found if gone[k].kind in HEADINGS}
        self.lost = [index for index, key in enumerate(keys) if key in listed]

    def _lost_beside_moves(self, lost: list[int]) -> list[int]:
        """A heading whose lines have all moved is no loss, nor is one line that was updated."""
        ledger, keys = self.ledger, self._keys
        parents = {ledger.gone[keys[index]].parent for index in self._counting}
        lost = [i for i in lost if keys[i] not in parents or ledger.losses[keys[i]].is_content]
        said = [keys[index] for index in lost if ledger.losses[keys[index]].is_content]
        if not said:
            return [] if self._is_empty else lost
        for key, was in ledger.replaced.items():
            update = ledger.now.tree.get(key) if [was] == said and key not in ledger.stubs else None
            if update and Difference(ledger.gone[was].text, update.text).facts < 2:
                return [index for index in lost if keys[index] != was]
        return lost

    @property
    def lost_lines(self) -> list[str]:
        lines = [self.lines[index] for index in self.lost]
        is_only_misplaced = self.lost_its_key and not self._is_empty and key_in(lines) is None
        return [key_line(self.key or ""), *lines] if is_only_misplaced else lines

    @property
    def lost_keys(self) -> list[int]:
        """The lines to bring back, as the ledger knows them."""
        keys = [self._keys[index] for index in self.lost] if self._keys else []
        return keys + self._front_matter

    def count_comments(self, lines: list[str]) -> int:
        """How many of the lost lines stand in `lines` as comments."""
        forms = (losses.as_comments(self.ledger.gone[key].text) for key in self.lost_keys)
        present = set(lines)
        return sum(not present.isdisjoint(comments) for comments in forms)

    @cached_property
    def source(self) -> str | None:
        """The fullest past version: restored lines take its bytes."""
        past = [b for step in reversed(self.steps) for b in (step.old, step.other) if b]
        if len(past) < 2:
            return past[0] if past else None
        lost_by = {loss.seq for loss in self.ledger.losses.values()}
        past = [s.old for s in reversed(self.steps) if s.old and s.seq in lost_by][:8] or past
        lines, data = self._versions.lines, self._versions.data
        own = [blob for blob in past if data(blob) and key_in(lines(blob)) == self.key] or past
        return max(own, key=lambda blob: len(lines(blob)))

    @property
    def last_version(self) -> str | None:
        return next((step.old for step in reversed(self.steps) if step.old), None)

    @property
    def last_filled(self) -> str | None:
        versions = (step.old for step in reversed(self.steps))
        return next(filter(self._versions.data, versions), self.last_version)

    @cached_property
    def is_prose(self) -> bool:
        """Judged by what the file was: a note stays one when a number is written over it."""
        return is_prose(self.path) and is_prose(self.path, self._versions.lines(self.source))

    @property
    def has_earlier_losses(self) -> bool:
        """Whether it had lost lines before its last step."""
        return any(
            loss.counts and loss.seq != self.steps[-1].seq for loss in self.ledger.losses.values()
        )

    @property
    def is_wiped(self) -> bool:
        """Deleted or emptied, and not by moving its lines elsewhere."""
        data = self._versions.data
        if not self._is_empty or self.is_displaced or is_binary(data(self.current)):
            return False
        if self._does_git_hold(self.steps[-1]):
            return False
        if self.lost:
            return True
        was_removed_on_purpose = self.steps[-1].kind not in OUTSIDE_KINDS
        return not (was_removed_on_purpose or self.is_renamed) and is_binary(data(self.source))

    @property
    def is_hurt(self) -> bool:
        """Whether `restore` has anything to bring back."""
        return bool(self.lost_lines or self.is_wiped or self._front_matter)

    def mended(self, lines: list[str]) -> list[str]:
        """`lines` with the lost ones back."""
        change = losses.with_one_value(rulings.undoing(self.ledger, (), self.lost_keys))
        return apply(change, Note(lines, self.ledger.form), KEEP_LATER).lines

    @property
    def is_foreign(self) -> bool:
        """Whether somebody else's turn had a hand in it."""
        recorded = (step.seq for step in self.steps if step.seq != LIVE)
        return any(is_foreign(queries.change(self._versions.store, seq)) for seq in recorded)

    @property
    def heavy_changes(self) -> list[int]:
        """The changes that each took so many of the lost lines as would raise an alarm."""
        losses_of = (self.ledger.losses.get(key) for key in self.lost_keys)
        seqs = Counter(loss.seq for loss in losses_of if loss and loss.is_content)
        return sorted(seq for seq, number in seqs.items() if number >= losses.MANY_LINES)

    def alarm_reason(self) -> str | None:
        reason = self._cause_for_alarm()
        is_usual = reason and habits.is_habit(self._versions, self.path, self.is_wiped)
        return None if is_usual and not self.is_foreign else reason

    def _cause_for_alarm(self) -> str | None:
        layout, settings = self._versions.store.layout, self._versions.store.settings
        if self.path in (CONFIG_PATH, FIRST_RUN_FILE):
            return None
        lost = self.lost_lines
        if self.is_wiped and (self.steps[-1].kind in (*OUTSIDE_KINDS, "merge") or self._is_grave()):
            return "deleted" if self.current is None else "emptied"
        if self.lost_its_key and lost and layout.is_private(self.path):
            return "its key line is lost"
        if not lost or layout.is_checkpoint(self.path):
            return None
        if layout.is_session_file(self.path):
            indexes = set(self.lost)
            entries = sum(not indexes.isdisjoint(span) for span in markdown.item_spans(self.lines))
            if entries >= max(settings.alarm_wal_entries, 1):
                return f"{count(entries, 'WAL entry')} lost"
        return f"{count(len(lost), 'line')} lost" if self._is_grave() else None

    def _is_grave(self) -> bool:
        """By the note as the last loss left it, so that no later ruling raises an alarm."""
        layout, settings = self._versions.store.layout, self._versions.store.settings
        if not self._keys or is_binary(self._versions.data(self.current)):
            return True
        is_daily = layout.is_daily_note(self.path)
        if is_daily and len(self.lost) >= settings.alarm_daily_lines:
            return True
        ledger = self.ledger
        gone = [
            key for key in self.lost_keys if key in ledger.losses and ledger.losses[key].is_content
        ]
        if not gone:
            return False
        older, older_letters, written = ledger.remaining
        if not older or len(gone) - written >= losses.MANY_LINES:
            return True
        stubs = [stub for stub in ledger.stubs if ledger.replaced[stub] in gone]
        all_letters = sum(len(ledger.gone[key].text) for key in gone)
        letters = all_letters - sum(len(ledger.now.tree[stub].text) for stub in stubs)
        is_most_text = letters > max(
            _LONG_TEXT, settings.alarm_share * (older_letters + all_letters)
        )
        is_most_lines = not is_daily and len(gone) > settings.alarm_share * (older + len(gone))
        return is_most_text or is_most_lines or len(stubs) >= _CUT_LINES
