"""Whether an undo or a restore did what it should, from the note before and after."""

import re
from collections import Counter, defaultdict

from laws.reading import non_blank, texts

_VALUE = re.compile(r"\s*(?:- )?(\w+): .*")


def assert_undone(trial, before, after, added, removed, former):
    """The `added` texts went, the `removed` ones are where a `former` text had them; no more."""
    old, new = Counter(trial.lines_of(before)), Counter(trial.lines_of(after))
    homes = {line for text in former for line in trial.lines_of(text)}
    added, removed = Counter(added), Counter(removed)
    went, came = old - new, new - old
    owners = {line.owner for line in came}

    # A heading that came or went alone takes the lines below it along, and is meant to.
    lone = trial.writer.lone_headings
    if lone:
        homes |= {line for text in trial.versions for line in trial.lines_of(text)}
    if lone & {trial.writer.name(text) for text in added + removed}:
        for line in list(went):
            for other in [x for x in came if x.text == line.text and {x.owner, line.owner} & lone]:
                went[line], came[other] = 0, 0
        went, came = +went, +came

    stays = (added - removed) - (texts(old.elements()) - texts(new.elements()))
    assert not stays, f"exit 0, but these added lines stay: {list(stays)}"
    missing = (removed - added) - (texts(new.elements()) - texts(old.elements()))
    assert not missing, f"exit 0, but these removed lines are not back: {list(missing)}"
    others = texts(went.elements()) - added
    assert not others, f"exit 0, but these other lines went or moved: {list(others)}"
    # Such a heading in the place of another cannot be told from a renamed one.
    unsure = {line.text for line in (*homes, *came) if line.owner in lone}
    strays = [line for line in came if line not in homes and line.text not in unsure]
    assert not strays, f"exit 0, but these lines never stood there: {strays}"
    if not lone:
        moved = [x for x in new if x.text in added and x.text in removed and x not in homes]
        moved = [x for x in moved if texts(new.elements())[x.text] == 1]
        assert not moved, f"exit 0, but these lines have not moved back: {moved}"
    # What a returning line hangs on comes with it, and a code block or an entry returns whole.
    extra = texts(x for x in came.elements() if x.key not in owners and not _is_in_unit(x, came))
    assert not (extra := extra - removed), f"exit 0, but these came too: {list(extra)}"


def _is_in_unit(line, came):
    return line.kind in ("fence", "entry") and any(other.key == line.owner for other in came)


def _field(line):
    """What a `Name: value` line or a key of the front matter gives a value to."""
    named = _VALUE.fullmatch(line.text)
    return named and (line.kind, line.owner, named[1])


def assert_restored(trial, lost, later, reported, is_daily):
    """The note has the `lost` lines and the `later` ones, each once and in its own place.

    `reported` has the texts that the watchdog called lost. A field with a new value may be none.
    """
    now = Counter(trial.lines_of(trial.text))
    rows = [row.strip() for row in non_blank(trial.text)]
    assert not (gone := [x for x in later if x not in now]), f"later lines went or moved: {gone}"
    outdated = {x for x in lost if x not in later and _field(x) in {*map(_field, later)} - {None}}
    missing = [line for line in lost if line not in now and line not in outdated]
    assert not missing, f"not back in their place: {missing}"
    for line in outdated:
        text = line.text.strip()
        if line.kind == "key":
            assert f"# {text}" in rows or (is_daily and line in now), f"{text!r} is not back"
        elif line.text in reported:
            is_back = line in now if is_daily else f"<!-- {text} -->" in rows
            assert is_back, f"{text!r} is not back {'as it was' if is_daily else 'as a comment'}"
        assert is_daily or line not in now, f"{text!r} stands beside its new value"
    extra = now - (Counter(lost) | Counter(later))
    assert not extra, f"doubled or out of place: {list(extra)}"


class Footprint:
    """The names of the lines that a change touches, to tell whether two changes are apart."""

    def __init__(self, old, new):
        changed = set(old) ^ set(new)
        places = [{(line.key, line.owner) for line in side} for side in (old, new)]
        displaced = {key for key, _ in places[0] ^ places[1]} | _reordered(old, new)
        for side in (old, new):
            for line in side:  # an owner comes before its lines
                if line.owner in displaced:
                    displaced.add(line.key)
                    changed.add(line)
                elif line.key in displaced and line.name != "Status":
                    changed.add(line)
        self.needs = {line.owner for line in changed}
        self.displaced = displaced
        self.names = {line.name for line in changed}
        self.names |= {x.owner or x.name for x in changed if x.kind in ("fence", "entry")} - {
            line.key for line in (*old, *new) if line.kind == "heading"
        }
        self.names |= {"front matter" for line in changed if line.kind == "key"}

    def is_apart_from(self, other):
        return not (
            self.names & other.names or self.displaced & other.needs or other.displaced & self.needs
        )


def _reordered(old, new):
    """The keys of all siblings among which the order changed: any of them may be said to move."""
    both = {(line.key, line.owner) for line in old} & {(line.key, line.owner) for line in new}
    orders = defaultdict(lambda: ([], []))
    for side, lines in enumerate((old, new)):
        for line in lines:
            if (line.key, line.owner) in both:
                orders[line.owner][side].append(line.key)
    return {key for before, after in orders.values() if before != after for key in before}
