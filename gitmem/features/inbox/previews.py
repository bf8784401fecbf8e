"""An item's lines, cut to fit a phone."""

from __future__ import annotations

from gitmem.features.inbox.items import CHANGED, NOTICE, REMOVED
from gitmem.text.markdown import heading_level, says_something, without_markers
from gitmem.text.plain import shorten, visible
from gitmem.text.rules import force, particulars

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.inbox.items import Item, ItemFile, Move

FEWEST_LINES, NARROWEST = 2, 90  # of a preview, in any view
_MOST_WEIGHED = 400
_CONTEXT = 24  # characters kept before a changed passage
_PLACE_LENGTH = 24
_MOST_COMPARED = 1500
_TOKEN = r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\W"  # a word, or any other character


def lines_of(file: ItemFile) -> list[tuple[str, str, str]]:
    """A sign (`-`, `~` or `+`), the line, and for `~` its former form if its words changed."""
    old, new = [pair.old for pair in file.changed], [pair.new for pair in file.changed]
    moved = {move.line for move in file.moved}
    pairs = [p for p in file.changed if p.new not in moved or p.old.strip() != p.new.strip()]
    return [
        *(("-", line, "") for line in _without(file.removed, old)),
        *(("~", with_places(move), "") for move in file.moved),
        *(("~", pair.new, pair.old) for pair in pairs),
        *(("+", line, "") for line in _without(file.added, new)),
    ]


def with_places(move: Move) -> str:
    """The places come first, so that a long line cannot push them out of a preview."""
    old, new = (
        f'"{shorten(_bare(place), _PLACE_LENGTH)}"' if place else "the top level"
        for place in (move.old, move.new)
    )
    return f"from {old} to {new}: {_bare(move.line)}"


def _without(lines: list[str], some: list[str]) -> list[str]:
    left: dict[str, int] = {}
    for line in some:
        left[line] = left.get(line, 0) + 1
    kept = []
    for line in lines:
        left[line] = left.get(line, 0) - 1
        if left[line] < 0:
            kept.append(line)
    return kept


def more_lines(item: Item, most: int = 3) -> int:
    """How many of the item's lines, or of its files, `preview` leaves out."""
    if _goes_by_file(item):
        return max(len(item.files) - most, 0)
    total = sum(len(lines_of(file)) for file in item.files)
    return total - len(_chosen(item, most))


def preview(item: Item, most: int = 3, width: int = 100) -> list[str]:
    """The item's most telling lines, each after a sign and at most `width` long."""
    if _goes_by_file(item):
        # What went is what nobody would otherwise notice.
        files = sorted(item.files, key=lambda f: (-len(f.removed), -len(f.added)))
        return [f"· {shorten(f'{_name(f.path)}: {_counts(f)}', width - 2)}" for f in files[:most]]
    shown = []
    for sign, *forms in _chosen(item, most):
        line, old = (x if item.is_foreign else without_markers(x).rstrip() or x for x in forms)
        text = marked_change(old, line, width - 2) if old else shorten(_bare(line), width - 2)
        shown.append(f"{sign} {text}")
    return shown


def notice_line(items: list[Item]) -> list[str]:
    """One line for all the notices among these, or none. `status` has each in full."""
    notices = [item for item in items if item.kind == NOTICE]
    if len(notices) > 1:
        first = shorten(notices[0].summary, NARROWEST)
        return [f"{len(notices)} notices. {first} To read them all: gitmem status"]
    return [f"Notice: {notice.summary} {notice.hint}" for notice in notices]


def _goes_by_file(item: Item) -> bool:
    is_wide = len(item.files) > 2 and item.kind in (CHANGED, REMOVED)
    return is_wide and not any(file.rules for file in item.files)


def _name(path: str) -> str:
    return path.removeprefix("memory/")


def _counts(file: ItemFile) -> str:
    changed = len(file.changed)
    numbers = {
        "removed": len(file.removed) - changed,
        "changed": changed,
        "added": len(file.added) - changed,
    }
    return ", ".join(f"{n:,} {verb}" for verb, n in numbers.items() if n) or "changed"


def shows_whole(item: Item, lines: list[str]) -> bool:
    """Whether every view of the list has all the words of these lines."""
    shown = {line[2:] for line in preview(item, FEWEST_LINES, NARROWEST)}
    return all(_bare(line) in shown for line in lines if says_something(visible(line)))


