"""log, show, diff, blame, why, git and report."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_FOLDERS, ALL_SESSIONS, Command, argument, option
from gitmem.cli.screen import bold, cyan, dim, next_step, table, yellow
from gitmem.history.authors import UNKNOWN
from gitmem.history.git_trailers import words_for
from gitmem.text.plain import count, one_line, shell_word, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.audit.log import Blame, BlameLine, Diff, Log, Shown
    from gitmem.features.audit.why import Link, Story
    from gitmem.features.report.report import Report


def show_log(result: Log) -> Iterator[Line]:
    yield from table(
        [
            cyan(c.tag or (c.commit or "")[:12]),
            dim(views.local_time(c.time)),
            dim(shorten(c.session or "", 32)),
            c.subject.removeprefix(f"{c.kind}: ")
            + (f" (approved by {c.approved_by})" if c.approved_by else ""),
        ]
        for c in result.changes
    )
    if not result.changes:
        yield "No change matches."
    if older := result.omitted - result.hidden:
        yield dim(f"{count(older, 'older change')} not shown; add --limit 0.")
    yield from views.hidden(result.hidden, "change")
    yield from views.other_folders(result.other_folders)


def show_diff(result: Diff) -> Iterator[Line]:
    yield from views.patches(result.files)
    yield from views.hidden(result.hidden, "file")
    if not (result.files or result.hidden):
        yield "No difference in this folder." if result.other_folders else "No difference."
    yield from views.other_folders(result.other_folders)


def show_one(result: Shown) -> Iterator[Line]:
    if result.text is not None or result.change is None:
        yield (result.text or "").removesuffix("\n")
        return
    change = result.change
    yield [
        cyan(change.tag or ""),
        dim(f"  {views.local_time(change.time)}  {(change.commit or '')[:12]}"),
    ]
    yield bold(change.subject)
    said = {
        name: v for name, v in result.trailers.items() if name not in ("Gitmem-Id", "Gitmem-Kind")
    }
    yield from table(
        ([dim(name), value] for name, values in said.items() for value in values), "  "
    )
    if result.files or result.hidden:
        yield ""
        yield from show_diff(result)


def show_blame(result: Blame) -> Iterator[Line]:
    width = len(str(len(result.lines)))
    yield from table(
        [
            cyan(views.short_id(line.id)),
            dim(views.ago(line.time) or "unrecorded"),
            "git" if line.git_commit else line.kind,
            dim(shorten(_writer(line), 32)),
            line.approved_by or (f"kept by {line.kept_by}" if line.kept_by else ""),
            dim(f"{line.line:>{width}}"),
            line.text,
        ]
        for line in result.lines
    )
    if not result.lines:
        yield f"{result.path} has no lines."


def _writer(line: BlameLine) -> str:
    if line.git_commit:
        return f"{line.git_commit[:7]} {line.author}"
    return line.session or (line.kind == "import" and line.author) or "unknown"


def _about(link: Link) -> str:
    guess = " (inferred)" if link.session_link == "inferred" else ""
    parts = [f"session {link.session or 'unknown'}{guess}"]
    if link.git_commit:
        parts = [words_for((link.git_commit, link.author or ""))]
    elif link.approved_by:
        parts.append(f"approved by {link.approved_by} via {link.approved_via}")
    elif link.author not in (None, "agent", "unknown"):
        parts.append(f"by {link.author}")
    elif link.who and link.who != UNKNOWN.words:
        parts.insert(0, link.who)
    return ", ".join(parts + [f"kept by {link.kept_by}"] * bool(link.kept_by))


def show_why(result: Story) -> Iterator[Line]:
    place = f"{result.path} (no longer there)" if result.is_removed else _place(result)
    yield [bold(place), f"  {result.text}"]
    rows = [
        [
            link.action,
            cyan(link.tag or "not recorded yet"),
            dim(views.local_time(link.time)),
            dim(link.link if link.tag or link.link == "inferred" else ""),
            _about(link),
        ]
        for link in result.chain
    ]
    shown = (result.path, result.text)
    for link, line in zip(result.chain, table(rows, "  "), strict=True):
        yield line
        if (link.path, link.text) != shown:
            words = "(not shown in this session)" if link.text is None else shorten(link.text, 160)
            yield dim(f"      {link.path}: {words}")
        shown = (link.path, link.text or "")
        if said := link.message:
            when = dim(f"{views.local_time(said.time)}  {said.link}")
            yield [f"    said by the {said.role}  ", when]
            yield dim(f"      {shorten(one_line(said.text), 300)}")
    if not (result.chain and result.chain[0].id):
        return
    if result.is_removed:
        yield next_step("To see that change", f"show {views.short_id(result.chain[0].id)}")
    else:
        undo = f"rollback --line {shell_word(_place(result))}"
        yield next_step("To undo this line's last change", undo)


def _place(story: Story) -> str:
    return f"{story.path}:{story.line}"


def show_report(result: Report) -> Iterator[Line]:
    from pathlib import Path

    whose = " of every session" if result.all_sessions else ""
    changes, files = count(result.changes, "change"), count(result.files, "shared file")
    yield f"Wrote a report of {changes}{whose} and {files}."
    if result.waiting:
        yield yellow(f"Waiting for you: {count(result.waiting, 'item')}.")
    if result.left_out:
        yield dim("Left out:")
        yield from table(([dim(n.message), bold(n.hint)] for n in result.left_out), "  ")
    yield ["Open it in a browser: ", bold(Path(result.path).as_uri())]


COMMANDS = [
    Command(
        name="log",
        call="log",
        help="List changes, newest first.",
        example='log --kind distill --since "2 weeks ago"',
        params=[
            option("kind", "Only this kind: wal, distill, edit, rollback...", "KIND"),
            option("from_session", "Only this session's.", "KEY"),
            option("path", "Only those that touch this file or folder.", "PATH"),
            option("origin", "Only this origin: human-directed, heartbeat...", "ORIGIN"),
            option("approver", "Only those that this person approved.", "NAME"),
            option("since", "From a time on, or after a change.", "WHEN"),
            option("until", "Up to a time or a change.", "WHEN"),
            option(
                "limit", "At most this many; 20 by default, 0 for all.", "N", kind=int, short="-n"
            ),
            ALL_SESSIONS,
        ],
        show=show_log,
    ),
    Command(
        name="show",
        call="show",
        help="Show a change, or a file as it was.",
        example="show MEMORY.md --at tuesday",
        params=[
            argument("target", "A change or a file; else the newest change.", "[CHANGE|PATH]"),
            option("at", "The file as of a change or a time.", "WHEN"),
            ALL_SESSIONS,
        ],
        show=show_one,
    ),
    Command(
        name="diff",
        call="diff",
        help="Show unrecorded edits, or all that changed since.",
        example="diff --since yesterday MEMORY.md",
        params=[
            argument(
                "targets",
                "From one change to now, or to a second; in these files.",
                "[CHANGE|PATH]...",
                is_repeatable=True,
            ),
            option("since", "From this time to now.", "WHEN"),
            ALL_SESSIONS,
        ],
        show=show_diff,
    ),
    Command(
        name="blame",
        call="blame",
        help="Show each line's age, kind, session and approver.",
        example="blame MEMORY.md",
        params=[argument("path", "A memory file.", is_required=True), ALL_SESSIONS],
        show=show_blame,
    ),
    Command(
        name="why",
        call="why",
        help="Tell where a line came from.",
        example="why MEMORY.md:12",
        params=[
            argument(
                "target",
                "A line, or words from it in quotes; also a removed one.",
                "PATH:LINE",
                is_required=True,
            ),
            ALL_SESSIONS,
            ALL_FOLDERS,
        ],
        show=show_why,
    ),
    Command(
        name="git",
        call="git",
        help="Run plain git on the history.",
        example="git log --oneline",
        params=[argument("arguments", "What to pass to git.", "[ARGS]...", is_repeatable=True)],
    ),
    Command(
        name="report",
        call="report",
        help="Write the history as one HTML page that works offline.",
        example="report -o ~/memory.html --all-sessions",
        params=[
            option(
                "output", "Where; else here, or in .gitmem/ in a repository.", "FILE", short="-o"
            ),
            ALL_SESSIONS,
        ],
        show=show_report,
    ),
]
