"""startup."""

from __future__ import annotations

from gitmem.cli.declare import Command, option, switch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.turn.startup import Startup


def show_startup(result: Startup) -> Iterator[Line]:
    yield result.text.removesuffix("\n")


COMMANDS = [
    Command(
        name="startup",
        call="startup",
        help="Print the context that an agent needs to go on.",
        example="startup --session agent:main:main",
        params=[
            option("max_chars", "The budget; else the setting startup_chars.", "N", kind=int),
            switch("no_shared", "Leave out topic files and daily notes, as in a group chat."),
        ],
        show=show_startup,
    ),
]
