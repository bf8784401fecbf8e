"""check."""

from __future__ import annotations

from gitmem.cli.declare import Command, switch
from gitmem.cli.screen import dim, green, hint, red
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.check.check import Checked


def show_check(result: Checked) -> Iterator[Line]:
    for finding in result.findings:
        yield [green("repaired  ") if finding.repaired else red("found     "), finding.message]
        if not finding.repaired:
            yield ["          ", hint(dim(finding.hint))]
    if remaining := sum(not finding.repaired for finding in result.findings):
        yield f"{count(remaining, 'finding')} to see to."
    else:
        yield green("History, session files and settings are in order.")


COMMANDS = [
    Command(
        name="check",
        call="check",
        help="Examine the history, the session files and the settings.",
        example="check --repair",
        params=[switch("repair", "Mend what can be mended. No text is discarded.")],
        show=show_check,
    ),
]
