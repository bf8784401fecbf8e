"""rollback."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_SESSIONS, DELIVERY, Command, argument, option, switch
from gitmem.cli.screen import dim, next_step, yellow
from gitmem.cli.undone import undone
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.rollback.plan import RolledBack


def show_rollback(result: RolledBack) -> Iterator[Line]:
    what = result.reverts[0] if len(result.reverts) == 1 else count(len(result.reverts), "change")
    nothing = f"Nothing of {what} to undo." if result.reverts else "Nothing to undo."
    if result.has_findings():
        nothing = f"Nothing of {what} was undone."
    yield from undone(result, f"Rolled back {what}.", nothing)
    if result.already_gone:
        yield dim(f"Gone already: {count(result.already_gone, 'line')}.")
    if result.reworded:
        yield yellow(
            f"Reworded or distilled since, so left alone: {count(len(result.reworded), 'line')}."
        )
        yield from views.line_refs(result.reworded)
        yield "To remove those too, run this again with --force."
    if result.kept:
        yield yellow(
            f"Left alone, since later text belongs to it: {count(len(result.kept), 'line')}."
        )
        yield from views.line_refs(result.kept)
        yield "To remove those too, first move or roll back what was written under them."
    yield from views.leftovers(result.masked, result.skipped)
    if result.commit:
        yield next_step("To undo the rollback", f"rollback {views.short_id(result.id)}")


COMMANDS = [
    Command(
        name="rollback",
        call="rollback",
        help="Undo changes, keeping all that came later.",
        example="rollback k7f3q9xd --dry-run",
        params=[
            argument("changes", "Tags or IDs.", "[CHANGE]...", is_repeatable=True),
            option("entry", "Only this entry of a distillation.", "ID"),
            option(
                "line",
                "Only this line: its number now, or some of its words.",
                "PATH:LINE|WORDS",
                is_repeatable=True,
            ),
            option("from_session", "All that this session put into shared memory.", "KEY"),
            option("since", "With --from-session: from this time on.", "WHEN"),
            switch("force", "Remove lines that were reworded since, too."),
            *DELIVERY,
            ALL_SESSIONS,
        ],
        show=show_rollback,
    ),
]
