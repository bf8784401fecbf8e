"""What one of `check`'s examinations reports."""

import os
import time
from collections.abc import Callable, Iterable

from gitmem.record import Record
from gitmem.store.workspace import Store
from gitmem.text.plain import shell_word

REPAIR = "Run: gitmem check --repair"
_NAMED = 3


class Problem(Record):
    """`mend` runs under the lock. After a problem that `blocks`, history cannot be trusted."""

    code: str
    message: str
    hint: str = REPAIR
    mend: Callable[[], object] | None = None
    blocks: bool = False


def some(names: Iterable[str]) -> str:
    """The first few names, and how many are left out."""
    ordered = sorted(names)
    rest = len(ordered) - _NAMED
    return ", ".join(ordered[:_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")


def for_each(action: Callable[[str], object], names: Iterable[str]) -> None:
    for name in names:
        action(name)


def start_afresh(store: Store) -> str:
    """The way out when history is beyond repair."""
    history = os.path.dirname(store.git_dir)
    wreck = f"{history}-damaged-{time.strftime('%Y%m%d-%H%M%S')}"
    return (
        "To start afresh, keeping your notes and the damaged history: "
        f"mv {shell_word(history)} {shell_word(wreck)} && gitmem init {shell_word(store.root)}"
    )
