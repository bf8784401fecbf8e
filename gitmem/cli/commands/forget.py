"""forget."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_SESSIONS, DRY_RUN, Command, option, switch
from gitmem.cli.screen import hint, next_step, yellow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from gitmem.cli.screen import Line
    from gitmem.features.forget.rewriting import Forgotten


def show_forget(result: Forgotten) -> Iterator[Line]:
    if result.declined:
        yield "Nothing was erased."
        return
    if result.other_folders and not result.found_any:
        yield "Nothing to erase in this folder."
    elif not result.found_any:
        yield "Nothing to erase: no tracked file and no change holds it."
    elif result.dry_run:
        yield from views.patches(result.files)
        yield from views.hidden(result.hidden, "file")
        yield f"Dry run: this would erase from {result.extent}. Nothing was changed."
    else:
        yield views.done(f"Erased from {result.extent}.", result)
        yield from (f"  {path}" for path in result.paths)
        yield from views.others_files(result.hidden, result.paths)
    if result.found_any and result.dropped_refs:
        verb = "Would delete" if result.dry_run else "Deleted"
        yield [yellow(f"{verb}, as they lead outside main: "), ", ".join(result.dropped_refs)]
    if result.remaining:
        yield yellow("The words stay in:")
        yield from (f"  {place}" for place in result.remaining)
    yield from views.other_folders(result.other_folders)
    if result.found_any:
        yield "Out of reach:"
        yield from (f"  {place}" for place in result.out_of_reach)
    if result.dry_run and result.found_any:
        yield hint("To erase it for good, run this again with --yes in place of --dry-run.")
    elif result.commit and result.needs_sync:
        yield next_step("To erase it on the remote too", "sync")


COMMANDS = [
    Command(
        name="forget",
        call="forget",
        help="Erase from the files and from all history, for good.",
        example="forget --entry k7f3q9xd --dry-run",
        params=[
            option("entry", "An entry, with its quotes and distilled lines.", "ID"),
            option("from_session", "A session's files, and all that it distilled.", "KEY"),
            option("path", "A file or folder, in every version.", "PATH"),
            option("text", "These words, everywhere; - reads standard input.", reads_stdin=True),
            switch("secrets", "The secrets that `check` finds in history. Your files keep them."),
            switch("yes", "Do not ask."),
            DRY_RUN,
            ALL_SESSIONS,
        ],
        show=show_forget,
    ),
]
