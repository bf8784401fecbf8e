"""Keeping, undoing and restoring some of a ledger's lines, and naming them for a trailer."""

from __future__ import annotations

from gitmem.history.ledger import kept
from gitmem.note.apply import KEEP_LATER, apply
from gitmem.note.change import END, Change, Node, Version, just_before
from gitmem.note.reading import FRAMES, FRONT_MATTER, HEADINGS, INSIDE, TOP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from gitmem.history.ledger.kept import Mark
    from gitmem.history.ledger.state import FileLedger
    from gitmem.note.apply import Merged
    from gitmem.note.change import Tree


def marks_of(ledger: FileLedger) -> tuple[dict[int, list[Mark]], dict[int, list[Mark]]]:
    """For all that can be ruled on: who wrote the present form, and who removed an earlier."""
    now, unknown = ledger.now.tree, [kept.UNKNOWN_MARK]
    keys = ledger.differences()
    came = {key: ledger.came.get(key) or unknown for key in keys if key in now}
    went = {key: ledger.went[key] for key in came if ledger.went.get(key)}
    absent = [*(key for key in keys if key not in now), *ledger.missing()]
    return came, went | {key: ledger.went.get(key) or unknown for key in absent}


def names_of(ledger: FileLedger, keys: Collection[int], lost: Collection[int], live: str) -> str:
    came, went = marks_of(ledger)
    sides = ((kept.ADDED, came, keys), (kept.REMOVED, went, keys), (kept.LOST, went, lost))
    return ",".join(name for side in sides for name in kept.names_of(*side, live))


def keep_named(ledger: FileLedger, names: str) -> None:
    came, went = marks_of(ledger)
    written, removed = kept.named(names, kept.ADDED, came), kept.named(names, kept.REMOVED, went)
    now, ruled = ledger.now.tree, dict(ledger.ruled)
    # Whoever ruled may have been shown a rewording as a removal and an addition.
    for key in (written ^ removed) & came.keys() & went.keys() & ruled.keys():
        if ruled[key].says_the_same(now[key]):
            written.add(key)
        elif key in removed:
            ledger.gone[key] = ruled.pop(key)
        else:
            ledger.rule(ruled)
            earlier, ledger.unused_key = ledger.unused_key, ledger.unused_key + 1
            ruled[earlier] = ruled[key]._replace(position=just_before(ruled[key].position))
            ledger.went[earlier] = ledger.went.pop(key)
    ledger.rule(ruled)
    keep(ledger, written | (removed - now.keys()))


def keep(ledger: FileLedger, keys: Collection[int]) -> None:
    """An undone heading that was left for these lines is kept with them."""
    now, ruled = ledger.now.tree, ledger.ruled
    chosen = set(keys)
    for key in keys if ledger.condemned else ():
        while key in now and (key := now[key].parent) in ledger.condemned:
            chosen.add(key)
    # A parent that later returns for another line does so as it was ruled on, kept or not.
    ledger.gone = ledger.gone | {key: ruled[key] for key in chosen if key in ruled}
    ledger.rule(ledger.waiting().only(chosen).after.tree)
    for key in chosen:
        for known in (ledger.came, ledger.corrected):
            known.pop(key, None)
        # Keeping a line on one machine does not accept its loss on another.
        if not (ledger.is_forked and key in now and key in ledger.losses):
            ledger.went.pop(key, None)
            ledger.losses.pop(key, None)


def undoing(ledger: FileLedger, keys: Collection[int], lost: Collection[int] = ()) -> Change:
    """From the present note to one without these differences, and with these lost lines."""
    now, waiting = ledger.now.tree, ledger.waiting()
    returning = with_what_they_need(ledger, lost)
    stubs = {stub for stub in ledger.stubs if ledger.replaced[stub] in returning}
    chosen = {*keys, *returning, *stubs, *(ledger.condemned if keys else ())}
    earlier = {key: node for key, node in ledger.ruled.items() if key not in stubs}
    earlier |= {key: ledger.gone[key] for key in returning}
    causes = {ledger.losses[key].change for key in returning if key in ledger.losses}
    for key, (change_id, last) in ledger.last_forms.items():
        if change_id in causes and key not in chosen:
            chosen.add(key)
            earlier[key] = Node(*last)
    framed = {node.parent for node in earlier.values() if node.kind in FRAMES}
    for key, node in ledger.gone.items():
        if node.kind in FRAMES and key not in now and node.parent in returning:
            earlier |= {} if node.parent in framed else {key: node}
            framed.add(node.parent)
    slides = dict(waiting.slides)
    for key, slid in ledger.slides.items():
        undone = [(cause, node) for cause, node in slid if cause in chosen]
        if key in now and key not in chosen and undone:
            slides[key], node = undone[0]
            earlier[key] = now[key].placed_as(node)
    context = [ledger.gone, ledger.ruled]
    change = Change(Version(earlier), ledger.now, slides, ledger.spacings, context)
    change = change.inverse().only(chosen)
    # These are of many versions, so one that stood elsewhere says nothing of its neighbours.
    tree = change.after.tree
    parted = {k: was for k, was in ledger.parted.items() if tree.get(k, was).parent == was.parent}
    change.context = [*change.context, parted]
    return change


def undo(ledger: FileLedger, keys: Collection[int], lost: Collection[int] = ()) -> Merged:
    return apply(undoing(ledger, keys, lost), ledger.note_of(ledger.blob), KEEP_LATER)


def with_what_they_need(ledger: FileLedger, lost: Collection[int]) -> set[int]:
    """Lost lines with their parents, and with the marks and rules that went along with them."""
    if not lost:
        return set()
    gone, now = ledger.gone, ledger.now.tree
    found = with_parents(gone, now, lost)
    others = (key for key, loss in ledger.losses.items() if not loss.counts)
    along = [key for key in others if key not in found and key not in now]
    if not along:
        return found - {END}
    for keys in (along, along[::-1]):
        below = {gone[key].above for key in found}
        for key in keys:
            node = gone[key]
            is_part = node.kind in (INSIDE, *FRAMES) and node.parent in found
            is_beside = node.above in found or key in below
            if is_part or (is_beside and node.kind not in HEADINGS):
                found.add(key)
                below.add(node.above)
    return with_parents(gone, now, found) - {END}


def with_parents(gone: Tree, now: Tree, keys: Iterable[int]) -> set[int]:
    found: set[int] = set()
    while keys := set(keys).difference(found, now, [TOP]):
        found |= keys
        keys = {gone[key].parent for key in keys}
    return found


def lost_front_matter(ledger: FileLedger, keys: Iterable[int]) -> list[int]:
    """Those of these lines that were front matter."""
    trees = (ledger.now.tree, ledger.gone)
    found = []
    for key in keys:
        node = ledger.gone[key]
        while node.kind in (INSIDE, *FRAMES):
            node = next(tree[node.parent] for tree in trees if node.parent in tree)
        if node.kind == FRONT_MATTER:
            found.append(key)
    return found
