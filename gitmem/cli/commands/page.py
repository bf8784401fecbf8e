"""open."""

from __future__ import annotations

import sys

from gitmem.cli import screen
from gitmem.cli.declare import Command, option, switch
from gitmem.history.approval import refuse_agents_shell
from gitmem.system import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.api import Memory


def open_page(memory: Memory, port: int | None = None, no_browser: bool = False) -> int:
    from gitmem.server.owner import Owner
    from gitmem.server.serving import serve

    def announce(link: str) -> None:
        screen.print_lines(
            [
                ["Your memory's page: ", screen.bold(link)],
                screen.dim("Whoever has this link can read and change it all. Ctrl-C stops it."),
            ]
        )
        sys.stdout.flush()

    refuse_agents_shell(memory._caller)
    owner = Owner(memory._directory, process.user_name())
    if serve(owner, port or 0, not no_browser, announce):
        screen.print_lines([screen.next_step("Stopped after an idle hour. For a new link", "open")])
    return 0


COMMANDS = [
    Command(
        name="open",
        call=open_page,
        help="Every folder's inbox, files and past in your browser, with buttons.",
        example="open",
        params=[
            option("port", "The port on 127.0.0.1; else a free one.", "N", kind=int),
            switch("no_browser", "Only print the link."),
        ],
    ),
]
