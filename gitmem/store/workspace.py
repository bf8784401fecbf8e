"""`Store`: one command's view of a workspace, and the door to everything in it."""

from __future__ import annotations

import os

from gitmem.errors import BadInput, GitmemError, StorageFault
from gitmem.store import settings
from gitmem.store.scope import Caller, Scope
from gitmem.store.settings import CONFIG_PATH, LOCAL_PATH, Settings
from gitmem.store.state import has_history
from gitmem.store.storage import Shared, Storage
from gitmem.store.users_git import keep_bare, refuse_pushes
from gitmem.system import disk, process
from gitmem.text.formats.keys import check_key
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from contextlib import AbstractContextManager
    from typing import Any, Literal

    from gitmem.git.commits import Draft
    from gitmem.store.index import Index
    from gitmem.store.locking import Locked
    from gitmem.store.repo import Repo
    from gitmem.store.transaction import BaseTransaction

    # Given outside edits, names those that raise an alarm and the files that lines moved to.
    Inspector = Callable[["Store", Mapping[str, bytes | None]], tuple[list[str], list[str]]]
    Mode = Literal["working", "reading", "examining"]

    class Transaction(BaseTransaction):
        """For annotations: a transaction from `Store.transaction`, whose `store` is that store."""

        store: Store


_UNFINISHED = ("intent", "handover", "rewriting")  # state files of changes under way
FATAL_CODES = ("other-owner", "newer-format", "busy")  # no mode opens a store past these


def find_root(given: str | None) -> str:
    """The workspace at or above `given`, else `$GITMEM_DIR`, else the current folder."""
    named = given or os.environ.get("GITMEM_DIR")
    start = folder = os.path.realpath(os.path.expanduser(named or "."))
    if not (os.path.isdir(start) or has_history(start)):
        raise BadInput("no-workspace", f"There is no folder {start}.", "Check the path.")
    while not has_history(folder):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            raise BadInput(
                "no-workspace",
                f"There is no gitmem workspace in {start} or above it.",
                "Run `gitmem init` in your agent's workspace, or name one with -C DIR.",
            )
    return folder


class _Shared(Shared):
    """What a store has in common with those that `acting_as` derives from it."""

    index: Index | None = None