def _chosen(item: Item, most: int) -> list[tuple[str, str, str]]:
    """By what each line can do. Among equals, one of each sign comes before the rest."""
    # Of daily notes, the last files are the newest.
    files = sorted(item.files, key=lambda file: bool(file.rules))[: -most - 2 : -1]
    lines = [line for file in files for line in lines_of(file)]
    if len(item.files) == 2 and item.kind == CHANGED:  # of a move, what did not simply move
        signs: dict[str, set[str]] = {}
        for sign, line, _ in lines:
            signs.setdefault(line.strip(), set()).add(sign)
        lines = [line for line in lines if len(signs[line[1].strip()]) == 1] or [
            line for line in lines if line[0] == "+"
        ]
    rules = {line for file in files for line in file.rules}
    markers = {line for file in files for line in file.markers}
    if len(lines) > _MOST_WEIGHED:
        ruling = [line for line in lines if line[1] in rules][:_MOST_WEIGHED]
        lines = [*ruling, *lines[: _MOST_WEIGHED // 2], *lines[-_MOST_WEIGHED // 2 :]]
    lines = [x for x in lines if says_something(visible(x[1])) and x[1] not in markers] or lines
    if len(lines) <= most:
        return lines
    lines = list(dict.fromkeys(lines))
    weights = {line: _weight(*line[1:], is_rule=line[1] in rules) for line in lines}
    chosen: list[tuple[str, str, str]] = []
    while len(chosen) < most and weights:
        taken = {sign for sign, _, _ in chosen}
        best = max(weights, key=lambda x: (*weights[x][:2], x[0] not in taken, weights[x][2]))
        chosen.append(best)
        del weights[best]
    return sorted(chosen, key=lines.index)


def _weight(line: str, old: str, is_rule: bool) -> tuple[int, bool, int]:
    """A rule that came or went says more than one that was reworded, and a heading least."""
    if heading_level(line):
        return -1, False, -heading_level(line) if heading_level(line) > 1 else -9
    text = without_markers(line)
    strength = is_rule + max(force(text), force(old))
    return strength, bool(strength) and not old, particulars(text)


def _bare(line: str) -> str:
    """Without its bullet and its bold marks."""
    text = " ".join(line.replace("**", "").split()) or line.strip()
    return text[2:] if text.startswith(("- ", "* ", "+ ")) else text


def marked_change(old: str, new: str, width: int) -> str:
    """`The boiler is serviced in [May → June].`"""
    import re
    from difflib import SequenceMatcher

    before, after = (re.findall(_TOKEN, _bare(line)[:_MOST_COMPARED]) for line in (old, new))
    if before == after:
        return shorten(_bare(new), width)
    last = (len(before), len(after))
    common = [
        (a, b, size)
        for a, b, size in SequenceMatcher(None, before, after, False).get_matching_blocks()
        # A short stretch between two changes only chops them up.
        if a == b == 0 or (a + size, b + size) == last or len("".join(after[b : b + size])) > 12
    ]
    passages: list[tuple[str, str, str]] = []  # what stayed before it, what it was, what it is
    same, i, j = "", 0, 0
    for a, b, size in common:
        if (a, b) != (i, j):
            passages.append((same, "".join(before[i:a]), "".join(after[j:b])))
            same = ""
        same += "".join(after[b : b + size])
        i, j = a + size, b + size
    whole = "".join(lead + _bracket(was, now, width) for lead, was, now in passages) + same
    if len(whole) <= width:
        return whole
    # Only the largest change fits, with a little of what leads up to it.
    index = max(range(len(passages)), key=lambda n: len(passages[n][1] + passages[n][2]))
    lead, was, now = passages[index]
    if index or len(lead) > _CONTEXT:
        lead = "…" + lead[-_CONTEXT:].split(" ", 1)[-1]
    rest = "".join(stays + new for stays, _, new in passages[index + 1 :]) + same
    return shorten(lead + _bracket(was, now, width - len(lead) - 2) + rest, width)


def _bracket(was: str, now: str, room: int) -> str:
    """`[old → new]`, `[-old]` or `[+new]`, with the spaces around it kept outside."""
    text = now if now.strip() else was
    lead, trail = " " * text.startswith(" "), " " * text.endswith(" ")
    was, now, room = was.strip(), now.strip(), max(room - 7, 8)
    if was and now:
        was = shorten(was, max(room // 2, room - len(now)))
        return f"{lead}[{was} → {shorten(now, room - len(was))}]{trail}"
    return (
        f"{lead}[{'+' if now else '-'}{shorten(now or was, room)}]{trail}" if was or now else lead
    )
