"""correct."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem.cli import views
from gitmem.cli.commands.sharing import numbers, show_corrections
from gitmem.cli.declare import ALL_FOLDERS, DELIVERY, Command, argument, option
from gitmem.cli.screen import next_step, yellow
from gitmem.text.plain import count, shell_word

if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.correct.correct import Corrected


def _in_several_folders(result: Corrected) -> Iterator[Line]:
    extent = f"{count(len(result.items), 'line')} in {count(len(result.changes), 'folder')}"
    if result.approved:
        yield f"Corrected {extent}."
        yield from views.items([item.replace(lookalike=False) for item in result.items])
    else:
        yield f"Proposed to correct {extent}; nothing is changed yet."
        yield from views.items(result.items)
    if result.lookalikes:
        yield yellow("Left alone:")
        yield from views.items(result.lookalikes)
    for made in result.changes if result.approved else ():
        command = f"-C {shell_word(made.folder)} rollback {views.short_id(made.id)}"
        yield next_step("To take it back", command)
    if not result.approved:
        yield "It waits in the inbox."


def show_correct(result: Corrected) -> Iterator[Line]:
    if result.dry_run:
        yield from views.items(result.items)
        yield "Dry run: nothing was changed."
    elif result.is_elsewhere and result.items:
        yield from _in_several_folders(result)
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
            ALL_FOLDERS,
        ],
        show=show_correct,
    ),
]
