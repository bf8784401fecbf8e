"""An item's lines, cut to fit a phone."""

from __future__ import annotations

from gitmem.text.markdown import is_structure
from gitmem.text.plain import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.inbox.items import Item, ItemFile

_CONTEXT = 24  # characters kept on each side of a changed passage that is cut to fit


def lines_of(file: ItemFile) -> list[tuple[str, str, str]]:
    """A sign (`-`, `~` or `+`), the line, and for `~` its former form."""
    old, new = [pair.old for pair in file.changed], [pair.new for pair in file.changed]
    return [
        *(("-", line, "") for line in _without(file.removed, old)),
        *(("~", pair.new, pair.old) for pair in file.changed),
        *(("+", line, "") for line in _without(file.added, new)),
    ]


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
    """How many of the item's lines `preview` leaves out."""
    total = sum(len(f.added) + len(f.removed) - len(f.changed) for f in item.files)
    return total - len(_chosen(item, most))


def preview(item: Item, most: int = 3, width: int = 100) -> list[str]:
    """The item's most telling lines, each after a sign and at most `width` long."""
    return [
        f"{sign} {marked_change(old, line, width - 2) if old else shorten(_bare(line), width - 2)}"
        for sign, line, old in _chosen(item, most)
    ]


def _chosen(item: Item, most: int) -> list[tuple[str, str, str]]:
    """An item of several files is shown by its counts, unless it is urgent or a proposal."""
    if len(item.files) > 2 and not item.urgent and item.kind != "proposal":
        return []
    lines = [line for file in item.files[: most + 1] for line in lines_of(file)]
    if len(item.files) == 2:  # of a move, what did not simply move comes first
        signs: dict[str, set[str]] = {}
        for sign, line, _ in lines:
            signs.setdefault(line.strip(), set()).add(sign)
        lines = [line for line in lines if len(signs[line[1].strip()]) == 1]
    lines = [line for line in lines if any(map(str.isalnum, line[1]))] or lines
    if len(lines) <= most:
        return lines
    # A heading names what came or went, so one is worth a line; the others are not.
    first = next((line for line in lines if is_structure(line[1])), None)
    notes = [line for line in lines if not is_structure(line[1]) or (line is first and most > 1)]
    return (notes or lines)[:most]


def _bare(line: str) -> str:
    text = " ".join(line.split())
    return text[2:] if text.startswith(("- ", "* ", "+ ")) else text


def marked_change(old: str, new: str, width: int) -> str:
    """`The boiler is serviced in [May → June].`"""
    import re
    from difflib import SequenceMatcher

    before, after = (
        re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\W", _bare(x)) for x in (old, new)
    )
    if before == after:
        return shorten(_bare(new), width)
    # Common stretches that are short only chop a changed passage up.
    blocks = SequenceMatcher(None, before, after, autojunk=len(after) > 400).get_matching_blocks()
    pieces: list[str] = []  # what stayed and what changed, in turn
    i = j = 0
    for a, b, size in blocks:
        same = "".join(after[b : b + size])
        is_edge = a == b == 0 or (a + size, b + size) == (len(before), len(after))
        if len(same) < 8 and not is_edge:
            continue
        was, now = "".join(before[i:a]), "".join(after[j:b])
        if was or now:
            pieces += [""] * (len(pieces) % 2 == 0)
            pieces.append(_bracket(was, now, width))
        pieces += [same] * bool(same)
        i, j = a + size, b + size
    if sum(map(len, pieces)) > width:
        for index in range(0, len(pieces), 2):
            same = pieces[index]
            head = same[:_CONTEXT] if index else ""
            tail = same[-_CONTEXT:] if index < len(pieces) - 1 else ""
            if len(same) > len(head) + len(tail) + 1:
                pieces[index] = f"{head}…{tail}"
    return shorten("".join(pieces), width)


def _bracket(was: str, now: str, width: int) -> str:
    if was.strip() and now.strip():
        room = max(width // 2 - _CONTEXT // 2, _CONTEXT)
        return f"[{shorten(was, room)} → {shorten(now, room)}]"
    text = was if was.strip() else now
    lead, trail = " " * text.startswith(" "), " " * text.endswith(" ")
    return f"{lead}[{'-' if was.strip() else '+'}{text.strip()}]{trail}" if text.strip() else now
