"""The inbox's items on a terminal, and the inbox in short, as other commands print it."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.screen import bold, dim, green, hint, next_step, red, yellow
from gitmem.cli.undone import undone
from gitmem.features.inbox import previews
from gitmem.features.inbox.items import HELD, NOTICE, PROPOSAL
from gitmem.text.plain import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from gitmem.cli.screen import Line
    from gitmem.features.inbox.items import Item, Overview
    from gitmem.features.inbox.listing import ShownItem
    from gitmem.features.inbox.ruling import Ruled

_WIDEST_TITLE = 16  # a longer one pushes its own summary aside, and not everybody's
_LINE_WIDTH = 92
_MOST_NAMED = 10
_PAINTS: dict[str, Callable[[str], str]] = {"+": green, "-": red, "~": yellow, "·": str}


def item_lines(items: Sequence[Item], beside: Sequence[Item] = ()) -> Iterator[Line]:
    """Each item with a few of its lines, aligned with the items `beside`."""
    everything = [*items, *beside]
    digits = max((len(_name(item)) for item in everything), default=0)
    width = max((len(i.title) for i in everything if len(i.title) <= _WIDEST_TITLE), default=0)
    for item in items:
        mark = red("!") if item.urgent else " "
        title = bold(item.title.ljust(width))
        yield [_name(item).rjust(digits), " ", mark, " ", title, "  ", item.summary]
        indent = " " * (digits + 5)
        most = 3 if item.urgent or item.kind in (PROPOSAL, HELD) or len(everything) < 4 else 2
        lines = previews.preview(item, most, _LINE_WIDTH)
        yield from ([indent, _PAINTS[line[0]](line)] for line in lines)
        if more := previews.more_lines(item, most):
            yield [indent, hint(dim(f"(and {more:,} more: gitmem inbox show {_name(item)})"))]
        yield from ([indent, yellow(remark)] for remark in item.remarks)


def _name(item: Item) -> str:
    return item.id if item.n is None else str(item.n)


def whole_item(result: ShownItem) -> Iterator[Line]:
    item = result.item
    yield [*([red("! ")] if item.urgent else []), bold(item.title), "  ", item.summary]
    yield from map(yellow, item.remarks)
    if item.hint:
        yield hint(item.hint)
    if result.message:
        guess = " (probably)" if result.message.link == "inferred" else ""
        yield dim(f'After{guess}: "{one_line(result.message.text)}"')
    for part in item.parts or [item]:
        if item.parts:
            yield [dim(part.id), "  ", bold(part.title), "  ", part.summary]
        for file in part.files:
            if len(part.files) > 1:
                yield f"  {file.path}"
            for sign, line, old in previews.lines_of(file):
                is_moved = old.rstrip() == line.rstrip()
                forms = [("-", old), ("+", line)] if old and not is_moved else [(sign, line)]
                yield from (["  ", _PAINTS[mark](f"{mark} {text}")] for mark, text in forms)


def show_item(result: ShownItem) -> Iterator[Line]:
    yield from whole_item(result)
    item = result.item
    if item.kind != NOTICE:
        name = _name(item)
        yield [bold(f"gitmem inbox undo {name}"), "      ", bold(f"gitmem inbox keep {name}")]
    if item.parts:
        yield next_step("One part alone goes by its ID", f"inbox undo {item.parts[0].id}")


def ruling_lines(result: Ruled) -> Iterator[Line]:
    """What was ruled on, and the text that went or came back."""
    verb = "Kept" if result.action == "keep" else "Undid"
    if result.dry_run:
        verb = f"Would {result.action}"
    sentence = f"{verb} {count(len(result.items), 'item')}."
    if result.files or result.handover or result.hidden:
        yield from undone(result, sentence, "")
    elif result.items:
        yield views.done(sentence, result) if result.commit else sentence
        for item in result.items[:_MOST_NAMED]:
            yield ["  ", bold(item.title), "  ", item.summary]
        if len(result.items) > _MOST_NAMED:
            yield dim(f"  and {len(result.items) - _MOST_NAMED:,} more")
    elif not (result.skipped or result.warnings):
        yield "Nothing was changed: `all` leaves out what is held or proposed, or was not shown."
    if result.rewritable:
        yield f"A rewrite of {', '.join(result.rewritable)} will be listed, and not be urgent."
    yield from views.leftovers(result.masked, result.skipped)


def show_ruled(result: Ruled) -> Iterator[Line]:
    yield from ruling_lines(result)
    if result.action == "undo" and result.commit and (result.files or result.hidden):
        yield views.way_back(result)
    if result.waiting and not (result.dry_run or result.handover):
        verb = "waits" if result.waiting == 1 else "wait"
        yield next_step(f"{count(result.waiting, 'item')} still {verb}", "inbox")


def overview_rows(overview: Overview) -> list[str]:
    lines = [
        red(f"! {item.title}: {item.summary}") if item.urgent else f"{item.title}: {item.summary}"
        for item in overview.items
    ]
    more = overview.waiting - len(lines)
    return [*lines, f"and {more:,} more"] if more else lines


def inbox_pointer(overview: Overview) -> Line:
    waiting = f"{count(overview.waiting, 'item')} {'waits' if overview.waiting == 1 else 'wait'}"
    return next_step(f"{waiting} for a person to keep or undo", "inbox")


def show_overview(overview: Overview | None) -> Iterator[Line]:
    if overview and overview.waiting:
        yield inbox_pointer(overview)
        yield from (["  ", row] for row in overview_rows(overview))
