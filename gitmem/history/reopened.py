"""Rulings that a person took back. Each counts for nothing, so what it settled waits again."""

from __future__ import annotations

from gitmem.history import queries
from gitmem.history.ledger.kept import KEPT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

REOPENS = "Reopens"  # a rollback's trailer, with the ruling's ID


def reopened(store: Store) -> dict[int, int]:
    """Each such ruling's number, with that of the rollback, in the order of the rollbacks."""
    links = queries.links(store, REOPENS)
    undone = queries.undone(store) if links else {}
    rulings = ((queries.newest(store, id=name), seq) for name, seq in links if seq not in undone)
    return {ruling.seq: seq for ruling, seq in rulings if ruling}


def cancelled_steps(store: Store, rulings: dict[int, int]) -> set[tuple[int, str]]:
    """By number and path: what a ruling and its rollback did, if nothing was built on it."""
    found: set[tuple[int, str]] = set()
    for ruling, rollback in rulings.items():
        reviews = queries.changes(store, kind="review", after=ruling, before=rollback)
        kept = (value for c in reviews if c.seq not in rulings for value in c.trailers(KEPT))
        ruled_between = {value.partition(" ")[2] for value in kept}
        for step in queries.steps(store, seq=ruling):
            later = queries.steps(store, step.path, after=ruling, before=rollback + 1)
            left = [(s.seq, s.new) for s in later if (s.seq, s.path) not in found]
            if left == [(rollback, step.old)] and step.path not in ruled_between:
                found |= {(ruling, step.path), (rollback, step.path)}
    return found
