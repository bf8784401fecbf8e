"""`search`, with each line that is somebody else's marked as theirs."""

from __future__ import annotations

from gitmem.features.search.search import Hits
from gitmem.features.turn.block_screen import Screen
from gitmem.store.project import Project
from gitmem.store.workspace import Store


def labelled(store: Store, found: Hits) -> Hits:
    if not (hits := [*found.hits, *found.related]):
        return found
    project = Project(store)
    for each in project.stores():
        screen = Screen(each)
        for hit in hits:
            if not hit.whose and project.place_of(hit.path)[0] == each.root:
                hit.whose = screen.whose(hit.path, hit.text)
    return found
