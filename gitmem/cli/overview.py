"""The inbox in short, as other commands print it."""

from __future__ import annotations

from gitmem.cli.screen import next_step, red
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.inbox.items import Overview


def rows(overview: Overview) -> list[str]:
    lines = [
        red(f"! {item.title}: {item.summary}") if item.urgent else f"{item.title}: {item.summary}"
        for item in overview.items
    ]
    more = overview.waiting - len(lines)
    return [*lines, f"and {more:,} more"] if more else lines


def pointer(overview: Overview) -> Line:
    waiting = f"{count(overview.waiting, 'item')} {'waits' if overview.waiting == 1 else 'wait'}"
    return next_step(f"{waiting} for a person to keep or undo", "inbox")


def show_overview(overview: Overview | None) -> Iterator[Line]:
    if overview and overview.waiting:
        yield pointer(overview)
        yield from (["  ", row] for row in rows(overview))
