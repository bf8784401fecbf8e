"""OpenClaw's agents: where each works, keeps its transcripts, and how much it loads."""

from __future__ import annotations

import os

from gitmem.hosts.openclaw.config import Config, inside
from gitmem.hosts.openclaw.installation import agents_folder, of_store
from gitmem.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from gitmem.hosts.openclaw.installation import Installation
    from gitmem.store.cache import Cache
    from gitmem.store.workspace import Store

MAIN = "main"
_CACHE = "openclaw-agents-2"
_DATABASE = "openclaw-agent.sqlite"
_FILE_CAP, _TOTAL_CAP = 20_000, 60_000


class Agent(Record):
    id: str
    workspace: str | None  # None if nothing says where
    databases: list[str]  # where its transcripts may be, likeliest first
    indexes: list[str]  # the same for `sessions.json`, which has the archives beside it
    folder: str  # its own, which has the skills that it writes
    runs_claude: bool = False  # any of its models is on the runtime `claude-cli`
    cwd: str | None = None
    main_key: str = MAIN
    sandbox_mode: str = "off"  # or "non-main", "all"
    sandbox_mount: str | None = None  # where a sandbox has the workspace, if it may write there
    file_cap: int = _FILE_CAP
    total_cap: int = _TOTAL_CAP

    def is_sandboxed(self, key: str) -> bool:
        is_main = key.lower() in ("global", f"agent:{self.id}:{self.main_key}")
        return self.sandbox_mode == "all" or (self.sandbox_mode == "non-main" and not is_main)


def folder_name(agent: str) -> str:
    """An agent's ID, made safe the way OpenClaw does it."""
    safe = "".join(c if c.isascii() and (c.isalnum() or c == "_") else "-" for c in agent.lower())
    return safe.strip("-")[:64] or MAIN


def named_in(key: str) -> str | None:
    parts = key.lower().split(":")
    return folder_name(parts[1]) if len(parts) > 2 and parts[0] == "agent" else None


def entries(config: Config) -> dict[str, dict[str, Any]]:
    """Each agent's own settings, by the ID that they stand under."""
    keyed, listed = config.get("agents", "entries"), config.get("agents", "list")
    if not isinstance(keyed, dict):
        each = listed if isinstance(listed, list) else []
        keyed = {str(entry.get("id")): entry for entry in each if isinstance(entry, dict)}
    return {name: entry if isinstance(entry, dict) else {} for name, entry in keyed.items()}


def configured(installation: Installation, config: Config) -> list[Agent]:
    own = entries(config) or {MAIN: {}}
    marked = [name for name, entry in own.items() if entry.get("default") is True]
    if len(own) == 1 or (not marked and config.get("agents", "list")):
        marked = list(own)
    elif config.get("agents", "ownership") == "explicit":
        marked = []
    return [
        _agent(installation, config, folder_name(name), entry, marked[:1] == [name])
        for name, entry in own.items()
    ]


def _agent(
    installation: Installation, config: Config, name: str, entry: Any, is_default: bool
) -> Agent:
    def setting(*keys: str) -> Any:
        own = inside(entry, *keys)
        return config.get("agents", "defaults", *keys) if own is None else own

    def number(key: str, default: int) -> int:
        return (
            int(value) if isinstance(value := setting(key), int | float) and value > 0 else default
        )

    answer = installation.answers.get(name, {})
    if inside(entry, "workspace") or (is_default and setting("workspace")):
        workspace = config.path(setting("workspace"))
    elif setting("workspace"):
        root = config.path(setting("workspace"))
        workspace = root and f"{root}/{name}"
    else:
        beside = f"{installation.state}/workspace-{name}"
        workspace = installation.default_workspace if is_default else beside
    workspace = answer.get("workspace") or workspace
    usual = unlisted(installation.stores, name)
    moved = config.path(inside(entry, "agentDir")) or answer.get("agentDir")
    store = config.path(config.get("session", "store"))
    store = store and store.replace("{agentId}", name)
    databases = [*_databases_of(store, name), *([f"{moved}/{_DATABASE}"] if moved else [])]
    indexes = [store] if store and not store.endswith(".sqlite") else []
    is_mounted = setting("sandbox", "workspaceAccess") == "rw"
    mount = str(setting("sandbox", "docker", "workdir") or "/workspace").rstrip("/")
    return Agent(
        id=name,
        workspace=workspace and os.path.realpath(workspace),
        databases=list(dict.fromkeys([*databases, *usual.databases])),
        indexes=list(dict.fromkeys([*indexes, *usual.indexes])),
        folder=moved or usual.folder,
        runs_claude="claude-cli"
        in repr([entry, config.get("agents", "defaults"), config.get("models")]),
        cwd=config.path(setting("cwd")),
        main_key=str(config.get("session", "mainKey") or MAIN).lower(),
        sandbox_mode=str(setting("sandbox", "mode") or "off"),
        sandbox_mount=mount if is_mounted else None,
        file_cap=number("bootstrapMaxChars", _FILE_CAP),
        total_cap=number("bootstrapTotalMaxChars", _TOTAL_CAP),
    )