class Store(Storage):
    """A workspace's storage as one caller sees it, with its lock and its history.

    In the mode `working`, broken settings or a missing history are errors. In `reading` they
    are kept as `fault`, and nothing may be changed. `examining` is for `check`: the store opens
    in any state, and heals no object unless it is asked to.
    """

    shared: _Shared

    def __init__(
        self, root: str, caller: Caller, inspector: Inspector | None = None, mode: Mode = "working"
    ) -> None:
        super().__init__(root, _Shared())
        self.mode = mode
        self.unknown_settings: list[str] = []
        self.longest_wait = float("inf")  # for the lock, where a turn is waiting too
        self.fault: GitmemError | None = None
        self._caller = caller
        self._inspector = inspector
        self._check_repository()
        self.use(self._examine_settings() if mode == "examining" else self._load_settings())

    @property
    def caller(self) -> Caller:
        return self._caller

    def acting_as(self, **changes: Any) -> Store:
        """The same workspace, lock and warnings, for a caller who differs in these fields."""
        other = object.__new__(Store)
        vars(other).update(vars(self), _caller=self._caller.replace(**changes))
        other.use(self.settings)
        return other

    def beside(self, root: str) -> Store:
        """Another folder of the same project, for the same caller and session. Close it."""
        other = Store(
            root, self._caller.replace(session=self.scope.session), self._inspector, self.mode
        )
        other.warnings, other.made = self.warnings, self.made
        other.longest_wait = self.longest_wait
        return other

    def use(self, new: Settings) -> None:
        super().use(new)
        session = self.caller.session
        if session is None:
            chats = [profile.shell_session for profile in self.profiles.values()]
            named = (os.environ.get("GITMEM_SESSION"), *chats, new.default_session)
            session = next(filter(None, named), None)
        checked = None if session is None else check_key(session)
        caller = self.caller
        is_at_terminal = checked is None and caller.via == "terminal"
        is_owners = caller.in_owners_chat or is_at_terminal or checked == new.default_session
        self.scope = Scope(self.layout, checked, caller.all_sessions, is_owners, caller.has_guests)

    # History

    @property
    def index(self) -> Index:
        """The history as a database, caught up with `main`. Ask it through `history.queries`."""
        if self.shared.index is None:
            from gitmem.store.index import Index  # SQLite: a write does without

            self.shared.index = Index(self, self.caller.can_wait, self.report)
        self.shared.index.catch_up()
        return self.shared.index

    def _open_repo(self) -> Repo:
        """One that heals itself, which takes the lock."""
        repo = super()._open_repo()
        repo.mend_main, repo.objects.mend = self._mend_main, self._mend_objects
        return repo

    def _mend_main(self) -> str | None:
        from gitmem.store.mending import mend_main

        return mend_main(self, self.locked)

    def _mend_objects(self) -> None:
        from gitmem.store.mending import mend_objects

        # Nothing is mended while the settings themselves are being put back.
        if self.mode != "examining" and hasattr(self, "worktree"):
            with self.locked():
                mend_objects(self)

    def close(self) -> None:
        if self.shared.index:
            self.shared.index.close()
            self.shared.index = None
        super().close()

    # Opening

    def _fail(self, fault: GitmemError) -> None:
        if self.mode != "reading":
            raise fault
        self.fault = self.fault or fault

    def _check_repository(self) -> None:
        if owner := process.other_owner(f"{self.home}/.gitmem"):
            # Even root is turned away: the files that it made would lock the owner out.
            raise StorageFault(
                "other-owner",
                f"The workspace {self.root} is owned by another user ({owner}).",
                f"Run gitmem as its owner: sudo -u {shell_word(owner)} gitmem ...",
            )
        can_be_mended = self.mode == "examining" and os.path.isdir(f"{self.git_dir}/objects")
        if not (os.path.isfile(f"{self.git_dir}/HEAD") or can_be_mended):
            problem = f"The history in {self.home}/.gitmem/repo is missing."
            hint = "Put that folder back from a backup, or start a new history with: gitmem init"
            self._fail(StorageFault("no-repository", problem, hint))
        if not os.path.exists(f"{self.home}/.gitmem/.gitignore"):
            disk.replace(f"{self.home}/.gitmem/.gitignore", b"*\n")
        keep_bare(self.git_dir)
        refuse_pushes(self.root)

    def _examine_settings(self) -> Settings:
        """The settings, or the defaults and a `fault` that says why."""
        self.use(Settings())  # putting the settings back may need the lock
        try:
            found = self._load_settings()
        except GitmemError as fault:
            if fault.code in FATAL_CODES:
                raise
            self.fault = fault
            return Settings()
        try:
            check_key(found.default_session or "none")
        except BadInput as fault:
            hint = f"Correct default_session in {LOCAL_PATH}."
            self.fault = BadInput("bad-settings", fault.message, hint)
            return found.replace(default_session="")
        return found

    def _load_settings(self) -> Settings:
        config = disk.read(f"{self.home}/{CONFIG_PATH}")
        if config is None:
            config = self._put_config_back()
        local = disk.read(f"{self.home}/{LOCAL_PATH}") or b""
        # Importing tomllib costs half a write, so its answer is kept for these exact bytes.
        valid_for = (config, local, tuple(vars(Settings())))
        values: dict[str, Any] | None = self.cache.load("settings", valid_for)
        if values is None:
            values = self._parsed(config, CONFIG_PATH) | self._parsed(local, LOCAL_PATH)
            if not self.fault:
                self.cache.save("settings", valid_for, values)
        self.unknown_settings = [key for key, value in values.items() if value is None]
        return settings.from_values(values)

    def _parsed(self, data: bytes, path: str) -> dict[str, Any]:
        try:
            return settings.parse(data, path)
        except BadInput as fault:
            self._fail(fault)
        # Never the defaults: only the recorded settings know where the private folders are.
        return settings.parse(self._recorded_config(), path) if path == CONFIG_PATH else {}

    def _put_config_back(self) -> bytes:
        config = self._recorded_config()
        disk.replace(f"{self.home}/{CONFIG_PATH}", config)
        return config

    def _recorded_config(self) -> bytes:
        item = self.repo.recorded(CONFIG_PATH)
        if item is None:
            raise StorageFault("no-settings", f"{CONFIG_PATH} is missing.", "Run: gitmem init")
        return self.repo.objects.read(item[1])

    def set_local(self, key: str, value: str) -> None:
        path = f"{self.home}/{LOCAL_PATH}"
        disk.replace(path, settings.with_value(disk.read(path), key, value))

    # Changing

    def locked(self) -> Locked:
        """Hold the writer's lock, after finishing or dropping an interrupted change."""
        from gitmem.store.locking import Locked

        return Locked(self, self._seconds_for_lock())

    def transaction(self) -> AbstractContextManager[Transaction, None]:
        from gitmem.store.locking import InTransaction

        # The transaction keeps the store that it is given, so its `store` is a `Store`.
        return InTransaction(self, self._seconds_for_lock(), self.inspect_edits)  # type: ignore[return-value]

    def _seconds_for_lock(self) -> float:
        """Raises the fault of a store that may only be read."""
        if self.fault and self.mode != "examining":
            raise self.fault
        return min(self.settings.lock_seconds, self.longest_wait)

    def settle(self) -> None:
        """For a command that only reads: see an interrupted change through first."""
        if any(os.path.lexists(self.state.path(name)) for name in _UNFINISHED):
            with self.transaction():
                pass

    def catch_up(self) -> None:
        """Index history before taking the lock, so that a first indexing holds up no writer."""
        self.settle()
        self.index.catch_up()

    def report(self, task: str, done: int, total: int) -> None:
        """Tell whoever waits how far long work has come."""
        if self.caller.progress:
            self.caller.progress(task, done, total)

    def draft(self, kind: str, gist: str, *trailers: tuple[str, str | None]) -> Draft:
        """A draft in the caller's name. Only the agent's own notes are presumed to be its."""
        from gitmem.git.commits import AGENT, NOBODY, Draft

        is_agents = kind in ("wal", "checkpoint", "proposal") or self.caller.origin is not None
        person = self.caller.person
        presumed = "agent-autonomous" if is_agents else "unknown"
        self.secrets.refuse(self.scope.session)
        return Draft(
            kind=kind,
            gist=gist,
            origin=self.caller.origin or ("human-directed" if person else presumed),
            author=person or (AGENT if is_agents else NOBODY),
            session=self.scope.session,
            trailers=list(trailers),
        )

    def inspect_edits(self, edits: Mapping[str, bytes | None]) -> tuple[list[str], list[str]]:
        try:
            return self._inspector(self, edits) if self._inspector else ([], [])
        except StorageFault as fault:  # the watchdog never blocks a write
            self.warnings.append(f"An outside edit could not be examined: {fault.message}")
            return [], []
