"""The project's own git carries the files that it tracks, so `sync` leaves them as they are."""

from collections.abc import Iterable

from gitmem.git import trees
from gitmem.git.draft_objects import DraftObjects
from gitmem.git.trees import TreeEntry
from gitmem.history.git_trailers import GIT, KEEPS
from gitmem.history.project_git import ProjectGit
from gitmem.store.workspace import Store


def left_to_git(
    store: Store, objects: DraftObjects, ours: str, tree: str, incoming: Iterable[str]
) -> dict[str, TreeEntry | None]:
    """Our versions of such files, where the merged `tree` has others."""
    own = {path: was for path, was, _ in trees.differences(objects, ours, tree)}
    gits: set[str] = set()
    for commit in map(objects.commit, incoming if None in own.values() else ()):
        gits.update(value for name, value in commit.trailers if name == KEEPS)
        if commit.trailer("Written-By") == GIT and commit.parents:
            before = objects.commit(commit.parents[0]).tree
            gits.update(path for path, _, _ in trees.differences(objects, before, commit.tree))
    return {path: own[path] for path in ProjectGit(store).left_to_git(own, gits)}
