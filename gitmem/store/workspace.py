"""`Store`: one command's view of a workspace, and the door to everything in it."""

from __future__ import annotations

import os

from gitmem.errors import BadInput, GitmemError, Refused, StorageFault
from gitmem.store import settings
from gitmem.store.cache import Cache
from gitmem.store.layout import Layout
from gitmem.store.scope import Caller, Scope
from gitmem.store.settings import CONFIG_PATH, LOCAL_PATH, Settings
from gitmem.store.worktree import Worktree
from gitmem.system import disk
from gitmem.text.formats.keys import check_key
from gitmem.text.plain import shell_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

    from gitmem.git.commits import Commit, Draft
    from gitmem.git.objects import Objects
    from gitmem.git.refs import Refs
    from gitmem.git.trees import Item
    from gitmem.store.index import Index
    from gitmem.store.transaction import Transaction
    from gitmem.text.document import Document

    # Given outside edits, names those that raise an alarm and the files that lines moved to.
    Inspector = Callable[["Store", Mapping[str, bytes | None]], tuple[list[str], list[str]]]

GIT_DIR = ".gitmem/repo/.git"
_UNFINISHED = ("intent", "handover", "rewriting")  # state files of changes under way


def find_root(given: str | None) -> str:
    """The workspace at or above `given`, else `$GITMEM_DIR`, else the current folder."""
    named = given or os.environ.get("GITMEM_DIR")
    start = folder = os.path.realpath(os.path.expanduser(named or "."))
    if not os.path.isdir(start):
        raise BadInput("no-workspace", f"There is no folder {start}.", "Check the path.")
    while not os.path.isdir(f"{folder}/.gitmem"):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            raise BadInput(
                "no-workspace",
                f"There is no gitmem workspace in {start} or above it.",
                "Run `gitmem init` in your agent's workspace, or name one with -C DIR.",
            )
    return folder


