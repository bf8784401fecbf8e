"""What each file has lost to outside edits, and whether that is cause for alarm.

A file's baseline is the last snapshot, plus every line added since, minus what gitmem
removed on purpose. While an alarm stands, the baseline reaches back to before it.
"""

from __future__ import annotations

from gitmem.history import queries
from gitmem.history.versions import LIVE, Versions
from gitmem.store.settings import CONFIG_PATH
from gitmem.text import markdown
from gitmem.text.document import is_binary
from gitmem.text.formats.keys import key_of
from gitmem.text.formats.message import OUTSIDE_KINDS
from gitmem.text.lines import likeness
from gitmem.text.lines.align import Alignment
from gitmem.text.lines.matching import GONE
from gitmem.text.lines.weave import weave
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from gitmem.store.index import Step


class Loss:
    """One file against its baseline. `lost` and `moved` index the baseline's lines."""

    def __init__(self, versions: Versions, steps: list[Step], since: int) -> None:
        self._versions = versions
        self._steps = steps
        self.path = steps[0].path
        self.since = since
        self.first = steps[0].old
        self.current = versions.current(self.path)
        self.mode = steps[-1].mode
        self.is_recorded = steps[-1].seq != LIVE
        self.sides = Alignment(
            _baseline(versions, steps, self.current), versions.lines(self.current)
        )
        self.lost = _missing(self.sides)
        old, new = ("".join(side[:1]).rstrip() for side in (self.sides.old, self.sides.new))
        self.key_line = old if key_of(old.encode()) else None
        # Anywhere but on line 1 it claims nothing, and the session no longer reads the file.
        self.lost_its_key = bool(self.key_line) and key_of(new.encode()) != key_of(old.encode())
        if self.lost_its_key and 0 not in self.lost:
            self.lost.insert(0, 0)
        self.moved: dict[int, str] = {}
        self.is_renamed = False

    @property
    def source(self) -> str | None:
        """The past version that is most like the baseline: restored lines take its bytes."""
        past = [step.old for step in reversed(self._steps) if step.old]
        lines = self._versions.lines
        filled = [blob for blob in past if self._versions.data(blob)] or past
        return max(filled, key=lambda b: (lines(b) == self.sides.old, len(lines(b))), default=None)

    @property
    def is_wiped(self) -> bool:
        """Deleted or emptied, and not by moving its lines elsewhere."""
        data = self._versions.data
        if any(line.strip() for line in self.sides.new) or is_binary(data(self.current)):
            return False
        was_removed_on_purpose = self._steps[-1].kind not in OUTSIDE_KINDS
        was_binary = not was_removed_on_purpose and is_binary(data(self.source))
        return bool(self.lost) or (was_binary and not self.is_renamed)

    def restored(self) -> list[str]:
        """The file with its lost lines back, and the headings and gaps that went with them."""
        if self.current is None:
            return list(self.sides.old)
        old, new = self.sides.old, self.sides.new
        if self.key_line and self.lost_its_key:
            body = Alignment(old[1:], [line for line in new if line.rstrip() != self.key_line])
            lost = {index - 1 for index in self.lost}.intersection(body.removed)
            return [self.key_line, *weave(body, _with_structure(body, sorted(lost)))]
        top, new_top = markdown.preamble_end(old), markdown.preamble_end(new)
        if top < 2 or new_top == 1:
            return weave(self.sides, _with_structure(self.sides, self.lost))
        # Front matter is mended apart: its fences are no rules, and no key may stand twice.
        head = list(new[:new_top] or old[:top])
        keys = {line.partition(":")[0] for line in head}
        is_back = False
        if new_top:
            for index in range(1, top - 1):
                if not old[index].startswith((" ", "-")):  # else it belongs to the key above
                    is_back = index in self.lost and old[index].partition(":")[0] not in keys
                head[-1:-1] = [old[index]] if is_back else []
        body = Alignment(old[top:], new[new_top:])
        lost = {index - top for index in self.lost}.intersection(body.removed)
        return head + weave(body, _with_structure(body, sorted(lost)))

    def alarm_reason(self) -> str | None:
        layout, settings = self._versions.store.layout, self._versions.store.settings
        if self.path == CONFIG_PATH:
            return None
        if self.is_wiped:
            return "deleted" if self.current is None else "emptied"
        if self.lost_its_key and self.lost and layout.is_private(self.path):
            return "its key line is lost"
        if not self.lost or layout.is_checkpoint(self.path):
            return None
        baseline, lost = self.sides.old, set(self.lost)
        if layout.is_session_file(self.path):
            entries = sum(not lost.isdisjoint(span) for span in markdown.item_spans(baseline))
            if entries >= max(settings.alarm_wal_entries, 1):
                return f"{count(entries, 'WAL entry')} lost"
        if layout.is_daily_note(self.path):
            is_alarm = len(lost) >= settings.alarm_daily_lines
        else:
            is_alarm = len(lost) > settings.alarm_share * sum(bool(x.strip()) for x in baseline)
        return f"{count(len(lost), 'line')} lost" if is_alarm else None


