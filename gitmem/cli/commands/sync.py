"""sync and clone."""

from __future__ import annotations

from gitmem.cli import views
from gitmem.cli.declare import ALL_FOLDERS, Command, argument, option, switch
from gitmem.cli.screen import cyan, dim, next_step, yellow
from gitmem.text.plain import count, shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from gitmem.cli.screen import Line
    from gitmem.features.sync.clone import Cloned
    from gitmem.features.sync.sync import Synced
    from gitmem.store.scan import Skipped

_MOST_LISTED = 20


def _not_written(skipped: Sequence[Skipped]) -> Iterator[Line]:
    for item in skipped[:_MOST_LISTED]:
        yield [yellow("Not written: "), f"{item.path}: {item.reason}."]
    if len(skipped) > _MOST_LISTED:
        yield dim(f"and {len(skipped) - _MOST_LISTED:,} more; --json lists them all.")


def show_sync(result: Synced) -> Iterator[Line]:
    if result.declined:
        yield "Nothing was sent."
        return
    if not result.folders:
        if result.waiting:
            held = count(result.waiting, "folder")
            yield f"{result.remote} is now this machine's remote. It holds {held}."
            yield next_step("Each arrives once you have run, in its project", "install")
        return
    several = f" {result.folders:,} folders" if result.folders > 1 else ""
    if result.received or result.sent:
        yield [
            f"Synced{several} with {result.remote}: {count(result.received, 'change')} received, "
            f"{result.sent:,} sent.",
            *(("  ", cyan(result.tag)) if result.tag else ()),
        ]
    else:
        yield f"Up to date with {result.remote}."
    yield from (f"  {path}" for path in result.paths[:_MOST_LISTED])
    if len(result.paths) > _MOST_LISTED:
        yield dim(f"  and {len(result.paths) - _MOST_LISTED:,} more; --json lists them all")
    yield from views.others_files(result.hidden, result.paths)
    if result.joined:
        yield f"Joined {count(result.joined, 'history')} that began apart, with all notes."
    if result.erasures_received:
        yield f"Applied {count(result.erasures_received, 'erasure')} from another machine."
    if result.tags_pushed:
        yield f"Pushed {count(result.tags_pushed, 'tag')}."
    yield from _not_written(result.skipped)
    if result.both_kept:
        yield yellow(f"Reworded on both sides, and kept twice: {count(result.both_kept, 'line')}.")
        yield next_step("To see where", "status")
    yield from views.other_folders(result.other_folders)


def show_clone(result: Cloned) -> Iterator[Line]:
    yield (
        f"Cloned {count(result.files, 'file')} and {count(result.changes, 'change')} "
        f"into {result.root}."
    )
    yield from _not_written(result.skipped)
    yield next_step("To keep it in step", f"-C {shell_word(result.root)} sync")


COMMANDS = [
    Command(
        name="sync",
        call="sync",
        help="Exchange changes with a git remote, merging line by line.",
        example="sync user@host:memory.git --yes",
        params=[
            argument("url", "The remote; remembered after the first time.", "[URL]"),
            switch("yes", "Agree that private session notes go along."),
            switch("tags", "Push the tags too, for audits with plain git on the remote."),
            switch("manual", "From now on, sync only when this command is run."),
            switch("automatic", "From now on, sync after turns too, as a new remote does."),
            ALL_FOLDERS,
        ],
        show=show_sync,
    ),
    Command(
        name="clone",
        call="clone",
        help="Make a workspace from a remote.",
        example="clone user@host:memory.git ~/memory-workspace",
        params=[
            argument("url", "A remote that `sync` has pushed to.", is_required=True),
            argument(
                "directory", "An empty folder, or one with the same files.", "DIR", is_required=True
            ),
            option("folder", "Which folder, of a remote that holds several.", "NAME"),
        ],
        show=show_clone,
    ),
]
