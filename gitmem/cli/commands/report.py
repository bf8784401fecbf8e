"""report."""

from __future__ import annotations

from gitmem.cli.declare import ALL_SESSIONS, Command, option
from gitmem.cli.screen import bold, dim, table, yellow
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.report.report import Report


def show_report(result: Report) -> Iterator[Line]:
    from pathlib import Path

    whose = " of every session" if result.all_sessions else ""
    changes, files = count(result.changes, "change"), count(result.files, "shared file")
    yield f"Wrote a report of {changes}{whose} and {files}."
    if result.waiting:
        yield yellow(f"Waiting for you: {count(result.waiting, 'item')}.")
    if result.left_out:
        yield dim("Left out:")
        yield from table(([dim(n.message), bold(n.hint)] for n in result.left_out), "  ")
    yield ["Open it in a browser: ", bold(Path(result.path).as_uri())]


COMMANDS = [
    Command(
        name="report",
        call="report",
        help="Write the history as one HTML page that works offline.",
        example="report -o ~/memory.html --all-sessions",
        params=[
            option(
                "output", "Where; else here, or in .gitmem/ in a repository.", "FILE", short="-o"
            ),
            ALL_SESSIONS,
        ],
        show=show_report,
    ),
]
