"""Going through the inbox on a terminal, with one key for each item."""

from __future__ import annotations

import sys

import typer

from gitmem.cli import screen
from gitmem.cli.inbox_views import item_lines, ruling_lines, whole_item
from gitmem.errors import BadInput, Refused
from gitmem.features.inbox.items import NOTICE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.api import Memory
    from gitmem.features.inbox.items import Item
    from gitmem.features.inbox.listing import Inbox

_CHOICES = "[k]eep  [u]ndo  [s]how all  [n]ext  [q]uit"
_NEXT = "n \r\n"


def go_through(memory: Memory, listed: Inbox) -> int:
    """Returns 1 if an urgent item is left."""
    items = [item for item in listed.items if item.kind != NOTICE and not item.ruled]
    urgent = listed.urgent
    if items and _key("Go through them now? [y/N]") == "y":
        for item in items:
            screen.print_lines(["", *item_lines([item])])
            is_ruled = _ask_about(memory, item)
            if is_ruled is None:
                break
            urgent -= is_ruled and item.urgent
    return int(urgent > 0)


def _ask_about(memory: Memory, item: Item) -> bool | None:
    """Whether it was ruled on; None to stop. It goes by its ID, so by the text on the screen."""
    while (key := _key(_CHOICES)) != "q":
        try:
            if key == "s":
                screen.print_lines(whole_item(memory.inbox_show(item.id)))
            elif key in ("k", "u"):
                ruled = (memory.inbox_keep if key == "k" else memory.inbox_undo)(item.id)
                screen.print_lines([*ruling_lines(ruled), *map(screen.yellow, ruled.warnings)])
                return not ruled.skipped
            elif key in _NEXT:
                return False
        except (BadInput, Refused) as error:
            screen.print_lines([screen.red(error.message), error.hint])
            return False
    return None


def _key(question: str) -> str:
    screen.write(f"{question} ", sys.stdout)
    try:
        key = typer.getchar().lower() or "q"
    except (KeyboardInterrupt, EOFError):
        key = "q"
    screen.write(f"{key if key.isalpha() and len(key) == 1 else ''}\n", sys.stdout)
    return key