def losses(versions: Versions, windows: Mapping[str, int]) -> list[Loss]:
    """Examine each file from the change number given for it."""
    found = []
    for path, since in windows.items():
        steps = versions.steps_of(path, since)
        first = next((i for i, step in enumerate(steps) if step.kind in OUTSIDE_KINDS), None)
        if first is not None:
            found.append(Loss(versions, steps[first:], since))
    shrunk = [loss for loss in found if loss.lost or loss.is_wiped]
    for since in {loss.since for loss in shrunk}:
        _excuse_moves(versions, [loss for loss in shrunk if loss.since == since], since)
    return found


def _baseline(versions: Versions, steps: list[Step], current: str | None) -> list[str]:
    """The file before its newest outside edit, with earlier losses put back in place."""
    if steps[-1].kind in OUTSIDE_KINDS and steps[-1].new == current:
        steps, current = steps[:-1], steps[-1].old
    with_losses: dict[str | None, list[str]] = {}
    for step in steps:
        lines = versions.lines(step.new)
        is_merge = step.other or step.kind == "merge"  # the other side may have deleted the file
        for source in (step.old, step.other) if is_merge else (step.old,):
            before = with_losses.get(source)
            if step.kind in OUTSIDE_KINDS:
                before = versions.lines(source) if before is None else before
            elif before is None:
                continue
            else:
                kept = Alignment(versions.lines(source), before)
                removed = {kept.follow(index) for index in versions.sides(source, step.new).left}
                before = [line for index, line in enumerate(before) if index not in removed]
            sides = Alignment(before, lines)
            if missing := _missing(sides):
                lines = weave(sides, _with_structure(sides, missing))
            if before and key_of(before[0].encode()) and step.kind in OUTSIDE_KINDS:
                lines = [before[0], *(x for x in lines if not key_of(x.encode()))]
        if lines == versions.lines(step.new):
            with_losses.pop(step.new, None)
        else:
            with_losses[step.new] = lines
    return with_losses.get(current) or versions.lines(current)


def _missing(sides: Alignment) -> list[int]:
    gone = {index for index in sides.removed if sides.old[index].strip()}
    return sorted(gone - likeness.still_said(sides.old, gone, sides.new)) if gone else []


def _with_structure(sides: Alignment, lost: list[int]) -> set[int]:
    """Add the missing blank lines, rules and headings that touch a lost line."""
    wanted = set(lost)
    for start in lost:
        for direction in (-1, 1):
            index = start + direction
            while 0 <= index < len(sides.old) and index not in wanted:
                if not markdown.is_structure(sides.old[index]) or sides.follow(index) != GONE:
                    break
                wanted.add(index)
                index += direction
    return wanted


def _excuse_moves(versions: Versions, shrunk: list[Loss], since: int) -> None:
    """A line that another file has gained, and still has, was moved and not lost."""
    versions.with_all_edits()
    first: dict[str, str | None] = {}
    for step in [*queries.steps(versions.store, after=since), *versions.live_steps.values()]:
        first.setdefault(step.path, step.old)
    found = versions.found.files if versions.found else {}
    now = {path: found[path][1] for path in first if path in found}
    _follow_rename_chains(versions, shrunk, [path for path in now if first[path] is None])
    deleted = {loss.path: loss for loss in shrunk if loss.current is None and not loss.is_renamed}
    arrived = {path: blob for path, blob in now.items() if first[path] != blob}
    sources = {path: loss.source for path, loss in deleted.items()}
    for path, target in versions.renames_between(sources, arrived).items():
        if (loss := deleted[path]).source == now[target]:  # else each line has to be found
            loss.is_renamed, loss.moved, loss.lost = True, dict.fromkeys(loss.lost, target), []
            del now[target]
    gone = [(loss, index) for loss in shrunk for index in loss.lost]
    gained: list[tuple[str, str]] = []
    if gone:
        for path, blob in now.items():
            if not versions.store.layout.is_checkpoint(path):  # it only quotes
                sides = versions.sides(first[path], blob)
                gained += [(path, sides.new[index]) for index in sides.added]
    if not gained:
        return
    pairs = likeness.moves(
        {number: loss.sides.old[index] for number, (loss, index) in enumerate(gone)},
        {number: text for number, (_, text) in enumerate(gained)},
    )
    for number, position in pairs.items():
        loss, index = gone[number]
        if gained[position][0] != loss.path:
            loss.moved[index] = gained[position][0]
    for loss in shrunk:
        loss.lost = [index for index in loss.lost if index not in loss.moved]


def _follow_rename_chains(versions: Versions, shrunk: list[Loss], created: list[str]) -> None:
    """After a -> b -> c, b is not a loss if all its lines are in a newly created file."""
    passing = [loss for loss in shrunk if loss.first is None and loss.current is None]
    holders = {
        line: path
        for path in (created if passing else ())
        if not versions.store.layout.is_checkpoint(path)
        for line in versions.lines(versions.current(path))
    }
    for loss in passing:
        if loss.lost and all(loss.sides.old[index] in holders for index in loss.lost):
            loss.moved = {index: holders[loss.sides.old[index]] for index in loss.lost}
            loss.is_renamed, loss.lost = True, []
