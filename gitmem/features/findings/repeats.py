"""`doubled` and `two-values`."""

from __future__ import annotations

from collections.abc import Iterator

from gitmem.features.findings import editing
from gitmem.features.findings.comparing import Compared
from gitmem.features.findings.finding import DOUBLED, TWO_VALUES, Concern, concern
from gitmem.features.findings.pages import Page, Pages
from gitmem.features.findings.statements import Statement
from gitmem.note.reading import FRAMES, TOP
from gitmem.text.plain import count, shorten
from gitmem.text.times import age

_BY_HAND = "take one of them out by hand"


def doubled(pages: Pages, compared: Compared) -> Iterator[Concern]:
    """One finding for each line with its copies, or for each passage that was copied."""
    says_all = set(compared.same)
    kept: dict[Statement, Statement] = {}  # by copy
    for copy, other in compared.same:
        is_better = (other, copy) not in says_all or _standing(other) < _standing(copy)
        if is_better and (copy not in kept or _standing(other) < _standing(kept[copy])):
            kept[copy] = other
    copies: dict[Statement, list[Statement]] = {}
    for copy in sorted(kept, key=lambda statement: (statement.page.name, statement.index)):
        seen, original = {copy}, kept[copy]
        while original in kept and original not in seen:
            seen.add(original)
            original = kept[original]
        if original not in seen and copy.page.pages is pages:
            copies.setdefault(original, []).append(copy)
    runs: list[list[Statement]] = []
    for original in copies:
        last = runs[-1][-1] if runs else None
        if last and _are_next([last, *copies[last]], [original, *copies[original]]):
            runs[-1].append(original)
        else:
            runs.append([original])
    for run in runs:
        yield _passage([(copy, original) for original in run for copy in copies[original]], run)


def _standing(statement: Statement) -> tuple[object, ...]:
    """The lowest is the better placed: loaded more widely, not a guest's, and there first."""
    page = statement.page
    written = page.written[statement.index]
    has_more = len(statement.block) > len(statement.span)
    is_tied = statement.is_record or statement.is_bound
    return written.is_foreign, page.reach, not has_more, not is_tied, written[:2], statement.index


def _are_next(earlier: list[Statement], later: list[Statement]) -> bool:
    """Whether these lines follow those, or are in the same two forms of one section."""
    first, second = later[:2]
    is_section = first.parent != second.parent and first.where == second.where != ()
    if is_section and [(s.page, s.parent) for s in earlier] == [(s.page, s.parent) for s in later]:
        return True
    return len(earlier) == len(later) and all(
        a.page is b.page
        and a.index < b.index
        and not any(map(a.page.note.is_content, range(a.span.stop, b.index)))
        for a, b in zip(earlier, later, strict=True)
    )


def _passage(pairs: list[tuple[Statement, Statement]], originals: list[Statement]) -> Concern:
    gone: dict[Page, set[int]] = {}
    for copy, _ in pairs:
        gone.setdefault(copy.page, set()).update(copy.span)
    for copy, original in pairs:
        _add_emptied_parents(copy, original, gone[copy.page])
    is_safe = all(_may_go(copy, original, gone[copy.page]) for copy, original in pairs)
    first, times = originals[0], len(pairs) // len(originals) + 1
    what = "A line stands" if len(originals) == 1 else f"{count(len(originals), 'line')} stand"
    stands = [*(copy for copy, _ in pairs), *originals]
    return concern(
        DOUBLED,
        [(statement.page, statement.index) for statement in stands],
        f"{what} {'twice' if times == 2 else f'{times} times'}{_under(pairs[0][0], first)}.",
        [editing.removing(page, lines) for page, lines in gone.items()] if is_safe else None,
        f"keep only {first.page.name}:{first.index + 1}" if is_safe else _BY_HAND,
    )


def _add_emptied_parents(copy: Statement, original: Statement, gone: set[int]) -> None:
    """A heading or a table's head goes too, if it is a copy and nothing else is under it."""
    note, theirs = copy.page.note, original.page.note
    for parent, other in zip(
        note.ancestors(copy.index)[::-1], theirs.ancestors(original.index)[::-1], strict=False
    ):
        is_copy = note.bare[parent] == theirs.bare[other] and (note, parent) != (theirs, other)
        below = note.children[parent]
        if not is_copy or copy.index < below[-1]:
            return
        if all(index in gone or note.kinds[index] in FRAMES for index in below):
            gone.update([parent, *below])


def _may_go(copy: Statement, original: Statement, gone: set[int]) -> bool:
    is_apart = copy.page is not original.page or copy.where != original.where
    if is_apart and (copy.is_record or (copy.is_bound and copy.parent not in gone)):
        return False  # there, it also says when, or of what
    if original.page.written[original.index].is_foreign:
        return False
    hanging = (i for i in copy.block if copy.page.lines[i].strip())
    return copy.is_whole and original.page.is_loaded_with(copy.page) and gone.issuperset(hanging)


def _under(a: Statement, b: Statement) -> str:
    """The headings let a person see that the two are about different things."""
    titles = [
        f'"{shorten(s.page.note.title(heading), 30)}"'
        for s in (a, b)
        if (heading := s.page.note.heading(s.index)) != TOP
    ]
    return f", under {' and '.join(titles)}" if len(set(titles)) == 2 else ""


def two_values(pages: Pages, compared: Compared) -> Iterator[Concern]:
    for pairs in compared.differing:
        stands = {s: None for pair in pairs if not is_meant(*pair) for s in pair}
        if any(statement.page.pages is pages for statement in stands):
            yield _two_values(pages, sorted(stands, key=lambda s: s.page.written[s.index][:2]))


def _two_values(pages: Pages, oldest_first: list[Statement]) -> Concern:
    """Either value may stand several times. The one that was written last is the newer."""
    new = oldest_first[-1]
    olds = [statement for statement in oldest_first if statement.said != new.said]
    old = olds[-1]
    was, now = (statement.page.written[statement.index] for statement in (old, new))
    fix = None
    if was[:2] == now[:2]:
        when = "history does not say which is newer"
    elif now.is_foreign:
        when = "the second came later, in somebody else's words"
    else:
        when = f"the second is the newer, written {age(pages.now - now.time)}"
        is_alone = all(s.is_whole and s.block == s.span and s.page is old.page for s in olds)
        # An order must not be left with neither value where it is loaded alone.
        is_covered = new.page.is_loaded_with(old.page) or not old.page.is_loaded
        is_covered = is_covered or (new.page.is_loaded and not old.page.is_orders)
        if is_alone and is_covered and old.page.pages is pages:
            fix = editing.moving(old.page, [i for s in olds for i in s.span], editing.REPLACED)
    return concern(
        TWO_VALUES,
        [(s.page, s.index) for s in dict.fromkeys((old, new, *oldest_first))],
        f"One thing has two values{_under(old, new)}; {when}.",
        fix,
        "keep the newer, and archive the older" if fix else "correct the wrong one",
    )


def is_meant(a: Statement, b: Statement) -> bool:
    """Whether one change wrote both, side by side or at the same spot of two like sections."""
    if a.page is not b.page:
        return False
    note, ours, theirs = a.page.note, a.page.written[a.index], b.page.written[b.index]
    if ours.seq != theirs.seq:
        return False
    if a.parent == b.parent:
        return a.block.stop == b.index and (bool(ours.seq) or not a.page.is_loaded)
    if TOP in (a.parent, b.parent) or a.where == b.where:
        return False
    spots = [(note.children[s.parent].index(s.index), note.parents[s.parent]) for s in (a, b)]
    return spots[0] == spots[1]
