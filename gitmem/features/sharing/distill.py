"""`distill`: from a session's notes into shared memory, by proposal and approval."""

from __future__ import annotations

from gitmem.errors import BadInput, Refused
from gitmem.features.sessions.candidates import FROM_WAL, Candidate, candidates
from gitmem.features.sessions.notebook import Notebook
from gitmem.features.sharing import proposals, targets
from gitmem.features.sharing.proposals import Proposal, Proposed, ProposedItem, Rulings
from gitmem.history import names, queries
from gitmem.history.approval import approver
from gitmem.history.delivery import Applied, Delivery, apply
from gitmem.record import Receipt, Result
from gitmem.text import markdown
from gitmem.text.document import is_binary
from gitmem.text.plain import count
from gitmem.text.secrets.masking import is_masked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.index import Change
    from gitmem.store.transaction import Transaction
    from gitmem.store.workspace import Store


class Pending(Result):
    proposals: list[Proposal]
    hidden: int


class Approved(Applied):
    items: list[ProposedItem] = []
    waiting: int = 0


class Declined(Receipt):
    items: list[ProposedItem] = []
    waiting: int = 0


def propose(store: Store, entries: list[str], to: str | None) -> Proposed:
    key = store.scope.require_session()
    target = None if to is None else targets.check_target(store, store.worktree.relative(to))
    with store.transaction() as change:
        held = candidates(Notebook(store, key, change), FROM_WAL, change)
        chosen = [_named(store, held, name) for name in entries] or undecided(store, held)
        wanted = {
            found.id: (found, target or targets.default_target(store, found.entry, change.now))
            for found in chosen
        }
        for path in {path for _, path in wanted.values()}:
            targets.check_target(store, path)
        return proposals.commit_proposal(change, FROM_WAL, list(wanted.values()))


def undecided(store: Store, held: list[Candidate]) -> list[Candidate]:
    """An entry that was distilled and is here again has been rolled back."""
    rulings = Rulings(store)
    return [
        found
        for found in held
        if not (
            found.entry.private or is_masked(found.entry.statement) or rulings.last(found.id, False)
        )
    ]


def _named(store: Store, held: list[Candidate], name: str) -> Candidate:
    logged = names.lookup(store, name)
    bare = logged.id if logged and logged.id else name.rpartition("/")[2]
    matches = [c for c in held if len(bare) >= names.SHORTEST_NAME and c.id.endswith(bare)]
    if not matches and logged and logged.session != store.scope.session:
        raise _wrong_session(logged)
    if len(matches) != 1:
        raise BadInput(
            "ambiguous-change" if matches else "unknown-entry",
            f"{names.quoted(store, name)} names {count(len(matches), 'entry')} of this session.",
            "See the entries and their IDs with: gitmem session show",
        )
    if matches[0].entry.private or is_masked(matches[0].entry.statement):
        raise Refused(
            "private-entry",
            f"Entry {matches[0].id} is private or holds a secret, so it is never shared.",
            "If the user wants it shared, log it again without --private.",
        )
    return matches[0]


def _wrong_session(change: Change) -> Refused:
    return Refused(
        "other-session",
        f"{change.name} belongs to another session.",
        "Only the conversation that made a note can share it. Run this there, with its --session.",
    )


def pending(store: Store) -> Pending:
    store.settle()
    rulings = Rulings(store)
    found = [
        p
        for key in queries.sessions(store, kind="proposal")
        for p in proposals.open_proposals(store, key, rulings)
    ]
    shown = [proposal for proposal in found if store.scope.sees_session(proposal.session)]
    return Pending(proposals=shown, hidden=len(found) - len(shown))


