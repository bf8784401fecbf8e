"""Which sentences of a conversation to quote within a budget of bytes.

They are taken greedily, by what each adds for its bytes. A sentence never comes alone if that
could mislead: it brings along what it refers to, and whatever later may have replaced it.
"""

from __future__ import annotations

import heapq
from collections import Counter
from math import log

from gitmem.features.recover import sentences
from gitmem.features.recover.needs import Needs
from gitmem.features.recover.sentences import CODE, Sentence
from gitmem.text.vocabulary import is_unspaced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.transcripts.model import Message

GAP = "…"
_GAP_BYTES = len(f" {GAP}".encode())
_WEIGHED_CHARS = 48_000  # of the newest messages; of older ones, only decisions are weighed
_OLDER_MESSAGES, _OLDER_LOOKED_AT = 100, 200  # at each end of an older message
_PER_MESSAGE = 4000  # of a longer one, the start, the end and its decisions
_LOOKED_AT = 200_000  # at each end of a huge one
_OUTPUT, _SHAPE_CHARS = 12, 80  # so many lines that start alike were written by a machine
_WITHOUT_DIGITS = str.maketrans("", "", "0123456789")
_COST_OF_A_SENTENCE = 20  # bytes; without it, scraps would beat statements
# Against a number, a time or a name, which count 1.
_WORD, _PAIR_OF_CHARACTERS, _IDENTIFIER = 0.1, 0.02, 0.7
_GIVEN_BY_THE_USER, _TAKEN_UP = 1.5, 2.0  # a value that both sides say is one they settled on
# For the sentence itself, in the same unit.
_USERS_DECISION, _ASSISTANTS_DECISION, _WHERE_IT_STANDS = 1.5, 0.6, 3.0
_ANY_STATEMENT = 0.001
_USUAL_VALUES = 6  # in a message; each of a great many is worth less
_ECHO_LENGTH, _ECHO_REACH, _MOST_ECHOES = 4, 5, 8


def choose(
    messages: list[Message], mask: Callable[[str], str], max_bytes: int, max_messages: int | None
) -> list[tuple[int, str, bool]]:
    """From `messages`, oldest first: the index, the text, and whether it was shortened."""
    texts = {index: mask(messages[index].text) for index in _candidates(messages, max_bytes)}
    size = sum(len(text.encode(errors="replace")) for text in texts.values())
    if size <= max_bytes and len(texts) <= (max_messages or len(texts)):
        return [(index, text, False) for index, text in texts.items()]
    units = [
        unit
        for index, text in texts.items()
        for unit in _sentences(text, index, messages[index].role == "user", max_bytes)
    ]
    chosen = _Choice(units, texts, max_bytes, max_messages or len(texts)).filled()
    return chosen or _start_of_newest(texts, max_bytes)


def _candidates(messages: list[Message], max_bytes: int) -> list[int]:
    first, room = len(messages), max(_WEIGHED_CHARS, 2 * max_bytes)
    while first and room > 0:
        first -= 1
        room -= min(len(messages[first].text), max(_PER_MESSAGE, max_bytes)) + 20
    older: list[int] = []
    room = _WEIGHED_CHARS // 2
    # Newest first, so that a decision is never among them without its correction.
    for index in reversed(range(first)):
        text = messages[index].text
        ends = f"{text[:_OLDER_LOOKED_AT]} {text[_OLDER_LOOKED_AT:][-_OLDER_LOOKED_AT:]}"
        if messages[index].role == "user" and sentences.has_cue(ends):
            older.append(index)
            room -= min(len(text), _PER_MESSAGE)
            if len(older) == _OLDER_MESSAGES or room < 0:
                break
    return [*reversed(older), *range(first, len(messages))]


