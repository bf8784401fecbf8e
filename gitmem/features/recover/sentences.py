"""A message as sentences, and what each states: its values, its words and its kind of remark."""

from __future__ import annotations

from collections.abc import Iterator

from gitmem.text.markdown import heading_level
from gitmem.text.vocabulary import COMMON_WORDS, MONTHS, bare_words, is_unspaced, word_set

# Kinds of value. A later value of the same kind may replace an earlier one.
DAY, CLOCK, NUMBER, NAME, CODE = "day", "clock", "number", "name", "code"
_LONGEST = 400  # characters; more is cut at a clause or a word

_ENDS = (". ", "! ", "? ", '." ', ".) ", ".** ", "。", "！", "？", "；", "। ", "؟ ")
_ABBREVIATIONS = word_set("e.g i.e mr mrs ms dr st vs no approx etc ca z.b bzw nr jr prof")
_DAYS = word_set(
    """monday tuesday wednesday thursday friday saturday sunday today tomorrow tonight yesterday
    weekend week month year ago 今天 明天 后天 昨天 下周 周末 星期 今日 明日 来週 曜日
    周一 周二 周三 周四 周五 周六 周日"""
).union(month for month in MONTHS if month != "may")
_CLOCKS = word_set("am pm clock noon midnight morning afternoon evening night uhr")
_NUMBERS = word_set("two three four five six seven eight nine ten eleven twelve twenty")
# Phrases of spaced scripts stand between blanks, so that they match only whole words.
_CHANGES = (
    "correction|actually|instead|wrong|mistake|no longer|changed|rather|scratch that"
    "|change it|change the|change that"
    "|make it|make that|i meant|on second thought|second thoughts|switch|switched|moved|move it"
    "|revert|reverted|renamed|cancel|cancelled|never mind|nevermind|forget that|turns out"
    "|doch|stattdessen|statt|korrektur|lieber|plutôt|finalement|au lieu|en fait|mejor|en vez"
    "|en lugar|corrección|na verdade|em vez|anzi|invece|вместо|лучше|точнее|исправление",
    "更正|改为|改成|改到|换成|换个|换一|不对|错了|算了|那就|訂正|変更|やっぱり|ではなく|정정|변경|대신|말고",
)
_DECISIONS = (
    "decided|decision|agreed|chose|chosen|going with|go with|settled|approved|never|always|must"
    "|rule|do not|don t use|don t touch|prefer|remember|deadline|from now on|important|todo"
    "|next step|blocked|root cause|the cause|still failing|still fails|make sure|allergic"
    "|entschieden|beschlossen|niemals|immer|muss|décidé|jamais|toujours|decidido|decidimos|nunca"
    "|siempre|sempre|решили|никогда|всегда|запомни",
    "决定|必须|不要|记住|一定要|決定|決め|必ず|결정|반드시",
)
_POINTERS = ("It ", "It's ", "Its ", "That ", "This ", "They ", "These ", "Those ", "He ", "She ")
_RETRACTIONS = ("No, ", "Sorry, ", "Wait", "Oops")
_CODE_STARTS = ("```", 'File "', "at java.", "at Object.", "Traceback (", "$ ", "@@ ")
_ANSWERS = word_set("yes yeah yep no nope sure ok okay ja nein oui non sí да нет 好的 是的 はい")
_NEGATIONS = word_set("not t never stop drop without nicht kein keine pas не")
_SPEAKERS = word_set("i my we our me")
_LISTENERS = word_set("you your")
_COURTESIES = word_set(
    """thanks thank great awesome amazing wonderful nice cool glad happy wow sounds perfect good
    welcome sorry hope hi hey hello bye cheers congrats congratulations luck appreciate definitely
    absolutely totally really super fantastic excellent lovely yeah yep oh sure well"""
)
_MARKS = "\"'()[]{}<>*_,;:.!?“”‘’«»"


def _phrases(cues: tuple[str, str]) -> tuple[str, ...]:
    return (*(f" {phrase} " for phrase in cues[0].split("|")), *cues[1].split("|"))


