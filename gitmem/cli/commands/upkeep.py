"""heartbeat and maintain."""

from __future__ import annotations

from gitmem.cli import inbox_views, views
from gitmem.cli.commands.notes import show_tick
from gitmem.cli.commands.sharing import show_push
from gitmem.cli.commands.watchdog import show_verify
from gitmem.cli.declare import ALL_SESSIONS, DRY_RUN, Command
from gitmem.cli.screen import dim, next_step, table, yellow
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.turn.upkeep import Heartbeat, Maintained


def show_maintain(result: Maintained) -> Iterator[Line]:
    yield from table(
        [
            care.session,
            f"{count(care.undistilled, 'entry')} undistilled",
            f"{care.pruned} {'to prune' if result.dry_run else 'pruned'}",
            yellow(f"{care.size / 1024:.1f} KB, over 5 KB") if care.is_large else "",
        ]
        for care in result.sessions
    )
    if result.hidden:
        yield dim(f"{count(result.hidden, 'other session')} left alone; add --all-sessions.")
    if result.dry_run:
        yield from views.patches([file for care in result.sessions for file in care.files])
        yield "Dry run: nothing was changed."
    else:
        yield (
            "History is packed." if result.packed else "History is being packed by another process."
        )
    if any(care.proposal for care in result.sessions):
        yield next_step("The undistilled entries are proposed. See", "distill list")


def show_heartbeat(result: Heartbeat) -> Iterator[Line]:
    if result.verify.alarms:
        yield from show_verify(result.verify)
    if result.snapshot.tag:
        yield views.done("Snapshot taken.", result.snapshot)
    if result.checkpoint:
        yield from show_tick(result.checkpoint)
    if (pushed := result.knowledge) and pushed.tag and not pushed.repeated:
        yield from show_push(pushed)
    waiting = result.inbox
    if not (result.commit or result.verify.alarms):
        yield (
            "Nothing new to save."
            if waiting and waiting.waiting
            else "All is well; nothing new to save."
        )
    # A timer's output is read again and again, so old news gets one line.
    if waiting and (result.snapshot.tag or waiting.urgent):
        yield from inbox_views.show_overview(waiting)
    elif waiting and waiting.waiting:
        yield inbox_views.inbox_pointer(waiting)


COMMANDS = [
    Command(
        name="maintain",
        call="maintain",
        help="Prune old entries, propose the rest, pack the history.",
        example="maintain --all-sessions",
        params=[DRY_RUN, ALL_SESSIONS],
        show=show_maintain,
    ),
    Command(
        name="heartbeat",
        call="heartbeat",
        help="For a timer: verify, snapshot, checkpoint, propose.",
        example="heartbeat --session agent:main:main",
        params=[ALL_SESSIONS],
        show=show_heartbeat,
    ),
]
