"""Making a proposal, and which of a session's proposals are still open."""

from __future__ import annotations

from gitmem.errors import Refused
from gitmem.features.sessions.candidates import Candidate, candidates
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing.writing import place_of
from gitmem.history import queries
from gitmem.history.pending import (
    Rulings,
    proposal_trailers,
    read_proposal,
    with_items,
)
from gitmem.history.withdrawn import FIXED
from gitmem.record import Receipt, Record
from gitmem.store.layout import ROUTING_TABLE
from gitmem.store.pending import ProposedItem
from gitmem.text.formats.entries import Entry
from gitmem.text.formats.message import FROM_CORRECT
from gitmem.text.plain import count, one_line, tidy
from gitmem.text.times import to_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Change
    from gitmem.store.pending import Pending
    from gitmem.store.workspace import Store, Transaction


class Proposal(Record):
    id: str | None
    tag: str | None
    session: str | None
    time: str
    source: str  # the WAL, a checkpoint's Key Decisions, or `correct`
    items: list[ProposedItem]


class Proposed(Receipt):
    items: list[ProposedItem] = []
    repeated: bool = False  # the same proposal was open already, and this is it


def text_for(entry: Entry, target: str) -> str:
    return one_line(entry.statement) if target == ROUTING_TABLE else tidy(entry.statement)


def as_proposal(pending: Pending) -> Proposal:
    """As the library and `--json` give it."""
    return Proposal(
        id=pending.id,
        tag=pending.change.tag if pending.change else None,
        session=pending.session,
        time=to_second(pending.time),
        source=pending.source,
        items=pending.items,
    )


def is_current(item: ProposedItem, held: dict[str, Candidate]) -> bool:
    """Whether the entry still says what was proposed, and may still be shared."""
    found = held.get(item.entry)
    return bool(
        found and not found.entry.private and text_for(found.entry, item.target) == item.text
    )


def open_proposals(store: Store, key: str | None, rulings: Rulings | None = None) -> list[Pending]:
    """A session's proposals with the items that still wait. A newer one replaces an older.

    Without a `key`, the corrections that were proposed outside any session.
    """
    rulings = rulings or Rulings(store)
    held: dict[str, dict[str, Candidate]] = {}
    listed: set[tuple[object, ...]] = set()
    found = []
    for change in _proposals_of(store, key):
        proposal = read_proposal(change)
        unruled = rulings.unruled(proposal)
        items = unruled.items if unruled else []
        if proposal.source == FROM_CORRECT:
            # Look-alikes that the person passed over do not go on waiting.
            is_over = len(items) < len(proposal.items) and all(i.lookalike for i in items)
            gone = [i for i in items if is_over or (i.replaces and not _still_stands(store, i))]
            fixes = {item.finding for item in gone} - {None}
            items = [item for item in items if item not in gone and item.finding not in fixes]
            names = {i.n: (i.finding, i.target, i.replaces, i.copies > 1 and i.line) for i in items}
            waiting = [item for item in items if names[item.n] not in listed]
            listed.update(names.values())
        else:
            if items and key and proposal.source not in held:
                own = candidates(Notebook(store, key), proposal.source)
                held[proposal.source] = {candidate.id: candidate for candidate in own}
            waiting = [
                item
                for item in items
                if (proposal.source, item.entry) not in listed
                and is_current(item, held.get(proposal.source, {}))
            ]
            listed.update((proposal.source, item.entry) for item in waiting)
        if waiting:
            found.append(with_items(proposal, waiting))
    return found[::-1]


def waiting_proposals(store: Store) -> tuple[list[Pending], int]:
    """Those that the caller may see, and how many others there are."""
    store.settle()
    rulings = Rulings(store)
    found = [
        p
        for key in (*queries.sessions(store, kind="proposal"), None)
        for p in open_proposals(store, key, rulings)
    ]
    shown = [
        proposal
        for proposal in found
        if is_callers(store, proposal.session) or store.scope.all_sessions
    ]
    return shown, len(found) - len(shown)


def is_callers(store: Store, key: str | None) -> bool:
    """What was proposed outside any session is the owner's."""
    return key == store.scope.session or (key is None and store.scope.is_owners)


def _proposals_of(store: Store, key: str | None) -> list[Change]:
    if key is not None:
        return queries.changes(store, kind="proposal", session=key)
    corrections = queries.changes(store, kind="proposal", trailer=("Source", FROM_CORRECT))
    return [change for change in corrections if change.session is None]


def _still_stands(store: Store, item: ProposedItem) -> bool:
    try:
        return place_of(store.read(item.target).lines, item) is not None
    except (Refused, OSError):
        return False


def correction_trailers(change: Transaction, items: list[ProposedItem]) -> list[tuple[str, str]]:
    """A note that a fix makes is closed to other users, if the one that it is made from is."""
    sources = {item.finding: item.target for item in items if item.replaces}
    for item in items:
        if item.finding in sources and change.read(item.target).data is None:
            change.store.worktree.close_like(item.target, sources[item.finding])
    fixes = dict.fromkeys(item.finding for item in items if item.finding)
    corrected = [("Corrects", f"{item.entry} {item.target}") for item in items]
    return [*corrected, *((FIXED, name) for name in fixes)]


def item_for(number: int, found: Candidate, target: str) -> ProposedItem:
    return ProposedItem(n=number, entry=found.id, target=target, text=text_for(found.entry, target))


def commit_proposal(change: Transaction, source: str, items: list[ProposedItem]) -> Proposed:
    """Propose the items, unless exactly those are open already."""
    store = change.store
    if not items:
        return Proposed()

    def said(some: list[ProposedItem]) -> list[ProposedItem]:
        return [i.replace(n=0, entry="" if source == FROM_CORRECT else i.entry) for i in some]

    for earlier in open_proposals(store, store.scope.session):
        if earlier.source == source and said(earlier.items) == said(items):
            made = queries.changes(store, id=earlier.id)[0]
            return Proposed(
                id=made.id, tag=made.tag, commit=made.commit, items=earlier.items, repeated=True
            )
    gist = count(len(items), "correction" if source == FROM_CORRECT else "entry")
    draft = store.draft("proposal", gist, *proposal_trailers(source, items))
    return Proposed(**vars(change.commit(draft, allow_empty=True)), items=items)
