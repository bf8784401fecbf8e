"""The sentences that one must not be quoted without. All are named by their number."""

from __future__ import annotations

from collections.abc import Iterator

from gitmem.features.recover.sentences import CLOCK, DAY, Sentence

_SAME_MATTER = 12  # messages, within which a new day or time is taken to replace an old one
_MOST_LOOKED_AT = 200  # sentences
_RARE = 4  # sentences that a word may stand in, and still show that two are on one matter


class Needs:
    def __init__(self, sentences: list[Sentence]) -> None:
        self._all = sentences
        self._known: dict[int, list[int]] = {}
        self._with_word: dict[str, list[int]] = {}
        self._with_subject: dict[tuple[str, str], list[int]] = {}
        for number, sentence in enumerate(sentences):
            for word in sentence.words:
                self._with_word.setdefault(word, []).append(number)
            for subject in sentence.subjects:
                self._with_subject.setdefault(subject, []).append(number)

    def of(self, number: int) -> list[int]:
        if number not in self._known:
            self._known[number] = [
                *self._context(number),
                *self._successors(number),
                *self._restatements(number),
            ]
        return self._known[number]

    def _context(self, number: int) -> Iterator[int]:
        """What it cannot be understood without."""
        every, sentence = self._all, self._all[number]
        if sentence.follows and sentence.points_back:
            yield number - 1
        if sentence.is_item:  # under "Rejected:", it does not mean what it says alone
            lead = number
            while every[lead].follows and not every[lead].leads_a_list and lead > number - 40:
                lead -= 1
            if every[lead].leads_a_list:
                yield lead
        if sentence.leads_a_list and not sentence.is_last and number + 1 < len(every):
            yield number + 1
        if sentence.values and not sentence.names_its_subject:
            for earlier in reversed(range(max(0, number - 4), number)):
                if (
                    every[earlier].names_its_subject
                    and every[earlier].message >= sentence.message - 3
                ):
                    yield earlier
                    break
        before = every[number - 1]
        is_reply = sentence.is_first and before.message == sentence.message - 1
        if (
            is_reply
            and before.is_question
            and len(sentence.words) < (4 if sentence.is_answer else 2)
        ):
            yield number - 1
        if sentence.is_question and not sentence.is_users and number + 1 < len(every):
            after = every[number + 1]
            if after.is_first and after.is_answer:
                yield number + 1  # an offer without its answer would read as open

    def _successors(self, number: int) -> Iterator[int]:
        """The later sentences that may replace its values, or what it decides."""
        every, sentence = self._all, self._all[number]
        if not (sentence.values or sentence.decides or sentence.changes):
            return
        for later in range(number + 1, min(number + _MOST_LOOKED_AT, len(every))):
            other = every[later]
            distance = other.message - sentence.message
            if distance > _SAME_MATTER:
                break
            if other.changes or (other.is_users and distance):
                kinds = _kinds_replaced(sentence, other)
                is_retort = other.is_users and distance <= 2 and (distance or sentence.is_users)
                if (other.changes and (kinds or is_retort)) or kinds & {DAY, CLOCK}:
                    yield later
        for subject in sentence.subjects:
            later_ones = [n for n in self._with_subject[subject] if n > number]
            differing = [n for n in later_ones if subject[1] in _kinds_replaced(sentence, every[n])]
            # The user's last word on it, and anyone's if that is later still.
            yield from [n for n in differing if every[n].is_users][-1:]
            yield from differing[-1:] if len(later_ones) < _RARE else ()

    def _restatements(self, number: int) -> Iterator[int]:
        """The later sentences that share a rare word with it, and say something else."""
        sentence = self._all[number]
        rare = (self._with_word[word] for word in sentence.words)
        for later in sorted({n for holders in rare if len(holders) <= _RARE for n in holders}):
            if later > number and _overrules(self._all[later], sentence):
                yield later


def _overrules(later: Sentence, earlier: Sentence) -> bool:
    if later.changes and (earlier.values or earlier.decides or earlier.changes):
        return True
    shared = len(earlier.words & later.words)
    if later.is_negative != earlier.is_negative and not later.is_question:
        return 2 * shared > min(len(earlier.words), len(later.words))
    is_reworded = later.is_users and earlier.is_users and later.words != earlier.words
    return 2 * shared > len(earlier.words) and (
        is_reworded or bool(_kinds_replaced(earlier, later))
    )


def _kinds_replaced(earlier: Sentence, later: Sentence) -> set[str]:
    """The kinds of value of which the later one has a new one."""
    new = {kind for value, kind in later.values.items() if value not in earlier.values}
    return new.intersection(earlier.values.values())
