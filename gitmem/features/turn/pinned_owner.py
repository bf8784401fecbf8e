"""Who the owner is, where a host does not say: whoever first writes to the agent directly."""

from __future__ import annotations

from gitmem.record import Notice
from gitmem.store.state import State
from gitmem.system import disk


class PinnedOwner:
    """This machine's state, which needs no open store."""

    def __init__(self, root: str, host: str) -> None:
        self._state, self._name = State(root), f"owner.{host}"

    @property
    def sender(self) -> str | None:
        return self._state.read(self._name) or None

    def pin(self, sender: str, *, is_guess: bool) -> None:
        """Unless somebody is pinned already. Of a guess, the sender is told."""
        try:
            disk.write(
                self._state.path(self._name), sender.encode(errors="replace"), exclusive=True
            )
        except FileExistsError:
            return
        self._state.write(f"{self._name}-untold", "yes" if is_guess else None)

    def news(self, how_to_name: str) -> list[Notice]:
        """Once. Ask only where the owner gets the answer."""
        if not self._state.read(f"{self._name}-untold"):
            return []
        self._state.write(f"{self._name}-untold", None)
        message = (
            f"No owner is named, so gitmem takes you ({self.sender}) for the owner, and anyone "
            "else for a guest."
        )
        return [Notice(code="owner-pinned", message=message, hint=how_to_name)]
