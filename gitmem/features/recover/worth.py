"""What each sentence of a conversation is worth to an agent who has lost it."""

from __future__ import annotations

from collections import Counter
from math import log

from gitmem.features.recover.sentences import CODE
from gitmem.text.vocabulary import is_unspaced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.recover.sentences import Sentence

# Against a number, a time or a name, which count 1.
_WORD, _PAIR_OF_CHARACTERS, _IDENTIFIER = 0.1, 0.02, 0.7
_GIVEN_BY_THE_USER, _TAKEN_UP = 1.5, 2.0  # a value that both sides say is one they settled on
# For the sentence itself, in the same unit.
_USERS_DECISION, _ASSISTANTS_DECISION, _WHERE_IT_STANDS = 1.5, 0.6, 3.0
_ANY_STATEMENT = 0.001
_USUAL_VALUES = 6  # in a message; each of a great many is worth less
_ECHO_LENGTH, _ECHO_REACH, _MOST_ECHOES = 4, 5, 8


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
