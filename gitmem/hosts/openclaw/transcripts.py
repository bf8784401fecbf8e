"""From a session key to its transcript, and from an agents folder to all of them."""

from __future__ import annotations

import os

from gitmem.errors import BadInput
from gitmem.hosts.openclaw import agents
from gitmem.hosts.openclaw.installation import from_environment
from gitmem.hosts.openclaw.sessions_folder import SessionsFolder, family
from gitmem.system import disk
from gitmem.text.plain import shell_word
from gitmem.transcripts import times
from gitmem.transcripts.model import Found, Transcript

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gitmem.hosts.openclaw.agents import Agent
    from gitmem.hosts.openclaw.database import Database
    from gitmem.transcripts.branch import Warn

# OpenClaw keeps the case of what follows these, because the channel tells ids apart by it.
_CASE_SENSITIVE = ("matrix:channel", "matrix:group", "signal:group")
_FIRST_SCHEMA_WITH_TRANSCRIPTS = 19


def find(key: str, stores: str | None = None, agent: Agent | None = None) -> Transcript:
    """Without `agent`, the one that the key names, in its usual place under `stores`."""
    name = agents.named_in(key) or agents.MAIN
    agent = agent or agents.unlisted(stores or from_environment().stores, name)
    folder = _sessions_folder(agent)
    unread = Transcript(folder.index_path)  # gathers the warnings until there is a reader
    spellings = list(dict.fromkeys([key, _as_stored(key)]))
    database = _database(agent, spellings, unread.warn)
    transcript = _in_database(database, folder, spellings) if database else None
    transcript = transcript or _in_index(folder, spellings, unread.warn)
    if transcript:
        transcript.warnings[:0] = unread.warnings
        return transcript

    has_index = os.path.exists(folder.index_path)
    if database and not database.knows_keys() and not database.failed:
        if database.version >= _FIRST_SCHEMA_WITH_TRANSCRIPTS or not has_index:
            unread.warn(f"{database.path} has no transcript tables that gitmem knows.")
            return _named(unread, database.path)
    elif database and database.failed:
        return _named(unread, database.path)
    if folder.index() is None:
        return unread
    if not database and not has_index:
        raise _no_store(os.path.dirname(folder.path))
    raise _no_transcript(key, spellings, database, folder)


def _named(transcript: Transcript, source: str) -> Transcript:
    transcript.source = source
    return transcript


def _as_stored(key: str) -> str:
    parts = key.split(":")
    if ":".join(parts[2:4]).lower() in _CASE_SENSITIVE:
        return ":".join([*(part.lower() for part in parts[:4]), *parts[4:]])
    return key.lower()


def _sessions_folder(agent: Agent) -> SessionsFolder:
    there = (path for path in agent.indexes if os.path.isdir(os.path.dirname(path)))
    return SessionsFolder(next(there, agent.indexes[0]))


def _databases(agent: Agent, warn: Warn) -> Iterator[Database]:
    for path in filter(os.path.isfile, agent.databases):
        from gitmem.hosts.openclaw.database import Database

        yield Database(path, warn)


def _database(agent: Agent, keys: list[str], warn: Warn) -> Database | None:
    """The one that has the key, else the likeliest. Several agents may share one."""
    first = None
    for database in _databases(agent, warn):
        if _is_agents(agent, database, keys[0]):
            if len(agent.databases) == 1 or any(map(database.session_of, keys)):
                return database
            first = first or database
    return first


def _is_agents(agent: Agent, database: Database, key: str) -> bool:
    is_usual = database.path.endswith(f"/{agent.id}/agent/{os.path.basename(database.path)}")
    return is_usual or (agents.named_in(key) or database.agent() or agent.id) == agent.id


def working_folder(agent: Agent, key: str) -> str | None:
    """Where a session works, if it was started in a folder of its own."""
    spellings = [key, _as_stored(key)]
    database = _database(agent, spellings, lambda _: None)
    index = {} if database and database.has_transcripts else _sessions_folder(agent).index() or {}
    for spelling in spellings:
        entry = index.get(spelling) or (database.entry_of(spelling) if database else {})
        if isinstance(folder := entry.get("spawnedCwd") or entry.get("spawnedWorkspaceDir"), str):
            return folder
    return None


def _in_database(database: Database, folder: SessionsFolder, keys: list[str]) -> Transcript | None:
    from gitmem.hosts.openclaw.database import DatabaseTranscript

    if database.has_transcripts:
        for key in keys:
            if session_id := database.session_of(key):
                return DatabaseTranscript(database, folder, key, session_id)
    return None


