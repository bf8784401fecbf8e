"""Proposals and the rulings on them. Both live in commit trailers, and nowhere else."""

from __future__ import annotations

import json

from gitmem.features.sessions.candidates import FROM_WAL, Candidate, candidates
from gitmem.features.sessions.notebook import Notebook
from gitmem.history import queries
from gitmem.record import Receipt, Record
from gitmem.store.layout import ROUTING_TABLE
from gitmem.text.formats.entries import Entry
from gitmem.text.plain import count, one_line, tidy
from gitmem.text.times import to_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Change
    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store


class ProposedItem(Record):
    """Exactly this text, to exactly this file."""

    n: int
    entry: str
    target: str
    text: str


class Proposal(Record):
    id: str | None
    tag: str | None
    session: str | None
    time: str
    source: str  # the WAL, or a checkpoint's Key Decisions
    items: list[ProposedItem]


class Proposed(Receipt):
    items: list[ProposedItem] = []
    repeated: bool = False  # the same proposal was open already, and this is it


def text_for(entry: Entry, target: str) -> str:
    return one_line(entry.statement) if target == ROUTING_TABLE else tidy(entry.statement)


class Rulings:
    """What has been decided about each entry, as the number of the change that decided it.

    A push to the knowledge graph leaves the entry where it is, so it is ruled on apart.
    """

    def __init__(self, store: Store) -> None:
        self.undone = queries.undone(store)
        self.for_graph: dict[str, int] = {}
        self.for_memory: dict[str, int] = {}
        self._settled: dict[str, int] = {}
        for name in ("Source-Entry", "Declined-Entry"):
            for value, seq in queries.links(store, name):
                entry, _, target = value.partition(" ")
                if name == "Declined-Entry" and seq in self.undone:
                    continue
                is_graph = target == store.layout.knowledge
                ruled = self.for_graph if is_graph else self.for_memory
                ruled[entry] = max(seq, ruled.get(entry, 0))
                if not is_graph or (name == "Source-Entry" and seq not in self.undone):
                    self._settled[entry] = max(seq, self._settled.get(entry, 0))

    def last(self, entry: str, target_is_graph: bool) -> int:
        return (self.for_graph if target_is_graph else self.for_memory).get(entry, 0)

    def settled(self, entry: str) -> int:
        """When it was shared or turned down. "Not for the graph" settles nothing."""
        return self._settled.get(entry, 0)


def read_proposal(change: Change) -> Proposal:
    items = []
    for value in change.trailers("Item"):
        try:
            items.append(ProposedItem(**json.loads(value)))
        except (ValueError, TypeError):
            continue  # erased by `forget`
    return Proposal(
        id=change.id,
        tag=change.tag,
        session=change.session,
        time=to_second(change.time),
        source=(change.trailers("Source") or [FROM_WAL])[0],
        items=items,
    )


def unruled_items(store: Store, change: Change, rulings: Rulings) -> list[ProposedItem]:
    return [
        item
        for item in read_proposal(change).items
        if rulings.last(item.entry, item.target == store.layout.knowledge) < change.seq
        and change.seq not in rulings.undone
    ]


def is_current(item: ProposedItem, held: dict[str, Candidate]) -> bool:
    """Whether the entry still says what was proposed, and may still be shared."""
    found = held.get(item.entry)
    return bool(
        found and not found.entry.private and text_for(found.entry, item.target) == item.text
    )


def open_proposals(store: Store, key: str, rulings: Rulings | None = None) -> list[Proposal]:
    """A session's proposals with the items that still wait. A newer one replaces an older."""
    rulings = rulings or Rulings(store)
    held: dict[str, dict[str, Candidate]] = {}
    listed: set[tuple[str, str]] = set()
    found = []
    for change in queries.changes(store, kind="proposal", session=key):
        proposal = read_proposal(change)
        items = unruled_items(store, change, rulings)
        if items and proposal.source not in held:
            held[proposal.source] = {
                c.id: c for c in candidates(Notebook(store, key), proposal.source)
            }
        waiting = [
            item
            for item in items
            if (proposal.source, item.entry) not in listed
            and is_current(item, held[proposal.source])
        ]
        listed.update((proposal.source, item.entry) for item in waiting)
        if waiting:
            found.append(proposal.replace(items=waiting))
    return found[::-1]


def commit_proposal(
    change: Transaction, source: str, wanted: list[tuple[Candidate, str]]
) -> Proposed:
    """Propose each candidate for its target, unless exactly that is open already."""
    store = change.store
    items = [
        ProposedItem(n=n, entry=found.id, target=target, text=text_for(found.entry, target))
        for n, (found, target) in enumerate(wanted, 1)
    ]
    if not items:
        return Proposed()
    for earlier in open_proposals(store, store.scope.require_session()):
        if earlier.source == source and [i.replace(n=0) for i in earlier.items] == [
            item.replace(n=0) for item in items
        ]:
            made = queries.changes(store, id=earlier.id)[0]
            return Proposed(
                id=made.id, tag=made.tag, commit=made.commit, items=earlier.items, repeated=True
            )
    trailers = [("Item", _as_trailer(item)) for item in items]
    draft = store.draft("proposal", count(len(items), "entry"), ("Source", source), *trailers)
    return Proposed(**vars(change.commit(draft, allow_empty=True)), items=items)


def _as_trailer(item: ProposedItem) -> str:
    readable = json.dumps(item.as_dict(), ensure_ascii=False)
    return readable if readable.isprintable() else json.dumps(item.as_dict())
