"""recover and transcripts."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import DRY_RUN, Command, option, switch
from gitmem.cli.screen import dim, next_step, table, yellow
from gitmem.text.plain import count, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.recover.recovery import Conversations, Recovered

_STARTS = {
    "checkpoint": "since the checkpoint",
    "beginning": "read from the start, since no checkpoint marks a place",
    "gone": "read from the start, since the checkpoint's place is gone from the transcript",
    "since": "in that time",
}


def show_recover(result: Recovered) -> Iterator[Line]:
    from gitmem.features.recover.recovery import quoted_lines

    unsaved = len(result.messages) + result.omitted
    known = f"; {result.already_saved} already in the notes" if result.already_saved else ""
    start = _STARTS[result.start] if result.is_whole else "among the newest"
    yield f"{count(unsaved, 'unsaved message')} ({start}{known})."
    if result.messages:
        yield dim(result.label)
        yield from quoted_lines(result.messages)
    if result.omitted or any(message.shortened for message in result.messages):
        left_out = f"{result.omitted} left out" if result.omitted else "Shortened"
        yield next_step(f"{left_out} to fit the budget. See all", "recover --no-limit")
    if result.more_before_reset:
        yield next_step(
            "The conversation was reset. For what came before", "recover --across-resets"
        )
    for write in result.lost_writes:
        yield yellow(
            f"The agent wrote {count(len(write.lines), 'line')} to {write.path}, now gone:"
        )
        yield from (f"  {shorten(line, 120)}" for line in write.lines[:3])
    if result.lost_writes:
        yield next_step("Bring them back", "restore --from-transcript")
    if result.dry_run:
        yield from views.dry_run(result.files)
    if result.tag:
        yield views.done(f"Saved in {result.path}", result)


def show_transcripts(result: Conversations) -> Iterator[Line]:
    if not result.transcripts:
        yield "The transcript store holds no conversation."
        return
    rows = [
        [
            found.key or "(unknown)",
            found.state,
            "" if found.unsaved is None else str(found.unsaved),
            views.local_time(found.updated),
            found.resume or found.source,
        ]
        for found in result.transcripts
    ]
    yield from table(
        [list(map(dim, ("SESSION", "STATE", "UNSAVED", "UPDATED", "RESUME, OR FILE"))), *rows]
    )


COMMANDS = [
    Command(
        name="recover",
        call="recover",
        help="Print what was said but never saved.",
        example="recover --save",
        params=[
            switch("save", "Put it in the checkpoint's Recovered Delta."),
            switch("no_limit", "Every unsaved message, in full."),
            option("max_bytes", "The budget in bytes; 2048 by default.", "N", kind=int),
            option("max_messages", "Also quote no more messages than this.", "N", kind=int),
            option("role", "Only user, or only assistant.", "ROLE"),
            option("since", "From this time on, in place of the checkpoint's mark.", "WHEN"),
            switch("across_resets", "Go on past /new and other resets."),
            option("transcript", "Read this JSONL file, or Hermes's state.db.", "FILE"),
            DRY_RUN,
        ],
        show=show_recover,
    ),
    Command(
        name="transcripts",
        call="transcripts",
        help="List the host's conversations and what is unsaved.",
        example="transcripts",
        show=show_transcripts,
    ),
]
