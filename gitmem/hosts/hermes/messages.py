"""The rows of one Hermes conversation, each message once.

A compaction inserts the messages that it keeps again, under new ids and often with new times:
the first few, then its summary, then the last few. Nothing marks them as copies.
"""

from __future__ import annotations

from gitmem.transcripts import rows, times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.hosts.hermes.database import Database
    from gitmem.transcripts.rows import Json

_FIELDS = ("id", "role", "timestamp", "active", "compacted", "tool_calls", "tool_call_id")
_RESULT_CHARS = 200  # enough to see that a call failed
_MOST_KEPT_FIRST = 50  # Hermes keeps 3, unless `protect_first_n` says otherwise
_COMPACTION_SECONDS = 0.005  # its rows are stamped a microsecond apart
_STRUCTURED = "\0json:"
_SUMMARIES = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_MERGED, _MERGED_END = "[PRIOR CONTEXT", "[END OF PRIOR CONTEXT"
_TASK_LIST = "[Your active task list was preserved across context compression]"
_NOBODY_SAID_IT = (
    "[System: ",
    "[IMPORTANT: Background process ",
    "[IMPORTANT: MCP servers ",
    "Continue from the compressed conversation context above.",
)


class Stored:
    """A message of the user or of the assistant."""

    def __init__(self, row_id: int, role: str, moment: float, content: str) -> None:
        self.id, self.role, self.moment = row_id, role, moment
        self.is_undone = False
        self.calls: list[tuple[str, str, Json]] = []  # those that did not fail
        self.call_ids: list[str] = []
        self.is_merged = content.startswith(_MERGED)  # the summary shares a kept message's row
        self.is_summary = self.is_merged or content.startswith(_SUMMARIES)
        if self.is_merged:
            content = content.partition("\n")[2].partition(_MERGED_END)[0]
        elif self.is_summary or (role == "user" and content.startswith(_NOBODY_SAID_IT)):
            content = ""
        self.text = content.partition(_TASK_LIST)[0].strip()

    def says_the_same(self, other: Stored) -> bool:
        return (self.role, self.text, self.call_ids) == (other.role, other.text, other.call_ids)


def read(database: Database, session_ids: list[str]) -> list[Stored]:
    """Oldest first, without copies and without what the user took back."""
    stored = [message for name in session_ids for message in _stored(database, name)]
    originals = _originals(stored)
    undone = {originals.get(message, message) for message in stored if message.is_undone}
    return [message for message in stored if message not in originals and message not in undone]


def _stored(database: Database, session_id: str) -> list[Stored]:
    found: list[Stored] = []
    for row in database.messages(session_id, _FIELDS, _RESULT_CHARS):
        row_id, role, moment, active, compacted, tool_calls, call_id, content = row
        text = _text(rows.as_string(content))
        if role in ("user", "assistant"):
            message = Stored(row_id, role, times.epoch(moment) or 0, text)
            message.is_undone = active == 0 and not compacted
            if tool_calls:
                message.calls = rows.function_calls(_parsed(rows.as_string(tool_calls)))
                message.call_ids = [made[0] for made in message.calls]
            if message.text or message.calls or message.is_summary:
                found.append(message)
        elif role == "tool" and found and _has_failed(text):
            found[-1].calls = [made for made in found[-1].calls if made[0] != call_id]
    return found


def _text(content: str) -> str:
    is_structured = content.startswith(_STRUCTURED)
    return rows.text_of(_parsed(content.removeprefix(_STRUCTURED))) if is_structured else content


def _parsed(text: str) -> object:
    return (rows.load(f'{{"value": {text}}}') or {}).get("value")


def _has_failed(result: str) -> bool:
    """A write that waits for the user's approval in Hermes has not been made either."""
    return any(sign in result for sign in ('"success": false', '"error": "', '"staged": true'))


def _originals(stored: list[Stored]) -> dict[Stored, Stored]:
    """For each copy, the message as it was first stored."""
    originals: dict[Stored, Stored] = {}
    start = 0  # of the messages that the model saw before the compaction at hand
    for place in _compactions(stored):
        summary = stored[place]
        seen = [message for message in stored[start:place] if not message.is_undone]
        # A merged summary may have the time of the message that it shares a row with.
        is_old = summary.is_merged and summary.moment in (message.moment for message in seen)
        compacted = [] if is_old else [summary.moment]
        first = _kept_first(seen, compacted)
        before = seen[: len(seen) - first]
        after = stored[place if summary.text or summary.calls else place + 1 :]
        last = _kept_last(before, after, compacted)
        copies = [*seen[len(before) :], *after[:last]]
        kept = [*before[:first], *before[len(before) - last :]]
        for copy, source in zip(copies, kept, strict=True):
            originals[copy] = originals.get(source, source)
        start = place - first
    # Hermes may also put the user's last message back on its own, with its old time.
    by_time: dict[tuple[float, str], Stored] = {}
    if start:
        for message in stored:
            if message.text and message not in originals and not message.is_undone:
                source = by_time.setdefault((message.moment, message.text), message)
                if source is not message:
                    originals[message] = source
    return originals


def _compactions(stored: list[Stored]) -> list[int]:
    """The place of each summary, unless it is only an older one among the first messages kept."""
    places = [place for place, message in enumerate(stored) if message.is_summary]
    moments = [stored[place].moment for place in places]
    return [
        place
        for number, (place, moment) in enumerate(zip(places, moments, strict=True))
        if moment not in moments[:number]
        and not any(0 < later - moment < _COMPACTION_SECONDS for later in moments[number + 1 :])
    ]


def _kept_first(seen: list[Stored], compacted: list[float]) -> int:
    """How many of the first messages stand once more at the end."""
    for n in range(min(len(seen) // 2, _MOST_KEPT_FIRST), 0, -1):
        sources, copies = seen[:n], seen[-n:]
        has_proof = n > 1 or compacted or sources[0].moment == copies[0].moment
        if has_proof and _are_alike(sources, copies) and _fit_in_time(sources, copies, compacted):
            return n
    return 0


def _kept_last(before: list[Stored], after: list[Stored], compacted: list[float]) -> int:
    """How many of the last messages stand once more behind the summary.

    Several counts fit when people repeat themselves, and then time tells.
    """
    counts = range(min(len(before), len(after)), 0, -1)
    likely = (n for n in counts if before[-n].says_the_same(after[0]))
    fitting = [n for n in likely if _are_alike(before[-n:], after[:n])]
    timely = (n for n in fitting if _fit_in_time(before[-n:], after[:n], compacted))
    return next(timely, min(fitting, default=0))


def _are_alike(sources: list[Stored], copies: list[Stored]) -> bool:
    return all(map(Stored.says_the_same, sources, copies))


def _fit_in_time(sources: list[Stored], copies: list[Stored], compacted: list[float]) -> bool:
    """A copy has its source's time, or that of the compaction."""
    pairs = zip(sources, copies, strict=True)
    moments = compacted + [copy.moment for source, copy in pairs if copy.moment != source.moment]
    return max(moments, default=0) - min(moments, default=0) < _COMPACTION_SECONDS
