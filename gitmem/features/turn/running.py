"""What every command does first while a turn is running, whoever calls it.

Otherwise a command could record that turn's writes as nobody's, or go by settings that the agent
has just changed.
"""

from __future__ import annotations

import os

from gitmem.features.turn.open_turns import OpenTurns, least_trusted
from gitmem.store.settings import AGENTS_COPY, CONFIG_PATH, LOCAL_PATH, OWN_COPY
from gitmem.store.state import GIT_DIR, home_of
from gitmem.system import disk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.features.turn.open_turns import Turn
    from gitmem.store.scope import Caller
    from gitmem.store.workspace import Store


def settings_of(root: str) -> list[bytes | None]:
    home = home_of(root)
    return [disk.read(f"{home}/{path}") for path in (CONFIG_PATH, LOCAL_PATH)]


class RunningTurns:
    def __init__(self, root: str, caller: Caller) -> None:
        self._root, self._home, self._caller = root, home_of(root), caller
        self._turns = OpenTurns(root).all()
        self._foreign = least_trusted(self._turns)

    def put_settings_back(self) -> None:
        """Before the store is opened, since the agent's settings may not even open."""
        caller = self._caller
        if not self._turns or not (self._foreign or caller.in_turn or caller.in_agents_shell):
            return
        config, local = settings_of(self._root)
        # The newest turn began with settings that had passed this test.
        config_then, local_then = self._turns[-1].settings
        if (
            config is not None
            and config != config_then
            and config != (recorded := self._recorded())
        ):
            self._put_back(CONFIG_PATH, config, recorded)
        if local not in (
            local_then,
            disk.read(f"{self._home}/{LOCAL_PATH}{OWN_COPY}") or local_then,
        ):
            self._put_back(LOCAL_PATH, local, local_then)

    def _recorded(self) -> bytes | None:
        from gitmem.store.repo import Repo

        repo = Repo(f"{self._home}/{GIT_DIR}")
        entry = repo.recorded(CONFIG_PATH)
        return repo.objects.blob(entry and entry[1])

    def _put_back(self, path: str, agents: bytes | None, earlier: bytes | None) -> None:
        disk.replace(f"{self._home}/{path}{AGENTS_COPY}", agents or b"")
        disk.replace(f"{self._home}/{path}", earlier or b"")

    def entered(self, store: Store) -> Store:
        """The store for this caller, once all is recorded that somebody else's turn has written."""
        copy = f"{self._home}/{CONFIG_PATH}{AGENTS_COPY}"
        if store.fault or store.mode == "examining" or not self._turns:
            return store
        if os.path.exists(copy):
            self._hold_settings(store, copy)
        if self._foreign is None or self._caller.is_hook:
            return store
        from gitmem.features.turn.writes import record_known_writes

        record_known_writes(store)
        own = [turn for turn in self._turns if turn.session == store.scope.session]
        turn = least_trusted(own or (self._turns if self._caller.in_agents_shell else ()))
        return store.acting_as(source_trailers=turn.chat.source_trailers()) if turn else store

    def _hold_settings(self, store: Store, copy: str) -> None:
        from gitmem.features.inbox.held import hold

        turn: Turn = self._foreign or self._turns[-1]
        theirs = store.acting_as(session=turn.session, origin=turn.origin, person=None)
        hold(theirs, CONFIG_PATH, disk.read(copy), turn.chat.trailers())
        disk.remove(copy)
