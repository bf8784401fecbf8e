"""Proposals and the rulings on them. Both live in commit trailers, and nowhere else."""

from __future__ import annotations

import json

from gitmem.errors import Refused
from gitmem.features.sessions.candidates import FROM_WAL, Candidate, candidates
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing.writing import place_of
from gitmem.history import queries
from gitmem.record import Receipt, Record
from gitmem.store.layout import ROUTING_TABLE
from gitmem.text.formats.entries import Entry
from gitmem.text.formats.message import source_entry
from gitmem.text.plain import count, one_line, tidy
from gitmem.text.times import to_second

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Change
    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store


FROM_CORRECT = "correct"


class ProposedItem(Record):
    """Exactly this text, to exactly this file. In a correction, an empty text removes the line."""

    n: int
    entry: str
    target: str
    text: str
    heading: str | None = None
    is_there: bool = False  # the file says it already, so nothing is added
    replaces: str | None = None  # the old line, or lines
    line: int | None = None  # where that stood, and how many copies of it the file had
    copies: int = 1
    lookalike: bool = False  # it has other words than those given, and is left unless picked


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


class Rulings:
    """What has been decided about each entry, as the number of the change that decided it.

    A push to the knowledge graph leaves the entry where it is, so it is ruled on apart.
    """

    def __init__(self, store: Store) -> None:
        self.undone = queries.undone(store)
        self.for_graph: dict[str, int] = {}
        self.for_memory: dict[str, int] = {}
        self._settled: dict[str, int] = {}
        for name in ("Source-Entry", "Declined-Entry", "Corrects"):
            for value, seq in queries.links(store, name):
                entry, target = source_entry(value)
                if name == "Declined-Entry" and seq in self.undone:
                    continue
                is_graph = target == store.layout.knowledge
                ruled = self.for_graph if is_graph else self.for_memory
                ruled[entry] = max(seq, ruled.get(entry, 0))
                if not is_graph or (name != "Declined-Entry" and seq not in self.undone):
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


def open_proposals(store: Store, key: str | None, rulings: Rulings | None = None) -> list[Proposal]:
    """A session's proposals with the items that still wait. A newer one replaces an older.

    Without a `key`, the corrections that were proposed outside any session.
    """
    rulings = rulings or Rulings(store)
    held: dict[str, dict[str, Candidate]] = {}
    listed: set[tuple[object, ...]] = set()
    found = []
    for change in _proposals_of(store, key):
        proposal = read_proposal(change)
        items = unruled_items(store, change, rulings)
        if proposal.source == FROM_CORRECT:
            # Look-alikes that the person passed over do not go on waiting.
            is_over = len(items) < len(proposal.items) and all(i.lookalike for i in items)
            items = [item for item in items if not is_over and _still_stands(store, item)]
            names = {i.n: (i.target, i.replaces, i.line if i.copies > 1 else 0) for i in items}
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
            found.append(proposal.replace(items=waiting))
    return found[::-1]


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
    trailers = [("Item", _as_trailer(item)) for item in items]
    gist = count(len(items), "correction" if source == FROM_CORRECT else "entry")
    draft = store.draft("proposal", gist, ("Source", source), *trailers)
    return Proposed(**vars(change.commit(draft, allow_empty=True)), items=items)


def _as_trailer(item: ProposedItem) -> str:
    """Without the fields that are at their defaults."""
    usual = vars(ProposedItem)
    fields = {k: v for k, v in vars(item).items() if k not in usual or v != usual[k]}
    readable = json.dumps(fields, ensure_ascii=False)
    return readable if readable.isprintable() else json.dumps(fields)
