"""Shared memory as it is now: the line that a correction contradicts, the heading for a new one."""

import re
from collections.abc import Iterator

from gitmem.note.forms import ENTRIES, is_prose
from gitmem.note.note import Note
from gitmem.store.scan import Scan, scan
from gitmem.store.settings import CONFIG_PATH
from gitmem.store.workspace import Store
from gitmem.text.document import Document
from gitmem.text.formats.entries import Entry
from gitmem.text.formats.keys import key_of
from gitmem.text.gist import gist
from gitmem.text.likeness import words

_LEAST_IN_COMMON = 0.5  # of the old line's words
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


def shared_files(store: Store, found: Scan | None = None) -> Iterator[tuple[str, Document]]:
    """Those that the caller may see, the files at the top first."""
    for path in sorted((found or scan(store)).files, key=lambda path: ("/" in path, path)):
        if path != CONFIG_PATH and not store.layout.is_private(path):
            document = store.read(path)
            if not key_of(document.data) and store.scope.sees(path, document.data):
                yield path, document


def note_of(store: Store, path: str, lines: list[str]) -> Note:
    return Note(lines, store.layout.form_of(path))


def contradicted(store: Store, correction: str, only_in: str | None) -> tuple[str, int] | None:
    """The line that says most nearly the same, unless another in its file comes as near."""
    said = gist(correction)
    found: list[tuple[float, str, int]] = []
    for path, document in shared_files(store):
        if only_in not in (None, path) or not path.endswith(".md") or store.scope.is_copied(path):
            continue
        near = {}
        for index, line in enumerate(document.lines):
            held = gist(line.partition(" Reasoning: ")[0])
            common = len(said & held)
            if common >= 2 and common >= _LEAST_IN_COMMON * len(held) and held != said:
                near[index] = 2 * common / (len(said) + len(held))
        if near and is_prose(path, document.lines):
            note = note_of(store, path, document.lines)
            found += [
                (score, path, index)
                for index, score in near.items()
                if score >= _LEAST_IN_COMMON
                and _stands_alone(note, index)
                and not (is_outdated(note, index) or document.holds_secret(index))
            ]
    # A daily note records what was believed that day; the standing fact goes first.
    found.sort(key=lambda one: (store.layout.is_daily_note(one[1]), -one[0]))
    if not found or (len(found) > 1 and found[0][:2] == found[1][:2]):
        return None
    return found[0][1:]


def _stands_alone(note: Note, index: int) -> bool:
    """Whether a new statement can take this line's place and no other line's meaning changes."""
    is_whole = len(note.block(index)) == len(note.paragraph(index)) == 1
    return is_whole and note.is_content(index) and note.unit_kind(index) in (None, "entry")


# Headings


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
