"""A block of context as titled layers, fitted into a budget of characters."""

from __future__ import annotations

from gitmem.errors import GitmemError, storage_fault, unless_indexing
from gitmem.record import Record
from gitmem.text.plain import count, shorten, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

NOT_YET = "(Left out for now, since history is still being indexed.)"
FILE_HEAD = "### "  # names the file from which the quoted lines below it come


class Layer(Record):
    name: str
    title: str
    share: int  # its part of the budget; what it does not use goes to the others
    more: str  # where the rest is
    keep_end: bool = False
    is_talk: bool = False  # a long message keeps its end, where a correction would be
    lines: list[str] = []


def safely(read: Callable[[], list[str]]) -> list[str]:
    """A broken part is one line: the agent still gets all the others."""
    try:
        return [visible(line) for line in unless_indexing(read, [NOT_YET])]
    except GitmemError as error:
        cause = error.message
    except OSError as error:
        cause = storage_fault(error).message
    except Exception as error:
        cause = f"{type(error).__name__}. Run: gitmem check"
    return [visible(f"(Could not be read: {cause})")]


def fitted(layers: list[Layer], budget: int) -> tuple[list[str], list[str]]:
    """The layers that need less than their share are served first, and leave the rest over."""
    whole = {layer.name: "\n".join([f"\n\n## {layer.title}", *layer.lines]) for layer in layers}
    shares = sum(layer.share for layer in layers)
    blocks, cut = {}, set()
    for layer in sorted(layers, key=lambda layer: len(whole[layer.name]) / layer.share):
        room = budget * layer.share // shares
        blocks[layer.name] = whole[layer.name]
        if len(whole[layer.name]) > room:
            blocks[layer.name] = _cut(layer, room)
            cut.add(layer.name)
        budget, shares = budget - len(blocks[layer.name]), shares - layer.share
    return [blocks[x.name] for x in layers], [x.name for x in layers if x.name in cut]


def _cut(layer: Layer, room: int) -> str:
    title = f"\n\n## {layer.title}"
    entries = _entries(layer.lines)

    def mark(lines: int) -> str:
        return f"[{count(lines, 'line')} cut or shortened; see {layer.more}]"

    remaining = room - len(title) - len(mark(len(entries))) - 2
    if remaining < 0:
        return f"{title} [cut]"[:room]
    longest = max(
        remaining // 3, min(remaining, 120)
    )  # one long line must not crowd out the others
    kept: dict[str, list[str]] = {}
    whole, step = 0, -1 if layer.keep_end else 1
    for head, line in entries[::step]:
        short = _end_of(line, longest - 1) if layer.is_talk else shorten(line, max(longest - 1, 1))
        cost = len(short) + 1 + (len(head) + 1 if head and head not in kept else 0)
        if cost > remaining:
            break
        kept.setdefault(head, []).append(short)
        whole += short == line
        remaining -= cost
    lines = [x for head in list(kept)[::step] for x in (head, *kept[head][::step]) if x]
    note = mark(len(entries) - whole)
    return "\n".join([title, note, *lines] if layer.keep_end else [title, *lines, note])


def _entries(lines: list[str]) -> list[tuple[str, str]]:
    """Each line with its indented ones, and the head of its file: none is shown without that."""
    entries: list[tuple[str, str]] = []
    head = ""
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if line.startswith(FILE_HEAD) and following.startswith(">"):
            head = line
        elif entries and (line.startswith("  ") or not line):
            entries[-1] = entries[-1][0], f"{entries[-1][1]}\n{line}"
        else:
            entries.append((head if line.startswith(">") else "", line))
    return entries


def _end_of(message: str, limit: int) -> str:
    speaker, colon, text = message.partition(": ")
    room = limit - len(speaker) - len(": … ")
    if len(message) <= limit or not colon or room < 20:
        return shorten(message, max(limit, 1))
    end = " ".join(text.split())[-room:]
    return f"{speaker}: … {end.partition(' ')[2] if ' ' in end[:30] else end}"
