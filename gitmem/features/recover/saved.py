"""Which messages the notes already hold."""

from __future__ import annotations

from gitmem.text.vocabulary import COMMON_WORDS, word_set

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    Statement = tuple[str, ...]


# Leaving out a message that was not saved loses it; showing a saved one costs a few bytes.
# So only words that cannot change a fact are ignored. All others must match, in order.
_LABELS = word_set(
    "noted understood ok okay sure thanks fixed done saved correction decision constraint"
    " preference value name note reasoning reminder remember rule fyi"
)
_ACKNOWLEDGEMENTS = word_set("noted understood ok okay sure thanks 好的 收到 了解 了解しました")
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
_FILLER = word_set("the is are")
_NEGATIONS = word_set("no not never")
_POINTERS = word_set("he she it they him her them his its their this that these those there")
_SAME_WORD = {"uses": "use", "don't": "do not", "doesn't": "does not", "isn't": "not"}
_ALTERNATIVE = ", not"
_PLAIN_PUNCTUATION = str.maketrans("’“”，、：；！？（）", '\'"",,:;。?()')
_CJK_START = "\u2e80"
_MAX_COMPARED = 100_000  # characters; no note is longer


class Saved:
    """The notes that exist already. Ask about a conversation's messages newest first.

    `entries` are oldest first. Of the `undated`, a checkpoint's items, the order is not known,
    so each may have replaced any note, and been replaced by any.
    """

    def __init__(self, entries: Iterable[str], undated: Iterable[str] = ()) -> None:
        self._unread = list(entries), list(undated)
        self._notes: set[tuple[Statement, ...]] = set()
        self._facts: set[Statement] = set()  # statements that also hold alone
        self._in_order: list[list[Statement]] = []  # all that each note says
        self._newest: dict[Statement, int] = {}  # the last note there that says it
        self._first_undated = 0
        self._said_later: set[Statement] = set()

    def holds(self, message: str) -> bool:
        """Whether every statement of the message is saved, and still stands. In doubt, False."""
        self._read()  # not in __init__: most calls have no message to compare
        if not self._notes or len(message) > _MAX_COMPARED:
            return False
        statements = []
        for statement in _statements(message):
            if statement not in self._newest:  # nearly every message ends here, at its first
                return False
            statements.append(statement)
        is_note = tuple(statements) in self._notes
        if not (statements and (is_note or self._facts.issuperset(statements))):
            return False
        if any(map(self._is_superseded, statements)):
            return False
        self._said_later.update(statements)
        return True

    def _is_superseded(self, statement: Statement) -> bool:
        """To say again what a newer note has replaced is to go back on that note.

        Not so if the conversation itself went on to the newer one.
        """
        own = self._newest[statement]
        first = 0 if own >= self._first_undated else own + 1
        for note in self._in_order[first:]:
            rivals = [other for other in note if _is_same_matter(statement, other)]
            if rivals and statement not in note and self._said_later.isdisjoint(rivals):
                return True
        return False

    def _read(self) -> None:
        (entries, undated), self._unread = self._unread, ([], [])
        if entries or undated:
            for text in entries:
                self._learn(text)
            self._first_undated = len(self._in_order)
            for text in undated:
                self._learn(text)

    def _learn(self, text: str) -> None:
        statements = tuple(_statements(text))
        self._notes.add(statements)
        said = [*statements, *self._learn_facts(text, statements)]
        self._newest |= dict.fromkeys(said, len(self._in_order))
        self._in_order.append(said)

    def _learn_facts(self, text: str, statements: tuple[Statement, ...]) -> Iterator[Statement]:
        """Gives those that the note implies, and does not spell out."""
        # Under a heading such as "Rejected:", a line does not mean what it says alone.
        if any(line.rstrip("* \r").endswith(":") for line in text.split("\n")[:-1]):
            return
        for statement in statements:
            if len(statements) == 1 or (len(statement) > 2 and _POINTERS.isdisjoint(statement)):
                self._facts.add(statement)
                if _ALTERNATIVE in statement:  # "A, not B" says "A" as well
                    self._facts.add(start := statement[: statement.index(_ALTERNATIVE)])
                    yield start


def _is_same_matter(one: Statement, other: Statement) -> bool:
    """`other` has half the words of `one`, or gives the same subject another number.

    One word in common counts only as the subject of both.
    """
    ours, theirs = ([w for w in each if w not in COMMON_WORDS] or each for each in (one, other))
    shared = sum(word in theirs for word in ours)
    if 2 * shared >= len(ours) and (shared > 1 or one[0] == other[0] or len(ours) == 1):
        return True
    return ours[0] == theirs[0] and all(any(map(str.isdigit, "".join(s))) for s in (one, other))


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
