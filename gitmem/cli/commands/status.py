"""status."""

from __future__ import annotations

from gitmem.cli import inbox_views, views
from gitmem.cli.commands.watchdog import ways_out
from gitmem.cli.declare import ALL_FOLDERS, ALL_SESSIONS, Command
from gitmem.cli.screen import dim, green, hint, next_step, red, table, yellow
from gitmem.text.plain import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.audit.log import LogEntry
    from gitmem.features.inbox.status import Status


_SKIPPED_SHOWN = 10


def _last(entry: LogEntry | None) -> str:
    return f"{views.ago(entry.time)} ({entry.tag})" if entry else "none yet"


def show_status(result: Status) -> Iterator[Line]:
    rows = [
        ["workspace", f"{result.root} ({count(result.files, 'file')})"],
        ["session", (result.session or "none set") + (" (notes paused)" if result.paused else "")],
    ]
    if result.all_folders:
        rows = [["folders", f"{result.folders:,} ({count(result.files, 'file')})"]]

    def add(name: str, values: list[str]) -> None:
        rows.extend([name if index == 0 else "", value] for index, value in enumerate(values))

    alarms = [red(f"{item.path}: {item.reason}") for item in result.alarms]
    if result.hidden_alarms:
        alarms.append(red(f"{count(result.hidden_alarms, 'file')} of other sessions"))
    add("alarms", alarms or [green("none")])
    add("inbox", inbox_views.overview_rows(result.inbox) or ["empty"])
    names = ", ".join(item.path for item in result.unrecorded[:3])
    more = f" and {len(result.unrecorded) - 3} more" if len(result.unrecorded) > 3 else ""
    add("unrecorded", [names + more or "none"])
    add(
        "proposals",
        [f"{p.tag} ({count(len(p.items), 'item')})" for p in result.proposals] or ["none"],
    )
    if not result.all_folders:
        add("checkpoint", [_last(result.last_checkpoint)])
        add("snapshot", [_last(result.last_snapshot)])
    skipped = [f"{item.path}: {item.reason}" for item in result.skipped]
    if (rest := len(skipped) - _SKIPPED_SHOWN) > 0:
        skipped[_SKIPPED_SHOWN:] = [f"and {rest} more; --json lists them all"]
    add("skipped", skipped)
    add("not guarded", [yellow(what) for what in result.unguarded])
    yield from table([dim(name), value] for name, value in rows)
    yield from views.hidden(result.hidden, "item")
    for notice in result.notices:
        yield yellow(notice.message)
        yield hint(f"  {notice.hint}")
    if result.all_folders:
        if result.has_findings() or result.inbox.waiting:
            yield next_step("See what waits", "inbox --all-folders")
    elif result.has_findings():
        yield next_step("See what is lost", "verify")
        yield from ways_out()
    elif result.inbox.waiting:
        yield inbox_views.inbox_pointer(result.inbox)
    elif result.unrecorded:
        yield next_step("Record the edits", "snapshot")
    elif result.proposals:
        yield next_step("See the proposals", "distill list")


STATUS = Command(
    name="status",
    call="status",
    help="Is my memory all right?",
    example="status",
    params=[ALL_SESSIONS, ALL_FOLDERS],
    show=show_status,
)
