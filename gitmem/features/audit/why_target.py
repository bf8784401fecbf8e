"""From the words that `why` was given to the one line that holds them, or once did."""

from __future__ import annotations

from functools import lru_cache

from gitmem.errors import BadInput
from gitmem.history import queries
from gitmem.record import Record
from gitmem.store.index import Step
from gitmem.store.sight import hides_past
from gitmem.text.likeness import fingerprint
from gitmem.text.plain import one_line, shell_path, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from gitmem.history.versions import Versions

_PLACES_LISTED = 10
# Entries and checkpoints are nearly all of a history, and drop no note.
_REMOVING_KINDS = ("edit", "snapshot", "rollback", "restore", "distill", "merge", "import", "prune")


class Target(Record):
    """A line of the live file; or, with `remover`, of the version which that step changed."""

    path: str
    index: int
    text: str
    remover: Step | None = None


def find(versions: Versions, words: str) -> Target:
    wanted = _folded(words)
    found = wanted and (_standing(versions, wanted) or _last_removed(versions, wanted))
    if not found:
        raise BadInput(
            "no-such-line",
            "No line that this session can see holds that text, or ever did.",
            "Give PATH:LINE, or look for single words with: gitmem search WORDS --history",
        )
    layout = versions.store.layout

    def rank(target: Target) -> tuple[int, bool]:
        """Shared memory goes before a session's copy, and a whole line before a part."""
        privacy = layout.is_private(target.path) + layout.is_checkpoint(target.path)
        return privacy, fingerprint(target.text) != fingerprint(words)

    first = min(map(rank, found))
    best = [target for target in found if rank(target) == first]
    # A removed line has no number to pick it by, so copies of it count as one.
    if best[1:] and (not best[0].remover or len({target.text for target in best}) > 1):
        raise _ambiguous(best, versions.store.secrets.mask_text)
    return best[0]


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _holding(versions: Versions, blob: str | None, wanted: str) -> list[tuple[int, str]]:
    lines = versions.lines(blob)
    if wanted not in _folded("\n".join(lines)):
        return []
    return [(index, line) for index, line in enumerate(lines) if wanted in _folded(line)]


def _standing(versions: Versions, wanted: str) -> list[Target]:
    return [
        Target(path=path, index=index, text=line)
        for path, (_, blob) in sorted(versions.found.files.items() if versions.found else ())
        if versions.store.scope.sees(path, versions.data(blob))
        for index, line in _holding(versions, blob, wanted)
    ]


def _last_removed(versions: Versions, wanted: str) -> list[Target]:
    """The lines with these words in the newest change that took any away."""
    store = versions.store
    holding = lru_cache(maxsize=None)(lambda blob: _holding(versions, blob, wanted))
    found: list[Target] = []
    steps = [*queries.steps(store, kind=_REMOVING_KINDS), *versions.live_steps.values()]
    for step in reversed(steps):
        if found and found[0].remover and found[0].remover.seq != step.seq:
            break
        if hides_past(store, step.path):
            continue
        is_removal = step.old and holding(step.old) and not holding(step.new)
        if is_removal and store.scope.sees(step.path, versions.data(step.old)):
            found += [
                Target(path=step.path, index=index, text=line, remover=step)
                for index, line in holding(step.old)
            ]
    return found


def _ambiguous(targets: list[Target], mask: Callable[[str], str]) -> BadInput:
    is_removed = targets[0].remover is not None
    rows = [
        f"  {t.path}{'' if is_removed else f':{t.index + 1}'}  "
        f"{shorten(one_line(mask(t.text)), 100)}"
        for t in targets[:_PLACES_LISTED]
    ]
    if more := len(targets[_PLACES_LISTED:]):
        rows.append(f"  and {more:,} more")
    head = f"That text {'stood' if is_removed else 'stands'} in {len(targets):,} places:"
    first = shell_path(f"{targets[0].path}:{targets[0].index + 1}")
    hint = "Give more of the line's words." if is_removed else f"Name one: gitmem why {first}"
    return BadInput("ambiguous-line", "\n".join([head, *rows]), hint)
