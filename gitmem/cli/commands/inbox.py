"""inbox, with show, keep and undo."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.commands.status import STATUS
from gitmem.cli.declare import (
    ALL_FOLDERS,
    ALL_SESSIONS,
    DELIVERY,
    Command,
    argument,
    option,
    switch,
)
from gitmem.cli.inbox_views import item_lines, show_item, show_ruled
from gitmem.cli.screen import bold, dim, hint, next_step, yellow
from gitmem.features.inbox.items import NOTICE
from gitmem.features.inbox.previews import notice_line
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.api import Memory
    from gitmem.cli.screen import Line
    from gitmem.features.inbox.listing import Inbox


def show_inbox(result: Inbox) -> Iterator[Line]:
    changes = [item for item in result.items if item.kind != NOTICE]
    waiting = [item for item in changes if not item.ruled]
    ruled = [item for item in changes if item.ruled]
    yield from item_lines(waiting, beside=ruled)
    if not waiting and changes == result.items:
        yield "Nothing waits here." if result.hidden else "Nothing waits."
    if ruled:
        yield dim("Ruled on already:")
        yield from item_lines(ruled, beside=waiting)
    if result.omitted:
        yield next_step(f"And {count(result.omitted, 'more item')}", "inbox --limit 0")
    yield from views.hidden(result.hidden, "item")
    yield from (hint(yellow(line)) for line in notice_line(result.items))
    if waiting:
        urgent = " ".join(str(item.n) for item in waiting if item.urgent)
        undo = f"gitmem inbox undo {urgent or waiting[0].n}"
        keep = f"gitmem inbox keep {'all' if result.all_takes >= len(waiting) else waiting[0].n}"
        yield [bold(undo), "      ", bold(keep)]


def _go_through(memory: Memory, result: Inbox) -> int:
    from gitmem.cli.going_through import go_through

    return go_through(memory, result)


_ITEMS = argument(
    "items",
    "Numbers from your last list, IDs, or `all`.",
    "ITEM...",
    is_required=True,
    is_repeatable=True,
)
_ALWAYS = switch("always", "Their files are meant to be rewritten: that is not urgent again.")
_BY = option("by", "Who rules; not needed on a terminal.", "NAME")

COMMANDS = [
    Command(
        name="inbox",
        call="inbox",
        help="What changed in memory since you last ruled on it.",
        example="inbox --since '7 days ago'",
        params=[
            option("since", "Also list what was ruled on since then.", "WHEN"),
            option("limit", "How many items; 0 for all. Default 10.", "N", kind=int),
            ALL_SESSIONS,
            ALL_FOLDERS,
        ],
        show=show_inbox,
        follow_up=_go_through,
    ),
    Command(
        name="inbox show",
        call="inbox_show",
        help="All lines of one item, and the message that led to it.",
        example="inbox show 3",
        params=[
            argument("item", "A number from your last list, or an ID.", is_required=True),
            ALL_SESSIONS,
            ALL_FOLDERS,
        ],
        show=show_item,
    ),
    Command(
        name="inbox keep",
        call="inbox_keep",
        help="Accept items: end an alarm, approve a proposal or a held write.",
        example="inbox keep all",
        params=[_ITEMS, _ALWAYS, _BY, *DELIVERY, ALL_SESSIONS, ALL_FOLDERS],
        show=show_ruled,
    ),
    Command(
        name="inbox undo",
        call="inbox_undo",
        help="Take added lines out, put removed ones back, decline a proposal.",
        example="inbox undo 1 2",
        params=[_ITEMS, _BY, *DELIVERY, ALL_SESSIONS, ALL_FOLDERS],
        show=show_ruled,
    ),
    STATUS,
]
