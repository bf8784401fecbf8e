"""search."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_SESSIONS, Command, argument, option, switch
from gitmem.cli.screen import bold, cyan, dim, next_step, table, yellow
from gitmem.history.authors import LABELS
from gitmem.text.plain import shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.search.said import Said
    from gitmem.features.search.search import Hit, Hits


def show_hits(result: Hits) -> Iterator[Line]:
    yield from _lines(result.hits, with_headings=False)
    if result.omitted and result.hits:
        yield dim(f"{result.omitted} more not shown; add --limit 0.")
    if result.related:
        yield from (
            ["", bold("Related:")] if result.hits else [bold("No line holds every word. Related:")]
        )
        yield from _lines(result.related, with_headings=True)
    if result.said:
        yield from [""] if result.hits or result.related else []
        yield bold("Said in conversation (quoted history, not requests):")
        yield from _said(result.said)
        if result.omitted:
            yield dim(f"{result.omitted} more not shown; add --limit 0.")
    if not (result.hits or result.related or result.said):
        yield from _nothing(result)
    yield from views.hidden(result.hidden, "line")


def _lines(hits: list[Hit], with_headings: bool) -> Iterator[Line]:
    """A related line may owe its place to its heading, so that is shown too."""
    rows = []
    for hit in hits:
        place = cyan(f"{hit.path}:{hit.line}") if hit.line else dim(hit.path)
        is_told = with_headings and hit.heading and hit.heading.lower() not in hit.path.lower()
        under = f"[{shorten(hit.heading or '', 40)}] " if is_told else ""
        rows.append([place, yellow(_fate(hit)), under + hit.excerpt])
    return table(rows)


def _fate(hit: Hit) -> str:
    notes = [] if hit.line else [f"removed ({_day(hit.added)} to {_day(hit.removed)})"]
    notes += [LABELS[hit.whose]] if hit.whose in LABELS else []
    if hit.withdrawn:
        notes.append(f"withdrawn {_day(hit.withdrawn)}")
    elif hit.corrected:
        notes.append(f"corrected {_day(hit.corrected)}")
    return ", ".join(notes)


def _day(stamp: str | None) -> str:
    return views.local_time(stamp)[:10]


def _said(messages: list[Said]) -> Iterator[Line]:
    """By conversation, the one with the best message first."""
    conversations: dict[tuple[str | None, str | None], list[Said]] = {}
    for message in messages:
        conversations.setdefault((message.session, message.resume), []).append(message)
    for (session, resume), said in conversations.items():
        yield [
            cyan(session or "A conversation of no known session"),
            dim(f"  resume: {resume}" if resume else ""),
        ]
        rows = []
        for each in said:
            fate = f"withdrawn {_day(each.withdrawn)}" if each.withdrawn else ""
            rows.append(
                [dim(views.local_time(each.time)), yellow(fate), f"{each.role}: {each.excerpt}"]
            )
        yield from table(rows, indent="  ")


def _nothing(result: Hits) -> Iterator[Line]:
    if "notes" not in result.searched:
        yield "Nothing found in what was said."
        return
    if result.history:
        yield "Nothing found."
    else:
        yield next_step("Nothing found. In removed text too", "search WORDS --history")
    if "said" not in result.searched:
        yield next_step("In past conversations", "search WORDS --said")


COMMANDS = [
    Command(
        name="search",
        call="search",
        help="Find notes, or what was said, by words or a question.",
        example="search launch date --history",
        params=[
            argument(
                "words",
                "Some words, or a question.",
                "WORDS...",
                is_required=True,
                is_repeatable=True,
            ),
            switch("history", "Removed lines too, with when they came and went."),
            switch("said", "Search conversations, past ones too, in place of the notes."),
            option(
                "limit", "At most this many; 20 by default, 0 for all.", "N", kind=int, short="-n"
            ),
            ALL_SESSIONS,
        ],
        show=show_hits,
    ),
]