class Store:
    """Most of it loads on first use: a `tick` needs little more than the settings.

    With `despite_faults`, broken settings or a missing history leave it open for reading.
    """

    def __init__(
        self,
        root: str,
        caller: Caller,
        inspector: Inspector | None = None,
        *,
        despite_faults: bool = False,
    ) -> None:
        self.root = root
        self.git_dir = f"{root}/{GIT_DIR}"
        self.caller = caller
        self.cache = Cache(f"{root}/.gitmem/cache")
        self.warnings: list[str] = []
        self.unknown_settings: list[str] = []
        self.packs_in_background = True
        self.longest_wait = float("inf")  # for the lock, where a turn is waiting too
        self.fault: GitmemError | None = None  # why nothing may be changed
        self._despite_faults = despite_faults
        self._inspector = inspector
        self._objects: Objects | None = None
        self._index: Index | None = None
        self._lock: int | None = None
        self._check_repository()
        self.use(self._load_settings())

    def use(self, new: Settings) -> None:
        """Work by these settings from here on."""
        self.settings = new
        self.layout = Layout(new)
        self.worktree = Worktree(self.root, self.layout)
        session = self.caller.session
        if session is None:
            session = os.environ.get("GITMEM_SESSION") or new.default_session or None
        checked = None if session is None else check_key(session)
        self.scope = Scope(self.layout, checked, self.caller.all_sessions)

    def close(self) -> None:
        if self._index:
            self._index.close()

    # Opening

    def _fail(self, fault: GitmemError) -> None:
        if not self._despite_faults:
            raise fault
        self.fault = self.fault or fault

    def _check_repository(self) -> None:
        owner = os.stat(f"{self.root}/.gitmem").st_uid
        if owner != os.geteuid():
            raise _foreign(self.root, owner)
        if not os.path.isfile(f"{self.git_dir}/HEAD"):
            problem = f"The history in {self.root}/.gitmem/repo is missing."
            hint = "Put that folder back from a backup, or start a new history with: gitmem init"
            self._fail(StorageFault("no-repository", problem, hint))
        if not os.path.exists(f"{self.root}/.gitmem/.gitignore"):
            disk.replace(f"{self.root}/.gitmem/.gitignore", b"*\n")

    def _load_settings(self) -> Settings:
        config = disk.read(f"{self.root}/{CONFIG_PATH}")
        if config is None:
            config = self._put_config_back()
        local = disk.read(f"{self.root}/{LOCAL_PATH}") or b""
        # Importing tomllib costs half a write, so its answer is kept for these exact bytes.
        valid_for = (config, local, tuple(vars(Settings())))
        values: dict[str, Any] | None = self.cache.load("settings", valid_for)
        if values is None:
            values = self._parsed(config, CONFIG_PATH) | self._parsed(local, LOCAL_PATH)
            if not self.fault:
                self.cache.save("settings", valid_for, values)
        if values.get("format", 1) != 1:
            from gitmem.text.formats.message import check_format

            check_format(values["format"])
        self.unknown_settings = [key for key, value in values.items() if value is None]
        return Settings(**{key: value for key, value in values.items() if value is not None})

    def _parsed(self, data: bytes, path: str) -> dict[str, Any]:
        try:
            return settings.parse(data, path)
        except BadInput as fault:
            self._fail(fault)
        # Never the defaults: only the recorded settings know where the private folders are.
        return settings.parse(self._recorded_config(), path) if path == CONFIG_PATH else {}

    def _put_config_back(self) -> bytes:
        config = self._recorded_config()
        disk.replace(f"{self.root}/{CONFIG_PATH}", config)
        return config

    def _recorded_config(self) -> bytes:
        item = self.recorded(CONFIG_PATH)
        if item is None:
            raise StorageFault("no-settings", f"{CONFIG_PATH} is missing.", "Run: gitmem init")
        return self.objects.read(item[1])

    def set_local(self, key: str, value: str) -> None:
        path = f"{self.root}/{LOCAL_PATH}"
        disk.replace(path, settings.with_value(disk.read(path), key, value))

    # This machine's state, kept beside the repository

    def state_path(self, name: str) -> str:
        return f"{self.git_dir}/gitmem/{name}"

    def read_state(self, name: str) -> str | None:
        data = disk.read(self.state_path(name))
        return None if data is None else data.decode(errors="replace")

    def write_state(self, name: str, text: str | None) -> None:
        if text is None:
            disk.remove(self.state_path(name))
        else:
            disk.replace(self.state_path(name), text.encode(errors="replace"))

    # History

    @property
    def objects(self) -> Objects:
        if self._objects is None:
            from gitmem.git.objects import Objects

            self._objects = Objects(self.git_dir)
            self._objects.mend = self._mend
        return self._objects

    @property
    def refs(self) -> Refs:
        from gitmem.git.refs import Refs

        return Refs(self.git_dir)

    @property
    def index(self) -> Index:
        """The history as a database, caught up with `main`."""
        if self._index is None:
            from gitmem.store.index import Index

            self._index = Index(self)
        self._index.catch_up()
        return self._index

    def commit(self, oid: str) -> Commit:
        from gitmem.git.commits import Commit

        return Commit(oid, self.objects.read(oid))

    def head(self) -> Commit | None:
        """The newest change; None only while `init` is making the first."""
        from gitmem.git.refs import MAIN
        from gitmem.text.formats.message import check_format

        oid = self.refs.read(MAIN)
        if oid is None:
            from gitmem.store.mending import mend_main

            oid = mend_main(self)
        head = self.commit(oid) if oid else None
        check_format(head and head.trailer("Gitmem-Format"))
        return head

    def recorded(self, path: str) -> Item | None:
        """The file as the newest change has it."""
        from gitmem.git.trees import lookup

        head = self.head()
        return lookup(self.objects, head.tree if head else None, path)

    def _mend(self) -> None:
        from gitmem.store.mending import mend_objects

        if hasattr(self, "worktree"):  # not while the settings themselves are being put back
            with self.locked():
                mend_objects(self)

    # Live files

    def read(self, path: str) -> Document:
        return self.document(self.worktree.read(path))

    def read_masked(self, path: str) -> bytes | None:
        data = self.worktree.read(path)
        return None if data is None else self.mask(data)

    def document(self, data: bytes | None) -> Document:
        from gitmem.text.document import Document

        return Document(data, None if data is None else self.mask(data))

    # Secrets

    def mask(self, data: bytes) -> bytes:
        from gitmem.text.secrets.masking import mask_bytes

        return mask_bytes(data, self.settings.allow_secrets)

    def mask_text(self, text: str) -> str:
        from gitmem.text.secrets.detect import mask

        return mask(text, self.settings.allow_secrets)

    def refuse_secrets(self, *texts: str | None) -> None:
        from gitmem.text.secrets.detect import find

        for text in texts:
            for secret in find(text or "", self.settings.allow_secrets):
                raise Refused(
                    "secret",
                    f"This looks like a secret ({secret.rule}), so nothing was written.",
                    "Note where it is kept instead. If it is no secret, add it to "
                    f"allow_secrets in {CONFIG_PATH}.",
                )

    # Changing

    def locked(self) -> _Locked:
        """Hold the writer's lock, after finishing or dropping an interrupted change."""
        return _Locked(self)

    def transaction(self) -> _InTransaction:
        return _InTransaction(self)

    def settle(self) -> None:
        """For a command that only reads: see an interrupted change through first."""
        if any(os.path.lexists(self.state_path(name)) for name in _UNFINISHED):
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

    def path_for(self, key: str, folder: str) -> str:
        """The session's file in `folder`, or the first free name for one."""
        from gitmem.text.formats.keys import file_stem, key_of

        for path in self.worktree.files_of(key, folder):
            return path
        number = 1
        while True:
            path = f"{folder}{file_stem(key)}{f'--{number}' if number > 1 else ''}.md"
            # A file that was deleted by accident keeps its name, so that it can come back.
            if not self.worktree.exists(path):
                item = self.recorded(path)
                if item is None or key_of(self.objects.read(item[1])) == key:
                    return path
            number += 1

    def draft(self, kind: str, gist: str, *trailers: tuple[str, str | None]) -> Draft:
        """A draft in the caller's name. Only the agent's own notes are presumed to be its."""
        from gitmem.git.commits import AGENT, NOBODY, Draft

        is_agents = kind in ("wal", "checkpoint", "proposal") or self.caller.origin is not None
        person = self.caller.person
        presumed = "agent-autonomous" if is_agents else "unknown"
        self.refuse_secrets(self.scope.session)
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

    def committed(self, commit: Commit) -> None:
        from gitmem.git.packing import start_if_due

        if self.packs_in_background:
            start_if_due(self)