def _databases_of(store: str | None, agent: str) -> list[str]:
    """`session.store` still names the old index, and OpenClaw derives its database from that."""
    if store is None or store.endswith(".sqlite"):
        return [store] if store else []
    folder, name = os.path.split(store)
    above = os.path.dirname(folder)
    if store.endswith("/sessions/sessions.json") and os.path.dirname(above).endswith("/agents"):
        return [f"{above}/agent/{_DATABASE}"]
    stem = os.path.splitext(_DATABASE if name == "sessions.json" else name)[0]
    return [f"{folder}/{stem}.{agent}.sqlite", f"{folder}/{stem}.sqlite"]


def unlisted(stores: str, name: str) -> Agent:
    """An agent that the settings do not name, or name no longer."""
    folder = f"{stores}/{name}"
    return Agent(
        id=name,
        workspace=None,
        databases=[f"{folder}/agent/{_DATABASE}"],
        indexes=[f"{folder}/sessions/sessions.json"],
        folder=f"{folder}/agent",
    )


class Roster:
    """All agents, as one workspace sees them."""

    def __init__(self, store: Store) -> None:
        self.installation = of_store(store)
        self.folder = agents_folder(store.root)
        self.agents = cached(store.cache, self.installation)
        self.ours = [agent for agent in self.agents if agent.workspace == self.folder]
        parent, name = os.path.split(self.folder)
        if not self.ours and parent == self.installation.state and name.startswith("workspace-"):
            self.ours = [self.named(folder_name(name.removeprefix("workspace-")))]

    def named(self, name: str) -> Agent:
        listed = (agent for agent in self.agents if agent.id == name)
        return next(listed, None) or unlisted(self.installation.stores, name)

    def agent_of(self, key: str) -> Agent | None:
        """A bare key, such as `global`, is another conversation for each agent: ours is meant."""
        if name := named_in(key):
            return self.named(name)
        meant = self.ours or self.agents or [self.named(MAIN)]
        return meant[0] if len(meant) == 1 else None

    def works_elsewhere(self, agent: Agent) -> bool:
        """Only the workspace of one agent can tell that it is not another's."""
        return bool(self.ours) and agent not in self.ours and agent.workspace is not None


def read(installation: Installation) -> tuple[list[Agent], Config | None]:
    try:
        config = Config(installation)
    except (OSError, ValueError):
        return [], None  # settings that we cannot read name nothing
    return configured(installation, config), config


def cached(cache: Cache, installation: Installation) -> list[Agent]:
    """The settings may be JSON5, which is too slow to read on every turn."""

    def stamp(files: list[str], variables: list[str]) -> list[object]:
        return [*map(_signature, files), *map(os.environ.get, variables)]

    if saved := cache.load(_CACHE, vars(installation)):
        files, variables, then, fields = saved
        if stamp(files, variables) == then:
            return [Agent(**each) for each in fields]
    agents, config = read(installation)
    if config and os.path.exists(installation.config):
        files, variables = config.files, [*config.variables, *config.unset]
        saved = (files, variables, stamp(files, variables), [vars(agent) for agent in agents])
        cache.save(_CACHE, vars(installation), saved)
    return agents


def _signature(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_ctime_ns, status.st_ino
