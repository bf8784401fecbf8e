"""correct."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.cli import views
from gitmem.cli.commands.sharing import numbers, show_corrections
from gitmem.cli.declare import DELIVERY, Command, argument, option
from gitmem.cli.screen import yellow

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.correct.correct import Corrected


def show_correct(result: Corrected) -> Iterator[Line]:
    if result.dry_run:
        yield from views.items(result.items)
        yield "Dry run: nothing was changed."
    elif result.approved:
        yield from show_corrections(result)
    elif result.items:
        yield from views.proposal(result, result.items)
    for place in result.left:
        yield [yellow("Left alone: "), f"{place}."]


COMMANDS = [
    Command(
        name="correct",
        call="correct",
        help="Put a wrong fact right, or take it out, wherever it stands.",
        example='correct "12 March" --to "19 March"',
        params=[
            argument("words", "The wrong words, in quotes.", is_required=True),
            option("to", "The right words; without this, the lines go.", "NEW"),
            option(
                "only", "Only these places; the way to pick a look-alike.", "1,3", convert=numbers
            ),
            option("by", "Who approves; on a terminal, you.", "NAME"),
            *DELIVERY,
        ],
        show=show_correct,
    ),
]
