"""The live branch of a conversation, walked from its tip back to a cursor.

A parent always precedes its child, so one pass over the rows, last first, finds the branch
while remembering a single id. The pass never turns round, so a cycle cannot hang it.
"""

from __future__ import annotations

from gitmem.text.times import from_stamp
from gitmem.transcripts import times
from gitmem.transcripts.model import Cursor, Transcript
from gitmem.transcripts.rows import AUTOMATIC_RESETS, PREVIOUS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterator

    from gitmem.transcripts.model import FileWrite, Message
    from gitmem.transcripts.rows import Row

    Warn = Callable[[str], None]

_GOES_ON = ("rollover", "compaction", "recovery")  # a new segment, but the same conversation


class Segment:
    """The rows under one session id. A reset that changes the id starts a new segment."""

    def __init__(self, session_id: str, warn: Warn) -> None:
        self.session_id = session_id
        self.warn = warn
        self.generation: str | None = None
        self.ended: str | None = None  # when a reset closed it, where the store says
        self.reset_reason: str | None = None

    def rows(self) -> Iterator[Row]:
        """Every row, live or not, last first."""
        return iter(())

    def holds(self, event_id: str) -> bool:
        return any(row.id == event_id for row in self.rows())


class BranchTranscript(Transcript):
    """A transcript made of segments. Each format supplies the segments."""

    def _current(self) -> Segment:
        raise NotImplementedError

    def _earlier(self, after: Cursor | None) -> Iterator[Segment]:
        """The segments before the current one, newest first."""
        return iter(())

    def tip(self) -> Cursor | None:
        segment = self._current()
        for row, live in _mark_live(segment):
            if live:
                return Cursor(
                    session_id=segment.session_id,
                    generation=segment.generation,
                    seq=row.seq,
                    event_id=row.id,
                )
        return None

    def outside_text_since(self, moment: float) -> str | None:
        for row, live in _mark_live(self._current()):
            if (from_stamp(row.time) or moment) < int(moment):
                break
            if live and (read := row.outside_text()):
                return read
            if live and row.message and row.message.role == "user":
                break
        return None

    def events(
        self, after: Cursor | None = None, *, across_resets: bool = False
    ) -> Generator[Message | FileWrite, None, None]:
        self.stopped, self.is_rewound, self.endings = "start", False, 0
        saved = fork = after.event_id if after else None
        behind_reset = False
        failed: set[str] = set()
        for row, live, reset in self._history(after):
            if live and row.id in (saved, fork):
                self.stopped, self.is_rewound = "cursor", row.id != saved
                return
            if row.id == fork:
                # A rewind abandoned the cursor's event: all before the fork is still saved.
                fork = row.parent
            if row.results or row.calls:
                _drop_failed_calls(row, failed)
            self.endings += reset
            behind_reset = behind_reset or (reset and not across_resets)
            if live and (row.calls or row.message):
                if behind_reset:
                    self.stopped = "reset"
                    return
                yield from (write for _, write in reversed(row.calls))
                if row.message:
                    yield row.message

    def _history(self, after: Cursor | None) -> Iterator[tuple[Row, bool, bool]]:
        """Each row of each segment, whether it is live, and whether a manual reset follows it."""
        began = None
        for row, live in _mark_live(self._current()):
            began = row.time or began
            yield row, live, live and row.kind == "reset"
        for segment in self._earlier(after):
            last = True
            self.endings += segment.reset_reason not in _GOES_ON
            for row, live in _mark_live(segment):
                manual = last and not _ended_automatically(segment, row, began)
                last = False
                began = row.time or began
                yield row, live, manual or (live and row.kind == "reset")


def _ended_automatically(segment: Segment, last: Row, next_began: str | None) -> bool:
    if segment.reset_reason in AUTOMATIC_RESETS:
        return True
    # JSONL stores record no reason. But a session that lay idle over the daily reset was
    # over already, whatever the user typed next.
    return times.daily_reset_between(last.time, segment.ended or next_began)


def _drop_failed_calls(row: Row, failed: set[str]) -> None:
    """Going backwards, a result comes before its call, so its fate is known in time."""
    for call_id, is_error in row.results:
        if is_error:
            failed.add(call_id)
        else:
            failed.discard(call_id)
    made = [call_id for call_id, _ in row.calls]
    row.calls = [call for call in row.calls if call[0] not in failed]
    failed.difference_update(made)


def _mark_live(segment: Segment) -> Iterator[tuple[Row, bool]]:
    """Each row, last first, and whether it is on the live branch.

    A row may come twice, when it turns out to be live after all.
    """
    wanted: str | None = PREVIOUS
    reached: Row | None = None  # the oldest row that the chain has led to
    adjacent = True  # whether that was the row just seen
    passed_over = False  # whether a row since then had something to show
    reply: list[Row] = []
    for row in segment.rows():
        follows = wanted in (row.id, PREVIOUS)
        if row.kind == "unreadable":
            if adjacent:  # most likely it was the parent
                wanted = PREVIOUS
        elif row.kind == "leaf":
            if row.parent is None and (follows or wanted is None):
                return  # rewound to before the first message
            if follows:
                wanted, reached = row.parent, row
            adjacent = follows
            yield row, False
        elif follows and (wanted or row.kind != "side"):
            # Claude Code forks the chain for parallel tool calls; they are one reply.
            if reply and reply[0].group == row.group:
                yield from ((sibling, True) for sibling in reply)
            yield row, True
            wanted, reached, adjacent, passed_over, reply = row.parent, row, True, False, []
        else:
            adjacent = False
            passed_over = passed_over or bool(row.message or row.calls)
            if row.group and row.kind != "side":
                if reply and reply[0].group != row.group:
                    reply.clear()
                reply.append(row)
            yield row, False
    if passed_over and not (reached and wanted == PREVIOUS):
        yield from _in_file_order(segment, reached)


def _in_file_order(segment: Segment, reached: Row | None) -> Iterator[tuple[Row, bool]]:
    """The rows behind a break in the chain; or all, of a subagent's file that has no chain."""
    if reached:
        segment.warn(
            "The chain of messages is broken, so the older ones are read in file order"
            " and may include some that a rewind abandoned."
        )
    for row in segment.rows():
        if row.kind != "unreadable" and (reached is None or row.position < reached.position):
            yield row, row.kind != "leaf"