def _items(
    store: Store, name: str, only: list[int] | None
) -> tuple[Change, list[ProposedItem], int]:
    """The proposal, the chosen items, and how many others still wait."""
    change = names.resolve(store, name)
    if change.kind != "proposal":
        problem = f"{change.name} is not a proposal."
        raise BadInput("not-a-proposal", problem, "See the open ones with: gitmem distill list")
    if change.session != store.scope.require_session():
        raise _wrong_session(change)
    waiting = proposals.unruled_items(store, change, Rulings(store))
    numbers = [item.n for item in waiting]
    if not waiting:
        problem = f"Every item of {change.name} has been ruled on."
        raise BadInput("already-ruled", problem, "See the open ones with: gitmem distill list")
    for number in only or ():
        if number not in numbers:
            problem = f"{change.name} has no waiting item {number}."
            raise BadInput("unknown-item", problem, f"Choose from: {','.join(map(str, numbers))}")
    chosen = [item for item in waiting if only is None or item.n in only]
    return change, chosen, len(waiting) - len(chosen)


def approve(
    store: Store, name: str, only: list[int] | None, by: str | None, delivery: Delivery
) -> Approved:
    store.settle()
    _, items, _ = _items(store, name, only)
    who = ("", "") if delivery.dry_run else approver(store, by)
    if store.caller.ask and who[1] == "terminal" and only is None:
        # Asked before the lock is taken, so that a slow answer holds no writer up.
        only = [i.n for i in items if store.caller.ask(f"{i.n}. {i.text}\n   Add to {i.target}?")]
    with store.transaction() as change:
        return approve_items(change, name, only, who, delivery)


def approve_items(
    change: Transaction, name: str, only: list[int] | None, who: tuple[str, str], delivery: Delivery
) -> Approved:
    store = change.store
    proposal, items, waiting = _items(store, name, only)
    if not items:
        return Approved(waiting=waiting)
    source = proposals.read_proposal(proposal).source
    notebook = Notebook(store, store.scope.require_session(), change)
    held = {found.id: found for found in candidates(notebook, source)}
    for item in items:
        if not proposals.is_current(item, held):
            raise Refused(
                "stale-proposal",
                f"Entry {item.entry} (item {item.n}) has changed or gone since it was proposed.",
                "Nothing was written. Propose again, or leave that item out with --only.",
            )
    for target in dict.fromkeys(item.target for item in items):
        document = change.read(targets.check_target(store, target))
        if is_binary(document.data):
            raise Refused("bad-target", f"{target} is not text.", "Propose again with --to PATH.")
        added = [line for i in items if i.target == target for line in markdown.item_lines(i.text)]
        change.write_lines(target, [*document.lines, *added])
    if source == FROM_WAL:
        for path in notebook.paths:
            gone = {
                i for item in items if held[item.entry].path == path for i in held[item.entry].span
            }
            change.write_lines(
                path, [x for i, x in enumerate(change.read(path).lines) if i not in gone]
            )
    others = f" (and {len(items) - 1} more)" if len(items) > 1 else ""
    draft = store.draft(
        "distill",
        items[0].text.partition(" Reasoning: ")[0].removesuffix(".") + others,
        *(("Source-Entry", f"{item.entry} {item.target}") for item in items),
        ("Proposal", proposal.id),
        ("Approved-By", who[0]),
        ("Approved-Via", who[1]),
    )
    if who[1] != "policy":
        draft = draft.replace(origin="human-directed", author=who[0])
    else:
        draft = draft.replace(origin=store.caller.origin or "automation", author="agent")
    return Approved(**vars(apply(change, draft, delivery)), items=items, waiting=waiting)


def decline(store: Store, name: str, only: list[int] | None) -> Declined:
    with store.transaction() as change:
        proposal, items, waiting = _items(store, name, only)
        graph = store.layout.knowledge
        refusals = (
            ("Declined-Entry", f"{item.entry} {graph}" if item.target == graph else item.entry)
            for item in items
        )
        draft = store.draft(
            "decline", count(len(items), "entry"), ("Proposal", proposal.id), *refusals
        )
        receipt = change.commit(draft, allow_empty=bool(items))
    return Declined(**vars(receipt), items=items, waiting=waiting)
