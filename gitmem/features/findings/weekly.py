"""The one line a week that says that review has something new. A turn only reads a small file."""

from __future__ import annotations

import time

from gitmem.text.plain import count
from gitmem.text.times import DAY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store

_KNOWN, _LOOKED, _UNTOLD = "review-known", "review-looked", "review-untold"  # state files


def begin_look(store: Store) -> bool:
    """Whether a week has passed. A look that is cut short waits for the next week too."""
    looked = store.state.read(_LOOKED) or ""
    if looked.isdecimal() and 0 <= time.time() - int(looked) < 7 * DAY:
        return False
    store.state.write(_LOOKED, str(int(time.time())))
    return True


def note_as_found(store: Store, ids: list[str]) -> None:
    known = (store.state.read(_KNOWN) or "").split()
    new = set(ids).difference(known)
    store.state.write(_UNTOLD, " ".join(sorted(new)) or None)


def note_as_seen(store: Store, ids: list[str]) -> None:
    if (known := " ".join(sorted(ids))) != (store.state.read(_KNOWN) or ""):
        store.state.write(_KNOWN, known)
    if store.state.read(_UNTOLD):
        store.state.write(_UNTOLD, None)


def line(store: Store, mark: bool = True) -> str | None:
    """Ask only where the owner gets the answer. The next look is a week after this line."""
    if not (new := (store.state.read(_UNTOLD) or "").split()):
        return None
    if mark:
        note_as_seen(store, [*new, *(store.state.read(_KNOWN) or "").split()])
        store.state.write(_LOOKED, str(int(time.time())))
    return f"Review has {count(len(new), 'new finding')} in what your agent loads."