def _in_index(folder: SessionsFolder, keys: list[str], warn: Warn) -> Transcript | None:
    from gitmem.hosts.openclaw.indexed import IndexedTranscript

    index = folder.index()
    if index is None:
        warn(
            f"{folder.index_path} cannot be read, so nothing says which file is this"
            " conversation's; name it with --transcript FILE."
        )
        return None
    for key in keys:
        if key in index:
            return IndexedTranscript(folder, index, key)
    if (lowered := keys[0].lower()) in index:
        transcript = IndexedTranscript(folder, index, lowered)
        if transcript.has_old_envelopes():
            warn("This OpenClaw release keeps one transcript for rooms that differ only by case.")
            return transcript
    return None


def _no_store(looked_in: str) -> BadInput:
    return BadInput(
        "no-transcript-store",
        f"There is no OpenClaw transcript store in {looked_in}.",
        "Set OPENCLAW_STATE_DIR, or agents_dir in .gitmem/local.toml,"
        " or name a file with --transcript FILE.",
    )


def _no_transcript(
    key: str, spellings: list[str], database: Database | None, folder: SessionsFolder
) -> BadInput:
    for _, owner, reason, name in reversed(database.archives() if database else []):
        path = os.path.join(folder.path, name)
        if owner in spellings and reason == "deleted" and os.path.isfile(path):
            return BadInput(
                "no-transcript",
                f"The conversation {key!r} was deleted.",
                f"To read its archive, run: gitmem recover --transcript {shell_word(path)}",
            )
    return BadInput(
        "no-transcript",
        f"There is no transcript for {key!r} in {os.path.dirname(folder.path)}.",
        "Check the session key, or name a file with --transcript FILE.",
    )


def discover(stores: str | None = None, listed: Iterable[Agent] = ()) -> list[Found]:
    """Of the `listed` agents, and of every other that has a folder under `stores`."""
    stores = stores or from_environment().stores
    each = {name: agents.unlisted(stores, name) for name in disk.names_in(stores)}
    each |= {agent.id: agent for agent in listed}
    found = [found for name in sorted(each) for found in _conversations(each[name])]
    if not (found or os.path.isdir(stores)):
        raise _no_store(stores)
    return found


def _conversations(agent: Agent) -> Iterator[Found]:
    def found(key: str | None, state: str, source: str, updated: str | None) -> Found:
        resumable = key is not None and state in ("live", "cold")
        return Found(
            key=key,
            agent=agent.id,
            state=state,
            source=source,
            updated=updated,
            resume=f"openclaw chat --session {shell_word(str(key))}" if resumable else None,
        )

    folder = _sessions_folder(agent)
    files = folder.files()
    keys: set[str] = set()
    current: set[str] = set()  # session ids, and paths, that are listed under their key
    owners: dict[str, str] = {}  # earlier session ids, where the store says whose they were
    database = None
    for database in _databases(agent, lambda _: None):
        from gitmem.hosts.openclaw.database import conversations

        for key, session_id, updated, earlier in sorted(conversations(database)):
            if key in keys or not _is_agents(agent, database, key):
                continue
            keys.add(key)
            current.add(session_id)
            owners.update(dict.fromkeys(earlier, key))
            cold = database.cold_name(session_id)
            path = os.path.join(folder.path, "cold", cold or "")
            source = path if os.path.isfile(path) else database.path
            yield found(key, "cold" if cold else "live", source, updated)
        for session_id, key, reason, name in database.archives():
            owners[session_id] = key
            is_listed = session_id in files or session_id in current
            if not is_listed and _is_agents(agent, database, key):
                current.add(session_id)
                yield found(key, reason, database.path, times.archive_time(name))
        if database.failed:  # say that there is a store, though not whose
            yield found(None, "live", database.path, None)
    for key, entry in sorted((folder.index() or {}).items()):
        owners.update(dict.fromkeys(family(entry), key))
        path = folder.live_file(entry)
        if key not in keys:
            current.update((entry["sessionId"], path))
        if key not in keys and (
            len(agent.indexes) == 1 or agents.named_in(key) in (None, agent.id)
        ):
            yield found(key, "live", path, times.iso(entry.get("updatedAt")))
    for session_id, (state, path) in files.items():
        if session_id in current or path in current:
            continue
        if state == "live" and database and database.has_events(session_id):
            continue
        owner = owners.get(session_id)
        updated = times.archive_time(os.path.basename(path)) or _modified(path)
        yield found(owner, "reset" if owner and state == "live" else state, path, updated)


def _modified(path: str) -> str | None:
    try:
        return times.iso(os.path.getmtime(path))
    except OSError:
        return None