class _Locked:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._is_outermost = False

    def __enter__(self) -> object:
        from gitmem.store import journal
        from gitmem.system import lock

        store = self._store
        if store.fault:
            raise store.fault
        if store._lock is None:
            disk.make_folders(store.state_path("")[:-1])
            seconds = min(store.settings.lock_seconds, store.longest_wait)
            store._lock = lock.acquire(store.state_path("lock"), seconds)
            self._is_outermost = True
            try:
                journal.recover(store)
            except BaseException:
                self.__exit__()
                raise
        return None

    def __exit__(self, *_: object) -> None:
        if self._is_outermost and self._store._lock is not None:
            os.close(self._store._lock)
            self._store._lock = None


class _InTransaction(_Locked):
    def __enter__(self) -> Transaction:
        from gitmem.store.transaction import Transaction

        super().__enter__()
        if self._is_outermost and os.path.lexists(self._store.state_path("handover")):
            from gitmem.store.handover import settle

            try:
                settle(Transaction(self._store))
            except BaseException:
                self.__exit__()
                raise
        return Transaction(self._store)


def _foreign(root: str, owner: int) -> StorageFault:
    """Even root is turned away: the files that it made would lock the owner out."""
    import pwd

    try:
        name = pwd.getpwuid(owner).pw_name
    except KeyError:
        name = f"#{owner}"
    return StorageFault(
        "other-owner",
        f"The workspace {root} is owned by another user ({name}).",
        f"Run gitmem as its owner: sudo -u {shell_word(name)} gitmem ...",
    )
