"""What a host puts before one prompt: the session's state, and the lines that bear on it."""

from __future__ import annotations

from gitmem.features.turn.startup import startup
from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.turn.startup import Startup
    from gitmem.store.workspace import Store


class Turn(Record):
    prompt: str = ""
    conversation: str | None = None  # the host's ID for it; another one is a new start
    shared: bool  # the owner's own chat, which gets shared notes and alarms
    max_chars: int
    delta: list[str] = []  # what the model has lost of the conversation


def turn_block(store: Store, turn: Turn) -> Startup:
    """For a host that forgets the block after each turn. Its text may be empty."""
    budget = min(turn.max_chars, store.settings.startup_chars)
    return startup(store, budget, turn.shared, turn.delta)


def expect_opening(store: Store) -> None:
    """The model is about to lose the conversation, so the next block is a whole one."""
    store.cache.reset(f"opened {store.scope.require_session()}")


def lines_for(store: Store, prompt: str) -> str:
    """For a host that keeps what it was given: only the lines that bear on the prompt."""
    return ""