_CHANGE_CUES, _DECISION_CUES = _phrases(_CHANGES), _phrases(_DECISIONS)
_CUE_WORDS = frozenset(max(cue.split(), key=len) for cue in (*_CHANGE_CUES, *_DECISION_CUES))


class Sentence:
    """One stretch of a message, from `start` to `end`."""

    def __init__(self, message: int, is_users: bool, whole: str, start: int, end: int) -> None:
        self.message, self.is_users, self.start, self.end = message, is_users, start, end
        self.text = text = whole[start:end]
        self.size = len(text.encode(errors="replace"))
        self.follows = False  # nothing stands between it and the sentence before it
        self.is_first = self.is_last = False  # in its message
        self.echoes: set[str] = set()  # runs of unspaced text that the other side repeats
        words = bare_words(text.lower())
        self.words = set(words) - COMMON_WORDS - _COURTESIES
        self.values = dict(_values(text, words))  # each with its kind
        self.is_courtesy = not _COURTESIES.isdisjoint(words)
        if self.is_courtesy and len(words) < 5 and set(self.values.values()) <= {NAME}:
            self.values, self.words = {}, set()  # "Thanks, Ada!"
        self.subjects = _subjects(words, self.values)
        self.is_question = text.rstrip("*_\"')").endswith(("?", "？", "؟"))
        self.is_code = text.startswith(_CODE_STARTS) or text.endswith(("{", "}", ");"))
        self.is_answer = bool(words) and words[0] in _ANSWERS
        self.is_about_speaker = not _SPEAKERS.isdisjoint(words)
        self.is_about_listener = not _LISTENERS.isdisjoint(words)
        self.is_negative = not _NEGATIONS.isdisjoint(words) or "不" in text
        self.points_back = text.startswith(_POINTERS)
        cued = "" if self.is_code else _with_cues(text, words)
        self.decides = bool(cued) and any(cue in cued for cue in _DECISION_CUES)
        self.changes = bool(cued) and any(cue in cued for cue in _CHANGE_CUES)
        if self.values and (", not " in text or text.startswith(_RETRACTIONS)):
            self.changes = True

    @property
    def is_item(self) -> bool:
        marker = self.text.partition(" ")[0]
        return marker in ("-", "*", "•") or (marker[:-1].isdigit() and marker[-1] in ".)")

    @property
    def leads_a_list(self) -> bool:
        return self.text.rstrip("*").endswith((":", "：")) or bool(heading_level(self.text))

    @property
    def names_its_subject(self) -> bool:
        """As `It takes 24 minutes` does not."""
        is_named = bool(self.echoes) or not {NAME, CODE}.isdisjoint(self.values.values())
        return is_named or len(self.words) >= (4 if self.text.isascii() else 10)


def has_cue(text: str) -> bool:
    """Whether it may hold a decision or a correction."""
    cued = _with_cues(text, bare_words(text.lower()))
    is_cued = bool(cued) and any(cue in cued for cue in (*_CHANGE_CUES, *_DECISION_CUES))
    return is_cued or ", not " in text or text.startswith(_RETRACTIONS)


def _with_cues(text: str, words: list[str]) -> str:
    """The text in which to look for cues; empty where there can be none, as in most."""
    if text.isascii():
        return "" if _CUE_WORDS.isdisjoint(words) else f" {' '.join(words)} "
    return f" {' '.join(words)} {text}"


def _subjects(words: list[str], values: dict[str, str]) -> set[tuple[str, str]]:
    """What each value is a value of, going by the word before it: (port, number)."""
    found = set()
    for value, kind in values.items():
        first = "".join(bare_words(value)[:1])
        place = words.index(first) if first in words else 0
        before = [word for word in words[max(0, place - 4) : place] if word not in COMMON_WORDS]
        if before and before[-1].isalpha():
            found.add((before[-1], kind))
    return found


def spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends. A line ends one, and a short code block is one."""
    position = 0
    while position < len(text):
        line_end = end if (end := text.find("\n", position)) >= 0 else len(text)
        line = text[position:line_end]
        start = line_end - len(line.lstrip())
        if line.lstrip().startswith("```") and (closing := text.find("```", line_end)) >= 0:
            line_end = closing + 3
            yield start, line_end
            position = line_end
            continue
        for end in _sentence_ends(line.rstrip()):
            yield from _pieces(text, start, position + end)
            start = position + end
            while start < line_end and text[start].isspace():
                start += 1
        position = line_end + 1


def _sentence_ends(line: str) -> list[int]:
    ends = {len(line)}
    for mark in _ENDS:
        place = line.find(mark)
        while place >= 0:
            word = line[max(0, place - 8) : place].rpartition(" ")[2].lower()
            following = line[place + len(mark) : place + len(mark) + 1]
            is_short_form = word in _ABBREVIATIONS and (word != "no" or following.isdigit())
            # An initial, the number of a list item, or a day as German writes it.
            is_label = len(word) < 2 or (word.isdigit() and len(word) == 2 and place < 4)
            is_label = is_label and (place < 4 or word.isalpha())
            if not (mark[0] == "." and (is_short_form or is_label)):
                ends.add(place + len(mark.rstrip()))
            place = line.find(mark, place + 1)
    return sorted(ends)


def _pieces(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > _LONGEST:
        window = start + _LONGEST // 4, start + _LONGEST
        cuts = (
            text.rfind(mark, *window) + len(mark.rstrip()) for mark in ("; ", ", ", "，", "、", " ")
        )
        cut = next((cut for cut in cuts if cut > window[0]), window[1])
        yield start, cut
        start = cut + (text[cut] == " ")
    if end > start:
        yield start, end


def _values(text: str, words: list[str]) -> Iterator[tuple[str, str]]:
    """Numbers, times, names and identifiers: what a reader could not guess."""
    for word in _DAYS.intersection(words):
        yield word, DAY
    for word in _NUMBERS.intersection(words):
        yield word, NUMBER
    has_clock = not _CLOCKS.isdisjoint(words)
    if not text.isascii():
        text = "".join(f" {c} " if is_unspaced(c) or c in "，。、：（）！？" else c for c in text)
    tokens = text.split()
    name: list[str] = []
    for number, token in enumerate([*tokens, ""]):
        if not name and token.isalpha() and (token.islower() or is_unspaced(token[0])):
            continue
        word = token.strip(_MARKS).removesuffix("'s")
        is_first = number == 0 or not any(map(str.isalnum, tokens[number - 1]))
        lowered = word.lower()
        is_name = word[:1].isupper() and word.replace("-", "").isalpha() and lowered not in _DAYS
        if (
            is_name
            and (name or lowered not in COMMON_WORDS)
            and (not is_first or not word.istitle())
        ):
            name.append(lowered)
            if token[-1].isalpha():
                continue
        if name:
            yield " ".join(name), NAME
            name = []
        if word[:1].isdigit() or (word[1:2].isdigit() and not word[0].isalpha()):
            is_day = lowered.endswith(("st", "nd", "rd", "th")) or word.count("-") == 2
            is_clock = (
                ":" in word or lowered.endswith(("am", "pm")) or (has_clock and len(word) < 3)
            )
            unit = tokens[number + 1].strip(_MARKS).lower() if number + 1 < len(tokens) else ""
            if is_day or is_clock:
                yield lowered, DAY if is_day else CLOCK
            elif unit in _DAYS or unit in ("月", "日", "号"):
                yield f"{lowered} {unit}", DAY
            else:  # 3 nights are not 3 people
                yield f"{lowered} {unit}" if len(word) < 5 else lowered, NUMBER
        elif len(word) > 2 and not word.isalpha() and _is_code(word):
            yield lowered.strip("`"), CODE


def _is_code(word: str) -> bool:
    return word.startswith("--") or any(
        c in "`_/.=@" or c.isdigit() for c in word.replace("..", "")
    )
