"""A line that another file has gained, and still has, was moved and not lost."""

from __future__ import annotations

from gitmem.features.watchdog.baseline import key_in
from gitmem.history import queries
from gitmem.text.lines import likeness
from gitmem.text.lines.difference import Difference
from gitmem.text.lines.phrases import is_distinctive
from gitmem.text.outline import generated_blocks, is_prose

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.watchdog.losses import Loss
    from gitmem.history.versions import Versions


def excuse_moves(versions: Versions, shrunk: list[Loss], since: int) -> None:
    versions.with_all_edits()
    first: dict[str, str | None] = {}
    for step in [*queries.steps(versions.store, after=since), *versions.live_steps.values()]:
        first.setdefault(step.path, step.old)
    found = versions.found.files if versions.found else {}
    layout = versions.store.layout
    now = {path: found[path][1] for path in first if path in found}
    created = [path for path in now if first[path] is None and not layout.is_checkpoint(path)]
    _follow_rename_chains(versions, shrunk, created)
    _follow_renames(versions, [loss for loss in shrunk if not loss.is_renamed], first, now)
    # A checkpoint only quotes.
    gainers = [path for path in now if first[path] != now[path] and not layout.is_checkpoint(path)]
    losers = [loss for loss in shrunk if loss.lost]
    if not losers or {loss.home for loss in losers} == set(gainers) == {losers[0].home}:
        return
    gained = [
        (path, line) for path in gainers for line in _gained(versions, path, first[path], now[path])
    ]
    gone = [(loss, index) for loss in losers for index in loss.lost] if gained else []
    pairs = likeness.moves(
        {number: loss.sides.old[index] for number, (loss, index) in enumerate(gone)},
        {number: text for number, (_, text) in enumerate(gained)},
    )
    for number, position in pairs.items():
        (loss, index), (path, text) = gone[number], gained[position]
        difference = Difference(loss.sides.old[index], text)
        is_same = not (difference.facts or difference.is_cut)
        if is_same and path != loss.home and _is_found_in(versions, loss, path):
            loss.moved[index] = path
    for loss in losers:
        # A few short words are in many notes, unless most lines around them went along.
        if 2 * len(loss.moved) < len(loss.lost):
            old = loss.sides.old
            loss.moved = {i: path for i, path in loss.moved.items() if is_distinctive(old[i])}
        if loss.moved:
            loss.weigh()


def _gained(versions: Versions, path: str, old: str | None, new: str) -> list[str]:
    """A log, or a block that a host generates, may quote a line but does not keep it."""
    sides = versions.sides(old, new)
    if not is_prose(path, sides.new):
        return []
    generated = {index for block in generated_blocks(sides.new) for index in block}
    return [sides.new[index] for index in sides.added if index not in generated]


def _is_found_in(versions: Versions, loss: Loss, path: str) -> bool:
    """Whether those who read the file that lost a line may read the one that has it."""
    if not versions.store.layout.is_private(path):
        return True
    key = key_in(versions.lines(versions.current(path)))
    return versions.store.layout.is_private(loss.path) and key == loss.baseline.key


def _follow_renames(
    versions: Versions, shrunk: list[Loss], first: dict[str, str | None], now: dict[str, str]
) -> None:
    """A renamed file has lost nothing by that, but still lacks what it had lost before."""
    deleted = {loss.path: loss for loss in shrunk if loss.current is None and not loss.is_displaced}
    arrived = {path: blob for path, blob in now.items() if first[path] != blob}
    last = {path: loss.last_version for path, loss in deleted.items()}
    for path, target in versions.renames_between(last, arrived).items():
        loss = deleted[path]
        if loss.baseline.missed and _is_found_in(versions, loss, target):
            loss.is_renamed = True
            loss.compare_with(target)
        elif loss.source == now[target]:  # else each line has to be found
            loss.is_renamed, loss.moved, loss.lost = True, dict.fromkeys(loss.lost, target), []
            del now[target]


def _follow_rename_chains(versions: Versions, shrunk: list[Loss], created: list[str]) -> None:
    """After a -> b -> c, b is not a loss if all its lines are in a newly created file."""
    passing = [loss for loss in shrunk if loss.first is None and loss.current is None]
    holders = {
        line: path
        for path in (created if passing else ())
        for line in versions.lines(versions.current(path))
    }
    for loss in passing:
        homes = {index: holders.get(loss.sides.old[index], "") for index in loss.lost}
        if homes and all(p and _is_found_in(versions, loss, p) for p in set(homes.values())):
            loss.is_renamed, loss.moved, loss.lost = True, homes, []
