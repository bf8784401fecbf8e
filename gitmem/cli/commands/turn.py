"""Every turn: startup, wal, tick, heartbeat."""

from __future__ import annotations

from gitmem.cli.declare import ALL_SESSIONS, Command, argument, option, switch
from gitmem.cli.screen import cyan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.notes.gates import Checkpointed
    from gitmem.notes.startup import Startup
    from gitmem.notes.upkeep import Heartbeat
    from gitmem.notes.wal import Logged


def show_startup(result: Startup) -> Iterator[Line]:
    yield result.text.removesuffix("\n")


def show_wal(result: Logged) -> Iterator[Line]:
    yield [
        f"{'Already logged' if result.repeated else 'Logged'} in {result.path}  ",
        cyan(result.tag or ""),
    ]
    if result.notice:
        yield f"Tell the user once: {result.notice}"


def show_tick(result: Checkpointed) -> Iterator[Line]:
    """Silent unless it saved something, since it runs on every message."""
    if result.tag:
        yield [f"Checkpoint saved in {result.path}  ", cyan(result.tag)]


def show_heartbeat(result: Heartbeat) -> Iterator[Line]:
    from gitmem.cli import views
    from gitmem.cli.commands.watchdog import show_verify

    if result.verify.alarms:
        yield from show_verify(result.verify)
    if result.snapshot.tag:
        yield views.done("Snapshot taken.", result.snapshot)
    if result.checkpoint:
        yield from show_tick(result.checkpoint)
    if (pushed := result.knowledge) and pushed.tag and not pushed.repeated:
        from gitmem.cli.commands.shared import show_push

        yield from show_push(pushed)
    if not (result.commit or result.verify.alarms):
        yield "All is well; nothing new to save."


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
    Command(
        name="wal",
        call="wal",
        help="Log a decision or a fact, before replying.",
        example='wal "Lantern uses PostgreSQL" --reason "We need joins" --topic lantern',
        params=[
            argument(
                "text", "What to keep; - reads standard input.", is_required=True, reads_stdin=True
            ),
            option(
                "type",
                "decision (the default), correction, constraint, preference, value, name or note.",
                "TYPE",
            ),
            option("reason", "Why."),
            option("channel", "Where it was said; else taken from the session key.", "NAME"),
            option("topic", "The topic file that it belongs in, once approved.", "NAME"),
            option("contact", "The contact file that it belongs in, once approved.", "NAME"),
            switch("private", "Never propose it for shared memory."),
            option("idempotency_key", "A retry with the same key logs nothing twice.", "KEY"),
        ],
        show=show_wal,
    ),
    Command(
        name="tick",
        call="tick",
        help="Count a message; make a checkpoint when one is due.",
        example="tick",
        show=show_tick,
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
