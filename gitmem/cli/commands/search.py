"""search."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_SESSIONS, Command, argument, option, switch
from gitmem.cli.screen import cyan, dim, next_step, table, yellow
from gitmem.text.plain import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.search.search import Hits


def show_hits(result: Hits) -> Iterator[Line]:
    rows = []
    for hit in result.hits:
        stay = f"{views.local_time(hit.added)[:10]} to {views.local_time(hit.removed)[:10]}"
        place = cyan(f"{hit.path}:{hit.line}") if hit.line else dim(hit.path)
        rows.append(
            [
                place,
                yellow(f"removed ({stay})") if not hit.line else "",
                shorten(hit.text.strip(), 200),
            ]
        )
    yield from table(rows)
    if not result.hits:
        yield (
            "Nothing found."
            if result.history
            else next_step("Nothing found. In removed text too", "search WORDS --history")
        )
    if result.omitted:
        yield dim(f"{result.omitted} more not shown; add --limit 0.")
    yield from views.hidden(result.hidden, "line")


COMMANDS = [
    Command(
        name="search",
        call="search",
        help="Find lines by their words.",
        example="search launch date --history",
        params=[
            argument("words", "All must occur.", "WORDS...", is_required=True, is_repeatable=True),
            switch("history", "Removed lines too, with when they came and went."),
            option(
                "limit", "At most this many; 20 by default, 0 for all.", "N", kind=int, short="-n"
            ),
            ALL_SESSIONS,
        ],
        show=show_hits,
    ),
]
