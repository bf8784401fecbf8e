"""The recovered delta: which messages the notes already hold, and which fit the budget."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Leaving out a message that was not saved loses it; showing a saved one costs a few bytes.
# So these lists hold only words that cannot change a fact. Every other word must be saved.
_OPENERS = frozenset(
    "noted understood ok okay sure thanks fixed correction decision constraint preference"
    " reminder fyi saved".split()
)
_OPENING_PHRASES = (
    "we decided to ",
    "we decided that ",
    "we have decided to ",
    "we agreed to ",
    "we agreed that ",
    "i decided to ",
    "decided to ",
    "please ",
    "remember that ",
    "note that ",
    "new rule:",
    "got it,",
    "got it:",
    "got it.",
)
_FILLER = frozenset(("a", "an", "the", "is", "are"))
# After one of these, the next clause of a note is a new statement and not a qualification.
_NOTE_LABELS = (". Reasoning: ", " — ")
_NEGATIONS = frozenset(
    "not no never none nor neither without cannot instead rather except unless".split()
)
_USE = "use"
_SIGNALS = (
    (4, "correction|actually|instead|wrong|mistake|no longer|changed|rather than|scratch that"),
    (4, "decided|decision|agreed|chose|chosen|going with|go with|settled|final|approved"),
    (3, "never|always|must|rule|do not|don't|prefer|remember|deadline|from now on|important"),
    (1, "not|will|todo|next|blocked|because"),
)
_CJK_SIGNALS = (
    "决定",
    "決定",
    "更正",
    "訂正",
    "改为",
    "変更",
    "必须",
    "必ず",
    "不要",
    "결정",
    "정정",
)
_MAX_COMPARED = 100_000  # characters; no note is longer
_MIN_EXCERPT = 120  # bytes; a smaller share would show little but the mark


class Saved:
    """The notes that exist already: WAL entries and checkpoint items."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(texts)
        self._index: tuple[set[tuple[str, ...]], set[tuple[tuple[str, ...], ...]]] | None = None

    def holds(self, message: str) -> bool:
        """Whether each statement of the message is a saved one. In doubt, False."""
        if not self._texts or len(message) > _MAX_COMPARED:
            return False
        statements = _statements(message)
        if not statements:
            return False
        singles, wholes = self._indexed()
        return statements in wholes or all(
            not singles.isdisjoint(_readings(statement)) for statement in statements
        )

    def _indexed(self) -> tuple[set[tuple[str, ...]], set[tuple[tuple[str, ...], ...]]]:
        if self._index is None:
            wholes = {_statements(text) for text in self._texts}
            singles = {each for whole in wholes for one in whole for each in _readings(one)}
            self._index = singles, wholes
        return self._index


def _statements(text: str) -> tuple[tuple[str, ...], ...]:
    return (tuple(text.casefold().split()),) if text.strip() else ()


def _readings(statement: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [statement]


def weight(role: str, text: str) -> int:
    """How much a message is worth: decisions, corrections and concrete values count most."""
    head = text[:2000].casefold().replace("’", "'")
    words = [word.strip(".,:;!?()\"'*") for word in head.split()]
    spaced = f" {' '.join(words)} "
    score = sum(
        points
        for points, phrases in _SIGNALS
        if any(f" {phrase} " in spaced for phrase in phrases.split("|"))
    )
    if not head.isascii() and any(signal in head for signal in _CJK_SIGNALS):
        score += 4
    if any(digit in head for digit in "0123456789") or "://" in head or "`" in head:
        score += 2
    if head.rstrip().endswith(("?", "？")):
        score //= 2
    # Users state the decisions; the assistant mostly repeats them.
    return score + 2 if role == "user" and score else score


def fit(
    texts: list[str], weights: list[int], max_messages: int, max_bytes: int
) -> list[tuple[int, str, bool]]:
    """Choose from `texts` (oldest first): index, text, and whether it was shortened.

    Places go in turn to the newest and to the weightiest message not yet chosen. Short
    messages stay whole, and the long ones share what is left equally.
    """
    newest = range(len(texts) - 1, -1, -1)
    weightiest = sorted(newest, key=lambda index: -weights[index])
    order = dict.fromkeys([*newest[:1], *weightiest[:2], *newest[:2], *weightiest])
    sizes: dict[int, int] = {}
    room = max_bytes
    for index in order:
        if len(sizes) >= max_messages:
            break
        size = len(_encoded(texts[index]))
        least = min(size, _MIN_EXCERPT)
        if not sizes and least > room > len(_mark(size)):
            least = room  # a tiny budget still shows the start of the newest
        if least <= room:
            sizes[index] = size
            room -= least
    chosen = []
    room = max_bytes
    for left, index in zip(
        range(len(sizes), 0, -1), sorted(sizes, key=sizes.__getitem__), strict=True
    ):
        share = room // left
        whole = sizes[index] <= share
        text = texts[index] if whole else _shortened(texts[index], share)
        room -= len(_encoded(text))
        chosen.append((index, text, not whole))
    return sorted(chosen)


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _mark(cut: int) -> str:
    return f" [... {cut} bytes cut]"


def _shortened(text: str, limit: int) -> str:
    data = _encoded(text)
    kept = data[: max(0, limit - len(_mark(len(data))))].decode(errors="ignore")
    # Half a word or number would read as another value.
    start, space, _ = kept.rpartition(" ")
    if space and len(start) > len(kept) - 40:
        kept = start
    return kept + _mark(len(data) - len(kept.encode()))
