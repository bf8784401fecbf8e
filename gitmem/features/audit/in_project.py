"""Reading history in a project with several folders: each answer comes from the right one."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.audit import why as one_folder
from gitmem.history.project_folders import holder_of
from gitmem.store import folders
from gitmem.text.hints import hint_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.audit.why import Story
    from gitmem.store.workspace import Store


def why(project: Store, target: str) -> Story:
    if target.rpartition(":")[2].isdecimal():
        with holder_of(project, places=[target]) as (store, (place,)):
            if store is not project:
                return _as_seen_from(project, store, one_folder.why(store, place))
    try:
        return one_folder.why(project, target)
    except BadInput as error:
        if error.code == "no-such-line" and (story := _why_elsewhere(project, target)):
            return story
        raise


def _why_elsewhere(project: Store, words: str) -> Story | None:
    if words.rpartition(":")[2].isdecimal() and ".md:" in words:
        return None  # a line that the project's file lacks; another folder's namesake is no answer
    for folder, store in folders.others(project):
        try:
            return _as_seen_from(project, store, one_folder.why(store, words))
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
