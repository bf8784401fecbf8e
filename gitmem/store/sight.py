"""What is kept from a chat that is not the owner's, beyond the audiences of `scope.py`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.store.workspace import Store


def is_loaded(store: Store, path: str) -> bool:
    """Whether this file is among the agent's orders, or is its long-term memory."""
    return store.layout.is_orders_or_long_term(path)


def is_always_loaded(store: Store, path: str) -> bool:
    """A skill or a command is read only when it is used."""
    return is_loaded(store, path) and not store.layout.is_skill(path)


def is_others_chat(store: Store) -> bool:
    """Whether the caller is in a host's chat that somebody else than the owner may read."""
    key = store.scope.session or ""
    return not store.scope.is_owners and (key.startswith("agent:") or key == "global")


def hides_past(store: Store, path: str) -> bool:
    """Whether the caller may not see what went from this file: the owner took it out of sight."""
    return is_others_chat(store) and is_loaded(store, path)
