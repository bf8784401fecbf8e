"""Which of a note's headings an approved line goes under."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from gitmem.note.forms import ENTRIES
from gitmem.text.gist import gist
from gitmem.text.likeness import words

if TYPE_CHECKING:
    from gitmem.note.note import Note
    from gitmem.text.formats.entries import Entry

# For each type of entry: the heading to make, and how one that is there may be worded.
_FOR_TYPE = {
    "constraint": (
        "Rules",
        r"\brule|constraint|polic(y|ies)|guardrail|\bnever\b|\bmust\b|boundar|standing order|"
        r"red line|regel|règle|regla|правил|规则|规矩|约束|ルール",
    ),
    "decision": ("Decisions", r"d[eé]cisi|decided|entscheidung|решени|决策|决定|決定"),
    "preference": ("Preferences", r"pr[eé]f[eé]r|\blikes\b|vorliebe|предпочт|偏好|喜好|好み"),
    "name": ("People", r"people|person|contact|kontakt|\bnames\b|люди|联系人|人物"),
}
_GENERAL = (
    "Notes",
    r"^\W*(notes?|facts?|general|misc\w*|other|notizen|заметки|笔记|备注|メモ)\W*$",
)
_OUTDATED = (
    r"archiv|obsolete|outdated|no longer|deprecated|superseded|retired|^\W*(old|past|former)\b|"
    r"^\W*(done|completed|history)\W*$|veraltet|архив|归档|过时|已完成|廃止"
)
_NO_SUBJECT = (
    "hard key core main standing general global important critical permanent active current "
    "recent known user owner personal working operating safety ground golden house long term made"
)
_LEAST_SHARED = 0.4  # of an entry's words that a section must have, for lack of other signs


def is_outdated(note: Note, index: int) -> bool:
    """Whether the line stands where a note keeps what is no longer true."""
    titles = note.titles(index) + ([note.title(index)] if note.level(index) else [])
    return any(re.search(_OUTDATED, title.casefold()) for title in titles)


def fitting_heading(note: Note, entry: Entry) -> str | None:
    """None for the end of a note that has no sections. Where none fits, a new one's title.

    Under a heading that does not fit, the line would seem to be about that heading's subject.
    """
    headings = note.all_headings()
    is_title = bool(headings) and all(note.level(i) > note.level(headings[0]) for i in headings[1:])
    if is_title and note.level(headings[0]) == 1 and not is_outdated(note, headings[0]):
        headings = headings[1:]
    if note.form == ENTRIES or not headings:
        return None
    usable = [
        index
        for index in headings
        if not is_outdated(note, index) and note.find_heading(note.title(index)) == index
    ]
    scores = {index: _fit(note, index, entry) for index in usable}
    best = max(scores, key=scores.__getitem__, default=None)
    if best is not None and scores[best] > 0:
        return note.title(best)
    title = _FOR_TYPE.get(entry.type, _GENERAL)[0]
    return title if note.find_heading(title) is None else f"More {title.lower()}"


def _fit(note: Note, heading: int, entry: Entry) -> float:
    title, said = note.title(heading), gist(f"{entry.text} {entry.topic or ''}")
    above = [i for i in note.headings(heading) if note.level(i) > 1]
    # "Rules" under "Client Acme" is for Acme's rules alone.
    if any(not (_is_for(note.title(i), entry) or said & gist(note.title(i))) for i in above):
        return 0
    named = gist(title)
    own = [i for i in note.block(heading) if note.heading(i) == heading]
    held = gist(" ".join(note.lines[i] for i in own if not note.level(i)))
    shared = len(said & held) / (len(said) or 1)
    if named and len(said & named) * 2 > len(named):
        return 4 + shared
    if _is_for(title, entry):
        # "Acme rules" may be about more than the type, and "Hard rules" is not.
        others = {word for word in words(title) if word.isascii() and not _is_for(word, entry)}
        subject = gist(" ".join(others)) - gist(_NO_SUBJECT)
        if not subject or said & subject or shared >= _LEAST_SHARED:
            return 2 + len(said & subject) + shared
    if re.search(_GENERAL[1], title.casefold()):
        return 1 + shared
    return 0


def _is_for(title: str, entry: Entry) -> bool:
    return entry.type in _FOR_TYPE and bool(re.search(_FOR_TYPE[entry.type][1], title.casefold()))
