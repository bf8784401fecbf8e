"""snapshot, verify and restore."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_SESSIONS, DELIVERY, Command, argument, option, switch
from gitmem.cli.screen import dim, green, next_step, red, table, yellow
from gitmem.text.plain import count, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.watchdog.restore import Restored
    from gitmem.features.watchdog.verify import FileChange, Snapshot, Verification

_LOST_SHOWN, _FILES_SHOWN = 10, 50


def ways_out() -> Iterator[Line]:
    yield next_step("Bring the lost lines back, keeping the new", "restore")
    yield next_step("If they were meant to go", "snapshot --accept")


def show_snapshot(result: Snapshot) -> Iterator[Line]:
    accepted = f", {count(result.accepted, 'alarm')} accepted" if result.accepted else ""
    if result.tag:
        yield views.done(
            f"Snapshot taken: {count(result.files, 'file')} changed{accepted}.", result
        )
    else:
        yield "Nothing has changed since the last snapshot."
    if result.alarms:
        yield red(
            f"Still standing: {count(result.alarms, 'alarm')}. `gitmem verify` shows what is lost."
        )
        yield from ways_out()


def _summary(item: FileChange) -> str:
    numbers = {
        "lost": item.lost_lines,
        "added": item.added_lines,
        "reworded": item.reworded_lines,
        "moved": item.moved_lines,
        "written twice": item.doubled_lines,
    }
    if item.alarm and not item.lost_lines:
        return (item.reason or "").partition(":")[0]
    parts = [f"{number} {what}" for what, number in numbers.items() if number]
    return (
        f"lines: {', '.join(parts)}"
        if parts
        else ""
        if item.change != "modified"
        else "no line lost"
    )


def show_verify(result: Verification) -> Iterator[Line]:
    shown = sorted(result.changes, key=lambda item: (not item.alarm, not item.lost))[:_FILES_SHOWN]
    rows = ([red("ALARM") if c.alarm else "", c.change, c.path, dim(_summary(c))] for c in shown)
    for item, row in zip(shown, table(rows), strict=True):
        yield row
        yield from (["    lost: ", red(shorten(line, 120))] for line in item.lost[:_LOST_SHOWN])
        if item.lost_lines > _LOST_SHOWN:
            yield dim(f"    and {item.lost_lines - _LOST_SHOWN} more; --json lists them all")
    if len(result.changes) > len(shown):
        yield dim(
            f"and {count(len(result.changes) - len(shown), 'more file')}; --json lists them all"
        )
    yield from views.hidden(result.hidden, "changed file")
    for gone in result.dropped[:_FILES_SHOWN]:
        yield yellow(f"{gone.path} is no longer protected: it is {gone.reason}.")
    dropped = {gone.path for gone in result.dropped}
    unwatched = result.never_watched()
    for note in unwatched[:_FILES_SHOWN]:
        yield yellow(f"{note.path} is not protected: it is {note.reason}.")
    if result.alarms and result.alarms == sum(
        c.alarm and c.path in dropped for c in result.changes
    ):
        yield red(f"{count(result.alarms, 'alarm')}: notes may have been lost.")
        yield next_step("To get a recorded note back, move what is there away, then", "restore")
        yield next_step("If it may go unwatched", "snapshot --accept")
    elif result.alarms:
        yield red(f"{count(result.alarms, 'alarm')}: notes were lost.")
        yield from ways_out()
    elif result.changes or result.hidden:
        yield next_step("No alarm. To take these changes in", "snapshot")
    elif result.dropped or unwatched:
        yield f"The rest is as recorded: {count(result.files, 'file')}."
    else:
        yield green(f"All is well: {count(result.files, 'file')} as recorded.")


def show_restore(result: Restored) -> Iterator[Line]:
    yield from views.applied(
        result,
        f"Restored {count(len(result.files) + result.hidden, 'file')}.",
        "Nothing was restored." if result.skipped else "Nothing to restore.",
    )
    if not (result.commit or result.skipped or result.files or result.hidden or result.handover):
        yield next_step(
            "For lines that went without an alarm, or before the last snapshot", "inbox"
        )
        yield next_step("For an earlier state", "restore PATH --at WHEN")
    yield from views.leftovers(result.masked, result.skipped)


COMMANDS = [
    Command(
        name="snapshot",
        call="snapshot",
        help="Record every edit made outside gitmem.",
        example='snapshot "before the clean-up"',
        params=[
            argument("label", "What to call it.", "[LABEL]"),
            switch("accept", "End the standing alarms: the lines were meant to go."),
        ],
        show=show_snapshot,
    ),
    Command(
        name="verify",
        call="verify",
        help="Look for lost notes. Exits 1 on an alarm.",
        example="verify",
        params=[switch("strict", "Exit 1 on any outside change."), ALL_SESSIONS],
        show=show_verify,
    ),
    Command(
        name="restore",
        call="restore",
        help="Put lost lines back, keeping newer ones.",
        example='restore MEMORY.md --at "2 days ago"',
        params=[
            argument(
                "paths",
                "Files or folders; else all that are in alarm.",
                "[PATH]...",
                is_repeatable=True,
            ),
            option("at", "Return them whole to a change or a time.", "WHEN"),
            switch("from_transcript", "Bring back what the agent wrote and no commit holds."),
            option("from_folder", "The folder that this one takes the place of.", "DIR"),
            switch("all_folders", "In every folder on this machine, also those that are gone."),
            *DELIVERY,
            ALL_SESSIONS,
        ],
        show=show_restore,
    ),
]
