"""A line that another file has gained, and still has, was moved and not lost."""

from __future__ import annotations

from collections import Counter
from itertools import pairwise

from gitmem.features.watchdog.gains import Gains
from gitmem.history import queries
from gitmem.text import likeness
from gitmem.text.difference import Difference
from gitmem.text.formats.keys import key_in
from gitmem.text.markdown import heading_level
from gitmem.text.phrases import is_distinctive

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.watchdog.losses import Loss
    from gitmem.history.versions import Versions


def excuse_moves(versions: Versions, shrunk: list[Loss]) -> None:
    gains = Gains(versions)
    for since in {loss.since for loss in shrunk}:
        _excuse_since(versions, gains, [loss for loss in shrunk if loss.since == since], since)
    gains.save()


def _excuse_since(versions: Versions, gains: Gains, shrunk: list[Loss], since: int) -> None:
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
    gained = [(path, line) for path in gainers for line in gains.of(path, first[path], now[path])]
    if not gained:
        return
    _find_word_for_word(versions, losers, gained)
    _find_reworded(versions, losers, gained)
    for loss in losers:
        if loss.moved:
            loss.moved = _without_chance_matches(loss)
            loss.weigh()


def _without_chance_matches(loss: Loss) -> dict[int, str]:
    """`- Status: paid` is in many notes, so it moved only if the lines around it did."""
    old, found = loss.lines, loss.moved
    uses = Counter(map(str.strip, old))
    is_most = 2 * len(found) > sum(not heading_level(old[index]) for index in loss.lost)
    moved = {
        index: path
        for index, path in found.items()
        if (is_distinctive(old[index]) and uses[old[index].strip()] == 1)
        or (is_most and not old[index][0].isspace())
    }
    filled = [index for index, line in enumerate(old) if line.strip()]
    for order in (filled, filled[::-1]):
        for beside, index in pairwise(order):
            # A nested line belongs to what is above it.
            is_tied = beside < index or not old[index][0].isspace()
            if is_tied and index in found and moved.get(beside) == found[index]:
                moved[index] = found[index]
    return moved


def _find_word_for_word(
    versions: Versions, losers: list[Loss], gained: list[tuple[str, str]]
) -> None:
    """Several files may have given one line to the same file."""
    holders: dict[int, list[str]] = {}
    for path, line in gained:
        holders.setdefault(likeness.fingerprint(line), []).append(path)
    for loss in losers:
        free: dict[int, list[str]] = {}
        for index in loss.lost:
            if (mark := likeness.fingerprint(loss.lines[index])) not in free:
                free[mark] = [p for p in holders.get(mark, ()) if _is_found_in(versions, loss, p)]
            if free[mark]:
                loss.moved[index] = free[mark].pop(0)


def _find_reworded(versions: Versions, losers: list[Loss], gained: list[tuple[str, str]]) -> None:
    taken = {loss.lines[index] for loss in losers for index in loss.moved}
    gone = [(loss, index) for loss in losers for index in loss.lost if index not in loss.moved]
    pairs = likeness.rewordings(
        {number: loss.lines[index] for number, (loss, index) in enumerate(gone)},
        {number: line for number, (_, line) in enumerate(gained) if line not in taken},
    )
    for number, position in pairs.items():
        (loss, index), (path, line) = gone[number], gained[position]
        difference = Difference(loss.lines[index], line)
        if not (difference.facts or difference.is_cut) and _is_found_in(versions, loss, path):
            loss.moved[index] = path


def _is_found_in(versions: Versions, loss: Loss, path: str) -> bool:
    """Whether those who read the file that lost a line may read the one that has it."""
    if path == loss.home or not versions.store.layout.is_private(path):
        return path != loss.home
    key = key_in(versions.lines(versions.current(path)))
    return versions.store.layout.is_private(loss.path) and key == loss.key


def _follow_renames(
    versions: Versions, shrunk: list[Loss], first: dict[str, str | None], now: dict[str, str]
) -> None:
    """A renamed file has lost nothing by that, but still lacks what it had lost before."""
    deleted = {loss.path: loss for loss in shrunk if loss.current is None and not loss.is_displaced}
    arrived = {path: blob for path, blob in now.items() if first[path] != blob}
    last = {path: loss.last_version for path, loss in deleted.items()}
    for path, target in versions.renames_between(last, arrived).items():
        loss = deleted[path]
        if loss.has_earlier_losses and _is_found_in(versions, loss, target):
            loss.is_renamed = True
            loss.compare_with(target)
        elif (
            loss.last_version == now[target] and not loss.has_earlier_losses
        ):  # else each line has to be found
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
        homes = {index: holders.get(loss.lines[index], "") for index in loss.lost}
        if homes and all(p and _is_found_in(versions, loss, p) for p in set(homes.values())):
            loss.is_renamed, loss.moved, loss.lost = True, homes, []
