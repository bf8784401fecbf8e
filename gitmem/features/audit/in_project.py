"""Reading history in a project with several folders: each answer comes from the right one."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.audit import log
from gitmem.features.audit.why import why as why_here
from gitmem.history import names
from gitmem.history.project_folders import holder_of, notice
from gitmem.store import folders
from gitmem.text.hints import hint_in
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.features.audit.log import Blame, Diff, Log, Shown
    from gitmem.features.audit.why import Story
    from gitmem.record import Notice
    from gitmem.store.workspace import Store


def changes(project: Store, /, *, path: str | None, **filters: Any) -> Log:
    """A path picks its folder. Without one, the other folders are named."""
    if path is not None:
        with holder_of(project, places=[path]) as (store, (its_path,)):
            return log.log(store, path=its_path, **filters)
    return log.log(project, **filters).replace(other_folders=_left_out(project, "log"))


def _left_out(project: Store, command: str) -> list[Notice]:
    return [notice(folder, "This leaves out", command) for folder, _ in folders.others(project)]


def show(project: Store, target: str | None, at: str | None) -> Shown:
    if target is None:
        return log.show(project, target, at)
    with holder_of(project, [at or target], [target]) as (store, (its_target,)):
        return log.show(store, its_target, at)


def blame(project: Store, path: str) -> Blame:
    with holder_of(project, places=[path]) as (store, (its_path,)):
        return log.blame(store, its_path)


def diff(project: Store, targets: list[str], since: str | None) -> Diff:
    """A change or a file picks its folder. Without either, the other folders are named."""
    with holder_of(project, [*targets, *filter(None, [since])], targets) as (store, its_targets):
        result = log.diff(store, its_targets, since)
        if targets or (since and names.lookup(store, since)):
            return result
    again = f"diff --since {shell_word(since)}" if since else "diff"
    return result.replace(other_folders=_left_out(project, again))


def why(project: Store, target: str) -> Story:
    if target.rpartition(":")[2].isdecimal():
        with holder_of(project, places=[target]) as (store, (place,)):
            if store is not project:
                return _as_seen_from(project, store, why_here(store, place))
    try:
        return why_here(project, target)
    except BadInput as error:
        if error.code == "no-such-line" and (story := _why_elsewhere(project, target)):
            return story
        raise


def _why_elsewhere(project: Store, words: str) -> Story | None:
    if words.rpartition(":")[2].isdecimal() and ".md:" in words:
        return None  # a line that the project's file lacks; another folder's namesake is no answer
    for folder, store in folders.others(project):
        try:
            return _as_seen_from(project, store, why_here(store, words))
        except BadInput as error:
            if error.code == "ambiguous-line":
                error.message = f"In {folder.label}: {error.message}"
                error.hint = hint_in(store.root, error.hint)
            if error.code != "no-such-line":
                raise
    return None


def _as_seen_from(project: Store, store: Store, story: Story) -> Story:
    def shown(path: str) -> str:
        return folders.shown_path(project.root, store.root, path)

    chain = [link.replace(path=shown(link.path)) for link in story.chain]
    return story.replace(path=shown(story.path), chain=chain)
