"""Whether a host's hooks work: recorded failures, silence, and files kept from the prompt.

Hooks swallow every failure, so this is where the owner learns of one. The records are this
machine's state. OpenClaw's bridge writes a failure itself when it cannot start the command.
"""

from __future__ import annotations

import os
import time

from gitmem.errors import GitmemError
from gitmem.record import Notice
from gitmem.store.host import Host, all_hosts
from gitmem.store.profiles import INSTALLED, installed_hosts
from gitmem.store.project import Project
from gitmem.store.settings import AGENTS_COPY, LOCAL_PATH
from gitmem.store.state import State
from gitmem.store.users_git import has_pointer, is_pointer_in_the_way
from gitmem.system import disk
from gitmem.text.plain import one_line, shorten

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from gitmem.store.workspace import Store
    from gitmem.transcripts.model import Transcript

UNREADABLE = "input"  # stands for the event, when the input did not name one
_FAILURE_SHOWN_SECONDS = 7 * 24 * 3600
_TURN_SECONDS = 600  # a message may be this much newer than the last hook of a working host
_EVENTS_READ = 200
_HOOKS_VERSION = 2  # rises when the hooks have to be installed again


def note_success(store: Store, host: str, event: str, *, is_turn: bool) -> None:
    """Nothing is synced: this runs on every turn, and a lost mark costs nothing."""
    for name in (event, UNREADABLE):
        disk.remove(store.state.path(f"hook-failed.{host}.{name}"))
    if is_turn:
        disk.write(store.state.path(f"hook-fired.{host}"), b".")


def note_failure(root: str, host: str, event: str, cause: str) -> None:
    """Needs no store, since opening it may be what failed. `cause` must quote no note."""
    try:
        disk.write(State(root).path(f"hook-failed.{host}.{event}"), os.fsencode(cause))
    except OSError:
        return  # the cause is on the host's standard error as well


def note_installed(store: Store, host: str, record: dict[str, Any] | None) -> None:
    """Start afresh. `record` has the `command` and the `place` of the hooks; None removes it."""
    import json

    for name in store.state.names():
        if name.startswith("hook-") and name.split(".")[1:2] == [host]:
            store.state.write(name, None)
    if record is not None:
        store.state.write(f"{INSTALLED}.{host}", json.dumps(record | {"hooks": _HOOKS_VERSION}))


def installed(store: Store, host: str) -> dict[str, Any]:
    import json

    try:
        record = json.loads(store.state.read(f"{INSTALLED}.{host}") or "{}")
    except ValueError:
        return {}
    return record if isinstance(record, dict) and {"command", "place"} <= record.keys() else {}


def notices(store: Store) -> list[Notice]:
    found = [*_failures(store), *_pointer(store), *_unguarded(store), *_held_settings(store)]
    for host in all_hosts():
        if record := installed(store, host.name):
            found += list(_broken(store, host.name, record)) or _silent(store, host, record)
    return [*found, *(notice for host in all_hosts() for notice in host.notices(store))]


def _unguarded(store: Store) -> Iterator[Notice]:
    """A worktree's history starts with the first conversation in it."""
    for host in sorted(installed_hosts(store.root)):
        for folder in Project(store).named_folders(host):
            is_due = os.path.isdir(folder.root) and not folder.worktree_id
            if is_due and installed(store, host) and not folder.is_guarded():
                yield Notice(
                    code="folder-unguarded",
                    message=f"There is no history yet of {folder.label}, {folder.root}.",
                    hint=f"To start it, run: gitmem install {host}",
                )


def _held_settings(store: Store) -> Iterator[Notice]:
    if os.path.exists(f"{store.home}/{LOCAL_PATH}{AGENTS_COPY}"):
        yield Notice(
            code="settings-held",
            message=f"{LOCAL_PATH} was changed during the agent's turn, and has been put back.",
            hint=f"Read {LOCAL_PATH}{AGENTS_COPY}. Copy what you want from it, and then delete it.",
        )


def _pointer(store: Store) -> Iterator[Notice]:
    if has_pointer(store.root) and is_pointer_in_the_way(store.root):
        hosts = sorted(installed_hosts(store.root))
        yield Notice(
            code="pointer-left",
            message="The .git pointer is in the way: a `git init` here would take over gitmem's "
            "history, and a push would publish every session's notes.",
            hint=f"To remove it, run: gitmem install {hosts[0]}"
            if hosts
            else "Delete the file .git; `gitmem git log` still reads the history.",
        )


def _failures(store: Store) -> Iterator[Notice]:
    from gitmem.text.times import to_second

    for name in sorted(store.state.names()):
        kind, _, rest = name.partition(".")
        host, _, event = rest.partition(".")
        moment = disk.changed_at(store.state.path(name)) if kind == "hook-failed" else 0
        if time.time() - moment < _FAILURE_SHOWN_SECONDS:
            cause = shorten(one_line(store.state.read(name) or ""), 300)
            yield Notice(
                code="hook-failed",
                message=f"The {host} hook failed ({event}, {to_second(moment)}): {cause}",
                hint=f"This clears when that hook next succeeds, or with: gitmem install {host}",
            )


def _broken(store: Store, host: str, record: dict[str, Any]) -> Iterator[Notice]:
    program, place = record["command"][0], os.path.join(store.root, record["place"])
    if not os.access(program, os.X_OK):
        problem = f"their command {program} is gone"
    elif not os.path.exists(place) or (os.path.isfile(place) and not _names_hook(place, host)):
        problem = f"they are gone from {place}"
    else:
        if record.get("hooks") != _HOOKS_VERSION:
            message = f"The {host} hooks are of an earlier release, so the guard sees too little."
            yield Notice(code="hook-outdated", message=message, hint=f"Run: gitmem install {host}")
        return
    yield Notice(
        code="hook-broken",
        message=f"The {host} hooks cannot fire: {problem}.",
        hint=f"Run `gitmem install {host}` again, or: gitmem uninstall {host}",
    )


def _names_hook(file: str, host: str) -> bool:
    """A host that saves its settings as YAML may fold the command over two lines."""
    return f"hook {host}".encode() in b" ".join((disk.read(file) or b"").split())


def _silent(store: Store, host: Host, record: dict[str, Any]) -> list[Notice]:
    """Silence is a fault only if the host's transcripts show that it has been talked to."""
    from gitmem.text.times import to_second

    fired = disk.changed_at(store.state.path(f"hook-fired.{host.name}"))
    since = (
        fired + _TURN_SECONDS
        if fired
        else disk.changed_at(store.state.path(f"{INSTALLED}.{host.name}"))
    )
    try:
        spoken = _last_spoken(host.newest_transcript(store, record))
    except (GitmemError, OSError):
        return []
    if spoken <= since:
        return []
    return [
        Notice(
            code="hook-silent",
            message=f"The {host.name} hooks are installed but not firing: none ran for the message "
            f"of {to_second(spoken)}.",
            hint=f"Restart the host. If that does not help, run: gitmem install {host.name}",
        )
    ]


def _last_spoken(transcript: Transcript | None) -> float:
    from itertools import islice

    from gitmem.text.times import from_stamp
    from gitmem.transcripts.model import Message

    if transcript:
        for event in islice(transcript.events(), _EVENTS_READ):
            if isinstance(event, Message) and event.role == "user":
                return from_stamp(event.time) or 0
    return 0
