"""Dropping from a ledger what nothing needs any more."""

from __future__ import annotations

from gitmem.note.change import END, Node, Version
from gitmem.note.reading import FRAMES, TOP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.history.ledger.state import FileLedger
    from gitmem.note.change import Tree

_LONGEST_POSITION = 24  # always adding at the top of a list would make them ever longer


def forget_losses(ledger: FileLedger, until: int) -> None:
    """Those up to that change, for which no alarm can be raised any more."""
    ledger.losses = {
        key: loss for key, loss in ledger.losses.items() if loss.seq > until or loss.is_dropped
    }


def tidy(ledger: FileLedger, *, may_be_ruled: bool) -> None:
    """`may_be_ruled` says that the file is ruled on once none of its lines waits."""
    if ledger.is_only_appended or ledger.is_forked:
        return
    now, waiting = ledger.now.tree, set(ledger.waiting().differing())
    ledger.losses = ledger.missing()
    if not waiting and may_be_ruled:
        if not ledger.losses:
            ledger.start_afresh()
            return
        ledger.ruled_blob = ledger.blob
        ledger.rule(now)
    losers = {loss.change for loss in ledger.losses.values()} if ledger.last_forms else ()
    ledger.last_forms = {
        key: last
        for key, last in ledger.last_forms.items()
        if last[0] in losers and key in now and key not in waiting
    }
    needed = _needed(ledger)
    ledger.gone = {key: node for key, node in ledger.gone.items() if key in needed}
    known = waiting | ledger.gone.keys()
    ledger.came = {key: marks for key, marks in ledger.came.items() if key in known}
    ledger.went = {key: marks for key, marks in ledger.went.items() if key in known}
    ledger.corrected = {key: text for key, text in ledger.corrected.items() if key in waiting}
    ledger.spacings = {key: cause for key, cause in ledger.spacings.items() if cause in known}
    ledger.replaced = {k: was for k, was in ledger.replaced.items() if k in now and was in known}
    ledger.parted = {
        key: was
        for key, was in ledger.parted.items()
        if key in now and not known.isdisjoint((key, was.above, now[key].above))
    }
    ledger.stubs &= ledger.replaced.keys()
    ledger.doubles &= waiting
    ledger.condemned &= waiting & now.keys()
    causes = waiting | ledger.losses.keys()
    slides = {key: [row for row in slid if row[0] in causes] for key, slid in ledger.slides.items()}
    ledger.slides = {key: slid for key, slid in slides.items() if slid and key in now}
    if max(len(node.position) for node in now.values()) > _LONGEST_POSITION:
        _renumber(ledger)


def _needed(ledger: FileLedger) -> set[int]:
    """The lines that are gone and may return, with all that those hang on."""
    now, ruled, gone = ledger.now.tree, ledger.ruled, ledger.gone
    earlier = [node for slid in ledger.slides.values() for _, node in slid]
    earlier += [Node(*last) for _, last in ledger.last_forms.values()]
    pending = {*ledger.losses, *ruled, *{node.parent for node in (*ruled.values(), *earlier)}}
    found = {TOP, END}
    while pending := (pending & gone.keys()).difference(found, now):
        found |= pending
        pending = {gone[key].parent for key in pending}
    return found | {
        k for k, n in gone.items() if n.kind in FRAMES and n.parent in found and k not in now
    }


def _renumber(ledger: FileLedger) -> None:
    now = ledger.now
    slid = [node for rows in ledger.slides.values() for _, node in rows]
    nodes = (*now.tree.values(), *ledger.ruled.values(), *ledger.gone.values(), *slid)
    numbers = {p: (n,) for n, p in enumerate(sorted({node.position for node in nodes}))}

    def short(node: Node) -> Node:
        return node._replace(position=numbers[node.position])

    def shortened(tree: Tree) -> Tree:
        return {key: node if key == END else short(node) for key, node in tree.items()}

    ledger.gone, ledger.last_forms = shortened(ledger.gone), {}
    ledger.slides = {k: [(c, short(n)) for c, n in rows] for k, rows in ledger.slides.items()}
    version = Version(shortened(now.tree), now.note, now.keys)
    ledger.move_to(ledger.blob, version, shortened(ledger.ruled))