def _sentences(text: str, message: int, is_users: bool, max_bytes: int) -> list[Sentence]:
    """Those worth weighing: no pasted output, and of a long message's middle only its decisions."""
    tail = len(text) - _LOOKED_AT
    spans = list(sentences.spans(text[:_LOOKED_AT] if tail > _LOOKED_AT else text))
    if tail > _LOOKED_AT:
        later = [(start + tail, end + tail) for start, end in sentences.spans(text[tail:])]
        spans = [*spans[:-1], *later[1:]]
    shapes = [text[start:end].translate(_WITHOUT_DIGITS)[:_SHAPE_CHARS] for start, end in spans]
    alike = Counter(shapes)
    # Of many lines that differ only in their numbers, the last shows what they are.
    last_of = {shape: number for number, shape in enumerate(shapes)}
    kept = [n for n, shape in enumerate(shapes) if alike[shape] < _OUTPUT or last_of[shape] == n]
    edge, before = max(_PER_MESSAGE // 2, max_bytes), 0
    after = sum(spans[number][1] - spans[number][0] for number in kept)
    units: list[Sentence] = []
    for number in kept:
        start, end = spans[number]
        after -= end - start
        if min(before, after) < edge or sentences.has_cue(text[start:end]):
            unit = Sentence(message, is_users, text, start, end)
            unit.follows = bool(units) and not text[units[-1].end : start].strip()
            unit.is_first, unit.is_last = number == 0, number == len(spans) - 1
            unit.is_code |= alike[shapes[number]] >= _OUTPUT
            units.append(unit)
        before += end - start
    return units


class _Choice:
    def __init__(
        self, units: list[Sentence], texts: dict[int, str], max_bytes: int, max_messages: int
    ) -> None:
        self._units, self._texts = units, texts
        self._room, self._max_messages = max_bytes, max_messages
        self._taken: set[int] = set()
        self._messages: dict[int, list[int]] = {}  # the units taken of each
        self._stated: set[str] = set()
        self._worth = weigh(units)
        self._needs = Needs(units)

    def filled(self) -> list[tuple[int, str, bool]]:
        queue = [(-self._rate([n]), -n) for n in range(len(self._units))]
        heapq.heapify(queue)
        while queue and self._room > 0:
            number = -heapq.heappop(queue)[1]
            if number in self._taken or self._units[number].size > self._room + 2 * _GAP_BYTES:
                continue
            if not (group := self._group(number)):
                continue
            rate = self._rate(group)
            if queue and rate < -queue[0][0]:  # it was worth more when it was queued
                heapq.heappush(queue, (-rate, -number))
            elif rate:
                self._take(group)
        return [
            (index, *self._quoted(index, numbers))
            for index, numbers in sorted(self._messages.items())
        ]

    def _rate(self, group: list[int]) -> float:
        worth: dict[str, float] = {}
        for number in group:
            worth |= self._worth[number]
        gain = sum(value for term, value in worth.items() if term not in self._stated)
        return gain / sum(self._units[number].size + _COST_OF_A_SENTENCE for number in group)

    def _take(self, group: list[int]) -> None:
        grown: dict[int, list[int]] = {}
        for number in group:
            index = self._units[number].message
            grown.setdefault(index, list(self._messages.get(index, ()))).append(number)
        cost = sum(
            self._size(index, numbers) - self._size(index, self._messages.get(index, []))
            for index, numbers in grown.items()
        )
        if cost <= self._room and len(self._messages | grown) <= self._max_messages:
            self._room -= cost
            self._messages |= grown
            self._taken.update(group)
            self._stated.update(term for number in group for term in self._worth[number])

    def _size(self, index: int, numbers: list[int]) -> int:
        return len(self._quoted(index, numbers)[0].encode(errors="replace")) if numbers else 0

    def _quoted(self, index: int, numbers: list[int]) -> tuple[str, bool]:
        """The message with a mark for each stretch that is left out, and whether there is one."""
        text, units = self._texts[index], self._units
        numbers = sorted(numbers)
        runs: list[list[int]] = []
        for number in numbers:
            if runs and units[number].follows and units[number - 1].end == runs[-1][1]:
                runs[-1][1] = units[number].end
            else:
                runs.append([units[number].start, units[number].end])
        parts = [text[start:end] for start, end in runs]
        parts = [*([] if units[numbers[0]].is_first else [""]), *parts]
        parts += [] if units[numbers[-1]].is_last else [""]
        return f" {GAP} ".join(parts).strip(), len(parts) > 1

    def _group(self, first: int) -> list[int]:
        """The unit and all that it needs. Empty if that cannot fit."""
        group, size = [first], 0
        for number in group:
            size += self._units[number].size
            if size > self._room + 2 * _GAP_BYTES:
                return []
            for needed in self._needs.of(number):
                if needed not in self._taken and needed not in group:
                    group.append(needed)
        return group


def _start_of_newest(texts: dict[int, str], max_bytes: int) -> list[tuple[int, str, bool]]:
    """For a budget that no whole sentence fits."""
    index = max(texts)
    data = texts[index].encode(errors="replace")
    if len(data) <= max_bytes:
        return [(index, texts[index], False)]
    kept = data[: max(0, max_bytes - _GAP_BYTES)].decode(errors="ignore")
    start, space, _ = kept.rpartition(" ")  # half a word or number would read as another value
    return [(index, f"{start if space else kept} {GAP}", True)] if kept.strip() else []


# What each sentence is worth to an agent who has lost the conversation


def weigh(sentences: list[Sentence]) -> list[dict[str, float]]:
    """For each, the worth of each thing that it states. A thing is paid for once."""
    _find_echoes(sentences)
    stated = [{*each.words, *each.values, *each.echoes} for each in sentences]
    uses = Counter(term for terms in stated for term in terms)
    rarity = {n: log(1 + len(sentences) / n) ** 2 for n in {1, *uses.values()}}
    users = {value for each in sentences if each.is_users for value in each.values}
    both = {v for each in sentences if not each.is_users for v in each.values if v in users}
    request = next((each.message for each in reversed(sentences) if each.is_users), None)
    values_in = Counter(each.message for each in sentences for _ in each.values)
    found = []
    for number, sentence in enumerate(sentences):
        worth = {w: _PAIR_OF_CHARACTERS if is_unspaced(w[0]) else _WORD for w in sentence.words}
        for value, kind in sentence.values.items():
            origin = _TAKEN_UP if value in both else _GIVEN_BY_THE_USER if value in users else 1
            worth[value] = origin * (_IDENTIFIER if kind == CODE else 1)
        worth |= dict.fromkeys(sentence.echoes, 1 / max(1, len(sentence.echoes)) ** 0.7)
        factor = _factor(sentence) * (1 + 0.4 * number / len(sentences))
        crowd = max(1, values_in[sentence.message] / _USUAL_VALUES)
        worth = {term: factor / crowd * share * rarity[uses[term]] for term, share in worth.items()}
        own = _ANY_STATEMENT if len(sentence.words) > 1 else 0.0
        if (sentence.decides or sentence.changes) and sentence.words and not sentence.is_question:
            own += _USERS_DECISION if sentence.is_users else _ASSISTANTS_DECISION
        is_newest = sentence.message in (request, sentences[-1].message)
        if is_newest and (sentence.is_first or sentence.is_last) and len(sentence.words) > 1:
            own += _WHERE_IT_STANDS
        worth[f"\n{sentence.text}"] = factor * own * rarity[1]
        found.append(worth)
    return found


def _factor(sentence: Sentence) -> float:
    """For the kind of remark that it is."""
    factor = 1.1 if sentence.is_users else 1.0
    if sentence.is_question:
        factor *= 0.7
    elif sentence.is_about_speaker:
        factor *= 2  # what someone did, has or wants
    if sentence.is_about_listener and not sentence.is_about_speaker:
        factor *= 0.7
    if sentence.is_courtesy and not sentence.values:
        factor *= 0.5
    if sentence.is_code:
        factor *= 0.1  # code is in the files, or can be written again
    is_clear = sentence.names_its_subject or sentence.subjects or sentence.decides
    return factor if is_clear else factor / 2


def _find_echoes(sentences: list[Sentence]) -> None:
    """A script without capitals shows a name only in that the other side repeats it."""
    runs = [_unspaced_runs(sentence.text) for sentence in sentences]
    uses = Counter(run for found in runs for run in found)
    for number, sentence in enumerate(sentences):
        if runs[number]:
            near = range(max(0, number - _ECHO_REACH), min(len(runs), number + _ECHO_REACH + 1))
            heard = {r for n in near if sentences[n].is_users != sentence.is_users for r in runs[n]}
            sentence.echoes = {run for run in runs[number] & heard if uses[run] <= _MOST_ECHOES}


def _unspaced_runs(text: str) -> set[str]:
    if text.isascii():
        return set()
    stretches = "".join(c if is_unspaced(c) else " " for c in text).split()
    return {s[n : n + _ECHO_LENGTH] for s in stretches for n in range(len(s) - _ECHO_LENGTH + 1)}
