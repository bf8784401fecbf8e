"""wal, tick and checkpoint: the commands that write a session's notes on every message."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import DRY_RUN, Command, argument, option, switch
from gitmem.cli.screen import cyan
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.sessions.gates import Checkpointed
    from gitmem.features.sessions.wal import Logged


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


def show_checkpoint(result: Checkpointed) -> Iterator[Line]:
    if result.skipped:
        yield result.skipped
    elif result.dry_run:
        yield from views.dry_run(result.files)
    else:
        gathered = f", with {count(result.decisions, 'new decision')}" if result.decisions else ""
        yield views.done(f"Checkpoint saved in {result.path}{gathered}", result)
        yield from (f"  done: {text}" for text in result.done)


COMMANDS = [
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
        name="checkpoint",
        call="checkpoint",
        help="Save where this session stands.",
        example='checkpoint --task "Move Lantern to PostgreSQL" --todo "Load the data (P0)"',
        params=[
            option("task", "The current task. Marks the conversation so far as saved."),
            option("summary", "Where things stand. Marks it as saved too.", reads_stdin=True),
            option("todo", "Add a task; end it with (P0), (P1)...", is_repeatable=True),
            option("done", "Tick off the matching task.", is_repeatable=True),
            option("decision", "Add a key decision.", is_repeatable=True),
            option("note", "Add a note or a blocker.", is_repeatable=True),
            switch("sparse", "Only if enough messages and minutes have passed."),
            option("trigger", "heartbeat, toolchain-end, decision or compaction.", "TRIGGER"),
            switch("reset_breaker", "Turn checkpoints on again after three failures."),
            DRY_RUN,
        ],
        show=show_checkpoint,
    ),
]
