"""`review`: the findings of all of a project's folders, the most pressing first."""

from __future__ import annotations

from gitmem.errors import BadInput
from gitmem.features.findings import weekly
from gitmem.features.findings.finders import CODES, Examined, examined
from gitmem.features.findings.finding import Concern, places_of
from gitmem.features.inbox.gathering import Gathered, overview_of
from gitmem.features.review import fixing, governance
from gitmem.features.review.result import Review
from gitmem.history.delivery import Delivery
from gitmem.store.workspace import Store

_FIRST_SCREEN, _FOR_AN_AGENT, _MOST_PAIRS = 5, 15, 8


def review(
    store: Store,
    path: str | None,
    fix: list[str] | None,
    dismiss: list[str] | None,
    by: str | None,
    delivery: Delivery,
    *,
    lists_all: bool = False,
    for_agent: bool = False,
) -> Review:
    if sum(given is not None for given in (path, fix, dismiss)) > 1:
        problem = "A file, --fix and --dismiss exclude each other."
        raise BadInput("bad-call", problem, "Choose one.")
    if path is not None:
        return governance.record(store, store.worktree.relative(path), by, delivery)
    if fix is not None:
        return fixing.fix(store, fix, by, delivery)
    if dismiss is not None:
        who = ("", "") if delivery.dry_run else fixing.person(store, by)
        return fixing.dismiss(fixing.chosen_of(_listed(store)[1], dismiss), who, delivery.dry_run)
    if by is not None:
        hint = "For example: gitmem review SOUL.md --by Ada"
        raise BadInput("bad-call", "--by needs a file, --fix or --dismiss.", hint)
    if for_agent:
        return _for_agent(store)
    result, listed = _listed(store)
    findings = _ranked(listed)
    if store.caller.person and store.scope.is_owners:
        weekly.note_as_seen(store, [found.id for found in findings if found.code in CODES])
    weighty = sum(found.level != "mention" for found in findings) or len(findings)
    most = len(findings) if lists_all else min(weighty, _FIRST_SCREEN)
    return result.replace(findings=findings, listed=most)


def _listed(store: Store) -> tuple[Review, fixing.Chosen]:
    """The faults of each folder, and what a person should read in the project's own."""
    gathered = Gathered(store)
    changes = gathered.own.changes
    unapproved = governance.unapproved(changes)
    listed = []
    for folder in examined(store, changes.versions):
        due = governance.findings(changes, unapproved) if folder.store is store else []
        due = [found for found in due if found.id not in folder.dismissed]
        listed.append((folder, [*folder.findings, *due]))
    return Review(unapproved=unapproved, inbox=overview_of(gathered)), listed


def _ranked(listed: fixing.Chosen) -> list[Concern]:
    """A worktree has copies of its project's files, and so of their findings."""

    def rank(row: tuple[Examined, Concern]) -> tuple[object, ...]:
        folder, found = row
        if found.code not in CODES:
            return (0 if found.level == "escalate" else 3), 0, False
        return (1 if folder.is_pressing(found) else 2), CODES.index(found.code), not found.fix

    rows = sorted(((folder, found) for folder, findings in listed for found in findings), key=rank)
    first = {found.id: found for _, found in reversed(rows)}
    return [found for _, found in rows if first[found.id] is found]


def _for_agent(store: Store) -> Review:
    listed = [(folder, folder.findings) for folder in examined(store)]
    findings = _ranked(listed)
    likely = [pair for folder, _ in listed for pair in folder.compared.likely]
    likely.sort(key=lambda pair: -pair[0])
    pairs = [places_of([(s.page, s.index) for s in pair[1:]]) for pair in likely[:_MOST_PAIRS]]
    return Review(findings=findings, listed=min(_FOR_AN_AGENT, len(findings)), pairs=pairs)
