"""What a line lost or changed on its way from one form to the next.

Nothing here knows what words mean, so in doubt a line is changed and not merely reworded.
"""

import re
import unicodedata
from itertools import groupby

from gitmem.text.matching import GONE, common_length, match
from gitmem.text.secrets.masking import remasked

_CJK = "\u3040-\u9fff"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff\u1000-\u109f"
# Python's \w leaves out vowel signs, and so would cut a Hindi or Thai word into letters.
WORD = rf"[{_CJK}]|(?:[^\W{_CJK}]++|[{_MARKS}]++)++"
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{4}"  # Thai, Lao, Burmese and Khmer
_SIGN = r"[<>$%€£¥\u2600-\u27bf\U0001f300-\U0001faff]|(?<![\w-])[-+](?=\d)"
_MARKER = r"^\s*(?:[-*+]|\d{1,3}[.)]|#{1,6})\s+(?:\[[ xX]\] )?"
# An entry's own comments, or a word to say that the rest was left out.
_TAIL = r"(?: <!-- [a-z]+:[^<>]*-->)+$|[\[(][. …]*(?:truncated|cut|snip)[. …]*[\])]$"
_FILLERS = frozenset(
    {"a", "an", "the", "is", "are", "be", "of", "that", "which", "it", "its", "s", "and"}
    | {"also", "very", "just", "please", "的", "了", "是"}
)
_NEGATIONS = frozenset(
    {"no", "not", "never", "none", "t", "cannot", "without", "nicht", "kein", "keine", "nie"}
    | {"pas", "jamais", "nunca", "não", "non", "не", "нет", "不", "没", "沒", "别", "勿", "未"}
)
_CLAUSE = 0.25  # of a line's letters


def before_cut(line: str) -> str:
    """How a line must have started, if this is what a cut has left of it."""
    if line.startswith("|"):
        return line.partition("| |")[0].partition("||")[0].rstrip("| ")
    return (re.sub(_TAIL, "", line) if line.endswith(("]", ")", ">")) else line).rstrip(" .…,:;")


def is_cut_short(old: str, new: str) -> bool:
    """Whether the new line is only the start of the old one, as a label is without its value."""
    return len(new) < len(old) and Difference(old, new).is_cut


class Difference:
    """Between two forms of one line. `facts` counts the stretches that now say something else."""

    def __init__(self, old: str, new: str) -> None:
        self.is_changed = False  # some word that carries meaning went, or a "not" came
        self.is_cut = False  # the new form is only the start of the old one
        self.facts = 0
        self.is_recounted = False  # only numbers went, or a unit such as "PM"
        # Secret rules change, so one version may hold a mask where another holds the text.
        self.is_masking = bool(remasked({0: old}, {0: new}))
        if self.is_masking:
            return
        before, after = _tokens(old), _tokens(new)
        old_words, new_words = ([word.casefold() for word in side] for side in (before, after))
        present, gained = set(new_words), set(new_words).difference(old_words)
        # Names and numbers must keep their order too: "Ada owes Bob" is not "Bob owes Ada".
        pinned = [i for i, word in enumerate(before) if _is_figure(word) or word[0].isupper()]
        wanted = {old_words[index] for index in pinned}
        order = match([old_words[i] for i in pinned], [w for w in new_words if w in wanted])
        displaced = {index for index, now in zip(pinned, order, strict=True) if now == GONE}
        gone = {
            index
            for index, word in enumerate(old_words)
            if word not in _FILLERS
            and (index in displaced if word in present else not _is_respelled(word, gained))
        }
        is_turned = _NEGATIONS.intersection(old_words) != _NEGATIONS.intersection(new_words)
        is_ticked = ("[ ]" in old) != ("[ ]" in new)  # a change, but it is the same task
        self.is_changed = bool(gone) or is_turned or is_ticked
        self.is_recounted = all(_is_figure(before[i]) or before[i].isupper() for i in gone)
        self.is_cut = bool(gone) and (_is_start_of(new_words, old_words) or _is_blanked(old, new))
        letters = sum(len(old_words[index]) for index in gone)
        if is_turned or gone.intersection(pinned) or letters >= _CLAUSE * len("".join(before)):
            runs = sum(is_gone for is_gone, _ in groupby(range(len(before)), gone.__contains__))
            self.facts = max(runs, self.is_changed)


def _tokens(line: str) -> list[str]:
    text = unicodedata.normalize("NFC", re.sub(_TAIL, "", re.sub(_MARKER, "", line)))
    return re.findall(rf"{WORD}|{_SIGN}", text)


def _is_start_of(short: list[str], long: list[str]) -> bool:
    """A cut may fall inside a word, though not inside a number: 15 is no start of 150."""
    same = common_length(short, long)
    if same == len(short):
        return 0 < same < len(long)
    is_last = same == len(short) - 1 and same < len(long)
    if is_last and not same:
        is_last = bool(re.match(_UNSPACED, short[0]))  # there, a whole sentence is one word
    is_inside = is_last and long[same].startswith(short[same])
    return is_inside and (same < len(long) - 1 or not _is_figure(short[same]))


def _is_blanked(old: str, new: str) -> bool:
    """Whether a table's row differs only by cells that are empty now."""
    if not old.lstrip().startswith("|") or old.count("|") != new.count("|"):
        return False
    cells = zip(old.split("|"), new.split("|"), strict=True)
    return bool(new.strip("| ")) and all(now.strip() in ("", was.strip()) for was, now in cells)


def _is_figure(word: str) -> bool:
    return any(map(str.isdigit, word)) or (len(word) == 1 and not word.isalpha())


def _is_respelled(word: str, gained: set[str]) -> bool:
    """The same word with another ending, or with a slip mended."""
    if len(word) < 5 or _is_figure(word):
        return False
    for other in gained:
        start = common_length(word, other)
        end = common_length(word[start:][::-1], other[start:][::-1])
        is_inflected = start >= max(5, min(len(word), len(other)) - 1, len(word) - 3)
        if is_inflected or (len(word) > 5 and start + end >= max(len(word), len(other)) - 1):
            return True
    return False
