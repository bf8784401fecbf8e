"""All findings of a folder, without those that a person has dismissed."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from gitmem.features.findings import damage, finding, links, repeats
from gitmem.features.findings.comparing import Compared
from gitmem.features.findings.finding import Concern
from gitmem.features.findings.not_loaded import blocked, not_loaded
from gitmem.features.findings.pages import Pages
from gitmem.features.findings.stale import stale
from gitmem.features.findings.statements import statements_of
from gitmem.history import queries
from gitmem.history.versions import Versions
from gitmem.store.project import Project
from gitmem.store.workspace import Store

DISMISSED = "Dismissed"  # a trailer
# The most harmful first.
CODES = (
    *(finding.SECRET, finding.NOT_LOADED, finding.TWO_VALUES, finding.GARBLED),
    *(finding.DEAD_LINK, finding.STALE, finding.DOUBLED, finding.ORPHAN),
)


class Examined:
    def __init__(self, pages: Pages) -> None:
        self.pages, self.store = pages, pages.store
        self._statements = [each for page in pages.standing for each in statements_of(page)]

    @cached_property
    def compared(self) -> Compared:
        beside = [each for page in self.pages.from_home for each in statements_of(page)]
        return Compared([*beside, *self._statements])

    @cached_property
    def dismissed(self) -> set[str]:
        undone = queries.undone(self.store)
        rulings = queries.changes(self.store, kind="review", trailer=(DISMISSED, None))
        return {name for c in rulings if c.seq not in undone for name in c.trailers(DISMISSED)}

    @cached_property
    def findings(self) -> list[Concern]:
        pages = self.pages
        found = (
            *damage.secrets(pages),
            *not_loaded(pages),
            *blocked(pages),
            *repeats.two_values(pages, self.compared),
            *damage.garbled(pages),
            *links.dead_links(pages),
            *stale(self._statements),
            *repeats.doubled(pages, self.compared),
            *links.orphans(pages),
        )
        pages.save()
        by_id: dict[str, Concern] = {}
        for each in found:
            if same := by_id.get(each.id):  # the same words have the same fault in another place
                same.places += each.places
                same.fix = same.fix and each.fix and same.fix + each.fix
            elif each.id not in self.dismissed:
                by_id[each.id] = each
        return list(by_id.values())

    def close(self) -> None:
        """After a later use of another folder's store, which opens it afresh."""
        if self.store is not self.pages.project.own:
            self.store.close()

    def is_pressing(self, found: Concern) -> bool:
        """Whether it is in what a host loads, or is a secret."""
        page = self.pages.get(self.pages.path_of(found.path))
        return found.code == finding.SECRET or bool(page and page.is_loaded)


def examined(store: Store, versions: Versions | None = None) -> Iterator[Examined]:
    """Each of the project's folders. One is open until the next is asked for.

    `versions` are the own folder's, if they have been read already.
    """
    project, home = Project(store), None
    for each in project.stores():
        each.catch_up()
        pages = Pages(each, project, home, versions if each is store else None)
        home = home or pages
        yield Examined(pages)
