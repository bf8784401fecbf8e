"""The recovered delta: which messages the notes already hold, and which fit the budget."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    Statement = tuple[str, ...]


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Leaving out a message that was not saved loses it; showing a saved one costs a few bytes.
# So only words that cannot change a fact are ignored. All others must match, in order.
_LABELS = _set_of(
    "noted understood ok okay sure thanks fixed done saved correction decision constraint"
    " preference value name note reasoning reminder remember rule fyi"
)
_ACKNOWLEDGEMENTS = _set_of("noted understood ok okay sure thanks 好的 收到 了解 了解しました")
_OPENINGS = (
    *("got it:", "got it,", "new rule:", "please ", "remember that ", "note that "),
    *(
        f"{who}{verb} {joint} "
        for who in ("we ", "i ", "we have ", "we've ", "")
        for verb in ("decided", "agreed")
        for joint in ("to", "that")
    ),
    *("好的,", "收到,", "已记录:", "了解:", "决定:", "決定:", "我们决定"),
)
_FILLER = _set_of("the is are")
_NEGATIONS = _set_of("no not never")
_POINTERS = _set_of("he she it they him her them his its their this that these those there")
_SAME_WORD = {"uses": "use", "don't": "do not", "doesn't": "does not", "isn't": "not"}
_ALTERNATIVE = ", not"
_PLAIN_PUNCTUATION = str.maketrans("’“”，、：；！？（）", '\'"",,:;。?()')
_CJK_START = "\u2e80"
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
_MIN_EXCERPT = 40  # bytes; a smaller share would show little but the mark
_FAIR_EXCERPT = 120


class Saved:
    """The notes that exist already: WAL entries and checkpoint items."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._unread = list(texts)
        self._notes: set[tuple[Statement, ...]] = set()
        self._facts: set[Statement] = set()  # statements that also hold alone
        self._heard: set[Statement] = set()  # those of both

    def holds(self, message: str) -> bool:
        """Whether every statement of the message is a saved one. In doubt, False."""
        while self._unread:  # not in __init__: most calls have no message to compare
            self._learn(self._unread.pop())
        if not self._notes or len(message) > _MAX_COMPARED:
            return False
        statements = []
        for statement in _statements(message):
            if statement not in self._heard:  # nearly every message ends here, at its first
                return False
            statements.append(statement)
        is_note = tuple(statements) in self._notes
        return bool(statements) and (is_note or self._facts.issuperset(statements))

    def _learn(self, text: str) -> None:
        statements = tuple(_statements(text))
        self._notes.add(statements)
        self._heard.update(statements)
        # Under a heading such as "Rejected:", a line does not mean what it says alone.
        if any(line.rstrip("* \r").endswith(":") for line in text.split("\n")[:-1]):
            return
        for statement in statements:
            if len(statements) == 1 or (len(statement) > 2 and _POINTERS.isdisjoint(statement)):
                self._facts.add(statement)
                if _ALTERNATIVE in statement:  # "A, not B" says "A" as well
                    self._facts.add(start := statement[: statement.index(_ALTERNATIVE)])
                    self._heard.add(start)


def _statements(text: str) -> Iterator[Statement]:
    """Each sentence that says something, as the words that matter."""
    if not text.isascii():
        from unicodedata import normalize

        # Not NFKC, which would make 10² and 102 the same.
        text = normalize("NFC", text).translate(_PLAIN_PUNCTUATION)
    for ending in (". ", "! ", "。"):
        text = text.replace(ending, "\n")
    for line in text.replace("? ", "?\n").splitlines():
        sentence = _without_courtesies(" ".join(line.replace("**", "").split()))
        if sentence.casefold() not in _ACKNOWLEDGEMENTS and (words := _words(sentence)):
            yield _subject_first(words)


def _without_courtesies(sentence: str) -> str:
    sentence = sentence.removeprefix("- ").rstrip(".!").removesuffix(", noted")
    for _ in range(4):
        lowered = sentence[:40].lower()
        first = lowered.partition(" ")[0]
        if first[-1:] in (":", ",") and first[:-1] in _LABELS:
            sentence = sentence[len(first) :].lstrip()
        elif lowered.startswith(_OPENINGS):
            opening = next(each for each in _OPENINGS if lowered.startswith(each))
            sentence = sentence[len(opening) :].lstrip()
        else:
            break
    return sentence


def _words(sentence: str) -> list[str]:
    if max(sentence, default="") >= _CJK_START:  # no spaces there, so each character is a word
        sentence = "".join(f" {c} " if c >= _CJK_START else c for c in sentence)
    words: list[str] = []
    before = ""
    for raw in sentence.split():
        word = raw.lstrip('("`').rstrip(',:;)"`')
        # Case tells 5 MB from 5 Mb, and one identifier or path from another.
        if word.replace("'", "").replace("-", "").isalpha() and not _is_unit(word, before):
            word = word.casefold()
        if word == "not" and before.endswith(","):
            words.append(_ALTERNATIVE)
        elif word in _NEGATIONS and raw[-1] in ",:;":
            words.append(word + ",")  # "No, deploy" is not "no deploy"
        elif word and word not in _FILLER:
            words.extend(_SAME_WORD.get(word, word).split())
        before = raw
    return words


def _is_unit(word: str, before: str) -> bool:
    return before[-1:].isdigit() and len(word) <= 4 and word[-1:] in "bBW"


def _subject_first(words: list[str]) -> Statement:
    """Spell "use X for the Y project" as "Y uses X"; no other change of order is safe."""
    end = words.index(_ALTERNATIVE) if _ALTERNATIVE in words else len(words)
    clause = words[:end]
    if clause[:2] == ["we", "use"]:
        del clause[0]
    if clause[:1] == ["use"] and clause.count("for") == 1:
        middle = clause.index("for")
        clause = [*clause[middle + 1 :], *clause[:middle]]
    if "use" in clause[2:] and clause[clause.index("use") - 1] == "project":
        del clause[clause.index("use") - 1]
    return (*clause, *words[end:])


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

    Places go to the newest, the two weightiest, the second newest, then by weight. Short
    messages stay whole, and the long ones share what is left equally.
    """
    newest = range(len(texts) - 1, -1, -1)
    weightiest = sorted(newest, key=lambda index: -weights[index])
    order = dict.fromkeys([*newest[:1], *weightiest[:2], *newest[:2], *weightiest])
    excerpt = max(_MIN_EXCERPT, min(_FAIR_EXCERPT, max_bytes // 5))
    sizes: dict[int, int] = {}
    room = max_bytes
    for index in order:
        if len(sizes) >= max_messages:
            break
        size = len(_encoded(texts[index]))
        least = min(size, excerpt)
        if not sizes and least > room > len(_mark(size)):
            least = room  # a tiny budget still shows the start of the newest
        if least <= room:
            sizes[index] = size
            room -= least
    chosen: list[tuple[int, str, bool]] = []
    room = max_bytes
    for index in sorted(sizes, key=sizes.__getitem__):
        share = room // (len(sizes) - len(chosen))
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
